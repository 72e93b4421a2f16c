"""A figure said of a name or a period that no row has: "Cedar shipped 800", where the 800 is Birch's."""

from groundrule.grader.arithmetic.binding.picks import skip_back
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.readings import Reading
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import CUES, listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.tables.table import Table
from groundrule.text.words import FUNCTION_WORDS, singular, stem

_REACH = 4
_COMMON = FUNCTION_WORDS | listed("ordinary_words") | listed("light_words") | listed("generic_column_words")


def check_owner(reading: Reading, ruling: Ruling) -> None:
    """Changes the ruling if the figure is one row's, and the answer names a stranger in that row's place."""
    binding, rows = reading.binding, reading.quantity.rows
    if binding is None or rows is None or len(rows) > 1 or reading.quantity.operands:
        return
    if binding.owners.named and not _is_named_unlike_its_fellows(binding):
        return
    scene, passage = binding.scene, binding.stated.passage
    if len(rows.table.whole) < 2 or not rows.table.labels or not rows.table.labels[0].holds_short_names:
        return
    if all(str(cell).isupper() for cell in rows.table.labels[0].sample):
        return  # A code may stand for any name.
    stranger = stranger_before(binding)
    if stranger and (binding.owners.named or not _is_named_anywhere(scene, rows.table, rows.indexes[0])):
        name = passage.quote(*stranger, scene.text)
        ruling.status, ruling.kind = "review", "entity"
        ruling.message = (
            f"No row is called {name}; {scene.quote(binding.stated)} is {rows.table.row(rows.indexes[0]).label}'s."
        )
        ruling.marked = passage.tokens[stranger[0]].start, binding.stated.figure.end


def _is_named_unlike_its_fellows(binding: Binding) -> bool:
    """Its date finds its row, but the item before it in the list opens with a row's name, and this one does not."""
    passage, labels = binding.stated.passage, binding.table.labels[:1]
    before = binding.scene.passages[passage.position - 1] if passage.sentence.kind == "item" else None
    if before is None or not labels or labels[0] in binding.owners.picks:
        return False
    return any(mention.first == 0 and labels[0] in mention.rows for mention in before.mentions)


def check_period(reading: Reading, ruling: Ruling) -> None:
    """Changes the ruling if the figure is said of a period that its rows do not cover."""
    binding, rows = reading.binding, reading.quantity.rows
    if binding is None or rows is None or (missing := binding.owners.missing) is None:
        return
    stated = binding.stated
    place = next(place for place in (stated.passage, *stated.passage.beside) if missing in place.mentions)
    start = place.clause(stated.first).start if place is stated.passage else 0
    start = place.clause(start - 1).start if start and stated.before in (":", "(") else start
    apart = place is stated.passage and not start <= missing.first < place.clause(stated.first).stop
    is_one_rows = len(rows) == 1 or reading.quantity.operation in ("max", "min")
    is_the_only_date = len(place.figures) < 4 and [mention for mention in place.mentions if mention.date] == [missing]
    dates_a_row = place.sentence.kind == "item" or bool(missing.date and missing.date.day)
    apart &= not (is_one_rows and is_the_only_date and dates_a_row)
    column = reading.quantity.column
    looks_back = binding.phrasing.is_baseline and (column is None or column.is_earlier)
    opening = place.key(skip_back(place, missing.first - 1))
    is_an_edge = opening in listed("before_an_edge_of_time") or opening in ("vs", "over", "on")
    if apart or (is_an_edge and len(rows) > 1) or reading.quantity.operands or looks_back:
        return
    if missing.columns or any(missing.rows.values()):
        return  # Another result has it.
    period = place.quote(missing.first, missing.last, binding.scene.text)
    ruling.status, ruling.kind = "review", "entity"
    ruling.message = f"The rows have nothing for {period}; {binding.scene.quote(stated)} is for {rows.label}."
    ruling.marked = (
        min(stated.figure.start, place.tokens[missing.first].start),
        max(stated.figure.end, place.tokens[missing.last].end),
    )


def stranger_before(binding: Binding) -> tuple[int, int] | None:
    """The first and last tokens of a capitalised name that opens the figure's clause."""
    stated, passage = binding.stated, binding.stated.passage
    opens_an_item = binding.owners.named and passage.sentence.kind == "item"
    start = 0 if opens_an_item else passage.clause(max(stated.first - 2, 0)).start
    while start < stated.first and (not passage.tokens[start].is_word or passage.key(start) in FUNCTION_WORDS):
        start += 1
    end = start
    while end < stated.first and _is_strange(binding.scene, passage, end):
        end += 1
    looks_like_a_word = (
        start == 0
        and end == 1
        and (singular(passage.key(0)) != passage.key(0) or passage.key(0).endswith(("ing", "ly", "ed")))
    )
    is_in_reach = opens_an_item or stated.first - end <= _REACH
    return (start, end - 1) if start < end and is_in_reach and not looks_like_a_word else None


def _is_strange(scene: ParsedAnswer, passage: Passage, position: int) -> bool:
    token = passage.tokens[position]
    if (
        not token.text[0].isupper()
        or position in passage.figure_at
        or any(m.first <= position <= m.last for m in passage.mentions)
    ):
        return False
    return not (
        token.key in _COMMON
        or token.key in CUES
        or scene.vocabulary.knows(token.key)
        or stem(token.key) in scene.given_words
    )


def _is_named_anywhere(scene: ParsedAnswer, table: Table, row: int) -> bool:
    mentioned = (rows for passage in scene.passages for mention in passage.mentions for rows in mention.rows.values())
    return any(rows.table is table and not rows.is_whole and row in rows.members for rows in mentioned)
