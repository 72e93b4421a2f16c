"""Guards drop the entries that surely differ from the question. What is in doubt is left to the judge."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import NamedTuple

from groundrule.cache import shape, vocabulary
from groundrule.cache.alignment import Alignment, Side, align
from groundrule.cache.reading import Reading, Term, may_be_a_name
from groundrule.cache.roles import exchanged_roles
from groundrule.text.words import fold, stem


class Refusal(NamedTuple):
    guard: str
    detail: str


def refusal(asked: Reading, stored: Reading) -> Refusal | None:
    pair = align(asked, stored)
    return next((Refusal(name, detail) for name, guard in GUARDS if (detail := guard(pair))), None)


def _against(asked: Iterable[Term], stored: Iterable[Term]) -> str | None:
    sides = [", ".join(dict.fromkeys(f'"{term.text}"' for term in terms)) for terms in (asked, stored)]
    return " against ".join(side or "nothing" for side in sides) if any(sides) else None


def _spare(side: Side, kind: str) -> list[Term]:
    return [term for term in side.spare if term.kind == kind]


def _having(side: Side, keys: Iterable[str]) -> list[Term]:
    return [term for term in side.reading.terms if term.key in keys]


def _period(pair: Alignment) -> str | None:
    asked, stored = pair.asked.reading, pair.stored.reading
    if asked.day != stored.day and (moving := vocabulary.MOVES_WITH_THE_DAY.search(f"{asked.text} {stored.text}")):
        return f'"{moving[0]}" has moved since {stored.day}'
    return _against(_spare(pair.asked, "period"), _spare(pair.stored, "period"))


def _number(pair: Alignment) -> str | None:
    if differing := _against(_spare(pair.asked, "number"), _spare(pair.stored, "number")):
        return differing
    for asked in pair.asked.reading.of_kind("number"):
        stored = _having(pair.stored, [asked.key])
        if asked.unit and stored and all(term.unit not in ("", asked.unit) for term in stored):
            return _against([asked], stored)
    return None


def _bound(pair: Alignment) -> str | None:
    """ "Over 50" is not "at least 50", nor plain "50"; "before 2020" is not "in 2020"."""
    for one, other in pair.both_ways:
        for term in one.reading.of_kind("number"):
            twins = _having(other, [term.key])
            if not term.bound or not twins or any(twin.bound == term.bound for twin in twins):
                continue
            # The other may put its bound in words that stand apart from the figure: "a minimum order of 50".
            if all(twin.bound for twin in twins) or not (other.spare or other.reading.keys & {"above", "below"}):
                return _against(*(([term], twins) if one is pair.asked else (twins, [term])))
    return None


def _name(pair: Alignment) -> str | None:
    spellings = [{term.key: term for term in side.reading.of_kind("name")} for side in (pair.asked, pair.stored)]
    for key, term in spellings[0].items():
        # Williams and William have one stem, and are two people.
        twin = spellings[1].get(key, term)
        if fold(twin.text) not in pair.asked.reading.words and _is_proper(term) and _is_proper(twin):
            return _against([term], [twin])
    # A name on one side only may be the other side's plain word: "UK" and "british".
    asked, stored = _spare(pair.asked, "name"), _spare(pair.stored, "name")
    if asked and stored and (_may_stand_for(asked, stored) or _may_stand_for(stored, asked)):
        return None
    if (asked and stored) or (asked and not pair.stored.spare_words) or (stored and not pair.asked.spare_words):
        return _against(asked, stored)
    return None


def _may_stand_for(names: list[Term], others: list[Term]) -> bool:
    """As a short form or an adjective does: "TX" for "Texas", and "Brazilian" for "Brazil"."""
    if all(name.text.isupper() for name in names):
        return not all(other.text.isupper() for other in others)
    roots = {other.text[:4] for other in others if not other.text.endswith(vocabulary.ADJECTIVE_ENDINGS)}
    return all(name.text.endswith(vocabulary.ADJECTIVE_ENDINGS) and name.text[:4] in roots for name in names)


def _is_proper(name: Term) -> bool:
    return name.text.istitle() and may_be_a_name(name)


def _negation(pair: Alignment) -> str | None:
    for one, other in pair.both_ways:
        plain = {fold(term.text) for term in other.reading.terms}
        for term in one.spare_words:
            word = fold(term.text)
            if any(word.removeprefix(prefix) in plain for prefix in vocabulary.NEGATING_PREFIXES if len(word) > 5):
                balanced = "not" in other.reading.keys and "not" not in one.reading.keys
                return None if balanced else f'"{term.text}" against its opposite'
    asked, stored = _having(pair.asked, ["not"]), _having(pair.stored, ["not"])
    if bool(asked) == bool(stored):
        return None
    affirming = pair.stored if asked else pair.asked
    words = [fold(term.text) for term in affirming.spare_words]
    if any(word in vocabulary.SOFT_NEGATION or word.startswith("un") or word.endswith("less") for word in words):
        return None
    return _against(asked, stored)


def _opposed(kind: str, pair: Alignment) -> str | None:
    """Each has a word of one group that the other lacks: "most" and "fewest"."""
    for group in vocabulary.OPPOSED[kind]:
        asked, stored = (
            [term for pole in group if not pole & other.reading.keys for term in one.spare if term.key in pole]
            for one, other in pair.both_ways
        )
        if asked and stored:
            return _against(asked, stored)
    return None


def _conjunction(pair: Alignment) -> str | None:
    for one, other in pair.both_ways:
        if "or" in one.reading.keys and "or" not in other.reading.keys and {"and", "both"} & set(other.reading.words):
            return '"and" against "or"'
    return None


def _prefix(pair: Alignment) -> str | None:
    """ "Due" and "overdue", "admitted" and "readmitted"."""
    for asked, stored in product(pair.asked.spare, pair.stored.spare):
        short, long = sorted((fold(asked.text), fold(stored.text)), key=len)
        bare = [long.removeprefix(prefix) for prefix in vocabulary.CHANGING_PREFIXES if long.startswith(prefix)]
        if stem(short) in map(stem, bare):
            return _against([asked], [stored])
    return None


GUARDS: tuple[tuple[str, Callable[[Alignment], str | None]], ...] = (
    ("period", _period),
    ("number", _number),
    ("bound", _bound),
    ("name", _name),
    ("negation", _negation),
    *((kind, partial(_opposed, kind)) for kind in vocabulary.OPPOSED),
    ("opposite", _prefix),
    ("measure", shape.other_extreme),
    ("conjunction", _conjunction),
    ("count", shape.count_or_list),
    ("count", shape.count_or_sum),
    ("extreme", shape.thing_or_size),
    ("extreme", shape.lone_extreme),
    ("claim", shape.other_claim),
    ("claim", shape.fact_or_detail),
    ("roles", shape.other_subject),
    ("roles", shape.other_whole),
    ("roles", exchanged_roles),
)
