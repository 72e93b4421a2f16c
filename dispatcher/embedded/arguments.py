"""How the embedded judge fills one function's arguments. All are weighed together, so that no span fills two."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from groundrule.dispatcher import wording
from groundrule.dispatcher.embedded.closed import flag_evidence, option_evidence
from groundrule.dispatcher.embedded.open import date_evidence, number_evidence, phrase_evidence
from groundrule.dispatcher.embedded.reading import Reading
from groundrule.dispatcher.embedded.scoring import Evidence, score, sigmoid, softmax
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.spans import Span
from groundrule.dispatcher.tools import OPEN, Kind, Parameter, Tool
from groundrule.judge import LocalModels

MAX_PHRASES_READ = 12
"""Phrase parameters of one function, the required ones first. The rest keep their defaults."""
_SURE = 8.0


@dataclass(frozen=True)
class Weighed:
    """The candidates for one argument."""

    head: str
    """Which weights score them."""
    evidence: Mapping[str, Evidence]
    spans: Mapping[str, Span] | None = None


class ArgumentHints:
    def __init__(self, tool: Tool, request: Request) -> None:
        self._tool, self._request = tool, request
        self._scores: dict[Parameter, dict[str, float]] | None = None

    def stated(self, parameter: Parameter) -> Callable[[LocalModels], float]:
        return lambda models: sigmoid(max(self._scored(parameter, models).values(), default=-_SURE))

    def yes(self, parameter: Parameter, label: str) -> Callable[[LocalModels], float]:
        """For a member of a set, or a flag's "true"."""
        return lambda models: sigmoid(self._scored(parameter, models).get(label, -_SURE))

    def choice(self, parameter: Parameter) -> Callable[[LocalModels], Mapping[str, float]]:
        def hint(models: LocalModels) -> Mapping[str, float]:
            scores = self._scored(parameter, models)
            if parameter.kind in OPEN:
                return softmax({**scores, wording.way_out(self._request.spans_for(parameter)): 0.0})
            return softmax(scores or dict.fromkeys(parameter.options, 0.0))

        return hint

    def _scored(self, parameter: Parameter, models: LocalModels) -> dict[str, float]:
        if self._scores is None:
            self._scores = _assigned(dict(weigh(Reading(self._tool, self._request, models))))
        return self._scores.get(parameter, {})


def weigh(reading: Reading) -> Iterator[tuple[Parameter, Weighed]]:
    taken = []
    for parameter in reading.tool.leaves:
        if weighed := _weigh(reading, parameter):
            yield parameter, weighed
            stated = [label for label, evidence in weighed.evidence.items() if score(weighed.head, evidence) > 0]
            if weighed.spans is None:
                places = [reading.find(parameter.words if parameter.kind is Kind.FLAG else label) for label in stated]
                taken += [(place[0].start, place[-1].end) for place in places if place]
    phrases = [parameter for parameter in reading.tool.leaves if parameter.kind is Kind.PHRASE]
    for parameter in sorted(phrases, key=lambda parameter: not parameter.required)[:MAX_PHRASES_READ]:
        spans = reading.request.spans_for(parameter)
        yield parameter, Weighed("phrase", phrase_evidence(reading, parameter, spans, taken), spans)


def _weigh(reading: Reading, parameter: Parameter) -> Weighed | None:
    request = reading.request
    if parameter.kind is Kind.FLAG:
        evidence, says_yes = flag_evidence(reading, parameter)
        return Weighed("flag", {"true" if says_yes else "false": evidence})
    if parameter.kind is Kind.CHOICE and all(label.isdecimal() for label in parameter.options):
        return _weigh_numbered(reading, parameter)
    if parameter.kind in (Kind.CHOICE, Kind.SET):
        return Weighed("option", option_evidence(reading, parameter))
    if parameter.kind is Kind.NUMBER:
        return Weighed("number", number_evidence(reading, parameter, request.numbers), request.numbers)
    if parameter.kind is Kind.DATE:
        spans = request.spans_for(parameter)
        return Weighed("date", date_evidence(reading, parameter, spans), spans)
    return None


def _weigh_numbered(reading: Reading, parameter: Parameter) -> Weighed:
    """Options that are all numbers are stated as numbers are: "four tickets". Each goes by its best mention."""
    spans = {label: span for label, span in reading.request.numbers.items() if str(span.value) in parameter.options}
    evidence = number_evidence(reading, parameter, spans)
    best = {str(spans[label].value): label for label in sorted(evidence, key=lambda at: score("number", evidence[at]))}
    return Weighed(
        "number",
        {option: evidence[label] for option, label in best.items()},
        {option: spans[label] for option, label in best.items()},
    )


def _assigned(weighed: Mapping[Parameter, Weighed]) -> dict[Parameter, dict[str, float]]:
    """Each candidate's score, without the spans that went to an argument with a better claim."""
    scores = {
        parameter: {label: score(each.head, evidence) for label, evidence in each.evidence.items()}
        for parameter, each in weighed.items()
    }
    claims = [
        (value, parameter, label, spans[label])
        for parameter, by_label in scores.items()
        for label, value in by_label.items()
        if value > 0 and (spans := weighed[parameter].spans)
    ]
    won: dict[Parameter, Span] = {}
    for _, parameter, label, span in sorted(claims, key=lambda claim: -claim[0]):
        # A period's first and last day share their words and are still two values.
        rivals = [each for each in won.values() if {each.form, span.form} != {"first", "last"}]
        if parameter in won:
            continue
        if any(each.overlaps(span.start, span.end) for each in rivals):
            del scores[parameter][label]
        else:
            won[parameter] = span
    return scores
