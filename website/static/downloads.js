// The site may be hosted anywhere, so its own address is filled in here, in the visitor's browser.

/** Return an address that a shell leaves alone between double quotes. */
const quotable = (address) => address.replaceAll("$", "%24").replaceAll("!", "%21");

function completeInstallLine(box) {
  const wheel = quotable(box.querySelector('a[href$=".whl"]').href);
  const line = `python -m pip install "svmforms[${box.dataset.extras}] @ ${wheel}"`;
  box.querySelector("pre").textContent = line;
}

/** Save a notebook whose links, and whose line for pip, lead back to this site. */
async function saveNotebook(link) {
  const notebook = await (await fetch(link.href)).json();
  const whole = (path) => quotable(new URL(path, link.href).href);
  for (const cell of notebook.cells) {
    const paths = cell.cell_type === "code" ? /(")(\.\/svmforms-\S*\.whl)/g : /(\]\()(\.\.\/[^)]*)/g;
    const withAddresses = (line) => line.replace(paths, (_, before, path) => before + whole(path));
    cell.source = [cell.source].flat().map(withAddresses);
  }
  const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
  const copy = document.createElement("a");
  copy.href = URL.createObjectURL(file);
  copy.download = link.pathname.split("/").pop();
  copy.click();
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".install").forEach(completeInstallLine);
  if (location.protocol === "file:") return; // A page on disk may not read its neighbours.
  for (const link of document.querySelectorAll('a[download][href$=".ipynb"]')) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      saveNotebook(link).catch(() => location.assign(link.href));
    });
  }
});
