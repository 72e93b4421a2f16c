"""What a figure may measure of its rows, by slack: a column, a count, or a formula of a few columns."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from groundrule.grader.arithmetic.binding.naming import can_hold
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import COUNT, Measure, of_column, row_values
from groundrule.grader.arithmetic.figures.row_choices import MAX_NAMESAKES
from groundrule.grader.tables.columns import Column, series
from groundrule.grader.tables.vocabulary import NAMING

_MAX_COMBINED_COLUMNS = 8
_NEAR_IN_SIZE = 8
_FEW_COLUMNS = 5
"""A query that picks this few means them to be read together."""


def measures_at(binding: Binding, slack: int) -> list[Measure]:
    if slack > 2:
        return []
    if ("measures", slack) not in binding.choices:
        seen = {measure for lower in range(slack) for measure in measures_at(binding, lower)}
        if averages := _means_over_periods(binding):
            offered = [averages, list(_across(binding, _span_of_periods(binding))), []][slack]
        else:
            offered = list((_said, _allowed, _not_ruled_out)[slack](binding))
        binding.choices["measures", slack] = [measure for measure in dict.fromkeys(offered) if measure not in seen]
    return binding.choices["measures", slack]


def _said(binding: Binding) -> Iterator[Measure]:
    owners, figure = binding.owners, binding.stated.figure
    several = len(owners.readings[0]) > 1 or figure.link == "of" or not owners.named
    if binding.counts_a_kind or (several and not binding.naming.tight and binding.may_count and binding.counts_rows):
        yield COUNT
        if figure.kind == "plain":
            return
    if (other := binding.compared_column) and (alike := _alike(other)):
        yield from map(of_column, alike)
        return
    divisors = _divisors(binding)
    for column in binding.columns:
        if not divisors or not column.additive or set(binding.phrasing.per) & column.words:
            yield of_column(column)
        if column.additive:
            yield from (Measure("quotient", (column, divisor)) for divisor in divisors if divisor is not column)
    for period in binding.naming.periods:
        yield from _across(binding, [column for column in period if column in binding.columns])


def _alike(column: Column) -> list[Column]:
    return [
        other
        for other in column.table.measures
        if other is not column and other.is_like(column) and not other.is_change
    ]


def _divisors(binding: Binding) -> list[Column]:
    """The orders of "$190 per order", or of "an average order of $190"."""
    phrasing = binding.phrasing
    averaged = "mean" in phrasing.cues and all(column.additive for column in binding.columns)
    words = phrasing.per or (phrasing.lead if averaged else [])
    if not words:
        return []
    scores = binding.scene.vocabulary.scores(words)
    named = (column for column in binding.table.measures if scores.get(column, 0) >= NAMING and column.additive)
    return [column for column in named if phrasing.per or not can_hold(column, binding.stated.figure)]


def _allowed(binding: Binding) -> Iterator[Measure]:
    table, naming, phrasing = binding.table, binding.naming, binding.phrasing
    yield from _constant_sums(binding)
    yield from map(of_column, (*binding.columns, *binding.other_columns))
    if binding.free_measure and not phrasing.noun:  # It may leave unsaid what the figure before it said.
        yield from (quantity.measure for quantity in binding.borrowed[:1] if quantity.measure)
    if phrasing.is_whole:
        yield from (of_column(column) for column in table.measures if column in naming.possible)
    if phrasing.is_baseline:
        yield from (of_column(c) for c in table.measures if c.heading_date or c.is_earlier)
    if not naming.tight:
        yield from (of_column(key) for key in table.keys if can_hold(key, binding.stated.figure))
    if not binding.is_plain or not naming.named:
        yield from _across(binding, _span_of_periods(binding))
        yield from _across(binding, [column for column in binding.columns if column.additive])
    if (
        len(table.measures) <= _FEW_COLUMNS
        and not (binding.is_plain and naming.named)
        and not _is_a_stored_rate(binding)
    ):
        yield from _formulas(binding, table.measures)
    elif (
        phrasing.per
        or phrasing.cues & {"mean", "ratio"}
        or (binding.is_a_proportion and not _is_a_stored_rate(binding))
    ):
        yield from _quotients(binding, binding.columns)
    if binding.may_count and (
        binding.counts_rows or not (naming.tight or (binding.is_a_proportion and table.measures))
    ):
        yield COUNT


def _not_ruled_out(binding: Binding) -> Iterator[Measure]:
    table, naming = binding.table, binding.naming
    if binding.is_plain and naming.tight:
        yield from _sums(binding, [*binding.columns, *binding.other_columns])
        return
    if binding.is_a_proportion and not (naming.tight and binding.phrasing.is_gap):
        yield from map(of_column, table.measures)
    elif not binding.stays_with_its_owner and not naming.tight:
        yield from (of_column(column) for column in table.measures if column in naming.possible)
    yield from _formulas(binding, table.measures)
    if binding.may_count and not naming.tight:
        yield COUNT


def _is_a_stored_rate(binding: Binding) -> bool:
    stored = binding.naming.named and any(column.kind == "rate" for column in binding.columns)
    return binding.is_a_proportion and stored and not binding.free_measure


def _formulas(binding: Binding, columns: Sequence[Column]) -> Iterator[Measure]:
    """Where a noun names the column, only those that take it in."""
    figure, phrasing = binding.stated.figure, binding.phrasing
    counts_its_noun = (
        binding.naming.tight
        and not binding.naming.strange_noun
        and phrasing.noun
        and figure.kind == "plain"
        and figure.step == 1
        and not figure.unit
    )
    if counts_its_noun and not (phrasing.per or phrasing.cues & {"each", "mean"} or figure.hedge):
        named = {*binding.columns, *binding.other_columns}
        sums = (
            measure
            for measure in _sums(binding, columns)
            if measure.recipe == "difference" or named.issuperset(measure.columns)
        )
        return (measure for measure in (*sums, *_products(binding, columns)) if not named.isdisjoint(measure.columns))
    needed = (
        {*binding.columns, *binding.other_columns} if binding.naming.tight and binding.phrasing.noun else set(columns)
    )
    # "Nine assists each" is assists divided by something, and never something divided by assists.
    divided = columns if binding.is_a_proportion else [column for column in columns if column in needed]
    formulas = (*_quotients(binding, divided), *_sums(binding, columns), *_products(binding, columns))
    return (measure for measure in formulas if not needed.isdisjoint(measure.columns))


def _quotients(binding: Binding, named: Sequence[Column]) -> Iterator[Measure]:
    amounts = [column for column in binding.table.measures if column.kind != "rate"][:_MAX_COMBINED_COLUMNS]
    for column in (column for column in named[:_MAX_COMBINED_COLUMNS] if column.kind != "rate"):
        for other in (other for other in amounts if other is not column):
            pairs = [(column, other), (other, column)] if binding.is_a_proportion else [(column, other)]
            yield from (Measure("quotient", pair) for pair in pairs if _may_divide(binding, *pair))


def _may_divide(binding: Binding, top: Column, bottom: Column) -> bool:
    if binding.phrasing.is_gap and bottom.heading_date and (top in series(bottom) or bottom is series(bottom)[-1]):
        return False  # A change over time is an operation, and is measured against the earlier period.
    if not (top.additive or bottom.additive or (top.is_like(bottom) and (top.unit or top.words & bottom.words))):
        return binding.phrasing.per != []
    if binding.stated.figure.kind == "money":
        return top.kind in (None, "money")
    return bottom.kind != "money" or top.kind == "money" or bool(binding.phrasing.per) or binding.is_a_proportion


def _products(binding: Binding, columns: Sequence[Column]) -> Iterator[Measure]:
    """An amount and what each of it weighs, costs or keeps."""
    for first, second in permutations(columns[:_MAX_COMBINED_COLUMNS], 2):
        in_order = not second.additive or first.index < second.index
        if (
            first.additive
            and in_order
            and (not second.additive or second.kind != first.kind or not second.whole_numbers)
            and not binding.is_a_proportion
        ):
            yield Measure("product", (first, second))


def _sums(binding: Binding, columns: Sequence[Column]) -> Iterator[Measure]:
    """Sums and differences of columns that are alike."""
    few = columns[:_MAX_COMBINED_COLUMNS]
    additive = [column for column in few if column.additive]
    runs = [additive[start:stop] for start, stop in combinations(range(len(additive) + 1), 2) if stop - start > 2]
    for lot in (*map(list, combinations(few, 2)), *runs):
        if not all(column.is_like(lot[0]) for column in lot):
            continue
        if len({column.additive for column in lot}) > 1 or not (_are_near_in_size(lot) or binding.is_a_proportion):
            continue
        if (
            lot[0].additive
            and not binding.is_a_proportion
            and (binding.naming.strange_noun or "total" in binding.phrasing.far_cues or len(lot) > 2)
        ):
            yield Measure("sum", tuple(lot))
        has_an_earlier = binding.phrasing.direction and any(c.is_earlier for c in lot)
        if has_an_earlier or (all(column.heading_date for column in lot) and lot[0] in series(lot[1])):
            continue  # A change from one period to another has a direction, and is an operation.
        if binding.is_a_proportion and all(column.additive for column in lot):
            yield from (Measure("part", (one, *(c for c in lot if c is not one))) for one in lot)
        if len(lot) == 2:
            yield Measure("difference", tuple(lot))
            yield from (Measure("margin", pair) for pair in permutations(lot) if binding.is_a_proportion)


def _are_near_in_size(columns: list[Column]) -> bool:
    """Nobody adds 1,200 crates to 40 trips. Columns that share a word are alike whatever their size."""
    sizes = sorted(sum(map(abs, column.numbers)) for column in columns)
    return len(columns) > 2 or sizes[-1] <= _NEAR_IN_SIZE * sizes[0] or bool(columns[0].words & columns[1].words)


def _constant_sums(binding: Binding) -> Iterator[Measure]:
    """Columns that add up alike in every row are the parts of one thing: won, drawn and lost make played."""
    table = binding.table
    if 2 < len(table.rows) <= 100 and binding.naming.strange_noun:
        counts = [column for column in table.measures if column.additive][:_MAX_COMBINED_COLUMNS]
        for start, stop in combinations(range(len(counts) + 1), 2):
            measure = Measure("sum", tuple(counts[start:stop]))
            if stop - start > 1 and len(set(row_values(measure, table.whole))) == 1:
                yield measure


def _means_over_periods(binding: Binding) -> list[Measure]:
    """Where periods run across the table, one row's average is over them. A period's own is of its two ends."""
    cues = binding.phrasing.cues
    if "mean" not in cues or len(binding.owners.readings[0]) > MAX_NAMESAKES:
        return []
    dated = [column for column in binding.columns if column.heading_date and not column.words & {"average", "mean"}]
    named = [column for period in binding.naming.periods for column in period]
    lots = []
    for order in dict.fromkeys(tuple(series(column)) for column in dated):
        places = [n for n, column in enumerate(order) if column in named]
        if len(places) == 1 or (places and "gap" in cues):
            lots += [order[max(n - 1, 0) : n + 1] for n in reversed(places)]
        elif places:
            lots += [order[places[0] : places[-1] + 1]]
            lots += [tuple(order[n] for n in places)] if "and" in binding.stated.passage.words else []
        else:
            lots.append(order)
    return [Measure("mean", lot[::-1]) for lot in lots if len(lot) > 1]


def _across(binding: Binding, columns: list[Column]) -> Iterator[Measure]:
    if len(columns) > 1 and not binding.phrasing.is_gap:
        yield Measure("mean" if "mean" in binding.phrasing.cues else "sum", tuple(columns))


def _span_of_periods(binding: Binding) -> list[Column]:
    """ "From 2017 to 2019" takes in 2018."""
    dated = binding.table.dated_measures
    named = [dated.index(column) for period in binding.naming.periods for column in period if column in dated]
    return dated[min(named) : max(named) + 1] if named else dated
