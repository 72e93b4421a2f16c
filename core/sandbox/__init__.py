"""Runs SQL that a model wrote against one DuckDB, CSV or Parquet file, where it can read that data and nothing else."""

from groundrule.sandbox.database import Sandbox
from groundrule.sandbox.vetting import QueryError

__all__ = ["QueryError", "Sandbox"]
