import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundrule import Grader, Settings

ROWS = {
    "sql": "SELECT depot, sum(crates) AS crates FROM loads GROUP BY depot",
    "columns": ["depot", "crates"],
    "rows": [["Alder", 1200], ["Birch", 800], ["Cedar", 450]],
}
GRADER = Grader("none")


def grade(answer, results=ROWS, grader=GRADER):
    text = answer if isinstance(answer, str) else json.dumps(answer)
    return grader.grade(text, results, question="How many crates were shipped?")


@pytest.mark.parametrize(
    "answer",
    [
        {"total": 2450},
        "[800,450]",
        '"Alder shipped 1,200 crates."',
        {"top_depot": "Alder", "crates": 1200, "total": 2450},
        {"topDepot": "Alder", "totalCrates": 2450, "depotCount": 3},
        {"leader": "Alder", "runner_up": "Birch", "runner_up_crates": 800},
        {"average": 2450 / 3, "min": 450},
        {"total": 2450, "confidence": 0.9},
        {"status": 200, "data": {"Alder": 1200, "Birch": 800}},
        {"depots": [{"name": "Alder", "crates": 1200}, {"name": "Birch", "crates": 800}], "total": 2450},
        {"top_2": ["Alder", "Birch"], "top_2_total": 2000},
        [["Alder", 1200], ["Birch", 800]],
        {"sql": "SELECT depot, sum(crates) FROM loads GROUP BY 1 LIMIT 10", "total": "2,450"},
        '{"total": 2.45e3}',
        {},
    ],
    ids=str,
)
def test_a_true_answer_passes(answer):
    report = grade(answer)
    assert (report.verdict, report.corrected()) == ("pass", report.answer)


@pytest.mark.parametrize(
    ("answer", "corrected"),
    [
        ('{"total":950}', '{"total":2450}'),
        ('{"total": "2,750"}', '{"total": "2,450"}'),
        ('{"depot": "Birch", "crates": 1200}', '{"depot": "Birch", "crates": 800}'),
        ('{"Alder": 1200, "Birch": 900.0}', '{"Alder": 1200, "Birch": 800.0}'),
        ('[{"depot": "Alder", "crates": 1250}]', '[{"depot": "Alder", "crates": 1200}]'),
        ('"Alder shipped 1,210 crates."', '"Alder shipped 1,200 crates."'),
        (
            r'{"a": "\ud83d\ude9a\n\nAlder shipped 1,210 crates."}',
            r'{"a": "\ud83d\ude9a\n\nAlder shipped 1,200 crates."}',
        ),
        ('```json\n{"total": 950}\n```', '```json\n{"total": 2450}\n```'),
    ],
)
def test_a_wrong_value_is_corrected_in_place(answer, corrected):
    report = grade(answer)
    assert (report.verdict, report.answer, report.corrected()) == ("fail", answer, corrected)
    (finding,), (claim,) = report.findings, [claim for claim in report.claims if claim.right]
    assert claim.text == answer[claim.start : claim.end] and claim.text in answer[finding.start : finding.end]


@pytest.mark.parametrize(
    ("answer", "results"),
    [
        ({"top_depot": "Alder", "total_crates": 2750}, ROWS),
        ({"total_thousands": 2.45}, ROWS),
        ({"depot": "Alder", "tons": 9}, [{"depot": "Alder", "tons": 1.5}, {"depot": "Birch", "tons": 2.5}]),
    ],
    ids=["whose it is", "its unit", "an integer would become a float"],
)
def test_a_number_is_not_rewritten_on_a_guess(answer, results):
    report = grade(answer, results)
    assert report.corrected() in (report.answer, report.answer.replace("2750", "2450"))


@pytest.mark.parametrize(("users", "passes"), [(1423, True), (1500, False)])
def test_a_field_of_the_schemas_own_is_never_given_a_value_from_the_rows(users, passes):
    report = grade({"result": {"value": users, "unit": "users"}, "latency_ms": 184}, [{"active_users": 1423}])
    assert (report.verdict == "pass", json.loads(report.corrected())["latency_ms"]) == (passes, 184)


def test_a_lone_doubtful_number_is_not_taken_for_a_field_of_the_schema():
    assert grade({"response": 2750}).verdict in ("review", "fail")


def test_json_has_its_own_decimal_point_whatever_the_locale():
    german, tons = Grader("none", settings=Settings(locale="de_DE")), [{"depot": "Alder", "tons": 1200.5}]
    assert grade({"depot": "Alder", "tons": 1200.5}, tons, german).verdict == "pass"
    assert json.loads(grade({"depot": "Alder", "tons": 900.5}, tons, german).corrected())["tons"] == 1200.5


def test_figures_with_no_query_behind_them_have_no_evidence():
    assert grade({"total": 2450}, None).verdict == "no_evidence"


WORDS = st.sampled_from(["total", "crates", "Alder", "depot", "Birch shipped 1,210 crates in all, or so", "", 'a"|\n'])
LEAVES = st.one_of(WORDS, st.text(max_size=6), st.integers(-3000, 3000), st.floats(allow_nan=False), st.none())
TREES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=8)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(member) for key, member in value.items()}
    return list(map(shape, value)) if isinstance(value, list) else int if isinstance(value, float) else type(value)


@given(TREES, st.booleans())
def test_a_correction_keeps_the_keys_and_types(tree, escaped):
    answer = json.dumps(tree, ensure_ascii=escaped)
    report = grade(answer)
    assert report.verdict != "error" and not report.skipped
    assert shape(json.loads(report.corrected())) == shape(tree)
    assert all(answer[claim.start : claim.end] == claim.text for claim in report.claims)
