from datetime import UTC, date, datetime
from itertools import count

import duckdb
import pandas as pd
import polars as pl
import pytest

from groundrule import Grader
from groundrule.errors import InputError
from groundrule.grader.evidence import read_results
from tests.grader.evidence.samples import (
    BIGQUERY,
    COLUMNS,
    DICTS,
    FRAME,
    JSON,
    MARKDOWN,
    ROWS,
    SAMPLES,
    SNOWFLAKE,
    SQL,
    TEXTS,
    as_tool_output,
    blocks,
    databricks,
)

GRADER = Grader(judge="none")
LOADS = f"SELECT * FROM (VALUES {', '.join(map(str, ROWS))}) loads(depot, crates);"
YEARS = [["year", "crates"], (2030, 1200), (2031, 800)]
BY_YEAR = pd.DataFrame({"crates": [1200, 800]}, index=[2030, 2031])


def tables(output):
    return [[list(result.columns), *map(tuple, result.rows)] for result in read_results(output)]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_is_the_clean_table_however_it_is_passed(name):
    sample = SAMPLES[name]
    for given in (sample, [sample], as_tool_output(sample)):
        assert tables(given) == [[COLUMNS, *ROWS]]
        assert not read_results(given)[0].truncated
    assert GRADER.grade("Birch shipped 800 crates, of 2,450 in all.", sample).verdict == "pass"
    assert GRADER.grade("Birch shipped 1,200 crates.", sample).verdict == "fail"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("depot;crates;revenue\nAlder;1.200;1234,5", [["depot", "crates", "revenue"], ("Alder", 1200, 1234.5)]),
        (
            "depot;share\nAlder;12,5 %\nBirch;1\u202f087,5 %",
            [["depot", "share"], ("Alder", "12.5 %"), ("Birch", "1087.5 %")],
        ),
        ("a,b\nx,15.5-", [["a", "b"], ("x", -15.5)]),
        ([{"text": "a b"}, {"text": "c\nd 2"}], [["text"], ("a b",), ("c\nd 2",)]),
        ([{"result": "won big"}], [["result"], ("won big",)]),
        ({"note": "line 1\nline 2", "at": {"bay": 4}, "n": 3}, [["note", "at.bay", "n"], ("line 1\nline 2", 4, 3)]),
        ("a,b\nx,pending\ny,1\nz,2", [["a", "b"], ("x", "pending"), ("y", "1"), ("z", "2")]),
        (FRAME["crates"].to_json(), [["value"], (1200,), (800,), (450,)]),
        ("┌────┐\n│ n │\n│ int64 │\n├────┤\n│ 1234567 │\n│ (1.23 million) │\n└────┘", [["n"], (1234567,)]),
        (" a |  b\n---+-----\n x | C++\n p+| Go\n q | \n(2 rows)", [["a", "b"], ("x", "C++"), ("p\nq", "Go")]),
        ("a;b\n1,200;0.5", [["a", "b"], (1200, 0.5)]),
        ("a,b\n1,200\n2,300", [["a", "b"], (1, 200), (2, 300)]),
        (",crates\n2030,1200\n2031,800", YEARS),
        ([["", "crates"], [2030, 1200], [2031, 800]], YEARS),
        (BY_YEAR, YEARS),
        (BY_YEAR.to_json(), YEARS),
        (BY_YEAR.to_string(), YEARS),
        (BY_YEAR.to_markdown(), YEARS),
        (",crates\n101,1200\n102,800", [["id", "crates"], (101, 1200), (102, 800)]),
        ([[None, 2030, 2031], ["Alder", 5, 7]], [["column_1", "2030", "2031"], ("Alder", 5, 7)]),
        ("depot,2030,2031\nAlder,5,7", [["depot", "2030", "2031"], ("Alder", 5, 7)]),
        ([COLUMNS, ["Alder", "1200"], ["Birch"]], [COLUMNS, ("Alder", 1200), ("Birch", None)]),
        ("[('Alder', 'A1'), ('Birch', '12')]", [["column_1", "column_2"], ("Alder", "A1"), ("Birch", "12")]),
        ([["Alder", "n/a"], ["Birch", 800]], [["column_1", "column_2"], ("Alder", "n/a"), ("Birch", 800)]),
        ({"sql": "SELECT depot FROM loads", "rows": [["depot"], ["Alder"]]}, [["depot"], ("Alder",)]),
        ("Order No.,Open?\nA-1,yes", [["Order No.", "Open?"], ("A-1", "yes")]),
        ("Order No., Open?\n17, yes", [["Order No.", "Open?"], (17, "yes")]),
        ("depot\tSales, USD\nAlder\t12", [["depot", "Sales, USD"], ("Alder", 12)]),
        ("Sales, USD\n12,500\n800", [["Sales, USD"], (12500,), (800,)]),
        ("revenue\n$12,500\n$8,000", [["revenue"], ("$12,500",), ("$8,000",)]),
        ("depot\nAlder Hill\nBirch", [["depot"], ("Alder Hill",), ("Birch",)]),
        ("1200\n800", [["column_1"], (1200,), (800,)]),
        ("Alder|1200\nBirch|800", [["column_1", "column_2"], *ROWS[:2]]),
        ([{"depot": "Alder", "stats": {"crates": 5}}], [["depot", "stats.crates"], ("Alder", 5)]),
        ({"total": 2450, "depots": ["Alder"]}, [["total", "depots"], (2450, ["Alder"])]),
        (FRAME.set_index("depot").to_json(), [["index", "crates"], *ROWS]),
        (FRAME.set_index("depot").to_json(orient="index"), [["index", "crates"], *ROWS]),
        (
            pd.DataFrame({"area": ["x", "x"], "bay": ["p", "q"], "n": [1, 2]})
            .groupby(["area", "bay"])
            .sum()
            .to_string(),
            [["area", "bay", "n"], ("x", "p", 1), ("x", "q", 2)],
        ),
        (
            FRAME.assign(year=2031)[:1].pivot(index="depot", columns="year", values="crates").to_string(),
            [["depot", "2031"], ("Alder", 1200)],
        ),
    ],
    ids=count(),
)
def test_cells_are_read_as_they_were_meant(output, expected):
    assert tables(output) == [expected]


@pytest.mark.parametrize("cell", ["1 200", "1\xa0200", "1200,0"])
def test_a_text_cell_in_any_notation_is_a_figure(cell):
    result = {"columns": COLUMNS, "rows": [["Alder", cell], ["Birch", "800"]]}
    assert GRADER.grade("Alder shipped 1,200 crates, of 2,000 in all.", result).verdict == "pass"


@pytest.mark.parametrize(
    "output",
    [
        f"{MARKDOWN}\n\nAnd in all:\n\n| total |\n|---|\n| 2450 |",
        f"{MARKDOWN}\n\n| total |\n|---|\n| 2450 |",
        blocks(JSON, '[{"total": 2450}]'),
        {"depots": DICTS, "total": 2450},
        {"results": [{"columns": COLUMNS, "rows": ROWS}, {"columns": ["total"], "rows": [[2450]]}]},
        FRAME.to_csv(index=False) + "\ntotal\n2450",
    ],
    ids=count(),
)
def test_one_output_may_hold_several_tables(output):
    assert tables(output) == tables(as_tool_output(output)) == [[COLUMNS, *ROWS], [["total"], (2450,)]]


@pytest.mark.parametrize("options", [[], ["-x"], ["-A"], ["-Plinestyle=unicode"], ["-Pborder=2"], ["-Pborder=0"]])
def test_psql(postgres, options):
    counted = postgres.psql("SELECT count(*) FROM generate_series(1, 1423);", *options)
    assert GRADER.grade("There are 1,423 orders.", counted).verdict == "pass"
    assert GRADER.grade("There are 3 orders.", counted).verdict != "pass"
    both = postgres.psql(LOADS + "SELECT * FROM (VALUES (NULL, 1, 2), ('x', 3, NULL)) t(bay, low, high);", *options)
    assert tables(both) == [[COLUMNS, *ROWS], [["bay", "low", "high"], (None, 1, 2), ("x", 3, None)]]


@pytest.mark.parametrize(
    "output",
    [
        str(pd.DataFrame({"a": range(100), "b": range(100)})),
        str(pl.DataFrame({"a": range(100)})),
        str(duckdb.connect().sql("FROM range(100)")),
        f"{MARKDOWN}\n\nOnly showing top 3 rows",
        BIGQUERY | {"totalRows": "90"},
        databricks(data_array=TEXTS, next_chunk_index=1),
        SNOWFLAKE | {"data": TEXTS[:2]},
    ],
    ids=count(),
)
def test_rows_left_out_are_noticed(output):
    (result,) = read_results(output)
    assert result.truncated
    assert all(type(row[-1]) is int for row in result.rows)


@pytest.mark.parametrize(
    "output",
    [
        "EMPTY",
        {"result": "EMPTY", "query": SQL},
        {"content": [], "isError": False},
        str(FRAME[:0]),
        FRAME[:0].to_json(),
        FRAME[:0].to_csv(index=False),
        str(duckdb.connect().sql("SELECT 1 AS n LIMIT 0")),
        {key: value for key, value in BIGQUERY.items() if key != "rows"} | {"totalRows": "0"},
        "type: data\ndata_id: d1\ndata: []\n",
    ],
    ids=count(),
)
def test_no_rows(output):
    (result,) = read_results(output)
    assert (len(result.rows), result.error) == (0, None)


@pytest.mark.parametrize(
    "output",
    [
        {"content": blocks("no table 7"), "isError": True},
        {"result": "Error: no table 7"},
        {"type": "error-text", "value": "no table 7"},
        {"statement_id": "s1", "status": {"state": "FAILED", "error": {"message": "no table 7"}}},
        {"error": {"code": 404, "message": "no table 7", "errors": [{"reason": "notFound"}]}},
        {"code": "002003", "sqlState": "42S02", "message": "no table 7"},
        {"errors": [{"message": "no table 7"}]},
    ],
    ids=count(),
)
def test_a_failure_keeps_its_message(output):
    assert "no table 7" in read_results(output)[0].error


def test_a_warehouses_dates_are_dates():
    kinds = [{"name": "day", "type": "date"}, {"name": "at", "type": "timestamp_ntz"}]
    reply = {"resultSetMetaData": {"rowType": kinds}, "data": [["22280", "1924992000.000000000"]]}
    assert tables(reply)[0][1] == (date(2031, 1, 1), datetime(2031, 1, 1, tzinfo=UTC))


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (
            {"ResultSet": {"Rows": [{"Data": [{"VarCharValue": "1200"}]}]}},
            r"no known shape, with the keys \['ResultSet",
        ),
        ({"status": "ok", "payload": JSON}, "no known shape"),
        ({"Alder": {"North": 1, "South": 2}, "Birch": {"North": 3, "South": 4}}, "could be its columns"),
        (BIGQUERY["rows"], "only lists"),
        ({"rows": BIGQUERY["rows"]}, "no `schema`"),
        (databricks(external_links=[{"chunk_index": 0}]), "INLINE"),
        (databricks(data_array=[["Alder"]]), "Databricks, but a damaged one"),
        (blocks("Alder", "1200", "Birch", "800"), "a block for each cell"),
        ("depot;crates\nAlder;1,200", "'1,200' could be 1200 or 1.200"),
        ("Alder,1200\nBirch,800", "is a row, not a header"),
        ("Alder  1200\nBirch   800", "is a row, not a header"),
        ("Alder,2031\nBirch,800", "could be a header or a row"),
        (FRAME.groupby("depot").agg({"crates": ["sum", "max"]}).to_csv(), "a header too"),
        (MARKDOWN.replace("\n| Birch", "\nAnd then:\n| Birch"), "line 5, .* looks like a row"),
        (" n \n---\n 1\n(3 rows)", "counts 3 rows, but 1 stand"),
        (SAMPLES["duckdb box"][:-60], "no last border"),
        (str(duckdb.connect().sql("SELECT repeat('abc ', 90) AS a, 1 AS n")), "runs over several lines"),
        ("depot crates\nAlder 1200\nBirch 800", "no table in a known layout"),
        (FRAME.to_html(), "no table in a known layout"),
        (FRAME.groupby("depot")["crates"].sum().to_string(), "no table in a known layout"),
        (f"Rows:\n{JSON[:50]}", "may be cut"),
        ("     first second day\n2031-05-17 2031-03-15\n2031-05-18 2031-03-16", "no table"),
        ("   depot, and day  n\nAlder 2031-05-17   1\nBirch 2031-05-18   2", "no table"),
        ("- a: &x [1]\n  b: *x", "alias"),
    ],
    ids=count(),
)
def test_what_cannot_be_read_safely_is_refused_by_name(output, cause):
    with pytest.raises(InputError, match=cause):
        read_results(output)
    # Beside a query that can be read, too: a part of the evidence would make true figures look wrong.
    report = GRADER.grade("Birch shipped 800 crates.", as_tool_output("[[3]]") + as_tool_output(output))
    assert report.verdict == "error"


@pytest.mark.parametrize(
    "prose",
    [
        "Sorry, that did not work.\nPlease, try again later.",
        "Totals\nAlder: 1200\nBirch: 800",
        "- Alder: 1200\n- Birch: 800",
        "Results\n-------\nAlder shipped the most, at 1200.",
        'relation "loads" does not exist\nLINE 1: SELECT * FROM loads\n                      ^',
        {"result": "Alder shipped 1200 and Birch 800."},
    ],
    ids=count(),
)
def test_prose_is_not_a_column(prose):
    with pytest.raises(InputError, match="holds no table"):
        read_results(prose)


@pytest.mark.parametrize("answer", ["", " \n"])
def test_a_blank_answer_is_an_error(answer):
    report = GRADER.grade(answer, DICTS)
    assert (report.verdict, report.error) == ("error", "`answer` is blank.")
