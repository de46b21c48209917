// The whole explorer: it turns the pointer and the keys into gestures, and draws Python's replies.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const SILENCE = "The kernel has not answered. It may be busy; if it has stopped, run this cell.";

class Explorer {
  tool = "move";
  chosen = null; // the key of the point under the pointer, or picked with the keyboard
  drag = null;
  active = 0; // the panel whose numbers the readout gives
  warning = "";
  #frame = 0;

  constructor(model, element) {
    this.root = html("div", { class: "svmforms-explorer" });
    this.root.addEventListener("keydown", keepFromNotebook);
    element.append(this.root);
    this.channel = new Channel(model, {
      onReply: (reply) => this.#receive(reply),
      onSilence: () => this.#warn(SILENCE),
    });
    this.channel.open();
  }

  close() {
    cancelAnimationFrame(this.#frame);
    this.channel.close();
    this.root.remove();
  }

  send = (gesture) => {
    this.channel.send(gesture);
    this.#redraw();
  };

  #receive({ picture, still, refusal }) {
    if (!this.picture) this.#assemble(picture, still);
    this.picture = picture;
    this.#warn(refusal ?? "");
  }

  #warn(warning) {
    this.warning = warning;
    if (this.picture) this.#redraw();
    else setText(this.root, warning);
  }

  // Nothing is built until Python has answered, so with no kernel only the still picture shows.
  #assemble(picture, still) {
    const onTool = (tool) => {
      this.tool = tool;
      this.#redraw();
    };
    this.toolbar = new Toolbar(picture.classes, { onTool, send: this.send });
    this.sliders = picture.sliders.map((slider) => new Slider(slider, this.send));
    this.panels = picture.panels.map(() => new Panel());
    this.panels.forEach((panel, position) => this.#listen(panel, position));
    this.status = html("div", { class: "status" });
    this.readout = html("div", { class: "readout" });
    const legend = html("div", { class: "legend" });
    this.drawLegend = rebuilder(legend, legendEntries);
    picture.colours.forEach((colour, k) => this.root.style.setProperty(`--side-${k}`, colour));
    this.root.replaceChildren(
      html("style", {}, `.${still} { display: none; }`),
      this.toolbar.element,
      html("div", { class: "sliders" }, ...this.sliders.map((slider) => slider.element)),
      this.status,
      html("div", { class: "panels" }, ...this.panels.map((panel) => panel.element)),
      legend,
      this.readout,
    );
  }

  #listen(panel, position) {
    const handlers = {
      pointerdown: (event) => this.#press(event, panel),
      pointermove: (event) => this.#point(panel.placeOf(event)),
      lostpointercapture: () => (this.drag = null),
      pointerleave: () => (this.chosen = panel.plot.matches(":focus") ? this.chosen : null),
      keydown: (event) => this.#type(event),
    };
    for (const [name, handle] of Object.entries(handlers)) {
      panel.plot.addEventListener(name, (event) => {
        this.active = position;
        handle(event);
        this.#redraw();
      });
    }
  }

  #press(event, panel) {
    if (event.button !== 0 || this.drag) return;
    const [place, places] = [panel.placeOf(event), this.#places()];
    const row = rowNear(places, place);
    const key = (this.chosen = this.picture.keys[row] ?? null);
    if (row < 0) {
      const side = { "add-0": 0, "add-1": 1 }[this.tool];
      const isInside = place.every((part) => part >= 0 && part <= 1);
      if (side !== undefined && isInside) this.send({ kind: "add", place, side });
    } else if (this.tool === "relabel" || this.tool === "delete") {
      this.send({ kind: this.tool, key });
    } else {
      // The offset keeps the point from jumping to the pointer.
      this.drag = { key, offset: places[row].map((part, axis) => part - place[axis]) };
      panel.plot.setPointerCapture(event.pointerId);
    }
  }

  #point(place) {
    if (!this.drag) {
      this.chosen = this.picture.keys[rowNear(this.#places(), place)] ?? null;
      return;
    }
    const { key, offset, hasMoved } = this.drag;
    if (!hasMoved) this.send({ kind: "grab", key });
    this.drag.hasMoved = true;
    this.#move(key, place, offset);
  }

  #type(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [{ keys }, key] = [this.picture, this.chosen];
    const [row, letter] = [keys.indexOf(key), event.key.toLowerCase()];
    if (letter === "n" || letter === "p") {
      this.chosen = keys.at(letter === "n" ? (row + 1) % keys.length : Math.max(row, 0) - 1);
    } else if (row >= 0 && event.key in ARROWS) {
      const step = ARROWS[event.key].map((part) => part * (event.shiftKey ? 0.05 : 0.005));
      if (!event.repeat) this.send({ kind: "grab", key });
      this.#move(key, this.#places()[row], step);
    } else if (row >= 0 && ["r", "delete", "backspace"].includes(letter)) {
      this.send({ kind: letter === "r" ? "relabel" : "delete", key });
    } else return;
    event.preventDefault();
  }

  #move(key, from, by) {
    const place = from.map((part, axis) => Math.min(1, Math.max(0, part + by[axis])));
    this.send({ kind: "move", key, place });
  }

  // A point is drawn where the user has put it, even while its fit is still being solved.
  #places() {
    const moves = this.channel.unanswered.filter((gesture) => gesture.kind === "move");
    const moved = new Map(moves.map(({ key, place }) => [key, place]));
    return this.picture.places.map((place, row) => moved.get(this.picture.keys[row]) ?? place);
  }

  #valueOf({ name, value }) {
    const slides = this.channel.unanswered.filter((gesture) => gesture.name === name);
    return slides.findLast((gesture) => Number.isFinite(gesture.value))?.value ?? value;
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #draw() {
    const [picture, places] = [this.picture, this.#places()];
    const row = picture.keys.indexOf(this.chosen);
    this.toolbar.draw(this.tool, picture.canUndo);
    picture.sliders.forEach((slider, k) => this.sliders[k].draw(slider, this.#valueOf(slider)));
    picture.panels.forEach((content, k) => {
      this.panels[k].draw(picture, content);
      this.panels[k].drawPoints(picture, content.fit, places, row);
    });
    const isCurved = picture.panels.some(({ fit }) => fit && !fit.straight);
    this.drawLegend({ classes: picture.classes, boundary: isCurved ? "boundary" : "hyperplane" });
    setText(this.status, this.warning || picture.status);
    this.status.classList.toggle("warning", Boolean(this.warning));
    setText(this.readout, row < 0 ? TOOLS[this.tool] : readout(picture, row, this.active));
    setAttributes(this.root, {
      "data-pointer": row < 0 ? `${this.tool} on nothing` : `${this.tool} on a point`,
      "aria-busy": this.channel.unanswered.length > 0,
    });
  }
}

// To Jupyter, a plain key is a command that may delete the cell. Saving and running still work.
function keepFromNotebook(event) {
  const runsCell = event.shiftKey && event.key === "Enter";
  if (!(event.ctrlKey || event.metaKey || event.altKey || runsCell)) event.stopPropagation();
}

function readout({ axes, places, panels }, row, position) {
  const where = axes.map(({ name, low, size }, axis) => {
    const decimals = Math.min(100, Math.max(0, 3 - Math.floor(Math.log10(size))));
    return `${name} = ${(low + size * places[row][axis]).toFixed(decimals)}`;
  });
  const { fit } = panels[position];
  const point = `Row ${row}: ${where.join(", ")}`;
  if (!fit) return point;
  const [f, slack, alpha] = [fit.f, fit.slack, fit.alpha].map((column) => column[row] ?? "unknown");
  return `${point}; f = ${f}, slack = ${slack}, α = ${alpha} (${fit.roles[row]})`;
}

export default {
  render({ model, el }) {
    const explorer = new Explorer(model, el);
    return () => explorer.close();
  },
};
