"""Reads the files in `cases/`.

    @ name            starts a scene; `@+ name` adds a second result to it
    sql: ...          question: ...        describe: column = meaning        truncated: yes
    | a | b           the columns, then a line a row
    pass | answer     or: `fail number`, `review entity`, `flag unit` (either severity), `no_evidence`

In an answer, `[[...]]` is what the finding must cover, and `[[...=>right]]` gives its right value too.
`\\n` breaks the line. A line `= formula` after it says what its last claim must be read as.
"""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

MARK = re.compile(r"\[\[(.*?)(?:=>(.*?))?\]\]")


@dataclass
class Case:
    name: str
    expected: list[str]
    marked: str
    results: list[dict] = field(repr=False)
    question: str | None = None
    formula: str | None = None

    @property
    def answer(self):
        return MARK.sub(r"\1", self.marked)


def read_cases():
    for path in sorted((Path(__file__).parent / "cases").glob("*.txt")):
        results, question, scene = [], None, ""
        lines = path.read_text("utf-8").splitlines()
        for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
            head, _, rest = line.partition(" ")
            if head == "@":
                results, question, scene = [{"columns": [], "rows": []}], None, rest
            elif head == "@+":
                results.append({"columns": [], "rows": []})
            elif head == "question:":
                question = rest
            elif head.endswith(":") or head == "|":
                _add(results[-1], head, rest)
            elif line and head not in "#=":
                expected, _, answer = line.partition(" | ")
                name = f"{path.stem}:{number}:{scene}"
                formula = following[2:] if following.startswith("= ") else None
                yield Case(name, expected.split(), answer.replace("\\n", "\n"), results, question, formula)


def _add(result, head, rest):
    if head == "describe:":
        column, _, meaning = rest.partition(" = ")
        result.setdefault("descriptions", {})[column] = meaning
    elif head != "|":
        result[head[:-1]] = rest if head != "truncated:" else True
    elif result["columns"]:
        result["rows"].append([_cell(cell) for cell in rest.split(" | ")])
    else:
        result["columns"] = rest.split(" | ")


def _cell(text):
    try:
        return json.loads(text)
    except ValueError:
        return text
