"""The options and the ending that `eval`, `calibrate` and `prove` share."""

import json
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer

FieldMap = Annotated[
    list[str] | None, typer.Option(metavar="OURS=YOURS", help="Where a field is in your records: answer=reply.text")
]
TableName = Annotated[str | None, typer.Option(help="The table that holds the records, in a DuckDB file.")]
Least = Annotated[list[str] | None, typer.Option("--min", metavar="NAME=NUMBER", help="Exit 1 if it is lower.")]
Most = Annotated[list[str] | None, typer.Option("--max", metavar="NAME=NUMBER", help="Exit 1 if it is higher.")]
Misses = Annotated[int, typer.Option(min=0, help="How many misses to list in text. JSON has them all.")]
Seed = Annotated[int, typer.Option(min=0, help="For everything that is drawn at random.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Cases at once: 8 for a hosted judge, or else 1.")]


def show(outcome: Any, form: str, misses: int = 0, **more: Any) -> None:
    from rich.console import Console

    from groundrule.evaluation.batch.outputs import stdout
    from groundrule.evaluation.display import line

    if form == "json":
        return print(json.dumps(outcome.to_dict() | more, allow_nan=False))
    console = Console(file=stdout(), width=None if sys.stdout.isatty() else 160, highlight=False)
    console.print(outcome)
    if misses and outcome.misses:
        console.print(line(f"Misses: {min(misses, len(outcome.misses)):,} of {len(outcome.misses):,}", "bold"))
        for miss in outcome.misses[:misses]:
            console.print(line(miss), soft_wrap=True)
    return None


def finish(faults: Iterable[object], breaches: Iterable[str]) -> None:
    """Exits 2 if the measure is not whole, and else 1 if it breaks a gate."""
    from groundrule.grader.render import printable

    faults, breaches = list(faults), list(breaches)
    for message in (*faults, *breaches):
        print(f"groundrule: {printable(message, one_line=True)}", file=sys.stderr)
    raise typer.Exit(2 if faults else 1 if breaches else 0)
