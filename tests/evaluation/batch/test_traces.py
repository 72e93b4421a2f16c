import csv
import json
from pathlib import Path

import pytest

from groundrule.evaluation.batch import Job, grade_entries, read_entries, read_records
from groundrule.grader.evidence import read_results
from tests.evaluation.batch.records import record, write_lines

EXPORTS = Path(__file__).with_name("exports")
SQL = "SELECT depot, crates FROM loads"
BIRCH, CEDAR = "How many crates did Birch ship?", "How many crates did Cedar ship?"


def graded(*sources):
    return list(grade_entries(read_entries(*sources), Job(judge="none")))


def lines(name):
    return [json.loads(line) for line in (EXPORTS / name).read_text().splitlines()]


def first_trace():
    """The function, a model's call, the tool, and the call that answers."""
    return lines("langsmith.jsonl")[:4]


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORTS.iterdir() if path.suffix != ".md"))
def test_each_export_is_graded_as_it_is(name):
    outcomes = graded(EXPORTS / name)
    assert sorted((each.question, each.verdict) for each in outcomes) == [(BIRCH, "pass"), (CEDAR, "fail")]
    for stored in read_records(EXPORTS / name):
        (result,) = read_results(stored.results)
        assert (result.sql, list(map(tuple, result.rows))) == (SQL, [("Alder", 1200), ("Birch", 800), ("Cedar", 450)])


def test_a_trace_over_several_files_is_one_record_under_its_id(cli, tmp_path):
    spans = lines("openinference-openai.jsonl")
    write_lines(tmp_path / "a.jsonl", [*spans[::-2], record(1)])
    write_lines(tmp_path / "b.jsonl", spans)
    done = cli("grade", tmp_path, "--judge", "none", "--format", "jsonl")
    traces = [span["context"]["trace_id"].removeprefix("0x") for span in (spans[-1], spans[0])]
    assert [json.loads(line)["id"] for line in done.out.splitlines()] == ["r1", *traces]
    assert graded(tmp_path)[-1].asked_at[:19] == min(span["start_time"] for span in spans)[:19]


def test_langfuse_as_a_table_and_as_whole_traces(tmp_path):
    observations = json.loads((EXPORTS / "langfuse-observations.json").read_text())["data"]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, sorted({key for row in observations for key in row}))
        table.writeheader()
        table.writerows(observations)
    about = {"id": observations[0]["traceId"], "timestamp": observations[0]["startTime"], "input": CEDAR, "output": "x"}
    write_lines(tmp_path / "b.jsonl", [about | {"observations": observations[:4]}])
    write_lines(tmp_path / "c.jsonl", [about | {"observations": ["only an id"]}])
    assert [each.verdict for each in graded(tmp_path / "a.csv")] == ["fail", "pass"]
    assert [each.verdict for each in graded(tmp_path / "b.jsonl")] == ["fail"]
    assert "Export its spans or observations" in graded(tmp_path / "c.jsonl")[0].report.error


def test_a_later_call_that_only_writes_a_title_is_not_the_answer(tmp_path):
    runs = first_trace()
    title = runs[3] | {"id": "t", "end_time": "2099-01-01T00:00:00Z", "outputs": {"output": "Crates by depot"}}
    (stored,) = read_records(write_lines(tmp_path / "a.jsonl", [*runs, title]))
    assert stored.answer == "Birch shipped 800 crates."


def test_rows_pasted_into_a_prompt_come_from_the_tools_span(tmp_path):
    root, _, tool, answer = first_trace()
    answer["inputs"] = {"messages": [{"role": "user", "content": f"Rows: ...\n{BIRCH}"}]}
    (outcome,) = graded(write_lines(tmp_path / "a.jsonl", [root | {"child_runs": [tool, answer]}]))
    assert (outcome.question, outcome.verdict) == (BIRCH, "pass")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"outputs": {}}, "Turn on the capture"),
        ({"outputs": {}, "error": "Rate limit"}, "failed: Rate limit"),
        ({"inputs": '[{"role": "user", "cont'}, "cut short"),
    ],
)
def test_a_trace_that_cannot_be_graded_is_named(tmp_path, change, cause):
    *others, answer = first_trace()
    (outcome,) = graded(write_lines(tmp_path / "a.jsonl", [*others, answer | change]))
    assert (outcome.id, outcome.verdict) == (answer["trace_id"], "error")
    assert cause in outcome.report.error


def test_a_damaged_span_costs_no_other_and_a_trace_with_no_model_is_passed_over(tmp_path):
    health_check = lines("openinference-openai.jsonl")[2]
    path = write_lines(tmp_path / "a.jsonl", [{"resourceSpans": 5}, health_check, *first_trace()])
    assert [each.verdict for each in graded(path)] == ["error", "pass"]


def test_a_record_may_carry_a_trace_id(tmp_path):
    (stored,) = read_records(write_lines(tmp_path / "a.jsonl", [first_trace()[0] | record(1)]))
    assert stored.id == "r1"


def test_a_field_follows_keys_that_hold_dots():
    fields = {"answer": "attributes.output.value.choices.0.message.content", "id": "context.span_id"}
    fields["results"] = "attributes.llm.input_messages.2.message.content"
    faults = []
    found = list(read_records(EXPORTS / "openinference-openai.jsonl", fields=fields, on_error=faults.append))
    assert [stored.answer for stored in found] == ["Birch shipped 800 crates.", "Cedar shipped 1,200 crates."]
    assert len(read_results(found[0].results)[0].rows) == 3


@pytest.mark.parametrize(
    ("name", "path", "change"),
    [
        ("pydantic-ai.jsonl", (2, "parts", 0), {"part_kind": "retry-prompt", "content": "no table"}),
        (
            "vercel-ui-messages.jsonl",
            (1, "parts", 2),
            {"state": "output-error", "output": None, "errorText": "no table"},
        ),
        ("vercel-model-messages.jsonl", (2, "content", 0), {"output": {"type": "error-text", "value": "no table"}}),
    ],
)
def test_a_failed_tool_in_a_dump_of_messages(name, path, change):
    messages = lines(name)[0]
    messages[path[0]][path[1]][path[2]].update(change)
    assert [(result.error, result.sql) for result in read_results(messages)] == [("no table", SQL)]
