// The list of a run's records: filters, pages, and cards that are unpacked when they are opened.
(() => {
  const PAGE_SIZE = 50;
  const byId = (id) => document.getElementById(id);
  const filters = { verdict: null, kind: null, days: null };
  let page = 0;

  const records = [...document.querySelectorAll("[data-group]")].flatMap((element) => {
    const group = JSON.parse(element.textContent);
    return group.lines.map(([verdict, kinds, day, title, question, answer, findings, partial], place) => ({
      verdict, kinds, day, title, question, answer, findings, partial, group, place,
      text: [title, question, answer, findings].join("\n").toLowerCase(),
    }));
  });

  async function cardOf({ group, place }) {
    const bytes = Uint8Array.from(atob(group.cards), (character) => character.charCodeAt(0));
    const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return (await new Response(unpacked).json())[place];
  }

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  function rowOf(record) {
    const look = document.querySelector(`[data-filter="verdict"][data-value="${record.verdict}"]`).dataset;
    const [sign, label] = record.partial ?? [look.sign, look.label];
    const row = element("details", "run-record", element("summary", "",
      element("span", "", element("span", `gr-badge gr-${record.partial ? "partial" : record.verdict}`, `${sign} ${label}`)),
      element("span", "gr-quiet", record.title),
      element("span", "run-words",
        element("span", "", record.question || record.answer || record.findings),
        element("span", "gr-quiet", record.findings || record.answer)),
      element("span", "gr-quiet", record.day ?? ""),
    ));
    // The card was escaped when it was rendered.
    row.addEventListener("toggle", async () => row.insertAdjacentHTML("beforeend", await cardOf(record)), { once: true });
    return row;
  }

  function matching() {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const [firstDay, lastDay] = filters.days?.split(" ") ?? [];
    return records.filter((record) =>
      (!filters.verdict || record.verdict === filters.verdict) &&
      (!filters.kind || record.kinds.includes(filters.kind)) &&
      (!filters.days || (record.day >= firstDay && record.day <= lastDay)) &&
      words.every((word) => record.text.includes(word)));
  }

  function show(wantedPage = 0) {
    page = wantedPage;
    const found = matching();
    const [start, end] = [page * PAGE_SIZE, Math.min((page + 1) * PAGE_SIZE, found.length)];
    const [from, to, all] = [start + 1, end, found.length].map((number) => number.toLocaleString("en"));
    byId("records").replaceChildren(...found.slice(start, end).map(rowOf));
    byId("count").textContent = found.length ? `${from}–${to} of ${all}` : "No answer matches";
    byId("previous").disabled = page === 0;
    byId("next").disabled = end >= found.length;
    byId("clear").hidden = !byId("search").value && !Object.values(filters).some(Boolean);
    for (const button of document.querySelectorAll("[data-filter]")) {
      button.setAttribute("aria-pressed", filters[button.dataset.filter] === button.dataset.value);
    }
  }

  for (const button of document.querySelectorAll("[data-filter]")) {
    const { filter, value } = button.dataset;
    button.addEventListener("click", () => {
      filters[filter] = filters[filter] === value ? null : value;
      show();
    });
  }
  byId("search").addEventListener("input", () => show());
  byId("previous").addEventListener("click", () => show(page - 1));
  byId("next").addEventListener("click", () => show(page + 1));
  byId("clear").addEventListener("click", () => {
    for (const filter in filters) filters[filter] = null;
    byId("search").value = "";
    show();
  });
  show();
})();
