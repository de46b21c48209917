// The buttons and the sliders.

const TOOLS = {
  move: "Drag a point. Keys: N and P choose one, arrows move it, R relabels, Delete deletes.",
  "add-0": "Click to add a point. You can still drag the others.",
  "add-1": "Click to add a point. You can still drag the others.",
  relabel: "Click a point to give it the other class.",
  delete: "Click a point to delete it.",
};

class Toolbar {
  constructor(classes, { onTool, send }) {
    const captions = {
      move: ["Move"],
      "add-0": [classSwatch(0), `Add ${classes[0]}`],
      "add-1": [classSwatch(1), `Add ${classes[1]}`],
      relabel: ["Relabel"],
      delete: ["Delete"],
    };
    this.tools = Object.entries(captions).map(([tool, caption]) =>
      button(caption, () => onTool(tool), { "data-tool": tool }),
    );
    this.undo = button(["Undo"], () => send({ kind: "undo" }));
    const reset = button(["Reset"], () => send({ kind: "reset" }));
    const groups = [this.tools, [this.undo, reset]].map((group) => html("div", {}, ...group));
    this.element = html("div", { class: "tools" }, ...groups);
  }

  draw(tool, canUndo) {
    for (const each of this.tools) {
      setAttributes(each, { "aria-pressed": each.dataset.tool === tool });
    }
    this.undo.toggleAttribute("disabled", !canUndo);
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
    const slide = (value) => send({ kind: "slide", name, value });
    this.track = html("input", { type: "range", min: 0, "aria-label": label });
    this.box = html("input", { type: "text", "aria-label": `value of ${label}` });
    this.track.addEventListener("input", () => slide(this.#stops[this.track.valueAsNumber]));
    this.box.addEventListener("input", () => (this.#isTyping = true));
    this.box.addEventListener("blur", () => this.#submit(slide));
    this.box.addEventListener("keydown", ({ key }) => key === "Enter" && this.#submit(slide));
    const parts = [html("span", {}, label), this.track, this.box];
    this.element = html("div", { class: "slider", "data-name": name }, ...parts);
  }

  #submit(slide) {
    if (!this.#isTyping) return;
    this.#isTyping = false;
    // What is not a number goes as it was typed, and Python says what is wrong with it.
    const text = this.box.value.trim();
    slide(text && Number.isFinite(Number(text)) ? Number(text) : text);
  }

  draw({ stops, usable }, value) {
    this.#stops = stops;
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
