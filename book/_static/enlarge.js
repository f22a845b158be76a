// Open a figure at full size. It moves into the dialog, so a player still plays there.

(() => {
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.innerHTML = `
    <header><span></span><button type="button">Close</button></header>
    <div class="view" tabindex="0" role="group" aria-label="The figure, which scrolls" autofocus></div>`;
  document.body.append(dialog);
  const [title, close, view] = dialog.querySelectorAll("span, button, .view");

  close.addEventListener("click", () => dialog.close());
  // Sphinx takes Escape for itself, and turns the page on an arrow.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());

  function enlarge(figure, button) {
    const output = figure.querySelector(".output");
    const gap = document.createElement("div");
    gap.style.height = `${output.offsetHeight}px`;
    output.replaceWith(gap);
    view.append(output);
    title.textContent = figure.querySelector(".caption-label")?.textContent ?? "Figure";
    dialog.setAttribute("aria-label", `${title.textContent}, enlarged`);
    dialog.onclose = () => {
      gap.replaceWith(output);
      button.focus({ preventScroll: true });
    };
    dialog.showModal();
    view.scrollTo(0, 0);
  }

  for (const figure of document.querySelectorAll("figure.captioned")) {
    const button = document.createElement("button");
    Object.assign(button, { type: "button", className: "enlarge", textContent: "Enlarge" });
    button.addEventListener("click", () => enlarge(figure, button));
    figure.querySelector("figcaption p").append(" ", button);
    figure.addEventListener("click", (event) => {
      if (event.target.matches("img.book-figure")) enlarge(figure, button);
    });
  }
})();
