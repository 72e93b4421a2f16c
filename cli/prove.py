"""`groundrule prove`."""

from itertools import islice
from typing import Annotated

import typer

from groundrule.cli import _measuring as shared
from groundrule.cli._options import CalibrationFile, Form, JudgeName, Rules


def command(
    files: Annotated[list[str], typer.Argument(help="Stored answers, as `groundrule grade` takes them.")],
    judge: JudgeName = None,
    rules: Rules = None,
    calibration: CalibrationFile = None,
    field: shared.FieldMap = None,
    table: shared.TableName = None,
    per_answer: Annotated[int, typer.Option(min=1, help="The most errors of each kind to plant in an answer.")] = 5,
    limit: Annotated[int | None, typer.Option(min=1, help="Read only so many records.")] = None,
    least: shared.Least = None,
    most: shared.Most = None,
    misses: shared.Misses = 10,
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
    form: Form = "text",
) -> None:
    """Plant errors in your own answers, and see how many are caught. Needs no labels."""
    from groundrule.evaluation.batch import read_records
    from groundrule.evaluation.batch.entries import parse_mapping
    from groundrule.evaluation.gates import breaches, read_gates
    from groundrule.evaluation.prove import MEASURES, prove
    from groundrule.grader import Grader

    gates, grader = read_gates(least, most, MEASURES), Grader(judge, rules=rules, calibration=calibration)
    faults: list[object] = []
    records = read_records(
        *files, fields=parse_mapping(field or ()), table=table, dialect=grader.settings.dialect, on_error=faults.append
    )
    proof = prove(islice(records, limit), grader, per_answer=per_answer, seed=seed, workers=workers)
    shared.show(proof, form, misses)
    if proof.failures:
        faults.append(f"{proof.failures:,} could not be graded in full. `groundrule grade` gives the cause.")
    elif not proof.measures["caught"].n:
        faults.append("Nothing was planted: no answer says something about its rows that is not flagged already.")
    shared.finish(faults, breaches(gates, proof.measures))
