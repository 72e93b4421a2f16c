"""Operations that hold one quantity against another: a share, a change, a ratio."""

from collections.abc import Iterator
from decimal import Decimal

from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.levels import rows_and_measure
from groundrule.grader.arithmetic.figures.partners import Pair, elsewhere, pairs
from groundrule.grader.arithmetic.figures.quantities import (
    COUNT,
    Form,
    Measure,
    Quantity,
    measured,
    place_in_time,
    row_values,
)
from groundrule.grader.parsing.passages import Passage


def running_total(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = rows_and_measure(own)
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


def share(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = rows_and_measure(own)
    if own.form not in ("amount", "count") or (own.form == "count" and len(rows) == 1 and not binding.counts_rows):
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
    rows, measure = rows_and_measure(own)
    part, whole = (
        Quantity(sum(row_values(measure, r), Decimal(0)), "sum", "amount", r, measure) for r in (rows, rows.table.whole)
    )
    if whole.value and not rows.is_whole:
        yield _combine(part.value / whole.value, "{} / {}", "ratio", Pair(part, whole, "0", False))


def _combine(value: Decimal, formula: str, form: Form, pair: Pair) -> Quantity:
    subject = pair.subject
    return Quantity(
        value, formula, form, subject.rows, subject.measure, (subject, pair.other), pair.directed, pair.against
    )


def difference(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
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


def percent_change(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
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


def ratio(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    stated = binding.stated
    if stated.figure.kind == "percent" and own.column and own.column.kind == "rate" and stated.after != "of":
        return  # One rate is given as a percentage of another only in so many words.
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
    if stated.is_a_verb and any(places := [place_in_time(side) for side in pair[:2]]):
        return [both[places[0] < places[1]]]
    either_way = not pair.directed or (pair.against == "time" and not stated.is_a_verb)
    cues = binding.phrasing.cues - ({"less"} if stated.figure.is_bound else set())  # "less than twice" is a bound
    return both if either_way or cues & {"differs", "less", "down", "ratio"} else both[:1]


def _place_of(quantity: Quantity, passage: Passage) -> int:
    """Where the sentence first names these rows; past its end if it does not."""
    parts = quantity.rows.parts if quantity.rows else {}
    found = (
        m.first for m in passage.mentions if any(parts.get(d) is rows for d, rows in m.rows.items()) and not m.date
    )
    return next(found, len(passage.tokens))


def mean_change(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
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


def across_results(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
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
