"""What each rule is given, and what it hands back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from groundrule.grader.grain import naming
from groundrule.grader.grain.cardinality import Closure, FanOut, repeats, within_groups
from groundrule.grader.grain.joins import JoinGraph, ScopedExpr, Source
from groundrule.grader.grain.lineage import branches, outputs, root_scope
from groundrule.grader.query.faults.probes import Probe
from groundrule.grader.query.issues import JudgeQuestion
from groundrule.grader.query.queries import MAX_ROWS_READ, Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.report import Severity
from groundrule.text.words import singular

Node = TypeVar("Node", bound=exp.Expr)


@dataclass(frozen=True)
class Fault:
    message: str
    fix: str
    """What to change, in words that the query's writer can act on."""
    severity: Severity | None
    """With no probe. None is too weak to report."""
    proven: Severity | None = None
    """Once a probe has shown that the fault changes the result."""
    prove: Callable[[Probe], str | None] | None = None
    """The evidence as a sentence, or None if on this data the fault changes nothing."""
    for_judge: JudgeQuestion | None = None


class Select:
    """One SELECT of a query, with the question that the query is for."""

    def __init__(
        self, scope: Scope, root: Scope, query: Query, question: ParsedQuestion, read: Callable[[Scope], JoinGraph]
    ) -> None:
        self.scope, self.root, self.query, self.question, self._read = scope, root, query, question, read
        self.node = scope.expression
        self._nodes = list(scope.walk())
        self._repeats: dict[tuple[Source, ...], list[FanOut]] = {}
        self._quotes: dict[int, str] = {}

    @cached_property
    def joined(self) -> JoinGraph:
        return self._read(self.scope)

    @cached_property
    def grouped(self) -> Closure:
        """What is the same for all the rows of one group."""
        return within_groups(self.joined)

    @cached_property
    def dialect(self) -> str:
        return str(self.node.root().meta["dialect"])

    @cached_property
    def question_words(self) -> list[str]:
        return [singular(key) for key in self.question.keys]

    def find_all(self, *kinds: type[Node]) -> list[Node]:
        return [node for node in self._nodes if isinstance(node, kinds)]

    def aggregates(self, *kinds: type[Node]) -> list[Node]:
        """Without those that a window works out."""
        return [call for call in self._aggregates if isinstance(call, kinds)]

    @cached_property
    def _aggregates(self) -> list[exp.AggFunc]:
        return [call for call in self.find_all(exp.AggFunc) if not isinstance(whole_call(call).parent, exp.Window)]

    @cached_property
    def summed(self) -> set[Source]:
        """The sources that have a sum of their columns alone."""
        read = [{each and each.source for each in self.joined.frame.fields(call)} for call in self.aggregates(exp.Sum)]
        return {source for sources in read if len(sources) == 1 for source in sources if source}

    def repeats(self, rows: Sequence[Source], conditions: Sequence[exp.Expr] = ()) -> list[FanOut]:
        """What repeats `rows`, under the conditions of an aggregate's own CASE or FILTER."""
        if (key := tuple(rows)) not in self._repeats:
            self._repeats[key] = list(repeats(self.joined, rows))
        tests = [ScopedExpr(condition, self.joined.frame) for condition in conditions]
        return [repeat.under(tests) for repeat in self._repeats[key]]

    def says(self, list_name: str) -> bool:
        return naming.has(self.question_words, list_name)

    def speaks_of(self, source: Source) -> bool:
        return source.noun[-1] in self.question_words

    def is_about(self, one: Source, *, rather_than: Source) -> bool:
        """ "Tracks" are the rows of `tracks`, and not of `playlist_tracks`."""
        if one.noun[-1] == rather_than.noun[-1]:
            return self.speaks_of(one) and len(one.noun) < len(rather_than.noun)
        return self.speaks_of(one) and not self.speaks_of(rather_than)

    def speaks_of_each_time(self, source: Source) -> bool:
        """A thing that something is done to counts each time that it is done. The one who does it counts once."""
        words = self.question_words
        for at in (at for at, word in enumerate(words) if word == source.noun[-1]):
            after, is_the_subject = words[at + 1 : at + 5], "many" in words[max(0, at - 3) : at]
            if naming.has(after[:1], "passes") and not is_the_subject:
                return True
            if naming.has(after, "passes") and (
                naming.has(after[:2], "passive") or naming.has(after[:1], "auxiliaries")
            ):
                return True
        return False

    def output_of(self, node: exp.Expr) -> exp.Expr | None:
        """The item of the SELECT list that holds `node`."""
        while node.parent and node.parent is not self.node:
            node = node.parent
        return node if node.arg_key == "expressions" else None

    def cells_of(self, node: exp.Expr) -> list[Any] | None:
        """The result's values for the output that holds `node`, if it is one of the result's columns."""
        output, result = self.output_of(node), self.query.result
        names = [column.lower() for column in result.columns]
        if output is None:
            return None
        if self.scope in branches(self.root) and len(outputs(self.scope)) == len(self.node.expressions) == len(names):
            place = output.index or 0
        elif output.alias.lower() in names:
            place = names.index(output.alias.lower())
        else:
            return None
        return [row[place] for row in result.rows[:MAX_ROWS_READ] if row[place] is not None]

    def quote(self, node: exp.Expr) -> str:
        if id(node) not in self._quotes:
            sql = node.sql(self.dialect, comments=False, normalize_functions="lower")
            self._quotes[id(node)] = f"`{sql if len(sql) <= 120 else sql[:119] + '…'}`"
        return self._quotes[id(node)]


def whole_call(call: exp.Expr) -> exp.Expr:
    """An aggregate with its FILTER."""
    return call.parent if isinstance(call.parent, exp.Filter) and call.arg_key == "this" else call


def selects_of(query: Query, question: ParsedQuestion) -> Iterator[Select]:
    root = root_scope(query.result.sql or "", query.dialect)
    known: dict[Scope, JoinGraph] = {}

    def read(scope: Scope) -> JoinGraph:
        return known.get(scope) or JoinGraph(scope, query.schema, others=known)

    for scope in root.traverse() if root else ():
        if root and isinstance(scope.expression, exp.Select):
            yield Select(scope, root, query, question, read)
