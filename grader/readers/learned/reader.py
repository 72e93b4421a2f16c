"""Reading an answer with the trained network. It needs no download, and asks no judge."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np

from groundrule.calibration import temperature_for
from groundrule.deadline import checkpoint
from groundrule.grader.candidates.grid import Grid, Picks, Values, template_traits
from groundrule.grader.candidates.shortlist import shortlist, statement_formulas
from groundrule.grader.candidates.units import FACTORS, is_on_another_scale
from groundrule.grader.candidates.windows import Window, windows
from groundrule.grader.check import Case
from groundrule.grader.claims.reading import Reading, Readings, Statement, evaluator_of
from groundrule.grader.parsing.answer import parse_answer
from groundrule.grader.parsing.precision import chance, interval
from groundrule.grader.readers.learned.features import Features, claim_features, constants, declared_factors
from groundrule.grader.readers.learned.matches import match_operands
from groundrule.grader.readers.learned.network import STATEMENT, UNSUPPORTED, encode, point
from groundrule.grader.readers.learned.ranking import LEAST_FOR_A_FIGURE, LEAST_FOR_A_STATEMENT, Ranked, rank
from groundrule.grader.readers.learned.stages import Stages
from groundrule.grader.readers.learned.trees import probability_wrong

TEMPERATURE = 1.3
"""Above 1, as the network is too sure of itself on tables that it has not seen."""
WINDOW_WORDS = 60
"""Nine in ten training answers are no longer, and far into a longer window the network misses inventions."""
_SUSPICIOUS = 0.03
_MAY_BE_A_STATEMENT = 0.2
_STATEMENT_FORMULAS = 8
_LEAST_TO_SETTLE = 1e-3
_WORTH_A_PASS, _WORTH_A_LONG_PASS, _ROWS_FOR_CERTAINTY = 5e-4, 0.2, 200_000
_FACTORS = np.array([*map(float, FACTORS), np.nan])


def read_by_network(case: Case) -> Readings:
    answer, evaluate, readings = case.once(parse_answer), case.once(evaluator_of), Readings()
    for window in windows(answer, WINDOW_WORDS) if answer.filled else ():
        checkpoint()
        grid = Grid(answer, window, evaluate)
        given, tags = encode(grid)
        if anchors := sorted([*window.figures, *_statements(window, tags)]):
            temperature = TEMPERATURE * temperature_for("claims", case.thresholds)
            readings.claims += _readings(grid, anchors, _rank_twice(grid, anchors, given, temperature), tags)
        readings.inventions += _inventions(window, tags[:, UNSUPPORTED])
        suspicious = np.flatnonzero(tags[:, UNSUPPORTED] > _SUSPICIOUS)
        readings.suspicious += [window.words[n].start for n in suspicious if n >= window.first_read]
    return readings


def find_statements(grid: Grid) -> list[int]:
    """The words that may claim something with no figure, for a judge to be asked about."""
    return _statements(grid.window, encode(grid)[1])


def _statements(window: Window, tags: Values) -> list[int]:
    read = range(window.first_read, len(window.words))
    return [n for n in read if tags[n, STATEMENT] > _MAY_BE_A_STATEMENT and not window.words[n].figure]


def _rank_twice(grid: Grid, anchors: list[int], given: Features, temperature: float) -> Ranked:
    """The first pass settles the figures that agree. The second reads each claim knowing what the others are about."""
    given |= {name: values[None] for name, values in claim_features(grid, anchors).items()}
    given |= constants(len(grid.measures), len(grid.row_sets))
    is_a_figure = given["is_a_figure"][0]
    if len(anchors) > 1 and is_a_figure.any():
        first = rank(Stages(given, point(given)), temperature, np.where(is_a_figure, _LEAST_TO_SETTLE, 1))
        match_operands(grid, _settled(grid, anchors, first), given["measure_matches"][0], given["set_matches"][0])
    least = np.where(is_a_figure, LEAST_FOR_A_FIGURE, LEAST_FOR_A_STATEMENT)
    return rank(Stages(given, point(given)), temperature, least)


def _settled(grid: Grid, anchors: list[int], ranked: Ranked) -> dict[int, Picks]:
    """For each figure, the likeliest candidate that gives its size, if that is likelier than a match by chance."""
    sizes, settled = np.abs(np.multiply(*_values(grid, anchors, ranked))), {}
    reads_results = grid.reads_results(ranked.picks)
    for a, anchor in enumerate(anchors):
        if placed := grid.window.words[anchor].figure:
            low, high = (float(end) for end in interval(placed.figure))
            low, high = (-high, -low) if placed.figure.value < 0 else (low, high)
            agreeing = ranked.probabilities * ((ranked.claims == a) & reads_results & (low <= sizes) & (sizes <= high))
            if agreeing.sum() > chance(placed.figure):
                settled[anchor] = ranked.picks[agreeing.argmax()]
    return settled


def _values(grid: Grid, anchors: list[int], ranked: Ranked) -> tuple[Values, Values]:
    """Of each candidate for a figure: its value, and the factor that gives that the figure's unit and sign."""
    is_a_figure = np.array([grid.window.words[anchor].figure is not None for anchor in anchors])[ranked.claims]
    values = np.full(len(ranked.claims), np.nan)
    # A candidate that reads every cell of a long result must be likely enough to be worth the time.
    rows = sum(len(table.rows) for table in grid.members)
    least = np.clip(rows / _ROWS_FOR_CERTAINTY, _WORTH_A_PASS, _WORTH_A_LONG_PASS)
    is_computed = is_a_figure & (ranked.probabilities > least * template_traits()["reads_cells"][ranked.picks[:, 0]])
    values[is_computed] = grid.values(ranked.picks[is_computed])
    declared = declared_factors(grid, anchors)[ranked.claims, ranked.picks[:, 1]]
    return values, np.where(ranked.factors == len(FACTORS), declared, _FACTORS[ranked.factors]) * ranked.signs


def _readings(grid: Grid, anchors: list[int], ranked: Ranked, tags: Values) -> Iterator[Reading]:
    values, factors = _values(grid, anchors, ranked)
    for a, anchor in enumerate(anchors):
        word, own = grid.window.words[anchor], np.flatnonzero(ranked.claims == a)
        no_claim, cannot_tell, _ = ranked.ways_out[a].tolist()
        reading = partial(Reading, calibrate=probability_wrong, signals=_signals(grid, anchor, tags))
        if word.figure and is_on_another_scale(word.figure.figure, [measure.column for measure in grid.measures]):
            yield reading(word.figure)
        elif word.figure:
            picks, probabilities = ranked.picks[own], ranked.probabilities[own]
            formulas, elsewhere = shortlist(grid, word.figure.figure, picks, values[own], factors[own], probabilities)
            yield reading(word.figure, formulas, no_claim, cannot_tell, elsewhere)
        else:
            best = own[np.argsort(-ranked.probabilities[own])[:_STATEMENT_FORMULAS]]
            is_one = float(tags[anchor, STATEMENT])
            formulas = statement_formulas(
                map(grid.candidate, ranked.picks[best]), (ranked.probabilities[best] * is_one).tolist()
            )
            yield reading(Statement(word.start, word.end), formulas, 1 - is_one)


def _signals(grid: Grid, anchor: int, tags: Values) -> dict[str, float]:
    """What the reader knows of a claim beside its formulas."""
    agreeing = grid.agreeing[anchor]
    return {
        "cells_agreeing": int(agreeing[:, grid.is_single].sum()),
        "totals_agreeing": int(agreeing[:, ~grid.is_single].sum()),
        "measures": len(grid.measures),
        "invented_beside": float(tags[max(anchor - 2, 0) : anchor + 3, UNSUPPORTED].mean()),
    }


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
