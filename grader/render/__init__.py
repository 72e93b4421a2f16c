"""A report as plain text, for a terminal, or as HTML. Users' text stays text in each."""

from groundrule.grader.render.html import render_card, render_html, render_table, script, stylesheet
from groundrule.grader.render.terminal import render_terminal, render_text
from groundrule.grader.render.wording import printable

__all__ = [
    "printable",
    "render_card",
    "render_html",
    "render_table",
    "render_terminal",
    "render_text",
    "script",
    "stylesheet",
]
