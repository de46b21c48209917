// The classifier at any value on a whole path, from the two ends of its piece.

const TOLERANCE = 1e-9; // within which yf = 1 puts a point on the margin, as in Python
const FAR = 2; // in places: from anywhere in the plot, this is beyond every corner

// Return the number of the piece. A breakpoint belongs to the one that it begins.
function pieceAt({ pieces }, value) {
  return pieces.findLastIndex(({ values }) => values[0] <= value);
}

function fitAt(path, value) {
  const piece = path.pieces[pieceAt(path, value)];
  const [from, here, to] = [piece.values[0], value, piece.values[1]].map((v) => v ** path.power);
  const shares = from === to ? [1, 0] : [(to - here) / (to - from), (here - from) / (to - from)];
  const between = ([first, last]) => shares[0] * first + shares[1] * last;
  const { beta0, beta1, beta2, L, C, nuC } = Object.fromEntries(
    Object.entries(piece.straight).map(([name, ends]) => [name, between(ends)]),
  );

  const [alpha, unit] = [path.X.map(() => 0), unitAt(piece, value)];
  for (const [ends, rows] of piece.alphas) {
    for (const row of rows) alpha[row] = unit * between(ends);
  }

  const y = path.sides.map((side) => 2 * side - 1);
  const products = path.X.map(([x1, x2]) => beta1 * x1 + beta2 * x2);
  const intercept = piece.isCentred ? middleIntercept(path, piece, y, products) : beta0;
  const f = products.map((product) => intercept + product);
  const overshoot = f.map((each, row) => 1 - y[row] * each);
  for (const row of piece.onMargin) overshoot[row] = 0;
  return {
    beta0: intercept,
    beta: [beta1, beta2],
    margin: 1 / Math.hypot(beta1, beta2),
    same: { L, C, λ: 1 / C, ν: nuC / C },
    f,
    alpha,
    slack: overshoot.map((each) => (each > TOLERANCE ? each : 0)),
    roles: overshoot.map((each, row) => roleOf(each, f[row] > 0 === y[row] > 0)),
    support: [...alpha.keys()].filter((row) => alpha[row]),
  };
}

// With a lasso it is α over the penalty's weight that is straight. That is a power of the value.
function unitAt({ values: [from, to], units: [first, last] }, value) {
  if (first === last) return first;
  return first * (last / first) ** (Math.log(value / from) / Math.log(to / from));
}

// With no point on the margin, β₀ is optimal until one gets there. A fit reports the middle.
function middleIntercept({ counted }, { alphas }, y, products) {
  const withSlack = new Set(alphas.flatMap(([, rows]) => rows));
  let [low, high] = [-Infinity, Infinity];
  for (const row of counted) {
    const onMarginAt = y[row] - products[row];
    if (y[row] > 0 === withSlack.has(row)) high = Math.min(high, onMarginAt);
    else low = Math.max(low, onMarginAt);
  }
  return (low + high) / 2;
}

function roleOf(overshoot, isRight) {
  if (Math.abs(overshoot) <= TOLERANCE) return "on margin";
  if (!isRight) return "misclassified";
  return overshoot > 0 ? "inside margin" : "outside margin";
}

// Return the outline of each part of the picture, in places. The plot clips them.
function shapesOf({ centre, width, places, sides }, { beta0, beta, margin, slack }) {
  const atCentre = beta0 + beta[0] * centre[0] + beta[1] * centre[1];
  if (margin === Infinity) return { [beta0 > 0 ? "positive" : "negative"]: "M0,0H1V1H0z" };
  const [u, v] = beta.map((part) => part * margin); // the unit normal
  const distance = (change) => Math.min(FAR, Math.max(-FAR, (change * margin) / width)); // of f
  const ends = (level) => {
    const d = distance(level - atCentre);
    return [-FAR, FAR].map((along) => [0.5 + d * u - along * v, 0.5 + d * v + along * u]);
  };
  const line = (level) => `M${ends(level).join(" ")}`;
  const strip = (low, high) => `${line(low)} ${ends(high).reverse().join(" ")}z`;
  const segments = slack.map((each, row) => {
    const d = distance(sides[row] ? each : -each);
    return each ? `M${places[row]}l${d * u},${d * v}` : "";
  });
  return {
    negative: strip(-Infinity, 0),
    positive: strip(0, Infinity),
    band: strip(-1, 1),
    boundary: line(0),
    margins: line(-1) + line(1),
    slack: segments.join(""),
  };
}
