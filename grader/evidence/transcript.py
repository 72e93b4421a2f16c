"""A chat transcript's last question, its answer, and the tool results that the answer was written from."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.envelopes import looks_like_sql, sql_in
from groundrule.grader.evidence.limits import MAX_MESSAGES, MAX_RESULTS, LimitError, require_within
from groundrule.grader.evidence.messages import TextEvent, ToolCall, ToolResult, events_of
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.shapes import read_each
from groundrule.grader.evidence.table import NO_ROWS_STORED, collected, failed, name_columns
from groundrule.grader.evidence.wrapped import NoTableError

# Tools that describe the database or vet a query. A schema tool even shows sample rows, which are not evidence.
_NOT_A_RESULT = re.compile(
    r"(?:^|_)(?:schemas?|checker)$|(?:list|show|describe|get)_tables?(?:_info|_names)?$"
    r"|(?:check|validate|explain)_(?:sql|query)|^visualize_data$"
)

ANSWER_TOOLS = ("final_result", "final_result_*", "final_answer")
"""Tools whose arguments are the answer, as pydantic-ai and smolagents name them."""


@dataclass(frozen=True)
class Transcript:
    question: str | None
    """What the user said last."""
    answer: str | None
    """The assistant's last words after that, or its final tool call's arguments. None if it has not yet answered."""
    results: list[Result]
    """The same turn's, and then those of each earlier turn, newest first."""


def read_transcript(
    messages: Any, dialect: str = "duckdb", where: str = "messages", *, answer_tools: Sequence[str] = ANSWER_TOOLS
) -> Transcript:
    """Reads the messages of OpenAI, Anthropic, LangChain, pydantic-ai, the Vercel AI SDK and OpenTelemetry."""
    if isinstance(messages, Mapping) and "messages" in messages:
        messages = messages["messages"]
    if isinstance(messages, str | bytes) or not isinstance(messages, Sequence):
        raise InputError(f"`{where}` must be a list of chat messages, not {type(messages).__name__}.")
    require_within(len(messages), MAX_MESSAGES, "messages", where)

    question = answer = None
    waiting: dict[str, ToolCall] = {}
    turns: list[list[tuple[ToolCall | None, ToolResult]]] = [[]]
    for number, message in enumerate(messages):
        for event in events_of(message, f"{where}[{number}]"):
            match event:
                case TextEvent(beside_results=True) if answer is None:
                    pass  # It is no new question, since the last has not been answered.
                case TextEvent(by_user=True):
                    question, answer = event.text, None
                    turns.append([])
                case TextEvent():
                    answer = event.text
                case ToolCall():
                    waiting[event.id] = event
                    answer = event.arguments_text if is_answer_tool(event.name, answer_tools) else None
                case ToolResult():
                    call = waiting.pop(event.id, None) or waiting.pop("", None)
                    # What comes back from a final call is only the framework's acknowledgement.
                    if not is_answer_tool(call.name if call else event.name, answer_tools):
                        answer = None
                        turns[-1].append((call, event))
    own, *before = (_results_of(turn, dialect, where) for turn in reversed(turns))
    return Transcript(question, answer, with_earlier(own, (result for turn in before for result in turn), where))


def is_answer_tool(name: str | None, patterns: Iterable[str] = ANSWER_TOOLS) -> bool:
    return any(fnmatchcase(name or "", pattern) for pattern in patterns)


def with_earlier(own: Iterable[Result], earlier: Iterable[Result], where: str = "results") -> list[Result]:
    """A turn's evidence. An earlier query that failed, or that has given the same rows since, adds nothing."""
    results = collected(own, where)
    for result in collected((result for result in earlier if result.error is None), where):
        if not any(_same_rows(result, kept) for kept in results):
            results.append(replace(result, earlier=True))
            require_within(len(results), MAX_RESULTS, "results in one conversation", where)
    return collected(results, where)


def lacks_its_own_rows(results: Sequence[Result]) -> bool:
    """Whether a follow-up asked for new rows and got none. The earlier ones then cannot prove it wrong."""
    own = [result for result in results if not result.earlier]
    return 0 < len(own) < len(results) and all(result.error is not None for result in own)


def _same_rows(one: Result, other: Result) -> bool:
    return one.sql == other.sql and replace(one, earlier=other.earlier) == other


def _results_of(turn: list[tuple[ToolCall | None, ToolResult]], dialect: str, where: str) -> Iterator[Result]:
    require_within(len(turn), MAX_RESULTS, "tool results in one turn", where)
    return (name_columns(result, dialect) for call, returned in turn for result in _returned_results(call, returned))


def _returned_results(call: ToolCall | None, returned: ToolResult) -> list[Result]:
    tool = (call and call.name) or returned.name
    if tool and _NOT_A_RESULT.search(tool.lower().replace("-", "_")):
        return []
    arguments = call.arguments if call and isinstance(call.arguments, Mapping) else {}
    sql = sql_in(arguments) or next(filter(looks_like_sql, arguments.values()), None)
    if returned.is_error:
        return [failed(str(returned.output or "The tool failed."), sql)]
    if returned.output is None:
        return [failed(NO_ROWS_STORED, sql)] if sql else []
    try:
        results = read_each(returned.output, returned.where)
    except NoTableError as error:
        return [failed(str(error), sql)] if sql else []
    except InputError as error:
        # Other tools may return anything. But without a query's rows, true figures would be called wrong.
        if sql or isinstance(error, LimitError):
            raise
        return []
    parameters = arguments.get("parameters", arguments.get("params")) if sql else None
    return [
        replace(
            result,
            sql=result.sql or (sql if len(results) == 1 else None),
            name=result.name or (None if sql else tool),
            parameters=result.parameters or (parameters if isinstance(parameters, list | dict) else None),
        )
        for result in results
    ]
