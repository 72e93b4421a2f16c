"""The arithmetic that a sentence can claim. To add an operation, write its function and give it a line in the table."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from statistics import median
from typing import NamedTuple

from groundrule.grader.arithmetic.data.tables import Rows
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.conditions import is_range
from groundrule.grader.arithmetic.figures.partners import Pair, elsewhere, pairs
from groundrule.grader.arithmetic.figures.quantities import COUNT, Form, Measure, Quantity, measured, row_values
from groundrule.grader.arithmetic.lexicon import listed
from groundrule.grader.arithmetic.reading.passages import Passage
from groundrule.text.units import UNITS
from groundrule.text.words import singular, stem

MAX_MEMBERS = 60
_PERIOD_FACTORS = {
    "day": (7, 30, 31, 28, 365),
    "week": (7, 4, 13, 52),
    "month": (12, 3, 6, 30),
    "year": (12, 4, 52, 365),
}

Derive = Callable[[Binding, Quantity, int], Iterator[Quantity]]
"""From the bound rows' measure, the quantities at exactly this slack."""


class Operation(NamedTuple):
    name: str
    cost: Callable[[Binding], int | None]
    """The slack that it takes to read the figure this way, or None if the words rule that out."""
    derive: Derive
    reach: int = 0
    """How much more slack its choice of a second operand can take."""


def _cued(*cues: str, otherwise: int | None = None) -> Callable[[Binding], int | None]:
    def cost(binding: Binding) -> int | None:
        phrasing = binding.phrasing
        if not phrasing.cues.isdisjoint(cues):
            return int(phrasing.is_gap)
        if binding.is_plain and len(binding.owners.readings[0]) == 1:
            return None
        return 1 if not phrasing.far_cues.isdisjoint(cues) else otherwise

    return cost


def _rows_and_measure(own: Quantity) -> tuple[Rows, Measure]:
    assert own.rows is not None and own.measure is not None
    return own.rows, own.measure


def _value(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = _rows_and_measure(own)
    phrasing, column = binding.phrasing, own.column
    away = 0
    if phrasing.is_gap and not (column and (column.is_change or binding.stated.figure.signed or own.value < 0)):
        if own.form in ("quotient", "ratio") and measure.recipe != "margin" and not phrasing.per:
            return
        if column and column.heading_date and "gap" in phrasing.cues:
            return
        may_be_stored = not binding.naming.named or binding.stated.figure.kind == "percent"
        away = 1 if measure.recipe == "difference" or may_be_stored else 2
    elif "running" in phrasing.cues and len(rows) == 1 and column and column.additive:
        away = 1
    elif len(rows) > 1 and measure.recipe == "column" and column:
        asks_otherwise = phrasing.cues & {"median", "high", "low", "each", "range"} or phrasing.per
        away = int(
            bool(asks_otherwise or ("mean" in phrasing.cues) == column.additive) and "total" not in phrasing.cues
        )
    if slack == away:
        yield own


def _statistic(name: str, compute: Callable[[list[Decimal]], Decimal]) -> Derive:
    def derive(_: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
        rows, measure = _rows_and_measure(own)
        if name == "sum" and own.form != "amount":
            return
        if len(rows) > 1 and measure != COUNT and (values := row_values(measure, rows)):
            if (name, measure) not in rows.computed:
                rows.computed[name, measure] = Quantity(compute(values), name, own.form, rows, measure)
            yield rows.computed[name, measure]

    return derive


def _mean_cost(binding: Binding) -> int | None:
    if "range" in binding.phrasing.cues and is_range(binding.stated):
        return None
    return 0 if binding.phrasing.per or "each" in binding.phrasing.cues else _cued("mean", otherwise=2)(binding)


def _extreme_cost(cue: str) -> Callable[[Binding], int | None]:
    def cost(binding: Binding) -> int | None:
        stated = binding.stated
        ranged = is_range(stated) if cue == "low" else stated.previous is not None and is_range(stated.previous)
        return (
            0
            if ranged and "range" in binding.phrasing.far_cues
            else _cued(cue, "extreme", "range", otherwise=2)(binding)
        )

    return cost


def _member(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    """One of several rows, where the words do not say which."""
    rows, measure = _rows_and_measure(own)
    if binding.phrasing.is_whole and binding.owners.close and rows not in binding.owners.readings:
        return
    if binding.says_which_member or (
        binding.keeps_to_its_names and not any(rows.members <= own.members for own in binding.owners.readings)
    ):
        return
    if 1 < len(rows) <= MAX_MEMBERS and measure != COUNT and slack == int(binding.phrasing.is_gap):
        yield from filter(None, (measured(measure, rows.table.row(row)) for row in rows.indexes))


def _each(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = _rows_and_measure(own)
    if len(rows) > 1 and len(values := set(row_values(measure, rows))) == 1:
        yield Quantity(values.pop(), "each", own.form, rows, measure)


def _weighted_mean(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = _rows_and_measure(own)
    if len(rows) > 1 and measure.recipe == "column" and (column := own.column):
        for other in (other for other in rows.table.measures[:8] if other.additive and other is not column):
            if not column.additive or column.role == "key" or column.kind == "rate":
                yield from filter(None, [measured(Measure("weighted", (column, other)), rows)])


def _running_cost(binding: Binding) -> int | None:
    """ "The total passed 1,000 in March" is a running total too."""
    if binding.stated.figure.is_bound and "total" in binding.phrasing.cues:
        return 0
    return _cued("running", otherwise=2 if binding.table.timelines or binding.stated.passage.header else None)(binding)


def _running_total(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = _rows_and_measure(own)
    table = rows.table
    if measure.recipe != "column" or rows.is_whole:
        return
    stretches = [table.some(range(rows.indexes[0] + 1), f"down to {rows.label}")] if len(rows) == 1 else []
    for timeline in table.timelines[:1]:
        if timeline in rows.parts:
            last = max(timeline.place[row] for row in rows.indexes)
            starts = dict.fromkeys((0, timeline.start_of_year(last)))
            stretches = [table.overlap({**rows.parts, timeline: timeline.rows_between(n, last)}) for n in starts]
    for total in filter(None, (measured(measure, stretch) for stretch in stretches)):
        running = Quantity(total.value, "running total", total.form, total.rows, measure)
        yield running
        if (whole := measured(measure, table.whole)) and whole.value:
            yield _combine(running.value / whole.value, "{} / {}", "ratio", Pair(running, whole, "running", False))


def _share_cost(binding: Binding) -> int | None:
    if binding.stated.figure.kind not in ("percent", "fraction") and not binding.phrasing.cues & {"share", "ratio"}:
        return None
    if binding.phrasing.is_gap:
        return 2
    stored = binding.naming.named and any(column.kind == "rate" for column in binding.columns)
    return int(
        (stored or ("ratio" in binding.phrasing.cues and not binding.phrasing.noun_is_base))
        and "share" not in binding.phrasing.cues
    )


def _share(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = _rows_and_measure(own)
    if own.form not in ("amount", "count"):
        return
    if own.column and not own.column.additive:
        yield from _share_of_averages(own) if slack == 1 and own.column.kind != "rate" else ()
        return
    table = rows.table
    parents = [table.overlap({d: p for d, p in rows.parts.items() if d is not dropped}) for dropped in rows.parts]
    outside = list(elsewhere(binding, own, alike=True)) if slack < 2 else list(elsewhere(binding, own, alike=False))
    inside = [*(parents if len(rows.parts) > 1 else []), table.whole, *map(table.row, table.total_rows)]
    wholes = [(str(n), whole) for n, parent in enumerate(inside) if (whole := measured(measure, parent))]
    if slack == 0 and table.capped and outside:
        wholes = [("elsewhere", outside[0])]
    elif slack == 1:
        wholes += [("elsewhere", whole) for whole in outside]
    elif slack == 2:
        wholes = [("elsewhere", whole) for whole in outside]
    for against, whole in wholes:
        if (whole.value and whole.value != own.value) or (whole.value and len(rows) < len(whole.rows or ())):
            yield _combine(own.value / whole.value, "{} / {}", "ratio", Pair(own, whole, against, False))


def _share_of_averages(own: Quantity) -> Iterator[Quantity]:
    """The days' averages add up to a typical week."""
    rows, measure = _rows_and_measure(own)
    part, whole = (
        Quantity(sum(row_values(measure, r), Decimal(0)), "sum", "amount", r, measure) for r in (rows, rows.table.whole)
    )
    if whole.value and not rows.is_whole:
        yield _combine(part.value / whole.value, "{} / {}", "ratio", Pair(part, whole, "0", False))


def _complement_cost(binding: Binding) -> int | None:
    if binding.stated.figure.kind not in ("percent", "fraction"):
        return None
    return 0 if binding.phrasing.cues & {"rest", "not"} else 2


def _complement(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rate = own.form in ("ratio", "quotient") or (own.column is not None and own.column.kind == "rate")
    if rate and own.value > 0:
        whole = 100 if own.form == "amount" and own.column and list(own.column.percent_factors) == [1] else 1
        if own.value < whole:
            yield Quantity(whole - own.value, f"{whole} - {{}}", own.form, own.rows, own.measure, (own,))


def _combine(value: Decimal, formula: str, form: Form, pair: Pair) -> Quantity:
    subject = pair.subject
    return Quantity(
        value, formula, form, subject.rows, subject.measure, (subject, pair.other), pair.directed, pair.against
    )


def _gap_cost(binding: Binding) -> int | None:
    phrasing = binding.phrasing
    if phrasing.is_gap:
        return 0
    if (binding.is_plain and binding.naming.named) or phrasing.is_baseline:
        return None
    comparing = {"up", "down", "moves", "more", "less", "differs", "gap", "versus", "beats", "loses"}
    return 1 if phrasing.cues & comparing else 2 if phrasing.far_cues & comparing or not binding.is_plain else None


def _difference(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    kind = binding.stated.figure.kind
    if kind in ("multiple", "fraction"):
        return
    # "Up 2%" of a rate is a relative change before it is two points.
    for pair in pairs(binding, own, slack - (kind == "percent")) if slack >= (kind == "percent") else ():
        form = "gap" if own.form == "amount" else own.form
        if (
            kind == "points"
            and slack
            and form == "gap"
            and own.column
            and own.column.additive
            and own.rows
            and own.measure
        ):
            whole = measured(own.measure, own.rows.table.whole)  # the gap between two shares
            if whole and whole.value:
                yield _combine(
                    (pair.subject.value - pair.other.value) / whole.value,
                    f"({{}} - {{}}) / {whole.value}",
                    "ratio",
                    pair,
                )
        yield _combine(pair.subject.value - pair.other.value, "{} - {}", form, pair)


def _percent_change(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    figure = binding.stated.figure
    if figure.kind not in ("percent", "fraction") and not (figure.kind == "plain" and "share" in binding.phrasing.cues):
        return
    found = list(pairs(binding, own, slack))
    over_time = binding.table.timelines and binding.phrasing.cues & {"up", "down"}
    unordered = [pair for pair in found if not pair.directed and not over_time]
    if slack and "differs" in binding.phrasing.cues:  # "a third faster" does not say which is the base
        unordered += pairs(binding, own, slack - 1)
    for pair in [*found, *(Pair(p.other, p.subject, f"{p.against}, reversed", False) for p in unordered)]:
        if pair.other.value:
            change = (pair.subject.value - pair.other.value) / abs(pair.other.value)
            yield _combine(change, "({0} - {1}) / {1}", "ratio", pair)


def _ratio_cost(binding: Binding) -> int | None:
    kind = binding.stated.figure.kind
    if (
        kind == "multiple"
        or "ratio" in binding.phrasing.cues
        or (kind == "fraction" and "as" in binding.phrasing.clause)
    ):
        return 0
    return 1 if kind in ("fraction", "percent") and not binding.phrasing.is_gap else None


def _ratio(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    for pair in pairs(binding, own, slack):
        for top, bottom in _ways_round(binding, pair):
            if bottom.value:
                yield _combine(top.value / bottom.value, "{} / {}", "ratio", Pair(top, bottom, pair.against, False))


def _ways_round(binding: Binding, pair: Pair) -> list[tuple[Quantity, Quantity]]:
    """ "The ratio of A to B" and "A's share of B" both put the first named on top."""
    stated, both = binding.stated, [(pair.subject, pair.other), (pair.other, pair.subject)]
    if pair.against == "named" and binding.phrasing.far_cues & {"share", "ratio"}:
        places = [_place_of(side, stated.passage) for side in pair[:2]]
        if max(places) < stated.first:
            return [both[places[0] > places[1]]]
    is_a_verb = stated.passage.key(stated.last).endswith(("ed", "ing"))  # "doubled"
    either_way = not pair.directed or (pair.against == "time" and not is_a_verb)
    cues = binding.phrasing.cues - ({"less"} if stated.figure.is_bound else set())  # "less than twice" is a bound
    return both if either_way or cues & {"differs", "less", "down", "ratio"} else both[:1]


def _place_of(quantity: Quantity, passage: Passage) -> int:
    """Where the sentence first names these rows; past its end if it does not."""
    parts = quantity.rows.parts if quantity.rows else {}
    found = (
        m.first for m in passage.mentions if any(parts.get(d) is rows for d, rows in m.rows.items()) and not m.date
    )
    return next(found, len(passage.tokens))


def _mean_change(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    """The change from one period to the next, on average or compounded."""
    for timeline in binding.table.timelines[:1]:
        for pair in (pair for n in (0, 1) for pair in pairs(binding, own, n)):
            ends = [
                timeline.place.get(side.rows.indexes[0])
                for side in pair[:2]
                if side.rows and side.rows.table is binding.table
            ]
            if len(ends) == 2 and ends[0] is not None and ends[1] is not None and (steps := ends[0] - ends[1]) > 1:
                yield _combine((pair.subject.value - pair.other.value) / steps, f"({{}} - {{}}) / {steps}", "gap", pair)
                if pair.other.value > 0 and pair.subject.value > 0:
                    growth = (pair.subject.value / pair.other.value) ** (Decimal(1) / steps) - 1
                    yield _combine(growth, f"({{}} / {{}}) ^ (1/{steps}) - 1", "ratio", pair)


def _per_period_cost(binding: Binding) -> int | None:
    said = set(binding.phrasing.per) & listed("period_words") or binding.phrasing.cues & {"periodic", "times"}
    return 1 if said else 2 if "periodic" in binding.phrasing.far_cues else None


def _per_period(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    """A month's amount as a year's, or a total as so much a day."""
    period = next((word for word in map(singular, binding.phrasing.per) if word in _PERIOD_FACTORS), "")
    likely = _PERIOD_FACTORS.get(period, _PERIOD_FACTORS["year"])
    others = {factor for factors in _PERIOD_FACTORS.values() for factor in factors} - set(likely)
    for factor in (sorted(others) if slack else likely) if own.form == "amount" else ():
        yield Quantity(own.value / factor, f"{{}} / {factor}", "amount", own.rows, own.measure, (own,))
        if period != "day":
            yield Quantity(own.value * factor, f"{{}} × {factor}", "amount", own.rows, own.measure, (own,))


def _across_results(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    for other in elsewhere(binding, own, alike=slack == 0):
        pair = Pair(own, other, "elsewhere", False)
        if own.form == "amount":
            yield _combine(own.value + other.value, "{} + {}", "amount", pair)
            yield _combine(other.value - own.value, "{1} - {0}", "amount", pair)
        if other.value and own.form == "amount":
            yield Quantity(
                own.value / other.value,
                "{} / {}",
                "quotient",
                own.rows,
                Measure("quotient", (*(own.measure or COUNT).columns[:1], *(other.measure or COUNT).columns[:1])),
                (own, other),
            )


def _rank(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = _rows_and_measure(own)
    if len(rows) > 1 or measure == COUNT:
        return
    is_said = binding.naming.named and own.column in binding.columns and measure.recipe == "column"
    if not is_said and own not in binding.borrowed and not (slack == 0 and measure.columns == (*binding.columns[:1],)):
        return
    table = rows.table
    fields = [table.whole, *(part for part in rows.parts.values() if len(part) > 1)]
    cues = binding.phrasing.cues
    for values in (row_values(measure, among) for among in fields):
        above, below = (
            [value for value in values if value > own.value],
            [value for value in values if value < own.value],
        )
        for ahead in (above, below) if not cues & {"high", "low"} else (above,) if "high" in cues else (below,):
            if slack == int(ahead is below and "low" not in cues):
                for rank in dict.fromkeys((len(ahead) + 1, len(set(ahead)) + 1)):
                    yield Quantity(Decimal(rank), "rank", "rank", rows, measure)
    if slack == 0 and not cues & {"high", "low"}:
        yield Quantity(Decimal(rows.indexes[0] + 1), "position", "rank", rows, measure)


def _distinct(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = _rows_and_measure(own)
    if measure == COUNT and len(rows) > 1:
        noun = {stem(word) for word in binding.phrasing.noun}
        unnamed = not noun or rows.table.outline is not None
        for column in (
            c for c in rows.table.columns if c.role != "measure" and (unnamed or noun & set(map(stem, c.words)))
        ):
            cells = {str(cell) for row in rows.indexes if (cell := rows.table.rows[row][column.index]) is not None}
            if len(cells) < len(rows):
                yield Quantity(Decimal(len(cells)), f"distinct {column}", "count", rows, measure)


def _elapsed(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    """Days from a row's date to another's, or to the day of asking."""
    rows, _ = _rows_and_measure(own)
    today, passage = binding.scene.case.today, binding.stated.passage
    for timeline in rows.table.timelines:
        days = sorted(filter(None, map(timeline.day, (*rows.indexes[:MAX_MEMBERS], rows.indexes[-1]))))
        named = [
            part.indexes[0]
            for mention in passage.mentions
            for part in mention.rows.values()
            if part and part.table is rows.table
        ]
        others = [
            *days[-1:],
            today,
            *(other.day(row) for other in rows.table.timelines for row in (*named, rows.indexes[0])),
        ]
        for other in dict.fromkeys(filter(None, others if days else ())):
            if apart := abs((other - days[0]).days):
                for length in (apart, apart + 1):
                    yield Quantity(Decimal(length), f"days from {days[0]} to {other}", "days")


def _is_a_duration(binding: Binding) -> int | None:
    unit = binding.stated.figure.unit
    return 1 if unit and unit.size >= UNITS["days"].size and unit.dimension == "time" else None


OPERATIONS = (
    Operation("value", lambda _: 0, _value, reach=2),
    Operation("each", _cued("each", otherwise=1), _each),
    Operation("running total", _running_cost, _running_total),
    Operation("share", _share_cost, _share, reach=2),
    Operation("difference", _gap_cost, _difference, reach=2),
    Operation("percent change", _gap_cost, _percent_change, reach=2),
    Operation("ratio", _ratio_cost, _ratio, reach=2),
    Operation("weighted mean", _cued("weighted", otherwise=1), _weighted_mean),
    Operation("mean", _mean_cost, _statistic("mean", lambda values: sum(values, Decimal(0)) / len(values))),
    Operation("median", _cued("median"), _statistic("median", median)),
    Operation("maximum", _extreme_cost("high"), _statistic("max", max)),
    Operation("minimum", _extreme_cost("low"), _statistic("min", min)),
    Operation("sum", _cued("total", "those"), _statistic("sum", lambda values: sum(values, Decimal(0)))),
    Operation("rank", lambda binding: 0 if binding.stated.figure.kind == "ordinal" else None, _rank, reach=1),
    Operation("one of the rows", lambda _: 1, _member, reach=1),
    Operation("distinct", lambda binding: int(not binding.counts_rows), _distinct),
    Operation("elapsed", _is_a_duration, _elapsed),
    Operation(
        "mean change", lambda b: 1 if b.phrasing.per or b.phrasing.cues & {"mean", "periodic"} else None, _mean_change
    ),
    Operation("per period", _per_period_cost, _per_period, reach=1),
    Operation("across results", lambda b: None if b.is_plain or len(b.siblings) < 2 else 2, _across_results, reach=1),
    Operation("complement", _complement_cost, _complement),
)
