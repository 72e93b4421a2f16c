// A reviewer's marks: kept in the browser under each answer's key, and written and read as labelled JSON Lines.
// `ok` is null until the answer is settled. An error or a false alarm is a kind and a span, so it outlives the run.

const PREFIX = "groundrule:marks:1:";
const UNMARKED = { ok: null, errors: [], false_alarms: [], note: "" };
const SOMEWHERE = { kind: "unspecified", start: null, end: null };
const marksByKey = new Map();

const marksOf = (record) => marksByKey.get(record.key) ?? UNMARKED;
const okOf = (record) => marksOf(record).ok;
const isSomewhere = (error) => error.kind === SOMEWHERE.kind && error.start === null;

function loadMarks() {
  marksByKey.clear();
  for (const name of Object.keys(localStorage).filter((name) => name.startsWith(PREFIX))) {
    marksByKey.set(name.slice(PREFIX.length), JSON.parse(localStorage.getItem(name)));
  }
}

// Gives whether they will outlast the page.
function saveMarks(record, marks) {
  const isEmpty = marks.ok === null && !marks.false_alarms.length && !marks.note;
  if (isEmpty) marksByKey.delete(record.key);
  else marksByKey.set(record.key, marks);
  try {
    if (isEmpty) localStorage.removeItem(PREFIX + record.key);
    else localStorage.setItem(PREFIX + record.key, JSON.stringify(marks));
    return true;
  } catch {
    return false;
  }
}

// The finding that a mark is on. Another run may have drawn its span a little differently.
function findingOf(record, mark) {
  const spanned = record.findings.filter((finding) => finding.start !== null && mark.start !== null);
  const overlapping = spanned.filter((finding) => finding.start < mark.end && mark.start < finding.end);
  const alike = record.findings.filter(({ kind, start, end }) => kind === mark.kind && start === mark.start && end === mark.end);
  return alike.find(({ message }) => message === mark.message) ?? alike[0] ?? overlapping.find(({ kind }) => kind === mark.kind) ??
    overlapping.find(({ kind }) => kind !== "unsupported");
}

// "confirm", "dismiss" or null.
function rulingOn(record, finding, marks = marksOf(record)) {
  const isOn = (mark) => findingOf(record, mark) === finding;
  return marks.errors.some(isOn) ? "confirm" : marks.ok || marks.false_alarms.some(isOn) ? "dismiss" : null;
}

// An answer is wrong once it has an error, and right once all of its findings are false alarms.
function settled(record, marks) {
  const open = { ...marks, ok: null };
  const isCleared = record.findings.length && record.findings.every((each) => rulingOn(record, each, open) === "dismiss");
  return { ...marks, ok: marks.errors.length ? false : isCleared ? true : null };
}

function withRuling(record, finding, ruling) {
  const marks = marksOf(record);
  const others = (listed) => listed.filter((mark) => findingOf(record, mark) !== finding);
  const given = (name) => (name === ruling ? [finding] : []);
  return settled(record, {
    ...marks,
    errors: [...others(marks.errors), ...given("confirm")],
    false_alarms: [...others(marks.ok ? record.findings : marks.false_alarms), ...given("dismiss")],
  });
}

// `stored` stays text, as parsing it would round its long numbers.
function labelledLine(record, stored, weight) {
  const { ok, errors, false_alarms, note } = marksOf(record);
  const review = { format: 1, key: record.key, false_alarms };
  const labels = { ok, errors: errors.filter((error) => !isSomewhere(error)), note: note || undefined, weight, review };
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${stored.slice(0, -1)}, "labels": ${JSON.stringify(labels).replace(/[^ -~]/g, escaped)}}\n`;
}

// Each line's record, if this report has it, and its marks. Throws at a bad line, before anything is changed.
function readLabels(text, records) {
  const nameOf = ({ id, question, answer }) => JSON.stringify([String(id ?? ""), question ?? "", answer]);
  const byKey = new Map(records.map((record) => [record.key, record]));
  const byName = new Map();
  for (const record of byKey.values()) byName.set(nameOf(record), byName.has(nameOf(record)) ? null : record);
  const spans = (listed) => (listed ?? []).map(({ kind, start, end, message }) => (
    { kind: String(kind ?? SOMEWHERE.kind), start: start ?? null, end: end ?? null, message }));

  function read(line) {
    const { ok, errors, note, review } = line.labels;
    if (![true, false, null].includes(ok) || review?.format > 1) throw new Error();
    const listed = ok === false ? spans(errors) : [];
    if (ok === false && !listed.length) listed.push(SOMEWHERE);
    const marks = { ok, errors: listed, false_alarms: spans(review?.false_alarms), note: String(note ?? "") };
    return [byKey.get(review?.key) ?? (review ? null : byName.get(nameOf(line))), marks];
  }

  return text.split("\n").flatMap((line, place) => {
    try {
      return line.trim() ? [read(JSON.parse(line))] : [];
    } catch {
      throw new Error(`Line ${place + 1} is not an answer with labels that this version reads, so nothing was imported.`);
    }
  });
}
