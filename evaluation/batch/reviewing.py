"""What the HTML report needs of a record, so that a person can label it there."""

import hashlib
import json
from collections.abc import Sequence
from math import prod

from groundrule.evaluation.batch.entries import FIELDS
from groundrule.evaluation.batch.paths import plain_name
from groundrule.grader.evidence import Result, dump_result
from groundrule.grader.records import Record
from groundrule.grader.report import Report

MAX_KEPT_CHARACTERS = 250_000
"""Of one record's results. Past it, the page would grow with the rows and not with the answers."""

_LONGEST_OTHER_FIELD = 200
_CHANCE_BY_SEVERITY = {"fail": 0.9, "review": 0.4}


def for_labelling(record: Record, results: Sequence[Result]) -> tuple[str, str]:
    """A key that the same record has in any run, and the record as the JSON that its labels will be added to."""
    dumped = [dump_result(result) for result in results]
    fields = record.model_dump(include={"id", "question", "asked_at", "answer"}, exclude_none=True)
    lasting = [each.get("sql") if each.get("rerun") else each for each in dumped]
    key = hashlib.sha256(json.dumps([fields, lasting], sort_keys=True).encode()).hexdigest()[:16]
    if len(json.dumps(dumped)) <= MAX_KEPT_CHARACTERS:
        fields["results"] = dumped
    # Such as a team or a model, to slice by.
    others = {
        name: value
        for name, value in record.extra.items()
        if isinstance(value, str | int) and len(str(value)) <= _LONGEST_OTHER_FIELD
        if plain_name(name) not in (*FIELDS, "labels", "ok")
    }
    return key, json.dumps(fields | others)


def suspicion(report: Report) -> float:
    """For the order of review. A finding that came with no probability counts by its severity."""
    by_claims = 1 - prod(
        1 - (claim.probability_wrong or 0) for claim in report.claims if claim.status in ("wrong", "review")
    )
    by_severity = max((_CHANCE_BY_SEVERITY[finding.severity] for finding in report.findings), default=0)
    return round(max(by_claims, by_severity), 4)
