"""The errors that can be planted. Each is one small change that makes a true answer false."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from random import Random

from groundrule import specs
from groundrule.evaluation.prove.answer_index import AnswerIndex
from groundrule.grader.report import Claim
from groundrule.text.dates import WrittenDate, find_dates
from groundrule.text.figures import Figure
from groundrule.text.rewriting import rewrite
from groundrule.text.words import any_of

_TRIES = 20
_HEDGE_SLACK = Decimal("0.2")
"""How far off a figure must be before "about" stops covering it."""

_WORDS, _DATES = specs.words("evaluation"), specs.words("dates")


@dataclass(frozen=True)
class Plant:
    start: int
    end: int
    text: str

    def put_in(self, answer: str) -> str:
        return answer[: self.start] + self.text + answer[self.end :]


def changed_digits(index: AnswerIndex, random: Random) -> Iterator[Plant]:
    return _other_values(index, random, _with_one_digit_changed)


def random_figures(index: AnswerIndex, random: Random) -> Iterator[Plant]:
    return _other_values(index, random, _of_the_same_size)


def swapped_names(index: AnswerIndex, random: Random) -> Iterator[Plant]:
    for passage in index.passages:
        named = index.names_in(passage) if passage.claims else []
        said = {mention.name for mention in named}
        for mention in named:
            columns = (column for column in index.labels.values() if mention.name in column)
            column = next((each for each in columns if index.cites(passage, each[mention.name])), {})
            others = (name for name in random.sample(list(column), min(len(column), _TRIES)) if name not in said)
            wrong = (name for name in others if not index.holds_as_well(passage, column[mention.name], column[name]))
            if other := next(wrong, None):
                yield Plant(mention.start, mention.end, other)


def flipped_directions(index: AnswerIndex, random: Random) -> Iterator[Plant]:
    """Found from a word list and not from the report, so a comparison that the grader never read counts against it."""
    for passage in index.passages:
        named = index.names_in(passage)
        for match in _DIRECTION.finditer(index.text, passage.start, passage.end) if passage.claims or named else ():
            in_a_name = any(name.start <= match.start() < name.end for name in named)
            if not in_a_name and (opposite := _OPPOSITES.get(match[0].lower())):
                yield Plant(*match.span(), _cased_like(match[0], opposite))
    for figure, claim in index.figures:
        if claim and figure.signed and figure.value and index.answer[figure.start] in "+-−":
            yield Plant(figure.start, figure.start + 1, "-" if figure.value > 0 else "+")


def shifted_periods(index: AnswerIndex, random: Random) -> Iterator[Plant]:
    for passage in (passage for passage in index.passages if passage.claims):
        for match in _RELATIVE.finditer(index.text, passage.start, passage.end):
            yield Plant(*match.span(), _cased_like(match[0], _OTHER_PERIODS[match[0].lower()]))
        for date in find_dates(index.text, passage.start, passage.end):
            shifts = [] if date.doubtful else list(_shifts(index.text, date, random.choice((-1, 1))))
            if shifts:
                part, value, plant = random.choice(shifts)
                rows, others = index.rows_dated(date.parts()), index.rows_dated(date.parts() | {part: value})
                if not index.holds_as_well(passage, rows, others):
                    yield plant


PLANTERS: dict[str, Callable[[AnswerIndex, Random], Iterator[Plant]]] = {
    "digit": changed_digits,
    "name": swapped_names,
    "direction": flipped_directions,
    "period": shifted_periods,
    "random": random_figures,
}


def can_be_changed(figure: Figure, claim: Claim | None) -> bool:
    """Not a bound, as "over 400" may be as true of another figure; nor a word that may be no figure, as "first" is."""
    is_a_count = figure.kind == "plain" and claim is not None and claim.receipt is not None and figure.value > 1
    return claim is not None and not figure.is_bound and (is_a_count or not figure.spelled)


def could_be(written: Figure, other: Figure) -> bool:
    """Whether rounding, or the writer's hedge, covers the gap between them."""
    slack = abs(written.value) * _HEDGE_SLACK if written.hedge else 0
    return abs(written.value - other.value) <= max(max(_significant(written)[1], other.step) / 2, slack)


def _other_values(index: AnswerIndex, random: Random, draw: Callable[[str, Random], str]) -> Iterator[Plant]:
    for figure, claim in index.figures:
        if claim and can_be_changed(figure, claim):
            digits, place = _significant(figure)
            drawn = (Decimal(draw(digits, random)).copy_sign(figure.value) * place for _ in range(_TRIES))
            value = next((value for value in drawn if _is_wrong(value, place, figure, claim)), None)
            if value is not None:
                written = index.answer[figure.start : figure.end]
                shape = replace(figure, bracketed=False) if figure.signed else figure
                yield Plant(figure.start, figure.end, rewrite(written, shape, value, index.locale))


def _significant(figure: Figure) -> tuple[str, Decimal]:
    """Its digits, and the size of the last. The zeros that end "4,300" may be rounding, so they are not among them."""
    digits = str(int(abs(figure.value) / figure.step))
    kept = (digits.rstrip("0") or "0") if figure.step >= figure.scale else digits
    return kept, figure.step * 10 ** (len(digits) - len(kept))


def _with_one_digit_changed(digits: str, random: Random) -> str:
    position = random.randrange(len(digits))
    return f"{digits[:position]}{random.randint(0 if position else 1, 9)}{digits[position + 1 :]}"


def _of_the_same_size(digits: str, random: Random) -> str:
    return str(random.randrange(10 ** (len(digits) - 1), 10 ** len(digits)))


def _is_wrong(value: Decimal, place: Decimal, figure: Figure, claim: Claim) -> bool:
    """Further from the truth than rounding, up or down, or a hedge could excuse."""
    truth = abs(figure.value)
    with suppress(ArithmeticError):
        exact = abs(Decimal(claim.receipt.value)) if claim.receipt and claim.receipt.value else truth
        truth = exact if abs(exact - truth) < place else truth
    slack = truth * _HEDGE_SLACK if figure.hedge else 0
    return value != figure.value and abs(abs(value) - truth) >= max(place, slack)


def _shifts(text: str, date: WrittenDate, by: int) -> Iterator[tuple[str, int, Plant]]:
    """A way to move each part of the date by one: the part, its new value, and the change to the text."""
    parts = date.parts()
    for part, pattern, lowest, highest in _PARTS:
        if part not in parts:
            continue
        now = parts[part]
        moved = now + by if lowest <= now + by <= highest else now - by
        for match in pattern.finditer(text, date.start, date.end):
            if (written := _moved(part, match[0], now, moved)) is not None:
                yield part, moved, Plant(*match.span(), written)
                break


def _moved(part: str, written: str, now: int, moved: int) -> str | None:
    if written.isdecimal():
        return str(moved).zfill(len(written) if written[0] == "0" else 0) if int(written) == now else None
    names, first = (_DATES["months"], 1) if part == "month" else (_DATES["weekdays"], 0)
    spellings, new = names[now - first].split(), names[moved - first].split()
    if written.lower() not in spellings:
        return None
    return _cased_like(written, new[0] if written.lower() == spellings[0] else new[-1])


def _cased_like(written: str, word: str) -> str:
    return word.upper() if written.isupper() else word.capitalize() if written[0].isupper() else word


def _both_ways(pairs: Iterable[str]) -> dict[str, str]:
    halves = [[half.replace("_", " ") for half in pair.split()] for pair in pairs]
    return {one: other for pair in halves for one, other in (pair, reversed(pair))}


_ANYWHERE, _BEFORE_A_FIGURE = _both_ways(_WORDS["opposites"]) | _WORDS["one_way"], _both_ways(_WORDS["before_a_figure"])
_OPPOSITES = _ANYWHERE | _BEFORE_A_FIGURE
_DIRECTION = re.compile(
    rf"\b(?:{any_of(_WORDS['no_direction'])}|{any_of(_ANYWHERE)}"
    rf"|(?:{any_of(_BEFORE_A_FIGURE)})(?= +(?:by|from|on|about|nearly|[$€£]?\d)))\b",
    re.IGNORECASE | re.ASCII,
)
_OTHER_PERIODS = _both_ways(_WORDS["other_periods"])
_RELATIVE = re.compile(rf"\b(?:{any_of(_OTHER_PERIODS)})\b", re.IGNORECASE | re.ASCII)
_PARTS = (
    ("year", re.compile(r"\d{4}"), 1000, 2099),
    ("half", re.compile(r"(?<=[Hh])[12]"), 1, 2),
    ("quarter", re.compile(r"(?<=[Qq])[1-4]"), 1, 4),
    ("month", re.compile(r"[A-Za-z]+|(?<=\d{4}-)\d\d"), 1, 12),
    ("week", re.compile(r"(?<!\d)\d\d?(?!\d)"), 1, 52),
    ("day", re.compile(r"(?<![\d/])(?<!\d{4}-)\d\d?(?![\w/])"), 1, 28),
    ("weekday", re.compile(r"[A-Za-z]+"), 0, 6),
)
