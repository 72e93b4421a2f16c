"""What a result's SQL says of its rows: how each column adds up, whether rows were cut, whether some are subtotals.

sqlglot is slow to import and many results have no SQL, so the modules that need it are imported on first use.
"""

from groundrule.grader.evidence import Result
from groundrule.grader.grain.measure_kinds import Additivity

__all__ = ["Additivity", "additivity", "has_rollup", "is_cut"]


def additivity(result: Result, dialect: str | None) -> dict[str, Additivity]:
    """How each column may be added up over the result's rows."""
    known: tuple[tuple[str, Additivity], ...] = ()
    if result.sql:
        from groundrule.grader.grain.measures import output_additivity

        known = output_additivity(result.sql, dialect)
    if len(known) == len(result.columns) and not any(name == "*" for name, _ in known):
        by_name = dict(known)
        # Rows that came as objects may have had their keys reordered.
        if len(by_name) < len(known) or by_name.keys() != {column.lower() for column in result.columns}:
            return {column: kind for column, (_, kind) in zip(result.columns, known, strict=True)}
    return {column: dict(known).get(column.lower(), "unknown") for column in result.columns}


def is_cut(result: Result, dialect: str | None) -> bool:
    """Rows may have been left out: by the caller, or by a cap in the SQL that they reach."""
    if result.truncated or not result.sql:
        return result.truncated
    from groundrule.grader.grain.row_limits import reaches_limit

    return reaches_limit(result, dialect)


def has_rollup(result: Result, dialect: str | None) -> bool:
    """Some rows may be subtotals of others: ROLLUP, CUBE or GROUPING SETS."""
    if not result.sql:
        return False
    from groundrule.grader.grain.measures import rolls_up

    return rolls_up(result.sql, dialect)
