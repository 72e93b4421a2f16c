"""Whether a wrong figure may be replaced. That puts words in the app's mouth, so it asks more than failing it does."""

from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations, count, islice, takewhile

from groundrule.grader.claims.blame import in_writers_format
from groundrule.grader.claims.outcomes import Computed
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.tree import Apply, Select, walk
from groundrule.grader.lexicon import CUES, listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.grader.parsing.precision import Fit, chance, fit
from groundrule.grader.tables.table import Table
from groundrule.text.figures import Figure
from groundrule.text.words import FUNCTION_WORDS, identifier_words, stem

_SENTENCES_BACK = 2
_TELLING = 0.02
_FAR = 5
_FAIR_ROUNDING = Decimal("0.05")
"""Within this, the right value takes the writer's precision. Past it, it gets a digit more."""
_FEW_LABELS = 2
_MAX_NEIGHBOURS = 20


def correction(placed: PlacedFigure, miss: Computed, answer: ParsedAnswer, evaluate: Evaluator) -> str | None:
    """The right figure in the writer's own format, or None if the sentence might not be true with it."""
    figure, number = placed.figure, miss.number
    if number is None or miss.value.caveat or len(set(miss.value.items)) != 1:
        return None
    if placed.other_end:  # A range is said loosely, and one end cannot be moved without the other in view.
        return None
    keeps_the_sign = figure.signed or number >= 0
    if figure.hedge not in (None, "about") or not keeps_the_sign or not _rows_are_named(placed, miss, answer, evaluate):
        return None
    rounded = (number / figure.step).to_integral_value(ROUND_HALF_UP) * figure.step
    number = rounded if abs(rounded - number) <= abs(number) * _FAIR_ROUNDING else number
    right = in_writers_format(figure, number.to_integral_value() if figure.spelled and number > 20 else number, answer)
    # Digits in the place of "doubled" or "a third" would break the sentence.
    keeps_the_form = not figure.spelled or not any(map(str.isdigit, right))
    return right if keeps_the_form and right != answer.text[figure.start : figure.end] else None


def is_plainly_said(placed: PlacedFigure, miss: Computed, answer: ParsedAnswer) -> bool:
    """No word around the figure narrows it, turns it round or gives it to someone whom the rows do not have."""
    passage, figure = placed.passage, placed.figure
    columns = {column for column, _ in miss.value.sources}
    clause = [n for n in passage.clause(placed.first) if passage.tokens[n].is_word and n not in passage.figure_at]
    said = {n: passage.key(n) for n in clause if n not in passage.mention_at}
    own = {word for column in columns for word in column.words}
    if (set(said.values()) - own) & listed("negative_words") or _may_be_in_another_scale(figure, miss):
        return False
    if _may_be_of_its_own_row(figure, miss):
        return False
    known = {
        word[:5] for table in answer.tables for word in identifier_words(f"{table.result.sql} {table.result.name}")
    }
    known |= {word[:5] for table in answer.tables for column in table.columns for word in column.words}

    def is_strange(n: int) -> bool:
        word = said.get(n, "")
        is_known = word in FUNCTION_WORDS or word in CUES or word[:5] in known or answer.vocabulary.knows(word)
        return bool(word) and not is_known

    names = [n for n in said if passage.tokens[n].text[0].isupper() and is_strange(n)]
    names_no_row = all(len(rows) >= len(column.table.whole) for column, rows in miss.value.sources)
    noun = list(takewhile(lambda n: n in said and said[n] not in FUNCTION_WORDS, count(placed.last + 1)))
    is_narrowed = any(is_strange(n) for n in noun[:-1]) and answer.vocabulary.knows(said[noun[-1]])
    # A count of rows must be called by what a row is.
    counts_rows = any(isinstance(node, Apply) and node.operation == "count" for node in walk(miss.formula))
    nouns = {stem(word) for column in columns for word in column.table.nouns}
    is_miscounted = counts_rows and (not noun or stem(said[noun[0]]) not in nouns or _is_far(figure, miss))
    return not (is_narrowed or _follows_from_the_others(placed) or is_miscounted or (names and names_no_row))


def _may_be_of_its_own_row(figure: Figure, miss: Computed) -> bool:
    """It stands in the column, and the rows have names too long or too many for us to be sure which was meant."""
    return any(
        (len(column.table.labels) > _FEW_LABELS or not all(label.holds_short_names for label in column.table.labels))
        and figure.value in column.values
        for column, _ in miss.value.sources
    )


def _follows_from_the_others(placed: PlacedFigure) -> bool:
    """It is the sum or the difference of two figures before it, so the writer may mean something that we missed."""
    context = (other for passage in context_of(placed) for other in passage.figures if other is not placed)
    others = [other.figure.value for other in islice(context, _MAX_NEIGHBOURS)]
    return any(placed.figure.value in (one + other, abs(one - other)) for one, other in combinations(others, 2))


def _may_be_in_another_scale(figure: Figure, miss: Computed) -> bool:
    """Then the column may be in a unit that its name does not give."""
    is_declared = all(column.unit or column.scale != 1 for column, _ in miss.value.sources)
    digits = [abs(number).normalize().as_tuple().digits[:2] for number in (figure.value, miss.number or Decimal(0))]
    return _is_far(figure, miss) and (figure.kind == "percent" or (digits[0] == digits[1] and not is_declared))


def _is_far(figure: Figure, miss: Computed) -> bool:
    sizes = abs(figure.value), abs(miss.number or Decimal(0))
    return max(sizes) > _FAR * min(sizes)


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
    """The words must name a row that was picked by position. A base, such as the year before, may go unsaid."""
    by_position = (
        n for n in walk(miss.formula) if isinstance(n, Select) and isinstance(n.rows, tuple) and len(n.rows) == 1
    )
    picked = {
        (value.table, value.rows[0])
        for value in map(evaluate, by_position)
        if value.table and len(value.table.rows) > 1
    }
    context = context_of(placed)
    named = [
        rows
        for passage in filter(None, [*context, answer.question])
        for m in passage.mentions
        for rows in m.rows.values()
    ]
    others = [other.figure for passage in context for other in passage.figures if other is not placed]
    return not picked or any(
        any(rows.table is table and row in rows.members for rows in named) or _is_quoted(table, row, others)
        for table, row in picked
    )


def _is_quoted(table: Table, row: int, figures: list[Figure]) -> bool:
    """A figure beside it is one of the row's cells, which names the row as well as its label would."""
    cells = [value for column in table.columns if (value := column.value(row)) is not None]
    precise = [figure for figure in figures if chance(figure) < _TELLING]
    return any(fit(figure, cell, is_derived=False) == Fit.EXACT for figure in precise for cell in cells)
