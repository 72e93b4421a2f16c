"""Every operator and function that a formula may use: how it computes, and how it is said."""

import operator
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from itertools import chain, pairwise, repeat
from typing import Any

from groundrule.grader.formulas.totals import caveat_of, without_rollups
from groundrule.grader.formulas.tree import FormulaError
from groundrule.grader.formulas.values import Item, Value, as_number, derived, same_rows
from groundrule.text.dates import as_date
from groundrule.text.figures import find_figures
from groundrule.text.words import fold

MAX_EXPONENT = 100
NEAR = Decimal("0.15")
_EQUAL = Decimal("1e-12")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ONE, _TWO, _ANY = range(1, 2), range(2, 3), range(1, 1000)


@dataclass(frozen=True)
class Operation:
    compute: Callable[..., Value]
    operands: range
    words: str
    """With a place for each operand's own words. `{all}` lists them."""
    meaning: str = ""
    """For a model that writes formulas. An operator needs none."""


def _itemwise(compute: Callable[..., Item]) -> Callable[..., Value]:
    """Row by row. One item goes with every row of the others."""

    def over_rows(*operands: Value) -> Value:
        longest = max(operands, key=lambda operand: (len(operand.items) != 1, operand.table is not None))
        size = len(longest.items)
        if any(len(operand.items) not in (1, size) for operand in operands):
            raise FormulaError("It combines columns that have different numbers of rows.")
        columns = (o.items if len(o.items) == size else repeat(o.items[0], size) for o in operands)
        return derived(list(map(compute, *columns)), operands, longest)

    return over_rows


def _arithmetic(compute: Callable[..., Item]) -> Callable[..., Value]:
    def on_numbers(*items: Item) -> Item:
        numbers = list(map(as_number, items))
        try:
            return None if None in numbers else compute(*numbers)
        except ArithmeticError:
            return None

    return _itemwise(on_numbers)


def _add(left: Value, right: Value) -> Value:
    """Cells of one column, added by hand, are held to the same as their total."""
    value = _arithmetic(operator.add)(left, right)
    columns = {source.column for source in value.sources}
    if len(columns) == 1 and len(value.items) == 1 and not value.caveat:
        column, rows = columns.pop(), sorted({row for source in value.sources for row in source.rows})
        return replace(value, caveat=caveat_of("total", Value((), column.table, rows, (column,))))
    return value


def _power(base: Decimal, exponent: Decimal) -> Item:
    return base**exponent if abs(exponent) <= MAX_EXPONENT else None


def _order(left: Item, right: Item) -> int | None:
    """Numbers by size, and other text without regard to case. None if the two cannot be compared."""
    one, other = as_number(left), as_number(right)
    if one is not None and other is not None:
        return 0 if abs(one - other) <= _EQUAL * abs(one) else 1 if one > other else -1
    if left is None or right is None:
        return None
    first, second = fold(str(left)).strip(), fold(str(right)).strip()
    is_text = not isinstance(left, Decimal) and not isinstance(right, Decimal)
    return (first > second) - (first < second) if is_text else None


def _comparison(holds: Callable[[int, int], bool]) -> Callable[..., Value]:
    def compare(left: Item, right: Item) -> Item:
        order = _order(left, right)
        if order is None and None not in (left, right) and holds in (operator.eq, operator.ne):
            order = 1
        return None if order is None else holds(order, 0)

    return _itemwise(compare)


def _truth(item: Item) -> bool | None:
    if isinstance(item, str):
        return {"true": True, "yes": True, "false": False, "no": False}.get(item.lower())
    return None if item is None else bool(item)


def _connective(decisive: bool) -> Callable[..., Item]:
    """Three-valued, as in SQL: one `decisive` item settles it, and otherwise a NULL leaves it open."""

    def combine(*items: Item) -> Item:
        truths = set(map(_truth, items))
        return decisive if decisive in truths else None if None in truths else not decisive

    return combine


def _flattened(*operands: Value) -> Value:
    if len(operands) == 1:
        return operands[0]
    items = list(chain.from_iterable(operand.items for operand in operands))
    if operands and operands[0].table and len({(operand.table, operand.columns) for operand in operands}) == 1:
        rows = list(chain.from_iterable(operand.rows for operand in operands))
        others = tuple(chain.from_iterable(operand.others for operand in operands))
        return replace(operands[0], items=items, rows=rows, others=others, is_whole=False)
    return derived(items, operands)


def _aggregate(compute: Callable[[Value], Item], checked_as: str | None = None) -> Callable[..., Value]:
    def over_all(*operands: Value) -> Value:
        values = without_rollups(_flattened(*operands))
        found = derived([compute(values)], [values])
        return replace(found, caveat=found.caveat or caveat_of(checked_as, values)) if checked_as else found

    return over_all


def _of_numbers(compute: Callable[[list[Decimal]], Any]) -> Callable[[Value], Item]:
    return lambda values: compute(numbers) if (numbers := values.numbers) else None


def _sortable(values: Value) -> list[Any]:
    """Numbers if there are any, and else text, which sorts ISO dates."""
    numbers = list(map(as_number, values.items))
    return numbers if any(found is not None for found in numbers) else list(values.items)


def _extreme(pick: Callable[..., Any]) -> Callable[[Value], Item]:
    return lambda values: pick((item for item in _sortable(values) if item is not None), default=None)


def _count(*operands: Value) -> Value:
    """A test that some rows fail says nothing of the rows that were cut."""
    values = without_rollups(_flattened(*operands))
    counted = values.at(n for n, item in enumerate(values.items) if item is not None and item is not False)
    is_a_test = any(isinstance(item, bool) for item in values.items)
    found = derived([Decimal(len(counted.items))], [counted if counted.items else values])
    return found if is_a_test or found.caveat else replace(found, caveat=caveat_of("count", values))


def _rank(sign: int) -> Callable[[Value, Value], Value]:
    def place(own: Value, among: Value) -> Value:
        among, item = without_rollups(among), own.item
        ahead = sum(_order(other, item) == sign for other in among.items)
        return derived([None if item is None else Decimal(1 + ahead)], [own, among])

    return place


def _end(highest: bool) -> Callable[..., Value]:
    def test(values: Value, size: Value | None = None) -> Value:
        keys, rollups = _sortable(values), values.table.total_rows if values.table else ()
        known = [n for n, key in enumerate(keys) if key is not None and not (rollups and values.rows[n] in rollups)]
        wanted = as_number(size.item) if size else 1
        if wanted is None or wanted < 0:
            raise FormulaError("The number of rows must be a whole number.")
        picked = set(sorted(known, key=keys.__getitem__, reverse=highest)[: int(min(wanted, len(known)))])
        return derived([n in picked for n in range(len(keys))], [values], values)

    return test


def _rest(values: Value, *left_out: Value) -> Value:
    rows = {row for some in left_out if some.table is values.table for row in some.rows}
    if not rows:
        raise FormulaError("`rest` takes a column, then cells of the same result to leave out.")
    return values.at(n for n, row in enumerate(values.rows) if row not in rows)


def _totals(values: Value, keys: Value) -> Value:
    if not same_rows(values.rows, keys.rows) or values.table is None:
        raise FormulaError("`totals` takes two columns of the same rows.")
    groups: dict[Item, list[int]] = defaultdict(list)
    for position, key in enumerate(keys.items):
        groups[key].append(position)
    return derived([_of_numbers(sum)(values.at(group)) for group in groups.values()], [values])


def _steps(values: Value) -> Value:
    numbers = pairwise(map(as_number, values.items))
    changes = [None if old is None or new is None else new - old for old, new in numbers]
    return derived([None, *changes][: len(values.items)], [values], values)


def _is_in(value: Value, among: Value) -> Value:
    def key(item: Item) -> Item:
        found = as_number(item)
        return fold(str(item)).strip() if found is None else found

    keys = {key(item) for item in among.items if item is not None}
    return derived([None if item is None else key(item) in keys for item in value.items], [value, among], value)


def _contains(text: Item, part: Item) -> Item:
    return None if text is None or part is None else fold(str(part)) in fold(str(text))


def _part(text: Item, place: Item) -> Item:
    figures, wanted = find_figures(str(text or "")[:400], skip=()), as_number(place)
    return abs(figures[int(wanted) - 1].value) if wanted is not None and 1 <= wanted <= len(figures) else None


def _date_part(name: str) -> Callable[..., Value]:
    def read(item: Item) -> Item:
        found = getattr(as_date(str(item)), name, None)
        return None if found is None else _WEEKDAYS[found] if name == "weekday" else Decimal(found)

    return _itemwise(read)


def _days(*ends: Item) -> Item:
    try:
        first, last = (date(d.year or 0, d.month or 0, d.day or 0) for end in ends if (d := as_date(end)))
    except ValueError:
        return None
    return Decimal((last - first).days)


def _quantifier(decisive: bool) -> Callable[..., Value]:
    def settle(values: Value) -> Item:
        known: Sequence[Item] = [item for item in values.items if item is not None]
        return _connective(decisive)(*known) if known or not values.items else None

    return _aggregate(settle)


OPERATIONS: dict[str, Operation] = {
    "+": Operation(_add, _TWO, "{0} plus {1}"),
    "-": Operation(_arithmetic(operator.sub), _TWO, "{0} minus {1}"),
    "*": Operation(_arithmetic(operator.mul), _TWO, "{0} times {1}"),
    "/": Operation(_arithmetic(operator.truediv), _TWO, "{0} divided by {1}"),
    "**": Operation(_arithmetic(_power), _TWO, "{0} to the power of {1}"),
    "negative": Operation(_arithmetic(operator.neg), _ONE, "minus {0}"),
    "==": Operation(_comparison(operator.eq), _TWO, "{0} is {1}"),
    "!=": Operation(_comparison(operator.ne), _TWO, "{0} is not {1}"),
    "<": Operation(_comparison(operator.lt), _TWO, "{0} is less than {1}"),
    "<=": Operation(_comparison(operator.le), _TWO, "{0} is at most {1}"),
    ">": Operation(_comparison(operator.gt), _TWO, "{0} is more than {1}"),
    ">=": Operation(_comparison(operator.ge), _TWO, "{0} is at least {1}"),
    "in": Operation(_is_in, _TWO, "{0} is among {1}"),
    "and": Operation(_itemwise(_connective(False)), _TWO, "{0}, and {1}"),
    "or": Operation(_itemwise(_connective(True)), _TWO, "{0}, or {1}"),
    "not": Operation(
        _itemwise(lambda item: None if _truth(item) is None else not _truth(item)), _ONE, "it is not so that {0}"
    ),
    "list": Operation(_flattened, range(1000), "{all}"),
    "total": Operation(_aggregate(_of_numbers(sum), "total"), _ANY, "the total of {all}", "total(v)"),
    "mean": Operation(
        _aggregate(_of_numbers(lambda n: sum(n) / len(n)), "mean"), _ANY, "the average of {all}", "mean(v)"
    ),
    "median": Operation(_aggregate(_of_numbers(statistics.median), "median"), _ANY, "the median of {all}", "median(v)"),
    "least": Operation(_aggregate(_extreme(min)), _ANY, "the lowest of {all}", "least(v)"),
    "greatest": Operation(_aggregate(_extreme(max)), _ANY, "the highest of {all}", "greatest(v)"),
    "count": Operation(_count, _ANY, "the number of {all}", "count(v): values that are not NULL, or tests that hold"),
    "distinct": Operation(
        _aggregate(lambda values: Decimal(len(set(values.items) - {None})), "count"),
        _ANY,
        "the number of different values of {all}",
        "distinct(v): how many different values",
    ),
    "rank": Operation(_rank(1), _TWO, "the rank of {0} in {1}", "rank(x, v): 1 for the largest"),
    "rank_low": Operation(
        _rank(-1), _TWO, "the rank from the lowest of {0} in {1}", "rank_low(x, v): 1 for the smallest"
    ),
    "abs": Operation(_arithmetic(abs), _ONE, "the size of {0}", "abs(x)"),
    "round": Operation(
        _arithmetic(lambda x, places=0: x.quantize(Decimal(1).scaleb(-int(places)), ROUND_HALF_UP)),
        range(1, 3),
        "{0}, rounded",
        "round(x, places): only inside a test",
    ),
    "change": Operation(
        _arithmetic(lambda old, new: (new - old) / abs(old)),
        _TWO,
        "the relative change from {0} to {1}",
        "change(old, new): (new - old) / old, as a fraction",
    ),
    "near": Operation(
        _arithmetic(lambda a, b: abs(a - b) <= NEAR * max(abs(a), abs(b))),
        _TWO,
        "{0} is near {1}",
        "near(a, b): within 15%",
    ),
    "all": Operation(_quantifier(False), _ANY, "in every case {all}", "all(tests)"),
    "any": Operation(_quantifier(True), _ANY, "in some case {all}", "any(tests)"),
    "top": Operation(_end(True), range(1, 3), "{0} is highest", "top(v, n): a test for the n largest rows"),
    "bottom": Operation(_end(False), range(1, 3), "{0} is lowest", "bottom(v, n)"),
    "rest": Operation(_rest, range(2, 1000), "{0} but for {1}", "rest(v, cells): the column without those rows"),
    "totals": Operation(_totals, _TWO, "the totals of {0} by {1}", "totals(v, keys): the total of each group"),
    "steps": Operation(_steps, _ONE, "each step in {0}", "steps(v): each row less the row above it"),
    "missing": Operation(_itemwise(lambda item: item is None), _ONE, "{0} is empty", "missing(v): a test for NULL"),
    "contains": Operation(_itemwise(_contains), _TWO, "{0} contains {1}", 'contains(v, "text")'),
    "part": Operation(_itemwise(_part), _TWO, "number {1} in {0}", 'part(x, n): the nth number in text such as "11-7"'),
    "days": Operation(_itemwise(_days), _TWO, "the days from {0} to {1}", "days(from, to)"),
    "weekday": Operation(_date_part("weekday"), _ONE, "the weekday of {0}", 'weekday(date): such as "Monday"'),
    **{
        name: Operation(_date_part(name), _ONE, f"the {name} of {{0}}", f"{name}(date)")
        for name in ("year", "quarter", "month", "day")
    },
}
