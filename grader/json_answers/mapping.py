"""From a report on the Markdown to one on the JSON, whose corrections leave it valid."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from groundrule.grader.json_answers.rendering import Placed, Rendering
from groundrule.grader.report import Claim, Report
from groundrule.text.figures import marks
from groundrule.text.words import identifier_words

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?")
_OWN_FIELD = "nothing ties this field to the rows"


def mapped_back(report: Report, rendering: Rendering) -> Report:
    """What was said of the keys alone is dropped: `top_3` is a name, and no claim."""
    touched = [(claim, placed) for claim in report.claims if (placed := _under(rendering, claim.start, claim.end))]
    holding = {_formula(claim) for claim, _ in touched if claim.status in ("verified", "loose")}
    own_fields = {placed[-1].value for claim, placed in touched if _is_own_field(claim, placed[-1], holding)}
    formulas = Counter(_formula(claim) for claim, _ in touched)
    findings, unitless = [], set()
    for finding in report.findings:
        if finding.start is None or finding.end is None:
            findings.append(finding)
        elif (placed := _under(rendering, finding.start, finding.end)) and placed[-1].value not in own_fields:
            update: dict[str, object] = dict(_span(placed, finding.start, finding.end))
            if placed[-1].value.is_number and finding.kind == "unit":
                # A bare number has no way to say that it is in thousands, or a percentage.
                unitless.add(placed[-1].value)
                update |= {"severity": "review", "right": None}
            elif placed[-1].value.is_number and finding.right:
                update["right"] = _as_number(finding.right, placed[-1], rendering.locale) or finding.right
            findings.append(finding.model_copy(update=update))

    claims = []
    for claim, placed in touched:
        span = _span(placed, claim.start, claim.end)
        update = {**span, "text": rendering.answer[span["start"] : span["end"]]}
        if placed[-1].value in own_fields:
            update |= {"status": "unchecked", "reason": _OWN_FIELD, "receipt": None}
            update |= {"right": None, "probability_wrong": None}
        elif placed[-1].value in unitless and claim.status == "wrong":
            update |= {"status": "review", "right": None}
        elif _may_be_own_field(claim, placed[-1], formulas):
            update["right"] = None
        else:
            update["right"] = _correction(claim, placed[0], rendering.locale)
        claims.append(claim.model_copy(update=update))

    verdict = report.verdict
    if verdict != "error" and not findings:
        verdict = "pass"
    elif verdict == "fail" and all(finding.severity != "fail" for finding in findings):
        verdict = "review"
    answer = rendering.answer if report.answer else ""
    return report.model_copy(update={"answer": answer, "findings": findings, "claims": claims, "verdict": verdict})


def _under(rendering: Rendering, start: int, end: int) -> Sequence[Placed]:
    """The first and the last of the values that a span of the Markdown touches."""
    first = bisect_right(rendering.placed, start, key=lambda placed: placed.end)
    last = bisect_left(rendering.placed, end, key=lambda placed: placed.start) - 1
    return (rendering.placed[first], rendering.placed[last]) if first <= last else ()


def _span(placed: Sequence[Placed], start: int, end: int) -> dict[str, int]:
    head, tail = placed
    start = head.offsets[max(start - head.start, 0)] if head.offsets else head.value.start
    end = tail.offsets[min(end, tail.end) - tail.start] if tail.offsets else tail.value.end
    # An object's short members are written before its long ones.
    return {"start": start, "end": end} if start <= end else {"start": tail.value.start, "end": head.value.end}


def _formula(claim: Claim) -> str:
    return claim.receipt.formula if claim.receipt else ""


def _key_is_unrelated(claim: Claim, placed: Placed) -> bool:
    """Whether this is a number whose key shares no word with the formula that it was read as."""
    words = set(identifier_words(placed.value.key))
    return placed.value.is_number and bool(words) and words.isdisjoint(identifier_words(_formula(claim)))


def _is_own_field(claim: Claim, placed: Placed, holding: set[str]) -> bool:
    """A schema has fields of its own, such as a confidence or a latency, which would be flagged in every answer.

    Such a field is doubted beside one that holds, or is called wrong for not repeating it.
    """
    is_flagged = bool(holding) if claim.status == "review" else claim.status == "wrong" and _formula(claim) in holding
    return is_flagged and _key_is_unrelated(claim, placed)


def _may_be_own_field(claim: Claim, placed: Placed, formulas: Counter[str]) -> bool:
    """One of several figures, read as a mere cell or as what another is read as, with no word of its key to say so."""
    is_one_cell = claim.receipt is not None and claim.receipt.cell_count == 1
    is_a_default = formulas[_formula(claim)] > 1 or (is_one_cell and formulas.total() > 1)
    return is_a_default and _key_is_unrelated(claim, placed)


def _correction(claim: Claim, placed: Placed, locale: str) -> str | None:
    if claim.right is None or claim.start < placed.start or placed.end < claim.end:
        return None
    if placed.value.is_string:
        return json.dumps(claim.right, ensure_ascii=False)[1:-1]
    if (claim.start, claim.end) != (placed.start, placed.end) or _owner_is_a_guess(claim, placed):
        return None
    return _as_number(claim.right, placed, locale)


def _owner_is_a_guess(claim: Claim, placed: Placed) -> bool:
    """An object does not say which of its members a number belongs to, so the key must bear the reading out.

    Beside `"top_depot": "Alder"`, `total_crates` need not be Alder's cell. Beside `"store": 17`, `revenue` need not
    be a sum.
    """
    if len(placed.line) < 2 or claim.receipt is None:
        return False
    is_the_column = set(identifier_words(placed.value.key)) in _columns_read(claim)
    if claim.receipt.cell_count == 1:
        return not is_the_column and any(value.is_string for value in placed.line)
    return is_the_column


def _columns_read(claim: Claim) -> list[set[str]]:
    cells = claim.receipt.cells if claim.receipt else []
    return [set(identifier_words(column)) for column in {cell.column for cell in cells}]


def _as_number(right: str, placed: Placed, locale: str) -> str | None:
    """An integer stays one, since the reader's type may demand it."""
    group, point = marks(locale)
    number = _NUMBER.fullmatch(right.replace(group, "").replace(point, "."))
    return number[0] if number and not (number[1] and placed.value.text.lstrip("-").isdigit()) else None
