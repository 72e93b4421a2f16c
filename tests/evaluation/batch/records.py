"""Records and checks for the tests of running, which hold whatever the real checks come to find."""

import json

from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.report import Claim, Finding
from groundrule.judge import Noul

RESULT = {"columns": ["depot", "crates"], "rows": [["Alder", 1200], ["Birch", 800]]}
TRUE, WRONG = "Alder shipped 1,200 crates.", "They shipped 2,300 crates in all."


def record(number, **fields):
    """Every third is wrong."""
    answer = TRUE if number % 3 else WRONG
    return {"id": f"r{number}", "question": f"Crates, take {number}?", "answer": answer, "results": [RESULT], **fields}


def write_lines(path, records):
    path.write_text("".join(f"{json.dumps(stored)}\n" for stored in records))
    return path


def finds_the_wrong_total(case):
    figure = {"start": 13, "end": 18, "right": "2,000"}
    finding = Finding(kind="number", severity="fail", message="It is 2,000.", **figure)
    wrong = Outcome(findings=[finding], claims=[Claim(text="2,300", status="wrong", **figure)])
    return Inquiry(lambda _: wrong if "2,300" in case.answer else Outcome())


def asks_the_judge(case):
    return Inquiry(lambda _: Outcome(), {"test.ok": Noul("Is it polite?")}, {"test": case.question})


CHECKS = (finds_the_wrong_total, asks_the_judge)
