"""Whether a wrong figure may be replaced. That puts words in the app's mouth, so it asks more than failing it does."""

from groundrule.grader.claims.blame import in_writers_format
from groundrule.grader.claims.outcomes import Computed
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.tree import ColumnRef, Select, walk
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure

_SENTENCES_BACK = 2


def correction(placed: PlacedFigure, miss: Computed, answer: ParsedAnswer, evaluate: Evaluator) -> str | None:
    """The right figure in the writer's own format, or None if the sentence might not be true with it."""
    figure, number = placed.figure, miss.number
    if number is None or miss.value.caveat or len(set(miss.value.items)) != 1:
        return None
    keeps_the_grammar = figure.hedge in (None, "about") and not (
        figure.spelled and figure.kind in ("fraction", "multiple")
    )
    keeps_the_sign = figure.signed or number >= 0
    if not (keeps_the_grammar and keeps_the_sign and _rows_are_named(placed, miss, answer, evaluate)):
        return None
    right = in_writers_format(figure, number, answer)
    return right if right != answer.text[figure.start : figure.end] else None


def context_of(placed: PlacedFigure) -> list[Passage]:
    """Where a figure's rows and measure may be named."""
    passage = placed.passage
    return [
        passage,
        *passage.beside,
        *filter(None, [passage.header]),
        *passage.earlier(_SENTENCES_BACK),
        *passage.above,
    ]


def _rows_are_named(placed: PlacedFigure, miss: Computed, answer: ParsedAnswer, evaluate: Evaluator) -> bool:
    """A row that was picked by its position must be one that the words name, or the only one."""
    passages = [*context_of(placed), *filter(None, [answer.question])]
    named = [rows for passage in passages for mention in passage.mentions for rows in mention.rows.values()]
    picks = (
        evaluate(node)
        for node in walk(miss.formula)
        if isinstance(node, Select)
        and isinstance(node.source, ColumnRef)
        and isinstance(node.rows, tuple)
        and len(node.rows) == 1
    )
    return all(
        pick.table is None
        or len(pick.table.rows) == 1
        or any(rows.table is pick.table and pick.rows[0] in rows.members for rows in named)
        for pick in picks
    )
