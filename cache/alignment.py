"""Lining up two questions, term by term, to leave only what differs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import OSA

from groundrule.cache.reading import Reading, Term
from groundrule.cache.vocabulary import NOUNS, PAST, PRESENT, VERB_FORMS
from groundrule.text.names import NameIndex
from groundrule.text.words import FUNCTION_WORDS, abbreviates, fold, singular, stem, tokenize

Span = tuple[int, int]
_AHEAD = ("in ", "next ", "the next ")


@dataclass(frozen=True)
class Side:
    reading: Reading
    spare: tuple[Term, ...]
    """The terms with no counterpart in the other question."""

    @cached_property
    def spare_words(self) -> list[Term]:
        return list({term.key: term for term in self.spare if term.kind in ("word", "name")}.values())


@dataclass(frozen=True)
class Alignment:
    asked: Side
    stored: Side
    respelled: str
    """The question asked, with the stored one's opening and its spelling of each figure, period and name in both."""
    slips: tuple[tuple[Term, Term], ...]
    """The words that were taken for one, though they are spelled otherwise."""

    @property
    def both_ways(self) -> tuple[tuple[Side, Side], ...]:
        return (self.asked, self.stored), (self.stored, self.asked)


def align(asked: Reading, stored: Reading) -> Alignment:
    spare_asked = [term for term in asked.terms if term.key not in stored.keys]
    spare_stored = [term for term in stored.terms if term.key not in asked.keys]
    slips = tuple((a, b) for a in spare_asked for b in spare_stored if _same_word(a, b))
    pairs = [
        *_short_forms(spare_asked, stored),
        *((here, there) for there, here in _short_forms(spare_stored, asked)),
        *((_span(a), _span(b)) for a, b in slips),
        *_present(spare_asked, asked, stored),
        *((here, there) for there, here in _present(spare_stored, stored, asked)),
        *(
            (_span(a), _span(b))
            for a in spare_asked
            for b in spare_stored
            if asked.day == stored.day and _as_long(a, b)
        ),
        *_nicknames(asked, stored, spare_asked, spare_stored),
        *((here, there) for there, here in _nicknames(stored, asked, spare_stored, spare_asked)),
    ]
    values = {(term.key, term.bound): term for term in stored.of_kind("number", "period")}
    shared = [(_span(t), _span(values[t.key, t.bound])) for t in asked.terms if (t.key, t.bound) in values]
    spelling = {term.key: term for term in stored.terms if _is_one_word(term, stored)}
    shared += [
        (_span(term), _span(spelling[term.key]))
        for term in asked.terms
        if term.key in spelling and _is_one_word(term, asked) and _are_synonyms(term, spelling[term.key])
    ]
    if asked.opening and stored.opening:
        shared.append(((0, len(asked.opening)), (0, len(stored.opening))))
    spare_asked, spare_stored = _unimplied(spare_asked, stored), _unimplied(spare_stored, asked)
    return Alignment(
        Side(asked, _outside(spare_asked, [here for here, _ in pairs])),
        Side(stored, _outside(spare_stored, [there for _, there in pairs])),
        _respell(asked.text, stored.text, shared + pairs),
        slips + tuple((a, b) for a in asked.terms if (b := spelling.get(a.key)) and _respelled(b, asked)),
    )


def _unimplied(spare: Sequence[Term], other: Reading) -> list[Term]:
    """ "By region" says "per region" and "sorted by region", and a sort is ascending unless it says otherwise."""
    implied = {"per", "sort"} if "by" in other.words else set()
    if "sort" in other.keys and "descending" not in other.keys:
        implied.add("ascending")
    return [term for term in spare if term.key not in implied]


def _respelled(term: Term, other: Reading) -> bool:
    return all(fold(term.text) != fold(each.text) for each in other.terms)


def _is_one_word(term: Term, reading: Reading) -> bool:
    return term.kind in ("word", "name") and sum(other.start == term.start for other in reading.terms) == 1


def _are_synonyms(one: Term, other: Term) -> bool:
    """Two nouns for one thing. Forms of one word are left alone, since swapping them would break the grammar."""
    words = fold(one.text), fold(other.text)
    return one.key in NOUNS and stem(words[0]) != stem(words[1]) and not any(word in VERB_FORMS for word in words)


def _span(term: Term) -> Span:
    return term.start, term.end


def _outside(terms: Sequence[Term], spans: Sequence[Span]) -> tuple[Term, ...]:
    return tuple(term for term in terms if not any(start <= term.start < end for start, end in spans))


def _same_word(one: Term, other: Term) -> bool:
    """A clipping, a typing slip or another ending. Names get no such leeway: Hale is not Hall."""
    if one.kind != "word" or other.kind != "word":
        return False
    short, long = sorted((fold(one.text), fold(other.text)), key=len)
    if abbreviates(short, long) and not long.startswith(short):
        return True
    shortest = 6 if sorted(short) == sorted(long) else 7
    return len(short) >= shortest and short[:2] == long[:2] and OSA.distance(short, long) == 1


def _short_forms(spare: Sequence[Term], other: Reading) -> Iterator[tuple[Span, Span]]:
    """Initials ("AOV") and compounds ("clickthrough"), each with the words that it stands for."""
    tokens = [token for token in tokenize(other.text) if token.is_word]
    for term in spare:
        short = fold(term.text)
        if term.kind not in ("word", "name") or len(short) < (2 if term.text.isupper() else 3):
            continue
        for first, opening in enumerate(tokens):
            if opening.key[0] != short[0] or opening.key in FUNCTION_WORDS - {"on"}:
                continue
            for last in range(first + 1, min(first + 5, len(tokens))):
                run = [token.key for token in tokens[first : last + 1]]
                initials = {"".join(key[0] for key in run), "".join(key[0] for key in run if key not in ("of", "and"))}
                spelled = singular("".join(run)) == singular(short)
                if spelled or (short in initials and run[-1] not in FUNCTION_WORDS and short not in other.words):
                    yield _span(term), (opening.start, tokens[last].end)


def _present(spare: Sequence[Term], one: Reading, other: Reading) -> Iterator[tuple[Span, Span]]:
    """ "Today" for "current", where it tells of a state and not of what happened today."""
    for term in spare:
        if fold(term.text) == "today" and PAST.isdisjoint(one.words):
            yield from ((_span(term), (t.start, t.end)) for t in tokenize(other.text) if t.key in PRESENT)


def _as_long(one: Term, other: Term) -> bool:
    """One size in two units. "In 30 days" reads as a period, yet may be what the other puts as "within 30 days"."""
    if not one.size or one.size != other.size:
        return False
    number, twin = sorted((one, other), key=lambda term: term.kind)
    if twin.kind == "number":
        return number.bound == twin.bound
    return number.kind == "number" and number.bound in ("", "at_most") and fold(twin.text).startswith(_AHEAD)


def _nicknames(
    one: Reading, other: Reading, spare: Sequence[Term], other_spare: Sequence[Term]
) -> Iterator[tuple[Span, Span]]:
    """ "Bob Hale" for "Robert Hale". Only with the surname, since a first name alone may be anyone's."""
    for formal in other_spare:
        surname = next((term for term in other.terms if term.start == formal.end + 1 and term.kind == "name"), None)
        if surname is None or surname.key not in one.keys or not formal.text.istitle():
            continue
        index = NameIndex([(f"{formal.text} {surname.text}", 0)])
        for term in spare:
            said = tokenize(f"{term.text} {surname.text}")
            # A letter or two more makes another name, not a longer form: Daniel and Daniela.
            if formal.text.startswith(term.text) and len(formal.text) - len(term.text) < 3:
                continue
            if term.text.istitle() and any(match.first == 0 < match.last for match in index.find(said)):
                yield _span(term), _span(formal)


def _respell(asked: str, stored: str, pairs: Sequence[tuple[Span, Span]]) -> str:
    text, reached = "", 0
    for (start, end), there in sorted(pairs):
        if start >= reached:
            text += asked[reached:start] + stored[slice(*there)]
            reached = end
    return text + asked[reached:]
