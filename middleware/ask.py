"""The reference app: a chat model writes SQL, the sandbox runs it, and the model answers from the rows."""

import json
import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from groundrule import specs
from groundrule.calendar import Calendar
from groundrule.errors import InputError
from groundrule.grader import Result
from groundrule.grader.databases import PROBE_SECONDS, DuckDB
from groundrule.grader.evidence import dump_result, read_results
from groundrule.grader.grader import MAX_QUESTION_CHARACTERS
from groundrule.grader.render import printable, render_terminal
from groundrule.grader.render.wording import counted
from groundrule.middleware.turn import Draft, Reply, Turn
from groundrule.middleware.upstream import Upstream, UpstreamError, cost_of
from groundrule.sandbox import QueryError, Sandbox

MAX_QUERIES = 4
MAX_SHOWN_ROWS = 200
MAX_SHOWN_CHARACTERS = 40_000

_MESSAGES = specs.words("middleware")["ask"]
_QUERY = re.compile(r"```(?:sql|duckdb)?\s+((?:select|with|from)\b.*?)```|```sql\b(.*?)```", re.IGNORECASE | re.DOTALL)
_BARE_QUERY = re.compile(r"\s*(?:SELECT\s.+\sFROM\s|WITH\s+\w+\s+AS\s*\()", re.DOTALL)


class DataApp:
    """Needs no tool calling, so any chat model will do."""

    def __init__(self, path: str | PathLike[str], upstream: Upstream, calendar: Calendar) -> None:
        self.sandbox = Sandbox(path)
        self._database = DuckDB(self.sandbox.cursor, PROBE_SECONDS)
        self._upstream, self._calendar = upstream, calendar
        # Read once: a CSV or Parquet file is loaded at the start, and a DuckDB file is locked against writers.
        file = Path(path).resolve()
        self._identity, self._version = str(file), f"{file.stat().st_mtime_ns}-{file.stat().st_size}"

    def turn(self, question: str, scope: str | None = None) -> Turn:
        if not question.strip():
            raise InputError("`question` is empty.")
        if len(question) > MAX_QUESTION_CHARACTERS:
            raise InputError(f"`question` is longer than the limit of {MAX_QUESTION_CHARACTERS:,} characters.")
        return Turn(question, scope, key=["ask", self._identity, self._upstream.model], data_version=self._version)

    def draft(self, turn: Turn) -> Draft:
        messages = self._opening(turn)
        results: list[Result] = []
        cost = 0.0
        for queries_left in range(MAX_QUERIES, -1, -1):
            response = self._upstream.complete(messages=messages)
            cost += cost_of(response)
            said = response.choices[0].message.content if response.choices else None
            if not said:
                raise UpstreamError(f"The model `{self._upstream.model}` gave an empty reply.")
            sql = _query_in(said)
            # An answer may quote the query that it was written from.
            quoted = results and sql == results[-1].sql and not results[-1].error and not said.strip().startswith("```")
            if sql is None or quoted:
                complete = response.choices[0].finish_reason == "stop"
                return Draft(said, results or None, [dump_result(each) for each in results], complete, cost=cost)
            if queries_left:
                results.append(self._run(sql))
                shown = _shown(results[-1]) + ("" if queries_left > 1 else f"\n\n{_MESSAGES['enough']}")
                messages += [{"role": "assistant", "content": said}, {"role": "user", "content": shown}]
        raise UpstreamError(f"The model could not write a query that it would answer from, in {MAX_QUERIES} tries.")

    def _opening(self, turn: Turn) -> list[dict[str, Any]]:
        schema = "\n".join(
            f"{table}({', '.join(f'{_quoted(name)} {kind}' for name, kind in columns.items())})"
            for table, columns in self.sandbox.tables.items()
        )
        system = _MESSAGES["system"].format(today=self._calendar.day_of(turn.asked_at).isoformat(), schema=schema)
        messages = [{"role": "system", "content": system}, {"role": "user", "content": turn.question}]
        if turn.feedback:
            messages += [{"role": "assistant", "content": turn.previous}, {"role": "user", "content": turn.feedback}]
        return messages

    def _run(self, sql: str) -> Result:
        try:
            return replace(read_results(self.sandbox.query(sql))[0], database=self._database)
        except (QueryError, InputError) as error:
            return Result(columns=[], rows=[], sql=sql, error=str(error))


def as_dict(reply: Reply) -> dict[str, Any]:
    return {"answer": reply.answer, "results": reply.extra or [], "groundrule": reply.to_dict()}


def show(reply: Reply, question: str, *, as_json: bool = False) -> None:
    """The queries, then the graded answer with its receipts."""
    if as_json:
        return print(json.dumps(as_dict(reply)))
    console = Console(highlight=False, soft_wrap=True)
    for result in reply.results or ():
        outcome = f"failed: {result.error}" if result.error is not None else counted(len(result.rows), "row")
        lines = [printable(f"sql> {line}") for line in (result.sql or "").splitlines()]
        console.print(Text("\n".join([*lines, printable(f"     {outcome}", one_line=True), ""]), "dim"))
    if reply.first_report:
        console.print(render_terminal(reply.first_report, title="first answer"), "")
    if reply.report and reply.action != "blocked":
        title = reply.action if reply.first_report else None
        console.print(render_terminal(reply.report, title=title, question=question, receipts=True))
    if reply.action in ("blocked", "clarified"):
        console.print(Text(printable(reply.answer, one_line=True), "bold"))
    return None


def _query_in(said: str) -> str | None:
    if fenced := _QUERY.search(said):
        return (fenced[1] or fenced[2]).strip()
    return said.strip() if _BARE_QUERY.match(said) else None


def _quoted(name: str) -> str:
    return name if name.isidentifier() else '"{}"'.format(name.replace('"', '""'))


def _shown(result: Result) -> str:
    if result.error is not None:
        return str(_MESSAGES["failed"]).format(error=result.error)
    plain = dump_result(result)
    lines, room = [], MAX_SHOWN_CHARACTERS
    for row in [plain["columns"], *plain["rows"][:MAX_SHOWN_ROWS]]:
        lines.append(json.dumps(row, ensure_ascii=False)[:room])
        room -= len(lines[-1])
        if room <= 0:
            break
    return str(_MESSAGES["rows"]).format(
        count=f"{len(result.rows)}{_MESSAGES['truncated'] if result.truncated else ''}",
        cut=_MESSAGES["cut"].format(shown=len(lines) - 1) if len(lines) - 1 < len(result.rows) else "",
        rows="\n".join(lines),
    )
