"""One reply of the model, put together from its chunks."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4


@dataclass
class ModelReply:
    answer_tools: Collection[str]
    """The tools whose arguments are the answer."""
    whole: dict[str, Any] | None = None
    unsent: list[dict[str, Any]] = field(default_factory=list)
    calls: dict[int, dict[str, Any]] = field(default_factory=dict)
    """Each as it began, by its index."""
    calls_tools: bool = False
    has_spoken: bool = False
    finish_reason: str | None = None
    cost: float = 0.0
    _pieces: list[str] = field(default_factory=list)
    _arguments: dict[int, list[str]] = field(default_factory=dict)

    def add_choice(self, choice: dict[str, Any]) -> None:
        part = choice.get("message") or choice.get("delta") or {}
        self._pieces += [part["content"]] if isinstance(part.get("content"), str) else []
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self.has_spoken |= any(value for name, value in part.items() if name != "role")
        self.calls_tools |= bool(part.get("tool_calls") or part.get("function_call"))
        for place, call in enumerate(part.get("tool_calls") or ()):
            index = place if "message" in choice else call.get("index", place)
            self.calls.setdefault(index, call)
            self._arguments.setdefault(index, []).append(call.get("function", {}).get("arguments") or "")

    @property
    def tool(self) -> str | None:
        """The tool that it answered through, if it did."""
        return None if self._final is None else str(self.calls[self._final]["function"]["name"])

    @property
    def answer(self) -> str | None:
        if self._final is not None:
            return "".join(self._arguments[self._final]) or None
        return None if self.calls_tools else "".join(self._pieces) or None

    @property
    def is_complete(self) -> bool:
        """Whether a replay of the answer would be all of this reply."""
        return self.finish_reason in ("stop", "tool_calls") and len(self.calls) <= 1

    def calls_answering(self, tool: str, answer: str) -> list[dict[str, Any]]:
        """Its calls, with `answer` as the final one's arguments. A replay has made none, and gets a new one."""
        if not self.calls:
            function = {"name": tool, "arguments": answer}
            return [{"index": 0, "id": f"call_{uuid4().hex}", "type": "function", "function": function}]
        arguments = {index: "".join(pieces) for index, pieces in self._arguments.items()} | {self._final: answer}
        return [
            call | {"function": call["function"] | {"arguments": arguments[index]}} if "function" in call else call
            for index, call in self.calls.items()
        ]

    @property
    def _final(self) -> int | None:
        names = ((index, call.get("function", {}).get("name")) for index, call in self.calls.items())
        return next((index for index, name in names if name in self.answer_tools), None)
