"""Grading stored records, any number of them."""

from groundrule.evaluation.batch.checkpoint import Checkpoint
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.job import Graded, Job
from groundrule.evaluation.batch.running import grade_entries
from groundrule.evaluation.batch.sources import read_entries, read_records

__all__ = ["Checkpoint", "Entry", "Graded", "Job", "grade_entries", "read_entries", "read_records"]
