"""Periods as people ask about them: "last month", "since May", "Q3 last year", "the past 90 days"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import NamedTuple

from groundrule import specs
from groundrule.calendar import Calendar
from groundrule.text import period_meanings as meanings
from groundrule.text.calendar_units import DAYS_IN, MONTHS_IN
from groundrule.text.dates import WrittenDate, find_dates
from groundrule.text.number_words import CARDINALS
from groundrule.text.period_meanings import DayRange, Meaning
from groundrule.text.words import any_of

__all__ = ["DayRange", "Period", "find_periods"]

_LISTS = specs.words("periods")
_UNITS = {word: unit for unit, words in _LISTS["units"].items() for word in words.split()}
_STEPS: dict[str, int] = _LISTS["steps"]
_BOUNDS = {phrase: bound for bound, phrases in _LISTS["bounds"].items() for phrase in phrases}
_LOOK_BACK = 48


@dataclass(frozen=True, slots=True)
class Period:
    start: int
    end: int
    key: str
    """Equal for equal meanings, whatever the day: "Q3" and "third quarter"."""
    relative: bool
    """Which days it means depends on when it was said. So it is for "July", which has no year."""
    readings: tuple[DayRange, ...]
    """Every defensible one, the likeliest first. Empty if it lacks the `today` it needs, or no calendar settles it."""
    doubtful: bool = False
    """It may be no period at all ("shipped 2000"), or mean other days than these ("the previous month")."""

    @property
    def first(self) -> date | None:
        """None if the period is open at this end, or has no reading."""
        return self.readings[0].first if self.readings else None

    @property
    def last(self) -> date | None:
        return self.readings[0].last if self.readings else None


class _Phrase(NamedTuple):
    start: int
    end: int
    meaning: Meaning


_any_of = partial(any_of, space="[ -]")


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.ASCII)


_UNIT = rf"(?:(?P<basis>fiscal|financial|calendar)[ -])?(?P<unit>{_any_of(_UNITS)}|fy)\b"
_NUMBER = _any_of(CARDINALS)
_COUNT = rf"(?P<count>\d{{1,4}}|(?:{_NUMBER})(?:[ -](?:{_NUMBER}))?|{_any_of(_LISTS['vague_counts'])}|an?)"
_FORMS = {
    "day": rf"(?P<name>{_any_of(_LISTS['days'])})\b",
    "before last": rf"{_UNIT} (?P<name>before last|after next)\b(?! (?:{_any_of(_UNITS)})\b)",
    "to date": rf"(?:(?:this|current) )?{_UNIT}[ -]to[ -]date\b",
    "stepped": rf"(?:(?P<the>the|this) )?(?P<step>{_any_of(_STEPS)}) (?:{_COUNT}[ -]?)?"
    rf"(?P<complete>(?:full|complete|completed|whole) )?(?:(?P<working>business|working|trading) )?{_UNIT}",
    "ago": rf"{_COUNT} {_UNIT} (?:ago|(?P<ahead>from (?:now|today)))\b",
    "ahead": rf"(?P<ahead>in) {_COUNT} {_UNIT}(?! (?:ago|from|or|of)\b)",
    "short": rf"(?P<name>{_any_of([*_LISTS['to_date'], *_LISTS['trailing_year'], *_LISTS['vague']])})\b",
}
_PATTERNS = {name: _pattern(form) for name, form in _FORMS.items()}
_ANY_FORM = _pattern(r"\b(?:" + "|".join(re.sub(r"\?P<\w+>", "?:", form) for form in _FORMS.values()) + ")")
_WORTH_A_LOOK = frozenset(
    [*_UNITS, "fy", *_LISTS["to_date"], *_LISTS["trailing_year"], *_LISTS["vague"]]
    + [phrase.split()[-1] for phrase in _LISTS["days"]]
)
_STEP_BEFORE = _pattern(r"\b(?:this past|(?P<step>this|last|next)) $")
_NOT_ONE_TIME = _pattern(r"\b(?:every|each|per) $")
_SAME = _pattern(r"\b(?:(?:the )?same (?:\w+ )?|this (?:time|point) )(?:as |of |in |from )?$")
_PART = _pattern(
    rf"\b(?:the )?(?:(?P<edge>start|beginning|end|close) of |(?P<rest>rest|remainder|middle) of "
    r"|(?P<nth>[12]\d|3[01]|[1-9])(?:st|nd|rd|th) (?:day )?of "
    rf"|(?P<vague>early|mid|late)[ -]"
    rf"|(?P<side>first|last|final|second) (?:{_COUNT} )?(?P<unit>half|{_any_of(_UNITS)}) (?:of|in) )(?:the )?$"
)
_SEASON = _pattern(r"\b(?:spring|summer|autumn|fall|winter|christmas|easter|friday|week \d+)(?: of| in|,)? $")
_BOUND = _pattern(rf"\b(?P<bound>{_any_of(_BOUNDS)})[ -](?:the )?$")
_USED_UP = _pattern(r"\b(?:go|went|gone|get|got|burn|burned|burnt|put|come|came) through $")
_OPEN_AFTER = _pattern(rf" (?:(?P<onward>{_any_of(_LISTS['onward'])}|on(?=[.,;?!]|$))|{_any_of(_LISTS['backward'])})\b")
_OPENS_A_RANGE = _pattern(r"\b(?:(?P<between>between)|from) (?:the )?$")
_DAY_BEFORE = _pattern(
    r"(?<![\w.,:/$€£-])(?P<written>(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?)"
    rf"(?P<link>,| (?:and|{_any_of(_LISTS['range_links'])})) (?:the )?$"
)
_THE_YEAR = _pattern(r"(?<= of )the (year|month|quarter|week)\b(?! (?:of|before|after|\d))")
_SLASHED = re.compile(r"(\d\d?)[/.](\d\d?)[/.]\d{4}")


def find_periods(text: str, today: date | None, calendar: Calendar) -> list[Period]:
    """In order, and not overlapping. A range, as in "from May to July", is one period."""
    phrases = _apart([*_relative_phrases(text), *_named_phrases(text)])
    if not phrases:
        return []
    phrases = _with_shared_years(_with_their_years(phrases, text), text)
    phrases = _ranges([_widened(phrase, text, floor) for phrase, floor in _with_floors(phrases)], text)
    phrases = [_bounded(phrase, text, floor) for phrase, floor in _with_floors(phrases)]
    years = [phrase.meaning for phrase in phrases if phrase.meaning.is_year][:4]
    return [_resolved(phrase, years, today, calendar) for phrase in _apart(phrases)]


def _resolved(phrase: _Phrase, years: list[Meaning], today: date | None, calendar: Calendar) -> Period:
    meaning, readings = phrase.meaning, []
    # In "How did 2024 go, and March above all?", March may be that year's.
    for sense in (meaning, *(meanings.within(meaning, year) for year in years if meaning.lacks_year)):
        if today or not sense.relative:
            with suppress(ValueError, OverflowError):  # beyond the years that a date can hold
                readings += sense.readings(today or date.min, calendar)
    return Period(
        phrase.start, phrase.end, meaning.key, meaning.relative, (*dict.fromkeys(readings),), meaning.doubtful
    )


def _apart(phrases: list[_Phrase]) -> list[_Phrase]:
    kept: list[_Phrase] = []
    for phrase in sorted(phrases, key=lambda phrase: (phrase.start, -phrase.end)):
        if not kept or phrase.start >= kept[-1].end:
            kept.append(phrase)
    return kept


def _with_floors(phrases: list[_Phrase]) -> Iterator[tuple[_Phrase, int]]:
    """Each with the place back to which the words before it are its own."""
    for before, phrase in zip([None, *phrases], phrases, strict=False):
        yield phrase, max(before.end if before else 0, phrase.start - _LOOK_BACK)


def _count(words: str) -> int | None:
    if words.isdigit():
        return int(words)
    return 1 if words in ("a", "an") else sum(CARDINALS.get(word, 0) for word in re.split("[ -]", words)) or None


def _relative_phrases(text: str) -> Iterator[_Phrase]:
    if _WORTH_A_LOOK.isdisjoint(re.findall("[a-z]+", text.lower())):
        return
    for found in _ANY_FORM.finditer(text):
        form, match = next(
            (form, m) for form, pattern in _PATTERNS.items() if (m := pattern.match(text, found.start()))
        )
        given = {name: value.lower() for name, value in match.groupdict().items() if value}
        # "The last week of March" is read along with March.
        if not (given.get("step") == "last" and re.match(r" of\b", text[match.end() : match.end() + 4])):
            yield _Phrase(match.start(), match.end(), _relative_meaning(form, given))
    for match in _THE_YEAR.finditer(text):
        if _PART.search(text, max(0, match.start() - _LOOK_BACK), match.start()) or text.endswith(
            "quarter of ", 0, match.start()
        ):
            yield _Phrase(match.start(), match.end(), meanings.stepped(match[1].lower(), 0))


def _relative_meaning(form: str, given: dict[str, str]) -> Meaning:
    name = given.get("name", "").replace("-", " ")
    if form == "day":
        return meanings.stepped("day", _LISTS["days"][name])
    if form == "short":
        if name in _LISTS["to_date"]:
            return meanings.to_date(_LISTS["to_date"][name], "fiscal" if name == "fytd" else "")
        return meanings.rolling("month", -12) if name in _LISTS["trailing_year"] else Meaning("recently")
    unit = _UNITS.get(given["unit"], "year")
    basis = "fiscal" if given["unit"] == "fy" else given.get("basis", "").replace("financial", "fiscal")
    basis = basis if unit in ("year", "quarter") else ""
    count = _count(given.get("count", "1"))
    step = _STEPS.get(given.get("step", ""), {"before last": -2, "after next": 2}.get(name, 0))
    if unit == "hour" and count and count % 24 == 0:
        unit, count = "day", count // 24
    on_the_calendar = unit in DAYS_IN or unit in MONTHS_IN or (unit == "weekend" and "count" not in given)
    if not count or not on_the_calendar or "working" in given:
        return Meaning(f"{form} {step:+} {count or 'some'} {given.get('working', '')}{unit}")
    if form == "to date":
        return meanings.to_date(unit, basis) if unit != "weekend" else meanings.stepped(unit, 0)
    if form in ("ago", "ahead"):
        # "Delivered in 3 days" is a length of time, not a date.
        distant = meanings.ago(unit, -count if "ahead" in given else count)
        return replace(distant, doubtful=distant.doubtful or form == "ahead")
    meaning = _stepped_meaning(unit, step, count, basis, given)
    return replace(meaning, doubtful=given.get("step") in _LISTS["steps_from_something_else"])


def _stepped_meaning(unit: str, step: int, count: int, basis: str, given: dict[str, str]) -> Meaning:
    whole = "complete" in given or "basis" in given
    rolls = given.get("step") in _LISTS["rolling_steps"] or ("the" in given and given.get("step") in ("last", "next"))
    if step == 0 or unit == "weekend" or (count == 1 and (whole or basis or not (rolls or "count" in given))):
        return meanings.stepped(unit, step, basis)
    return meanings.rolling(unit, step * count, "complete" in given)


def _named_phrases(text: str) -> Iterator[_Phrase]:
    dates = [written for written in find_dates(text) if written.parts().keys() != {"hour"}]
    for written, following in zip(dates, [*dates[1:], None], strict=False):
        said, floor = text[written.start : written.end], max(0, written.start - _LOOK_BACK)
        if written.weekday is not None:
            dated = following and following.day and following.start - written.end <= 2
            if dated or said.lower().endswith("days") or _NOT_ONE_TIME.search(text, floor, written.start):
                continue
        step = None if written.year else _STEP_BEFORE.search(text, floor, written.start)
        if step:
            yield _Phrase(step.start(), written.end, meanings.named(written, _STEPS[(step["step"] or "last").lower()]))
        else:
            yield from _earlier_days(written, text) if said[0].isdigit() else ()
            yield _Phrase(written.start, written.end, _named_meaning(written, said))


def _earlier_days(written: WrittenDate, text: str) -> Iterator[_Phrase]:
    """In "1 to 10 June" and "3, 4 and 5 June", the month is written once."""
    start, day = written.start, written.day
    while day and written.month and (bare := _DAY_BEFORE.search(text, max(0, start - _LOOK_BACK), start)):
        if int(bare["day"]) >= day or (bare["link"] == "," and start == written.start):
            return
        start, day = bare.start(), int(bare["day"])
        yield _Phrase(start, bare.end("written"), meanings.named(replace(written, day=day)))


def _named_meaning(written: WrittenDate, said: str) -> Meaning:
    if written.year and written.parts().keys() == {"year"} and not written.fiscal and not said.isdigit():
        if slashed := _SLASHED.fullmatch(said):
            one, other = int(slashed[1]), int(slashed[2])
            both = [meanings.named(replace(written, month=m, day=d)) for m, d in ((one, other), (other, one))]
            return Meaning(said, lambda *now: [days for way in both for days in way.readings(*now)], relative=False)
        if said[-1] in "sS":
            return meanings.joined(meanings.named(written), meanings.named(replace(written, year=written.year + 9)))
        return Meaning(f"season {written.year}", relative=False)
    alone = written.weekday is not None or (written.day is not None and written.month is None)
    return meanings.named(replace(written, doubtful=written.doubtful or alone))


def _gap(before: _Phrase, after: _Phrase, text: str) -> str:
    return text[before.end : after.start].strip().lower() if after.start - before.end < 24 else "\n"


def _with_their_years(phrases: list[_Phrase], text: str) -> list[_Phrase]:
    """Joins "Q3" to "last year", and "Tuesday" to "last week", in either order."""
    kept = phrases[:1]
    for phrase in phrases[1:]:
        gap = _gap(kept[-1], phrase, text)
        pairs = [(kept[-1].meaning, phrase.meaning)] if gap in ("", "of", "in") else []
        pairs += [(phrase.meaning, kept[-1].meaning)] if gap in ("", "'s", "’s") else []
        for inner, outer in pairs:
            weekday = inner.written and inner.written.weekday is not None
            if (inner.lacks_year and outer.is_year) or (weekday and outer.key.startswith("week")):
                kept[-1] = _Phrase(kept[-1].start, phrase.end, meanings.within(inner, outer))
                break
        else:
            kept.append(phrase)
    return kept


def _with_shared_years(phrases: list[_Phrase], text: str) -> list[_Phrase]:
    """In "Q1 and Q2 2025" and "May to July 2025", the year is written once."""
    for place in reversed(range(len(phrases) - 1)):
        before, after = phrases[place], phrases[place + 1]
        early, late = before.meaning.written, after.meaning.written
        linked = _gap(before, after, text) in (*_LISTS["list_links"], *_LISTS["range_links"])
        if linked and early and late and late.year and before.meaning.lacks_year and not after.meaning.is_year:
            wraps = (early.month or early.quarter or 0) > (late.month or late.quarter or 12)
            if not wraps:
                phrases[place] = before._replace(meaning=meanings.named(replace(early, year=late.year)))
    return phrases


def _widened(phrase: _Phrase, text: str, floor: int) -> _Phrase:
    """With the words before it that pick out a part: "the end of", "the first half of", "the same week"."""
    whole = phrase.meaning
    if vague := _SAME.search(text, floor, phrase.start) or _SEASON.search(text, floor, phrase.start):
        words = vague[0].lower().removeprefix("the ").split()[:2]
        said = " ".join(word for word in words if word not in ("of", "in"))
        return _Phrase(vague.start(), phrase.end, Meaning(f"{said} {whole.key}", relative=whole.relative))
    match = _PART.search(text, floor, phrase.start)
    if match is None:
        return phrase
    given = {name: value.lower() for name, value in match.groupdict().items() if value}
    unit, count = _UNITS.get(given.get("unit", ""), given.get("unit", "")), _count(given.get("count", "1"))
    side = given.get("side")
    if "edge" in given:
        edge = "start of" if given["edge"] in ("start", "beginning") else "end of"
        meaning = meanings.derived(edge, whole, meanings.BOUNDS[edge])
    elif "nth" in given:
        meaning = meanings.within(meanings.named(WrittenDate(day=int(given["nth"]))), whole)
    elif unit == "half" and whole.is_year:
        meaning = meanings.within(meanings.named(WrittenDate(half=1 if side == "first" else 2)), whole)
    elif count and side != "second" and unit != "half" and (unit in DAYS_IN or unit in MONTHS_IN):
        meaning = meanings.part(whole, unit, count if side == "first" else -count)
    else:
        meaning = Meaning(f"{' '.join(given.values())} of {whole.key}", relative=whole.relative or "rest" in given)
    return _Phrase(match.start(), phrase.end, meaning)


def _ranges(phrases: list[_Phrase], text: str) -> list[_Phrase]:
    kept: list[_Phrase] = []
    floor, may_join = 0, False
    for phrase, own_floor in _with_floors(phrases):
        if may_join:
            before = kept[-1]
            opening = _OPENS_A_RANGE.search(text, floor, before.start)
            gap = _gap(before, phrase, text).removesuffix(" the")
            if gap in _LISTS["range_links"] or (gap == "and" and opening and opening["between"]):
                start = opening.start() if opening else before.start
                kept[-1], may_join = _Phrase(start, phrase.end, meanings.joined(before.meaning, phrase.meaning)), False
                continue
        kept.append(phrase)
        floor, may_join = own_floor, True
    return kept


def _bounded(phrase: _Phrase, text: str, floor: int) -> _Phrase:
    """With the words that leave one end open: "since", "before", "or later"."""
    start, end, whole = phrase
    if _USED_UP.search(text, floor, start):
        return phrase._replace(meaning=replace(whole, doubtful=True))
    if before := _BOUND.search(text, floor, start):
        start, bound = before.start(), _BOUNDS[before["bound"].lower().replace("-", " ")]
    elif after := _OPEN_AFTER.match(text, end):
        end, bound = after.end(), "since" if after["onward"] else "until"
    else:
        return phrase
    meaning = meanings.derived(bound, whole, meanings.BOUNDS[bound])
    # "Since Monday" is surely a time, though "Monday" alone may not be.
    return _Phrase(start, end, replace(meaning, doubtful=whole.doubtful and not whole.written))
