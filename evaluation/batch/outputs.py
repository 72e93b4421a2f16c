"""Where a run's outcomes go. A file appears whole or not at all, so a run that is killed spoils no earlier one."""

import io
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from rich.console import Console

from groundrule.errors import UsageError
from groundrule.evaluation.batch.html_report import HtmlWriter
from groundrule.evaluation.batch.summary import FAILING
from groundrule.evaluation.batch.writers import CsvWriter, Format, JsonLinesWriter, JUnitWriter, TextWriter, Writer
from groundrule.grader.render.wording import VERDICTS
from groundrule.grader.report import Verdict

_FORMAT_BY_ENDING: dict[str, Format] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".xml": "junit"}
_MISLEADING_ENDINGS = {
    ".html": "Use --html for a page.",
    **dict.fromkeys((".json", ".parquet", ".tsv", ".xlsx"), "End the name in .jsonl, .csv or .xml, or give --format."),
}


@dataclass(frozen=True)
class Outputs:
    format: Format | None = None
    """Left out, it follows the file's ending."""
    path: Path | None = None
    """Left out, standard output."""
    html: Path | None = None
    show: Collection[Verdict] | None = None
    """The verdicts that text shows. Left out, all."""
    receipts: bool = False
    fail_on: Collection[Verdict] = FAILING

    def __post_init__(self) -> None:
        if self.path and not self.format and (advice := _MISLEADING_ENDINGS.get(self.path.suffix.lower())):
            raise UsageError(f"{self.path} would hold plain text. {advice}")

    @property
    def chosen_format(self) -> Format:
        return self.format or _FORMAT_BY_ENDING.get(self.path.suffix.lower() if self.path else "", "text")

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.path, self.html) if path]

    @contextmanager
    def opened(self, title: str) -> Iterator[Sequence[Writer]]:
        with ExitStack() as stack:
            # Without the mark, Excel takes UTF-8 for a legacy code page.
            encoding = "utf-8-sig" if self.chosen_format == "csv" else "utf-8"
            writers = [self._writer(stack.enter_context(_whole_file(self.path, encoding)) if self.path else stdout())]
            if self.html:
                writers.append(HtmlWriter(stack.enter_context(_whole_file(self.html, "utf-8")), title))
            yield writers

    def _writer(self, file: IO[str]) -> Writer:
        match self.chosen_format:
            case "jsonl":
                return JsonLinesWriter(file)
            case "csv":
                return CsvWriter(file)
            case "junit":
                return JUnitWriter(file, self.fail_on)
            case "summary":
                return TextWriter(Console(file=file), show=())
        return TextWriter(Console(file=file), VERDICTS if self.show is None else self.show, self.receipts)


def stdout() -> IO[str]:
    """Standard output, made to print an escape where its encoding lacks a character."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return sys.stdout


@contextmanager
def _whole_file(path: Path, encoding: str) -> Iterator[IO[str]]:
    if path.exists() and not path.is_file():  # A pipe or a device must be written to, not replaced.
        with _created(path, path, encoding) as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name}.partial")
    try:
        with _created(partial, path, encoding) as file:
            yield file
        partial.replace(target)
    finally:
        if partial.is_file():
            partial.unlink()


def _created(path: Path, shown_as: Path, encoding: str) -> IO[str]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("w", encoding=encoding, newline="")
    except OSError as error:
        raise UsageError(f"{shown_as} cannot be written: {error.strerror}.") from None
