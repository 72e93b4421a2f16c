"""Puts the dispatcher, the cache and the grader around an app that answers questions from data."""

from groundrule.middleware.asgi import Fields, GroundruleMiddleware
from groundrule.middleware.pipeline import Pipeline
from groundrule.middleware.turn import Correction, Draft, Reply, Turn

__all__ = ["Correction", "Draft", "Fields", "GroundruleMiddleware", "Pipeline", "Reply", "Turn"]
