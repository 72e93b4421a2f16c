// The controls that an open card gains, and what each does to its answer's marks.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const findingItems = (row) => [...row.querySelectorAll(".gr-findings > li")];

function addControls(row, record) {
  for (const item of findingItems(row)) item.append(fromTemplate("finding-controls"));
  row.querySelector(".gr-main").append(fromTemplate("answer-controls"));
  row.querySelector(".run-label a").href = `#answer=${record.key}`;
}

function showMarks(row, record) {
  const marks = marksOf(record);
  const label = row.querySelector(".run-about b");
  label.className = marks.ok ? "gr-pass" : marks.ok === false ? "gr-fail" : "gr-review";
  label.textContent = marks.ok ? "Marked right" : marks.ok === false ? "Marked wrong" : marks === UNMARKED ? "" : "Begun";
  if (!row.querySelector(".run-label")) return;

  const press = (within, act, pressed) => within.querySelector(`[data-act="${act}"]`).setAttribute("aria-pressed", pressed);
  findingItems(row).forEach((item, place) => {
    for (const act of ["confirm", "dismiss"]) press(item, act, rulingOn(record, record.findings[place]) === act);
  });
  press(row, "right", marks.ok === true);
  press(row, "wrong", marks.ok === false);
  const note = row.querySelector("textarea");
  if (note.value !== marks.note) note.value = marks.note;
  row.querySelector(".run-missed").replaceChildren(...marks.errors.flatMap((error, place) => {
    if (isSomewhere(error) || findingOf(record, error)) return [];
    const quoted = error.start === null ? error.kind : [...record.answer].slice(error.start, error.end).join("");
    const remove = element("button", "", "Remove");
    Object.assign(remove.dataset, { act: "remove", place });
    return element("li", "", "Missed by the grader: ", element("bdi", "", quoted), remove);
  }));
}

// The selected text, or else the chosen figure, as a span of the answer's own characters.
function selectedSpan(row, record) {
  const shown = row.querySelector(".gr-answer");
  const [whole, selection] = [new Range(), getSelection()];
  whole.selectNodeContents(shown);
  let range = selection.isCollapsed ? null : selection.getRangeAt(0);
  if (!range?.intersectsNode(shown)) {
    const figure = shown.querySelector("mark:focus") ?? shown.querySelector("mark.gr-chosen");
    if (!figure) return null;
    (range = new Range()).selectNode(figure);
  }
  const upTo = (node, offset) => {
    const before = whole.cloneRange();
    if (whole.comparePoint(node, offset) <= 0) before.setEnd(node, offset);
    // Spaces and the escapes of unprintable characters are the only things that rendering adds.
    return [...before.toString().replace(/\s|\\x[\da-f]{2}|\\u[\da-f]{4}/g, "")];
  };
  const first = upTo(range.startContainer, range.startOffset).length;
  const source = [...record.answer];
  let place = 0;
  const places = upTo(range.endContainer, range.endOffset).map((character) => (place = source.indexOf(character, place) + 1 || place));
  return first < places.length ? { start: Math.max(0, places[first] - 1), end: places.at(-1) } : null;
}

// The marks after an act, or null if it cannot be done. `target` is the button, or whatever has the focus.
function marksAfter(act, row, record, target) {
  const marks = marksOf(record);
  if (act === "right") return { ...marks, ok: true, errors: [], false_alarms: record.findings };
  if (act === "wrong") return marks.ok === false ? marks : { ...marks, ok: false, errors: [SOMEWHERE] };
  if (act === "unmark") return { ...UNMARKED, note: marks.note };
  if (act === "remove") return settled(record, { ...marks, errors: marks.errors.filter((_, place) => `${place}` !== target.dataset.place) });
  if (act === "missed") {
    const span = selectedSpan(row, record);
    const others = marks.errors.filter((error) => !isSomewhere(error) && (error.start !== span?.start || error.end !== span?.end));
    return span && settled(record, { ...marks, errors: [...others, { ...SOMEWHERE, ...span }] });
  }
  const finding = record.findings[findingItems(row).findIndex((item) => item.contains(target))] ??
    record.findings.find((each) => !rulingOn(record, each)) ?? record.findings.at(-1);
  return finding ? withRuling(record, finding, act) : marks;
}
