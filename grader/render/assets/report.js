// Choosing a mark shows its receipt and lights up its cells. Listens on the document, so cards may come at any time.
(() => {
  function cellsOf(card, receipt) {
    return [...receipt.querySelectorAll("[data-cell]")].flatMap((cited) => {
      const [result, row] = cited.dataset.cell.split(":");
      const table = card.querySelector(`[data-result="${result}"] table`);
      const names = table ? [...table.tHead.rows[0].cells].map((heading) => heading.textContent) : [];
      return table?.querySelector(`[data-row="${row}"]`)?.cells[names.indexOf(cited.dataset.column)] ?? [];
    });
  }

  // Moves the table alone. scrollIntoView would move the page too.
  function reveal(cell) {
    const frame = cell.closest(".gr-scroll");
    const [inner, outer] = [cell.getBoundingClientRect(), frame.getBoundingClientRect()];
    if (inner.top < outer.top + inner.height || inner.bottom > outer.bottom) {
      frame.scrollTop += inner.top - outer.top - outer.height / 2;
    }
    if (inner.left < outer.left || inner.right > outer.right) frame.scrollLeft += inner.right - outer.right + 16;
  }

  function choose(card, number) {
    const chosen = card.dataset.chosen === number ? "" : number;
    card.dataset.chosen = chosen;
    card.querySelectorAll(".gr-lit").forEach((cell) => cell.classList.remove("gr-lit"));
    card.querySelector("[data-hint]").hidden = chosen !== "";
    for (const mark of card.querySelectorAll("[data-mark]")) {
      mark.classList.toggle("gr-chosen", mark.dataset.mark === chosen);
      if (mark.hasAttribute("aria-pressed")) mark.setAttribute("aria-pressed", mark.dataset.mark === chosen);
    }
    for (const receipt of card.querySelectorAll("[data-receipt]")) {
      receipt.hidden = receipt.dataset.receipt !== chosen;
      const cells = receipt.hidden ? [] : cellsOf(card, receipt);
      cells.forEach((cell) => cell.classList.add("gr-lit"));
      if (cells.length) reveal(cells[0]);
    }
  }

  // A notebook includes this script once for each card. Adding the same listener again does nothing.
  window.groundruleListeners ??= {
    click(event) {
      const mark = event.target.closest?.(".gr-card [data-mark]");
      if (mark) choose(mark.closest(".gr-card"), mark.dataset.mark);
    },
    keydown(event) {
      if (event.target.matches?.(".gr-card mark[data-mark]") && (event.key === "Enter" || event.key === " ")) {
        event.preventDefault();
        event.target.click();
      }
    },
  };
  for (const [type, listener] of Object.entries(window.groundruleListeners)) document.addEventListener(type, listener);
})();
