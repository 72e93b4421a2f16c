"""What tools print in place of a table, or under one."""

import re

from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import failed
from groundrule.grader.evidence.wrapped import Found

_FAILURE = re.compile(
    r"(?:psql:\S{0,200} )?(?:[\w.]{1,40} ){0,2}\(?[\w.]{0,60}(?:error|exception)\)?"
    r"(?::| executing| while| running| occurred| at | calling|$)"
    r"|Traceback \(|(?:query|sql|execution) failed",
    re.IGNORECASE,
)
_NO_ROWS = re.compile(
    r"(?:Query executed successfully\. )?\(?(?:no|0) (?:rows|results|records)(?: returned| found)?\)?\.?"
    r"|(?-i:EMPTY)|Empty set.{0,20}|Empty DataFrame\nColumns: .*\nIndex: \[\]|",
    re.IGNORECASE,
)
CUT = re.compile(
    r"^[(\[.… ]{0,6}(?:(?:results? |output )?truncated\b|(?:only )?showing (?:only )?(?:the )?(?:top|first) \d)",
    re.IGNORECASE | re.MULTILINE,
)


def no_rows(text: str, where: str) -> Found:
    return Result(columns=(), rows=()) if _NO_ROWS.fullmatch(text.strip()) else None


def failure(text: str, where: str) -> Found:
    return failed(text.strip()) if _FAILURE.match(text.strip()) else None
