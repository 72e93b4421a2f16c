"""Grading by the query check alone, and the reader of the files in `cases/`.

In those files "?" starts a question, and each line under it is `verdict [dialect] SQL`. After it may come
`-> rows` in JSON (else one row of ones), `=> the answer`, and `## words that the message must have`.
";;" parts two queries. "unsure" is a pass with a note, which a judge could have settled.
"""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from groundrule import Grader, Settings
from groundrule.grader.query import check_query
from groundrule.sql import parse_query

ASKED_AT = "2026-05-20"  # a Wednesday
_LINE = re.compile(
    r"(?P<verdict>pass|unsure|review|fail) +(?:\[(?P<dialect>\w+)\] )?(?P<queries>.+?)"
    r"(?: => (?P<answer>.+?))?(?: ## (?P<message>.+))?"
)


def result(sql, rows=None, dialect="duckdb", **more):
    selects = parse_query(sql, dialect).selects
    columns = [select.output_name or f"column {place}" for place, select in enumerate(selects)]
    return {"sql": sql, "columns": columns, "rows": [[1] * len(columns)] if rows is None else rows, **more}


@cache
def _settings(**values):
    return Settings(**values)


def grade(question, results, *, answer="Here it is.", judge="none", rules=None, asked_at=ASKED_AT, **settings):
    grader = Grader(judge, rules=rules, settings=_settings(**settings), checks=[check_query])
    return grader.grade(
        answer, result(results) if isinstance(results, str) else results, question=question, asked_at=asked_at
    )


def outcome(report):
    assert not report.skipped, report.skipped
    return "unsure" if report.verdict == "pass" and report.notes else report.verdict


@dataclass(frozen=True)
class Example:
    place: str
    question: str
    verdict: str
    dialect: str | None
    queries: str
    answer: str | None
    message: str | None

    def check(self, rules=None):
        dialect, results = self.dialect or "duckdb", []
        for query in self.queries.split(" ;; "):
            sql, _, rows = query.partition(" -> ")
            results.append(result(sql, json.loads(rows) if rows else None, dialect))
        report = grade(self.question, results, answer=self.answer or "Here it is.", rules=rules, dialect=dialect)
        said = " ".join([*(finding.message for finding in report.findings), *report.notes])
        assert (outcome(report), (self.message or "") in said) == (self.verdict, True), f"{self.question} {said}"


def examples(name):
    found, question = [], ""
    for number, line in enumerate((Path(__file__).parent / "cases" / name).read_text("utf-8").splitlines(), 1):
        if line.startswith("? "):
            question = line[2:]
        elif line and not line.startswith("#"):
            found.append(Example(f"{name}:{number}", question, **_LINE.fullmatch(line).groupdict()))
    assert found
    return found
