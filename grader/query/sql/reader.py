"""Reading a query's tree into a `Plan`, in one walk and without changing the tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from sqlglot import exp

from groundrule.grader.query.sql.conditions import read_condition
from groundrule.grader.query.sql.datetimes import moment
from groundrule.grader.query.sql.parameters import Parameters, bound_values
from groundrule.grader.query.sql.plan import (
    Condition,
    Place,
    Plan,
    Predicate,
    Slice,
    Sort,
    Term,
    TimeExpr,
    TopN,
    tests_in,
)
from groundrule.grader.query.sql.terms import blend, constant, read_term
from groundrule.sql import parse_query

MAX_SELECTS = 300
"""Counted at each use, since a CTE is read anew wherever it is named."""
MAX_SLICES = 2_000
MAX_TERMS = 25_000

UNSORTED = Sort(Term(scale=None), descending=False)


class _TooInvolvedError(Exception):
    pass


@dataclass(slots=True)
class _Relation:
    """Something to select from."""

    columns: list[tuple[str, Term]] = field(default_factory=list)
    table: str | None = None
    """A mark for the stored table whose other columns show through."""
    slices: list[Slice] = field(default_factory=list)
    order: Sort | None = None

    def column(self, name: str) -> Term | None:
        return next((term for known, term in self.columns if known == name), None)


def read_plan(sql: str, dialect: str, today: date | None = None, parameters: Parameters = None) -> Plan | None:
    """What `sql` does when it runs at noon on `today`. None if it cannot be parsed, or is too involved to follow."""
    tree = parse_query(sql, dialect)
    if tree is None:
        return None
    reader = _Reader(tree, today, parameters)
    try:
        relation = reader.query(tree, {}, None, "filter")
    except (_TooInvolvedError, RecursionError):
        return None
    plan = reader.plan
    plan.outputs = [term for _, term in relation.columns]
    plan.star = relation.table is not None
    plan.slices = relation.slices
    plan.aggregates.update(*(term.aggregates for term in plan.outputs), *(test.term.aggregates for test in plan.tests))
    plan.aggregates.update(*(cut.sort.term.aggregates for cut in plan.cuts if cut.sort))
    return plan


class _Reader:
    def __init__(self, tree: exp.Expr, today: date | None, parameters: Parameters) -> None:
        self.plan = Plan()
        self.tree = tree
        self.now = datetime.combine(today, time(12)) if today else None
        self._values = bound_values(tree, parameters)
        self.terms = 0
        self._selects = 0

    def query(self, node: exp.Expr, ctes: Mapping[str, Any], outer: "_Select | None", place: Place) -> _Relation:
        self._selects += 1
        if self._selects > MAX_SELECTS:
            raise _TooInvolvedError
        if clause := node.args.get("with_"):
            for cte in clause.expressions:
                ctes = {**ctes, cte.alias.lower(): (cte, ctes)}
        select = _Select(self, ctes, outer, place)
        if isinstance(node, exp.Select):
            relation = select.read(node)
        elif isinstance(node, exp.SetOperation):
            relation = self._combined(node, ctes, outer, place)
        elif isinstance(node, exp.Subquery):
            relation = select.source(node.this)
        else:
            self.plan.opaque = True
            return _Relation(table="?", slices=[()])
        select.outputs = relation.columns
        relation.order = select.cut(node) or relation.order
        return relation

    def _combined(self, node: exp.Expr, ctes: Mapping[str, Any], outer: "_Select | None", place: Place) -> _Relation:
        left = self.query(node.this, ctes, outer, place)
        right = self.query(node.expression, ctes, outer, "absence" if isinstance(node, exp.Except) else place)
        columns = [
            (name, term if term.names == other.names and not term.constant else _either(term, other))
            for (name, term), (_, other) in zip(left.columns, right.columns + left.columns, strict=False)
        ]
        return _Relation(columns, left.table, left.slices + right.slices)

    def stored(self, name: str) -> _Relation:
        self.plan.tables.append(name)
        return _Relation(table=f"{name}#{len(self.plan.tables)}", slices=[()])

    def bound(self, node: exp.Expr) -> Term:
        if id(node) not in self._values:
            return Term(scale=None)
        value = self._values[id(node)]
        return constant(moment(value) if isinstance(value, date) else value)


def _either(one: Term, other: Term) -> Term:
    return replace(blend([one, other]), aliases=one.aliases)


class _Select:
    """One SELECT, as the context of its expressions."""

    def __init__(self, reader: _Reader, ctes: Mapping[str, Any], outer: "_Select | None", place: Place) -> None:
        self._reader, self._plan = reader, reader.plan
        self._ctes, self._outer, self._place = ctes, outer, place
        self._sources: dict[str, _Relation] = {}
        self._branches: list[Condition] = []
        self._beside: list[Slice] = []
        self.outputs: list[tuple[str, Term]] = []

    def read(self, node: exp.Select) -> _Relation:
        joins = node.args.get("joins") or []
        for clause in filter(None, [node.args.get("from_"), *joins]):
            self._sources[clause.this.alias_or_name.lower() or f"#{len(self._sources)}"] = self.source(clause.this)
        table = self._project(node)
        own = [self._condition(join.args["on"], self._join_place(join)) for join in joins if join.args.get("on")]
        for key in ("where", "having", "qualify"):
            if clause := node.args.get(key):
                own.append(self._condition(clause.this, self._place))
        self._plan.deduplicates |= bool(node.args.get("group") or node.args.get("distinct"))
        inherited = [rows for source in self._sources.values() for rows in source.slices if rows] or [()]
        if len(inherited) * (1 + len(self._branches)) > MAX_SLICES:
            raise _TooInvolvedError
        slices = [(*rows, *own) for rows in inherited]
        slices += [(*rows, branch) for branch in self._branches for rows in slices]
        return _Relation(self.outputs, table, slices + self._beside)

    def _join_place(self, join: exp.Join) -> Place:
        return "absence" if join.kind == "ANTI" else "branch" if join.side else self._place

    def source(self, node: exp.Expr) -> _Relation:
        named = isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier)
        self._plan.opaque |= bool(node.args.get("pivots") or (isinstance(node, exp.Table) and node.args.get("joins")))
        if named and (node.args.get("db") or node.name.lower() not in self._ctes):
            return self._reader.stored(node.name.lower())
        if named:
            node, ctes = self._ctes[node.name.lower()]
            relation = self._reader.query(node.this, ctes, None, self._place)
        else:
            inner = node.this if isinstance(node, exp.Lateral) else node
            relation = self._reader.query(inner, self._ctes, self, self._place)
        for position, name in enumerate(node.alias_column_names[: len(relation.columns)]):
            relation.columns[position] = (name.lower(), relation.columns[position][1])
        return relation

    def _project(self, node: exp.Select) -> str | None:
        table = None
        for item in node.expressions:
            if not item.is_star or isinstance(item, exp.Query):
                self.outputs.append((item.alias_or_name.lower(), read_term(item, self)))
                continue
            for alias, source in self._sources.items():
                if item.text("table").lower() in ("", alias):
                    self.outputs += source.columns
                    table = table or source.table
        return table

    def _condition(self, node: exp.Expr, place: Place) -> Condition:
        condition = read_condition(node, self, place)
        for test in tests_in(condition):
            if test.term.ranks_by is None:
                self._plan.tests.append(test)
            elif place == "filter":
                sort = test.term.ranks_by
                self._plan.cuts.append(TopN(None if sort is UNSORTED else sort, _ranks_kept(test)))
        return condition

    def cut(self, node: exp.Expr) -> Sort | None:
        order, limit, offset = (node.args.get(key) for key in ("order", "limit", "offset"))
        if order or limit:
            options = limit and limit.args.get("limit_options")
            kept = None if options and options.args.get("percent") else self._count(limit)
            self._plan.cuts.append(TopN(self.sort(order), kept, self._count(offset) or 0, node is self._reader.tree))
            return self._plan.cuts[-1].sort
        return None

    def _count(self, clause: exp.Expr | None) -> int | None:
        amount = clause and (clause.args.get("count") or clause.expression)
        value = read_term(amount, self).value if amount else None
        return int(value) if isinstance(value, Decimal) and value >= 0 else None

    def count_term(self) -> None:
        self._reader.terms += 1
        if self._reader.terms > MAX_TERMS:
            raise _TooInvolvedError

    def now(self) -> datetime | None:
        return self._reader.now

    def parameter(self, node: exp.Expr) -> Term:
        return self._reader.bound(node)

    def note_column(self, name: str) -> None:
        self._plan.columns.add(name)

    def column(self, node: exp.Expr) -> Term:
        name, qualifier = node.name.lower(), node.text("table").lower()
        if name == "rownum" and not qualifier:
            # Oracle numbers the rows in the order of the subquery that they come from.
            order = next((source.order for source in self._sources.values() if source.order), None)
            return Term(ranks_by=order or UNSORTED, scale=None)
        if qualifier and qualifier not in self._sources and self._outer:
            return self._outer.column(node)
        sources = [self._sources[qualifier]] if qualifier in self._sources else list(self._sources.values())
        for source in sources:
            if term := source.column(name):
                return term
        # In `sum(amount) AS amount ... WHERE amount > 5`, the name still means the stored column.
        own = next((term for alias, term in self.outputs if alias == name and name not in term.names), None)
        if own and not qualifier:
            return own
        self._plan.columns.add(name)
        table = next((source.table for source in sources if source.table), "")
        return Term((name,), time_expr=TimeExpr(f"{table}.{name}"))

    def subquery(self, node: exp.Expr) -> Term:
        relation = self._reader.query(node, self._ctes, self, "branch")
        self._beside += [rows for rows in relation.slices if rows]
        term = relation.columns[0][1] if relation.columns else Term()
        return term if term.constant else replace(blend([term]), aggregates=term.aggregates | {"lookup"})

    def members(self, query: exp.Expr, place: Place) -> None:
        self._beside += [rows for rows in self._reader.query(query, self._ctes, self, place).slices if rows]

    def branch(self, node: exp.Expr) -> Term:
        condition = self._condition(node, "branch")
        self._branches.append(condition)
        return blend([test.term for test in tests_in(condition)])

    def sort(self, order: exp.Expr | None) -> Sort | None:
        """By its first key. A key that is a rank stands for the order behind the rank."""
        if not order:
            return None
        first = order.expressions[0]
        key, descending = first.this, bool(first.args.get("desc"))
        if key.is_int or isinstance(key, exp.Var):
            position = int(key.name) - 1 if key.name.isdigit() else 0
            term = self.outputs[position][1] if 0 <= position < len(self.outputs) else Term(scale=None)
        else:
            named = key.name.lower() if isinstance(key, exp.Column) and not key.table else None
            term = next((term for alias, term in self.outputs if alias == named), None) or read_term(key, self)
        if term.ranks_by:
            return Sort(term.ranks_by.term, term.ranks_by.descending != descending)
        return Sort(term, descending != (term.scale is not None and term.scale < 0))


def _ranks_kept(test: Predicate) -> int | None:
    ranks = [int(value) for value in test.values if isinstance(value, Decimal)]
    if not ranks or test.operator not in ("in", "<", "<="):
        return None
    return max(ranks) - (test.operator == "<")
