"""A candidate's probability is a product of choices, each made in the light of those before it.

These give each choice's logits from the network's outputs. Training and reading share them, so they use only what
NumPy and PyTorch have in common. Every array leads with a batch; `b` and `a` say which window and which claim.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

WAYS_OUT = ("no_claim", "cannot_tell", "unlisted")
NONE, ROWS, COLUMN, BOTH = range(4)
_NEVER = -1e4


@dataclass(frozen=True)
class Stages:
    given: Mapping[str, Any]
    """The features, the templates' traits, and `anchors`: the word of each claim."""
    scores: Mapping[str, Any]
    """The network's outputs."""

    def template_and_measure(self) -> Any:
        """By window, claim, measure and template."""
        given = self.given
        is_written = (given["table_of_measure"] == -1)[..., None]
        fits = (given["has_a_column"][..., None] | ~given["reads_cells"]) & (given["table_of_measure"] > -2)[..., None]
        fits = fits & ~(is_written & ((given["second"] == NONE) | (given["second"] == COLUMN)))
        of_its_kind = given["is_a_figure"][..., None] != given["is_a_statement"]
        return self.scores["templates"] + _NEVER * ~(fits[:, None] & of_its_kind[:, :, None])

    def rows(self, b: Any, a: Any, template: Any, measure: Any) -> Any:
        given, is_single = self.given, self.given["is_single"][b]
        misfits = (given["needs_one_row"][template][:, None] & ~is_single) | (
            given["needs_many_rows"][template][:, None] & is_single
        )
        return self._of_rows("rows", b, a, template, measure) + _NEVER * misfits

    def second_measure(self, b: Any, a: Any, template: Any, measure: Any) -> Any:
        given, tables = self.given, self.given["table_of_measure"][b]
        is_elsewhere = tables != given["table_of_measure"][b, measure][:, None]
        misfits = (tables < -1) | (is_elsewhere & (given["second"][template] == COLUMN)[:, None])
        misfits = misfits | (given["measure_numbers"] == measure[:, None])
        pairs = (given["measure_pairs"][b, measure] * self.scores["measure_pair_weights"][b, a, template][:, None]).sum(
            -1
        )
        return self.scores["second_measures"][b, a, template] + pairs + _NEVER * misfits

    def second_rows(self, b: Any, a: Any, template: Any, measure: Any, rows: Any) -> Any:
        pairs = (self.given["set_pairs"][b, rows] * self.scores["set_pair_weights"][b, a, template][:, None]).sum(-1)
        is_the_first = self.given["set_numbers"] == rows[:, None]
        return self._of_rows("second_rows", b, a, template, measure) + pairs + _NEVER * is_the_first

    def factor(self, b: Any, a: Any, template: Any, measure: Any) -> Any:
        """The last is the one that the measure declares, which is no choice if that is 1."""
        scores = self.scores["factors_by_measure"][b, a, measure] + self.scores["factors_by_template"][b, a, template]
        scores = (
            scores + self.scores["factors_by_both"][b, a, measure] * (self.given["second"][template] == NONE)[:, None]
        )
        return scores + _NEVER * (self.given["is_declared"] & ~self.given["declares"][b, a, measure][:, None])

    def sign(self, b: Any, a: Any, template: Any, measure: Any) -> Any:
        """Whether the words make it negative, as "fell" and "lost" do."""
        negative = self.scores["signs_by_template"][b, a, template] + self.scores["signs_by_measure"][b, a, measure]
        return negative[:, None] * self.given["is_negative"]

    def _of_rows(self, which: str, b: Any, a: Any, template: Any, measure: Any) -> Any:
        given = self.given
        misfits = given["table_of_set"][b] != given["table_of_measure"][b, measure][:, None]
        misfits = misfits | (given["word_of_set"][b] == given["anchors"][b, a][:, None])
        # Which row is highest must not decide whom a sentence calls the highest.
        weights = self.scores[f"{which}_standing_weights"][b, a] * given["is_a_figure"][b, a][:, None]
        standings = (given["standings"][b, measure] * weights[:, None]).sum(-1)
        return self.scores[which][b, a, template] + standings + _NEVER * misfits
