"""Grading stored records, any number of them."""

from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.sources import read_entries, read_records

__all__ = ["Entry", "read_entries", "read_records"]
