"""The signs that two questions differ, which the embedded judge weighs beside entailment.

The entailment model overlooks one small word in two questions that are otherwise alike, and it takes fright at a
harmless change of form. These signs look only at what the alignment left over, so they err the other way.
"""

from collections.abc import Sequence
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from groundrule.cache import vocabulary
from groundrule.cache.alignment import Alignment, Side
from groundrule.cache.reading import Reading, Term
from groundrule.cache.shape import counted_in, listed_spares
from groundrule.judge import LocalModels
from groundrule.text.words import fold

# Cosines between two words: at the first they are all but synonyms, and at the second they are strangers.
_AKIN, _UNRELATED = 0.8, 0.3
_MOST_WORDS_WEIGHED = 6


def wording_signs(pair: Alignment) -> dict[str, float]:
    """The signs that need no model."""
    asked, stored = pair.asked, pair.stored
    spare = asked.spare + stored.spare
    telling = any(term.key != "total" for term in spare)  # "total revenue" is mostly just "revenue"
    inserted = _in_order(pair) and bool(asked.spare) != bool(stored.spare)
    kinds = {asked.reading.asks, stored.reading.asks}
    signs = {
        "minimal_pair": _is_minimal_pair(pair, telling),
        "few_edits": telling and Levenshtein.distance(asked.reading.words, stored.reading.words) <= 3,
        "nothing_spare": not spare,
        "one_is_terse": bool(asked.reading.asks) != bool(stored.reading.asks),
        "spare_in_a_list": bool(listed_spares(asked)) != bool(listed_spares(stored)),
        "both_spare": bool(asked.spare_words and stored.spare_words),
        "one_spare": bool(asked.spare_words) != bool(stored.spare_words),
        "yes_or_no": "yes or no" in kinds and len(kinds) == 2,
        "nothing_shared": not asked.reading.keys & stored.reading.keys,
        "inserted_qualifier": inserted and any(_qualifies(t, side) for side in (asked, stored) for t in side.spare),
        "other_question_word": len(kinds - {""}) == 2 and not kinds <= {"who", "which", "what"},
        "counts_other_thing": _counts_other_thing(asked, stored),
    }
    operators = {term.key for term in spare if term.kind == "operator"}
    signs |= {f"spare_{family}": bool(operators & keys) for family, keys in vocabulary.OPERATOR_FAMILIES.items()}
    return {name: float(value) for name, value in signs.items()}


def meaning_signs(models: LocalModels, pair: Alignment, others: Sequence[Reading]) -> dict[str, float]:
    """The signs that need the encoder. `others` are the stored neighbours of the question asked."""
    asked, stored = (_strangeness(models, one, other) for one, other in pair.both_ways)
    # A word that another stored question uses names something in this data, so it is no mere turn of phrase.
    known = {key for other in others if other.text != pair.stored.reading.text for key in other.keys}
    return {
        "strange_both": min(max([0, *asked.values()]), max([0, *stored.values()])),
        "strange": max([0, *asked.values(), *stored.values()]),
        "strange_but_known": max((value for key, value in asked.items() if key in known), default=0.0),
    }


def entailment_signs(models: LocalModels, pair: Alignment) -> dict[str, float]:
    asked, stored = pair.respelled, pair.stored.reading.text
    weaker, stronger = _both_ways(models, asked, stored)
    synonyms = 0.0
    if _is_substitution(pair):
        # On their own, the words that differ cannot hide behind all that the two questions share.
        here, there = (" ".join(fold(term.text) for term in side.spare_words) for side in (pair.asked, pair.stored))
        synonyms = _both_ways(models, here, there)[0]
    return {"weaker_entailment": weaker, "stronger_entailment": stronger, "substitutes_entailment": synonyms}


def _both_ways(models: LocalModels, one: str, other: str) -> list[float]:
    return sorted((models.entail(one, other), models.entail(other, one)))


def _strangeness(models: LocalModels, one: Side, other: Side) -> dict[str, float]:
    """For each spare word, from 0 to 1, how far it is from every word that the other question has left."""
    mine, theirs = one.spare_words[:_MOST_WORDS_WEIGHED], other.spare[:_MOST_WORDS_WEIGHED]
    if not mine or not theirs:
        return {term.key: 1.0 for term in mine}
    here, there = (models.embed([fold(term.text) for term in terms]) for terms in (mine, theirs))
    nearest = (here @ there.T).max(axis=1)
    strangeness = ((_AKIN - nearest) / (_AKIN - _UNRELATED)).clip(0, 1)
    return {term.key: float(value) for term, value in zip(mine, strangeness, strict=True)}


def _in_order(pair: Alignment) -> bool:
    here, there = ([t.key for t in one.reading.terms if t.key in other.reading.keys] for one, other in pair.both_ways)
    return here == there


def _is_substitution(pair: Alignment) -> bool:
    """The spare words of each stand together, and in the same place."""
    return _in_order(pair) and len(_gaps(pair.asked)) == 1 and _gaps(pair.asked) == _gaps(pair.stored)


def _qualifies(term: Term, side: Side) -> bool:
    """As "open" does in "open claims"."""
    return term.kind != "operator" and any(
        0 <= following.start - term.end <= 1 and following.kind in ("word", "name") and following not in side.spare
        for following in side.reading.terms
    )


def _gaps(side: Side) -> set[int]:
    """Where its spare words stand, each place given as the number of shared terms before it."""
    shared = accumulate(term not in side.spare for term in side.reading.terms)
    return {place for term, place in zip(side.reading.terms, shared, strict=True) if term in side.spare_words}


def _is_minimal_pair(pair: Alignment, telling: bool) -> bool:
    """People who rephrase change the frame. Those who keep it and change a word or two mostly mean something else."""
    asked, stored = pair.asked.reading.words, pair.stored.reading.words
    edits = [edit for edit in Levenshtein.opcodes(asked, stored) if edit.tag != "equal"]
    if len(edits) != 1:
        return False
    taken, put = asked[edits[0].src_start : edits[0].src_end], stored[edits[0].dest_start : edits[0].dest_end]
    matters = telling or not vocabulary.WEIGHTY.isdisjoint(taken + put)
    return matters and max(len(taken), len(put)) <= 2


def _counts_other_thing(asked: Side, stored: Side) -> bool:
    here, there = counted_in(asked.reading), counted_in(stored.reading)
    return bool(here and there) and here[-1] not in there and there[-1] in asked.reading.keys - set(here[-1:])
