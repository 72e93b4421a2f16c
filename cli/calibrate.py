"""`groundrule calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from groundrule.cli import _labelled as labelled
from groundrule.cli import _measuring as shared
from groundrule.cli._options import Form, JudgeName, Rules

_TARGET = "In percent. By default true_flagged=5 for grading, wrong_route=5 for routing, false_hit=1 for the cache."


def command(
    job: labelled.Job,
    file: labelled.Cases,
    judge: JudgeName = None,
    most: Annotated[str | None, typer.Option("--max", metavar="NAME=NUMBER", help=_TARGET)] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the calibration here.")] = None,
    held_out: Annotated[float, typer.Option(help="The share of cases to report on, and not fit on.")] = 0.5,
    record: labelled.Record = None,
    replay: labelled.Replay = None,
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
    """Fit thresholds to a target on your cases. Exits 1 unless the held-out cases bear the target out."""
    from groundrule.evaluation.gates import read_gates
    from groundrule.evaluation.labelled import Judges, calibrate

    labelled.require_free(output, file, record, replay, rules, tools, spec)
    task = labelled.load_task(
        job, file, rules=rules, field=field, table=table, tools=tools, spec=spec, no_examples=no_examples
    )
    target = next(((gate.measure, gate.limit) for gate in read_gates((), [most] if most else (), task.harms)), None)
    judges = Judges(judge, record=record, replay=replay)
    # First, as these need fewer cases than a fit does.
    suggested = labelled.suggested_rules(task, form)
    fit = calibrate(task, judges, target=target, held_out=held_out, seed=seed, workers=workers)
    shared.show(fit, form, misses, **suggested)
    if output:
        labelled.save(output, fit.calibration.model_dump_json(indent=1))
    typer.echo(f"Saved as {output}." if output else "Not saved. Pass --output FILE.json to keep it.", err=True)
    raise typer.Exit(int(fit.standing != "promised"))
