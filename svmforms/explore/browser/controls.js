// The buttons and the sliders.

const ADDING = "Click to add a point, or use the arrows and Enter. Escape goes back to Move.";
const CURSOR_KEYS = "Arrows move it, A changes its class, Escape stops.";
const KEYS = "N and P choose a point, arrows move it, A adds, R relabels, Escape leaves.";
const CLICK_FIRST = "To use the keys, click a plot first.";
const TOOLS = {
  move: "Drag a point.",
  "add-0": ADDING,
  "add-1": ADDING,
  relabel: "Click a point to give it the other class. Escape goes back to Move.",
  delete: "Click a point to delete it. Escape goes back to Move.",
};

class Toolbar {
  constructor({ classes, link }, shapes, { onTool, send }) {
    const captions = {
      move: ["Move"],
      "add-0": [classSwatch(0, shapes), `Add ${classes[0]}`],
      "add-1": [classSwatch(1, shapes), `Add ${classes[1]}`],
      relabel: ["Relabel"],
      delete: ["Delete"],
    };
    // A click that came from the keyboard counts no presses of the mouse.
    this.tools = Object.entries(captions).map(([tool, caption]) =>
      button(caption, (click) => onTool(tool, click.detail === 0), { "data-tool": tool }),
    );
    const steps = ["Undo", "Redo", "Reset"].map((word) =>
      button([word], () => send({ kind: word.toLowerCase() })),
    );
    [this.undo, this.redo] = steps;
    this.link = html("input", { type: "checkbox", role: "switch" });
    this.link.addEventListener("change", () => send({ kind: "link", on: this.link.checked }));
    this.element = html(
      "div",
      { class: "tools" },
      html("div", {}, ...this.tools),
      link.caption && html("label", {}, this.link, link.caption),
      html("div", {}, ...steps),
    );
  }

  draw({ canUndo, canRedo }, tool, isLinked) {
    for (const each of this.tools) {
      setAttributes(each, { "aria-pressed": each.dataset.tool === tool });
    }
    // A button that is truly disabled loses the focus, and the next key would go to Jupyter.
    setAttributes(this.undo, { "aria-disabled": !canUndo });
    setAttributes(this.redo, { "aria-disabled": !canRedo });
    this.link.checked = isLinked;
  }
}

function button(caption, onClick, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, ...caption);
  element.addEventListener("click", onClick);
  return element;
}

// A track that runs over Python's stops, and a box that takes any number.
class Slider {
  #stops = [];
  #isTyping = false;

  constructor({ name, label }, send) {
    this.name = name;
    this.send = (kind, value) => send({ kind, name, value });
    this.track = html("input", { type: "range", min: 0, "aria-label": label });
    this.box = html("input", { type: "text", "aria-label": `value of ${label}` });
    this.track.addEventListener("input", () => {
      this.send("slide", this.#stops[this.track.valueAsNumber]);
    });
    this.reason = html("div", { class: "reason", role: "alert" });
    this.box.addEventListener("input", () => (this.#isTyping = true));
    this.box.addEventListener("blur", () => this.#submit());
    this.box.addEventListener("keydown", (event) => this.#onKey(event));
    const parts = [html("span", {}, label), this.track, this.box, this.reason];
    this.element = html("div", { class: "slider", "data-name": name }, ...parts);
  }

  #onKey(event) {
    // Undo and redo stay in the box, even with nothing typed: they must not move the points.
    const isUndo = (event.ctrlKey || event.metaKey) && /^[zy]$/i.test(event.key);
    if (event.key === "Enter") this.#submit(); // with Shift too, from a notebook user's habit
    else if (isUndo || (this.#isTyping && event.key === "Escape")) this.#isTyping = false;
    else return;
    event.preventDefault();
  }

  #submit() {
    if (!this.#isTyping) return;
    this.#isTyping = false;
    // What is not a number goes as it was typed, and Python says what is wrong with it.
    const text = this.box.value.trim();
    this.send("type", text && Number.isFinite(Number(text)) ? Number(text) : text);
  }

  // `refusal` says why the last value that was typed could not be used.
  draw({ stops, usable, value, refusal }) {
    this.#stops = stops;
    const isNew = refusal && !this.reason.textContent;
    setText(this.reason, refusal ?? "");
    if (isNew && this.box.matches(":focus")) this.reason.scrollIntoView({ block: "nearest" });
    const text = String(Number(value.toPrecision(6)));
    setAttributes(this.track, { max: stops.length - 1, "aria-valuetext": text });
    const stop = nearestStop(stops, value);
    if (this.track.valueAsNumber !== stop) this.track.value = stop;
    if (!this.#isTyping && this.box.value !== text) this.box.value = text;
    const [from, to] = (usable ?? [stops[0], stops.at(-1)]).map(
      (end) => `${(100 * nearestStop(stops, end)) / (stops.length - 1)}%`,
    );
    setAttributes(this.track, { style: `--from: ${from}; --to: ${to}` });
  }
}

function nearestStop(stops, value) {
  const above = stops.findIndex((stop) => stop >= value);
  if (above < 0) return stops.length - 1;
  return above > 0 && value - stops[above - 1] < stops[above] - value ? above - 1 : above;
}
