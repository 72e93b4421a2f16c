"""More wrong answers for the trees to learn from: true ones with one error planted."""

import re
from random import Random

from groundrule import Grader
from groundrule.evaluation.prove.answer_index import AnswerIndex
from groundrule.evaluation.prove.planting import PLANTERS, Plant
from groundrule.grader.evidence import read_results
from groundrule.text.units import UNITS

_GRADER = Grader("none")
_SLIPS = {"$": "€", "€": "£", "£": "$", "k": "M", "K": "M", "M": "B", "million": "billion", "billion": "million"}
_PER_ANSWER = 3


def changed_units(index, random):
    for figure, claim in index.figures:
        if claim and figure.unit:
            others = sorted({unit.name for unit in UNITS.values() if unit.dimension == figure.unit.dimension})
            if others := [name for name in others if name != figure.unit.name]:
                yield Plant(figure.end, figure.unit_end, f" {random.choice(others)}")
        elif claim:
            for slip in re.compile(r"[$€£]|[A-Za-z]+").finditer(index.answer, figure.start, figure.end):
                if slip[0] in _SLIPS:
                    yield Plant(*slip.span(), _SLIPS[slip[0]])


def with_errors(record):
    random, answer = Random(record["id"]), record["answer"]
    report = _GRADER.grade(answer, record["results"], question=record["question"], asked_at=record["asked_at"])
    index = AnswerIndex(report, read_results(record["results"]), "en_US")
    planters = [(kind, PLANTERS[kind]) for kind in ("digit", "name", "direction", "period")] + [("unit", changed_units)]
    plants = [(kind, random.choice(found)) for kind, plant in planters if (found := list(plant(index, random)))]
    for kind, plant in random.sample(plants, min(len(plants), _PER_ANSWER)):
        error = {"start": plant.start, "end": plant.start + len(plant.text), "kind": kind}
        yield record | {"answer": plant.put_in(answer), "labels": {"ok": False, "errors": [error], "planted": True}}
