// The whole explorer: it sends the user's gestures to Python, and draws the replies.

const SILENCE = "The kernel has not answered. It may be busy; if it has stopped, run this cell.";
const LINGER = 50; // milliseconds, for which a dragged point may wait to be drawn with its next fit

class Explorer {
  hand = new Hand(this);
  active = 0; // the panel that has the focus, and whose numbers the readout gives
  warning = "";
  #refusals = {}; // why a value could not be used, by the name of its slider
  #frame = 0;
  #lingering = 0;
  #closing = new AbortController();

  constructor(model, element) {
    // With a tabindex, a click anywhere in it brings the keys here.
    this.root = html("div", { class: "svmforms-explorer", tabindex: -1 });
    element.append(this.root);
    guardKeys(this.root, this.#closing.signal);
    this.channel = new Channel(model, {
      onReply: (reply) => this.#receive(reply),
      onDelay: () => this.root.classList.add("stale"),
      onSilence: () => this.warn(SILENCE),
    });
    this.channel.open();
  }

  close() {
    cancelAnimationFrame(this.#frame);
    clearTimeout(this.#lingering);
    this.#closing.abort();
    this.channel.close();
    this.root.remove();
  }

  send = (gesture) => {
    this.channel.send(gesture);
    setAttributes(this.root, { "aria-busy": true });
    this.#redraw({ mayWait: gesture.kind === "move" });
  };

  warn(warning) {
    this.warning = warning;
    if (this.picture) this.#redraw();
    else setText(this.root, warning);
  }

  // A point is drawn where the user has put it, even while its fit is still being solved.
  get places() {
    const moves = this.channel.unanswered.filter((gesture) => gesture.kind === "move");
    const moved = new Map(moves.map(({ key, place }) => [key, place]));
    return this.picture.places.map((place, row) => moved.get(this.picture.keys[row]) ?? place);
  }

  #receive({ picture, still, refusal, refused }) {
    if (!this.picture) this.#assemble(picture, still);
    this.picture = picture;
    this.#refusals = refused ? { [refused]: refusal } : {};
    this.root.classList.remove("stale");
    this.warn(refusal ?? "");
  }

  // Nothing is built until Python has answered, so with no kernel only the still picture shows.
  #assemble(picture, still) {
    const onTool = (tool, isByKeys) => {
      this.hand.take(tool, isByKeys);
      this.panels[this.active].plot.focus({ preventScroll: !isByKeys });
      this.#redraw();
    };
    const shapes = picture.markers.map(shapeOf);
    this.toolbar = new Toolbar(picture, shapes, { onTool, send: this.send });
    this.panels = picture.panels.map((_, k) => new Panel(picture, k, shapes, this.send));
    this.panels.forEach((panel, position) => this.#listen(panel, position));
    this.root.addEventListener("keydown", (event) => {
      onAnyKey(event, this);
      this.#redraw();
    });
    for (const name of ["focusin", "focusout"]) {
      this.root.addEventListener(name, () => this.#redraw());
    }
    this.status = reserve(html("div", { class: "status" }), picture.link.caption ? 165 : 110);
    this.readout = readoutLine(picture);
    const legend = html("div", { class: "legend" });
    this.drawLegend = rebuilder(legend, (words) => legendEntries(words, shapes));
    picture.colours.forEach((colour, k) => this.root.style.setProperty(`--side-${k}`, colour));
    this.root.replaceChildren(
      html("style", {}, `.${still} { display: none; }`),
      this.toolbar.element,
      this.status,
      html("div", { class: "panels" }, ...this.panels.map((panel) => panel.element)),
      legend,
      this.readout,
    );
  }

  #listen(panel, position) {
    const { hand } = this;
    const handlers = {
      pointerdown: (event) => {
        const isDrag = event.button === 0 && !hand.drag && hand.press(panel.placeOf(event));
        if (isDrag) panel.plot.setPointerCapture(event.pointerId);
      },
      pointermove: (event) => hand.point(panel.placeOf(event)),
      pointerup: () => hand.release(),
      lostpointercapture: () => (hand.drag = null),
      pointerleave: () => (hand.chosen = panel.plot.matches(":focus") ? hand.chosen : null),
      keydown: (event) => onPlotKey(event, this),
    };
    for (const [name, handle] of Object.entries(handlers)) {
      panel.plot.addEventListener(name, (event) => {
        this.active = position;
        handle(event);
        this.#redraw({ mayWait: name === "pointermove" });
      });
    }
  }

  // A control shows what the user last did to it, even before Python has answered.
  #latest(isAbout) {
    return this.channel.unanswered.findLast(isAbout);
  }

  // A frame that only moves the dragged point would take the processor from a fit that is all but
  // ready. Where the fits are slow, the point goes ahead by itself.
  #redraw({ mayWait } = {}) {
    if (mayWait && this.hand.drag && this.channel.isBrisk) {
      this.#lingering ||= setTimeout(() => this.#redraw(), LINGER);
      return;
    }
    this.#frame ||= requestAnimationFrame(() => {
      clearTimeout(this.#lingering);
      this.#frame = this.#lingering = 0;
      this.#draw();
    });
  }

  #draw() {
    const { picture, places, hand } = this;
    const row = hand.cursor ? -1 : hand.row;
    const link = this.#latest(({ kind }) => kind === "link") ?? picture.link;
    this.toolbar.draw(picture, hand.tool, link.on);
    const sliders = picture.sliders.map((slider) => {
      const isMove = ({ name, value }) => name === slider.name && Number.isFinite(value);
      const { value } = this.#latest(isMove) ?? slider;
      return { ...slider, value, refusal: this.#refusals[slider.name] };
    });
    this.panels.forEach((panel, k) => {
      panel.draw(picture, sliders);
      panel.drawPoints(picture, places, row, k === this.active ? hand.cursor : null);
    });
    const isCurved = picture.panels.some(({ fit }) => fit && !fit.straight);
    this.drawLegend({ classes: picture.classes, boundary: isCurved ? "boundary" : "hyperplane" });
    setText(this.status, this.warning || picture.status);
    this.status.classList.toggle("warning", Boolean(this.warning));
    const hasKeys = this.panels.some(({ plot }) => plot.matches(":focus"));
    setText(this.readout, readout(picture, hand, this.active, hasKeys));
    setAttributes(this.root, {
      "data-pointer": row < 0 ? `${hand.tool} on nothing` : `${hand.tool} on a point`,
      "aria-busy": this.channel.unanswered.length > 0,
    });
  }
}

function readout(picture, { cursor, row, tool }, position, hasKeys) {
  if (cursor) return `Enter adds a point at ${inUnits(picture.axes, cursor)}. ${CURSOR_KEYS}`;
  const words = row < 0 ? TOOLS[tool] : aboutRow(picture, row, position);
  if (!hasKeys) return `${words} ${CLICK_FIRST}`;
  return row < 0 && tool === "move" ? `${words} ${KEYS}` : words;
}

export default {
  render({ model, el }) {
    const explorer = new Explorer(model, el);
    return () => explorer.close();
  },
};
