"""What a figure means in its place, beyond its own digits: a unit from its heading, an "a" that counts."""

from decimal import Decimal
from itertools import pairwise

from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.tables.vocabulary import Vocabulary
from groundrule.text.figures import Figure
from groundrule.text.units import UNITS
from groundrule.text.words import FUNCTION_WORDS

_SCALES = {"k": 3, "000": 3, "000s": 3, "thousands": 3, "m": 6, "mn": 6, "millions": 6, "bn": 9, "billions": 9}
_MONEY_MARKS = frozenset("$€£¥₹")


def articles_that_count(passage: Passage, figures: list[Figure], vocabulary: Vocabulary) -> list[Figure]:
    """In a list of counts, "a" is 1: "12 orders, a refund and two complaints"."""
    ones = []
    for position, token in enumerate(passage.tokens):
        if token.key not in ("a", "an") or token.start < figures[0].end:
            continue
        before, noun, after = (passage.key(position + step) for step in (-1, 1, 2))
        in_a_list = after in (",", "and") or (before in (",", "and") and after in (".", ""))
        if not in_a_list or any(figure.lead <= token.end + 1 and token.start < figure.unit_end for figure in figures):
            continue
        if any(column.is_a_tally for column, score in vocabulary.scores([noun]).items() if score >= 0.85):
            one = Decimal(1)
            ones.append(Figure(token.start, token.end, one, one, lead=token.start, unit_end=token.end, spelled=True))
    return ones


def read_points(passage: Passage) -> None:
    """Among percentages, "3 points" are percentage points."""
    for stated in passage.figures:
        figure, word = stated.figure, stated.last + 1 + (stated.after == "-")
        if figure.kind == "plain" and not figure.unit and passage.key(word) in listed("point_words"):
            figure.kind, figure.unit_end, stated.last = "points", passage.tokens[word].end, word
        elif figure.kind == "plain" and figure.step < 1 and stated.previous and stated.previous.figure.kind == "points":
            is_bare = not figure.unit and (not stated.after.isalpha() or stated.after in FUNCTION_WORDS)
            figure.kind = "points" if is_bare and stated.previous.figure.scale == 1 else "plain"


def read_ratios(passage: Passage) -> None:
    """ "1 in 75" is one figure, as "one in four" is."""
    for stated in passage.figures:
        whole, figure = stated.following, stated.figure
        if (
            whole is None
            or whole.before != "in"
            or whole.first - stated.last > (3 if figure.value == 1 else 2)
            or whole.figure.kind != "plain"
        ):
            continue
        if (
            figure.kind == "plain"
            and figure.step == 1
            and 0 < figure.value < min(Decimal(10), whole.figure.value)
            and not whole.figure.unit
        ):
            figure.value, figure.step = figure.value / whole.figure.value, 1 / whole.figure.value
            figure.kind, figure.spelled = "fraction", True
            figure.end = figure.unit_end = whole.figure.end
            stated.last = whole.last
            passage.drop([whole])


def read_splits(passage: Passage) -> None:
    """The parts of a "57/43 split" are percentages."""
    for one, other in pairwise(passage.figures) if "split" in passage.words else ():
        are_plain = one.figure.kind == other.figure.kind == "plain"
        if (
            are_plain
            and other.first == one.last + 2
            and one.after in "/:–-"
            and one.figure.value + other.figure.value == 100
        ):
            one.figure.kind = other.figure.kind = "percent"


def read_repeats(passage: Passage) -> None:
    """ "It failed twice" counts, where "twice as many" compares."""
    for stated in passage.figures:
        ends_its_phrase = stated.after in ("", ".", ",", "in", "for", "during", "and", "on", "to", "before", "within")
        if passage.key(stated.last) == "twice" and ends_its_phrase and passage.key(stated.first - 1).endswith("ed"):
            stated.figure.kind = "plain"


def read_heading(cell: Passage) -> None:
    """A bare number in a table is in the unit of its heading: "MWh", "Revenue ($M)"."""
    header = cell.header
    if header is None or len(cell.figures) != 1 or cell.words:
        return
    figure, keys = cell.figures[0].figure, [token.key for token in header.tokens]
    if figure.unit or figure.scale != 1 or figure.kind not in ("plain", "money") or "/" in keys or "per" in keys:
        return
    marked = keys[keys.index("(") :] if "(" in keys else keys
    if "%" in keys and figure.kind == "plain":
        figure.kind = "percent"
    elif (scale := next((key for key in marked if key in _SCALES), None)) and (scale != "m" or _MONEY_MARKS & {*keys}):
        figure.scale = Decimal(10) ** _SCALES[scale]
        figure.value, figure.step = figure.value * figure.scale, figure.step * figure.scale
    elif figure.kind == "plain":
        units = (UNITS[key] for key in marked if key in UNITS and ("(" in keys or key not in listed("no_units")))
        figure.unit = (
            next(units, None) if "(" in keys or len(keys) == 1 or (keys[0] in UNITS and keys[0].endswith("s")) else None
        )
