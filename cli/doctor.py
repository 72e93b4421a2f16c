"""groundrule doctor"""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from groundrule.judge import Judge


def command(
    judge: Annotated[str | None, typer.Option(help="The judge to check. Left out, the default one.")] = None,
) -> None:
    """Check that a judge can be reached and gets known answers right. A chat model also reads twenty answers.

    Exits 1 if it is not good enough, and 2 if the judge gives no answer.
    """
    from groundrule.judge import resolve_judge

    resolved = resolve_judge(judge)
    if resolved is None:
        print("The judge is `none`: the built-in reader alone, so there is nothing to check.")
        return
    print(f"Judge: {resolved.name}" + (" (its probabilities are not calibrated)" if resolved.family == "chat" else ""))
    reads_well = _reads_well(resolved.name) if resolved.family == "chat" else True
    if not (_chooses_well(resolved) and reads_well):
        raise typer.Exit(1)


def _reads_well(name: str) -> bool:
    from groundrule.evaluation.doctor import is_good_enough, try_reading
    from groundrule.judge import resolve_judge

    trials = try_reading(lambda: resolve_judge(name))
    for trial in trials:
        print(f"  {'BAD' if trial.fault else 'ok '} {trial.title}" + (f": {trial.fault}" if trial.fault else ""))
    uses, is_good = [trial.report.judge for trial in trials if trial.report.judge], is_good_enough(trials)
    sent, written, cost = (
        sum(getattr(use, part) for use in uses) / len(uses) for part in ("input_tokens", "output_tokens", "cost")
    )
    print(f"{sum(not trial.fault for trial in trials)} of {len(trials)} answers read well: ", end="")
    print("good enough to grade with." if is_good else "NOT good enough to grade with.")
    print(f"An answer takes {sent:,.0f} tokens in and {written:,.0f} out, for ${cost:.6f}.")
    return is_good


def _chooses_well(judge: "Judge") -> bool:
    from groundrule.judge import Usage
    from groundrule.judge.doctor import examine

    trials = []
    for trial in examine(judge):
        trials.append(trial)
        wanted = "" if trial.passed else f"; expected a sure {trial.expected!r}"
        print(f"  {'ok ' if trial.passed else 'BAD'} {trial.title}: {trial.given!r} at {trial.probability:.2f}{wanted}")
    usage = sum((trial.usage for trial in trials), Usage())
    passed = sum(trial.passed for trial in trials)
    print(f"Answered by {trials[-1].model!r}")
    print(f"{passed} of {len(trials)} right; {usage.input_tokens:,} tokens, ${usage.cost:.6f}, {usage.seconds:.2f} s")
    return passed == len(trials)
