// Make and update elements. Words only ever go in as text, so a label cannot become markup.

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Return an empty path for each CSS class.
function paths(looks) {
  return Object.fromEntries(looks.map((look) => [look, svg("path", { class: look })]));
}

function filled(element, attributes, children) {
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

// Most of a picture is the same as the last, and the browser redraws whatever is written to.
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Give an element the height of this many letters, whatever it says. Then nothing below it moves
// as its words change, and none of them is cut off.
function reserve(element, letters) {
  setAttributes(element, { "data-room": "some words ".repeat(letters).slice(0, letters) });
  return element;
}

// Return a function that rebuilds an element's children, but only when its argument has changed.
function rebuilder(element, build) {
  let last;
  return (description) => {
    const now = JSON.stringify(description);
    if (now !== last) element.replaceChildren(...build(description));
    last = now;
  };
}
