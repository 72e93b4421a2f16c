"""The rows that a SELECT reads before it groups them: their sources, and what the joins and filters hold equal."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, walk_in_scope

from groundrule.grader.grain import naming
from groundrule.grader.grain.lineage import outputs, sources
from groundrule.grader.grain.row_limits import conjuncts, is_one_row
from groundrule.grader.grain.schema import Schema
from groundrule.grader.house_rules import TableRule

MAX_SOURCES = 32
"""In one SELECT, with its plain subqueries opened."""

_NOTHING_DECLARED = TableRule()
_RESHAPING = ("group", "distinct", "limit", "qualify", "having", "laterals", "pivots")
_SAME_VALUE = (exp.Paren, exp.Lower, exp.Upper, exp.Trim, exp.Collate)


class TooManySourcesError(Exception):
    pass


@dataclass(eq=False)
class Source:
    """A stored table, or a subquery that reshapes its rows. A plain subquery is opened, and is no source."""

    name: str
    """The table's, as written; or the subquery's alias."""
    alias: str
    frame: "Frame"
    declared: TableRule = _NOTHING_DECLARED
    is_stored: bool = False
    inner: Scope | None = None
    seems_unique: dict[str, bool] = field(default_factory=dict)
    """What its columns' names suggest, as far as that has been asked."""

    @property
    def noun(self) -> tuple[str, ...]:
        return naming.noun_of(self.name)


class Field(NamedTuple):
    source: Source
    column: str
    """In lower case."""


class ScopedExpr(NamedTuple):
    """An expression, and the frame in which its names have their meaning."""

    node: exp.Expr
    frame: "Frame"


@dataclass(eq=False)
class JoinGraph:
    """One SELECT's sources, in the order written."""

    scope: Scope
    schema: Schema
    sources: list[Source] = field(default_factory=list)
    tests: list[ScopedExpr] = field(default_factory=list)
    """The conditions that must all hold, but for those in `equal`."""
    equal: list[tuple[Field, Field]] = field(default_factory=list)
    is_followed: bool = True
    """False if a join's columns could not be told."""
    spelled: dict[str, str] = field(default_factory=dict)
    """Each column as written, since `CustomerId` has two words and `customerid` one."""
    others: "dict[Scope, JoinGraph]" = field(default_factory=dict)
    """Of the query's other SELECTs, as far as they have been read."""

    def __post_init__(self) -> None:
        self.frame = Frame(self, self.scope)
        self.others[self.scope] = self

    def of(self, scope: Scope) -> "JoinGraph":
        return self.others.get(scope) or JoinGraph(scope, self.schema, others=self.others)

    def name_of(self, found: Field) -> str:
        return self.spelled.get(found.column, found.column)

    def group_keys(self) -> list[exp.Expr]:
        """With positions, aliases and ALL resolved. For a DISTINCT with no GROUP BY, every output."""
        select = self.scope.expression
        group, shown = select.args.get("group"), [output.unalias() for output in select.expressions]
        if not group:
            return shown if select.args.get("distinct") and not is_one_row(select) else []
        if group.args.get("all"):
            return [output for output in shown if not output.find(exp.AggFunc)]
        aliased = {output.alias.lower(): output.unalias() for output in select.expressions if output.alias}
        keys = []
        for key in _grouped(group):
            if key.is_int and 0 < int(key.name) <= len(shown):
                key = shown[int(key.name) - 1]
            elif isinstance(key, exp.Column) and not key.table:
                key = aliased.get(key.name.lower(), key)
            keys.append(key)
        return keys


def _grouped(node: exp.Expr) -> Iterator[exp.Expr]:
    for child in node.iter_expressions():
        if isinstance(child, exp.Rollup | exp.Cube | exp.GroupingSets | exp.Tuple):
            yield from _grouped(child)
        else:
            yield child


class Frame:
    """The names of one SELECT. A CTE that is read twice gets two frames."""

    def __init__(self, joined: JoinGraph, scope: Scope, parent: "tuple[Frame, str] | None" = None) -> None:
        self.joined, self.scope, self.parent = joined, scope, parent
        self.members: dict[str, Source | Frame] = {}
        self._shared: dict[str, str | None] = {}
        """The columns of USING, each with the earlier of its tables."""
        self._read: dict[int, frozenset[Field | None]] = {}
        for alias, source in sources(scope).items():
            self.members[alias] = self._member(alias, source)
        for join in scope.expression.args.get("joins") or ():
            self._join(join)
        if where := scope.expression.args.get("where"):
            self._hold(where.this)

    def _member(self, alias: str, source: Scope | exp.Table) -> "Source | Frame":
        if len(self.joined.sources) >= MAX_SOURCES:
            raise TooManySourcesError
        if isinstance(source, Scope) and _is_plain(source.expression):
            return Frame(self.joined, source, (self, alias))
        if isinstance(source, Scope):
            cte = source.expression.parent
            made = Source(cte.alias if isinstance(cte, exp.CTE) else alias, alias, self, inner=source)
        elif isinstance(source.this, exp.Identifier) and not source.args.get("pivots"):
            declared = self.joined.schema.table(source.name.lower(), source.db.lower())
            made = Source(source.name, alias, self, declared, is_stored=True)
        else:
            made = Source(alias, alias, self)
        self.joined.sources.append(made)
        return made

    def _join(self, join: exp.Join) -> None:
        alias = join.this.alias_or_name.lower()
        if join.method or join.kind in ("SEMI", "ANTI") or alias not in self.members:
            self.joined.is_followed = False
            return
        if on := join.args.get("on"):
            self._hold(on)
        earlier = list(self.members)[: list(self.members).index(alias)]
        for column in join.args.get("using") or ():
            self.joined.spelled.setdefault(column.name.lower(), column.name)
            owner = self._owner(column.name, earlier) or self._joined_by(column.name, earlier)
            self._shared.setdefault(column.name.lower(), owner)
            left, right = (self._bare(self._named(column.name.lower(), each)) for each in (owner, alias))
            if left and right:
                self.joined.equal.append((left, right))
            else:
                self.joined.is_followed = False

    def _joined_by(self, column: str, aliases: list[str]) -> str | None:
        """Which earlier table has a column of USING: the one named for it, one joined by it, or else the last."""
        used = {side.source for pair in self.joined.equal for side in pair if side.column == column.lower()}
        for alias in aliases:
            if any(source in used or naming.is_named_for(column, source.name) for source in self.sources_of(alias)):
                return alias
        return aliases[-1] if aliases else None

    def _hold(self, condition: exp.Expr) -> None:
        for test in conjuncts(condition):
            is_equality = isinstance(test, exp.EQ | exp.NullSafeEQ)
            left, right = (self.field(test.this), self.field(test.expression)) if is_equality else (None, None)
            if left and right:
                self.joined.equal.append((left, right))
            else:
                self.joined.tests.append(ScopedExpr(test, self))

    def field(self, node: exp.Expr) -> Field | None:
        """The column that `node` is, if it is no more than that."""
        while isinstance(node, _SAME_VALUE) or (isinstance(node, exp.Cast) and not node.to.is_type(exp.DType.DATE)):
            node = node.this
        return self._bare(self.step(node)) if isinstance(node, exp.Column) else None

    def fields(self, node: exp.Expr) -> frozenset[Field | None]:
        """The columns that `node` reads. None stands for one whose table cannot be told."""
        if id(node) not in self._read:
            found: set[Field | None] = set()
            for column in walk_in_scope(node) if not isinstance(node, exp.Query) else ():
                if isinstance(column, exp.Column) and column.table.lower() in ("", *self.members):
                    step = self.step(column)
                    found |= {step} if step is None or isinstance(step, Field) else step.frame.fields(step.node)
            self._read[id(node)] = frozenset(found)
        return self._read[id(node)]

    def definition(self, node: exp.Expr) -> ScopedExpr:
        """What computes a column, through any number of plain subqueries."""
        step = self.step(node) if isinstance(node, exp.Column) else None
        return step.frame.definition(step.node) if isinstance(step, ScopedExpr) else ScopedExpr(node, self)

    def step(self, column: exp.Column) -> Field | ScopedExpr | None:
        name = column.name.lower()
        self.joined.spelled.setdefault(name, column.name)
        return self._named(name, column.table.lower() or self._owner(column.name, list(self.members)))

    def _named(self, name: str, alias: str | None) -> Field | ScopedExpr | None:
        member = self.members.get(alias or "")
        if not isinstance(member, Frame):
            return Field(member, name) if member else None
        for output, steps in outputs(member.scope):
            if output == name and steps and steps[0][1] is member.scope:
                return ScopedExpr(steps[0][0], member)
        return member._named(name, member._owner(name, member._starred()))

    def _starred(self) -> list[str]:
        stars = {output.text("table").lower() for output in self.scope.expression.expressions if output.is_star}
        return [alias for alias in self.members if stars & {"", alias}]

    @staticmethod
    def _bare(step: Field | ScopedExpr | None) -> Field | None:
        return step.frame.field(step.node) if isinstance(step, ScopedExpr) else step

    def _owner(self, column: str, aliases: list[str]) -> str | None:
        """Whose a column is that names no table."""
        if len(aliases) == 1:
            return aliases[0]
        name = column.lower()
        if sure := [alias for alias in aliases if name in self._columns[alias]]:
            return sure[0]
        if name in self._shared:
            return self._shared[name]
        stored = {a: m for a in aliases if isinstance(m := self.members[a], Source) and m.is_stored}
        if len(stored) == 1 and not any("*" in self._columns[alias] for alias in aliases):
            return next(iter(stored))
        # `o_total` and `order_total` are of `orders`.
        prefix = (*naming.words_of(column), "")[0]
        alike = [alias for alias, table in stored.items() if prefix in ("".join(table.noun), table.noun[0][0])]
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _columns(self) -> dict[str, set[str]]:
        return {alias: self._known_columns(alias) for alias in self.members}

    def _known_columns(self, alias: str) -> set[str]:
        member = self.members[alias]
        if scope := member.scope if isinstance(member, Frame) else member.inner:
            return {name for name, _ in outputs(scope)}
        assert isinstance(member, Source)
        rule = member.declared
        written = (column for column in self.scope.columns if column.table.lower() == alias)
        return {*rule.types, *rule.references, *sum(rule.unique, ()), *(column.name.lower() for column in written)}

    def sources_of(self, alias: str) -> list[Source]:
        member = self.members.get(alias)
        if isinstance(member, Frame):
            return [source for each in member.members for source in member.sources_of(each)]
        return [member] if member else []


def _is_plain(select: exp.Expr) -> bool:
    return isinstance(select, exp.Select) and not any(map(select.args.get, _RESHAPING)) and not is_one_row(select)
