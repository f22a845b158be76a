// Open a figure as large as the window allows. It moves into the dialog with its caption,
// so a player still plays there.

(() => {
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.innerHTML = `
    <header>
      <span></span>
      <button type="button" aria-pressed="false">Zoom</button>
      <button type="button">Close</button>
    </header>
    <div class="view" tabindex="0" role="group" aria-label="The figure" autofocus></div>
    <footer></footer>`;
  document.body.append(dialog);
  const [title, zoom, close, view, footer] = dialog.querySelectorAll("span, button, .view, footer");

  function setZoom(on) {
    dialog.classList.toggle("zoomed", on);
    zoom.setAttribute("aria-pressed", on);
  }

  zoom.addEventListener("click", () => {
    setZoom(!dialog.classList.contains("zoomed"));
    view.focus(); // so that the arrow keys pan
  });
  close.addEventListener("click", () => dialog.close());
  // Sphinx takes Escape for itself, and turns the page on an arrow.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  // An open dialog has its own entry in the history, so that Back closes it.
  addEventListener("popstate", () => dialog.close());

  function enlarge(figure, button) {
    const output = figure.querySelector(".output");
    const gap = document.createElement("div");
    gap.style.height = `${output.offsetHeight}px`;
    output.replaceWith(gap);
    view.append(output);

    const caption = figure.querySelector("figcaption p").cloneNode(true);
    title.textContent = caption.querySelector(".caption-label")?.textContent ?? "Figure";
    caption.querySelectorAll(".caption-label, button").forEach((part) => part.remove());
    footer.replaceChildren(caption);

    dialog.setAttribute("aria-label", `${title.textContent}, enlarged`);
    dialog.onclose = () => {
      gap.replaceWith(output);
      if (history.state?.enlarged) history.back();
      button.focus({ preventScroll: true });
    };
    setZoom(false);
    history.pushState({ enlarged: true }, "");
    dialog.showModal();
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
