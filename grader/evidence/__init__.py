"""Evidence: the rows that an answer was written from, in whatever shape they arrive."""

from groundrule.grader.evidence.reading import read_results
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.stored import dump_result
from groundrule.grader.evidence.transcript import Transcript, read_transcript

__all__ = ["Result", "Transcript", "dump_result", "read_results", "read_transcript"]
