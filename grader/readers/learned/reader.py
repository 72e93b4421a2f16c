"""Reading an answer with the trained network. It needs no download, and asks no judge."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

import numpy as np

from groundrule import specs
from groundrule.calibration import temperature_for
from groundrule.deadline import checkpoint
from groundrule.grader.candidates.grid import Grid, Values, template_traits
from groundrule.grader.candidates.shortlist import shortlist, statement_formulas
from groundrule.grader.candidates.units import FACTORS
from groundrule.grader.candidates.windows import Window, windows
from groundrule.grader.check import Case
from groundrule.grader.claims.reading import Reading, Readings, Statement, evaluator_of
from groundrule.grader.parsing.answer import parse_answer
from groundrule.grader.readers.learned.features import (
    Features,
    claim_features,
    constants,
    declared_factors,
    features_of,
)
from groundrule.grader.readers.learned.ranking import Ranked, mixed, rank, softmax
from groundrule.grader.readers.learned.stages import Stages
from groundrule.grader.readers.learned.trees import probability_wrong
from groundrule.judge.embedded.runners import session

ENCODER_INPUTS = ("word_ids", "word_vectors", "word_traits", "places")
POINTER_INPUTS = (
    "places",
    "anchors",
    "measure_vectors",
    "measure_traits",
    "measure_matches",
    "set_traits",
    "set_matches",
)
PLAIN, STATEMENT, UNSUPPORTED = range(3)
NETWORKS = 2
"""Trained apart. One is seldom sure of the same misreading as the other."""
TEMPERATURE = 1.2
"""Above 1, as the networks are too sure of themselves on tables that they have not seen."""
_SUSPICIOUS = 0.03
_STATEMENT_FORMULAS = 8
_WORTH_A_LONG_PASS, _ROWS_FOR_CERTAINTY = 0.2, 200_000
_FACTORS = np.array([*map(float, FACTORS), np.nan])


def read_by_network(case: Case) -> Readings:
    answer, evaluate, readings = case.once(parse_answer), case.once(evaluator_of), Readings()
    for window in windows(answer) if answer.filled else ():
        checkpoint()
        grid = Grid(answer, window, evaluate)
        given, states, tags = _encode(grid)
        if anchors := sorted([*window.figures, *_statements(window, tags, 0.5)]):
            given |= {name: values[None] for name, values in claim_features(grid, anchors).items()}
            given |= constants(len(grid.measures), len(grid.row_sets))
            temperature = TEMPERATURE * temperature_for("claims", case.thresholds)
            ranked = [rank(Stages(given, _point(n, words, given)), temperature) for n, words in enumerate(states)]
            readings.claims += _readings(grid, anchors, mixed(ranked), tags)
        readings.inventions += _inventions(window, tags[:, UNSUPPORTED])
        suspicious = np.flatnonzero(tags[:, UNSUPPORTED] > _SUSPICIOUS)
        readings.suspicious += [window.words[n].start for n in suspicious if n >= window.first_read]
    return readings


def find_statements(grid: Grid) -> list[int]:
    """The words that may claim something with no figure, for a judge to be asked about."""
    return _statements(grid.window, _encode(grid)[2], 0.2)


def _encode(grid: Grid) -> tuple[Features, list[Any], Values]:
    """The features as a batch of one, each network's states of the words, and the probabilities of the words' tags."""
    given = {name: values[None] for name, values in features_of(grid).items()}
    inputs = {name: given[name] for name in ENCODER_INPUTS}
    states, tags = zip(*(_graph(f"encoder-{n}").run(None, inputs) for n in range(NETWORKS)), strict=True)
    return given, list(states), softmax(np.concatenate(tags)).mean(0)


def _point(network: int, words: Any, given: Features) -> Features:
    pointers = _graph(f"pointers-{network}")
    outputs = pointers.run(None, {"words": words} | {name: given[name] for name in POINTER_INPUTS})
    return {output.name: values for output, values in zip(pointers.get_outputs(), outputs, strict=True)}


def _statements(window: Window, tags: Values, least: float) -> list[int]:
    read = range(window.first_read, len(window.words))
    return [n for n in read if tags[n, STATEMENT] > least and not window.words[n].figure]


def _readings(grid: Grid, anchors: list[int], ranked: Ranked, tags: Values) -> Iterator[Reading]:
    is_a_figure = np.array([grid.window.words[anchor].figure is not None for anchor in anchors])[ranked.claims]
    values = np.full(len(ranked.claims), np.nan)
    # A candidate that reads every cell of a long result must be likely enough to be worth the time.
    least = min(_WORTH_A_LONG_PASS, sum(len(table.rows) for table in grid.members) / _ROWS_FOR_CERTAINTY)
    is_computed = is_a_figure & (ranked.probabilities > least * template_traits()["reads_cells"][ranked.picks[:, 0]])
    values[is_computed] = grid.values(ranked.picks[is_computed])
    declared = declared_factors(grid, anchors)[ranked.claims, ranked.picks[:, 1]]
    factors: Values = np.where(ranked.factors == len(FACTORS), declared, _FACTORS[ranked.factors])
    factors *= ranked.signs
    for a, anchor in enumerate(anchors):
        word, own = grid.window.words[anchor], np.flatnonzero(ranked.claims == a)
        no_claim, cannot_tell, _ = ranked.ways_out[a].tolist()
        if word.figure:
            picks, probabilities = ranked.picks[own], ranked.probabilities[own]
            formulas, elsewhere = shortlist(grid, word.figure.figure, picks, values[own], factors[own], probabilities)
            yield Reading(word.figure, formulas, no_claim, cannot_tell, elsewhere, probability_wrong)
        else:
            best, is_one = (
                own[np.argsort(-ranked.probabilities[own])[:_STATEMENT_FORMULAS]],
                float(tags[anchor, STATEMENT]),
            )
            formulas = statement_formulas(
                map(grid.candidate, ranked.picks[best]), (ranked.probabilities[best] * is_one).tolist()
            )
            yield Reading(Statement(word.start, word.end), formulas, 1 - is_one, calibrate=probability_wrong)


def _inventions(window: Window, probabilities: Values) -> Iterator[tuple[Statement, float]]:
    """Runs of words that seem to tell of something beyond the rows."""
    words = window.words
    for is_inside, run in groupby(
        range(window.first_read, len(words)), key=lambda n: probabilities[n] > 0.3 and words[n].passage
    ):
        if is_inside and len(inside := list(run)) > 1:
            yield (
                Statement(words[inside[0]].start, words[inside[-1]].end),
                float(np.sort(probabilities[inside])[-3:].mean()),
            )


@cache
def _graph(name: str) -> Any:
    return session(files(specs).joinpath(f"reader/{name}.onnx").read_bytes(), threads=1)
