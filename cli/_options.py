"""The options that many commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

JUDGE_HELP = '"none", "local", a decision model, or "chat:" and a model.'

JudgeName = Annotated[str | None, typer.Option(help=JUDGE_HELP)]
Rules = Annotated[Path | None, typer.Option(help="A file of house rules for the grader.")]
CalibrationFile = Annotated[Path | None, typer.Option(help="A file saved by `groundrule calibrate`.")]
Form = Annotated[Literal["text", "json"], typer.Option("--format")]
