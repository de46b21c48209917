// One panel. Python gives places from 0 to 1, with the second coordinate rising up the page.

const [SIDE, LEFT, BELOW, EDGE] = [280, 50, 38, 6]; // the plot's size, and the room around it
const REACH = 12; // how near the pointer must come to a point, in the same units

class Panel {
  constructor({ sliders }, position, shapes, send) {
    this.position = position;
    this.shapes = paths(["negative", "positive", "band", "slack", "margins", "boundary"]);
    // The chosen point is drawn apart, so that a drag repaints a few pixels and not the plot.
    [this.resting, this.chosen] = [new Marks(shapes), new Marks(shapes)];
    this.halo = svg("path", { class: "halo" });
    this.cursor = svg("path", { class: "cursor" });
    this.multipliers = new Multipliers();
    // A slider sits under each panel that it moves, so that no window is too small for both.
    const own = sliders.filter(({ panels }) => panels.includes(position));
    this.sliders = own.map((slider) => new Slider(slider, send));
    const toggle = () => {
      send({ kind: "multipliers", panel: position, on: this.alpha.ariaPressed !== "true" });
    };
    const title = "Write each support vector's multiplier α beside it";
    this.alpha = button(["α"], toggle, { class: "alpha", title, "aria-label": "show α" });
    this.words = Object.fromEntries(
      ["title", "summary", "notes", "headline", "detail"].map((name) => [
        name,
        html("div", { class: name }),
      ]),
    );
    this.#assemble();
  }

  #assemble() {
    const size = { width: SIDE, height: SIDE };
    const flip = { transform: `translate(0 ${SIDE}) scale(${SIDE} ${-SIDE})` };
    const axes = svg("g", { class: "axes" });
    this.drawAxes = rebuilder(axes, axisParts);
    this.area = svg("rect", { class: "area", ...size });
    this.plot = svg(
      "svg",
      {
        class: "plot",
        viewBox: `${-LEFT} ${-EDGE} ${LEFT + SIDE + EDGE} ${EDGE + SIDE + BELOW}`,
        tabindex: 0,
        role: "application",
      },
      svg("svg", size, svg("g", flip, ...Object.values(this.shapes))), // which clips them
      axes,
      this.resting.element,
      this.halo,
      this.chosen.element,
      this.multipliers.element,
      this.cursor,
      this.area,
    );
    const { title, summary, notes, headline, detail } = this.words;
    const footer = reserve(html("div", { class: "footer" }, notes, detail), 200);
    const verdict = reserve(html("div", { class: "verdict" }, headline, summary), 33);
    const figure = html("div", { class: "drawing" }, this.plot, this.alpha);
    const sliders = html("div", { class: "sliders" }, ...this.sliders.map((each) => each.element));
    this.element = html("div", { class: "panel" }, title, verdict, figure, sliders, footer);
  }

  draw(picture, sliders) {
    const { title, headline, detail, shapes, fit, showsMultipliers } = picture.panels[this.position];
    for (const own of this.sliders) own.draw(sliders.find(({ name }) => name === own.name));
    setAttributes(this.alpha, { "aria-pressed": showsMultipliers });
    const [summary, notes] = [fit?.summary ?? "", fit?.notes.join("\n").trim() ?? ""];
    for (const [name, text] of Object.entries({ title, summary, notes, headline, detail })) {
      setText(this.words[name], text);
    }
    for (const [name, path] of Object.entries(this.shapes)) {
      setAttributes(path, { d: shapes[name] ?? "" });
    }
    setAttributes(this.plot, { "aria-label": `${title}. ${headline || summary}` });
    reserve(this.words.title, title.replace(/=[-+.e\d]+/g, "=0.000123456").length);
    this.element.classList.toggle("troubled", Boolean(headline));
    this.drawAxes(picture.axes);
  }

  drawPoints({ sides, radius, panels }, places, chosenRow, cursor) {
    const { fit, showsMultipliers, skipsBound } = panels[this.position];
    const support = new Set(fit?.support);
    const points = places.map((place, row) => ({
      row,
      spot: spotOf(place),
      side: sides[row],
      role: ROLE_CLASSES[fit?.roles[row]] ?? "outside",
      isSupport: support.has(row),
      alpha: fit?.alpha[row],
    }));
    const labelled = fit && showsMultipliers ? points : [];
    this.multipliers.draw(labelled, points[chosenRow], radius, skipsBound);
    const chosen = chosenRow < 0 ? [] : points.splice(chosenRow, 1);
    this.resting.draw(points, radius);
    this.chosen.draw(chosen, radius);
    setAttributes(this.halo, { d: chosen.map(({ spot }) => circle(spot, REACH)).join("") });
    setAttributes(this.cursor, { d: cursor ? `M${spotOf(cursor)}m-12,0h24m-12,-12v24` : "" });
  }

  placeOf(event) {
    const box = this.area.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height];
  }
}

function spotOf([u, v]) {
  return [u * SIDE, (1 - v) * SIDE];
}

// Return the row of the nearest point within reach, or −1.
function rowNear(places, [u, v]) {
  const distances = places.map((place) => Math.hypot(place[0] - u, place[1] - v));
  const least = Math.min(...distances);
  return least * SIDE <= REACH ? distances.lastIndexOf(least) : -1;
}

function readoutLine({ axes }) {
  const letters = 135 + axes[0].name.length + axes[1].name.length;
  return reserve(html("div", { class: "readout" }), letters);
}

// Give a point's place, and its numbers in the panel at this position.
function aboutRow({ axes, places, panels }, row, position) {
  const { fit } = panels[position];
  const point = `Row ${row}: ${inUnits(axes, places[row])}`;
  if (!fit) return `${point}.`;
  const [f, slack, alpha] = [fit.f, fit.slack, fit.alpha].map((column) =>
    column[row] === null ? "unknown" : printed(column[row]),
  );
  return `${point}; f = ${f}, slack = ${slack}, α = ${alpha} (${fit.roles[row]}).`;
}

function printed(number, digits = 4) {
  return String(Number(number.toPrecision(digits)));
}

function inUnits(axes, place) {
  const parts = axes.map(({ name, low, size }, axis) => {
    const decimals = Math.min(100, Math.max(0, 3 - Math.floor(Math.log10(size))));
    return `${name} = ${(low + size * place[axis]).toFixed(decimals)}`;
  });
  return parts.join(", ");
}

function axisParts([across, up]) {
  const marks = [
    ...across.ticks.map(([place]) => `M${place * SIDE},${SIDE}v4`),
    ...up.ticks.map(([place]) => `M0,${(1 - place) * SIDE}h-4`),
  ];
  // Long numbers would run into each other, or into the axis's name.
  const longest = ({ ticks }) => Math.max(...ticks.map(([, text]) => text.length));
  const spaced = (axis) => axis.ticks.filter((_, k) => longest(axis) <= 7 || k % 2 === 0);
  const turn = longest(up) > 4;
  const sideways = (x, y) => ({ transform: `translate(${x} ${y}) rotate(-90)` });
  return [
    svg("path", { d: `M0,0H${SIDE}V${SIDE}H0z${marks.join("")}` }),
    ...spaced(across).map(([place, text]) => svg("text", { x: place * SIDE, y: SIDE + 16 }, text)),
    ...spaced(up).map(([place, text]) => {
      const y = (1 - place) * SIDE;
      return svg("text", turn ? sideways(-8, y) : { class: "beside", x: -7, y: y + 4 }, text);
    }),
    svg("text", { class: "name", x: SIDE / 2, y: SIDE + 33 }, across.name),
    svg("text", { class: "name", ...sideways(13 - LEFT, SIDE / 2) }, up.name),
  ];
}
