"""Saying what is wrong with a claim: whose figure it really is, or what the rows have."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from groundrule.grader.claims.decision import Decision
from groundrule.grader.claims.outcomes import Computed, fit_of
from groundrule.grader.claims.reading import Reading, Statement
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.tree import (
    Apply,
    ColumnRef,
    Constant,
    Formula,
    FormulaError,
    Select,
    apply,
    children,
    rewritten,
    walk,
)
from groundrule.grader.formulas.values import Item
from groundrule.grader.formulas.words import in_words
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.parsing.precision import Fit, chance
from groundrule.grader.report import Kind
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows, Table
from groundrule.text.figures import Figure
from groundrule.text.rewriting import rewrite, spell
from groundrule.text.units import UNITS

_MAX_RIVALS = 200
_MAX_MARKED_TOKENS = 24
SCALE_SLIPS = tuple(Decimal(10) ** power for power in (2, -2, 3, -3, 6, -6))
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "near")


@dataclass(frozen=True)
class Blame:
    kind: Kind
    account: str
    """What the rows have, and how the claim differs, with no capital and no full stop."""
    marked: tuple[int, int] | None = None
    is_in_the_figure: bool = False
    """Another figure in its place would mend the sentence."""
    rivals: int = 0
    """If it is another row's, column's or unit's figure, how many of those there are."""

    def message(self, is_sure: bool) -> str:
        return f"{self.account[0].upper()}{self.account[1:]}." if is_sure else f"As read here, {self.account}."


def blame(reading: Reading, miss: Computed, answer: ParsedAnswer, evaluate: Evaluator) -> Blame:
    if isinstance(reading.claim, Statement):
        return Blame(
            "comparison",
            _contradiction(miss.formula, evaluate, answer.case.settings.locale),
            _with_names(reading.claim, miss, answer),
        )
    placed, figure, number = reading.claim, reading.claim.figure, miss.number or Decimal(0)
    written = answer.quote(placed)
    truth = f"{in_words(miss.formula, evaluate)} is {in_writers_format(figure, number, answer)}"
    if miss.has_the_wrong_sign:
        account = f"the size of {written} is right, but not its sign or direction: {truth}"
        return Blame("comparison", account, None if figure.signed else _clause(placed), figure.signed, rivals=2)
    if figure.is_bound:
        return Blame(
            "number", f"{truth}, which is not {written}", _from_the_name(placed, miss) or (figure.lead, figure.end)
        )
    if _is_on_the_wrong_base(figure, miss, evaluate):
        return Blame("number", f"{truth}; {written} is the change on the wrong base", None, True, rivals=1)
    if owner := _other_owner(figure, miss, evaluate):
        return Blame(
            "entity",
            f"{truth}; {written} is {owner.label}'s",
            _from_the_name(placed, miss) or _clause(placed),
            True,
            max(1, len(owner.table.rows) - 1),
        )
    if column := _other_column(figure, miss, evaluate):
        return Blame(
            "unit",
            f"{truth}; {written} is the figure for {column}",
            _clause(placed),
            is_in_the_figure=True,
            rivals=2 * len(column.table.measures),
        )
    if _is_in_another_unit(figure, miss):
        return Blame(
            "unit",
            f"{truth}; {written} has the right digits in the wrong unit",
            (figure.start, figure.unit_end),
            rivals=len(SCALE_SLIPS) * 2,
        )
    return Blame("number", f"{truth}, not {written}", None, True)


def explain_unsupported(
    decision: Decision, reading: Reading, untold: Computed | None, answer: ParsedAnswer, evaluate: Evaluator
) -> None:
    """For a claim that the rows cannot settle. Only with no rows at all is it surely wrong."""
    claim, caveat = reading.claim, untold and untold.value.caveat
    written = answer.quote(claim) if isinstance(claim, PlacedFigure) else "this"
    decision.status = "review"
    if untold and caveat:
        decision.kind = (
            "truncated" if caveat.kind == "cut" else "number" if isinstance(claim, PlacedFigure) else "comparison"
        )
        decision.message = (
            f"The rows cannot give {written}: it is {in_words(untold.formula, evaluate)}, and {caveat.reason}."
        )
        if isinstance(claim, Statement):
            decision.message = f"The rows cannot bear this out, as {caveat.reason}."
    elif not answer.tables:
        decision.message = f"No query succeeded, so nothing gives {written}."
    elif not answer.filled:
        decision.status, decision.message = "wrong", f"The query returned no rows, so nothing gives {written}."
    elif isinstance(claim, Statement):
        decision.kind, decision.message = "unsupported", "The rows do not record this."
    else:
        decision.message = f"Nothing in the rows gives {written}."
    if isinstance(claim, PlacedFigure) and not caveat and answer.filled:
        decision.marked = _clause(claim)


def in_writers_format(figure: Figure, number: Decimal, answer: ParsedAnswer) -> str:
    return rewrite(answer.text[figure.start : figure.end], figure, number, answer.case.settings.locale)


def _contradiction(formula: Formula, evaluate: Evaluator, locale: str) -> str:
    while isinstance(formula, Apply) and formula.operation == "and":
        formula = next((part for part in formula.operands if False in evaluate(part).items), formula.operands[0])
    sides = formula.operands if isinstance(formula, Apply) and formula.operation in _COMPARISONS else ()
    facts = [
        f"{in_words(side, evaluate)} is {_shown(item, locale)}"
        for side in sides
        if not isinstance(side, Constant) and len(items := evaluate(side).items) == 1
        for item in items
    ]
    if facts and all(len(evaluate(side).items) == 1 for side in sides):
        return f"the rows say otherwise: {', and '.join(facts)}"
    return f"this says that {in_words(formula, evaluate)}, and the rows say otherwise"


def _shown(item: Item, locale: str) -> str:
    if not isinstance(item, Decimal):
        return str(item)[:80]
    return spell(item, Decimal(1) if item == item.to_integral_value() else Decimal("0.01"), locale)


def _agrees(figure: Figure, formula: Formula, evaluate: Evaluator) -> bool:
    try:
        numbers = evaluate(formula).numbers
    except FormulaError:
        return False
    return len(numbers) == 1 and fit_of(figure, formula, numbers[0] * figure.scale) == Fit.EXACT


def _is_on_the_wrong_base(figure: Figure, miss: Computed, evaluate: Evaluator) -> bool:
    """From 80 to 100 is a rise of 25%, and not of 20%."""

    def turned(node: Formula) -> Formula:
        is_a_change = isinstance(node, Apply) and node.operation == "change"
        return apply("negative", apply("change", *reversed(children(node)))) if is_a_change else node

    other = rewritten(miss.formula, turned)
    return other != miss.formula and _agrees(figure, other, evaluate)


def _other_owner(figure: Figure, miss: Computed, evaluate: Evaluator) -> Rows | None:
    """The row that gives the figure, when it takes the place of one that the formula reads."""
    cells = {
        node: evaluate(node)
        for node in walk(miss.formula)
        if isinstance(node, Select) and isinstance(node.source, ColumnRef)
    }
    singles = {
        node: (value.table, value.rows[0]) for node, value in cells.items() if value.table and len(value.rows) == 1
    }
    owners = list(dict.fromkeys(singles.values()))
    for table, own in owners[:2]:
        # Among many derived values, one agrees by chance.
        if (len(owners) > 1 or isinstance(miss.formula, Apply)) and chance(figure) * len(table.rows) > 0.3:
            continue
        for rival in _rivals(table, miss, figure):
            swapped = {node: Select(node.source, (rival,)) for node, at in singles.items() if at == (table, own)}
            if rival != own and _agrees(figure, rewritten(miss.formula, lambda n, s=swapped: s.get(n, n)), evaluate):  # type: ignore[misc]
                return table.row(rival)
    return None


def _rivals(table: Table, miss: Computed, figure: Figure) -> Iterator[int]:
    """In a long table, a plain cell is looked for by its value."""
    if len(table.rows) > _MAX_RIVALS and isinstance(miss.formula, Select):
        return islice(miss.value.columns[0].rows_by_cell.get(figure.value, ()), 1)
    return iter(range(min(len(table.rows), _MAX_RIVALS)))


def _other_column(figure: Figure, miss: Computed, evaluate: Evaluator) -> Column | None:
    read = {column for column, _ in miss.value.sources}
    if len(read) != 1 or chance(figure) > 0.05:
        return None
    own = read.pop()
    for other in own.table.measures[:_MAX_RIVALS]:
        swapped = {ColumnRef(own.table.position, own.name): ColumnRef(own.table.position, other.name)}
        if other is not own and _agrees(figure, rewritten(miss.formula, lambda n, s=swapped: s.get(n, n)), evaluate):  # type: ignore[misc]
            return other
    return None


def _is_in_another_unit(figure: Figure, miss: Computed) -> bool:
    unit = figure.unit
    alike = {unit.size / other.size for other in UNITS.values() if other.dimension == unit.dimension} if unit else ()
    slips = (*SCALE_SLIPS, *alike) if chance(figure) < 0.05 else ()
    return any(miss.number and fit_of(figure, miss.formula, miss.number * slip) == Fit.EXACT for slip in slips)


def _clause(placed: PlacedFigure) -> tuple[int, int]:
    """Either the figure is wrong or the words around it, so the mark covers them, up to the next figure."""
    passage, clause = placed.passage, placed.passage.clause(placed.first)
    first = max(
        clause.start, placed.first - _MAX_MARKED_TOKENS // 3, placed.previous.last + 1 if placed.previous else 0
    )
    last = min(clause.stop - 1, placed.last + 3, placed.following.first - 1 if placed.following else clause.stop)
    words = [n for n in range(first, last + 1) if passage.tokens[n].is_word]
    return passage.tokens[min([placed.first, *words])].start, passage.tokens[max([placed.last, *words])].end


def _single_rows(miss: Computed) -> list[tuple[Table, int]]:
    return [(column.table, rows[0]) for column, rows in miss.value.sources if len(rows) == 1]


def _from_the_name(placed: PlacedFigure, miss: Computed) -> tuple[int, int] | None:
    """Either the name or the figure is wrong, so the mark covers both, if they stand near each other."""
    read = _single_rows(miss)
    names = [
        mention
        for mention in placed.passage.mentions
        if abs(mention.first - placed.first) <= _MAX_MARKED_TOKENS
        and any(rows.table is table and row in rows.members for rows in mention.rows.values() for table, row in read)
    ]
    if not names:
        return None
    tokens = placed.passage.tokens
    first, last = min(placed.first, *(m.first for m in names)), max(placed.last, *(m.last for m in names))
    return tokens[first].start, tokens[last].end


def _with_names(statement: Statement, miss: Computed, answer: ParsedAnswer) -> tuple[int, int]:
    """Its clause, and the names that it compares: "Birch is the largest" may have the wrong word or the wrong name."""
    read = _single_rows(miss)
    start, end = statement.start, statement.end
    for passage in answer.passages_in(start, end):
        inside = [
            n for n, token in enumerate(passage.tokens) if token.start < statement.end and statement.start < token.end
        ]
        clauses = [n for edge in inside[:1] + inside[-1:] for n in passage.clause(edge) if passage.tokens[n].is_word]
        start, end = (
            min([start, *(passage.tokens[n].start for n in clauses)]),
            max([end, *(passage.tokens[n].end for n in clauses)]),
        )
        for table, row in read:
            spans = [
                (passage.tokens[mention.first].start, passage.tokens[mention.last].end)
                for mention in passage.mentions
                if any(rows.table is table and row in rows.members for rows in mention.rows.values())
            ]
            nearest = min(spans, key=lambda span: abs(span[0] - statement.start), default=(start, end))
            start, end = min(start, nearest[0]), max(end, nearest[1])
    return start, end
