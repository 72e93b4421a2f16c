"""Assigning a request's words to one function's parameters, all together.

The network scores each candidate. A beam then finds the likeliest set with no clash.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap

import numpy as np

from groundrule import specs
from groundrule.dispatcher.embedded.candidates import Candidate, Candidates
from groundrule.dispatcher.embedded.encoding import Encoding, Run
from groundrule.dispatcher.embedded.examples import taught_by_examples
from groundrule.dispatcher.embedded.network import Scores, scores_of
from groundrule.dispatcher.embedded.scoring import Features
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import OPEN, Kind, Parameter, Tool
from groundrule.dispatcher.values import Word
from groundrule.dispatcher.vocabulary import CUES
from groundrule.judge import LocalModels
from groundrule.logistic import linear, sigmoid

_HOPELESS = -6.0
_MOST_CONTENDERS = 40
_BEAM = 32
_BY_ITS_WORDS = 0.5
"""How far a phrase's score follows the scores of its words."""
_OPEN_VALUE = 1.0
"""Added to the log odds of a phrase, a number or a date. Rivals share its odds, yet it seldom goes nowhere."""
_KNOWN_VALUE = 6.0
"""Added to the log odds of words that spell a known value."""
_CONFIDENCE: dict[str, float] = specs.load("routing/confidence")

Chosen = tuple[Candidate, ...]


@dataclass
class Assignment:
    found: Candidates
    scores: Scores
    """Of this function alone."""

    @property
    def tool(self) -> Tool:
        return self.found.tool

    @property
    def route_score(self) -> float:
        return float(self.scores.routes[0])

    @cached_property
    def readings(self) -> list[tuple[float, Chosen]]:
        """The likeliest sets of candidates, best first, each with its probability."""
        odds = dict(zip(self.found.all, self.scores.candidates.tolist(), strict=True))
        gains = self.scores.words - np.logaddexp(self.scores.words[0], self.scores.unread[0])
        for each in (each for each in odds if each.parameter.kind is Kind.PHRASE):
            gain = float(gains[self._rows[each.parameter], slice(*each.run)].sum())
            odds[each] = (1 - _BY_ITS_WORDS) * odds[each] + _BY_ITS_WORDS * gain
        odds |= {each: own + _OPEN_VALUE for each, own in odds.items() if each.parameter.kind in OPEN}
        known = {each: _KNOWN_VALUE for each in odds if "form known" in each.features}
        for each, bonus in (taught_by_examples(self.found) | known).items():
            rivals = (odds[other] for other in self.found.all if other.run == each.run)
            odds[each] = max(odds[each] if each in odds else max(rivals, default=0), _HOPELESS + 1) + bonus
        allowed = _allowed(self.found, [each for each in odds if odds[each] > _HOPELESS])
        return _likeliest(
            self.tool, {each: odds[each] for each in heapq.nlargest(_MOST_CONTENDERS, allowed, odds.__getitem__)}
        )

    @property
    def chosen(self) -> Chosen:
        return self.readings[0][1]

    @cached_property
    def unread(self) -> list[float]:
        """For each word, the probability that it means something and that nothing took it."""
        taken = {at for each in self.chosen for at in range(*each.run)}
        # An option may be said twice, or in more words than its candidate has.
        closed = {self._rows[each.parameter] for each in self.chosen if each.parameter.kind is not Kind.PHRASE}
        accounted = np.exp(self.scores.words[[0, *closed]]).sum(axis=0).tolist()

        def chance(at: int, word: Word) -> float:
            if at in taken or not word.is_content:
                return 0.0
            # A number or a date always means something, but the "first" of "cheapest first" is only wording.
            is_wording = word.span.kind == "word" or (word.span.measure == "ordinal" and word.key.isalpha())
            return max(1 - float(accounted[at]), 0) if is_wording else 1.0

        return list(starmap(chance, enumerate(self.found.encoding.words)))

    def confidence(self, route: float) -> float:
        """That the whole call is right, given how likely its function is."""
        return sigmoid(linear(_CONFIDENCE, self.confidence_features(route)))

    def confidence_features(self, route: float) -> Features:
        filled, likeliest = {each.parameter for each in self.chosen}, self.readings[0][0]
        return {
            "always": 1.0,
            "route": math.log(1.01 - route),
            "arguments": math.log(1.01 - likeliest),
            "likeliest": math.log(likeliest),
            "unread": max(self.unread, default=0),
            "word doubt": math.log(1.01 - float(np.exp(self.scores.words.max(axis=0)).min(initial=1))),
            "lacking": sum(each.required and each not in filled for each in self._rows),
            "filled": len(filled),
            "phrases": sum(each.kind is Kind.PHRASE for each in filled),
        }

    @cached_property
    def _rows(self) -> dict[Parameter, int]:
        return {parameter: row for row, parameter in enumerate(self.found.signature.slots, 1)}


def assign(
    tools: Sequence[Tool], request: Request, models: LocalModels, routes: Sequence[Features]
) -> list[Assignment]:
    found = [Candidates(tool, Encoding.of(request, models)) for tool in tools]
    made = list(split(found, scores_of(found, routes)))
    request.memo.update((each.tool, each) for each in made)
    return made


def assignment_of(tool: Tool, request: Request, models: LocalModels) -> Assignment:
    """Routing has mostly made it already."""
    made: Assignment = request.memo.get(tool) or assign([tool], request, models, [{}])[0]
    return made


def split(found: Sequence[Candidates], scores: Scores) -> Iterator[Assignment]:
    candidates = np.split(scores.candidates, np.cumsum([len(each.all) for each in found]))
    words = np.split(scores.words, np.cumsum([len(each.signature.slots) + 1 for each in found]))
    for at, each in enumerate(found):
        yield Assignment(each, Scores(candidates[at], words[at], scores.unread[at, None], scores.routes[at, None]))


def _allowed(found: Candidates, candidates: Sequence[Candidate]) -> list[Candidate]:
    """An option that is ruled out by name does not come back as the meaning of other words."""
    named = (each for each in found.all if each.features.get("spelled"))
    ruled_out = {(each.parameter, each.label) for each in named if not _is_allowed(found, each)}
    kept = (
        each for each in candidates if each.features.get("spelled") or (each.parameter, each.label) not in ruled_out
    )
    return [each for each in kept if _is_allowed(found, each)]


def _is_allowed(found: Candidates, candidate: Candidate) -> bool:
    """What the user rules out is never asked for, however well it fits. Nor is a day that would be a guess."""
    parameter, features, start = candidate.parameter, candidate.features, candidate.run[0]
    is_an_end = parameter.kind is Kind.DATE and ("form first" in features or "form last" in features)
    if features.get("ambiguous") or (is_an_end and not found.tool.side_of(parameter)):
        return False
    if parameter.kind is Kind.PHRASE and _is_a_day_for_another(found, candidate.run):
        return False
    if parameter.kind is Kind.FLAG or parameter.is_number or parameter.excludes:
        return True
    negated = found.encoding.negations[start]
    return not (negated == 1 or (negated == 2 and found.encoding.keys[start - 1] in CUES["carrying_a_negation"]))


def _is_a_day_for_another(found: Candidates, run: Run) -> bool:
    """A date in figures is no text, where the function takes dates."""
    word, *more = found.encoding.words[slice(*run)]
    is_a_day = not more and word.span.kind == "date" and any(map(str.isdigit, word.key))
    return is_a_day and any(each.kind is Kind.DATE for each in found.tool.leaves)


def _clash(tool: Tool, one: Candidate, other: Candidate) -> bool:
    overlap = one.run[0] < other.run[1] and other.run[0] < one.run[1]
    if one.parameter is other.parameter:
        return overlap or not one.parameter.takes_several or one.value == other.value
    # A range's two ends share their words and are still two values. So is one day that is a whole period.
    are_twins = tool.twins.get(one.parameter) is other.parameter
    are_a_pair = one.features.get("pair") and other.features.get("pair")
    return overlap and not ({one.part, other.part} == {"first", "last"} and (are_twins or are_a_pair))


def _likeliest(tool: Tool, odds: Mapping[Candidate, float]) -> list[tuple[float, Chosen]]:
    """`odds` has the likeliest first."""
    beam: list[tuple[float, Chosen]] = [(0.0, ())]
    for one, own in odds.items():
        beam += [(total + own, (*held, one)) for total, held in beam if not any(_clash(tool, one, c) for c in held)]
        beam = heapq.nlargest(_BEAM, beam, key=lambda each: each[0])
    # Two mentions of one option are one reading.
    alike: dict[frozenset[tuple[str, str]], list[tuple[float, Chosen]]] = defaultdict(list)
    for total, held in beam:
        alike[frozenset((c.parameter.path, str(c.value)) for c in held)].append((math.exp(total - beam[0][0]), held))
    whole = sum(weight for each in alike.values() for weight, _ in each)
    merged = [(sum(weight for weight, _ in each) / whole, each[0][1]) for each in alike.values()]
    return sorted(merged, key=lambda each: -each[0])
