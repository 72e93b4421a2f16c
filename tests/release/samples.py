"""What the stored files were made from. A released version has read these values, so add to them and change none."""

from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Literal

from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.report import Finding
from groundrule.judge import Choice, Noul, Score

NOW = datetime(2031, 6, 11, 12, tzinfo=UTC).timestamp()
QUESTION = "How many crates did each depot ship?"
ROWS = {
    "name": "shipments",
    "sql": "SELECT depot, crates, fee, last_load FROM depots",
    "columns": ["depot", "crates", "fee", "last_load"],
    "rows": [["Alder", 1200, Decimal("10.50"), date(2031, 5, 18)], ["Birch", 800, None, date(2031, 5, 11)]],
    "descriptions": {"fee": "delivery fee"},
}
ANSWERS = {
    "true": "Birch shipped 800 crates.",
    "wrong": "Birch shipped 1,200 crates.",
    "invented": "Birch shipped 800 crates after a forklift caught fire.",
}

MESSAGE = "My parcel came three days late and I am furious."
OWN_QUESTIONS = {
    "topic": Choice("What is it about?", {"delivery": None, "passwords": None, "none": "Neither"}),
    "angry": Noul("Is the writer angry?", true="The writer is angry."),
    "mood": Score("How does the writer feel?", ["The writer is unhappy.", "The writer is happy."]),
}


def check_accidents(case):
    """A user's own check, whose question no upgrade changes."""

    def conclude(answers):
        told = answers.noul("accident") > 0.5
        return Outcome([Finding(kind="unsupported", severity="review", message="An accident.")] * told)

    question = Noul("Does it tell of an accident?", true="Something caught fire.")
    return Inquiry(conclude, {"accident": question}, {"text": case.answer})


def search_products(category: Literal["clothing", "equipment"] | None = None, in_stock_only: bool = False):
    """Find products to buy in the outdoor shop."""


def cancel_order(order_number: int):
    """Cancel an order."""


TOOLS = [search_products, cancel_order]

HOUSE_RULES = """\
format = 1

[columns.fee]
meaning = "delivery fee"
unit = "cents"

[columns."loads.status"]
codes = { 1 = "on time", 2 = ["delayed", "late"] }

[aliases]
"the Smoke" = "London"

[[required_filters]]
table = "orders"
column = "is_test"
values = false
unless = "test"

[[minimums]]
when = ["rate", "percentage"]
of = "attempts"
at_least = 30
"""
