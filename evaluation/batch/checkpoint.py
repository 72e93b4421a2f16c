"""Reports that are already paid for, in a SQLite file.

A report is filed under a hash of its record and of the job. So a run resumes even if the input was mended or added
to, and a change of judge, rules or version can never bring back a stale report. Such a report stays in the file, for
the job that made it.
"""

import hashlib
import sqlite3
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from groundrule import specs
from groundrule.errors import UsageError
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.job import Graded, Job
from groundrule.grader.render.wording import counted
from groundrule.version import __version__

FORMAT = 1
_APPLICATION_ID = 0x47524350


class Checkpoint:
    def __init__(self, path: Path, job: Job) -> None:
        self._path, self._job = path, job
        self._lock = threading.Lock()
        with self._guarded():
            self._db = sqlite3.connect(path, check_same_thread=False, timeout=30)
            try:
                self._prepare()
                self._other_versions = self._count_other_versions()
            except BaseException:
                self._db.close()
                raise
            (self._last_of_earlier_runs,) = self._db.execute("SELECT max(rowid) FROM reports").fetchone()
        for (version, questions), count in self._other_versions.items():
            maker = f"groundrule {version}" + (f" with version {questions} of the questions" if questions else "")
            warnings.warn(
                f"{path} holds {counted(count, 'report')} from {maker}, which this version does not reuse: it grades "
                "every such record afresh (`--dry-run` shows the cost). To finish the earlier run instead, run its "
                "command with that version. The file keeps those reports until you delete it.",
                stacklevel=2,
            )

    @property
    def holds_other_versions(self) -> bool:
        return bool(self._other_versions)

    def find(self, entry: Entry) -> str | None:
        """The report that an earlier run made."""
        if self._last_of_earlier_runs is None:
            return None
        with self._guarded():
            sql = "SELECT report FROM reports WHERE key = ? AND rowid <= ?"
            row = self._db.execute(sql, (self._key(entry), self._last_of_earlier_runs)).fetchone()
        return row[0] if row else None

    def save(self, outcomes: Iterable[tuple[Entry, Graded]]) -> None:
        rows = [(self._key(entry), graded.json) for entry, graded in outcomes if _is_worth_keeping(graded, self._job)]
        with self._guarded(), self._db:
            self._db.executemany("INSERT OR IGNORE INTO reports VALUES (?, ?)", rows)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _prepare(self) -> None:
        application, version, pages = (
            self._db.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "page_count")
        )
        if pages and application != _APPLICATION_ID:
            raise UsageError(f"{self._path} is not a groundrule checkpoint, and was left as it is.")
        if version > FORMAT:
            raise UsageError(f"{self._path} is a checkpoint of format {version}. Upgrade groundrule to resume from it.")
        self._db.executescript(
            f"""
            BEGIN;
            PRAGMA application_id = {_APPLICATION_ID};
            PRAGMA user_version = {FORMAT};
            CREATE TABLE IF NOT EXISTS reports (key BLOB UNIQUE NOT NULL, report TEXT NOT NULL);
            COMMIT;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            """
        )

    def _count_other_versions(self) -> dict[tuple[str, str | None], int]:
        sql = """
            SELECT json_extract(report, '$.grader_version'), json_extract(report, '$.judge.question_version'), count(*)
            FROM reports GROUP BY 1, 2
        """
        ours = {(__version__, None), (__version__, specs.wording("grader").version)}
        return {(v, questions): count for v, questions, count in self._db.execute(sql) if (v, questions) not in ours}

    def _key(self, entry: Entry) -> bytes:
        content = entry.content.strip() if isinstance(entry.content, bytes) else ascii(entry.content).encode()
        return hashlib.sha256(self._job.fingerprint + content).digest()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise UsageError(f"The checkpoint {self._path} cannot be used: {error}.") from None


def _is_worth_keeping(graded: Graded, job: Job) -> bool:
    """An error costs nothing to find again, and an answer that the judge failed on deserves another try."""
    was_read = graded.escalated if job.grader.escalate else graded.judge is not None
    return not graded.resumed and graded.verdict != "error" and (was_read or not graded.skipped)
