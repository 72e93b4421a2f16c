"""A JSON tree as Markdown: a line an object, a table for an array of records, and a paragraph for a long string."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context

from groundrule.grader.json_answers.parsing import Value
from groundrule.text.figures import marks
from groundrule.text.words import identifier_words

# The keys above a value are repeated on each line under them, so they are kept short.
_MAX_KEY_CHARACTERS = 120
_MAX_LABEL_WORDS = 5
_MAX_EXPONENT = 100

_CHARACTER = re.compile(r"(?i:\\ud[89ab]..\\ud[c-f]..)|\\u....|\\.|.", re.DOTALL)
_QUERY = re.compile(r"\s*(?:SELECT\b.+\bFROM\b|select\b.+\bfrom\b|(?i:WITH\s+\w+\s+AS\s*\())", re.DOTALL)
_ONE_LINE = str.maketrans("\r\n|", "   ")
# A float's last digits are noise, and would be held against it.
_SIGNIFICANT = Context(prec=14, traps=[])


@dataclass(frozen=True)
class Placed:
    """Where a value stands in the Markdown."""

    start: int
    end: int
    value: Value
    offsets: Sequence[int]
    """In the answer, of each character of a string, and of its end."""
    line: Sequence[Value]
    """The members of its object that are written with it, itself included. Empty in a table."""


class Rendering:
    def __init__(self, answer: str, tree: Value, locale: str) -> None:
        self.answer, self.locale = answer, locale
        self.placed: list[Placed] = []
        self._parts: list[str] = []
        self._length = 0
        self._write(tree, "")
        self.text = "".join(self._parts) or "-"

    def _write(self, value: Value, above: str) -> None:
        if value.members is None:
            return self._paragraph(value) if _is_prose(value) else self._line([value], above)
        above = _joined(above, _words(value.key))
        if value.is_array and _are_records(value.members):
            return self._table(value.members, above)
        short = [member for member in value.members if member.members is None and not _is_prose(member)]
        # An array of one type is a list of things, and a mixed one is a row.
        is_list = value.is_array and len({member.is_string for member in short}) == 1
        for line in [[member] for member in short] if is_list else [short]:
            self._line(line, above)
        labels = [member.text for member in short if member.is_string]
        for member in value.members:
            if member.members is not None or _is_prose(member):
                # {"depot": "Birch", "stats": {...}} is about Birch, but a list beside a label seldom is.
                owned = len(labels) == 1 and not member.is_array
                self._write(member, _joined(above, labels[0].translate(_ONE_LINE)) if owned else above)
        return None

    def _line(self, values: Sequence[Value], above: str) -> None:
        values = [value for value in values if value.text.strip() and not _QUERY.match(value.text)]
        for number, value in enumerate(values):
            words = _words(value.key) if number else _joined(above, _words(value.key))
            self._add(("; " if number else "- ") + (f"{words}: " if words else ""))
            self._place(value, value.text.translate(_ONE_LINE), values)
        self._add("\n\n" if values else "")

    def _paragraph(self, value: Value) -> None:
        if not _QUERY.match(value.text):
            self._place(value, value.text)
            self._add("\n\n")

    def _table(self, records: Sequence[Value], above: str) -> None:
        columns = [_words(cell.key) for cell in records[0].members or ()]
        self._add(f"{above}:\n\n" if above else "")
        self._add(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}\n")
        for record in records:
            for cell in record.members or ():
                self._add("| ")
                self._place(cell, cell.text.translate(_ONE_LINE))
                self._add(" ")
            self._add("|\n")
        self._add("\n")

    def _place(self, value: Value, text: str, line: Sequence[Value] = ()) -> None:
        offsets = []
        if value.is_string:
            offsets = [each.start() for each in _CHARACTER.finditer(self.answer, value.start + 1, value.end)]
        elif value.is_number and not text.lstrip("-").isdigit():
            number = _SIGNIFICANT.create_decimal(text)
            text = format(number, "f") if abs(number.adjusted()) < _MAX_EXPONENT else text
            text = text.replace(".", marks(self.locale)[1])
        self.placed.append(Placed(self._length, self._length + len(text), value, offsets, line))
        self._add(text)

    def _add(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)


def _is_prose(value: Value) -> bool:
    return len(value.text.split(maxsplit=_MAX_LABEL_WORDS)) > _MAX_LABEL_WORDS or "\n" in value.text


def _are_records(items: Sequence[Value]) -> bool:
    """Flat objects that all have the same keys."""
    if not all(item.members and not item.is_array for item in items):
        return False
    keys = {tuple(cell.key for cell in item.members or ()) for item in items}
    return len(keys) == 1 and all(cell.members is None for item in items for cell in item.members or ())


def _words(key: str) -> str:
    """`totalCrates` is two words, and `2031-06` or `St. Ives` is a label as it stands."""
    key = key[:_MAX_KEY_CHARACTERS]
    is_a_name = key.isidentifier() and (key[0].islower() or "_" in key)
    return " ".join(identifier_words(key)) if is_a_name else key.translate(_ONE_LINE)


def _joined(above: str, words: str) -> str:
    return ", ".join(filter(None, (above, words)))[-_MAX_KEY_CHARACTERS:]
