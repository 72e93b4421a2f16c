"""`groundrule ask`."""

from pathlib import Path
from typing import Annotated

import typer

from groundrule.cli._options import Form, JudgeName, Rules


def command(
    question: Annotated[str, typer.Argument(help="A question about the data.")],
    db: Annotated[Path, typer.Option(help="A DuckDB, CSV or Parquet file. It is only read.")],
    model: Annotated[str | None, typer.Option(help="Any litellm chat model. Left out, GROUNDRULE_MODEL.")] = None,
    judge: JudgeName = None,
    rules: Rules = None,
    on_fail: Annotated[str, typer.Option(help="report, correct, retry or block; several, with commas.")] = "report",
    record_log: Annotated[
        Path | None, typer.Option(help="Add the answer and its rows to this JSON Lines file.")
    ] = None,
    output: Form = "text",
) -> None:
    """Answer a question from a file of data, and check the answer.

    Exits 1 if the answer that stands fails or has no evidence, and 2 if there is none or it could not be graded.
    """
    from groundrule.grader import Grader
    from groundrule.middleware import Pipeline
    from groundrule.middleware.ask import DataApp, show
    from groundrule.middleware.policy import remedies_in
    from groundrule.middleware.upstream import ModelSettings, Upstream

    settings = ModelSettings.with_options(model=model)
    app = DataApp(db, Upstream.of(settings), settings.calendar)
    with app.sandbox:
        turn = app.turn(question)
        grader = Grader(judge, rules=rules, settings=settings)
        pipeline = Pipeline(grader=grader, on_fail=remedies_in(on_fail), record_log=record_log)
        pipeline.warm()
        reply = pipeline.run(app.draft, turn)
    show(reply, question, as_json=output == "json")
    raise typer.Exit({"fail": 1, "no_evidence": 1, "error": 2}.get(reply.verdict or "", 0))
