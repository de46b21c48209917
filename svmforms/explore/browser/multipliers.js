// Each support vector's α, written beside it.

const [LETTER, LINE] = [0.6, 1.0]; // the room that one digit takes, in units of the font's size
const CELL = 3; // the side of the squares by which taken room is recorded, in the plot's units

class Multipliers {
  element = svg("g", { class: "multipliers" });

  // Where a crowd leaves no room for all, the chosen point comes first, and then those on the
  // margin. The rest mostly share one value, the bound.
  draw(points, chosen, radius, skipsBound) {
    const rank = (point) => (point === chosen ? 0 : point.role === "on" ? 1 : 2);
    const wanted = points.filter((point) => point.isSupport || point === chosen);
    const size = wanted.length && parseFloat(getComputedStyle(this.element).fontSize);
    const taken = new Set(wanted.flatMap(({ spot }) => cellsOf(boxAt(spot, radius, radius))));
    const labels = [];
    for (const point of wanted.sort((one, other) => rank(one) - rank(other))) {
      if (skipsBound && rank(point) === 2) break;
      const text = point.alpha === null ? "?" : shortened(point.alpha);
      const boxes = boxesRound(point.spot, 2.2 * radius, text.length * LETTER * size, LINE * size);
      const free = boxes.find((box) => !cellsOf(box).some((cell) => taken.has(cell)));
      const box = free ?? (rank(point) < 2 ? boxes[0] : null);
      if (!box) continue;
      for (const cell of cellsOf(box)) taken.add(cell);
      labels.push({ text, box, row: point.row, look: rank(point) < 2 ? "free" : "bound" });
    }
    this.#write(labels);
  }

  #write(labels) {
    const { children } = this.element;
    while (children.length > labels.length) this.element.lastChild.remove();
    while (children.length < labels.length) this.element.append(svg("text"));
    labels.forEach(({ text, box, row, look }, k) => {
      const [x, y] = [(box.left + box.right) / 2, (box.top + box.bottom) / 2];
      setAttributes(children[k], { x, y, class: look, "data-row": row });
      setText(children[k], text);
    });
  }
}

function shortened(number) {
  const rounded = Number(number.toPrecision(3));
  const isLong = rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e5);
  return isLong ? rounded.toExponential(1) : String(rounded);
}

function boxAt([x, y], across, up) {
  return { left: x - across, right: x + across, top: y - up, bottom: y + up };
}

// Return the places for a label beside, above and below its point. Those in the plot come first.
function boxesRound([x, y], gap, width, height) {
  const [across, up] = [gap + width / 2, gap + height / 2];
  return [[across, 0], [-across, 0], [0, -up], [0, up]]
    .map(([dx, dy]) => boxAt([x + dx, y + dy], width / 2, height / 2))
    .sort((one, other) => overhang(one) - overhang(other));
}

function overhang({ left, right, top, bottom }) {
  return Math.max(0, -left, -top, right - SIDE, bottom - SIDE);
}

function cellsOf({ left, right, top, bottom }) {
  const cells = [];
  for (let i = Math.round(left / CELL); i < Math.round(right / CELL); i++) {
    for (let j = Math.round(top / CELL); j < Math.round(bottom / CELL); j++) {
      cells.push(i * SIDE + j);
    }
  }
  return cells;
}
