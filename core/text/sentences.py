"""Markdown as sentences that know their place: a table cell has a row and a heading, a bullet has a list.

Findings point into the answer's own string, and Markdown libraries keep no offsets within a line. So markup is
blanked out in place, and blocks are read line by line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from groundrule import specs

_FENCE = re.compile(r"\s{0,8}(```|~~~)")
_HEADING = re.compile(r" {0,3}#{1,6}\s+")
_BOLD_LINE = re.compile(r"\s*(\*\*|__)[^*_.]{1,100}\1:?\s*$")
_ITEM = re.compile(r"(\s*)(?:[-*+•▪◦]|(\d{1,3})[.)])\s+")
_RULE = re.compile(r"[\s|:=*_-]*$")
_CELL = re.compile(r"(?:\\\||[^|])+")
_MARKUP = re.compile(
    r"`(?P<code>[^`\n]{1,600})`"
    r"|\]\([^)\s]{0,2000}\)|\bhttps?://\S+|</?(?:br|b|i|em|strong|sub|sup|u) ?/?>|\[\^?\d{1,3}\](?!\()"
    r"|\*\*+|(?<=\S)\*|\*(?=\S)|(?<![^\W_])_+|_+(?![^\W_])|[`\[\]]|~~|\\(?=[$%*_|#])|^ *>+(?= )",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.!?]{1,4}[\"”’')]{0,3}(?=\s+[^\sa-z])")
_LAST_WORD = re.compile(r"[\w.]{1,8}$")
_ABBREVIATIONS = frozenset(specs.words("english")["abbreviations"].split())


@dataclass(slots=True, eq=False)
class Sentence:
    start: int
    end: int
    kind: Literal["prose", "heading", "item", "header", "cell", "question"] = "prose"
    block: int = 0
    """The same for the sentences of one paragraph, list or table."""
    line: int = 0
    """The same for the sentences of one list item or table row."""
    column: int = 0
    header: "Sentence | None" = None
    """The heading of a cell's column."""
    above: "list[Sentence]" = field(default_factory=list)
    """What it stands under, nearest first: an outer bullet, a lead-in line, headings."""
    number: int | None = None
    """The marker of a numbered item."""


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    """The source, with markup and code blanked out, so every offset holds in both."""
    sentences: list[Sentence]


def read_markdown(source: str) -> Document:
    reader = _Reader(source)
    for line in _lines_outside_code(source):
        reader.read(*line)
    return Document("".join(reader.pieces).ljust(len(source)), reader.sentences)


def _lines_outside_code(source: str) -> Iterator[tuple[int, str, str]]:
    """Each line with its offset and the line after it."""
    lines = source.split("\n")
    offset, fence = 0, None
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        opening = _FENCE.match(line)
        if opening and fence in (None, opening[1]) and line.count(opening[1]) == 1:
            fence = None if fence else opening[1]
            yield offset, " " * len(line), ""
        else:
            yield offset, " " * len(line) if fence else line, following
        offset += len(line) + 1


class _Reader:
    def __init__(self, source: str) -> None:
        self.pieces: list[str] = []
        self.sentences: list[Sentence] = []
        self._block = 0
        self._kind = "blank"
        self._headings: list[tuple[int, Sentence]] = []
        self._lead_in: list[Sentence] = []
        self._outer_items: list[tuple[int, Sentence]] = []
        self._headers: dict[int, Sentence] = {}

    def read(self, offset: int, raw: str, following: str) -> None:
        marker = _HEADING.match(raw) or _ITEM.match(raw)
        line = " " * marker.end() + raw[marker.end() :] if marker else raw
        line = _MARKUP.sub(_blank, line)
        self.pieces += ["\n", line] if offset else [line]
        if _RULE.match(line):
            if "|" not in line and (self._kind != "item" or raw.strip()):
                self._kind = "blank"
        elif "|" in line and (self._kind == "table" or ("|" in following and _RULE.match(following))):
            self._table_row(offset, line)
        elif marker and marker.re is _ITEM:
            self._item(offset, line, marker)
        elif marker or (_BOLD_LINE.match(raw) and not any(map(str.isdigit, raw))):
            self._heading(offset, line, raw.count("#", 0, marker.end()) if marker else 7)
        else:
            self._enter("prose")
            self._add(offset, line, "prose", self._above())

    def _enter(self, kind: str) -> bool:
        """Start a new block, unless this line continues one of its kind."""
        if kind == self._kind:
            return False
        last = self.sentences[-1] if self.sentences else None
        self._lead_in = [last] if last and last.kind == "prose" and kind in ("item", "table") else []
        self._kind, self._outer_items = kind, []
        self._block += 1
        return True

    def _above(self) -> list[Sentence]:
        return [*self._lead_in, *(heading for _, heading in reversed(self._headings))]

    def _heading(self, offset: int, line: str, level: int) -> None:
        self._kind = "blank"
        self._enter("heading")
        self._headings = [(outer, heading) for outer, heading in self._headings if outer < level]
        self._headings += [(level, heading) for heading in self._add(offset, line, "heading", self._above())[:1]]

    def _item(self, offset: int, line: str, marker: re.Match[str]) -> None:
        self._enter("item")
        indent = min(len(marker[1]), 16)
        self._outer_items = [(outer, item) for outer, item in self._outer_items if outer < indent]
        above = [*(item for _, item in reversed(self._outer_items)), *self._above()]
        for first in self._add(offset, line, "item", above)[:1]:
            first.number = int(marker[2]) if marker[2] else None
            self._outer_items.append((indent, first))

    def _table_row(self, offset: int, line: str) -> None:
        is_header = self._enter("table")
        if is_header:
            self._headers = {}
        above = self._above()
        for column, cell in enumerate(_CELL.finditer(line, len(line) - len(line.lstrip()))):
            if span := _trimmed(line, *cell.span()):
                sentence = Sentence(
                    offset + span[0], offset + span[1], "header", self._block, offset, column, above=above
                )
                self.sentences.append(sentence)
                if is_header:
                    self._headers[column] = sentence
                else:
                    sentence.kind, sentence.header = "cell", self._headers.get(column)

    def _add(
        self, offset: int, line: str, kind: Literal["prose", "heading", "item"], above: list[Sentence]
    ) -> list[Sentence]:
        added = [
            Sentence(offset + start, offset + end, kind, self._block, offset, above=above)
            for start, end in _split(line)
        ]
        self.sentences += added
        return added


def _blank(markup: re.Match[str]) -> str:
    """Inline code stays if it is a name or a value, and goes if it is an expression."""
    code = markup["code"]
    return f" {code.replace('_', ' ')} " if code and not re.search("[=<>(|]", code) else " " * len(markup[0])


def _split(line: str) -> Iterator[tuple[int, int]]:
    start = 0
    for stop in _SENTENCE_END.finditer(line):
        word = _LAST_WORD.search(line, max(start, stop.start() - 8), stop.start())
        if stop[0] == "." and word and _is_abbreviation(word[0], line[stop.end() : stop.end() + 4]):
            continue
        if span := _trimmed(line, start, stop.end()):
            yield span
        start = stop.end()
    if span := _trimmed(line, start, len(line)):
        yield span


def _is_abbreviation(word: str, following: str) -> bool:
    if word.lower() in _ABBREVIATIONS or re.fullmatch(r"(?:[A-Za-z]\.)+[A-Za-z]", word):
        return True
    if len(word) == 1 and word.isupper():
        return following.strip().lower() not in ("the", "it", "its", "tha", "thi", "in")
    return following.strip()[:1].isdigit() and word.lower() in specs.words("english")["abbreviations_before_numbers"]


def _trimmed(line: str, start: int, end: int) -> tuple[int, int] | None:
    piece = line[start:end]
    stripped = piece.strip()
    start += len(piece) - len(piece.lstrip())
    return (start, start + len(stripped)) if stripped else None
