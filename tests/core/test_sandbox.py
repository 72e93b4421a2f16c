from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import duckdb
import pytest

from groundrule.errors import UsageError
from groundrule.sandbox import QueryError, Sandbox, database

TOTAL = "SELECT sum(crates) FROM loads"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sandbox [1]")
    with duckdb.connect(folder / "loads.duckdb") as db:
        db.execute(
            "CREATE TABLE loads AS FROM (VALUES ('Alder', 1200, 4.50), ('Birch', 800, 3.25)) t(depot, crates, fee)"
        )
        db.execute(f"COPY loads TO '{folder}/loads.csv'; COPY loads TO '{folder}/loads.parquet'")
    (folder / "other.csv").write_text("word\nprivate\n")
    return folder


@pytest.fixture(scope="module", params=["duckdb", "csv", "parquet"])
def sandbox(request, folder):
    with Sandbox(folder / f"loads.{request.param}", max_rows=5, timeout=2) as opened:
        yield opened


def test_a_query_gives_a_result_in_the_plain_form(sandbox):
    result = sandbox.query("SELECT depot, fee FROM loads WHERE crates > ? ORDER BY 1; -- done", [1000])
    assert (result["columns"], result["rows"], result["truncated"]) == (
        ["depot", "fee"],
        [("Alder", Decimal("4.5"))],
        False,
    )
    assert list(sandbox.tables["loads"]) == ["depot", "crates", "fee"]


@pytest.mark.parametrize(
    "sql",
    [
        "WITH big AS (FROM Loads WHERE crates > 1000) SELECT count(*) FROM big",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1) FROM n",
        "SELECT count(*) - 1 FROM main.loads, LATERAL (SELECT 1)",
        "SELECT max(x) FROM range(2) t(x), unnest([1]), generate_series(1, 2)",
        "SELECT 1 EXCEPT SELECT 2",
        "SELECT len(lpad('', 1, '0'))",
    ],
)
def test_ordinary_queries_run(sandbox, sql):
    assert sandbox.query(sql)["rows"] == [(1,)]


@pytest.mark.parametrize(("count", "truncated"), [(5, False), (6, True), (10**12, True)])
def test_the_row_cap_marks_the_result(sandbox, count, truncated):
    result = sandbox.query(f"FROM range({count})")
    assert (len(result["rows"]), result["truncated"]) == (5, truncated)


STOPPED_BY_DUCKDB_TOO = [
    "SELECT * FROM read_csv('{folder}/other.csv')",
    "SELECT * FROM '{folder}/other.csv'",
    "SELECT * FROM glob('{folder}/*')",
    "COPY loads TO '{folder}/copy.csv'",
    "ATTACH '{folder}/new.duckdb'",
    "DELETE FROM loads",
    "WITH gone AS (DELETE FROM loads RETURNING *) SELECT * FROM gone",
    "WITH more AS (INSERT INTO loads FROM loads RETURNING *) SELECT * FROM more",
    "SET enable_external_access = true",
    "SELECT 1; DROP TABLE loads",
]
STOPPED_BY_VETTING = [
    "LOAD json",
    "SELECT * INTO kept FROM loads",
    "CREATE TEMP MACRO sum(x) AS 0",
    "SET search_path = 'temp'",
    "SET VARIABLE x = 1",
    "SELECT * FROM read_blob('{folder}/loads.duckdb')",
    "SELECT * FROM loads, LATERAL read_blob('{folder}/loads.duckdb')",
    "SELECT * FROM loads, LATERAL system.main.read_blob('{folder}/loads.duckdb')",
    "SELECT (SELECT content FROM system.main.\"read_blob\"('{folder}/loads.duckdb'))",
    "SELECT * FROM query('FROM duckdb_databases()')",
    "SELECT * FROM query_table('duckdb_databases')",
    "SELECT path FROM duckdb_databases()",
    "SELECT path FROM duckdb_databases",
    "WITH duckdb_databases AS (FROM duckdb_databases) FROM duckdb_databases",
    "SELECT current_setting('allowed_paths')",
    "SELECT 'allowed_paths'.current_setting()",
    "FROM (SHOW databases)",
    "FROM (DESCRIBE loads)",
    "PRAGMA database_list",
    "SELECT repeat('x', 400000000)",
    "SELECT repeat(repeat('x', 1000), 1000)",
    "SELECT rpad('x', crates * 100000, 'x') FROM loads",
    "SELECT 'unclosed",
    "",
]


@pytest.mark.parametrize("sql", STOPPED_BY_DUCKDB_TOO + STOPPED_BY_VETTING)
def test_an_escape_is_refused_and_changes_nothing(sandbox, folder, sql):
    with pytest.raises(QueryError):
        sandbox.query(sql.format(folder=folder))
    assert sandbox.query(TOTAL)["rows"] == [(2000,)]
    assert len(list(folder.iterdir())) == 4


@pytest.mark.parametrize("sql", STOPPED_BY_DUCKDB_TOO)
def test_the_connection_holds_even_without_vetting(sandbox, folder, sql, monkeypatch):
    monkeypatch.setattr(database, "vet", lambda *_: None)
    with pytest.raises(QueryError):
        sandbox.query(sql.format(folder=folder))
    assert sandbox.query(TOTAL)["rows"] == [(2000,)]


def test_a_temporary_macro_would_not_outlive_its_query(sandbox, monkeypatch):
    monkeypatch.setattr(database, "vet", lambda *_: None)
    sandbox.query("CREATE TEMP MACRO sum(x) AS 0")
    assert sandbox.query(TOTAL)["rows"] == [(2000,)]


def test_a_long_query_is_stopped(folder):
    with Sandbox(folder / "loads.csv", timeout=0.2) as quick, pytest.raises(QueryError, match=r"limit of 0\.2 seconds"):
        quick.query("SELECT sum(hash(range)) FROM range(100000000000)")


def test_a_query_past_the_memory_limit_fails(folder):
    with Sandbox(folder / "loads.csv", memory_limit="50MB") as small, pytest.raises(QueryError, match="Memory"):
        small.query("SELECT len(list(range)) FROM range(100000000)")


def test_a_mistake_names_the_tables(sandbox):
    with pytest.raises(QueryError, match=r"no table `load`. The tables are: loads"):
        sandbox.query("FROM load")


def test_threads_share_one_sandbox(sandbox):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: sandbox.query(f"SELECT {n}")["rows"][0][0], range(20))) == list(range(20))


def test_a_missing_or_foreign_file_is_named_and_left_alone(tmp_path):
    with pytest.raises(UsageError, match="no such file"):
        Sandbox(tmp_path / "absent.duckdb")
    (tmp_path / "notes.db").write_text("not a database")
    with pytest.raises(UsageError, match="cannot be opened"):
        Sandbox(tmp_path / "notes.db")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.db"]


@pytest.mark.parametrize(
    "text", ["Loads,,\ndepot,day,crates\nAlder,2,1200\n", "depot,crates\nAlder,1200\n  \nBirch,800\n"]
)
def test_a_csv_file_that_would_be_misread_is_refused(tmp_path, text):
    (tmp_path / "loads.csv").write_text(text)
    with pytest.raises(UsageError, match="first line must name the columns"):
        Sandbox(tmp_path / "loads.csv")


def days_in(folder, cells, **options):
    (folder / "loads.csv").write_text("day,booked,crates\n" + "".join(f"{cell},2031-01-02,5\n" for cell in cells))
    with Sandbox(folder / "loads.csv", **options) as sandbox:
        rows = sandbox.query("SELECT day, booked FROM loads")["rows"]
    assert {str(booked)[:10] for _, booked in rows} == {"2031-01-02"}
    return [f"{day:%Y-%m-%d}" for day, _ in rows]


@pytest.mark.parametrize("cell", ["{}/1/2031", "0{}.01.2031", "0{}-01-31", "{}/1/2031 08:30:00"])
def test_dates_that_read_two_ways_are_refused_until_a_setting_decides(tmp_path, monkeypatch, cell):
    cells = [cell.format(n) for n in (1, 2, 3)]
    with pytest.raises(UsageError, match=r"`day`, .* could be 2031-01-02 or 2031-02-01. Set GROUNDRULE_DATE_ORDER"):
        days_in(tmp_path, cells)
    monkeypatch.setenv("GROUNDRULE_DATE_ORDER", "mdy")
    assert days_in(tmp_path, cells) == ["2031-01-01", "2031-02-01", "2031-03-01"]
    assert days_in(tmp_path, cells, date_order="dmy") == ["2031-01-01", "2031-01-02", "2031-01-03"]


@pytest.mark.parametrize("cells", [["2/1/2031", "13/1/2031"], ["1/2/2031", "1/13/2031"], ["2031-01-02", "2031-01-13"]])
@pytest.mark.parametrize("order", [None, "mdy"])
def test_a_file_that_shows_its_order_of_dates_needs_no_setting(tmp_path, cells, order):
    assert days_in(tmp_path, cells, date_order=order) == ["2031-01-02", "2031-01-13"]


@pytest.mark.parametrize(
    "text",
    [
        'code,crates,fee\n007,"1,200","1,234.5"\n010,800,−2',
        "code;crates;fee\n007;1.200;1.234,5\n010;800;-2",
        "code\tcrates\tfee\n007\t1\xa0200\t1234,5\n010\t800\t-2",
    ],
)
def test_figures_in_any_notation_are_numbers(tmp_path, text):
    (tmp_path / "loads.csv").write_text(text)
    with Sandbox(tmp_path / "loads.csv") as sandbox:
        assert sandbox.query("FROM loads")["rows"] == [("007", 1200, 1234.5), ("010", 800, -2)]


@pytest.mark.parametrize(("text", "cause"), [("a;b\nx;1,200", "thousands or decimals"), ("a;b\n1.5;2,5", "another")])
def test_figures_that_read_two_ways_are_refused(tmp_path, text, cause):
    (tmp_path / "loads.csv").write_text(text)
    with pytest.raises(UsageError, match=cause):
        Sandbox(tmp_path / "loads.csv")
