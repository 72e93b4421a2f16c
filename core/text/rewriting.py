"""Writing another value in the format of a figure: "$87.6K" becomes "$91.2K", and "five" becomes "four"."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

from groundrule.text.figures import Figure, marks
from groundrule.text.number_words import CARDINALS, ORDINALS

DIGIT_RUN = re.compile(r"[.,]?[0-9](?:[0-9.,'’ \xa0\u202f\u2009]*[0-9])?")
_SIGN = re.compile(r"[-+−–]")
_CARDINAL_WORDS = {value: word for word, value in CARDINALS.items()}
_ORDINAL_WORDS = {value: word for word, value in ORDINALS.items()}
_WIDE = Context(prec=250, rounding=ROUND_HALF_UP)


def rewrite(written: str, figure: Figure, value: Decimal, locale: str = "en_US") -> str:
    """`written` is the figure's own span, and `value` is in the figure's unit."""
    if figure.spelled:
        return _in_words(written, figure, value, locale)
    runs = list(DIGIT_RUN.finditer(written))
    if len(runs) > 1:
        return _as_duration(written, runs, value, locale)
    digits = runs[0]
    grouped = abs(figure.value) < 1000 * figure.scale or marks(locale)[0] in digits[0] or not digits[0].isascii()
    number = spell(abs(value) / figure.scale, figure.step / figure.scale, locale, grouped)
    before, after = written[: digits.start()], written[digits.end() :]
    if figure.kind == "ordinal":
        after = _ordinal_ending(int(value))
    sign = _SIGN.search(before)
    if value < 0 and (sign or not figure.bracketed):
        before = before if sign and sign[0] != "+" else "-" + _SIGN.sub("", before)
    elif sign:
        before = (
            "+" + _SIGN.sub("", before)
            if sign[0] == "+" or figure.kind in ("percent", "points")
            else _SIGN.sub("", before)
        )
    return before + number + after


def spell(value: Decimal, step: Decimal, locale: str = "en_US", grouped: bool = True) -> str:
    """To the given step, or finer where that would leave fewer than two digits of an inexact value."""
    places = max(0, -int(step.normalize().as_tuple().exponent))
    if value and value != value.quantize(Decimal(1).scaleb(-places), context=_WIDE):
        places = max(places, 1 - value.adjusted())
    rounded = value.quantize(Decimal(1).scaleb(-min(places, 30)), context=_WIDE)
    group, point = marks(locale)
    return format(rounded, ",f" if grouped else "f").translate(str.maketrans({",": group, ".": point}))


def _in_words(written: str, figure: Figure, value: Decimal, locale: str) -> str:
    if figure.kind == "fraction":
        return f"{spell(value * 100, Decimal(1), locale)}%"
    if figure.kind == "multiple":
        return f"{spell(value, Decimal('0.1'), locale)}x"
    word = _as_a_word(value, _ORDINAL_WORDS if figure.kind == "ordinal" else _CARDINAL_WORDS)
    if word and figure.kind in ("plain", "ordinal") and " " not in written:
        return word.capitalize() if written[0].isupper() else word
    endings = {
        "percent": "%",
        "points": " points",
        "money": f" {figure.currency}",
        "ordinal": _ordinal_ending(int(value)),
    }
    return spell(value, Decimal(1), locale) + endings.get(figure.kind, "")


def _as_a_word(value: Decimal, words: dict[int, str]) -> str | None:
    """Whole numbers below a hundred."""
    if value != int(value) or not 0 <= value < 100:
        return None
    ones = int(value) % 10
    return words.get(int(value)) or (
        f"{_CARDINAL_WORDS[int(value) - ones]}-{words[ones]}" if value > 20 and ones else None
    )


def _as_duration(written: str, runs: list[re.Match[str]], value: Decimal, locale: str) -> str:
    """ "2h 15m" or "8:29": each field but the first counts up to 60, or to 24 after days."""
    pieces = [written[runs[-1].end() :]]
    for run, before in zip(reversed(runs), [*reversed(runs[:-1]), None], strict=True):
        joint = written[before.end() if before else 0 : run.start()]
        size = {"d": 24, "w": 7, "y": 12}.get(joint.strip()[:1], 60)
        value, field = divmod(value, size) if before else (value, value)
        places = len(run[0].partition(marks(locale)[1])[2])
        pieces += [f"{field:0{len(run[0]) if joint == ':' else 1}.{places}f}", joint]
    return "".join(reversed(pieces))


def _ordinal_ending(number: int) -> str:
    return "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
