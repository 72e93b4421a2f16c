"""A whole run, from the names of files to a summary: what `groundrule grade` does."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from groundrule.errors import GroundruleError, UsageError
from groundrule.evaluation.batch.checkpoint import Checkpoint
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.estimate import Estimate, estimate_run
from groundrule.evaluation.batch.executors import grade_everywhere
from groundrule.evaluation.batch.job import Job
from groundrule.evaluation.batch.outputs import Outputs
from groundrule.evaluation.batch.sources import Source, read_entries
from groundrule.evaluation.batch.summary import Summary
from groundrule.grader.render import printable


@dataclass(frozen=True)
class Run:
    sources: Sequence[Source]
    job: Job
    outputs: Outputs
    table: str | None = None
    checkpoint: Path | None = None
    """Left out, a run that writes a file keeps one beside it until it has finished."""
    workers: int | None = None
    scheduler: str | None = None
    rate: float | None = None

    def estimate(self) -> Estimate:
        path = self._checkpoint_path
        with ExitStack() as stack:
            checkpoint = stack.enter_context(closing(Checkpoint(path, self.job))) if path and path.exists() else None
            return estimate_run(self._entries(), self.job, checkpoint)

    def grade(self) -> Summary:
        """Writes every outcome. Records that cannot be graded are named on standard error as well."""
        entries, path = self._entries(), self._checkpoint_path
        try:
            return self._grade(entries, replace(self.job, cards=self.outputs.html is not None), path)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise GroundruleError(f"The run stopped: {error}.") from None

    def _grade(self, entries: Iterator[Entry], job: Job, path: Path | None) -> Summary:
        summary = Summary()
        with ExitStack() as stack:
            stack.callback(job.close)
            job.check()
            summary.escalated = 0 if job.grader.escalate else None
            writers = stack.enter_context(self.outputs.opened(", ".join(map(str, self.sources))))
            checkpoint = stack.enter_context(closing(Checkpoint(path, job))) if path else None
            outcomes = grade_everywhere(
                entries, job, workers=self.workers, scheduler=self.scheduler, rate=self.rate, checkpoint=checkpoint
            )
            with closing(outcomes), self._progress() as show_progress:
                for graded in outcomes:
                    summary.add(graded)
                    if graded.verdict == "error" and not self._errors_are_on_screen:
                        print(f"groundrule: {printable(graded.report.error, one_line=True)}", file=sys.stderr)
                    for writer in writers:
                        writer.write(graded)
                    show_progress(summary)
            if not summary.total:
                raise UsageError(f"There are no records in {', '.join(map(str, self.sources))}.")
            for writer in writers:
                writer.finish(summary)
        # After an outage the checkpoint stays, so that another run pays only for what was skipped.
        if path and checkpoint and not (self.checkpoint or summary.skipped or checkpoint.holds_other_versions):
            path.unlink(missing_ok=True)
        return summary

    @property
    def _checkpoint_path(self) -> Path | None:
        beside = next((file for file in self.outputs.files if file.is_file() or not file.exists()), None)
        return self.checkpoint or (beside and beside.with_name(f"{beside.name}.checkpoint"))

    @property
    def _errors_are_on_screen(self) -> bool:
        outputs = self.outputs
        return not outputs.path and outputs.chosen_format == "text" and outputs.show is None and sys.stdout.isatty()

    def _entries(self) -> Iterator[Entry]:
        written = [*self.outputs.files, *filter(None, [self._checkpoint_path])]
        taken = [Path(path).resolve() for path in (*self.sources, *filter(None, [self.job.db]))]
        for path in written:
            if path.resolve() in taken:
                raise UsageError(f"{path} is in use as another input or output, and would be overwritten.")
            taken.append(path.resolve())
        return read_entries(*self.sources, fields=self.job.fields, table=self.table, skip=written)

    @contextmanager
    def _progress(self) -> Iterator[Callable[[Summary], None]]:
        """On a terminal, unless the outcomes themselves are scrolling past on it."""
        scrolling = not self.outputs.path and self.outputs.chosen_format != "summary" and sys.stdout.isatty()
        if scrolling or not sys.stderr.isatty():
            yield lambda _: None
            return
        columns = (
            BarColumn(),
            TextColumn("{task.completed:,.0f} graded, {task.fields[failed]:,} failed"),
            TimeElapsedColumn(),
        )
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
            task = progress.add_task("", total=None, failed=0)
            yield lambda summary: progress.update(task, completed=summary.total, failed=summary.verdicts["fail"])
