"""The guard against the same things in each other's places: "Alder to Birch" and "Birch to Alder"."""

from itertools import product

from rapidfuzz.distance import Postfix, Prefix

from groundrule.cache import vocabulary
from groundrule.cache.alignment import Alignment
from groundrule.cache.reading import Reading, Term

_LONGEST_NAME = 4  # words
_SUBJECT_FORMS = {"us": "we", "me": "i", "them": "they"}


def exchanged_roles(pair: Alignment) -> str | None:
    asked, stored = pair.asked.reading, pair.stored.reading
    return (
        _turned(asked, stored)
        or _turned(stored, asked)
        or _stranded(asked, stored)
        or _stranded(stored, asked)
        or _voice_changed(asked, stored)
        or _voice_changed(stored, asked)
        or _preposition_changed(asked, stored)
        or _prepositions_traded(asked, stored)
        or _places_traded(asked, stored)
    )


def _governed(reading: Reading, marker: str) -> dict[str, Term]:
    return {term.key: term for term in reading.terms if term.marker == marker and term.kind != "operator"}


def _turned(one: Reading, other: Reading) -> str | None:
    """What one goes to, the other comes from; what one is before, the other is after."""
    shared = one.keys & other.keys
    for marker, opposite in (("to", "from"), ("before", "after")):
        here, there = _governed(one, marker), _governed(other, opposite)
        turned = (here.keys() - _governed(one, opposite).keys()) & (there.keys() - _governed(other, marker).keys())
        if turned and (marker == "to" or here.keys() & shared == there.keys() & shared):
            return f'"{marker}" against "{opposite}", for "{here[min(turned)].text}"'
    return None


def _stranded(one: Reading, other: Reading) -> str | None:
    """ "Who does Ann report to" and "who reports to Ann"."""
    if one.words[-1:] in (("to",), ("from",), ("by",)):
        marker = one.words[-1]
        for key, term in _governed(other, marker).items():
            if key in one.keys and key not in _governed(one, marker):
                return f'"{term.text}" is on the other side of "{marker}"'
    return None


def _voice_changed(active: Reading, passive: Reading) -> str | None:
    """ "Who invited" and "who was invited"."""
    verb = active.words[1:2]
    if active.words[:1] == ("who",) and passive.words[:3] == ("who", "was", *verb):
        return f'"{" ".join(active.words[:2])}" against "{" ".join(passive.words[:3])}"'
    return None


def _preposition_changed(asked: Reading, stored: Reading) -> str | None:
    """ "Assigned to Ann" and "assigned by Ann": the same word before, and the same after."""
    here, there = (
        {(before, after): word for before, word, after in zip(words, words[1:], words[2:], strict=False)}
        for words in (asked.words, stored.words)
    )
    for place in sorted(here.keys() & there.keys()):
        if here[place] != there[place] and any({here[place], there[place]} <= group for group in vocabulary.RIVALS):
            return f'"{here[place]} {place[1]}" against "{there[place]} {place[1]}"'
    return None


def _prepositions_traded(asked: Reading, stored: Reading) -> str | None:
    """Two terms, of which each has the preposition that the other had, however else the wording has changed."""
    places = {term.key: term for term in stored.terms if term.kind != "operator"}
    moves = {(term.marker, places[term.key].marker): term for term in asked.terms if term.key in places}
    for marker in ("to", "from", "before", "after", "than", "by"):
        one, other = moves.get((marker, "")), moves.get(("", marker))
        # Between plain words, "to" mostly marks a verb.
        if one and other and (marker != "to" or one.kind == other.kind == "name"):
            return f'"{one.text}" and "{other.text}" have changed places'
    return None


def _places_traded(asked: Reading, stored: Reading) -> str | None:
    """The very same words, but for two short runs that have traded places."""
    here, there = ([_SUBJECT_FORMS.get(word, word) for word in reading.words] for reading in (asked, stored))
    if here == there or sorted(here) != sorted(there):
        return None
    start, end = Prefix.similarity(here, there), len(here) - Postfix.similarity(here, there)
    here, there = here[start:end], there[start:end]
    for left, right in product(range(1, _LONGEST_NAME + 1), repeat=2):
        first, between, last = here[:left], here[left:-right], here[-right:]
        free_to_move = {first[0], last[0]} & {*vocabulary.MARKERS, "in", "on", "at"}
        if between and there == last + between + first and _gives_roles(between) and not free_to_move:
            return f'"{" ".join(first)}" and "{" ".join(last)}" have changed places'
    return None


def _gives_roles(between: list[str]) -> bool:
    """The two sides of "is", and the members of a list, trade places freely, unless each has its own figure."""
    if vocabulary.YES_OR_NO.issuperset(between):
        return False
    return vocabulary.JOINERS.isdisjoint(between) or any(word[0].isdigit() for word in between)
