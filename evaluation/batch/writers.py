"""The forms in which outcomes are written. Each writer holds one record at a time."""

import csv
import json
import shutil
import tempfile
from collections.abc import Collection
from typing import IO, Literal, Protocol, TypeAlias
from xml.etree.ElementTree import Element, SubElement, tostring

from rich.console import Console

from groundrule.evaluation.batch.job import Graded
from groundrule.evaluation.batch.summary import Summary
from groundrule.grader.render import printable, render_terminal, render_text
from groundrule.grader.render.wording import STATUSES, shortened
from groundrule.grader.report import Verdict

Format: TypeAlias = Literal["text", "summary", "jsonl", "csv", "junit"]

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_SPREADSHEET_CELL_CHARACTERS = 32_000


class Writer(Protocol):
    def write(self, graded: Graded) -> None: ...

    def finish(self, summary: Summary) -> None: ...


class TextWriter:
    def __init__(self, console: Console, show: Collection[Verdict], receipts: bool = False) -> None:
        self._console, self._show, self._receipts = console, show, receipts

    def write(self, graded: Graded) -> None:
        if graded.verdict not in self._show:
            return
        render = render_terminal if self._console.is_terminal else render_text
        shown = render(graded.report, title=graded.title, question=graded.question, receipts=self._receipts)
        if isinstance(shown, str):
            print(shown, end="\n\n", file=self._console.file, flush=True)  # Lines stay whole, for grep.
        else:
            self._console.print(shown, "")

    def finish(self, summary: Summary) -> None:
        self._console.print(summary, soft_wrap=True)


class JsonLinesWriter:
    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, graded: Graded) -> None:
        self._file.write(f'{{"id":{json.dumps(graded.id)},{graded.json[1:]}\n')
        self._file.flush()

    def finish(self, summary: Summary) -> None:
        pass


class CsvWriter:
    def __init__(self, file: IO[str]) -> None:
        # Quoted throughout, so that a spreadsheet which splits at semicolons cannot start a cell inside ours.
        self._rows = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        given = ("question", "asked_at", "answer", "corrected")
        self._rows.writerow(["id", "verdict", "kinds", "findings", *STATUSES, *given, "skipped", "error", "source"])

    def write(self, graded: Graded) -> None:
        report, corrected = graded.report, graded.report.corrected()
        cells = [
            *(graded.id, report.verdict, " ".join(dict.fromkeys(graded.kinds))),
            "\n".join(finding.message for finding in report.findings),
            *map(report.counts.get, STATUSES),
            *(graded.question, graded.asked_at, report.answer, None if corrected == report.answer else corrected),
            *("\n".join(report.skipped), report.error, graded.where),
        ]
        self._rows.writerow(map(_inert, cells))

    def finish(self, summary: Summary) -> None:
        pass


def _inert(cell: object) -> object:
    """A leading apostrophe makes a spreadsheet take the cell as text."""
    if not isinstance(cell, str):
        return cell
    text = shortened(printable(cell), _SPREADSHEET_CELL_CHARACTERS)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\n")) else text


class JUnitWriter:
    """The totals come first in the file and are known last, so the cases wait in a temporary file."""

    def __init__(self, file: IO[str], fail_on: Collection[Verdict]) -> None:
        self._file, self._fail_on = file, set(fail_on) - {"error"}
        self._cases = tempfile.TemporaryFile("w+", encoding="ascii")  # noqa: SIM115

    def write(self, graded: Graded) -> None:
        case = Element("testcase", classname="groundrule", name=printable(graded.title, one_line=True))
        if graded.verdict != "pass" or graded.skipped or graded.verdict in self._fail_on:
            report = graded.report
            if graded.verdict == "error" or graded.verdict in self._fail_on:
                cause = report.error or next((finding.message for finding in report.findings), graded.verdict)
                tag = "error" if graded.verdict == "error" else "failure"
                detail = SubElement(case, tag, type=graded.verdict, message=printable(cause))
            else:
                detail = SubElement(case, "system-out")
            detail.text = render_text(report, title=graded.where, question=graded.question)
        self._cases.write(f"{tostring(case).decode()}\n")

    def finish(self, summary: Summary) -> None:
        failures = sum(summary.verdicts[verdict] for verdict in self._fail_on)
        totals = f'name="groundrule" tests="{summary.total}" failures="{failures}" errors="{summary.verdicts["error"]}"'
        self._file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {totals}>\n<testsuite {totals}>\n')
        with self._cases:
            self._cases.seek(0)
            shutil.copyfileobj(self._cases, self._file)
        self._file.write("</testsuite>\n</testsuites>\n")
