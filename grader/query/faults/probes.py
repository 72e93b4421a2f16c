"""Proving a fault by running a small variation of the query."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from groundrule.grader.databases import Database, ProbeError
from groundrule.grader.evidence import Result
from groundrule.grader.evidence.cells import plain_rows
from groundrule.grader.grain import naming
from groundrule.grader.query.queries import as_number
from groundrule.grader.query.sql.parameters import bound_values

MAX_PROBE_ROWS = 10_000

Rows: TypeAlias = Sequence[Sequence[Any]]
InCopy: TypeAlias = Callable[[exp.Expr], Any]
"""From a node of the query's shared tree to the same node of a copy."""

_NOT_READING = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.NextValueFor)


class Probe:
    """The probes of one query. Each method raises `ProbeError` if it cannot tell."""

    def __init__(self, tree: exp.Expr, result: Result, database: Database, deadline: float) -> None:
        self.tree, self.result, self.database, self._deadline = tree, result, database, deadline
        self._baseline: Rows | None = None

    def copy(self) -> tuple[exp.Expr, InCopy]:
        """A tree that may be changed. Bound values are written in, since a change may move their placeholders."""
        tree, values = self.tree.copy(), bound_values(self.tree, self.result.parameters)
        copies = {id(node): in_copy for node, in_copy in zip(self.tree.walk(), tree.walk(), strict=True)}
        try:
            for key, value in values.items():
                copies[key] = copies[key].replace(exp.convert(str(value) if self._is_text(value) else value))
        except ValueError:
            raise ProbeError("a bound value cannot be written as SQL") from None
        return tree, lambda node: copies[id(node)]

    def _is_text(self, value: Any) -> bool:
        return self.database.dialect == "sqlite" and hasattr(value, "isoformat")

    def rows(self, tree: exp.Expr) -> Rows:
        self.baseline()
        return self._run(tree)

    def baseline(self) -> Rows:
        """The query's own rows, as the probe's connection sees them.

        That connection may lack the app's role, search path or uncommitted rows. If it sees other rows, its figures
        prove nothing, and may not be this user's to see.
        """
        if self._baseline is None:
            rows = self._run(self.copy()[0])
            seen, had = _bag(rows), _bag(self.result.rows)
            if not (had <= seen if self.result.truncated else had == seen):
                raise ProbeError("the query no longer returns the rows that the app read")
            self._baseline = rows
        return self._baseline

    def compare_rewritten(self, how: str, rewrite: Callable[[InCopy], object]) -> str | None:
        """What changes once `rewrite` has changed the query, in a sentence that starts with `how`."""
        tree, in_copy = self.copy()
        rewrite(in_copy)
        before, after = self.baseline(), self.rows(tree)
        if len(after) != len(before):
            return f"{how}, the query returns {len(after):,} row{'s' * (len(after) != 1)}, not {len(before):,}."
        gone, new = _bag(before) - _bag(after), _bag(after) - _bag(before)
        if not gone:
            return None
        old = next(iter(gone))
        row = max(new, key=lambda row: sum(one == other for one, other in zip(row, old, strict=True)))
        place = next(place for place, cell in enumerate(row) if cell != old[place])
        label = next((f" for {cell:.60}" for cell in row[:place] if isinstance(cell, str) and len(before) > 1), "")
        column = self.result.columns[place] if place < len(self.result.columns) else "a column"
        return f"{how}, `{column}`{label} is {spelled(row[place])}, not {spelled(old[place])}."

    def _run(self, tree: exp.Expr) -> Rows:
        for node in tree.walk():
            # A read-only transaction does not stop a function that reaches outside the database.
            is_unknown = isinstance(node, exp.Anonymous) and node.name.lower() not in naming.listed("safe_functions")
            if is_unknown or isinstance(node, _NOT_READING):
                raise ProbeError(f"`{node.name if is_unknown else node.key:.60}` may do more than read")
        try:
            sql = tree.sql(self.database.dialect, unsupported_level=ErrorLevel.RAISE, comments=False)
        except SqlglotError:
            raise ProbeError(f"it cannot be written for {self.database.dialect}") from None
        rows = self.database.probe(sql, self._deadline - time.monotonic(), MAX_PROBE_ROWS + 1)
        if len(rows) > MAX_PROBE_ROWS:
            raise ProbeError(f"it returned more than {MAX_PROBE_ROWS:,} rows")
        return plain_rows(rows, "probe")


def _bag(rows: Rows) -> Counter[tuple[Any, ...]]:
    return Counter(tuple(map(comparable, row)) for row in rows)


def comparable(cell: Any) -> Any:
    """Floats are added in no fixed order, so their last digits differ between runs."""
    if (number := as_number(cell)) is not None:
        return int(cell) if number.is_integer() and not isinstance(cell, float) else float(f"{number:.12g}")
    return None if cell is None or cell != cell else str(cell)


def spelled(value: Any) -> str:
    if value is None or isinstance(value, str):
        return "NULL" if value is None else f"{value:.60}"
    return f"{value:,.2f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{float(value):.3g}"
