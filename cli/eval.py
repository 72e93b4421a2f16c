"""`groundrule eval`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from groundrule.cli import _labelled as labelled
from groundrule.cli import _measuring as shared
from groundrule.cli._options import CalibrationFile, Form, JudgeName, Rules


def command(
    job: labelled.Job,
    file: labelled.Cases,
    judge: JudgeName = None,
    calibration: CalibrationFile = None,
    least: shared.Least = None,
    most: shared.Most = None,
    oracle: Annotated[bool, typer.Option("--oracle", help="Also show what perfect readings would reach.")] = False,
    repeat: Annotated[int, typer.Option(min=1, max=100, help="Ask so many times, and again shuffled.")] = 1,
    by: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Also slice by this field of a case.")] = None,
    record: labelled.Record = None,
    replay: labelled.Replay = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Also save the run as JSON.")] = None,
    form: Form = "text",
    misses: shared.Misses = 10,
    rules: Rules = None,
    field: shared.FieldMap = None,
    table: shared.TableName = None,
    tools: labelled.Tools = None,
    spec: labelled.Spec = None,
    no_examples: labelled.NoExamples = False,
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
) -> None:
    """Measure a judge on labelled cases, beside cheap baselines. Exits 1 if a gate is not met, 2 if calls failed."""
    from groundrule.evaluation.gates import breaches, read_gates
    from groundrule.evaluation.labelled import Judges, evaluate
    from groundrule.evaluation.labelled.evaluating import measure_names

    labelled.require_free(output, file, record, replay, calibration, rules, tools, spec)
    task = labelled.load_task(
        job, file, rules=rules, field=field, table=table, tools=tools, spec=spec, no_examples=no_examples
    )
    gates, judges = read_gates(least, most, measure_names(task)), Judges(judge, record=record, replay=replay)
    found = evaluate(
        task, judges, calibration=calibration, oracle=oracle, repeat=repeat, by=by or (), seed=seed, workers=workers
    )
    stated = [vars(gate) | {"met": not gate.breach(found.measures)} for gate in gates]
    found = replace(found, provenance={**found.provenance, "gates": stated})
    shared.show(found, form, misses)
    if output:
        labelled.save(output, json.dumps(found.to_dict(), indent=1, allow_nan=False))
    tolerated = found.confusion and any((gate.measure, gate.side) == ("failures", "max") for gate in gates)
    faults = [] if tolerated else [f"{len(found.failures):,} failed. The first: {each}" for each in found.failures[:1]]
    shared.finish(faults, breaches(gates, found.measures))
