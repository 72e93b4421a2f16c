"""Guards on the shape of the answer wanted: a count or a list, of what, and for one or for all."""

from collections.abc import Sequence
from itertools import pairwise

from groundrule.cache import vocabulary
from groundrule.cache.alignment import Alignment, Side
from groundrule.cache.reading import Reading, Term
from groundrule.text.words import fold, singular


def count_or_list(pair: Alignment) -> str | None:
    """ "How many" is not answered by a list, nor by the other half of "the number and average age"."""
    for one, other in pair.both_ways:
        counting = [term for term in one.spare if term.key == "count" and one.reading.asks == "count"]
        if not counting or other.reading.keys & {"amount", "size"}:
            continue
        leads = counting[0].start == one.reading.terms[0].start
        # With a period or a grouping, a bare "returns by depot" may well want a count.
        bare = not other.reading.of_kind("period", "operator") and "by" not in other.reading.words
        lists = other.reading.asks in ("which", "who") or ((other.reading.opening or bare) and not other.spare)
        if (leads and lists and "total" not in other.reading.keys) or (not other.spare and _joins_more(one, other)):
            return f'only one asks "{counting[0].text}"'
    return None


def thing_or_size(pair: Alignment) -> str | None:
    """ "How deep is the deepest well" wants a depth, and "the deepest well" wants a well."""
    for one, other in pair.both_ways:
        degrees = [term for term in one.spare if term.marker == "how" or fold(term.text).startswith("how ")]
        picks_one = other.reading.keys & {"high", "low"} or any(map(_is_superlative, other.reading.words))
        if degrees and picks_one and not other.spare:
            return f'only one asks "{degrees[0].text}"'
    return None


def other_subject(pair: Alignment) -> str | None:
    """ "Which meals do the tours include" and "which tours include meals": each asks for what the other only names."""
    asked, stored = pair.asked.reading, pair.stored.reading
    here, there = ({term.key: term for term in _subject(reading)} for reading in (asked, stored))
    if here and there and here.keys().isdisjoint(there) and here.keys() <= stored.keys and there.keys() <= asked.keys:
        return f'one asks for "{[*here.values()][-1].text}", and the other for "{[*there.values()][-1].text}"'
    return None


def lone_extreme(pair: Alignment) -> str | None:
    """ "Who taught it most recently" wants one row, and "who has taught it" wants them all."""
    for one, other in pair.both_ways:
        extremes = [term for term in one.spare if term.key in vocabulary.OPERATOR_FAMILIES["extreme"]]
        words = other.reading.words
        ranks = not vocabulary.RANKING.isdisjoint([*words, *other.reading.keys]) or any(map(_is_superlative, words))
        if extremes and not ranks and other.reading.asks != "yes or no" != one.reading.asks:
            return f'only one asks for the "{extremes[0].text}"'
    return None


def other_extreme(pair: Alignment) -> str | None:
    """ "The most claims" counts them, and "the largest claims" or "the highest claim rate" does not."""
    for one, other in pair.both_ways:
        words = pairwise(one.reading.words)
        counted = {noun for word, noun in words if word in ("most", "fewest") and noun != singular(noun)}
        if counted and (ratios := [term for term in other.spare if term.key in ("rate", "average")]):
            return f'only one asks for the "{ratios[0].text}"'
        for word, noun in pairwise(other.reading.words):
            if word in vocabulary.SIZES and noun in counted:
                return f"only one asks for the {word} {noun}"
    return None


def other_claim(pair: Alignment) -> str | None:
    """Two questions of yes or no, of which one says "all" and the other "any", or one "can" and the other "must"."""
    if not pair.asked.reading.asks == pair.stored.reading.asks == "yes or no":
        return None
    here, there = set(pair.asked.reading.words), set(pair.stored.reading.words)
    for poles in vocabulary.CLAIMS:
        asked = [word for pole in poles if not pole & there for word in sorted(pole & here)]
        stored = [word for pole in poles if not pole & here for word in sorted(pole & there)]
        if asked and stored:
            return f'"{asked[0]}" against "{stored[0]}"'
    return None


def count_or_sum(pair: Alignment) -> str | None:
    """ "Total orders" may count them, but "total refunds" adds up money, and "the number of refunds" does not."""
    for one, other in pair.both_ways:
        counted = counted_in(one.reading)
        sums = [term for term in other.spare if term.key in ("total", "amount")]
        if (
            sums
            and counted
            and counted[-1] in vocabulary.MONEY & other.reading.keys
            and "count" not in other.reading.keys
        ):
            return f'one counts, and the other asks "{sums[0].text}"'
    return None


def counted_in(reading: Reading) -> list[str]:
    """The run of words after "how many"."""
    run: list[str] = []
    end = next((term.end for term in reading.terms if term.key == "count"), None)
    for term in reading.terms:
        if end is not None and 0 < term.start - end <= 1:
            run += [term.key] if term.kind == "word" else []
            end = term.end
    return run


def other_whole(pair: Alignment) -> str | None:
    """ "What share of drivers are owners" and "what share of owners are drivers" divide by different things."""
    asked, stored = pair.asked.reading, pair.stored.reading
    here, there = _whole(asked), _whole(stored)
    if here and there and here.isdisjoint(there) and here & stored.keys and there & asked.keys:
        return "the part and the whole have changed places"
    return None


def fact_or_detail(pair: Alignment) -> str | None:
    """ "Did it ship" is answered by a yes, and "when did it ship" is not."""
    for one, other in pair.both_ways:
        detail = one.reading.asks
        # "When it rains, does it leak" only starts with a condition.
        opens = detail == "how" or not vocabulary.YES_OR_NO.isdisjoint(one.reading.words[1:2])
        opens = opens and detail in ("when", "where", "why", "how") and one.reading.words[0] == detail
        if opens and other.reading.asks == "yes or no" and detail not in other.reading.words and not other.spare:
            return f'only one asks "{detail}"'
    return None


def _whole(reading: Reading) -> set[str]:
    match = vocabulary.WHOLE.search(reading.text)
    return {term.key for term in reading.terms if match and match.start(1) <= term.start < match.end(1)}


def _joins_more(one: Side, other: Side) -> bool:
    return one.reading.words.count("and") > other.reading.words.count("and")


def _is_superlative(word: str) -> bool:
    return word.endswith("est") and word not in vocabulary.NOT_SUPERLATIVES


def _subject(reading: Reading) -> Sequence[Term]:
    """The words from "which", "how many" or "list" up to the first plural. Empty if the question has no such run."""
    opening = vocabulary.BEFORE_A_SUBJECT.match(reading.text)
    end, run = opening.end() if opening else -1, []
    for term in reading.terms:
        if term.start == end and term.kind == "word":
            run.append(term)
            if singular(word := fold(term.text)) != word:
                return [] if reading.text[term.end :].startswith((" of", " and", ",", "'")) else run
            end = term.end + 1
    return []
