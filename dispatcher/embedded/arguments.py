"""How the embedded judge answers the questions about one function's arguments: all from one assignment."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from groundrule.dispatcher import wording
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import OPEN, Parameter, Tool
from groundrule.judge import LocalModels

if TYPE_CHECKING:
    from groundrule.dispatcher.embedded.assignment import Assignment

_MAJORITY = 0.51
_SUREST = 0.99
"""The beam drops unlikely readings, so what it holds may add up to a certainty that is none."""


class ArgumentHints:
    def __init__(self, tool: Tool, request: Request) -> None:
        self._tool, self._request = tool, request

    def stated(self, parameter: Parameter) -> Callable[[LocalModels], float]:
        return lambda models: min(1 - self._odds(parameter, models).get(None, 0.0), _SUREST)

    def yes(self, parameter: Parameter, label: str) -> Callable[[LocalModels], float]:
        """For a member of a list, or a flag's "true"."""

        def hint(models: LocalModels) -> float:
            if not parameter.takes_several:
                return self.choice(parameter)(models).get(label, 0.0)
            held = [(p, label in labels) for p, labels in self._readings(parameter, models)]
            yes = sum(p for p, is_held in held if is_held)
            return min(max(yes, _MAJORITY), 1.0) if held[0][1] else min(yes, 1 - _MAJORITY)

        return hint

    def choice(self, parameter: Parameter) -> Callable[[LocalModels], Mapping[str, float]]:
        def hint(models: LocalModels) -> Mapping[str, float]:
            odds = self._odds(parameter, models)
            if parameter.kind in OPEN:
                return {label or wording.way_out(self._request.spans_for(parameter)): p for label, p in odds.items()}
            stated = {label: p for label, p in odds.items() if label} or dict.fromkeys(parameter.options, 1.0)
            return {label: p / sum(stated.values()) for label, p in stated.items()}

        return hint

    def unread(self, at: int) -> Callable[[LocalModels], float]:
        """For the word at this place."""
        from groundrule.dispatcher.embedded.encoding import MAX_WORDS

        return lambda models: 1.0 if at >= MAX_WORDS else self._assignment(models).unread[at]

    def whole(self, route: float) -> Callable[[LocalModels], float]:
        """That the whole call is right, given how likely its function is."""
        return lambda models: self._assignment(models).confidence(route)

    def _assignment(self, models: LocalModels) -> "Assignment":
        from groundrule.dispatcher.embedded.assignment import assignment_of  # numpy is slow to import

        return assignment_of(self._tool, self._request, models)

    def _readings(self, parameter: Parameter, models: LocalModels) -> list[tuple[float, list[str]]]:
        readings = self._assignment(models).readings
        return [(p, [each.label for each in held if each.parameter is parameter]) for p, held in readings]

    def _odds(self, parameter: Parameter, models: LocalModels) -> dict[str | None, float]:
        """Of each value, and of None. The likeliest whole reading has a majority in each of its parts."""
        odds: dict[str | None, float] = defaultdict(float)
        for probability, labels in self._readings(parameter, models):
            odds[labels[0] if labels else None] += probability
        best, own = next(iter(odds.items()))
        if own < _MAJORITY:
            return {label: p * (1 - _MAJORITY) / (1 - own) for label, p in odds.items()} | {best: _MAJORITY}
        return {label: min(p, 1.0) for label, p in odds.items()}
