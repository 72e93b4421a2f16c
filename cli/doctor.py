"""groundrule doctor"""

from typing import Annotated

import typer


def command(
    judge: Annotated[str | None, typer.Option(help="The judge to check. Left out, the default one.")] = None,
) -> None:
    """Check that a judge can be reached, and gets a few known answers right.

    Exits 1 if an answer is wrong or unsure, and 2 if the judge gives none.
    """
    from groundrule.judge import Usage, resolve_judge
    from groundrule.judge.doctor import examine

    resolved = resolve_judge(judge)
    if resolved is None:
        print("The judge is `none`: rules alone, so there is nothing to check.")
        return
    print(f"Judge: {resolved.name}" + (" (its probabilities are not calibrated)" if resolved.family == "chat" else ""))
    trials = []
    for trial in examine(resolved):
        trials.append(trial)
        wanted = "" if trial.passed else f"; expected a sure {trial.expected!r}"
        print(f"  {'ok ' if trial.passed else 'BAD'} {trial.title}: {trial.given!r} at {trial.probability:.2f}{wanted}")
    usage = sum((trial.usage for trial in trials), Usage())
    passed = sum(trial.passed for trial in trials)
    print(f"Answered by {trials[-1].model!r}")
    print(f"{passed} of {len(trials)} right; {usage.input_tokens:,} tokens, ${usage.cost:.6f}, {usage.seconds:.2f} s")
    if passed < len(trials):
        raise typer.Exit(1)
