// What the theme lacks on a narrow screen.

// Phones hide scroll bars, so book.css marks a table or code that goes on.
for (const box of document.querySelectorAll(".pst-scrollable-table-container, .highlight pre")) {
  const mark = () => {
    const hidden = box.scrollWidth - box.clientWidth;
    box.classList.toggle("scrolls", hidden > 2);
    box.classList.toggle("goes-on", hidden - box.scrollLeft > 2);
  };
  box.addEventListener("scroll", mark);
  // Marking changes the box's height, which an observer may not do at once.
  const observer = new ResizeObserver(() => requestAnimationFrame(mark));
  observer.observe(box);
  box.querySelectorAll("table").forEach((table) => observer.observe(table)); // formulas widen it
}

// A link within the page loads nothing, so its drawer would stay open.
for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
  drawer.addEventListener("click", (event) => event.target.closest("a[href]") && drawer.close());
}
