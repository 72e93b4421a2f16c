import json

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, messages_to_dict

from groundrule import Grader
from groundrule.errors import InputError
from groundrule.grader.evidence import dump_result, read_results, read_transcript

QUESTION, ANSWER, SQL = "How many crates?", "1,200 crates.", "SELECT sum(crates) AS crates FROM loads"
ARGUMENTS = json.dumps({"sql": SQL})


def call(call_id, name="run_sql", arguments=ARGUMENTS):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def turn(question, outputs, answer=ANSWER, **tool):
    calls = [call(f"c{number}", **tool) for number in range(len(outputs))]
    return [
        {"role": "user", "content": question},
        *([{"role": "assistant", "content": "Let me look.", "tool_calls": calls}] if calls else []),
        *({"role": "tool", "tool_call_id": c["id"], "content": out} for c, out in zip(calls, outputs, strict=True)),
        {"role": "assistant", "content": answer},
    ]


LANGCHAIN = [
    SystemMessage("You write SQL."),
    HumanMessage(QUESTION),
    AIMessage("", tool_calls=[{"id": "s", "name": "sql_db_schema", "args": {"table_names": "loads"}}]),
    ToolMessage("depot\tcrates\nAlder\t5", tool_call_id="s"),
    AIMessage("", tool_calls=[{"id": "k", "name": "sql_db_query_checker", "args": {"query": SQL}}]),
    ToolMessage(SQL, tool_call_id="k"),
    AIMessage("", tool_calls=[{"id": "c", "name": "sql_db_query", "args": {"query": SQL}}]),
    ToolMessage("[(Decimal('1200'),)]", tool_call_id="c"),
    AIMessage(ANSWER),
]
TRANSCRIPTS = {
    "openai chat": turn(QUESTION, ['[{"crates": 1200}]']),
    "openai responses": [
        {"role": "user", "content": [{"type": "input_text", "text": QUESTION}]},
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "run_sql", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "c1", "output": "[[1200]]"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
    ],
    "anthropic": [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "db", "input": {"q": SQL}}]},
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "[[1200]]"}]},
                {"type": "text", "text": "Here is the result."},
            ],
        },
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "9?"}, {"type": "text", "text": ANSWER}]},
    ],
    "langchain objects": LANGCHAIN,
    "langchain dicts": messages_to_dict(LANGCHAIN),
    "langchain dumps": dumpd(LANGCHAIN),
    "langchain model dumps": [message.model_dump() for message in LANGCHAIN],
}


@pytest.mark.parametrize("maker", TRANSCRIPTS)
def test_every_makers_transcript_reads_alike(maker):
    transcript = read_transcript(TRANSCRIPTS[maker])
    (result,) = transcript.results
    assert (transcript.question, transcript.answer) == (QUESTION, ANSWER)
    assert (result.sql, result.columns, list(result.rows[0])) == (SQL, ["crates"], [1200])
    assert read_results(TRANSCRIPTS[maker]) == [result]


def test_outputs_pair_with_calls_by_id():
    messages = [
        {"role": "assistant", "tool_calls": [call("a"), call("b", arguments='{"sql": "SELECT 2 AS two"}')]},
        {"role": "tool", "tool_call_id": "b", "content": "[[2]]"},
        {"role": "tool", "tool_call_id": "a", "content": "[[1200]]"},
    ]
    assert [result.columns for result in read_transcript(messages).results] == [["two"], ["crates"]]
    assert read_transcript(messages).answer is None


def test_a_failed_try_stands_beside_the_good_one():
    bad, good = read_transcript(turn(QUESTION, ["Error: no such table", "[[1200]]"])).results
    assert (bad.error, good.error) == ("Error: no such table", None)


def test_a_lone_tool_result_is_read_and_its_error_flag_believed():
    output = {"type": "tool_result", "tool_use_id": "c1", "content": "[[1200]]"}
    assert read_results(output)[0].rows == [[1200]]
    assert read_results(output | {"is_error": True})[0].error


def test_a_table_that_the_assistant_typed_is_no_evidence():
    assert read_results(turn(QUESTION, [], answer="| crates |\n|---|\n| 1200 |")) == []


def test_the_evidence_is_the_whole_conversations_newest_first():
    before = turn("In May?", ["Error: typo", "[[5]]"]) + turn("In June?", ["[[7]]"]) + turn("Again?", ["[[7]]"])

    def read(outputs):
        results = read_transcript(before + turn(QUESTION, outputs)).results
        assert read_results([dump_result(result) for result in results]) == results
        return [(result.error or result.rows[0][0], result.earlier) for result in results]

    assert read(["[[1200]]", "[[8]]"]) == [(1200, False), (8, False), (7, True), (5, True)]
    assert read([]) == [(7, True), (5, True)]
    assert read(["Error: down"]) == [("Error: down", False), (7, True), (5, True)]


def by_month(month, output):
    sql = f"SELECT depot, sum(crates) AS crates FROM loads WHERE month = '2031-{month:02}' GROUP BY depot"
    return turn(f"And month {month}?", [output], arguments=json.dumps({"sql": sql}))


JUNE = by_month(6, '[["Alder", 900], ["Birch", 700]]')


@pytest.mark.parametrize("answer", ["In June, Alder had 900; July is 1,050.", "Alder had 900 before, and has 1,050."])
def test_a_follow_up_may_quote_an_earlier_turn(answer):
    messages = JUNE + by_month(7, '[["Alder", 1050], ["Birch", 750]]')
    assert Grader("none").grade(answer, messages, question="And July?").verdict == "pass"


def test_earlier_rows_do_not_correct_a_follow_up_whose_own_query_failed():
    messages, grade = JUNE + by_month(7, "Error: down"), Grader("none").grade
    report = grade("Alder shipped 1,050 crates.", messages)
    assert (report.verdict in ("review", "no_evidence"), report.corrected()) == (True, report.answer)
    assert grade("Alder shipped 900 crates in June.", messages).verdict == "pass"


def test_a_long_conversation_does_not_put_the_query_check_out_of_reach():
    messages = [message for n in range(60) for message in by_month(6, f'[["Alder", {n}]]')]
    assert Grader("none").grade("Done.", messages, question="And June?").skipped == []


def test_a_question_beside_the_acknowledgement_of_a_final_call_starts_a_turn():
    final = {"type": "tool_use", "id": "f", "name": "final_result", "input": {"crates": 1200}}
    beside = [{"type": "tool_result", "tool_use_id": "f", "content": "Done."}, {"type": "text", "text": "And July?"}]
    answered = [*TRANSCRIPTS["anthropic"][:3], {"role": "assistant", "content": [final]}]
    transcript = read_transcript([*answered, {"role": "user", "content": beside}])
    assert (transcript.question, transcript.answer, transcript.results[0].earlier) == ("And July?", None, True)


def test_a_final_tool_call_is_the_answer():
    final = call("f", "final_result", '{"crates": 1200.50}')
    messages = [*turn(QUESTION, ["[[1200]]"])[:-1], {"role": "assistant", "tool_calls": [final]}]
    acknowledged = [*messages, {"role": "tool", "tool_call_id": "f", "content": '[{"processed": 1}]'}]
    for transcript in map(read_transcript, (messages, acknowledged)):
        assert (transcript.answer, len(transcript.results)) == ('{"crates": 1200.50}', 1)


def test_other_tools_give_rows_if_they_can_and_are_otherwise_passed_over():
    messages = turn(QUESTION, ["Sent the mail.", '{"items": [{"price": 3}]}'], name="search", arguments="{}")
    (result,) = read_transcript(messages).results
    assert (result.name, result.rows) == ("search", [(3,)])


def test_something_else_is_named():
    with pytest.raises(InputError, match=r"`messages\[0\]` is not a chat message"):
        read_transcript([{"text": "hello"}])
