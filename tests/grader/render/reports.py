"""A report built by hand, so that these tests hold whatever the grader comes to find."""

from groundrule.grader.report import Cell, Claim, Finding, Receipt, Report

RESULT = {"sql": "FROM loads", "columns": ["depot", "crates"], "rows": [["Alder", 1200], ["Birch", 800]]}
ANSWER = "**2,300** crates in all, since rain slowed Birch to 800.\n\n| Depot | Crates |\n|---|--:|\n| Alder | 1.2k |"
ALDER, BIRCH = (Cell(result=0, row=row, column="crates", value=value) for row, value in enumerate(["1200", "800"]))


def span(text, answer=ANSWER):
    return {"start": answer.index(text), "end": answer.index(text) + len(text)}


def claim(text, status, formula, value, *cells, right=None):
    receipt = Receipt(formula=formula, value=value, cells=list(cells), cell_count=len(cells))
    return Claim(text=text, status=status, receipt=receipt, right=right, **span(text))


REPORT = Report(
    verdict="fail",
    answer=ANSWER,
    grader_version="9.9",
    claims=[
        claim("2,300", "wrong", "sum(crates)", "2000", ALDER, BIRCH, right="2,000"),
        claim("800", "verified", "crates[Birch]", "800", BIRCH),
        claim("1.2k", "loose", "crates[Alder]", "1200", ALDER),
    ],
    findings=[
        Finding(kind="number", severity="fail", message="The total is 2,000.", right="2,000", **span("2,300")),
        Finding(kind="unsupported", severity="review", message="No rain.", **span("rain slowed Birch to 800")),
        Finding(kind="query", severity="review", message="The query has no year."),
    ],
)

HOSTILE = '<img src=x onerror="window.ran=1"></script>[bold red]\x1b[2J\u202e![a](http://127.0.0.1:9/a) {{ 7 }}\ud83d'
HOSTILE_RESULT = {
    "name": HOSTILE,
    "sql": HOSTILE,
    "columns": [HOSTILE],
    "rows": [[HOSTILE]],
    "descriptions": {HOSTILE: HOSTILE},
}
HOSTILE_REPORT = Report(
    verdict="fail",
    answer=f"{HOSTILE}\ufdd09\ufdd1",
    skipped=[HOSTILE],
    notes=[HOSTILE],
    findings=[Finding(kind="number", severity="fail", message=HOSTILE, right=HOSTILE, start=0, end=20)],
    claims=[
        Claim(
            text=HOSTILE,
            start=0,
            end=20,
            status="wrong",
            reason=HOSTILE,
            right=HOSTILE,
            candidates=[HOSTILE],
            receipt=Receipt(formula=HOSTILE, cells=[Cell(result=0, row=0, column=HOSTILE, value=HOSTILE)]),
        )
    ],
)
