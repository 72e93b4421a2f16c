"""Assigning a request's words to one function's parameters, all together.

Trees weigh each candidate alone, and again beside its rivals. A beam then finds the likeliest set with no clash.
"""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from groundrule.dispatcher.embedded import trees
from groundrule.dispatcher.embedded.candidates import Candidate, Candidates
from groundrule.dispatcher.embedded.examples import taught_by_examples
from groundrule.dispatcher.embedded.reading import TYPES, Reading
from groundrule.dispatcher.embedded.scoring import Evidence
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Tool
from groundrule.dispatcher.vocabulary import CUES
from groundrule.judge import LocalModels
from groundrule.logistic import sigmoid

HOPELESS = -5.5
MAX_CONTENDERS = 60
_BEAM = 32
_A_PHRASE, _A_FURTHER_WORD, _AN_OPTION = 1.5, 0.5, 0.0
"""Added to the log odds. These are set by reasoning, not fitted."""
_SAID_OUTRIGHT = 4.0
"""For what the training requests seldom hold: "unheated", a numbered option by its name, a required "from"."""
_KNOWN_VALUE = 6.0
"""Added to the log odds of words that spell a known value."""
_ACCOUNTED = 0.5
"""The cosine from which a word only repeats the function or a parameter."""
_ASKING = 0.3
"""The cosine with words such as "options" and "pull up" from which a word is one of them."""

Weigh = Callable[[str], trees.Trees]


@dataclass
class Assignment:
    found: Candidates
    readings: list[tuple[float, tuple[Candidate, ...]]]
    """The likeliest sets of candidates, best first, each with its probability."""

    @property
    def chosen(self) -> tuple[Candidate, ...]:
        return self.readings[0][1]

    @cached_property
    def loose(self) -> list[int]:
        """The places of the words that mean something and that nothing took."""
        reading, found = self.found.reading, self.found
        taken = {at for each in self.chosen for at in range(*each.run)}
        filled = {each.parameter for each in self.chosen}
        counted = {each.run[1] for each in self.chosen if each.parameter.is_number}

        def is_accounted(at: int) -> bool:
            word = reading.words[at]
            if word.span.kind != "word":
                return False
            spelled = [found.own_spelled[at], *(max(found.named[p][at], found.described[p][at]) for p in filled)]
            near = [found.own_near[at], *(found.near[each][at] for each in filled)]
            asks = word.key in _PLAIN or reading.types_of((at, at + 1))[TYPES.index("asking")] > _ASKING
            return bool(not word.is_content or at in counted or asks or max(spelled) or max(near) > _ACCOUNTED)

        return [at for at in range(len(reading.words)) if at not in taken and not is_accounted(at)]

    @cached_property
    def evidence(self) -> Evidence:
        """How well the function accounts for the request."""
        reading, chosen, tool = self.found.reading, self.chosen, self.found.tool
        content = max(sum(word.is_content for word in reading.words), 1)
        filled = {each.parameter for each in chosen}
        phrases = [each for each in chosen if each.parameter.kind is Kind.PHRASE]
        return {
            "likeliest": self.readings[0][0],
            "filled": len(filled),
            "closed filled": sum(sigmoid(each.log_odds) for each in chosen if each.evidence["closed"]),
            "flags filled": sum(sigmoid(each.log_odds) for each in chosen if each.parameter.kind is Kind.FLAG),
            "typed filled": sum(reading.words[each.run[0]].span.kind != "word" for each in chosen),
            "phrase words": sum(each.run[1] - each.run[0] for each in phrases) / content,
            "phrase fits": max((each.evidence["like context"] for each in phrases), default=0),
            "phrase type fits": max((each.evidence["type fits"] for each in phrases), default=0),
            "total odds": sum(each.log_odds for each in chosen),
            "least odds": min((each.log_odds for each in chosen), default=0),
            "required": sum(each.required for each in self.found.named),
            "lacking": sum(each.required and each not in filled for each in self.found.named),
            "optional": sum(not each.required for each in tool.leaves),
            "loose": len(self.loose),
            "loose share": len(self.loose) / content,
            "loose typed": sum(reading.words[at].span.kind != "word" for at in self.loose),
            "function spelled": sum(self.found.own_spelled),
            "function near": max(self.found.own_near, default=0),
        }


_PLAIN = CUES["leads_first"] | CUES["leads_last"] | CUES["negation"] | CUES["asking_verbs"] | CUES["refining"]


def assignment_of(tool: Tool, request: Request, models: LocalModels) -> Assignment:
    if tool not in request.worked_out:
        found = Candidates(tool, Reading.of(request, models))
        request.worked_out[tool] = assign(found, list(found), trees.shipped)
    assignment: Assignment = request.worked_out[tool]
    return assignment


def assign(found: Candidates, candidates: Sequence[Candidate], weigh: Weigh) -> Assignment:
    taught = taught_by_examples(found, candidates)
    candidates = [*candidates, *(each for each in taught if each not in candidates)]
    taught |= {each: _KNOWN_VALUE for each in candidates if "form known" in each.evidence}
    _weigh(candidates, [each.evidence for each in candidates], weigh("alone"), taught)
    kept = contenders(candidates)
    _weigh(kept, beside_rivals(found.tool, kept), weigh("beside"), taught)
    for each in kept:
        each.log_odds += _for_its_words(each)
    return Assignment(found, _likeliest(found.tool, [each for each in kept if _is_allowed(each)]))


def _for_its_words(candidate: Candidate) -> float:
    """Rival phrases share their words' odds, so none may reach even. Yet words seldom go nowhere."""
    parameter, evidence = candidate.parameter, candidate.evidence
    if parameter.kind is Kind.PHRASE:
        is_led = parameter.required and evidence["side led"] > 0
        return _A_PHRASE + _A_FURTHER_WORD * (evidence["words"] - evidence["filler"] - 1) + _SAID_OUTRIGHT * is_led
    is_opposed = evidence.get("opposed") and evidence["as said"] > 0
    is_counted = parameter.is_numbered and evidence.get("named after") == 1
    return _SAID_OUTRIGHT * bool(is_opposed or is_counted) + _AN_OPTION * evidence["closed"]


def contenders(candidates: Sequence[Candidate]) -> list[Candidate]:
    best = heapq.nlargest(MAX_CONTENDERS, candidates, key=lambda each: each.log_odds)
    return [each for each in best if each.log_odds > HOPELESS]


def beside_rivals(tool: Tool, candidates: Sequence[Candidate]) -> list[Evidence]:
    """Each one's evidence, with how strongly the others claim its parameter, its words and its neighbours."""
    rows = []
    for one in candidates:
        claims = dict.fromkeys(("parameter", "words", "same words", "other extent", "twin", "left", "right"), HOPELESS)
        elsewhere = HOPELESS
        for other in candidates:
            if other is one:
                continue
            same, overlaps = other.parameter is one.parameter, _overlap(one, other)
            holds = {
                "parameter": same and not overlaps,
                "words": not same and _clash(tool, one, other),
                "same words": not same and other.run == one.run,
                "other extent": same and overlaps,
                "twin": tool.twins.get(one.parameter) is other.parameter and overlaps,
                "left": not same and other.run[1] == one.run[0],
                "right": not same and other.run[0] == one.run[1],
            }
            claims |= {name: other.log_odds for name, held in holds.items() if held and other.log_odds > claims[name]}
            if not overlaps and other.parameter.kind is one.parameter.kind:
                elsewhere = max(elsewhere, other.log_odds)
        leads = {f"over {name}": one.log_odds - claims[name] for name in ("parameter", "words", "other extent")}
        rivals = {f"rival {name}": odds for name, odds in claims.items()}
        rows.append(one.evidence | rivals | leads | {"alone": one.log_odds, "kind elsewhere": elsewhere})
    return rows


def _weigh(
    candidates: Sequence[Candidate], rows: Sequence[Evidence], by: trees.Trees, taught: dict[Candidate, float]
) -> None:
    for each, log_odds in zip(candidates, by.log_odds(rows).tolist(), strict=True):
        each.log_odds = max(log_odds, HOPELESS) + taught[each] if each in taught else log_odds


def _is_allowed(candidate: Candidate) -> bool:
    """What the user rules out is never asked for, however well it fits. Nor is a day that would be a guess."""
    parameter, evidence = candidate.parameter, candidate.evidence
    is_an_end = parameter.kind is Kind.DATE and ("form first" in evidence or "form last" in evidence)
    if evidence.get("ambiguous") or (is_an_end and not evidence["side"]):
        return False
    if parameter.kind is Kind.FLAG or parameter.is_number or parameter.excludes:
        return True
    led = any(f"before {lead}" in evidence for lead in _BETWEEN)
    return not (evidence["negated"] == 1 or (evidence["negated"] == 2 and led))


_BETWEEN = ("lead_in", "lead_at", "lead_from", "lead_by", "lead_on", "lead_article")


def _overlap(one: Candidate, other: Candidate) -> bool:
    return one.run[0] < other.run[1] and other.run[0] < one.run[1]


def _clash(tool: Tool, one: Candidate, other: Candidate) -> bool:
    if one.parameter is other.parameter:
        return not one.parameter.takes_several or one.value == other.value or _overlap(one, other)
    if not _overlap(one, other):
        return False
    # A range's two ends share their words and are still two values. So is one day that is a whole period.
    are_ends = {one.part, other.part} == {"first", "last"}
    are_a_pair = "holds pair" in one.evidence and one.parameter.is_number and other.parameter.is_number
    return not (are_ends and (tool.twins.get(one.parameter) is other.parameter or are_a_pair))


def _likeliest(tool: Tool, candidates: Sequence[Candidate]) -> list[tuple[float, tuple[Candidate, ...]]]:
    beam: list[tuple[float, tuple[Candidate, ...]]] = [(0.0, ())]
    for one in sorted((each for each in candidates if each.log_odds > HOPELESS), key=lambda each: -each.log_odds):
        free = [(odds, held) for odds, held in beam if not any(_clash(tool, one, other) for other in held)]
        beam += [(odds + one.log_odds, (*held, one)) for odds, held in free]
        beam = heapq.nlargest(_BEAM, beam, key=lambda each: each[0])
    # Two mentions of one option are one reading.
    merged: dict[frozenset[tuple[str, str]], tuple[float, tuple[Candidate, ...]]] = {}
    total = sum(math.exp(odds - beam[0][0]) for odds, _ in beam)
    for odds, held in beam:
        key = frozenset((each.parameter.path, str(each.value)) for each in held)
        so_far, first = merged.get(key, (0.0, held))
        merged[key] = so_far + math.exp(odds - beam[0][0]) / total, first
    return sorted(merged.values(), key=lambda each: -each[0])
