// A whole path's figure: one of the explorer's panels, with pieces.js in the place of Python.

const HINT = "Ticks are breakpoints. Bold numbers are α. Touch any point for its f, slack and α.";
const FEW = 12; // With more points, the many α at their bound would hide the band.
const OWN_KEYS = /^(Arrow.*|Page.*|Home|End|Enter|.)$/;

// Its shadow root keeps the page's styles out, and hides the still picture that the element holds.
class MovingFigure extends HTMLElement {
  #row = -1; // the point whose numbers the readout gives
  #showsMultipliers = true;
  #refusal = "";

  connectedCallback() {
    if (this.shadowRoot) return; // Jupyter takes cells out of the page and puts them back.
    const path = (this.path = JSON.parse(this.dataset.path));
    this.value = path.start;
    this.breakpoints = path.pieces.slice(1).map(({ values }) => values[0]);
    const shapes = path.markers.map(shapeOf);
    const sliders = [{ name: "value", label: path.parameter, panels: [0] }];
    this.panel = new Panel({ sliders }, 0, shapes, (gesture) => this.#perform(gesture));
    const longest = Math.max(0, ...path.events.map((words) => words.length));
    this.event = reserve(html("div", { class: "event" }), 45 + longest);
    this.readout = readoutLine(path);
    const entries = legendEntries({ classes: path.classes, boundary: "hyperplane" }, shapes);
    const legend = html("div", { class: "legend" }, ...entries);
    this.panel.element.append(this.event, legend, this.readout);
    setAttributes(this.panel.words.notes.parentElement, { "data-room": path.scale });
    this.#addBreakpoints(this.panel.sliders[0]);

    const root = html("div", { class: "svmforms-explorer moving" }, this.panel.element);
    path.colours.forEach((colour, k) => root.style.setProperty(`--side-${k}`, colour));
    this.attachShadow({ mode: "open" }).append(html("style", {}, STYLE), root);
    root.addEventListener("keydown", (event) => this.#onKey(event));
    for (const name of ["pointerdown", "pointermove"]) {
      this.panel.plot.addEventListener(name, (event) => {
        const row = rowNear(path.places, this.panel.placeOf(event));
        if (row !== this.#row) this.#perform({ kind: "choose", row });
      });
    }
    this.#draw();
  }

  #addBreakpoints(slider) {
    const ticks = this.breakpoints.map((value) => {
      const x = `${100 * shareOfTrack(this.path.stops, value)}%`;
      return svg("line", { x1: x, x2: x, y2: "100%" });
    });
    this.steps = [["‹", "previous", -1], ["›", "next", 1]].map(([arrow, word, by]) => {
      const title = `The ${word} breakpoint`;
      const step = () => this.#perform({ kind: "step", by, among: this.breakpoints });
      return button([arrow], step, { class: word, title, "aria-label": title });
    });
    slider.track.after(svg("svg", { class: "ticks" }, ...ticks), this.steps[0]);
    slider.box.after(this.steps[1]);
  }

  #neighbour(by, among) {
    const isBeyond = (each) => by * (each - this.value) > 0;
    return by > 0 ? among.find(isBeyond) : among.findLast(isBeyond);
  }

  #perform({ kind, value, by, among, row, on }) {
    const { stops, parameter } = this.path;
    const [low, high] = [stops[0], stops.at(-1)];
    this.#refusal = "";
    if (kind === "step") this.value = this.#neighbour(by, among) ?? this.value;
    else if (kind === "choose") this.#row = row;
    else if (kind === "multipliers") this.#showsMultipliers = on;
    else if (Number.isFinite(value) && low <= value && value <= high) this.value = value;
    else this.#refusal = `${parameter} must be a number from ${low} to ${high}.`;
    this.#draw();
  }

  #onKey(event) {
    if (!isOwnKey(event)) return;
    event.stopPropagation();
    const [key, count] = [event.key.toLowerCase(), this.path.X.length];
    if (key === "pageup" || key === "pagedown") {
      this.#perform({ kind: "step", by: key === "pageup" ? 1 : -1, among: this.breakpoints });
    } else if ((key === "arrowright" || key === "arrowleft") && event.target.type !== "text") {
      this.#perform({ kind: "step", by: key === "arrowright" ? 1 : -1, among: this.path.stops });
    } else if ((key === "n" || key === "p") && event.target.type !== "text") {
      const row = key === "n" ? this.#row + 1 : Math.max(this.#row, 0) - 1;
      this.#perform({ kind: "choose", row: (row + count) % count });
    } else return;
    event.preventDefault();
  }

  #draw() {
    const { path, value } = this;
    const fit = (this.fit = fitAt(path, value));
    const panel = {
      title: path.title,
      headline: "",
      detail: "",
      shapes: shapesOf(path, fit),
      fit: { ...fit, summary: summaryOf(fit), notes: notesOn(path, fit) },
      showsMultipliers: this.#showsMultipliers,
      skipsBound: path.X.length > FEW,
    };
    const picture = { ...path, panels: [panel] };
    this.panel.draw(picture, [{ name: "value", stops: path.stops, value, refusal: this.#refusal }]);
    this.panel.drawPoints(picture, path.places, this.#row, null);
    [-1, 1].forEach((by, k) => {
      const isLast = this.#neighbour(by, this.breakpoints) === undefined;
      setAttributes(this.steps[k], { "aria-disabled": isLast });
    });
    setText(this.event, eventAt(path, value));
    this.event.classList.toggle("here", this.breakpoints.includes(value));
    setText(this.readout, this.#row < 0 ? HINT : aboutRow(picture, this.#row, 0));
  }
}

function shareOfTrack(stops, value) {
  const k = Math.max(1, stops.findIndex((stop) => stop >= value));
  return (k - (stops[k] - value) / (stops[k] - stops[k - 1])) / (stops.length - 1);
}

function summaryOf({ margin, support: { length } }) {
  const width = margin === Infinity ? "β = 0: no hyperplane" : `M = ${printed(margin)}`;
  return `${width}, ${length} support vector${length === 1 ? "" : "s"}`;
}

function notesOn({ scale }, { same, beta0, beta }) {
  const known = Object.entries(same).filter(([, number]) => Number.isFinite(number));
  const line = `β₀ = ${printed(beta0)}, β = (${beta.map((each) => printed(each)).join(", ")})`;
  return [
    known.map(([name, number]) => `${name}\u00a0=\u00a0${printed(number)}`).join(", "),
    line + scale,
  ];
}

function eventAt(path, value) {
  const [k, { events, parameter, pieces }] = [pieceAt(path, value), path];
  if (!events.length) return "There is no breakpoint in this range.";
  const at = pieces[k || 1].values[0];
  if (k === 0) return `The first breakpoint is at ${parameter} = ${printed(at, 6)}.`;
  const where = `${at === value ? "At" : "Past"} breakpoint ${k} of ${events.length}`;
  return `${where}, ${parameter} = ${printed(at, 6)}: ${events[k - 1]}.`;
}

// Jupyter keeps the keys that save or run. To it a bare letter is a command, such as "delete cell".
function isOwnKey({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  return OWN_KEYS.test(key) && !(ctrlKey || metaKey || altKey || (shiftKey && key === "Enter"));
}

function defineFigure(tag) {
  if (customElements.get(tag)) return;
  customElements.define(tag, MovingFigure);
  // Notebook 7 takes a key on its way down, unless the element with the focus has this attribute.
  const guard = (event) => {
    if (!(event.target instanceof MovingFigure)) return;
    const isTyping = event.composedPath()[0].type === "text" && event.key !== "s";
    event.target.toggleAttribute("data-lm-suppress-shortcuts", isOwnKey(event) || isTyping);
  };
  window.addEventListener("keydown", guard, { capture: true });
}
