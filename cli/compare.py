"""`groundrule compare`."""

import json
from typing import Annotated, Literal

import typer


def command(
    first: Annotated[str, typer.Argument(metavar="A", help="The output of `groundrule grade --format jsonl`.")],
    second: Annotated[str, typer.Argument(metavar="B", help="That of another run.")],
    by: Annotated[Literal["id", "position"], typer.Option(help="How records are paired.")] = "id",
    form: Annotated[Literal["text", "jsonl"], typer.Option("--format")] = "text",
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit 1 if any verdict is worse in B.")
    ] = False,
) -> None:
    """List the records whose verdict differs between two runs, such as two judges or two prompts."""
    from rich.console import Console

    from groundrule.evaluation.batch.outputs import stdout
    from groundrule.evaluation.compare import compare

    comparison, console = compare(first, second, by), Console(file=stdout(), soft_wrap=True)
    if form == "jsonl":
        for change in comparison.changes:
            print(json.dumps(change.as_dict()))
    else:
        for part in (*comparison.changes, comparison):
            console.print(part)
    raise typer.Exit(int(fail_if_worse and comparison.directions["worse"] > 0))
