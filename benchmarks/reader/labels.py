"""From an answer with its gold formulas to what the network should point at.

Several candidates can mean the same as a gold formula, and any of them is right.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from benchmarks.reader.meaning import meaning_of, telling_operations
from groundrule import Grader
from groundrule.grader.candidates.grid import Grid
from groundrule.grader.candidates.templates import templates
from groundrule.grader.candidates.units import FACTORS
from groundrule.grader.candidates.windows import windows
from groundrule.grader.claims.reading import evaluator_of
from groundrule.grader.formulas.parser import parse
from groundrule.grader.formulas.tree import Apply, ColumnRef, Constant, FormulaError, Select, children, walk
from groundrule.grader.parsing.answer import parse_answer
from groundrule.grader.parsing.precision import interval
from groundrule.grader.readers.learned.features import claim_features, declared_factors, features_of
from groundrule.grader.readers.learned.matches import match_operands
from groundrule.grader.readers.learned.network import PLAIN, STATEMENT, UNSUPPORTED
from groundrule.grader.readers.learned.reader import WINDOW_WORDS
from groundrule.grader.readers.learned.stages import WAYS_OUT
from groundrule.text.words import FUNCTION_WORDS

IGNORED = -100
_MAX_GOLD = 24
_GRADER = Grader("none")


@dataclass
class Example:
    features: dict
    tags: np.ndarray
    gold: list = field(default_factory=list)
    """A claim, its template, measure, rows, second measure, second rows, factor and sign; several for one claim."""
    ways_out: list = field(default_factory=list)
    """A claim that no candidate means, and why."""


def examples_of(record, coverage: Counter):
    answer = _GRADER._case(record["answer"], record["results"], record["question"], record["asked_at"]).once(
        parse_answer
    )
    evaluate = answer.case.once(evaluator_of)
    for window in windows(answer, WINDOW_WORDS) if answer.filled else ():
        grid = Grid(answer, window, evaluate)
        tags, meanings = _mark(window, record["claims"], evaluate)
        anchors, settled = sorted(meanings), {}
        example = Example(features_of(grid) | claim_features(grid, anchors), tags)
        for a, word in enumerate(anchors):
            meaning, is_a_figure = meanings[word], window.words[word].figure is not None
            if not isinstance(meaning, str):
                gold = (_figure_gold if is_a_figure else _statement_gold)(grid, word, meaning, evaluate)
                coverage["figures" if is_a_figure else "statements", bool(gold)] += 1
                example.gold += [(a, *pick) for pick in gold[:_MAX_GOLD]]
                if is_a_figure and (of_cells := [pick[:5] for pick in gold if grid.reads_results(np.array(pick))]):
                    settled[word] = of_cells[0]
                meaning = None if gold else "unlisted"
            if meaning:
                example.ways_out.append((a, WAYS_OUT.index(meaning)))
        match_operands(grid, settled, example.features["measure_matches"], example.features["set_matches"])
        example.features["specificity"] = grid.specificity
        example.features = {n: v.astype(np.float16) if v.dtype.kind == "f" else v for n, v in example.features.items()}
        if anchors:
            yield example


def _mark(window, claims, evaluate):
    """Each word's tag, and for each word at which a claim stands, its formula or its way out."""
    words = window.words
    tags = np.array([IGNORED if n < window.first_read or word.figure else PLAIN for n, word in enumerate(words)])
    meanings = dict.fromkeys(window.figures, "no_claim")
    for claim in claims:
        inside = [
            n
            for n in range(window.first_read, len(words))
            if words[n].start < claim["end"] and claim["start"] < words[n].end
        ]
        figures, plain = [n for n in inside if words[n].figure], [n for n in inside if not words[n].figure]
        if claim["formula"] == "?":
            meanings |= dict.fromkeys(figures, "cannot_tell")
            tags[plain] = UNSUPPORTED if len(plain) > 1 or not figures else IGNORED
            continue
        formula = parse(claim["formula"])
        tags[plain] = IGNORED
        if not isinstance(evaluate(formula).items[0], bool):
            meanings |= dict.fromkeys(figures[:1], formula)
        elif plain:
            word = next((n for n in plain if words[n].key not in FUNCTION_WORDS and not words[n].mention), plain[0])
            tags[word], meanings[word] = STATEMENT, formula
        elif figures:
            is_a_rank = (
                isinstance(formula, Apply) and formula.operation == "==" and isinstance(formula.operands[1], Constant)
            )
            meanings[figures[0]] = formula.operands[0] if is_a_rank else "unlisted"
    return tags, meanings


def _picks(grid, word, formula, evaluate, is_a_statement, written):
    """Every candidate over the measures and rows that the formula reads."""
    nodes = list(walk(formula))
    columns = {evaluate.column(node) for node in nodes if isinstance(node, ColumnRef)}
    read = [
        evaluate(node)
        for node in nodes
        if isinstance(node, Select) or (node is formula and isinstance(node, ColumnRef))
    ]
    read += [
        evaluate(child)
        for node in nodes
        if isinstance(node, Apply)
        for child in children(node)
        if isinstance(child, ColumnRef)
    ]
    wanted = {
        (value.table, frozenset(value.rows) - (value.table.total_rows if len(value.rows) > 1 else set()))
        for value in read
        if value.table
    }
    wanted |= {
        (column.table, frozenset(rows))
        for node in nodes
        if isinstance(node, Apply) and node.operation == "count"
        for column, rows in evaluate(node).sources
    }
    for table in {table for table, _ in wanted}:
        singles = sorted(row for own, rows in wanted if own is table and len(rows) == 1 for row in rows)
        wanted |= {(table, frozenset(some)) for some in (singles, singles[:2], singles[-2:], singles[:-1], singles[1:])}
    counts = any(isinstance(node, Apply) and node.operation in ("count", "distinct") for node in nodes)
    tables = {column.table for column in columns}
    measures = [
        m
        for m, (table, column) in enumerate(grid.measures)
        if column in columns or (not column and ((counts and table in tables) or (not table and written)))
    ]
    sets = [
        s
        for s, row_set in enumerate(grid.row_sets)
        if (row_set.table, frozenset(row_set.rows)) in wanted or s in written
    ]
    operands = [(m, s) for m, s in product(measures, sets) if grid.table_of_measure[m] == grid.table_of_set[s]]
    picks = []
    for (t, template), (m, s) in product(enumerate(templates()), operands):
        is_written = grid.measures[m].table is None
        if template.is_a_statement != is_a_statement or (template.reads_cells and not grid.measures[m].column):
            continue
        if template.rows == ("many" if grid.is_single[s] else "one") or (
            is_written and template.second in ("none", "column")
        ):
            continue
        differs = (template.second in ("column", "both"), template.second in ("rows", "both"))
        picks += [(t, m, s, m2, s2) for m2, s2 in operands if (m2 != m, s2 != s) == differs]
    return picks


def _written_operands(grid, word, formula, evaluate):
    """The other figures that state a part of the formula, each with that part's exact value."""
    parts = {
        abs(number)
        for node in walk(formula)
        if node is not formula and len(numbers := evaluate(node).numbers) == 1
        for number in numbers
    }
    exact = {}
    for s, row_set in enumerate(grid.row_sets):
        if row_set.figure and word not in row_set.words:
            figure = row_set.figure.figure
            low, high = (figure.value,) * 2 if figure.is_bound else interval(figure)
            for part, factor in product(parts, {1, 100 if figure.kind == "percent" else 1, figure.scale}):
                if low <= part * factor <= high:
                    exact[s] = float(part * factor)
    return exact


def _figure_gold(grid, word, formula, evaluate):
    figure, value = grid.window.words[word].figure.figure, evaluate(formula)
    exact = _written_operands(grid, word, formula, evaluate)
    picks = np.array(_picks(grid, word, formula, evaluate, False, exact), np.intp).reshape(-1, 5)
    if isinstance(formula, Select | ColumnRef) and len(value.items) == 1:
        picks = picks[picks[:, 0] == 0]
    if not value.numbers or not len(picks):
        return []
    as_written, totals = grid.values(picks), grid.totals
    grid.totals = totals.copy()
    grid.totals[-1, list(exact)] = list(exact.values())
    exactly, grid.totals = grid.values(picks), totals
    declared = declared_factors(grid, [word])[0][picks[:, 1]]
    factors = np.column_stack(
        [np.tile([float(factor) for factor in FACTORS], (len(picks), 1)), np.where(declared == 1, np.nan, declared)]
    )
    low, high = (float(end) for end in interval(figure))
    slack, wanted = float(figure.step) / 2 * (value.numbers[0] != figure.value), abs(float(value.numbers[0]))
    with np.errstate(all="ignore"):
        digits = np.log10(np.abs(exactly[:, None] * factors) / wanted)
        is_same = (
            np.abs(digits - np.round(digits)) < 1e-6
            if wanted
            else (exactly == 0)[:, None] & (np.arange(factors.shape[1]) == 0)
        )
        said = as_written[:, None] * factors if figure.signed else np.abs(as_written[:, None] * factors)
        is_same &= (low - slack <= said) & (said <= high + slack)
        if figure.is_bound:  # Only the factor that brings it nearest.
            distance = np.where(
                is_same, np.abs(np.log((np.abs(said) + 1e-9) / (abs(float(figure.value)) + 1e-9))), np.inf
            )
            is_same &= distance <= distance.min() + 1e-9
    return [
        (*picks[n], k, int(as_written[n] < 0 and not figure.signed))
        for n, k in np.argwhere(is_same)
        if _is_cut(grid, picks[n], evaluate) == _is_cut_value(value)
    ]


def _is_cut(grid, pick, evaluate):
    try:
        return _is_cut_value(evaluate(grid.candidate(pick).formula()))
    except FormulaError:
        return None


def _is_cut_value(value):
    return value.caveat is not None and value.caveat.kind == "cut"


def _statement_gold(grid, word, formula, evaluate):
    written = (
        {s for s, row_set in enumerate(grid.row_sets) if row_set.figure}
        if any(isinstance(node, Constant) and node.value for node in walk(formula))
        else set()
    )
    gold, wanted, operations = [], meaning_of(formula, evaluate), telling_operations(formula)
    is_alike = [telling_operations(template.formula) == operations for template in templates()]
    for pick in _picks(grid, word, formula, evaluate, True, written):
        with suppress(FormulaError):
            if is_alike[pick[0]]:
                candidate = grid.candidate(np.array(pick)).formula()
                if meaning_of(candidate, evaluate) == wanted and all(evaluate(candidate).items):
                    gold.append((*pick, 0, 0))
    return gold
