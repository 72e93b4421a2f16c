"""What DuckDB's own settings let through: writes inside a WITH, session changes, and reading the file or its path."""

from collections.abc import Set
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from groundrule.errors import InputError
from groundrule.sql import MAX_SQL_CHARACTERS

TABLE_FUNCTIONS = frozenset({"range", "generate_series", "unnest", "json_each", "json_tree"})
"""The only ones allowed. They make rows from their arguments alone."""

# These show settings and paths, take SQL in a string, or act on the server.
_REFUSED_FUNCTIONS = frozenset(
    {"current_setting", "getenv", "getvariable", "pg_get_viewdef", "json_serialize_plan", "json_execute_serialized_sql"}
    | {"write_log", "sleep_ms", "pg_sleep", "nextval", "setval"}
    | {"enable_profiling", "disable_profiling", "force_checkpoint"}
)
# DuckDB's memory limit does not count the text that these build.
_TEXT_BUILDERS = (exp.Repeat, exp.Pad)
_MAX_BUILT_TEXT = 1_000

_NOT_QUERIES = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Describe, exp.Summarize, exp.Show, exp.Pragma)


class QueryError(InputError):
    """A query that was refused or that failed. The message is fit to show to whoever wrote the query."""


@dataclass(frozen=True)
class Catalog:
    """Names in lower case."""

    tables: Set[str]
    system_views: Set[str]


def vet(sql: str, catalog: Catalog) -> None:
    """Raises `QueryError` unless `sql` is one query that reads the catalog's tables and nothing else."""
    tree = _single_query(sql)
    own_names = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    for node in tree.walk():
        if isinstance(node, _NOT_QUERIES):
            raise QueryError(f"Only reading is allowed, and the query holds {node.key.upper()}.")
        if isinstance(node, exp.Table | exp.Lateral):
            _vet_source(node, own_names, catalog)
        elif isinstance(node, exp.Func):
            _vet_function(node)


def _single_query(sql: str) -> exp.Expr:
    if len(sql) > MAX_SQL_CHARACTERS:
        raise QueryError(f"The query has {len(sql):,} characters; the limit is {MAX_SQL_CHARACTERS:,}.")
    try:
        trees = [tree for tree in sqlglot.parse(sql, read="duckdb") if tree and not isinstance(tree, exp.Semicolon)]
    except SqlglotError as error:
        raise QueryError(f"The query could not be parsed: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise QueryError("The query is nested too deeply.") from None
    if len(trees) != 1:
        raise QueryError(f"Exactly one statement is allowed, and there are {len(trees)}.")
    if not isinstance(trees[0], exp.Query | exp.Pivot):
        raise QueryError("Only a SELECT query is allowed.")
    return trees[0]


def _vet_source(source: exp.Table | exp.Lateral, own_names: Set[str], catalog: Catalog) -> None:
    what = source.this
    if isinstance(what, exp.Subquery | exp.Unnest):
        return
    if not isinstance(what, exp.Identifier):
        if (name := _function_name(what)) not in TABLE_FUNCTIONS:
            raise QueryError(f"The table function `{name}` is not allowed.")
        return
    name = what.name.lower()
    in_system_schema = source.text("db").lower() in ("system", "pg_catalog", "information_schema")
    if name in catalog.tables and not in_system_schema and source.text("catalog").lower() != "system":
        return
    # Outside its own scope, a WITH clause's name would stand for the system view or the file of that name.
    if name not in own_names or name in catalog.system_views or "." in name or source.text("db"):
        raise QueryError(f"There is no table `{what.name}`. The tables are: {', '.join(sorted(catalog.tables))}.")


def _vet_function(function: exp.Func) -> None:
    if (name := _function_name(function)) in _REFUSED_FUNCTIONS:
        raise QueryError(f"The function `{name}` is not allowed.")
    if isinstance(function, _TEXT_BUILDERS) or name in ("repeat", "lpad", "rpad"):
        size = function.args.get("times") or function.args.get("expression")
        is_small = isinstance(size, exp.Literal) and size.is_int and int(size.name) <= _MAX_BUILT_TEXT
        if not is_small or function.find_ancestor(*_TEXT_BUILDERS):
            raise QueryError(f"`{name}` needs a plain number of at most {_MAX_BUILT_TEXT:,} as its size.")


def _function_name(node: exp.Expr | None) -> str:
    if isinstance(node, exp.Dot):
        return _function_name(node.expression)
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) else str(node)
