"""One query's outcome, in the one form that the checks read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from groundrule.grader.databases import Database


@dataclass(frozen=True)
class Result:
    columns: Sequence[str]
    """Unique names."""
    rows: Sequence[Sequence[Any]]
    """Each as long as `columns`. Cells are plain Python values; NULL is None."""
    name: str | None = None
    sql: str | None = None
    parameters: Sequence[Any] | Mapping[str, Any] | None = None
    """The values bound to the SQL's placeholders."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    error: str | None = None
    """Why the query failed. A failed query is no evidence, which is not the same as zero rows."""
    truncated: bool = False
    """The caller, or the tool that ran the query, left rows out."""
    rerun: bool = False
    """The rows were fetched again after the answer was written, so they can raise doubt but never fail it."""
    database: Database | None = field(default=None, compare=False, repr=False)
    """Where the rows came from, while that is at hand to ask about keys. It is never stored."""
    earlier: bool = False
    """The rows were fetched in an earlier turn of the conversation."""
