"""How the embedded judge fills arguments."""

from collections.abc import Callable

from groundrule.dispatcher import wording
from groundrule.dispatcher.spans import Request
from groundrule.dispatcher.tools import Kind, Parameter, Tool
from groundrule.judge import LocalModels


class ArgumentHints:
    def __init__(self, tool: Tool, request: Request) -> None:
        self._request = request

    def stated(self, parameter: Parameter) -> Callable[[LocalModels], float]:
        return lambda models: max(self._read(parameter, models).values())

    def yes(self, parameter: Parameter, label: str) -> Callable[[LocalModels], float]:
        return lambda models: self._read(parameter, models)[label]

    def choice(self, parameter: Parameter) -> Callable[[LocalModels], dict[str, float]]:
        def hint(models: LocalModels) -> dict[str, float]:
            read = self._read(parameter, models)
            return {label: p / sum(read.values()) for label, p in read.items()}

        return hint

    def _read(self, parameter: Parameter, models: LocalModels) -> dict[str, float]:
        claims = {
            label: f"The {parameter.words} is {wording.meaning(label, o)}." for label, o in parameter.options.items()
        }
        if parameter.kind is Kind.FLAG:
            claims = {"true": f"The user wants: {parameter.words}."}
        return {label: 1 / (1 + 2.718 ** -models.entail(self._request.text, claim)) for label, claim in claims.items()}
