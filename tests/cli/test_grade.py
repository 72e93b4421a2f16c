import csv
import io
import json
import sys
from xml.etree import ElementTree

import duckdb
import pytest

from groundrule.grader import Report
from tests.evaluation.batch.records import RESULT, TRUE, WRONG, record, write_lines
from tests.grader.render.reports import HOSTILE


@pytest.fixture
def grade(cli, tmp_path):
    def run(records, *options):
        return cli("grade", write_lines(tmp_path / "in.jsonl", records), "--judge", "none", *options)

    return run


def reports(finished):
    return [json.loads(line) for line in finished.out.splitlines()]


PASSES, FAILS, UNSUPPORTED = record(1), record(3), record(2, results=[])


def test_text_marks_the_findings_and_ends_with_the_totals(grade):
    out = grade([PASSES, FAILS]).out
    for expected in ("✓ PASS  r1", "1,200[✓]", "✗ FAIL  r3", "2,300[✗]", "2,000", "2 records", "50.0%"):
        assert expected in out
    assert "r1" not in grade([PASSES, FAILS], "--show", "fail").out


def test_each_json_line_is_a_report_with_its_id(grade):
    first, second = reports(grade([PASSES, FAILS | {"id": 7}], "--format", "jsonl"))
    assert (first["id"], first["verdict"], second["id"]) == ("r1", "pass", 7)
    assert Report.model_validate(second).corrected() == WRONG.replace("2,300", "2,000")


@pytest.mark.parametrize(
    ("records", "options", "code"),
    [
        ([PASSES], [], 0),
        ([PASSES, FAILS], [], 1),
        ([UNSUPPORTED], [], 1),
        ([UNSUPPORTED], ["--fail-on", "fail,review"], 0),
        ([FAILS], ["--fail-on", "none"], 0),
        ([PASSES, FAILS], ["--fail-under", "50"], 0),
        ([PASSES, FAILS], ["--fail-under", "50.1"], 1),
        ([FAILS, {}], [], 2),
        ([], [], 2),
        ([PASSES], ["--dry-run"], 0),
    ],
)
def test_exit_codes(grade, records, options, code):
    assert grade(records, *options).code == code


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fail-on", "wrong"], "not a verdict"),
        (["--fail-under", "0.9"], "write 90"),
        (["--field", "reply=answer"], "OURS=YOURS"),
        (["--dialect", "cobol"], "dialect"),
        (["--rules", "absent.yaml"], "absent.yaml"),
        (["-o", "out.json"], "End the name in .jsonl"),
        (["-o", "out.html"], "Use --html"),
        (["--db", "absent.duckdb"], "no such file"),
    ],
)
def test_a_bad_option_is_named_before_anything_is_graded(grade, options, message):
    finished = grade([PASSES], *options)
    assert (finished.code, finished.out, message in finished.err) == (2, "", True)


def test_a_bad_record_is_named_and_the_rest_are_graded(grade):
    ragged = record(5, results=[{**RESULT, "rows": [["Alder"]]}])
    finished = grade([PASSES, ragged, record(7, asked_at="soon"), FAILS], "--format", "jsonl")
    assert [(r["id"], r["verdict"]) for r in reports(finished)] == [
        ("r1", "pass"),
        ("r5", "error"),
        ("r7", "error"),
        ("r3", "fail"),
    ]
    assert "line 2: `results[0].rows[0]` has 1 cell" in finished.err
    assert "line 3: `asked_at`" in finished.err


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps([PASSES, FAILS], indent=1).encode())))
    assert [r["verdict"] for r in reports(cli("grade", "-", "--judge", "none", "--format", "jsonl"))] == [
        "pass",
        "fail",
    ]


def test_the_locale_reaches_the_grader(grade):
    german = record(1, answer="Alder shipped 1.200 crates.")
    assert (grade([german], "--locale", "de_DE").code, grade([german]).code) == (0, 1)


def test_csv_cells_cannot_become_formulas(grade, tmp_path):
    grade([record(1, id="=1+1", question=" @SUM(A1)", answer="- Birch"), FAILS], "-o", tmp_path / "out.csv")
    first, second = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    assert (first["id"], first["question"], first["answer"]) == ("'=1+1", "' @SUM(A1)", "'- Birch")
    assert (second["verdict"], second["kinds"], second["wrong"]) == ("fail", "number", "1")


def test_junit_is_valid_whatever_the_text(grade):
    out = grade([PASSES, FAILS | {"id": f"{HOSTILE}\0", "question": HOSTILE}, {}], "--format", "junit").out
    suite = ElementTree.fromstring(out).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[detail.tag for detail in case] for case in suite] == [[], ["failure"], ["error"]]


@pytest.mark.parametrize("form", ["text", "jsonl", "csv"])
def test_no_format_lets_a_control_character_through(grade, form):
    finished = grade([record(1, id=HOSTILE, answer=HOSTILE, question=HOSTILE)], "--format", form)
    assert finished.code < 2
    assert finished.out.replace("\n", "").isprintable()


def test_an_input_is_never_overwritten_and_an_output_is_never_read(cli, tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [PASSES])
    assert "would be overwritten" in cli("grade", source, "--judge", "none", "-o", source).err
    for _ in range(2):
        assert cli("grade", tmp_path, "--judge", "none", "-o", tmp_path / "out.jsonl").code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_a_named_checkpoint_is_kept(grade, tmp_path):
    options = ("--checkpoint", tmp_path / "kept", "--html", tmp_path / "report.html")
    first = grade([PASSES, FAILS], *options).out
    assert grade([PASSES, FAILS], *options).out == f"{first}2 records came from the checkpoint.\n"


def test_rerun_rows_can_ask_for_review_but_never_fail(cli, tmp_path):
    path, query = tmp_path / "app.duckdb", "SELECT depot, crates FROM loads"
    log = [
        (TRUE, query, None),
        (WRONG, query, None),
        (WRONG, query, json.dumps(RESULT)),
        (TRUE, "DELETE FROM loads", None),
        (TRUE, query, "Error: timeout"),
    ]
    with duckdb.connect(path) as db:
        db.execute(
            "CREATE TABLE loads (depot TEXT, crates INT); CREATE TABLE log (answer TEXT, sql TEXT, results TEXT)"
        )
        db.executemany("INSERT INTO loads VALUES (?, ?)", RESULT["rows"])
        db.executemany("INSERT INTO log VALUES (?, ?, ?)", log)
    command = ("grade", path, "--table", "log", "--judge", "none", "--format", "jsonl")
    graded = reports(cli(*command, "--db", path))
    assert [report["verdict"] for report in graded] == ["pass", "review", "fail", "no_evidence", "no_evidence"]
    assert ["re-run" in str(report["notes"]) for report in graded] == [True, True, False, True, False]
    assert reports(cli(*command))[0]["verdict"] == "no_evidence"
