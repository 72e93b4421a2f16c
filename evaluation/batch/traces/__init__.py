"""Exports of tracing tools. The spans of one trace make one record."""

from groundrule.evaluation.batch.traces.grouping import with_traces_joined

__all__ = ["with_traces_joined"]
