"""One self-contained page for a whole run.

The page holds a line for each record, to list and to search. The cards, and the records that labels are exported with,
are packed in compressed groups, which the browser opens only when one is asked for.
"""

import base64
import gzip
import json
import tempfile
from collections import Counter
from importlib.resources import files
from itertools import chain
from typing import IO

from markupsafe import Markup

from groundrule.evaluation.batch.charts import bars_over_time
from groundrule.evaluation.batch.job import Graded
from groundrule.evaluation.batch.reviewing import suspicion
from groundrule.evaluation.batch.summary import Summary
from groundrule.grader.render import printable, script, stylesheet
from groundrule.grader.render.html import template
from groundrule.grader.render.wording import shortened
from groundrule.version import __version__

MAX_LISTED = 20_000
"""Of passing records, and as many again of the others. The charts count every record."""

_CARDS_A_GROUP = 50
_CHARACTERS_A_GROUP = 2_000_000
_LONGEST_TITLE = 300
_SCRIPTS = ("sampling.js", "marks.js", "marking.js", "run.js")


class HtmlWriter:
    def __init__(self, file: IO[str], title: str) -> None:
        self._file, self._title = file, title
        self._groups = tempfile.TemporaryFile("w+", encoding="ascii")  # noqa: SIM115
        self._lines: list[dict[str, object]] = []
        self._cards: list[list[str]] = []
        self._listed: Counter[bool] = Counter()

    def write(self, graded: Graded) -> None:
        passed = graded.verdict == "pass"
        if self._listed[passed] >= MAX_LISTED:
            return
        self._listed[passed] += 1
        report = graded.report
        self._lines.append(
            {
                "key": graded.key or f"unread-{self._listed.total()}",
                "id": None if graded.id is None else str(graded.id),
                "title": printable(shortened(graded.title, _LONGEST_TITLE), one_line=True),
                "verdict": graded.verdict,
                "day": graded.day,
                "question": graded.question or "",
                "answer": report.answer,
                "error": report.error,
                "findings": [each.model_dump(include={"kind", "start", "end", "message"}) for each in report.findings],
                "skipped": graded.skipped,
                "suspicion": suspicion(report),
            }
        )
        self._cards.append([graded.card or "", graded.stored or ""])
        if len(self._cards) >= _CARDS_A_GROUP or sum(map(len, chain(*self._cards))) > _CHARACTERS_A_GROUP:
            self._pack()

    def finish(self, summary: Summary) -> None:
        self._pack()
        unit, bars = bars_over_time(summary.days)
        with self._groups:
            self._groups.seek(0)
            page = template(_asset("run.html")).generate(
                title=self._title,
                version=__version__,
                summary=summary,
                listed=self._listed.total(),
                undated=summary.total - sum(verdicts.total() for verdicts in summary.days.values()),
                unit=unit,
                bars=bars,
                tallest=max((bar.verdicts.total() for bar in bars), default=0),
                groups=map(Markup, self._groups),
                style=Markup(stylesheet() + _asset("run.css")),
                script=Markup(script() + "".join(map(_asset, _SCRIPTS))),
            )
            self._file.writelines(page)

    def _pack(self) -> None:
        if self._cards:
            packed = base64.b64encode(gzip.compress(json.dumps(self._cards).encode(), 6, mtime=0)).decode()
            # With no `<` in it, no text can end the script element that holds it.
            self._groups.write(json.dumps({"lines": self._lines, "cards": packed}).replace("<", "\\u003c") + "\n")
        self._lines, self._cards = [], []


def _asset(name: str) -> str:
    return files(__package__).joinpath(f"assets/{name}").read_text("utf-8")
