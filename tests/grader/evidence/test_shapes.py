import json
import math
import sqlite3
from collections import namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import count
from types import SimpleNamespace
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sqlalchemy
from hypothesis import given
from hypothesis import strategies as st

from groundrule.errors import InputError
from groundrule.grader.evidence import dump_result, read_results

COLUMNS = ["depot", "crates"]
ROWS = [("Alder", 1200), ("Birch", 800)]
DICTS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
SQL = "SELECT 'Alder' AS depot, 1200 AS crates UNION ALL SELECT 'Birch', 800"
Load = namedtuple("Load", COLUMNS)


@dataclass
class Shipment:
    depot: str
    crates: int


def sqlite_rows():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    return connection.execute(SQL).fetchall()


def alchemy():
    return sqlalchemy.create_engine("sqlite://").connect().execute(sqlalchemy.text(SQL))


SHAPES = {
    "plain": lambda: {"columns": COLUMNS, "rows": ROWS},
    "plain in a list": lambda: [{"columns": COLUMNS, "rows": ROWS, "name": "loads", "took_ms": 4}],
    "plain with dict rows": lambda: {"columns": COLUMNS, "rows": DICTS},
    "names from the query": lambda: {"sql": SQL, "rows": ROWS},
    "dicts": lambda: DICTS,
    "dicts in a list": lambda: [DICTS],
    "dict of columns": lambda: {"depot": ["Alder", "Birch"], "crates": np.array([1200, 800])},
    "names and rows": lambda: (COLUMNS, ROWS),
    "rows and names": lambda: [(ROWS, COLUMNS)],
    "a cursor's description": lambda: {"columns": sqlite3.connect(":memory:").execute(SQL).description, "rows": ROWS},
    "named tuples": lambda: [Load(*row) for row in ROWS],
    "dataclasses": lambda: [Shipment(*row) for row in ROWS],
    "generator": lambda: iter(DICTS),
    "sqlite cursor": lambda: sqlite3.connect(":memory:").execute(SQL),
    "sqlite rows": sqlite_rows,
    "duckdb cursor": lambda: duckdb.connect().execute(SQL),
    "duckdb relation": lambda: [duckdb.connect().sql(SQL)],
    "sqlalchemy result": alchemy,
    "sqlalchemy rows": lambda: alchemy().all(),
    "sqlalchemy mappings": lambda: alchemy().mappings().all(),
    "pandas": lambda: pd.DataFrame(DICTS, index=[7, 3]),
    "pandas with labels in the index": lambda: pd.DataFrame(DICTS).set_index("depot"),
    "pandas series": lambda: pd.DataFrame(DICTS).groupby("depot")["crates"].sum(),
    "pandas with a query": lambda: {"sql": SQL, "rows": pd.DataFrame(DICTS)},
    "polars": lambda: pl.DataFrame(DICTS),
    "lazy polars": lambda: pl.LazyFrame(DICTS),
    "arrow": lambda: pa.Table.from_pylist(DICTS),
    "arrow stream": lambda: pa.Table.from_pylist(DICTS).to_reader(),
    "numpy records": lambda: pd.DataFrame(DICTS).to_records(index=False),
    "json": lambda: json.dumps(DICTS),
    "json twice over": lambda: json.dumps(json.dumps(DICTS)),
    "json lines": lambda: "\n".join(map(json.dumps, DICTS)),
    "fenced json": lambda: f"```json\n{json.dumps(DICTS)}\n```",
    "langchain": lambda: {"query": SQL, "result": "[('Alder', Decimal('1200')), ('Birch', 800)]"},
    "langchain with columns": lambda: str(DICTS),
    "llamaindex": lambda: {"sql_query": SQL, "col_keys": COLUMNS, "result": ROWS},
    "llamaindex response": lambda: SimpleNamespace(metadata={"sql_query": SQL, "col_keys": COLUMNS, "result": ROWS}),
    "vanna metadata": lambda: {"columns": COLUMNS, "results": DICTS, "row_count": 2},
    "vanna tool result": lambda: {
        "result_for_llm": "depot,crates\nAlder,1200\nBirch,8",
        "metadata": {"columns": COLUMNS, "results": DICTS},
    },
    "vanna stream": lambda: {"rich": {"type": "dataframe", "data": {"columns": COLUMNS, "data": DICTS}}},
    "vanna text": lambda: "depot,crates\nAlder,1200\nBirch,800\n\n\nResults saved to file: query_results_1.csv",
    "csv with gaps": lambda: "depot, crates\rAlder, 1200\r  \r\r\rBirch, 800\r\rTwo rows, in all.",
    "windows csv": lambda: "\ufeffdepot;crates\r\nAlder;1200\r\nBirch;800\r\n",
    "markdown": lambda: "Rows:\n\n|    | depot | crates |\n|---:|:--|--:|\n| 0 | Alder | 1200 |\n| 1 | Birch | 800 |",
    "wren": lambda: {"records": DICTS, "columns": [{"name": name} for name in COLUMNS], "totalRows": 2},
    "wren ask and run": lambda: [{"sql": SQL, "summary": "Two."}, {"records": DICTS, "totalRows": 2}],
    "pandasai frame": lambda: {"type": "dataframe", "value": pd.DataFrame(DICTS), "last_code_executed": ""},
}


def one(results):
    (result,) = read_results(results)
    return result


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_rows(shape):
    result = one(SHAPES[shape]())
    assert (list(result.columns), list(map(tuple, result.rows))) == (COLUMNS, ROWS)
    assert type(result.rows[1][1]) is int
    assert (result.error, result.truncated) == (None, False)


def test_plain_rows_are_not_copied():
    assert one({"columns": COLUMNS, "rows": ROWS}).rows is ROWS


@pytest.mark.parametrize("row", [{"name": "loads", "rows": 7, "columns": 2}, {"query": "shoes", "result": "won"}])
def test_a_row_may_use_our_keys_as_its_columns(row):
    assert one([row]).rows == [tuple(row.values())]


@pytest.mark.parametrize("empty", ["", "[]", [[]], {"columns": COLUMNS, "rows": []}, {"sql": SQL, "result": ""}])
def test_zero_rows_are_not_a_failure(empty):
    assert (len(one(empty).rows), one(empty).error) == (0, None)


@pytest.mark.parametrize(
    "failure",
    [
        "Error: (sqlite3.OperationalError) no such table: loads",
        "Error executing query: timeout",
        "Catalog Error: Table with name loads does not exist!\nDid you mean it?",
        {"sql": SQL, "error": "timeout"},
        {"error": {"message": "timeout"}},
        {"sql_query": SQL},
        {"sql": SQL, "summary": "Alder shipped 1,200."},
        {"success": False, "result_for_llm": "No such table"},
        TimeoutError(),
        sqlite3.connect(":memory:").cursor(),
    ],
)
def test_failures_are_no_evidence(failure):
    assert one(failure).error


def test_pandasais_own_answer_is_not_evidence_but_its_query_is_kept():
    result = one({"type": "number", "value": 2000, "last_code_executed": f'df = execute_sql_query("{SQL}")'})
    assert ("groundrule.record" in result.error, result.sql) == (True, SQL)


@pytest.mark.parametrize(("statement", "is_query"), [(SQL, True), ("shoes", False)])
def test_any_number_of_comments_may_stand_before_a_query(statement, is_query):
    assert bool(one({"query": "/* a */ " * 100 + statement, "columns": COLUMNS, "rows": ROWS}).sql) is is_query


def test_a_table_of_errors_is_not_a_failure():
    assert one("error_code,count\n500,3").rows == one([{"error": 500, "count": 3}]).rows == [(500, 3)]


def test_a_csv_that_was_cut_loses_its_last_line():
    result = one("depot,crates\nAlder,1200\nBirch,8\n(Results truncated to 1000 characters.)\n\nResults saved to file")
    assert (result.rows, result.truncated) == ([("Alder", 1200)], True)


@pytest.mark.parametrize(("sent", "total", "truncated"), [(2, 9, True), (1000, 1000, True), (999, 999, False)])
def test_a_tools_own_cap_is_noticed(sent, total, truncated):
    assert one({"records": [{"n": n} for n in range(sent)], "totalRows": total}).truncated is truncated


def test_repeated_and_missing_names_are_made_unique():
    assert one({"columns": ["n", "n", "n_2", ""], "rows": [[1, 2, 3, 4]]}).columns == ["n", "n_3", "n_2", "column_4"]
    assert one(pd.DataFrame([[1, 2]], columns=["n", "n"])).columns == ["n", "n_2"]
    assert one({"sql": "SELECT l.depot, SUM(crates) FROM l", "rows": ROWS}).columns == ["depot", "sum(crates)"]
    assert one({"sql": "SELECT * FROM l", "rows": ROWS}).columns == ["column_1", "column_2"]


CELLS = [
    Decimal("12345678901234567890.10"),
    date(2031, 6, 2),
    datetime(2031, 6, 2, 8, 30, tzinfo=UTC),
    timedelta(days=-1, seconds=5),
    UUID(int=7),
    b"\xff",
    -math.inf,
    None,
    "007",
]


def test_cells_survive_printing_and_storing():
    printed = one(str([tuple(CELLS)]))
    stored = one(json.loads(json.dumps(dump_result(printed), allow_nan=False)))
    assert list(printed.rows[0]) == list(stored.rows[0]) == CELLS
    assert math.isnan(one(dump_result(one("[(nan,)]"))).rows[0][0])
    assert one("[[12345678901234567890.10]]").rows[0][0] == CELLS[0]


def test_library_scalars_become_plain_values():
    frame = pd.DataFrame(
        {
            "small": np.array([0.1, np.nan], dtype="float32"),
            "count": pd.array([3, None], dtype="Int64"),
            "name": ["a", None],
            "at": pd.to_datetime(["2031-06-02", None]),
            "month": pd.PeriodIndex(["2031-06", None], freq="M"),
        }
    )
    first, second = one(frame).rows
    assert [(cell, type(cell)) for cell in first] == [
        (c, type(c)) for c in (0.1, 3, "a", datetime(2031, 6, 2), "2031-06")
    ]
    assert math.isnan(second[0])
    assert list(second[1:]) == [None] * 4
    assert one([{"at": np.datetime64("2031-06-02", "ns")}]).rows[0][0] == datetime(2031, 6, 2)


def test_printed_python_is_never_run(tmp_path):
    assert one(f"[(open('{tmp_path}/made', 'w'),)]").rows[0][0].startswith("open(")
    assert not list(tmp_path.iterdir())


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([{"columns": COLUMNS, "rows": [["Alder", 1], ["Birch"]]}], r"`results\[0\].rows\[1\]` has 1 cell, but .* 2"),
        ({"columns": "depot", "rows": ROWS}, "`results.columns` must be a list of names"),
        ({"columns": COLUMNS, "rows": 5}, "`results.rows` must be a list of rows"),
        ({"columns": COLUMNS}, "`results.rows` is missing"),
        ({"rows": ROWS}, "`results.columns` is missing"),
        ({"columns": COLUMNS, "rows": ROWS, "descriptions": ["x"]}, "`results.descriptions` must be an object"),
        ([{"columns": COLUMNS, "rows": ROWS}, 5], r"`results\[1\]` must be a result"),
        (5, "not int"),
        ("The depots did well.", "holds no table"),
        ("[('Alder', 12", "starts like JSON or Python"),
        ({"columns": ["a"], "rows": [[nested(40)]]}, "levels of nesting"),
        ("[" * 100_000, "levels of nesting"),
        ({"columns": list(map(str, range(1000))), "rows": [[0] * 1000] * 10_001}, "10,000,000 cells"),
        ([{"columns": ["a"], "rows": []}] * 1001, "1,000 results"),
        ([{"columns": list(map(str, range(1000))), "rows": [[0] * 1000] * 6000}] * 2, "10,000,000 cells"),
        ([{"role": "tool", "content": [[0] * 1000] * 6000}] * 2, "10,000,000 cells"),
        ([{"role": "user", "content": "Hello"}] * 10_001, "10,000 messages"),
        ({"columns": list(map(str, range(5001))), "rows": []}, "5,000 columns"),
        ({"columns": ["a"], "rows": [count()]}, "has 5001 cells"),
        ("x" * 16_000_001, "16,000,000 characters"),
        ("a\n" + "1\n" * 2_000_001, "4,000,000 characters"),
        ("[" + "(1,)," * 200_000 + "]", "1,000,000 characters"),
        ("[(int64(Decimal('1e9999999')),)]", "starts like JSON or Python"),
    ],
    ids=count(),
)
def test_bad_input_names_the_field_and_the_cause(results, message):
    with pytest.raises(InputError, match=message):
        read_results(results)


KEYS = ["rows", "columns", "sql", "result", "data", "error", "metadata", "rich", "type", "role", "content", "types"]
KEYS += ["name", "last_code_executed", "value", "records", "totalRows", "tool_calls", "output", "call_id", "limit"]
PIECES = ["[", "]", "(", ")", "{", "}", ",", "\n", "|", "---", "'", '"', "1", "-", "Decimal(", "a", "Error:", ":", "\0"]
TEXT = st.lists(st.sampled_from(PIECES)).map("".join) | st.sampled_from(
    ["tool", "user", "tool_result", "dataframe", SQL]
)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)


@given(st.lists(ANYTHING, min_size=5, max_size=5))
def test_any_input_gives_sound_results_or_a_clear_error(values):
    for value in values:
        try:
            results = read_results(value)
        except InputError:
            continue
        for result in results:
            assert all(len(row) == len(set(result.columns)) for row in result.rows)
            json.dumps(dump_result(result), allow_nan=False)
