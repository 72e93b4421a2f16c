import csv
import gzip
import io
import json

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundrule.errors import InputError, UsageError
from groundrule.evaluation.batch import json_files, read_records
from groundrule.grader.evidence import read_results
from tests.evaluation.batch.records import RESULT, record, write_lines

RECORDS = [record(n, answer=f'Café "{n}",\nwith ] and }}', labels={"ok": True}) for n in range(3)]
FLAT = [{**stored, "results": json.dumps(stored["results"]), "labels": '{"ok": true}'} for stored in RECORDS]
LINES = [json.dumps(stored, ensure_ascii=False) for stored in RECORDS]


def as_csv(rows=FLAT, header=None, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows([header or list(rows[0]), *(row.values() for row in rows)])
    return text.getvalue()


TEXTS = {
    "a.jsonl": "\n".join(LINES),
    "windows.JSONL": "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n",
    "old mac.jsonl": "\r".join(LINES),
    "lines.json": "\n".join(LINES),
    "list.json": json.dumps(RECORDS),
    "list.jsonl": json.dumps(RECORDS),
    "pretty.json": "\ufeff\n" + json.dumps(RECORDS, indent=2),
    "from jq.txt": "\n".join(json.dumps(stored, indent=1) for stored in RECORDS),
    "a.csv": as_csv(),
    "a.tsv": as_csv(delimiter="\t"),
    "excel.csv": "\ufeffsep=;\r\nAnswers, June\r\n;;\r\n"
    + as_csv(header=["ID", " Question", "Answer", "Results", "labels"], delimiter=";")
    + ";;;;\r\n",
}


def read(*sources, **options):
    errors = []
    records = list(read_records(*sources, on_error=lambda error: errors.append(str(error)), **options))
    return records, errors


def assert_all_read(*sources, **options):
    records, errors = read(*sources, **options)
    assert errors == []
    assert [(r.id, r.answer, r.extra["labels"]) for r in records] == [
        (r["id"], r["answer"], r["labels"]) for r in RECORDS
    ]
    assert [list(row) for row in read_results(records[0].results)[0].rows] == RESULT["rows"]


@pytest.mark.parametrize("name", TEXTS)
def test_every_text_form_gives_the_same_records(tmp_path, name):
    (tmp_path / name).write_bytes(TEXTS[name].encode())
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(TEXTS[name].encode()))
    assert_all_read(tmp_path / name)
    assert_all_read(tmp_path / f"{name}.gz")


def test_parquet_and_duckdb(tmp_path):
    pq.write_table(pa.Table.from_pylist(FLAT), tmp_path / "a[1].parquet")
    assert_all_read(tmp_path / "a[1].parquet")
    path = tmp_path / "it's.duckdb"
    with duckdb.connect(path) as db:
        db.register("flat", pa.Table.from_pylist(FLAT))
        db.execute('CREATE TABLE "Answer log" AS FROM flat; CREATE TABLE other (n INT)')
    assert_all_read(path, table="answer log")
    assert read(path)[1] == [f"{path}: Choose a table with --table. The tables are: answer log, other."]
    assert "There is no table" in read(path, table="other; DROP TABLE other")[1][0]


def test_a_folder_is_read_in_order_of_name(tmp_path):
    (tmp_path / "b").mkdir()
    write_lines(tmp_path / "a.jsonl", RECORDS[:1])
    (tmp_path / "b" / "c.csv").write_text(as_csv(FLAT[1:]), newline="")
    for other in ("notes.txt", ".hidden.json"):
        (tmp_path / other).write_text("not records")
    assert_all_read(tmp_path)


def test_other_field_names_are_mapped(tmp_path):
    stored = {"reply": {"parts": ["no", "Yes."]}, "Tool Output": RESULT, "id": 4, "answer": "not this"}
    fields = {"answer": "reply.parts.-1", "results": "tool_output", "question": "absent"}
    (found,), errors = read(write_lines(tmp_path / "a.jsonl", [stored, {}]), fields=fields)
    assert (found.id, found.answer, found.results, found.question) == (4, "Yes.", RESULT, None)
    assert "line 2: `reply.parts.-1`, which stands for `answer`, is missing" in errors[0]


CHAT = [{"role": "user", "content": "How many?"}, {"role": "assistant", "content": "Three."}]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", json.dumps(CHAT, indent=1)), ("a.jsonl", json.dumps(CHAT)), ("b.json", json.dumps({"messages": CHAT}))],
)
def test_stored_transcripts(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert [(r.question, r.answer) for r in read_records(tmp_path / name)] == [("How many?", "Three.")]


GOOD = json.dumps(record(1)).encode()


@pytest.mark.parametrize(
    ("name", "content", "good", "message"),
    [
        ("a.jsonl", b'{"answer": \n' + GOOD, 1, "line 1: The record is not valid JSON"),
        ("a.jsonl", GOOD + b'\n\n{"answer": "caf\xe9"}\n' + GOOD, 2, "line 3: The text is not UTF-8"),
        ("a.jsonl", b"[1, 2]\n" + GOOD, 1, "line 1: A record must be an object"),
        ("a.jsonl", GOOD + b"\n" + b"[" * 100_000 + b"\n" + GOOD, 2, "line 2: The record is nested too deeply"),
        ("a.jsonl", GOOD.decode().encode("utf-16"), 0, "not UTF-8"),
        (
            "a.json",
            b"[\n" + GOOD + b',\n{"answer": oops},\n' + GOOD + b"]",
            2,
            "line 3, record 2: The record is not valid",
        ),
        ("a.json", b"[" + GOOD + b",", 1, "ends before its list does"),
        ("a.json", b"[" + GOOD + b"," + GOOD[:30], 1, "record 2: The record is not valid JSON"),
        ("a.csv", b'answer,results\n"x\ny",[]\n1,200 crates,[]\nz,[]', 2, "line 4: The row has 3 cells"),
        ("a.csv", b'answer,results\nx,[]\n"y,[]\nz,[]', 1, "line 3: The row is not valid CSV"),
        ("a.csv", b"reply,results\nx,[]", 0, "--field answer=COLUMN"),
        ("a.csv", b"answer,Answer,results\nx,y,[]", 0, "names `answer` twice"),
        ("a.csv", b"answer,results\nx,[]\n,[]", 1, "line 3: `answer` is missing"),
        ("a.parquet", b"not Parquet", 0, "cannot be read"),
        ("a.jsonl.gz", b"not gzip", 0, "cannot be read"),
    ],
    ids=range(15),
)
def test_a_fault_is_named_by_its_place_and_the_rest_are_read(tmp_path, name, content, good, message):
    (tmp_path / name).write_bytes(content)
    records, (error,) = read(tmp_path / name)
    assert len(records) == good
    assert message in error


def test_a_record_past_the_limit_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(json_files, "MAX_RECORD_BYTES", 1000)
    records, (error,) = read(write_lines(tmp_path / "a.jsonl", [record(1), record(2, answer="x" * 9000), record(3)]))
    assert ([r.id for r in records], "line 2: The record is larger" in error) == (["r1", "r3"], True)


def test_faults_raise_unless_they_are_taken(tmp_path):
    with pytest.raises(InputError, match="line 1: `answer` is missing"):
        list(read_records(write_lines(tmp_path / "a.jsonl", [{"results": []}])))
    with pytest.raises(UsageError, match="no such file"):
        list(read_records(tmp_path / "absent.jsonl"))


@given(st.lists(st.text('"\\[]{},\n é')), st.integers(2, 30), st.sampled_from([None, 1]))
def test_a_list_splits_alike_wherever_the_blocks_end(answers, block, indent):
    records = [{"answer": answer, "results": [[1]]} for answer in answers]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_files, "_BLOCK", block)
        entries = list(json_files.json_entries(io.BytesIO(json.dumps(records, indent=indent).encode()), "a", False))
    assert [entry.fields() for entry in entries] == records
