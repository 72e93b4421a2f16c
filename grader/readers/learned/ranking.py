"""From the network's scores to each claim's likely candidates, one choice at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from groundrule.grader.candidates.grid import Picks, Values
from groundrule.grader.readers.learned.stages import BOTH, COLUMN, ROWS, WAYS_OUT, Stages
from groundrule.logistic import softmax_rows

LEAST_FOR_A_FIGURE = 1e-4
"""A precise figure that agrees is good evidence even for an unlikely candidate."""
LEAST_FOR_A_STATEMENT = 5e-3


class Ranked(NamedTuple):
    """Candidates of all of a window's claims, a row each."""

    claims: NDArray[np.intp]
    picks: Picks
    factors: NDArray[np.intp]
    signs: NDArray[np.intp]
    probabilities: Values
    ways_out: Values
    """A row a claim."""


def rank(stages: Stages, temperature: float, least: Values) -> Ranked:
    """`least` is the probability under which a candidate is dropped, for each claim."""
    given = stages.given
    is_a_figure, seconds = given["is_a_figure"][0], given["second"]
    first = stages.template_and_measure()[0].reshape(len(least), -1)
    first = softmax_rows(np.concatenate([stages.scores["ways_out"][0], first], 1) / temperature)
    ways_out, first = first[:, : len(WAYS_OUT)], first[:, len(WAYS_OUT) :]
    claims, choices = np.nonzero(first > least[:, None])
    measures, templates = np.divmod(choices, len(seconds))
    # Columns: the claim, template, measure, rows, second measure, second rows, factor and sign.
    beam, probabilities = (
        np.column_stack([claims, templates, measures, claims * 0, measures, *[claims * 0] * 3]),
        first[claims, choices],
    )

    def choose(column: int, chooses: NDArray[np.bool_], logits: Any, *inputs: int) -> None:
        nonlocal beam, probabilities
        open_ones = beam[chooses]
        scores = logits(open_ones[:, 0] * 0, open_ones[:, 0], *open_ones[:, inputs].T)
        joint = softmax_rows(scores / temperature) * probabilities[chooses, None] * (scores > -1e3)
        parents, picked = np.nonzero(joint > least[open_ones[:, 0], None])
        grown = open_ones[parents]
        grown[:, column] = picked
        beam, probabilities = (
            np.vstack([beam[~chooses], grown]),
            np.concatenate([probabilities[~chooses], joint[parents, picked]]),
        )

    choose(3, np.ones(len(beam), bool), stages.rows, 1, 2)
    beam[:, 5] = beam[:, 3]
    choose(4, np.isin(seconds[beam[:, 1]], (COLUMN, BOTH)), stages.second_measure, 1, 2)
    choose(5, np.isin(seconds[beam[:, 1]], (ROWS, BOTH)), stages.second_rows, 1, 4, 3)
    choose(6, is_a_figure[beam[:, 0]], stages.factor, 1, 2)
    choose(7, is_a_figure[beam[:, 0]], stages.sign, 1, 2)
    return Ranked(beam[:, 0], beam[:, 1:6], beam[:, 6], 1 - 2 * beam[:, 7], probabilities, ways_out)
