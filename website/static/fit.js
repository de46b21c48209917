// Fit what is too wide for the screen, in the way that suits it. site.css has the classes.

/** In pixels. What is still too wide at this size scrolls. */
const SMALLEST_TYPE = 10;

/** A picture this many times as wide as it is high has several panels. */
const SEVERAL_PANELS = 2;

const OUTPUT_LINES = ":is(.cell_output pre > span, pre .go, pre .gt)";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const hasColumns = (text) => /\S {2,}\S|^ {2,}\S/m.test(text);

/** Let each line of output wrap, unless it is a row of a table or a line of code. */
function wrapMessages() {
  for (const output of all(".cell_output pre")) {
    const lines = output.textContent.split(/(?<=\n)/);
    const span = (textContent) => Object.assign(document.createElement("span"), { textContent });
    output.replaceChildren(...lines.map(span));
  }
  for (const line of all(OUTPUT_LINES)) line.classList.toggle("wraps", !hasColumns(line.textContent));
  // In an example, an error runs from its name to the next prompt.
  for (let part of all("pre .gr")) {
    for (; part && !part.matches(".gp"); part = part.nextElementSibling) part.classList.add("wraps");
  }
}

function scrollPanels() {
  for (const picture of all("article img:not(a img, .svmforms-path img)")) {
    if (picture.naturalWidth < SEVERAL_PANELS * picture.naturalHeight) continue;
    const box = Object.assign(document.createElement("div"), { className: "panels" });
    picture.replaceWith(box);
    box.append(picture);
  }
}

/** Give each cell its column's heading, which it shows if the table is stacked. */
function nameCells(table) {
  const headings = [];
  const words = (cell) => {
    const copy = cell.cloneNode(true);
    for (const formula of all("[data-text]", copy)) formula.replaceWith(formula.dataset.text);
    return copy.textContent.trim();
  };
  for (const row of table.tHead.rows) {
    const names = [...row.cells].flatMap((cell) => Array(cell.colSpan).fill(words(cell)));
    names.forEach((name, column) => (headings[column] = `${headings[column] ?? ""} ${name}`.trim()));
  }
  for (const row of table.tBodies[0].rows) {
    const skipped = headings.length - row.cells.length; // under a cell that spans several rows
    for (const cell of row.cells) {
      const heading = headings[skipped + cell.cellIndex];
      if (heading) cell.dataset.heading = heading;
    }
  }
}

/** Return the width that is left for an element inside the block that holds it. */
function spaceFor(element) {
  const block = element.parentElement.closest("p, li, td, th, dd, div, section");
  const { paddingLeft, paddingRight } = getComputedStyle(block);
  return block.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
}

/** Say whether a table sticks out, or fits only by squeezing a sentence to a word a line. */
function isCramped(table) {
  const isSqueezed = (cell) => cell.textContent.length > 40 && cell.offsetWidth < 130;
  return table.offsetWidth > spaceFor(table) + 1 || all("td", table).some(isSqueezed);
}

function fit() {
  const tables = all("article table:has(thead)");
  const formulas = all("article .math:has(mjx-math)");
  const outputs = [...new Set(all(`${OUTPUT_LINES}:not(.wraps)`).map((line) => line.parentElement))];
  for (const each of [...tables, ...formulas, ...outputs]) {
    each.classList.remove("stacked", "too-wide");
    each.style.fontSize = "";
  }
  for (const table of tables.filter(isCramped)) table.classList.add("stacked");

  // Measure them all before changing any, or the page would be laid out again for each.
  const measured = [
    ...formulas.map((each) => [each, (spaceFor(each) - 4) / widthOf(each)]),
    ...outputs.map((each) => [each, each.clientWidth / each.scrollWidth]),
  ].map(([each, share]) => [each, share, parseFloat(getComputedStyle(each).fontSize)]);
  for (const [each, share, size] of measured.filter(([, share]) => share < 1)) {
    const needed = 0.97 * share * size;
    each.style.fontSize = `${Math.max(needed, SMALLEST_TYPE)}px`;
    each.classList.toggle("too-wide", needed < SMALLEST_TYPE);
  }
}

const widthOf = (formula) => formula.querySelector("mjx-math").getBoundingClientRect().width;

/** Settles once the page has been typeset and fitted. */
window.fitted = new Promise((loaded) => addEventListener("load", loaded)).then(async () => {
  wrapMessages();
  scrollPanels();
  all("article table:has(thead)").forEach(nameCells);
  await window.MathJax?.startup.promise;
  await document.fonts.ready;
  fit();
  for (const folded of all("article details")) folded.addEventListener("toggle", fit);
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) fit(); // A phone's height changes as it scrolls.
    width = innerWidth;
  });
});
