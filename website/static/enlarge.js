// A tap, a click or Enter shows a picture at full size. Another one, or Escape, closes it.

function enlarge(picture) {
  const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
  dialog.append(
    Object.assign(document.createElement("button"), { textContent: "Close" }),
    Object.assign(new Image(), { src: picture.src, alt: picture.alt }),
  );
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

document.addEventListener("DOMContentLoaded", () => {
  for (const picture of document.querySelectorAll("article img:not(a img, .svmforms-path img)")) {
    picture.setAttribute("role", "button");
    picture.tabIndex = 0;
    picture.addEventListener("click", () => enlarge(picture));
    picture.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the same key would press Close
      enlarge(picture);
    });
  }
});
