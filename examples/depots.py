"""The small database that the agent examples query."""

import sqlite3
from contextlib import closing
from pathlib import Path

SCHEMA = "CREATE TABLE shipments (depot TEXT, shipped_on TEXT, crates INTEGER)"
SHIPMENTS = [
    ("Alder", "2031-05-04", 700),
    ("Alder", "2031-05-18", 500),
    ("Birch", "2031-05-11", 800),
    ("Cedar", "2031-05-25", 450),
]


def create(folder: str | Path) -> Path:
    path = Path(folder, "depots.sqlite")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(SCHEMA)
        connection.executemany("INSERT INTO shipments VALUES (?, ?, ?)", SHIPMENTS)
    return path
