"""Figures as people write them: "$87.6K", "−6.5%", "nearly a third", "doubled", "twenty-one", "2h 15m"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import Literal, TypeAlias

from groundrule import specs
from groundrule.errors import UsageError
from groundrule.text.dates import find_dates
from groundrule.text.number_words import NUMBER_WORD_OPENERS, read_number_words
from groundrule.text.units import UNITS, Unit
from groundrule.text.words import any_of

Kind: TypeAlias = Literal["plain", "money", "percent", "points", "multiple", "fraction", "ordinal"]
Hedge: TypeAlias = Literal["about", "nearly", "just_over", "over", "at_least", "under", "at_most"]
Link: TypeAlias = Literal["dash", "to", "between", "of", "versus"]

MAX_DIGITS = 40

_LISTS = specs.words("figures")
_SCALES = {word: Decimal(10) ** power for word, power in _LISTS["scales"].items()}
_HEDGES: dict[str, Hedge] = {phrase: hedge for hedge, phrases in _LISTS["hedges"].items() for phrase in phrases}
_HEDGES_AFTER: dict[str, Hedge] = {
    phrase: hedge for hedge, phrases in _LISTS["hedges_after"].items() for phrase in phrases
}
_OPPOSITE_HEDGES: dict[Hedge | None, Hedge] = {"over": "under", "at_least": "at_most", "nearly": "just_over"}


@dataclass(slots=True)
class Figure:
    start: int
    end: int
    """The span holds the sign, currency, scale and percent mark, and neither the hedge nor the unit."""
    value: Decimal
    """With its scale applied. A percentage keeps its written size, and a fraction is below 1."""
    step: Decimal
    """The size of the last digit written: 100 for "87.6K"."""
    kind: Kind = "plain"
    hedge: Hedge | None = None
    lead: int = 0
    """Where the hedge starts; `start` if there is none."""
    scale: Decimal = Decimal(1)
    currency: str | None = None
    unit: Unit | None = None
    unit_end: int = 0
    """Where the unit ends; `end` if there is none."""
    spelled: bool = False
    signed: bool = False
    bracketed: bool = False
    """Alone in brackets, which accountants read as negative and others as an aside."""
    maybe_year: bool = False
    link: Link | None = None
    """How it is joined to the next figure: "16–19%", "9 of 14"."""

    @property
    def is_bound(self) -> bool:
        return self.hedge in ("over", "at_least", "under", "at_most")

    @property
    def is_lower_bound(self) -> bool:
        return self.hedge in ("over", "at_least")


_CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[€£¥₹₩₽₺]|(?:{any_of(_LISTS['currency_codes'])})\s?)"
_SCALE_WORD = any_of(word for word in _SCALES if len(word) > 1)
_SUFFIX = re.compile(
    rf"(?:(?P<letter>[kKMBmb])\b(?!/s)|[ \xa0-]?(?P<scale>(?ai:{_SCALE_WORD}))\b)?"
    rf"(?:(?P<ordinal>st|nd|rd|th)\b"
    rf"|[ \xa0-]?(?P<points>(?ai:{any_of(_LISTS['points'])}|(?P<basis>{any_of(_LISTS['basis_points'])})))\b"
    rf"|[ \xa0\u202f]?(?P<percent>%|(?ai:per ?cent\b|pct\b))"
    rf"|(?P<multiple>[xX]\b| ?×(?! ?[\d$])|-?fold\b| times\b(?= (?:{any_of(_LISTS['after_times'])})\b|(?: \w+)'s))"
    rf"|[ \xa0]?(?P<currency>[€£](?!\d)|(?:{any_of(_LISTS['currency_codes'] + _LISTS['currency_words'])})\b))?"
)
_UNIT = re.compile(rf"[ \xa0-]?(?:(?:more|fewer|extra) )?(?P<unit>(?ai:{any_of(UNITS)}))(?![^\W\d])")
_HEDGE = re.compile(rf"(?:(?<!\w)|(?=\W))({any_of(_HEDGES)})(?: (?:a|an|the))?\s*$", re.IGNORECASE)
_HEDGE_AFTER = re.compile(rf"(?:(?: [a-z]+)? (?=or |and ))?({any_of(_HEDGES_AFTER)})(?![\w$])(?! than)")
_HEDGE_ENDINGS = tuple({phrase.split()[-1] for phrase in _HEDGES} | {" a", " an", " the"})
_AFTER_ID = re.compile(r"(?:[^\W\d]-|\b[nN]o\. ?|#)$")
_NO_ID_PREFIXES = ("top-", "bottom-", "sub-", "under-", "over-", "-of-", "-for-", "-to-", "-in-")
_LINKS: dict[str, Link] = {gap: link for link, gaps in _LISTS["links"].items() for gap in gaps}


@cache
def marks(locale: str) -> tuple[str, str]:
    """The marks that group digits and start decimals."""
    if locale == "en_US":  # spares most callers the import
        return ",", "."
    from babel import Locale, UnknownLocaleError, numbers

    try:
        parsed = Locale.parse(locale.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise UsageError(f"Unknown locale {locale!r}; use a name such as 'en_US' or 'de_DE'.") from None
    return numbers.get_group_symbol(parsed), numbers.get_decimal_symbol(parsed)


@cache
def _starts(locale: str) -> re.Pattern[str]:
    group, point = marks(locale)
    groups = "[ \xa0\u202f\u2009]" if group.isspace() else f"[{re.escape(group)}\u202f\u2009]"
    point = re.escape(point)
    return re.compile(
        rf"(?:(?<![\w%)])(?P<sign>[-+−–]))?(?:(?<![A-Za-z])(?P<currency>{_CURRENCY}) ?(?P<inner_sign>[-−])?|(?<!\w))"
        rf"(?P<digits>(?:[0-9]{{1,3}}(?:{groups}[0-9]{{2,3}}){{0,12}}{groups}[0-9]{{3}}(?![0-9])|[0-9]+)"
        rf"(?:{point}[0-9]+)?|{point}[0-9]+)"
        rf"(?P<tail>(?:[.:][0-9]+)*)|\b(?P<word>[A-Za-z]+)|(?P<vulgar>[½⅓⅔¼¾])"
    )


def find_figures(text: str, locale: str = "en_US", skip: Iterable[tuple[int, int]] | None = None) -> list[Figure]:
    """In order. `skip` holds the spans that are no figures; left out, it is the text's dates."""
    years = set()
    if skip is None:
        dates = find_dates(text)
        skip = [(date.start, date.end) for date in dates if not date.doubtful]
        years = {date.start for date in dates if date.doubtful}
    skipped = sorted(skip, reverse=True)
    figures: list[Figure] = []
    for match in _starts(locale).finditer(text):
        if match["word"] and match["word"].lower() not in NUMBER_WORD_OPENERS:
            continue
        while skipped and skipped[-1][1] <= match.start():
            skipped.pop()
        if (skipped and skipped[-1][0] < match.end()) or (figures and match.end() <= figures[-1].end):
            continue
        figure = _from_digits(match, locale) if match["digits"] else _from_words(match)
        if figure is not None:
            figure.maybe_year = figure.start in years and figure.kind == "plain"
            _add(figures, figure, text)
    for first, second in pairwise(figures):
        _join(first, second, text)
    return figures


def _from_digits(match: re.Match[str], locale: str) -> Figure | None:
    text, start = match.string, match.start()
    if len(match["digits"]) > MAX_DIGITS or _is_inside_an_id(text, start):
        return None
    if match["tail"]:
        return _from_clock(match)
    point = marks(locale)[1]
    value = Decimal(
        "".join("." if mark == point else mark for mark in match["digits"] if mark.isdigit() or mark == point)
    )
    sign = match["sign"] or match["inner_sign"]
    if sign == "–" and text[max(0, start - 2) : start].rstrip()[-1:].isdigit():
        sign, start = None, start + 1
    figure = Figure(start, match.end(), value, Decimal(1).scaleb(int(value.as_tuple().exponent)), signed=bool(sign))
    if sign and sign != "+":
        figure.value = -value
    if match["currency"]:
        figure.kind, figure.currency = "money", match["currency"].strip()
    _read_suffix(figure, text)
    return None if text[figure.unit_end : figure.unit_end + 1].isalpha() else figure


def _is_inside_an_id(text: str, start: int) -> bool:
    before = text[max(0, start - 8) : start]
    return _AFTER_ID.search(before) is not None and not before.lower().endswith(_NO_ID_PREFIXES)


def _from_clock(match: re.Match[str]) -> Figure | None:
    """A duration such as 8:29.79, in seconds. Versions such as 3.10.1 are no figures."""
    if not re.fullmatch(r"\d{1,3}(?::[0-5]\d){1,2}(?:\.\d{1,6})?", match[0]):
        return None
    fields = [Decimal(field) for field in match[0].split(":")]
    seconds = sum((field * 60**place for place, field in enumerate(reversed(fields))), Decimal(0))
    step = Decimal(1).scaleb(int(fields[-1].as_tuple().exponent))
    return Figure(match.start(), match.end(), seconds, step, unit=UNITS["seconds"], unit_end=match.end())


def _from_words(match: re.Match[str]) -> Figure | None:
    spelled = read_number_words(match.string, match.start())
    if spelled is None:
        return None
    figure = Figure(match.start(), spelled.end, spelled.value, spelled.step, spelled.kind, spelled=True)
    figure.unit_end = figure.end
    if spelled.kind == "plain":
        _read_suffix(figure, match.string)
    return figure


def _read_suffix(figure: Figure, text: str) -> None:
    suffix = _SUFFIX.match(text, figure.end)
    assert suffix is not None
    # "15m" is minutes or metres as often as millions, unless it is money or has decimals.
    if suffix["letter"] != "m" or figure.kind == "money" or figure.step < 1:
        figure.end = suffix.end()
        if word := suffix["letter"] or suffix["scale"]:
            figure.scale = _SCALES[word.lower()]
            figure.value *= figure.scale
            figure.step *= figure.scale
        if suffix["basis"]:
            figure.scale = Decimal("0.01")
            figure.value, figure.step = figure.value * figure.scale, figure.step * figure.scale
        if suffix["currency"]:
            figure.kind, figure.currency = "money", suffix["currency"]
        kinds: tuple[Kind, ...] = ("ordinal", "points", "percent", "multiple")
        figure.kind = next((kind for kind in kinds if suffix[kind]), figure.kind)
    figure.unit_end = figure.end
    if figure.kind == "plain" and (unit := _UNIT.match(text, figure.end)):
        word = unit["unit"].lower()
        # A lone capital makes a name ("5G", "3D"), except for litres.
        if len(word) > 1 or unit["unit"] in (word, "L"):
            figure.unit, figure.unit_end = UNITS[word], unit.end()


def _add(figures: list[Figure], figure: Figure, text: str) -> None:
    """Append a figure with its hedge, or fold it into the one before, as the minutes of "2h 15m"."""
    if figures and (whole := _as_one_duration(figures[-1], figure, text)):
        figures[-1] = whole
        return
    figure.lead = figure.start
    window = max(figures[-1].end if figures else 0, figure.start - 28)
    if text[window : figure.start].rstrip().lower().endswith(_HEDGE_ENDINGS) and (
        hedge := _HEDGE.search(text, window, figure.start)
    ):
        figure.hedge, figure.lead = _HEDGES.get(hedge[1].lower()), hedge.start()
        if figure.is_bound and figures and figures[-1].kind != "plain" and hedge.start() - figures[-1].unit_end < 2:
            # "11% above the 500 of last year" compares, and bounds nothing.
            figure.hedge, figure.lead = None, figure.start
    elif hedge := _HEDGE_AFTER.match(text, figure.end):
        figure.hedge = _HEDGES_AFTER[hedge[1]]
    if figure.kind == "multiple" and figure.spelled and figure.value < 1:  # "More than halved" is below a half.
        figure.hedge = _OPPOSITE_HEDGES.get(figure.hedge, figure.hedge)
    figure.bracketed = text[figure.start - 1 : figure.start] == "(" and text[figure.end : figure.end + 1] == ")"
    figures.append(figure)


def _as_one_duration(first: Figure, second: Figure, text: str) -> Figure | None:
    if first.unit is UNITS["m"] and second.unit is UNITS["s"]:
        first = replace(first, unit=UNITS["minutes"])
    if not (first.unit and first.unit.dimension == "time" and second.unit):
        return None
    small = UNITS["minutes"] if second.unit is UNITS["m"] else second.unit
    if small.dimension != "time" or text[first.unit_end : second.start] not in ("", " ", " and "):
        return None
    ratio = first.unit.size / small.size
    if not second.value < ratio <= 60:
        return None
    value = first.value * ratio + second.value
    return replace(first, end=second.unit_end, unit_end=second.unit_end, value=value, step=second.step, unit=small)


def _join(first: Figure, second: Figure, text: str) -> None:
    """Link neighbours, and share what a range writes once: the "$" and "K" of "$235–240K"."""
    gap = text[first.unit_end : second.lead].strip().lower() if second.lead - first.unit_end < 16 else ""
    first.link = _LINKS.get(gap)
    if gap == "and" and text[max(0, first.lead - 8) : first.lead].lower() == "between ":
        first.link = "between"
    moved_by = first.link == "to" and text[max(0, first.lead - 3) : first.lead].lower() == "by "
    if moved_by or first.link not in ("dash", "to", "between") or "ordinal" in (first.kind, second.kind):
        return
    if first.kind == "plain" and first.unit is None and first.end == first.unit_end:
        if second.kind != "money" or first.link == "dash":
            first.kind, first.currency = second.kind, second.currency
        first.unit = second.unit
    elif first.kind == "money" and second.kind == "plain" and first.link == "dash":
        second.kind, second.currency = "money", first.currency
    if first.scale == 1 and first.kind == second.kind and first.value * second.scale <= second.value * 2:
        first.scale = second.scale
        first.value *= second.scale
        first.step *= second.scale
