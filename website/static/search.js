// A search result quotes its page. Quote a formula as plain text, and never as LaTeX.

document.addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return; // Only the page of results has it.
  const textOf = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const formula of page.querySelectorAll(".math")) {
      formula.replaceWith(formula.dataset.text ?? " … ");
    }
    for (const aside of page.querySelectorAll(".downloads, noscript")) aside.remove();
    // A name that leads to a whole page is marked just before its title, with no text of its own.
    return textOf(page.documentElement.outerHTML, anchor.startsWith("#index-") ? "" : anchor);
  };
});
