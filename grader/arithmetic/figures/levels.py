"""Operations on one set of rows: their value, a statistic, a rank, a count."""

from collections.abc import Callable, Iterator
from decimal import Decimal

from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import COUNT, Measure, Quantity, measured, row_values, shared_value
from groundrule.grader.tables.table import Rows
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


def rows_and_measure(own: Quantity) -> tuple[Rows, Measure]:
    assert own.rows is not None and own.measure is not None
    return own.rows, own.measure


def own_value(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = rows_and_measure(own)
    phrasing, column = binding.phrasing, own.column
    if measure == COUNT and len(rows) == 1 < len(rows.table.rows) and _stands_for_many(rows):
        return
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


def _stands_for_many(rows: Rows) -> bool:
    """A row of a grouped query is no one thing to be counted, unless a condition has picked it out."""
    outline = rows.table.outline
    return outline is not None and outline.grouped and bool(rows.parts)


def statistic(name: str, compute: Callable[[list[Decimal]], Decimal]) -> Derive:
    def derive(_: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
        rows, measure = rows_and_measure(own)
        if name == "sum" and own.form != "amount":
            return
        if len(rows) > 1 and measure != COUNT and (values := row_values(measure, rows)):
            if (name, measure) not in rows.computed:
                rows.computed[name, measure] = Quantity(compute(values), name, own.form, rows, measure)
            yield rows.computed[name, measure]

    return derive


def member(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    """One of several rows, where the words do not say which."""
    rows, measure = rows_and_measure(own)
    if binding.phrasing.is_whole and binding.owners.close and rows not in binding.owners.readings:
        return
    if binding.says_which_member or (
        binding.keeps_to_its_names and not any(rows.members <= own.members for own in binding.owners.readings)
    ):
        return
    if 1 < len(rows) <= MAX_MEMBERS and measure != COUNT and slack == int(binding.phrasing.is_gap):
        yield from filter(None, (measured(measure, rows.table.row(row)) for row in rows.indexes))


def each(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = rows_and_measure(own)
    if len(rows) > 1 and (shared := shared_value(measure, rows, own.form)):
        yield shared


def weighted_mean(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = rows_and_measure(own)
    if len(rows) > 1 and measure.recipe == "column" and (column := own.column):
        for other in (other for other in rows.table.measures[:8] if other.additive and other is not column):
            if not column.additive or column.role == "key" or column.kind == "rate":
                yield from filter(None, [measured(Measure("weighted", (column, other)), rows)])


def complement(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rate = own.form in ("ratio", "quotient") or (own.column is not None and own.column.kind == "rate")
    if rate and own.value > 0:
        whole = 100 if own.form == "amount" and own.column and list(own.column.percent_factors) == [1] else 1
        if own.value < whole:
            yield Quantity(whole - own.value, f"{whole} - {{}}", own.form, own.rows, own.measure, (own,))


def per_period(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    """A month's amount as a year's, or a total as so much a day."""
    period = next((word for word in map(singular, binding.phrasing.per) if word in _PERIOD_FACTORS), "")
    likely = _PERIOD_FACTORS.get(period, _PERIOD_FACTORS["year"])
    others = {factor for factors in _PERIOD_FACTORS.values() for factor in factors} - set(likely)
    for factor in (sorted(others) if slack else likely) if own.form == "amount" else ():
        yield Quantity(own.value / factor, f"{{}} / {factor}", "amount", own.rows, own.measure, (own,))
        if period != "day":
            yield Quantity(own.value * factor, f"{{}} × {factor}", "amount", own.rows, own.measure, (own,))


def rank(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = rows_and_measure(own)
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


def distinct(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    rows, measure = rows_and_measure(own)
    if measure == COUNT and len(rows) > 1:
        noun = {stem(word) for word in binding.phrasing.noun}
        unnamed = not noun or rows.table.outline is not None
        for column in (
            c for c in rows.table.columns if c.role != "measure" and (unnamed or noun & set(map(stem, c.words)))
        ):
            cells = {str(cell) for row in rows.indexes if (cell := rows.table.rows[row][column.index]) is not None}
            if len(cells) < len(rows):
                yield Quantity(Decimal(len(cells)), f"distinct {column}", "count", rows, measure)


def elapsed(binding: Binding, own: Quantity, slack: int) -> Iterator[Quantity]:
    """Days from a row's date to another's, or to the day of asking."""
    rows, _ = rows_and_measure(own)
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
