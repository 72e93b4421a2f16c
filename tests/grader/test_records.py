import json
from datetime import date
from decimal import Decimal

import pytest

from groundrule.errors import InputError
from groundrule.grader.evidence import read_results
from groundrule.grader.records import Record, read_record


def test_a_record_comes_back_from_json_as_it_was():
    rows = [[Decimal("4.50"), date(2031, 6, 2)]]
    record = Record(
        answer="4.50", asked_at=date(2031, 6, 3), results={"columns": ["fee", "day"], "rows": rows}, team="a"
    )
    again = read_record(json.loads(record.to_json()))
    assert (again.format, again.asked_at, again.extra) == (1, "2031-06-03", {"team": "a"})
    assert read_results(again.results)[0].rows == rows


def test_a_transcript_stands_for_question_answer_and_results():
    messages = [
        {"role": "user", "content": "How many?"},
        {"role": "tool", "tool_call_id": "c", "content": '[{"n": 3}]'},
        {"role": "assistant", "content": "Three."},
    ]
    record = read_record({"messages": json.dumps(messages)})
    assert (record.question, record.answer, record.results[0].rows) == ("How many?", "Three.", [(3,)])


@pytest.mark.parametrize("rows", [{"results": "[(3,)]"}, {"rows": "[[3]]"}, {"results": [{"n": 3}]}])
def test_the_query_may_stand_in_a_field_of_its_own(rows):
    (result,) = read_results(read_record({"answer": "3", "sql": "SELECT 3 AS n", **rows}).results)
    assert (result.sql, result.columns, list(result.rows[0])) == ("SELECT 3 AS n", ["n"], [3])


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ([], "must be an object"),
        ({"results": []}, "`answer` is missing"),
        ({"answer": "x"}, "`results` is missing"),
        ({"answer": 3, "results": []}, "`answer`: .* string"),
        ({"format": 2, "answer": "x", "results": []}, "Upgrade"),
        ({"messages": [{"role": "user", "content": "Hello?"}]}, "does not end with"),
    ],
)
def test_a_bad_record_names_its_fault(stored, message):
    with pytest.raises(InputError, match=message):
        read_record(stored)
