// Make a page of the site ready for pdf.py to print. Returns its title and sections.
async ([root, inside, names, firstNumber]) => {
  await window.MathJax?.startup?.promise;
  const article = document.querySelector("article.bd-article");
  const all = (selector) => [...article.querySelectorAll(selector)];
  document.body.innerHTML = '<div class="bd-content"></div>';
  document.body.firstChild.append(article);

  // A player stands at its last picture, where a chain has settled.
  for (const slider of all(".book-player input")) {
    slider.value = slider.max;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const onScreen = "details.above-input, .headerlink, .viewcode-link, .how-to-run, button, input";
  all(onScreen).forEach((e) => e.remove());
  all(".toggle-hidden").forEach((e) => e.classList.remove("toggle-hidden"));
  all("details").forEach((e) => (e.open = true));

  for (const link of all("a[href]").filter((a) => a.href.startsWith(root))) {
    const path = link.href.slice(root.length);
    if (names.includes(path.split(".html")[0])) link.href = inside + path;
    else link.removeAttribute("href");
  }
  // Chromium records where an element is printed only if its own page links to it.
  for (const { id } of all("[id]")) {
    document.body.append(Object.assign(document.createElement("a"), { href: `#${id}`, hidden: true }));
  }

  // Paper does not scroll, so what is too wide is set smaller.
  article.getBoundingClientRect(); // a layout, which asks for the fonts
  await document.fonts.ready;
  for (const wide of all("table, div.math mjx-container")) {
    const edge = wide.parentElement.getBoundingClientRect().right;
    const { left, right } = wide.getBoundingClientRect();
    const ratio = (Math.min(edge, right) - left) / wide.scrollWidth;
    if (ratio < 0.995) wide.style.zoom = ratio;
  }

  // A long cell may be split, or it would leave half a page blank before it.
  for (const cell of all(".cell_input").filter((e) => e.offsetHeight > 400)) {
    cell.style.breakInside = "auto";
  }

  const words = (heading) => {
    const copy = heading.cloneNode(true);
    copy.querySelectorAll("mjx-math").forEach((e) => e.remove()); // its MathML stays
    return copy.textContent.trim();
  };
  const title = words(article.querySelector("h1"));
  document.body.append(Object.assign(document.createElement("style"), {
    textContent: `
      @page { @bottom-left { content: ${JSON.stringify(title)}; } @bottom-right { content: counter(page); } }
      @page :first { counter-set: page ${firstNumber}; }`,
  }));
  return [title, all("section[id] > h2").map((h) => [h.parentElement.id, words(h)])];
}
