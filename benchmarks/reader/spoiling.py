"""Training answers about a name that no row has, made from true ones."""

import re

from groundrule.grader.formulas.parser import parse
from groundrule.grader.formulas.tree import Select, walk

_WITH_AN_UNKNOWN_NAME = 0.06


def spoiled(records, chance):
    names = sorted({name for record in records for name, _ in _named_rows(record)})
    for record in records:
        if chance.random() < _WITH_AN_UNKNOWN_NAME and (named := _named_rows(record)):
            yield _with_an_unknown_name(record, *chance.choice(named), chance.choice(names))


def _named_rows(record):
    """The names that stand in one row of the only result, and in the answer but not the question."""
    rows = record["results"][0]["rows"] if len(record["results"]) == 1 else []
    labels = [row[0] for row in rows]
    return [
        (label, row)
        for row, label in enumerate(labels)
        if isinstance(label, str) and re.fullmatch(r"[A-Z][a-z]{3,}( [A-Z][a-z]+)?", label) and len(rows) > 1
        if labels.count(label) == record["answer"].count(label) == 1 and label not in (record["question"] or "")
    ]


def _with_an_unknown_name(record, name, row, unknown):
    at, longer = record["answer"].index(name), len(unknown) - len(name)

    def changed(claim):
        nodes = walk(parse(claim["formula"])) if claim["formula"] != "?" else ()
        reads_it = any(isinstance(node, Select) and node.rows == (row,) for node in nodes)
        moved = {end: claim[end] + longer * (claim[end] > at) for end in ("start", "end")}
        return moved | {"formula": "?" if reads_it else claim["formula"]}

    return record | {"answer": record["answer"].replace(name, unknown), "claims": list(map(changed, record["claims"]))}
