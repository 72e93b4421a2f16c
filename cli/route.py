"""`groundrule route`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from groundrule.cli._options import CalibrationFile, Form
from groundrule.cli._tools import TOOLS_HELP, load_dispatcher


def command(
    tools: Annotated[str, typer.Argument(help=TOOLS_HELP)],
    request: Annotated[str, typer.Argument(help="What the user asked for.")],
    spec: Annotated[Path | None, typer.Option(help="A spec that overrides the functions' wording.")] = None,
    judge: Annotated[str | None, typer.Option(help='"local", a decision model, or "chat:" and a chat model.')] = None,
    floor: Annotated[float | None, typer.Option(help="The least probability at which a function is chosen.")] = None,
    calibration: CalibrationFile = None,
    output: Form = "text",
) -> None:
    """Show the call that a request leads to, with its probabilities. Nothing is run. Exits 1 if it abstains."""
    call = load_dispatcher(tools, spec, judge, floor=floor, calibration=calibration)(request)
    print(json.dumps(call.to_dict()) if output == "json" else call.explain())
    raise typer.Exit(0 if call.name else 1)
