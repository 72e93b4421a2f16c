"""Words that point at rows: names, dates and numbered keys."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import compress, islice, pairwise
from operator import not_

from groundrule.grader.lexicon import CUES, listed
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Dimension, Rows, Table
from groundrule.grader.tables.timeline import agrees, comparable
from groundrule.grader.tables.vocabulary import Vocabulary
from groundrule.lazy import lazy
from groundrule.text.dates import WrittenDate
from groundrule.text.names import NameIndex, NameMatch, spoken_words
from groundrule.text.number_words import CARDINALS, ORDINALS
from groundrule.text.words import FUNCTION_WORDS, Token, fold, stem, word_keys

_ORDINARY = listed("ordinary_words")
_FEW_NAMES = 300
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_YES_AND_NO = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False, "1": True, "0": False}
_DAYS = {"weekend": range(5, 7), "weekends": range(5, 7), "weekday": range(5), "weekdays": range(5)}
_VERSION = re.compile(r"[vV]?\d+(?:\.\d+){2}")
_SEPARATORS = str.maketrans(dict.fromkeys("-_/,.()&:@#'\"", " "))


@dataclass(eq=False)
class Mention:
    first: int
    last: int
    """The positions of its first and last tokens."""
    rows: dict[Dimension, Rows] = field(default_factory=dict)
    """What it selects, in each table that knows it. An empty set means that the table lacks this period."""
    firm: bool = True
    in_full: bool = True
    date: WrittenDate | None = None
    columns: list[Column] = field(default_factory=list)
    """The columns that a date selects, where periods run across a table."""
    candidates: list[str] = field(default_factory=list)
    """The different names that the words fit."""


class MentionReader:
    def __init__(self, tables: Sequence[Table], vocabulary: Vocabulary, text: str, aliases: Mapping[str, str]) -> None:
        self._tables, self._vocabulary = tables, vocabulary
        self._rows: dict[tuple[object, ...], Rows] = {}
        self._only_in_full: set[Column] = set()
        self._names = NameIndex(self._names_in_reach(f"{text} {' '.join(aliases.values())}"), aliases)

    @lazy
    def _numbering(self) -> list[Column]:
        return [column for table in self._tables for column in table.keys]

    @lazy
    def _versions(self) -> list[Column]:
        labels = (column for table in self._tables for column in table.labels)
        return [column for column in labels if column.sample and _VERSION.fullmatch(str(column.sample[0]))]

    @lazy
    def _flags(self) -> dict[str, Column]:
        """Columns of yes and no, by the last word of their names."""
        labels = (column for table in self._tables for column in (*table.labels, *table.keys) if column.sample)
        flags = (column for column in labels if all(str(cell).lower() in _YES_AND_NO for cell in column.sample))
        return {stem(word): column for column in flags for word in column.phrases[0][0][-1:]}

    def _flagged(self, tokens: Sequence[Token], position: int) -> Mention | None:
        """ "Metered", "unmetered", "not metered"."""
        word = tokens[position].key
        bare = word if stem(word) in self._flags else word.removeprefix("un").removeprefix("non").removeprefix("in")
        if (column := self._flags.get(stem(bare))) is None:
            return None
        denied = bare != word or any(
            token.key in ("not", "non", "no", "without") for token in tokens[max(position - 2, 0) : position]
        )
        cells = column.rows_by_cell.items()
        rows = [
            row
            for cell, found in cells
            if _YES_AND_NO.get(str(cell).lower()) is not denied and cell is not None
            for row in found
        ]
        return Mention(position, position, {column: column.table.some(rows, word)}, firm=False) if rows else None

    def _days(self, tokens: Sequence[Token], position: int) -> Mention | None:
        """ "The weekend", "weekdays"."""
        mention, days = Mention(position, position, firm=False), _DAYS[tokens[position].key]
        for table in self._tables:
            for timeline in table.timelines:
                rows = [row for parts, found in timeline.periods if parts.get("weekday") in days for row in found]
                mention.rows |= {timeline: table.some(rows, tokens[position].key)} if rows else {}
        return mention if mention.rows else None

    def _versioned(self, tokens: Sequence[Token], position: int) -> Mention | None:
        """ "v4" is every version that starts with 4."""
        if not (said := re.fullmatch(r"v(\d+(?:\.\d+)*)", tokens[position].key)):
            return None
        mention = Mention(position, position)
        for column in self._versions:
            cells = column.rows_by_cell.items()
            rows = [row for cell, found in cells if f"{cell}.".lstrip("vV").startswith(f"{said[1]}.") for row in found]
            mention.rows |= {column: column.table.some(rows, said[0])} if rows else {}
        return mention if mention.rows else None

    def _names_in_reach(self, text: str) -> Iterator[tuple[str, tuple[Column, str]]]:
        """In a long column, only the names that share a rare word with the text, or all their words."""
        for column in (column for table in self._tables for column in table.labels):
            names = [cell for cell in column.distinct if isinstance(cell, str)]
            if len(names) > _FEW_NAMES:
                spoken = spoken_words(word_keys(text))
                lines = fold("\0".join(names)).translate(_SEPARATORS).split("\0")
                shares_a_word = map(not_, map(spoken.isdisjoint, map(str.split, lines)))
                sharing = list(islice(compress(names, shares_a_word), _FEW_NAMES + 1))
                if len(sharing) > _FEW_NAMES:
                    self._only_in_full.add(column)
                    sharing = list(compress(names, map(spoken.issuperset, map(str.split, lines))))
                names = sharing
            yield from ((name, (column, name)) for name in names)

    def read(self, tokens: Sequence[Token], dates: Sequence[WrittenDate]) -> list[Mention]:
        mentions = [mention for match in self._names.find(tokens) if (mention := self._named(match, tokens))]
        for written in dates:
            inside = [n for n, token in enumerate(tokens) if token.start < written.end and written.start < token.end]
            if not inside:
                continue
            dated = self.dated(inside[0], inside[-1], written)
            if _ranks_in_time(tokens, inside[0], inside[-1]):
                continue
            clashes = [other for other in mentions if other.first <= dated.last and dated.first <= other.last]
            # "June Carter" is a name, and so is a date that stands whole in a text column.
            if not any(other.firm and other.last - other.first >= dated.last - dated.first for other in clashes):
                mentions = [*(other for other in mentions if other not in clashes), dated]
        if self._numbering:
            known = (
                mention
                for mention in mentions
                if mention.firm and (mention.rows or mention.columns or mention.last > mention.first)
            )
            # An id may look like a year.
            taken = {n for mention in known for n in range(mention.first, mention.last + 1)}
            mentions += [key for n in range(len(tokens)) if n not in taken and (key := self._keyed(tokens, n))]
        mentions += [days for n, token in enumerate(tokens) if token.key in _DAYS and (days := self._days(tokens, n))]
        if self._flags:
            mentions += [flagged for n in range(len(tokens)) if (flagged := self._flagged(tokens, n))]
        if self._versions:
            taken = {n for mention in mentions for n in range(mention.first, mention.last + 1)}
            mentions += [key for n in range(len(tokens)) if n not in taken and (key := self._versioned(tokens, n))]
        mentions.sort(key=lambda mention: mention.first)
        for one, other in pairwise(mentions):  # An ordinary word is a name where it is listed with one.
            if (
                other.first == one.last + 2
                and tokens[one.last + 1].key == "and"
                and one.rows.keys() & other.rows.keys()
            ):
                one.firm = other.firm = one.firm or other.firm
        return mentions

    def _named(self, match: NameMatch[tuple[Column, str]], tokens: Sequence[Token]) -> Mention | None:
        said = [token for token in tokens[match.first : match.last + 1] if token.is_word]
        keys = [key for key in match.keys if _digits_agree(said, key[1], match.fit)]
        keys = keys if match.fit == "full" else [key for key in keys if key[0] not in self._only_in_full]
        if not keys:
            return None
        mention = Mention(match.first, match.last, firm=self._is_firm(match, said), in_full=match.fit == "full")
        for table in dict.fromkeys(column.table for column, _ in keys):
            own = tuple(key for key in keys if key[0].table is table)
            if own not in self._rows:
                rows = {row for column, name in own for row in column.rows_with(name)}
                label = own[0][1] if len({name for _, name in own}) == 1 else " ".join(token.text for token in said)
                self._rows[own] = table.some(rows, label)
            mention.rows[own[0][0]] = self._rows[own]
        names = list({fold(name): name for column, name in keys if column is keys[0][0]}.values())
        mention.candidates = names if len(names) > 1 else []
        return mention

    def _is_firm(self, match: NameMatch[tuple[Column, str]], said: list[Token]) -> bool:
        if match.fit == "weak":
            return False
        looks_like_a_name = said[0].text[0].isupper() and match.first > 0
        if match.fit == "full":
            return (
                looks_like_a_name
                or len(said) > 1
                or said[0].text == match.keys[0][1].title()
                or not _is_common(said[0])
            )
        if all(self._vocabulary.knows(token.key) or token.key in FUNCTION_WORDS for token in said):
            return False
        return looks_like_a_name or not all(_is_common(token) or token.key in _ORDINARY for token in said)

    def dated(self, first: int, last: int, written: WrittenDate) -> Mention:
        mention, asked = Mention(first, last, date=written), written.parts()
        for table in self._tables:
            for timeline in table.timelines:
                key = (timeline, *asked.items())
                if key not in self._rows and (positions := timeline.matching(written)) is not None:
                    rows = (row for position in positions for row in timeline.periods[position][1])
                    self._rows[key] = table.some(rows, "")
                if key in self._rows:
                    mention.rows[timeline] = self._rows[key]
            mention.columns += [
                column
                for column in table.dated_measures
                if column.heading_date
                and comparable(asked, heading := column.heading_date.parts())
                and agrees(asked, heading)
            ] or [
                column
                for column in table.dated_measures
                if column.heading_date and written.year and column.heading_date.parts() == {"year": written.year}
            ]
        return mention

    def during(self, first: int, last: int, since: date, until: date) -> Mention | None:
        mention = Mention(first, last, firm=False)
        for table in self._tables:
            for timeline in table.timelines:
                days = ((timeline.day(found[0]), found) for _, found in timeline.periods)
                rows = [row for day, found in days if day and since <= day <= until for row in found]
                mention.rows |= {timeline: table.some(rows, "")} if rows else {}
        return mention if mention.rows else None

    def _keyed(self, tokens: Sequence[Token], position: int) -> Mention | None:
        """ "#50423", "store 12", "5-star"."""
        word = tokens[position].key
        is_ordinal = word in ORDINALS or _ORDINAL.fullmatch(word) is not None
        digits = str(ORDINALS.get(word) or CARDINALS.get(word) or (word[:-2] if is_ordinal else word))
        if not (digits.isascii() and digits.isdigit() and len(digits) < 19):
            return None
        opening = _start_of_list(tokens, position)
        before = tokens[opening - 1].key if opening else ""
        after = [token.key for token in tokens[position + 1 : position + 3]]
        hyphened = after[1] if len(after) == 2 and after[0] == "-" else after[0] if after and is_ordinal else ""
        mention = Mention(position, position)
        for column in self._numbering:
            named = self._vocabulary.scores([before, hyphened] if before and hyphened else [before or hyphened or "-"])
            is_id = (
                before == "#" or (len(digits) > 3 and "id" in column.words) or (len(tokens) == 1 and column.index == 0)
            )
            is_id |= before in listed("before_a_number_that_names") and column.index == 0
            if (column in named or is_id or hyphened == "star") and (rows := _rows_with(column, Decimal(digits))):
                mention.rows[column] = column.table.some(rows, f"{column.name} {digits}")
        return mention if mention.rows else None


def _ranks_in_time(tokens: Sequence[Token], first: int, last: int) -> bool:
    """ "Q3 was the first quarter to pass it" does not speak of Q1."""
    opening = [token.key for token in tokens[max(first - 2, 0) : first]]
    is_predicate = opening[:1] in (["was"], ["is"]) and opening[1:] in (["the"], ["our"], ["your"], ["its"])
    return is_predicate and tokens[first].key in ORDINALS and last + 1 < len(tokens) and tokens[last + 1].is_word


def _rows_with(column: Column, value: Decimal) -> list[int]:
    return column.rows_with(int(value)) or column.rows_with(str(value))


def _is_common(token: Token) -> bool:
    return token.key in CUES or token.key in listed("labels_that_are_also_words")


def _digits_agree(said: list[Token], name: str, fit: str) -> bool:
    """Digits belong to a name only in its own order: "2 tents" is no "Ridge 2 Tent", and "3-1" is no "1-3"."""
    if not any(token.key[0].isdigit() for token in said):
        return True
    spelled, known = [token.key.replace(",", "") for token in said], [key.replace(",", "") for key in word_keys(name)]
    if fit == "full":
        return [word for word in spelled if word[0].isdigit()] == [word for word in known if word[0].isdigit()] and (
            spelled[0][0].isdigit() == known[0][0].isdigit()
        )
    return spelled == known[: len(spelled)] or not (said[0].key[0].isdigit() or said[-1].key[0].isdigit())


def _start_of_list(tokens: Sequence[Token], position: int) -> int:
    """Of the numbers in "stores 2, 5, and 7"."""
    start = position
    for n in range(position - 1, -1, -1):
        if tokens[n].key.isdigit() and n < start - 1:
            start = n
        elif tokens[n].key not in (",", "and", "or", "-", "–", "to"):
            break
    return start
