"""Helpers for the tests of programs that use groundrule."""

from groundrule.judge.scripted import ScriptedJudge, UnscriptedQuestion

__all__ = ["ScriptedJudge", "UnscriptedQuestion"]
