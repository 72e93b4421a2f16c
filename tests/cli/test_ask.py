import json

import duckdb
import pytest

from tests.middleware.support import CORRECTED, QUESTION, SQL, TRUE, WRONG, scripted_model

TOTALS = "FROM (VALUES ('Alder', 1200), ('Birch', 800)) AS t(depot, crates)"


def fenced(sql):
    return f"```sql\n{sql}\n```"


@pytest.fixture(scope="module")
def model():
    with scripted_model() as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    with duckdb.connect(tmp_path / "totals.duckdb") as connection:
        connection.execute(f"CREATE TABLE totals AS {TOTALS}")
        for ending in ("csv", "parquet"):
            connection.execute(f"COPY totals TO '{tmp_path}/totals.{ending}'")
    (tmp_path / "secret.csv").write_text("word\nswordfish\n")
    return tmp_path


@pytest.fixture
def ask(cli, model, folder, monkeypatch):
    monkeypatch.setenv("GROUNDRULE_MODEL_API_BASE", f"{model.url}/v1")
    monkeypatch.setenv("GROUNDRULE_MODEL_API_KEY", "unused")

    def run(*options, file="totals.duckdb"):
        return cli("ask", "--db", folder / file, "--model", "openai/scripted", "--judge", "none", *options, QUESTION)

    return run


@pytest.mark.parametrize("file", ["totals.duckdb", "totals.csv", "totals.parquet"])
def test_it_writes_sql_answers_and_shows_the_graded_answer(ask, model, file):
    model.will_say(fenced(SQL), TRUE)
    done = ask(file=file)
    assert (done.code, f"sql> {SQL}" in done.out, "PASS" in done.out) == (0, True, True)
    assert "totals(depot VARCHAR, crates " in model.requests[0]["messages"][0]["content"]
    assert '["Alder", 1200]' in model.requests[1]["messages"][-1]["content"]


def test_a_wrong_answer_exits_1_unless_it_is_put_right(ask, model):
    model.will_say(SQL, WRONG)
    done = ask()
    assert (done.code, "FAIL" in done.out, "2,000" in done.out) == (1, True, True)
    for remedy, later in [("correct", []), ("retry", [TRUE])]:
        model.will_say(fenced(SQL), WRONG, *later)
        done = ask("--on-fail", remedy, "--format", "json")
        assert (done.code, json.loads(done.out)["answer"]) == (0, TRUE if later else CORRECTED)
        assert json.loads(done.out)["results"][0]["rows"] == [["Alder", 1200], ["Birch", 800]]


def test_a_failed_query_is_shown_to_the_model_and_the_good_one_is_used(ask, model):
    model.will_say(fenced("SELECT boxes FROM totals"), fenced(SQL), f"{TRUE}\n\n{fenced(SQL)}")
    assert ask().code == 0
    assert "boxes" in model.requests[1]["messages"][-1]["content"]


def test_an_answer_with_no_query_has_no_evidence(ask, model):
    model.will_say(TRUE)
    done = ask()
    assert (done.code, "NO EVIDENCE" in done.out) == (1, True)


def test_a_model_that_never_stops_querying_is_stopped(ask, model):
    model.will_say(*[fenced(SQL)] * 9)
    done = ask()
    assert (done.code, "could not write a query" in done.err, len(model.requests)) == (2, True, 5)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM '{folder}/secret.csv'",
        "SELECT * FROM glob('{folder}/*')",
        "COPY totals TO '{folder}/out.csv'",
        "ATTACH '{folder}/new.duckdb'",
        "LOAD json",
        "SET enable_external_access = true",
        "WITH gone AS (DELETE FROM totals RETURNING *) SELECT * FROM gone",
        "SELECT 1; DROP TABLE totals",
        "CREATE TEMP MACRO sum(x) AS 0",
        "SET search_path = 'temp'",
        "SET VARIABLE a = 1",
        "SELECT * FROM read_blob('{folder}/totals.duckdb')",
        "SELECT * FROM query('FROM totals')",
        "SELECT * FROM query_table('totals')",
        "SELECT * FROM duckdb_databases()",
    ],
)
def test_sql_that_would_leave_the_sandbox_is_refused(ask, model, folder, sql):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    model.will_say(fenced(sql.format(folder=folder)), "I could not.")
    assert "swordfish" not in ask().out
    assert model.requests[1]["messages"][-1]["content"].startswith("The query failed")
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_the_models_words_cannot_drive_the_terminal(ask, model):
    model.will_say(fenced(f"{SQL} -- \x1b[2J [bold]"), f"{TRUE} \x1b]0;title\x07")
    out = ask().out
    assert "\x1b" not in out and "[bold]" in out


def test_with_no_model_it_says_how_to_set_one(cli, folder):
    done = cli("ask", "--db", folder / "totals.csv", QUESTION)
    assert (done.code, "--model" in done.err, "GROUNDRULE_MODEL" in done.err) == (2, True, True)


def test_other_faults_get_one_line(ask, model):
    model.will_say(401)
    for done, cause in [(ask(), "`openai/scripted` failed"), (ask(file="gone.csv"), "no such file")]:
        assert (done.code, cause in done.err, "Traceback" in done.err) == (2, True, False)


def test_a_wrong_join_is_proven_and_handed_back_for_the_model_to_mend(ask, model, folder):
    with duckdb.connect(folder / "billing.duckdb") as connection:
        connection.execute("CREATE TABLE invoices AS FROM (VALUES (1, 400), (2, 450)) t(id, total)")
        connection.execute("CREATE TABLE items AS FROM (VALUES (1), (1), (2), (2), (2)) t(invoice_id)")
    mended = "SELECT sum(total) AS crates FROM invoices"
    inflated = "SELECT sum(i.total) AS crates FROM invoices i JOIN items t ON t.invoice_id = i.id"
    model.will_say(fenced(inflated), "There were 2,150 crates.", fenced(mended), "There were 850 crates.")
    done = ask("--on-fail", "retry", "--format", "json", file="billing.duckdb")
    assert "the sum is 850, not 2,150. Aggregate `items`" in model.requests[2]["messages"][-1]["content"]
    reply = json.loads(done.out)
    assert (done.code, reply["answer"], reply["results"][0]["sql"]) == (0, "There were 850 crates.", mended)
