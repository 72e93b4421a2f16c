"""House rules that would clear false alarms which share a cause. Each is tried on the cases before it is offered."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from groundrule.evaluation.labelled.grading import GradingCase, GradingTask, grade_case
from groundrule.grader import Grader
from groundrule.grader.house_rules import ColumnRule, HouseRules
from groundrule.grader.render.wording import counted
from groundrule.grader.report import Claim, Report
from groundrule.grader.tables.cells import number
from groundrule.text.figures import Figure, find_figures
from groundrule.text.units import UNITS
from groundrule.text.words import FUNCTION_WORDS

LEAST_CLEARED = 2
"""One false alarm says nothing of a cause."""
_MAX_TRIED = 40
_MAX_ROWS = 500
_SCALES = {"thousands": Decimal(1000), "millions": Decimal(10**6), "billions": Decimal(10**9)}
_NAME = re.compile(r"\b[A-Z][\w&-]*(?: [A-Z][\w&-]*)*")
_NOUN = re.compile(r"[ *]+([a-z]+)")
_ENDS_A_SENTENCE = re.compile(r"[.!?;]\s|\n")


class Rule(NamedTuple):
    setting: Literal["unit", "alias", "meaning"]
    subject: str
    """The column, or the nickname."""
    value: str

    def added_to(self, rules: HouseRules) -> HouseRules:
        if self.setting == "alias":
            return rules.model_copy(update={"aliases": rules.aliases | {self.subject: self.value}})
        column = rules.columns.get(self.subject, ColumnRule()).model_copy(update={self.setting: self.value})
        return rules.model_copy(update={"columns": rules.columns | {self.subject: column}})


@dataclass(frozen=True)
class Suggestion:
    rule: Rule
    cleared: int
    """False alarms that go when it is added."""


def suggest_rules(task: GradingTask) -> list[Suggestion]:
    """By the built-in reader alone, so no call is paid for. A rule that loses a catch or adds an alarm is dropped."""
    rules, grader = task.rules, Grader("none", rules=task.rules, settings=task.settings)
    reports = [grade_case(grader, case) for case in task.cases]
    sharing: dict[Rule, set[int]] = defaultdict(set)
    for place, (case, report) in enumerate(zip(task.cases, reports, strict=True)):
        for claim in _falsely_doubted(case, report):
            for rule in _causes(case, claim, task.settings.locale):
                sharing[rule].add(place)

    found: list[Suggestion] = []
    shared = sorted((rule for rule in sharing if len(sharing[rule]) >= LEAST_CLEARED), key=lambda r: -len(sharing[r]))
    for rule in shared[:_MAX_TRIED]:
        if rule[:2] in (each.rule[:2] for each in found):
            continue
        grader = Grader("none", rules=rule.added_to(rules), settings=task.settings)
        trial = {n: grade_case(grader, case) for n, case in enumerate(task.cases) if _bears_on(rule, case)}
        changes = [(_tally(task.cases[n], reports[n]), _tally(task.cases[n], report)) for n, report in trial.items()]
        cleared = sum(before[0] - after[0] for before, after in changes)
        if cleared >= LEAST_CLEARED and all(
            after[0] <= before[0] and after[1] >= before[1] for before, after in changes
        ):
            found.append(Suggestion(rule, cleared))
            rules, reports = rule.added_to(rules), [trial.get(n, report) for n, report in enumerate(reports)]
    return found


def as_toml(suggestions: Sequence[Suggestion]) -> str:
    tables: dict[str, list[str]] = defaultdict(list)
    for each in suggestions:
        setting, subject, value = each.rule
        table, key = ("aliases", _quoted(subject)) if setting == "alias" else (f"columns.{_quoted(subject)}", setting)
        tables[table].append(f"{key} = {_quoted(value)}  # clears {counted(each.cleared, 'false alarm')}")
    return "\n\n".join("\n".join([f"[{table}]", *lines]) for table, lines in tables.items())


def _quoted(text: str) -> str:
    """Nothing in it can steer a terminal."""
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(character if character.isprintable() else f"\\U{ord(character):08x}" for character in escaped)


def _is_false_alarm(case: GradingCase, start: int | None, end: int | None) -> bool:
    marked = (each for each in case.false_alarms if each.start is not None and each.end is not None)
    return case.ok or any((each.start or 0) < (end or 0) and (start or 0) < (each.end or 0) for each in marked)


def _falsely_doubted(case: GradingCase, report: Report) -> list[Claim]:
    doubted = (claim for claim in report.claims if claim.status in ("wrong", "review"))
    return [claim for claim in doubted if _is_false_alarm(case, claim.start, claim.end)]


def _tally(case: GradingCase, report: Report) -> tuple[int, int]:
    """Its false alarms, and its errors that are found."""
    alarms = sum(_is_false_alarm(case, finding.start, finding.end) for finding in report.findings)
    caught = sum(any(map(error.is_found_by, report.findings)) for error in case.errors)
    return alarms, 0 if case.ok else caught if case.errors else bool(report.findings)


def _bears_on(rule: Rule, case: GradingCase) -> bool:
    if rule.setting == "alias":
        return rule.subject.casefold() in f"{case.record.question} {case.record.answer}".casefold()
    return any(rule.subject in (name, name.lower()) for result in case.results for name in result.columns)


def _causes(case: GradingCase, claim: Claim, locale: str) -> Iterator[Rule]:
    """What would make the figure that of some cell, or of the value that it was compared with."""
    answer = case.record.answer
    start = max((end.end() for end in _ENDS_A_SENTENCE.finditer(answer, 0, claim.start)), default=0)
    sentence = answer[start : stop.start() if (stop := _ENDS_A_SENTENCE.search(answer, claim.end)) else None]
    figure = next((f for f in find_figures(answer, locale) if f.start < claim.end and claim.start < f.end), None)
    if figure is None:
        return
    if (receipt := claim.receipt) and receipt.value and len(read := {cell.column for cell in receipt.cells}) == 1:
        yield from _units(figure, read.pop(), Decimal(receipt.value))
    for result in case.results:
        rows = result.rows[:_MAX_ROWS]
        known = {cell.casefold() for row in rows for cell in row if isinstance(cell, str)}
        unknown_names = [
            name for name in map(_trimmed, _NAME.findall(sentence)) if name and name.casefold() not in known
        ]
        for row in rows:
            for column, value in zip(result.columns, map(number, row), strict=True):
                if not value:
                    continue
                yield from _units(figure, column, value)
                if not _agrees(figure, value):
                    continue
                labels = [cell for cell in row if isinstance(cell, str) and cell.strip() and number(cell) is None]
                unnamed = [label for label in labels if label.casefold() not in sentence.casefold()]
                yield from (Rule("alias", name, label) for name in unknown_names for label in unnamed)
                if (noun := _NOUN.match(answer, figure.unit_end)) and noun[1] not in FUNCTION_WORDS:
                    yield Rule("meaning", column, noun[1])


def _trimmed(name: str) -> str:
    first, _, rest = name.partition(" ")
    return rest if first.lower() in FUNCTION_WORDS else name


def _units(figure: Figure, column: str, value: Decimal) -> Iterator[Rule]:
    factors = _SCALES | ({"cents": UNITS["cents"].size} if figure.kind == "money" else {})
    if unit := figure.unit:
        alike = (other for other in UNITS.values() if other.dimension == unit.dimension and other is not unit)
        factors |= {other.name: other.size / unit.size for other in alike}
    return (Rule("unit", column, name) for name, factor in factors.items() if _agrees(figure, value * factor))


def _agrees(figure: Figure, value: Decimal) -> bool:
    return abs(abs(figure.value) - abs(value)) <= figure.step / 2
