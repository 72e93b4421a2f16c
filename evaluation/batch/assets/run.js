// The list of a run's records: filters, pages and links, cards that are unpacked when opened, and the review's bar.

const PAGE_SIZE = 50;
const KEYS = { y: "confirm", x: "dismiss", a: "right", w: "wrong", m: "missed", u: "unmark" };
const NOT_KEPT = "This browser will not keep your marks. Export them before you leave.";
const byId = (id) => document.getElementById(id);
const every = (selector) => [...document.querySelectorAll(selector)];
const tell = (text) => (byId("told").textContent = text);
const number = (count) => count.toLocaleString("en");
const answers = (count) => `${number(count)} answer${count === 1 ? "" : "s"}`;

const records = every("[data-group]").flatMap((script) => {
  const group = JSON.parse(script.textContent);
  return group.lines.map((line, place) => ({ ...line, group, place }));
});
const orders = ordersOf(records);
const queue = queueOf(orders);
const inReviewOrder = [...queue.keys(), ...records.filter((record) => !queue.has(record))];
const rows = new Map();
let view = new URLSearchParams();
let [found, page, current] = [[], 0, null];

// Each record's card and stored form.
async function unpacked(group) {
  const bytes = Uint8Array.from(atob(group.cards), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function rowOf(record) {
  const look = document.querySelector(`[data-filter="verdict"][data-value="${record.verdict}"]`).dataset;
  const isPartial = record.verdict === "pass" && record.skipped;
  const badge = isPartial ? byId("records").dataset.partial : `${look.sign} ${look.label}`;
  const findings = record.error ?? record.findings.map((finding) => finding.message).join(" ");
  const line = (className, text) => Object.assign(
    element("span", className, text.slice(0, 300).replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " ")), { dir: "auto" });
  const remarks = [record.day, !view.get("order") && queue.get(record) && "drawn at random"].filter(Boolean).join(" · ");
  const row = element("details", "run-record", element("summary", "",
    element("span", "", element("span", `gr-badge gr-${isPartial ? "partial" : record.verdict}`, badge)),
    element("span", "run-words", line("", record.question || record.answer || findings), line("gr-quiet", findings || record.answer)),
    element("span", "run-about gr-quiet", element("bdi", "", record.title), element("span", "", remarks, " ", element("b", ""))),
  ));
  showMarks(row, record);
  row.addEventListener("toggle", async () => {
    // The card was escaped when it was rendered.
    row.insertAdjacentHTML("beforeend", (await unpacked(record.group))[record.place][0]);
    if (queue.has(record)) addControls(row, record);
    showMarks(row, record);
  }, { once: true });
  for (const type of ["focusin", "pointerdown"]) row.addEventListener(type, () => (current = record));
  row.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-act]");
    if (button?.dataset.act === "onward") onward();
    else if (button) act(button.dataset.act, record, button);
  });
  row.addEventListener("input", ({ target }) => keep(record, { ...marksOf(record), note: target.value }));
  return row;
}

// "75682" finds "75,682", and the other way round.
const ungrouped = (text) => text.replace(/(?<=\d)[,.'\u00a0\u202f](?=\d{3}(?!\d))/g, "");

function searchedText(record) {
  const said = [record.title, record.question, record.answer, record.error, ...record.findings.map(({ message }) => message)];
  const text = said.join("\n").toLowerCase();
  return `${text}\n${ungrouped(text)}`;
}

const FILTERS = {
  verdict: (record, verdict) => record.verdict === verdict,
  kind: (record, kind) => record.findings.some((finding) => finding.kind === kind),
  days: (record, days) => (days === "none" ? !record.day : record.day >= days.slice(0, 10) && record.day <= days.slice(-10)),
  skipped: (record) => record.skipped,
  review: (record, state) => queue.has(record) && okOf(record) === { open: null, right: true, wrong: false }[state],
  search: (record, words) => words.toLowerCase().split(/\s+/).every((word) =>
    [word, ungrouped(word)].some((form) => (record.text ??= searchedText(record)).includes(form))),
};

function filter() {
  const set = Object.keys(FILTERS).filter((name) => view.get(name));
  const passing = (listed, names) => listed.filter((record) => names.every((name) => FILTERS[name](record, view.get(name))));
  const others = set.filter((name) => name !== "kind");
  const ofAnyKind = passing(view.get("order") ? records : inReviewOrder, others);
  found = passing(ofAnyKind, set.filter((name) => name === "kind"));

  const bars = every(".run-kind");
  const counts = bars.map(({ dataset }) =>
    (others.length ? ofAnyKind.filter((record) => FILTERS.kind(record, dataset.value)).length : Number(dataset.total)));
  bars.forEach((bar, place) => {
    bar.querySelector("b").textContent = number(counts[place]);
    bar.querySelector("i").style.width = `${(100 * counts[place]) / Math.max(1, ...counts)}%`;
  });
  for (const button of every("[data-filter]")) button.setAttribute("aria-pressed", view.get(button.dataset.filter) === button.dataset.value);
  for (const field of every(".run-controls [name]")) field.value = view.get(field.name) ?? "";
  byId("clear").hidden = !set.length;
  byId("mix").hidden = Boolean(view.get("order"));
  turnTo(0);
}

function turnTo(wanted) {
  if (wanted < 0 || (wanted && wanted * PAGE_SIZE >= found.length)) return;
  page = wanted;
  const [start, end] = [page * PAGE_SIZE, Math.min((page + 1) * PAGE_SIZE, found.length)];
  rows.clear();
  for (const record of found.slice(start, end)) rows.set(record, rowOf(record));
  byId("records").replaceChildren(...rows.values());
  byId("count").textContent = found.length ? `${number(start + 1)}–${number(end)} of ${number(found.length)}` : "No answer matches";
  // A button that is really disabled would drop the focus.
  byId("previous").setAttribute("aria-disabled", page === 0);
  byId("next").setAttribute("aria-disabled", end >= found.length);
}

function openAnswer(record) {
  if (!rows.has(record)) turnTo(Math.floor(found.indexOf(record) / PAGE_SIZE));
  for (const [other, row] of rows) row.open = other === record;
  current = record;
  rows.get(record).firstChild.focus({ preventScroll: true });
  // The last rows can reach the top only if there is room below them.
  byId("records").style.marginBottom = "80vh";
  rows.get(record).scrollIntoView();
}

// The address holds the filters, so each view has a link.
function change(changes, method = "pushState") {
  for (const [name, value] of Object.entries({ answer: null, ...changes })) value ? view.set(name, value) : view.delete(name);
  history[method](null, "", `#${view}`);
  current = null;
  filter();
}

function followLink() {
  view = new URLSearchParams(location.hash.slice(1));
  filter();
  const linked = found.find((record) => [record.key, record.id].includes(view.get("answer") ?? undefined));
  if (linked) openAnswer(linked);
  else if (view.has("answer")) tell("The answer in this link is not in this report.");
}

function showProgress() {
  const reviewed = (listed) => listed.filter((record) => okOf(record) !== null).length;
  const [flagged, passes] = [orders.flagged, orders.passes].map((all) => `${number(reviewed(all))} of ${number(all.length)}`);
  byId("reviewed").textContent = `Reviewed: ${flagged} flagged, ${passes} passing`;
  const goal = orders.flagged.length ? orders.flagged : orders.passes;
  Object.assign(byId("progress"), { max: goal.length || 1, value: reviewed(goal) });
  const estimate = estimateOf(strataOf(orders, okOf), okOf);
  const [share, low, high] = Object.values(estimate ?? {}).map((value) => `${(100 * value).toFixed(1)}%`);
  byId("estimate").textContent = !estimate ? "Review in order, and an estimate of how many answers are wrong appears here." :
    low === high ? `${share} of all answers are wrong.` : `About ${share} of all answers are wrong (95% interval: ${low} to ${high}).`;
}

function refresh() {
  for (const [record, row] of rows) showMarks(row, record);
  showProgress();
}

function keep(record, marks) {
  tell(saveMarks(record, marks) ? "" : NOT_KEPT);
  refresh();
}

function act(name, record, target) {
  const row = rows.get(record);
  const marks = marksAfter(name, row, record, target);
  if (marks) keep(record, marks);
  else tell("First select the wrong text in the answer, or choose one of its figures.");
  if (!target.isConnected) row.querySelector('[data-act="missed"]').focus();
}

function onward() {
  const after = found.indexOf(current) + 1;
  const next = [...found.slice(after), ...found.slice(0, after)].find((record) => queue.has(record) && okOf(record) === null);
  if (!next) return tell("Every answer in this list has been reviewed.");
  view.set("answer", next.key);
  history.replaceState(null, "", `#${view}`);
  openAnswer(next);
}

async function exportLabels() {
  const weights = weightsOf(strataOf(orders, okOf));
  const [lines, cache] = [[], {}];
  for (const record of records.filter((each) => marksByKey.has(each.key))) {
    if (cache.group !== record.group) Object.assign(cache, { group: record.group, packed: await unpacked(record.group) });
    lines.push(labelledLine(record, cache.packed[record.place][1], weights.get(record)));
  }
  if (!lines.length) return tell("Nothing is marked yet.");
  const href = URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" }));
  Object.assign(element("a", ""), { href, download: "labels.jsonl" }).click();
  tell(`Exported ${answers(lines.length)}. To fit the grader to them and get house rules: groundrule calibrate grading labels.jsonl`);
}

async function importLabels(file) {
  try {
    const read = readLabels(await file.text(), [...queue.keys()]);
    const known = read.filter(([record]) => record);
    const isKept = known.map(([record, marks]) => saveMarks(record, marks)).every(Boolean);
    const strangers = read.length > known.length ? ` Not in this report: ${number(read.length - known.length)}.` : "";
    tell(`Imported the marks of ${answers(known.length)}.${strangers} ${isKept ? "" : NOT_KEPT}`);
    refresh();
  } catch (error) {
    tell(error.message);
  }
  byId("labels").value = "";
}

function onKey(event) {
  const [row, key] = [rows.get(current), event.key.toLowerCase()];
  const isTyping = event.target.matches("input, textarea, select");
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (key === "escape" && row?.contains(event.target)) {
    row.firstChild.focus();
    row.open = isTyping;
  } else if (key === "n" && !isTyping) {
    onward();
  } else if (Object.hasOwn(KEYS, key) && !isTyping && row?.open && row.querySelector(".run-label")) {
    act(KEYS[key], current, event.target);
  }
}

function restoreMarks() {
  try {
    loadMarks();
  } catch {
    tell(NOT_KEPT);
  }
  refresh();
}

for (const button of every("[data-filter]")) {
  const { filter: name, value } = button.dataset;
  button.addEventListener("click", () => change({ [name]: view.get(name) === value ? null : value }));
}
for (const field of every(".run-controls [name]")) {
  field.addEventListener("input", () => change({ [field.name]: field.value }, field.id === "search" ? "replaceState" : "pushState"));
}
byId("previous").addEventListener("click", () => turnTo(page - 1));
byId("next").addEventListener("click", () => turnTo(page + 1));
byId("clear").addEventListener("click", () => {
  change(Object.fromEntries(Object.keys(FILTERS).map((name) => [name, null])));
  byId("search").focus();
});
byId("onward").addEventListener("click", onward);
byId("export").addEventListener("click", exportLabels);
byId("import").addEventListener("click", () => byId("labels").click());
byId("labels").addEventListener("change", ({ target }) => target.files[0] && importLabels(target.files[0]));
document.addEventListener("keydown", onKey);
addEventListener("hashchange", followLink);
addEventListener("storage", restoreMarks);
restoreMarks();
followLink();
