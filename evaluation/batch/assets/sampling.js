// The order of review, and what the answers reviewed so far say of all of them.
// A key is a hash, so the order of keys is a random one that stays the same from visit to visit.

function ordersOf(records) {
  const shuffled = records.filter((record) => record.verdict !== "error").sort((a, b) => (a.key > b.key) - (a.key < b.key));
  const flagged = shuffled.filter((record) => record.verdict !== "pass");
  const likeliest = [...flagged].sort((a, b) => b.suspicion - a.suspicion);
  return { likeliest, flagged, passes: shuffled.filter((record) => record.verdict === "pass") };
}

// Maps each record, in the order of review, to whether it was drawn at random.
function queueOf(orders) {
  const turns = ["likeliest", "likeliest", "passes", "likeliest", "flagged", "passes"];
  const places = { likeliest: 0, flagged: 0, passes: 0 };
  const queue = new Map();
  for (let turn = 0; queue.size < orders.flagged.length + orders.passes.length; turn++) {
    const name = turns[turn % turns.length];
    while (queue.has(orders[name][places[name]])) places[name]++;
    if (places[name] < orders[name].length) queue.set(orders[name][places[name]], name !== "likeliest");
  }
  return queue;
}

// The likeliest errors stand only for themselves. The other flagged answers, and the passes, are each sampled.
// `okOf` gives a record's label, or null.
function strataOf(orders, okOf) {
  const reviewedStart = (records) => {
    const gap = records.findIndex((record) => okOf(record) === null);
    return gap < 0 ? records : records.slice(0, gap);
  };
  const top = new Set(reviewedStart(orders.likeliest));
  return [[...top], orders.flagged.filter((record) => !top.has(record)), orders.passes]
    .filter((all) => all.length)
    .map((all) => ({ all, sample: reviewedStart(all), reviewed: all.filter((record) => okOf(record) !== null) }));
}

// Wilson's at 95%, for a sample that was drawn from only so many. Errors are rare, so it needs the continuity correction.
function wilson(share, drawn, of) {
  const unseen = (1 - drawn / of) / drawn;
  const pull = 1.96 ** 2 * unseen;
  return [-1, 1].map((side) => {
    const edge = Math.min(1, Math.max(0, share + (side * unseen) / 2));
    return (edge + pull / 2 + side * Math.sqrt(pull * edge * (1 - edge) + pull ** 2 / 4)) / (1 + pull);
  });
}

// The share of all answers that are wrong, and its interval. Null until each stratum has a sample.
function estimateOf(strata, okOf) {
  if (!strata.length || strata.some(({ sample }) => !sample.length)) return null;
  const wrongIn = (records) => records.filter((record) => okOf(record) === false).length;
  let [total, wrong, below, above] = [0, 0, 0, 0];
  for (const { all, sample, reviewed } of strata) {
    const [share, known] = [wrongIn(sample) / sample.length, wrongIn(reviewed)];
    const possible = (rate) => Math.min(Math.max(rate * all.length, known), known + all.length - reviewed.length);
    const [low, high] = wilson(share, sample.length, all.length).map(possible);
    total += all.length;
    wrong += possible(share);
    below += (possible(share) - low) ** 2;
    above += (high - possible(share)) ** 2;
  }
  return { share: wrong / total, low: (wrong - Math.sqrt(below)) / total, high: (wrong + Math.sqrt(above)) / total };
}

// How many of the run's answers each reviewed one stands for.
function weightsOf(strata) {
  return new Map(strata.flatMap(({ all, reviewed }) => reviewed.map((record) => [record, all.length / reviewed.length])));
}
