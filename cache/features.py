"""The signs that two questions differ, which the embedded judge weighs beside entailment.

The entailment model overlooks one small word in two questions that are otherwise alike, and it takes fright at a
harmless change of form. These signs look only at what the alignment left over, so they err the other way.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from groundrule.cache import vocabulary
from groundrule.cache.alignment import Alignment, Side
from groundrule.cache.reading import Term
from groundrule.cache.shape import counted_in
from groundrule.judge import LocalModels
from groundrule.specs import wording
from groundrule.text.words import fold

# Cosines between two words: at the first they are all but synonyms, and at the second they are strangers.
_AKIN, _UNRELATED = 0.8, 0.3
_MOST_WORDS_WEIGHED = 6
_WORD_SIGNS = ("name", "qualifier", "distracting", "off_topic")


def wording_signs(pair: Alignment) -> dict[str, float]:
    """The signs that need no model."""
    asked, stored = pair.asked, pair.stored
    spare = asked.spare + stored.spare
    telling = any(term.key != "total" for term in spare)  # "total revenue" is mostly just "revenue"
    kinds = {asked.reading.asks, stored.reading.asks}
    signs = {
        "minimal_pair": _is_minimal_pair(pair, telling),
        "few_edits": telling and Levenshtein.distance(asked.reading.words, stored.reading.words) <= 3,
        "nothing_spare": not spare,
        "one_is_terse": bool(asked.reading.asks) != bool(stored.reading.asks),
        "spare_in_a_list": _lists_a_spare(asked) != _lists_a_spare(stored),
        "both_spare": bool(asked.spare_words and stored.spare_words),
        "one_spare": bool(asked.spare_words) != bool(stored.spare_words),
        "yes_or_no": "yes or no" in kinds and len(kinds) == 2,
        "nothing_shared": not asked.reading.keys & stored.reading.keys,
        "other_question_word": len(kinds - {""}) == 2 and not kinds <= {"who", "which", "what"},
        "spare_degree": _asks_a_degree(asked) != _asks_a_degree(stored),
        "counts_other_thing": _counts_other_thing(asked, stored),
    }
    operators = {term.key for term in spare if term.kind == "operator"}
    signs |= {f"spare_{family}": bool(operators & keys) for family, keys in vocabulary.OPERATOR_FAMILIES.items()}
    return {name: float(value) for name, value in signs.items()}


def meaning_signs(models: LocalModels, pair: Alignment) -> dict[str, float]:
    """The signs that need the encoder: each at its worst in either question, and in the one where it is milder."""
    sides = [_unaccounted(models, one, other) for one, other in pair.both_ways]
    signs = {}
    for name, values in zip(_WORD_SIGNS, zip(*sides, strict=True), strict=True):
        signs[f"{name}_both"], signs[name] = sorted(values)
    return signs


def entailment_signs(models: LocalModels, pair: Alignment) -> dict[str, float]:
    asked, stored = pair.respelled.lower(), pair.stored.reading.text.lower()
    weaker, stronger = sorted((models.entail(asked, stored), models.entail(stored, asked)))
    return {"weaker_entailment": weaker, "stronger_entailment": stronger}


def name_chances(models: LocalModels, terms: Sequence[Term]) -> NDArray[np.float64]:
    """How likely each is to be a proper name, whatever its case."""
    bias, *direction = map(float, wording("cache").questions["pick"]["hint"]["names"].split())
    return np.asarray(1 / (1 + np.exp(-bias - _vectors(models, terms) @ np.array(direction))))


def _unaccounted(models: LocalModels, one: Side, other: Side) -> list[float]:
    """`_WORD_SIGNS`, each for the spare word that shows it most."""
    mine, text = one.spare_words[:_MOST_WORDS_WEIGHED], one.reading.text
    if not mine:
        return [0.0] * len(_WORD_SIGNS)
    words = _vectors(models, mine)
    nearest = (words @ _vectors(models, other.spare[:_MOST_WORDS_WEIGHED]).T).max(axis=1, initial=0)
    strange = ((_AKIN - nearest) / (_AKIN - _UNRELATED)).clip(0, 1)
    here, there = models.embed([text, other.reading.text])
    without = models.embed([text[: term.start] + text[term.end :] for term in mine])
    signs = (
        name_chances(models, mine),
        strange * [_qualifies(term, one) for term in mine],
        (without - here) @ there,  # The questions are nearer without it.
        words @ (here - there),  # It is nearer to its own question than to the other.
    )
    return [float(values.max(initial=0)) for values in signs]


def _vectors(models: LocalModels, terms: Sequence[Term]) -> NDArray[np.float32]:
    return models.embed([fold(term.text) for term in terms])


def _asks_a_degree(side: Side) -> bool:
    return any(term.marker == "how" or term.key == "size" for term in side.spare if term.kind != "operator")


def _lists_a_spare(side: Side) -> bool:
    """As "age" is listed in "name and age"."""
    text = side.reading.text
    return "and" in side.reading.words and any(
        text[: term.start].endswith(("and ", ", ", "and the ")) or text[term.end :].startswith((" and", ","))
        for term in side.spare_words
    )


def _qualifies(term: Term, side: Side) -> bool:
    """As "open" does in "open claims"."""
    return any(
        0 <= following.start - term.end <= 1 and following.kind in ("word", "name") and following not in side.spare
        for following in side.reading.terms
    )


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
