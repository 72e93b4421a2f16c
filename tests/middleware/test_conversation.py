import json

import pytest

from groundrule import Pipeline, SemanticCache
from groundrule.middleware import conversation
from tests.middleware.support import QUESTION

ASKED, SAID = "How many crates in June?", "Alder shipped 900 crates."
BOTH = "Alder had 900 before, and has 1,050."


def month(name, crates):
    sql = f"SELECT depot, crates FROM totals WHERE month = '{name}'"
    return {"sql": sql, "columns": ["depot", "crates"], "rows": [["Alder", crates], ["Birch", 700]]}


JUNE, JULY = month("June", 900), month("July", 1050)
SCRIPT = {ASKED: (SAID, JUNE), "And July?": (BOTH, JULY), "And Birch?": ("Birch shipped 700 crates.", None)}
CALL = {"id": "c1", "function": {"name": "run_sql", "arguments": json.dumps({"sql": JUNE["sql"]})}}
WITH_ROWS = {
    "records": [{"question": ASKED, "answer": SAID, "results": [JUNE]}],
    "messages": [
        {"role": "user", "content": ASKED},
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": json.dumps(JUNE["rows"])},
        {"role": "assistant", "content": SAID},
    ],
}
WORDS_ONLY = {
    "texts": [ASKED, SAID],
    "pairs": [(ASKED, SAID)],
    "questions": [ASKED],
    "messages": [{"role": "user", "content": ASKED}, {"role": "assistant", "content": SAID}],
}


def app(question, user=None):
    return SCRIPT[question]


@pytest.mark.parametrize("form", WITH_ROWS)
def test_rows_in_the_history_are_evidence(guard, form):
    ask = guard(Pipeline("none", on_fail="correct"), app)
    reply = ask("And July?", history=WITH_ROWS[form], scope=None)
    assert (reply.answer, reply.verdict, [each.earlier for each in reply.results]) == (BOTH, "pass", [False, True])
    assert ask("And Birch?", history=WITH_ROWS[form]).verdict == "pass"


@pytest.mark.parametrize("form", WORDS_ONLY)
def test_a_history_of_words_finds_its_rows_in_its_own_scope_alone(guard, form):
    ask, history = guard(Pipeline("none"), app), WORDS_ONLY[form]
    ask(ASKED, scope="acme")
    assert ask("And July?", history=history, scope="acme").verdict == "pass"
    assert ask("And Birch?", history=history, scope="acme").verdict == "pass"
    for other in ({"scope": "globex"}, {"scope": None}, {}, {"scope": "acme", "user": "kim"}):
        assert ask("And Birch?", history=history, **other).verdict == "no_evidence"


def test_an_earlier_reply_brings_its_rows():
    ask = Pipeline("none")(app)
    assert ask("And Birch?", history=[ask(ASKED, scope=None)], scope=None).verdict == "pass"


def test_callers_with_no_scope_get_only_rows_that_are_surely_their_own():
    rows = [JUNE, JUNE | {"rows": [["Alder", 900], ["Birch", 5]]}]
    ask = Pipeline("none")(lambda question: (SAID, rows.pop(0)) if question == ASKED else SCRIPT[question])
    ask(ASKED)
    assert [ask("And Birch?", history=each).verdict for each in ([ASKED], [ASKED, SAID])] == ["no_evidence", "pass"]
    ask(ASKED)
    assert ask("And Birch?", history=[ASKED, SAID]).verdict == "no_evidence"


def test_a_replayed_turn_still_has_its_rows():
    ask = Pipeline("none", cache=SemanticCache("none"))(app)
    ask(ASKED)
    assert ask(ASKED.lower()).hit
    assert ask("And Birch?", history=[ASKED.lower(), SAID]).verdict == "pass"


def test_a_figure_from_a_turn_whose_rows_are_gone_is_not_rewritten():
    ask = Pipeline("none", on_fail="correct")(lambda question: (SAID, JULY))
    assert [ask("Again?", history=each).action for each in ([ASKED, SAID], [ASKED])] == ["annotated", "corrected"]


def test_the_oldest_rows_are_forgotten_first(monkeypatch):
    monkeypatch.setattr(conversation, "MAX_REMEMBERED_CELLS", 100)
    ask = Pipeline("none")(app)
    for scope in "abc":
        ask(ASKED, scope=scope)
    assert [ask("And Birch?", history=[ASKED, SAID], scope=scope).verdict for scope in "ac"] == ["no_evidence", "pass"]


@pytest.mark.parametrize("results", [None, [], {"sql": "SELECT 1", "error": "down"}], ids=str)
@pytest.mark.parametrize("history", [[], WITH_ROWS["records"]], ids=["first", "follow-up"])
def test_an_answer_with_no_query_behind_it_is_never_cached(guard, results, history):
    cache = SemanticCache("none")
    ask = guard(Pipeline("none", cache=cache), lambda question: ("Sorry, the warehouse is unavailable.", results))
    assert [ask(QUESTION, history=history).attempts for _ in range(2)] == [1, 1]
