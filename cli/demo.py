"""`groundrule demo`."""

from typing import Annotated

import typer

from groundrule.cli._options import JudgeName


def command(
    judge: JudgeName = None,
    receipts: Annotated[bool, typer.Option("--receipts", help="Show each figure's formula.")] = False,
) -> None:
    """Build a small database, run its queries, and grade a few stored answers, some true and some wrong."""
    from groundrule.evaluation.batch import Job
    from groundrule.evaluation.batch.outputs import Outputs
    from groundrule.evaluation.batch.summary import Summary
    from groundrule.evaluation.demo import run_demo

    job, summary = Job(judge), Summary()
    job.check()
    with Outputs(receipts=receipts).opened("demo") as (writer,):
        print("A bicycle shop's orders are in DuckDB. Each answer is graded against the rows that its query returns.\n")
        for graded in run_demo(job):
            summary.add(graded)
            writer.write(graded)
        writer.finish(summary)
    print("\nNext, your own: groundrule grade answers.jsonl --html report.html")
