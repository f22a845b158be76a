// Show readers where they are: their page in the menu, and their search's first match.

(() => {
  function revealCurrentPage() {
    const link = document.querySelector(".bd-sidenav a.current");
    const menu = link?.closest(".bd-sidebar-primary, dialog");
    if (!menu) return;
    link.setAttribute("aria-current", "page");
    const below = link.getBoundingClientRect().top - menu.getBoundingClientRect().top;
    menu.scrollTop += below - menu.clientHeight / 2;
  }

  function revealFirstMatch() {
    if (location.hash) return; // the result names its own place
    const matches = [...document.querySelectorAll("article .highlighted")];
    const inProse = matches.find((match) => !match.closest("details, .toggle-hidden, pre"));
    const match = inProse ?? matches[0];
    match?.closest("details")?.setAttribute("open", "");
    match?.closest(".toggle-hidden")?.classList.remove("toggle-hidden");
    match?.scrollIntoView({ block: "center", behavior: "instant" });
  }

  addEventListener("load", async () => {
    revealCurrentPage();
    // On a phone the menu moves into a drawer when it opens.
    const drawer = document.querySelector("#pst-primary-sidebar-modal");
    new MutationObserver(revealCurrentPage).observe(drawer, { attributeFilter: ["open"] });

    await window.MathJax?.startup?.promise; // typesetting moves the text
    if (document.querySelector("#search-results")) return;
    // Sphinx takes any page that loads its search code for the search page, and marks nothing.
    SphinxHighlight.highlightSearchWords();
    setTimeout(revealFirstMatch, 50); // the marks appear after 10 ms
  });
})();
