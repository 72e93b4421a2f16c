"""Looks for faults in each query that the answer rests on, and settles them by a probe where one is allowed."""

import time
from collections.abc import Iterator, Sequence

from groundrule.grader.databases import ProbeError
from groundrule.grader.grain.joins import MAX_SOURCES, TooManySourcesError
from groundrule.grader.query.faults import RULES, Fault, Select, selects_of
from groundrule.grader.query.faults.probes import Probe
from groundrule.grader.query.issues import Issue
from groundrule.grader.query.queries import MAX_ROWS_READ, Query, as_number
from groundrule.grader.query.question import ParsedQuestion
from groundrule.text.figures import find_figures

MAX_FAULTS = 8
"""Of one query."""


def check_structure(question: ParsedQuestion, queries: Sequence[Query], skipped: list[str]) -> Iterator[Issue]:
    deadline = None
    for query in queries:
        try:
            selects = list(selects_of(query, question))
            faults = _faults(selects)
        except (TooManySourcesError, RecursionError):
            skipped.append(f"The query's joins were not checked: the limit is {MAX_SOURCES} tables in one SELECT.")
            continue
        if not faults or _was_set_aside(question, query, queries):
            continue
        database, probe = query.result.database, None
        if database and database.probe_seconds:
            deadline = deadline or time.monotonic() + database.probe_seconds
            probe = Probe(selects[0].node.root(), query.result, database, deadline)
        for fault in faults:
            yield from _settled(fault, probe, skipped)


def _faults(selects: list[Select]) -> list[Fault]:
    found = {fault.message: fault for select in selects for rule in RULES for fault in rule(select)}
    return sorted(found.values(), key=lambda fault: (fault.severity != "fail", not fault.severity))[:MAX_FAULTS]


def _settled(fault: Fault, probe: Probe | None, skipped: list[str]) -> Iterator[Issue]:
    if probe and fault.prove and fault.proven:
        try:
            evidence = fault.prove(probe)
        except ProbeError as error:
            skipped.append(f"A probe of the query was skipped: {error}.")
        else:
            if evidence:
                message = fault.message.replace(" may count ", " counts ")
                yield Issue(f"{message} {evidence} {fault.fix}", fault.proven, fault.for_judge)
            return
    if fault.severity or fault.for_judge:
        yield Issue(f"{fault.message} {fault.fix}", fault.severity, fault.for_judge)


def _was_set_aside(question: ParsedQuestion, query: Query, queries: Sequence[Query]) -> bool:
    """A writer may see the fault and query again. The answer then has the other query's figures, and none of these."""
    if len(queries) == 1:
        return False
    figures = find_figures(question.case.answer, question.case.settings.locale)[:200]

    def quoted(each: Query) -> set[int]:
        rows = each.result.rows[:MAX_ROWS_READ]
        cells = {number for row in rows for cell in row if (number := as_number(cell)) is not None}
        return {
            figure.start
            for figure in figures
            for value, half in [(float(figure.value), float(figure.step) / 2)]
            if any(
                abs(cell * (100 if figure.kind == "percent" and abs(cell) <= 1 else 1) - value) <= half
                for cell in cells
            )
        }

    others = set().union(*(quoted(other) for other in queries if other is not query))
    return quoted(query) <= others and (bool(others) or query is not queries[-1])
