"""What may not be added up or averaged, and why."""

from collections.abc import Sequence

from groundrule import specs
from groundrule.grader.formulas.values import Caveat, Value
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Table
from groundrule.text.words import identifier_words, singular

_WORDS = specs.words("totals")
_LEVELS, _DISTINCT, _MEANS, _UNIT_COLUMNS = (
    frozenset(_WORDS[name].split()) for name in ("levels", "distinct_counts", "means", "unit_columns")
)
_CURRENCY_CODES = frozenset(specs.words("figures")["currency_codes"])


def without_rollups(value: Value) -> Value:
    """A row that sums the others is not one of them."""
    rollups = value.table.total_rows if value.table else ()
    kept = [n for n, row in enumerate(value.rows) if row not in rollups] if rollups else ()
    if not kept or len(kept) == len(value.rows):
        return value
    some = value.at(kept)
    return Value(some.items, some.table, some.rows, some.columns, some.others, some.caveat, value.is_whole)


def caveat_of(operation: str, value: Value) -> Caveat | None:
    """For a "total", "mean", "median" or "count" over the value's rows."""
    table = value.table
    if table is None:
        return None
    if value.is_whole and table.capped:
        return Caveat("cut", "the rows were cut short")
    if len(value.rows) < 2:
        return None
    if not set(table.suspected_total_rows).isdisjoint(value.rows):
        return Caveat("not_additive", "one of the rows may be the total of the others")
    if operation == "count":
        return None
    if units := _mixed_units(table, value.rows):
        return Caveat("not_additive", f"the rows differ in {units}")
    # A product of columns, such as a price times a count, is of another kind than either.
    reason = _not_additive(operation, value.columns[0], value.rows) if len(value.columns) == 1 else None
    return Caveat("not_additive", reason) if reason else None


def _not_additive(operation: str, column: Column, rows: Sequence[int]) -> str | None:
    """The SQL says most. Without it, the column's name is all that we have."""
    table = column.table
    kind, named = table.additivity[column.name], set(map(singular, column.phrases[0][0]))
    if kind in ("mean", "ratio") or (kind == "unknown" and named & _MEANS):
        is_a_share = operation == "total" and column.kind == "rate" and column.additive
        return None if is_a_share else f"{column} is already an average or a ratio, of groups that may differ in size"
    if operation != "total":
        return None
    if kind == "distinct" or (kind == "unknown" and named & _DISTINCT):
        return f"{column} is a distinct count, and the same one may be in several rows"
    spans_time = any(len({timeline.place.get(row) for row in rows}) > 1 for timeline in table.timelines)
    if kind in ("level", "extreme") or (spans_time and column.words & _LEVELS):
        return f"{column} is a level, which does not add up over rows"
    return None


def _mixed_units(table: Table, rows: Sequence[int]) -> Column | None:
    for column in table.labels:
        says_units = not _UNIT_COLUMNS.isdisjoint(identifier_words(column.name)[-1:]) or any(
            str(cell).upper() in _CURRENCY_CODES for cell in column.sample[:2]
        )
        if says_units and len({str(column.cells[row]) for row in rows}) > 1:
            return column
    return None
