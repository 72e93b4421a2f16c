"""`groundrule serve`."""

from pathlib import Path
from typing import Annotated

import typer

from groundrule.cli._options import Rules
from groundrule.cli._tools import TOOLS_HELP, load_dispatcher

_REMEDIES = "report, annotate, correct, retry or block; several, with commas, are tried in order."


def command(
    host: Annotated[str, typer.Option(help="Any but a loopback address needs GROUNDRULE_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    judge: Annotated[
        str | None,
        typer.Option(help='"none", "local", a decision model, "chat:" and a model, or "upstream" for --model.'),
    ] = None,
    escalate: Annotated[str | None, typer.Option(help="A second judge, for the answers left in doubt.")] = None,
    model: Annotated[str | None, typer.Option(help="The litellm chat model behind chat and ask.")] = None,
    db: Annotated[Path | None, typer.Option(help="A DuckDB, CSV or Parquet file to answer questions from.")] = None,
    tools: Annotated[str | None, typer.Option(help=TOOLS_HELP)] = None,
    spec: Annotated[Path | None, typer.Option(help="A spec that overrides the tools' wording.")] = None,
    rules: Rules = None,
    calibration: Annotated[Path | None, typer.Option(help="The grader's, from `groundrule calibrate`.")] = None,
    store: Annotated[str | None, typer.Option(help="The cache's SQLite file or redis:// URL; else memory.")] = None,
    ttl: Annotated[float, typer.Option(min=0, help="Seconds that a cached answer lasts.")] = 3600,
    scope: Annotated[str | None, typer.Option(help="Let chat and ask callers share cached answers.")] = None,
    answer_tools: Annotated[
        str | None, typer.Option(help="Tools whose arguments are the answer, besides final_result; with commas.")
    ] = None,
    on_fail: Annotated[str, typer.Option(help=_REMEDIES)] = "annotate",
    on_review: Annotated[str, typer.Option(help="The same, for review and no evidence.")] = "report",
    retries: Annotated[int, typer.Option(help="The most retries of one answer.")] = 1,
    fail_closed: Annotated[bool, typer.Option("--fail-closed", help="Block what was not checked in full.")] = False,
    mode: Annotated[
        str, typer.Option(help="active, shadow or off; or by stage, as cache=shadow,policy=off.")
    ] = "active",
    deadline: Annotated[float, typer.Option(help="The most seconds that checking adds to an answer.")] = 20,
    decision_log: Annotated[Path | None, typer.Option(help="JSON Lines of verdicts and times, with no text.")] = None,
    record_log: Annotated[Path | None, typer.Option(help="JSON Lines of whole answers and their rows.")] = None,
) -> None:
    """Serve the grader, the router, the cache, a proxy for OpenAI and Anthropic clients, and a trial page."""
    from groundrule.cache import SemanticCache
    from groundrule.grader import Grader
    from groundrule.middleware.pipeline import Pipeline, modes_in
    from groundrule.middleware.policy import remedies_in
    from groundrule.middleware.service import ServiceSettings, create_app
    from groundrule.middleware.service.server import listen, serve
    from groundrule.middleware.service.upstream_judge import or_upstream

    settings = ServiceSettings.with_options(model=model, scope=scope, answer_tools=answer_tools)
    with listen(host, port, settings) as listener:
        first, second = or_upstream(judge or settings.judge, settings), or_upstream(escalate, settings)
        grader = Grader(first, escalate=second, rules=rules, calibration=calibration, settings=settings)
        dispatcher = load_dispatcher(tools, spec, grader.judge or "none", settings=settings) if tools else None
        with SemanticCache(grader.judge or "none", store=store, ttl=ttl, settings=settings) as cache:
            pipeline = Pipeline(
                grader=grader,
                cache=cache,
                on_fail=remedies_in(on_fail),
                on_review=remedies_in(on_review),
                retries=retries,
                fail_closed=fail_closed,
                mode=modes_in(mode),
                deadline=deadline,
                decision_log=decision_log,
                record_log=record_log,
            )
            serve(create_app(pipeline, settings, dispatcher=dispatcher, database=db), listener)
