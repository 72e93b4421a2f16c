"""What `eval` and `calibrate` share: the job, and the options that go with its file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from groundrule.cli._tools import TOOLS_HELP, load_dispatcher
from groundrule.errors import UsageError

if TYPE_CHECKING:
    from groundrule.evaluation.labelled.task import Task

Job = Annotated[Literal["grading", "routing", "cache"], typer.Argument(help="What the cases are for.")]
Cases = Annotated[str, typer.Argument(metavar="FILE", help="Labelled cases, as JSON Lines.")]
Tools = Annotated[str | None, typer.Option(help=f"For routing, if the file has no tools: {TOOLS_HELP}")]
Spec = Annotated[Path | None, typer.Option(help="A spec that overrides the wording of --tools.")]
NoExamples = Annotated[bool, typer.Option("--no-examples", help="Route without the examples in the file's tools.")]
Record = Annotated[Path | None, typer.Option(help="Keep the judge's answers in this .json file.")]
Replay = Annotated[Path | None, typer.Option(help="Take the judge's answers from a recording. Needs no key.")]

_OPTIONS_OF = {"grading": ("rules", "field", "table"), "routing": ("tools", "spec", "no_examples"), "cache": ()}


def load_task(job: str, file: str, **options: Any) -> "Task[Any]":
    from groundrule.evaluation.batch.entries import parse_mapping
    from groundrule.evaluation.labelled import CacheTask, GradingTask, RoutingTask

    if stray := [name for name, value in options.items() if value and name not in _OPTIONS_OF[job]]:
        raise UsageError(f"--{stray[0].replace('_', '-')} is not an option of {job}.")
    if job == "grading":
        fields = parse_mapping(options["field"] or ())
        return GradingTask(file, rules=options["rules"], fields=fields, table=options["table"])
    if job == "cache":
        return CacheTask(file)
    tools, spec = options["tools"], options["spec"]
    if spec and not tools:
        raise UsageError("--spec goes with --tools.")
    build = (lambda judge, fitted: load_dispatcher(tools, spec, judge, calibration=fitted)) if tools else None
    return RoutingTask(file, tools=build, examples=not options["no_examples"])


def suggested_rules(task: "Task[Any]", form: str) -> dict[str, str]:
    """Printed as they are, so that they can be pasted. For JSON, they are given back to be added."""
    from groundrule.evaluation.batch.outputs import stdout
    from groundrule.evaluation.labelled import GradingTask
    from groundrule.evaluation.labelled.suggesting import as_toml, suggest_rules

    if not isinstance(task, GradingTask):
        return {}
    rules = as_toml(suggest_rules(task))
    if rules and form == "text":
        print(
            f"# House rules that clear false alarms. Check them, and add them to your --rules file.\n{rules}\n",
            file=stdout(),
        )
    return {"house_rules": rules}


def require_free(output: Path | None, *inputs: str | Path | None) -> None:
    """Before the run, so that no call is paid for in vain and no input is written over."""
    if output is None:
        return
    if output.suffix.lower() != ".json":
        raise UsageError(f"{output}: the name must end in .json")
    if output.is_dir() or not output.parent.is_dir():
        raise UsageError(f"{output} cannot be written: it is a folder, or its folder does not exist.")
    if any(each and Path(each).resolve() == output.resolve() for each in inputs):
        raise UsageError(f"{output} is also an input of this run. Choose another --output.")


def save(output: Path, text: str) -> None:
    try:
        output.write_text(text + "\n", "utf-8")
    except OSError as error:
        raise UsageError(f"{output} cannot be written: {error.strerror}.") from None
