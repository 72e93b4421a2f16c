"""Random tables, printed by the real tools and wrapped as agents wrap them, come back cell for cell or are refused."""

import json
import random
from collections import Counter

import duckdb
import pandas as pd
import polars as pl
import pytest
import yaml
from tabulate import tabulate

from groundrule.errors import InputError
from groundrule.grader.evidence import read_results
from tests.grader.evidence.samples import blocks, in_a_warning

TABLES = 15
NAMES = [
    "depot",
    "crates",
    "n",
    "Order No.",
    "Open?",
    "Sales, USD",
    "unit price",
    "région",
    "count(*)",
    "error",
    "a b c",
]
WORDS = ["Alder", "Birch Lane", "Cedar, West", "O'Neil", "Zoë", "B-17", "Bay 12", "x", "New York City", "a;b", "C++"]
AWKWARD = ["a|b", "two\nlines", 'say "hi"', "東京", "a | b", "two  spaces"]
KINDS = {
    "text": lambda chance: chance.choice(WORDS if chance.random() < 0.95 else AWKWARD),
    "date": lambda chance: f"2031-0{chance.randint(1, 9)}-1{chance.randint(0, 9)}",
    "integer": lambda chance: chance.choice([1, 1, -1]) * chance.randrange(10 ** chance.randint(1, 6)),
    "decimal": lambda chance: chance.randrange(-999, 9999) / 4,
}
ENVELOPES = [
    lambda text: text,
    lambda text: text.strip(" \n"),
    lambda text: text.replace("\n", "\r\n"),
    json.dumps,
    lambda text: {"result": text},
    lambda text: json.dumps(blocks(text)),
    lambda text: {"content": blocks("Here it is.", text), "isError": False},
    lambda text: {"type": "text", "value": text},
    lambda text: f"```\n{text}\n```",
    in_a_warning,
]


def random_table(chance):
    names = chance.sample(NAMES, chance.randint(1, 4))
    kinds = [KINDS[chance.choice(list(KINDS))] for _ in names]
    # A row of NULLs alone is a blank line in many layouts, so each row keeps one cell.
    rows = [
        [None if place != kept and chance.random() < 0.15 else kind(chance) for place, kind in enumerate(kinds)]
        for kept in chance.choices(range(len(names)), k=chance.randint(1, 6))
    ]
    return names, rows


def frame(names, rows):
    return pd.DataFrame(rows, columns=names)


def polars(names, rows):
    return pl.DataFrame(rows, schema=names, orient="row")


def select(names, rows):
    def literal(cell):
        return (
            "NULL" if cell is None else "'{}'".format(cell.replace("'", "''")) if isinstance(cell, str) else str(cell)
        )

    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"SELECT * FROM (VALUES {values}) t({', '.join(json.dumps(n, ensure_ascii=False) for n in names)});"


def tabulated(layout):
    return lambda names, rows: tabulate(rows, names, layout)


DUCKDB = duckdb.connect()
LAYOUTS = "plain simple github pipe grid fancy_grid rounded_outline heavy_grid psql presto pretty orgtbl rst tsv"
PRINTERS = {
    "to_string": lambda *table: frame(*table).to_string(),
    "to_string without index": lambda *table: frame(*table).to_string(index=False),
    "to_markdown": lambda *table: frame(*table).to_markdown(missingval=""),
    "to_csv": lambda *table: frame(*table).to_csv(),
    "to_csv with decimal commas": lambda *table: frame(*table).to_csv(index=False, sep=";", decimal=","),
    **{f"to_json {o}": lambda *t, o=o: frame(*t).to_json(orient=o) for o in ("columns", "index", "split", "table")},
    "polars": lambda *table: str(polars(*table)),
    "polars csv": lambda *table: polars(*table).write_csv(),
    "polars ndjson": lambda *table: polars(*table).write_ndjson(),
    "duckdb": lambda *table: str(DUCKDB.sql(select(*table))),
    "yaml": lambda names, rows: yaml.dump({"data": [dict(zip(names, r, strict=True)) for r in rows]}, sort_keys=False),
    **{f"tabulate {layout}": tabulated(layout) for layout in LAYOUTS.split()},
}
PSQL = ["", "-x", "-A", "--csv", "-Pborder=0", "-Pborder=2", "-Plinestyle=unicode", "-x -Pborder=2 -Plinestyle=unicode"]


def comparable(cell):
    """pandas and DuckDB print a line break as a backslash and an n."""
    return cell.replace("\\n", "\n") if isinstance(cell, str) else cell


def check(tables, texts):
    outcomes = Counter()
    for (names, rows), text in zip(tables, texts, strict=True):
        for wrap in ENVELOPES:
            try:
                results = read_results(wrap(text))
            except InputError:
                outcomes["refused"] += 1
                continue
            read = [(list(r.columns), [list(map(comparable, row)) for row in r.rows]) for r in results]
            assert read == [(names, rows)], f"\n{text}\n{wrap(text)!r}"
            outcomes["read"] += 1
    # Refusing everything would be safe, and useless.
    assert outcomes["read"] > 2 * outcomes["refused"]


def tables_for(printer):
    chance = random.Random(printer)
    tables = [random_table(chance) for _ in range(TABLES)]
    return [table for table in tables if not is_another_thing(printer, *table)]


def is_another_thing(printer, names, rows):
    """Whether the printed text is, to the letter, what the tool prints for something else."""
    if printer == "polars ndjson":
        return names == ["error"]
    # With no rule between two rows, a cell's second line is a row with NULLs.
    is_unruled = printer.startswith(("tabulate", "to_markdown")) and ("grid" not in printer or len(rows) == 1)
    return is_unruled and any("two\nlines" in row for row in rows)


@pytest.mark.parametrize("printer", PRINTERS)
def test_libraries(printer):
    tables = tables_for(printer)
    check(tables, [PRINTERS[printer](*table) for table in tables])


@pytest.mark.parametrize("options", PSQL)
def test_psql(postgres, options):
    tables = tables_for(options)
    printed = postgres.psql("".join(f"{select(*table)}\n\\echo NEXT\n" for table in tables), *options.split())
    check(tables, printed.split("NEXT\n")[:-1])
