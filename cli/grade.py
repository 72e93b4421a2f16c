"""`groundrule grade`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from groundrule.cli._options import JUDGE_HELP
from groundrule.errors import UsageError


def _option(panel: str, help: str, *names: str, **details: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=False, **details)


def _share(percent: float | None) -> float | None:
    if percent is not None and 0 < percent < 1:
        raise UsageError(f"--fail-under takes a percentage: write {percent * 100:g}, not {percent:g}.")
    return percent


def command(
    files: Annotated[
        list[str],
        typer.Argument(help="JSON Lines, JSON, CSV, Parquet or DuckDB files, folders, or - for standard input."),
    ],
    field: Annotated[
        list[str] | None, _option("Input", "Where a field is in your records: answer=reply.text", metavar="OURS=YOURS")
    ] = None,
    table: Annotated[str | None, _option("Input", "The table that holds the records, in a DuckDB file.")] = None,
    db: Annotated[Path | None, _option("Input", "Re-run here the SQL of records that stored no rows.")] = None,
    judge: Annotated[str | None, _option("Grading", JUDGE_HELP)] = None,
    escalate: Annotated[
        str | None,
        _option("Grading", "A second judge, for the answers that the first leaves in doubt.", metavar="JUDGE"),
    ] = None,
    rules: Annotated[Path | None, _option("Grading", "A file of house rules.")] = None,
    calibration: Annotated[Path | None, _option("Grading", "A file saved by `groundrule calibrate`.")] = None,
    locale: Annotated[str | None, _option("Grading", "How the answers write figures, such as de_DE.")] = None,
    dialect: Annotated[str | None, _option("Grading", "The queries' SQL dialect, such as postgres.")] = None,
    fail_unsupported: Annotated[
        bool, _option("Grading", "Fail causes and quotes that the rows do not support.", "--fail-unsupported")
    ] = False,
    form: Annotated[
        Literal["text", "summary", "jsonl", "csv", "junit"] | None,
        _option("Output", "Text, unless the ending of --output says otherwise.", "--format"),
    ] = None,
    output: Annotated[Path | None, _option("Output", "Write to this file.", "--output", "-o")] = None,
    html: Annotated[Path | None, _option("Output", "Also write a self-contained report.")] = None,
    show: Annotated[
        list[str] | None, _option("Output", "In text, show only these verdicts: fail,review", metavar="VERDICTS")
    ] = None,
    receipts: Annotated[bool, _option("Output", "In text, show each figure's formula.", "--receipts")] = False,
    fail_on: Annotated[
        list[str] | None,
        _option("Exit code", "The verdicts that fail; by default fail,no_evidence", metavar="VERDICTS"),
    ] = None,
    fail_under: Annotated[
        float | None,
        _option("Exit code", "Exit 1 only if less than this percentage is clear of them.", min=0, max=100),
    ] = None,
    workers: Annotated[int | None, _option("Scale", "How many at once: all cores, or 8 hosted calls.", min=1)] = None,
    rate: Annotated[
        float, _option("Scale", "The most calls a second to a hosted judge; 20 by default.", min=0.001)
    ] = 20,
    checkpoint: Annotated[Path | None, _option("Scale", "Keep reports here, and resume from them.")] = None,
    scheduler: Annotated[str | None, _option("Scale", "Run on this Dask cluster.", metavar="ADDRESS")] = None,
    dry_run: Annotated[bool, _option("Scale", "Estimate the judge's calls and cost, and stop.", "--dry-run")] = False,
) -> None:
    """Grade stored answers. Exits 1 if any fails or has no evidence, and 2 if a record cannot be graded."""
    from rich.console import Console

    from groundrule.evaluation.batch import Job
    from groundrule.evaluation.batch.entries import parse_mapping
    from groundrule.evaluation.batch.outputs import Outputs
    from groundrule.evaluation.batch.run import Run
    from groundrule.evaluation.batch.summary import FAILING, parse_verdicts
    from groundrule.settings import Settings

    settings = Settings(**{name: value for name, value in (("locale", locale), ("dialect", dialect)) if value})
    fields = parse_mapping(field or ())
    job = Job(judge, rules, settings, calibration, fail_unsupported, fields=fields, db=db, escalate=escalate)
    failing, least = parse_verdicts(fail_on or FAILING, "--fail-on"), _share(fail_under)
    outputs = Outputs(form, output, html, parse_verdicts(show, "--show") if show else None, receipts, failing)
    run = Run(files, job, outputs, table, checkpoint, workers, scheduler, rate)
    if dry_run:
        estimate = run.estimate()
        print(json.dumps(asdict(estimate)) if form == "jsonl" else estimate)
        raise typer.Exit(2 if estimate.unreadable or not estimate.records else 0)

    summary = run.grade()
    if output or (form not in (None, "text", "summary") and (summary.skipped or escalate or sys.stderr.isatty())):
        Console(stderr=not output).print(summary, soft_wrap=True)
    code = summary.exit_code(failing, least)
    if code == 1 and least is not None:
        print(f"groundrule: {summary.percent_clear(failing):.2f}% is under --fail-under {least:g}.", file=sys.stderr)
    raise typer.Exit(code)
