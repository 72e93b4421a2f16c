"""Before a figure that we could not bind is flagged: is it one step of arithmetic from the values around it?

The words are put aside here, as they have already failed us. So the values come in rings, the nearest first, and the
search stops at the ring where a figure this rough would agree by chance.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import combinations, islice
from typing import NamedTuple

from groundrule.grader.arithmetic.figures.agreement import HUNDRED, ONE, Target
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import Quantity, known_values, of_column
from groundrule.grader.arithmetic.figures.readings import Reading
from groundrule.grader.arithmetic.figures.search import Search
from groundrule.grader.arithmetic.figures.sense import makes_sense
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows, Table

_CHANCE = 0.3
_MAX_COLUMNS = 5
_MAX_ROWS = 12
_MAX_FIGURES = 10
_NEAR = 1.5
_NEAR_WIDTH = 0.81
"""ln(1.5 × 1.5): the width of the band of near values, as a multiple of the figure."""


class Term(NamedTuple):
    value: float
    """At its full size, with a percentage as a fraction."""
    quantity: Quantity
    factor: Decimal
    is_a_rate: bool


Step = tuple[str, Callable[..., float]]
Group = Sequence[Term]

_AMOUNTS: tuple[Step, ...] = (
    ("{0} - {1}", lambda a, b: a - b),
    ("{0} + {1}", lambda a, b: a + b),
    ("{0} / {1}", lambda a, b: a / b),
    ("{1} / {0}", lambda a, b: b / a),
)
_OF_A_RATE: tuple[Step, ...] = (
    ("{0} × {1}", lambda a, b: a * b),
    ("{0} × (1 - {1})", lambda a, b: a * (1 - b)),
    ("{0} × (1 + {1})", lambda a, b: a * (1 + b)),
)
_OF_THREE: tuple[Step, ...] = (
    ("{0} - {1} - {2}", lambda a, b, c: a - b - c),
    ("{0} + {1} + {2}", lambda a, b, c: a + b + c),
)
_SHARES_OF_THREE: tuple[Step, ...] = (
    ("({1} + {2}) / {0}", lambda a, b, c: (b + c) / a),
    ("{1} / ({0} - {2})", lambda a, b, c: b / (a - c)),
    ("({0} - {1} - {2}) / {0}", lambda a, b, c: (a - b - c) / a),
)
_PART: Step = ("{1} / {0}", lambda a, b: b / a)
_TIMES: Step = ("{0} / {1}", lambda a, b: a / b)
_RISE: Step = ("({0} - {1}) / {1}", lambda a, b: (a - b) / b)
_FALL: Step = ("({0} - {1}) / {0}", lambda a, b: (a - b) / a)
_OF_BOTH: tuple[Step, ...] = (
    ("{0} / ({0} + {1})", lambda a, b: a / (a + b)),
    ("{1} / ({0} + {1})", lambda a, b: b / (a + b)),
)


def last_resort(search: Search, rulings: dict[PlacedFigure, Ruling], own_row_only: bool) -> Reading | None:
    target = search.target
    figure = target.stated.figure
    if (
        figure.kind == "ordinal"
        or not figure.value
        or not any(_few_columns(binding.table) for binding in search.bindings)
    ):
        return None
    over_periods = target.phrasing.is_gap and any(binding.table.dated_measures for binding in search.bindings)
    is_a_move = figure.kind == "multiple" and target.stated.is_a_verb
    if over_periods or is_a_move or (figure.spelled and figure.kind == "plain" and not figure.unit):
        return None
    per_cent = HUNDRED if figure.kind in ("percent", "points") else ONE
    low, high = sorted(abs(float(end / per_cent)) for end in target.nearby)
    size, slip = abs(float(figure.value / per_cent)), float(figure.step / per_cent) / 10
    room = _CHANCE * _NEAR_WIDTH * size / max(high - low, size * 1e-9)
    near: set[float] = set()
    for group in _rings(search, rulings, own_row_only):
        for (formula, compute), terms in _steps(target, group):
            if not makes_sense(formula, [term.quantity for term in terms], search.bindings[0]):
                continue
            try:
                value = abs(compute(*(term.value for term in terms)))
            except ZeroDivisionError:
                continue
            if low - slip <= value <= high + slip and (reading := _reading(target, formula, terms, value, per_cent)):
                return reading
            if size / _NEAR < value < size * _NEAR:
                near.add(round(value / size, 9))
        if len(near) > room:
            search.too_rough = True
            return None
    return None


def _steps(target: Target, group: Group) -> Iterator[tuple[Step, Group]]:
    """The arithmetic that could give a figure of this kind. The larger value goes first."""
    kind, phrasing = target.stated.figure.kind, target.phrasing
    terms = sorted(group, key=lambda term: (term.is_a_rate, -abs(term.value)))
    rates = sum(term.is_a_rate for term in terms)
    is_an_amount = kind in ("plain", "money")
    steps: Sequence[Step] = ()
    if len(terms) == 1:
        steps = () if is_an_amount or not (rates or 0.5 < terms[0].value < 2) else (("1 - {0}", lambda a: 1 - a),)
    elif len(terms) == 3:
        steps = () if rates else _OF_THREE if is_an_amount else _SHARES_OF_THREE if not phrasing.is_gap else ()
    elif is_an_amount and not rates and _are_unlike(*terms):
        steps = () if phrasing.is_gap else (*_AMOUNTS[2:], _OF_A_RATE[0])
    elif is_an_amount:
        steps = _OF_A_RATE if rates == 1 else _AMOUNTS[:1] if phrasing.is_gap or rates else (*_AMOUNTS, _OF_A_RATE[0])
    elif kind == "points":
        steps = _AMOUNTS[:1] if rates == 2 else ()
    elif kind == "multiple":
        steps = (_TIMES,) if rates != 1 else ()
    elif rates != 1 and phrasing.direction:
        steps = (_RISE if phrasing.direction > 0 else _FALL,)
    elif rates != 1:
        steps = (_RISE, _FALL) if phrasing.is_gap else (_PART, _FALL, _TIMES, *(_AMOUNTS[:2] if rates else _OF_BOTH))
    return ((step, terms) for step in steps)


def _are_unlike(larger: Term, smaller: Term) -> bool:
    """Nobody adds 2,500 crates to 100 trips."""
    first, second = larger.quantity.measure, smaller.quantity.measure
    return first is not None and second is not None and first != second and abs(larger.value) > 8 * abs(smaller.value)


def _reading(target: Target, formula: str, terms: Group, value: float, per_cent: Decimal) -> Reading | None:
    operands = tuple(_at_full_size(term) for term in terms)
    first = terms[0].quantity
    quantity = Quantity(Decimal(f"{value:.14g}"), formula, "written", first.rows, first.measure, operands)
    return Reading(quantity, per_cent, 3, None) if target.agrees(quantity, per_cent, strictly=True) else None


def _at_full_size(term: Term) -> Quantity:
    own = term.quantity
    formula = (
        "{}"
        if term.factor == 1 and not own.operands
        else "({})"
        if term.factor == 1
        else f"({{}} × {term.factor.normalize():f})"
    )
    return Quantity(own.value * term.factor, formula, "written", own.rows, own.measure, (own,))


def _rings(search: Search, rulings: dict[PlacedFigure, Ruling], own_row_only: bool) -> Iterator[Group]:
    stated = search.target.stated
    passage, binding = stated.passage, search.bindings[0]
    same_sentence = _figures(stated, passage.beside or [passage], rulings)
    own = [_cells(rows) for rows in _own_rows(binding)]
    wholes = [_cells(other.table.whole) for other in search.bindings[:3]]
    yield from ([term] for term in (*same_sentence, *(term for cells in own for term in cells)))
    yield from (pair for cells in own for pair in combinations(cells, 2))
    given = _figures(stated, list(filter(None, [binding.scene.question])), rulings)
    nearby = [*same_sentence[:3], *(term for cells in own[:2] for term in cells)]
    yield from ((one, other) for one in nearby for other in given)
    if own_row_only:
        return
    yield from combinations(same_sentence[:5], 2)
    yield from (pair for cells in wholes for pair in combinations(cells, 2))
    yield from _down_the_columns([*own, *wholes[:1]], own)
    before = _figures(stated, [*passage.earlier(3), *passage.above[:1]], rulings)
    yield from ((one, other) for one in same_sentence[:3] for other in before[:5])
    yield from combinations(before[:5], 2)
    yield from (triple for cells in own[:1] for triple in combinations(cells, 3))
    yield from combinations([*same_sentence[:3], *before[:3]], 3)
    others = [_cells(binding.table.row(row)) for row in islice(binding.table.whole.indexes, _MAX_ROWS)]
    if not binding.keeps_to_its_names:
        yield from (pair for cells in others for pair in combinations(cells, 2))
    yield from _down_the_columns(others, own if binding.keeps_to_its_names else others)
    yield from ((one, other) for one in same_sentence[:3] for cells in (*own[:2], *wholes) for other in cells)
    yield from ((one, other) for cells in wholes[1:] for one in cells for other in (*wholes[0], *nearby))


def _own_rows(binding: Binding) -> list[Rows]:
    owners = binding.owners
    sets = [*owners.readings[:3], *binding.described[:1], *([] if owners.named else owners.hinted[:2])]
    return sorted(sets, key=lambda rows: rows.is_whole)


def _down_the_columns(lots: list[list[Term]], subjects: list[list[Term]]) -> Iterator[Group]:
    for position, one in enumerate(subjects):
        for other in (lot for lot in lots if lot is not one and not any(lot is seen for seen in subjects[:position])):
            yield from ((a, b) for a in one for b in other if a.quantity.measure == b.quantity.measure)


def _cells(rows: Rows) -> list[Term]:
    """Each measure of these rows that can be summed."""
    if "terms" not in rows.computed:
        terms = []
        for column in _few_columns(rows.table):
            values, is_a_rate = known_values(column, rows), column.kind == "rate"
            if values and (len(values) == 1 or (column.additive and not is_a_rate)):
                quantity = Quantity(
                    sum(values[1:], values[0]), "sum" if len(values) > 1 else "", "amount", rows, of_column(column)
                )
                in_cents = column.unit is not None and column.unit.dimension == "money"
                factor = (
                    column.percent_factors[0] / HUNDRED if is_a_rate else column.scale / (HUNDRED if in_cents else 1)
                )
                terms.append(Term(float(quantity.value * factor), quantity, factor, is_a_rate))
        rows.computed["terms"] = terms
    found: list[Term] = rows.computed["terms"]
    return found


def _few_columns(table: Table) -> Sequence[Column]:
    """In a wide table, some pair of cells gives nearly any figure."""
    return table.measures if len(table.measures) <= _MAX_COLUMNS else ()


def _figures(stated: PlacedFigure, passages: Sequence[Passage], rulings: dict[PlacedFigure, Ruling]) -> list[Term]:
    """The other figures there that nothing speaks against, the nearest first."""
    others = [other for passage in passages for other in passage.figures if other is not stated]
    others.sort(key=lambda other: abs(other.figure.start - stated.figure.start))
    terms = []
    for other in others[:_MAX_FIGURES]:
        ruling, figure = rulings.get(other), other.figure
        is_settled = ruling is not None and not ruling.is_flagged
        if figure.kind in ("ordinal", "multiple") or not (is_settled or other.passage.sentence.kind == "question"):
            continue
        is_a_rate = figure.kind in ("percent", "points", "fraction")
        factor = 1 / HUNDRED if figure.kind in ("percent", "points") else ONE
        quantity = Quantity(figure.value, f"{figure.value:f}", "written")
        if ruling and ruling.quantity and ruling.quantity.form != "written" and not figure.is_bound:
            quantity, factor = ruling.quantity, factor * ruling.factor
        terms.append(Term(abs(float(quantity.value * factor)), quantity, factor, is_a_rate))
    return terms
