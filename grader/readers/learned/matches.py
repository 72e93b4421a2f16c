"""How well each word of a window matches each measure and each set of rows, in several ways at once."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundrule.grader.candidates.grid import Grid, Picks
from groundrule.grader.candidates.operands import Measure
from groundrule.grader.candidates.windows import Word
from groundrule.grader.readers.learned.vectors import Floats, phrase_vector, vectors_of
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Table
from groundrule.text.figures import find_figures
from groundrule.text.units import UNITS
from groundrule.text.words import FUNCTION_WORDS, abbreviates, identifier_words, stem

VALUE_MATCHES = 5
"""The last matches of each kind tell of a figure's value, and must not reach its own claim."""
_MAX_LABELS = 80
_MAX_LABEL_WORDS = 10
_UNRELATED = 0.2
"""The cosine below which two words have nothing to do with each other."""


def words_of_measure(measure: Measure) -> tuple[str, ...]:
    table, column = measure
    if column:
        return tuple(word for phrase, _ in column.phrases for word in phrase)[:12]
    return tuple(table.nouns[:12]) if table else ()


def measure_matches(grid: Grid, vectors: Floats) -> Floats:
    words, measures = grid.window.words, grid.measures
    matches = np.zeros((len(words), len(measures), 10 + VALUE_MATCHES), np.float32)
    place = {measure.column: m for m, measure in enumerate(measures) if measure.column}
    by_stem: dict[str, list[tuple[int, int, float]]] = {}
    for m, measure in enumerate(measures):
        own = measure.column.phrases[0][0] if measure.column else words_of_measure(measure)
        for name in dict.fromkeys(words_of_measure(measure)):
            by_stem.setdefault(stem(name), []).append((m, 0 if name in own else 1, 1 / max(1, len(own))))
        if related := words_of_measure(measure):
            matches[:, m, 4] = _likeness(vectors, vectors_of(related)).max(1)
    matches[..., 5] = _likeness(vectors, np.stack([phrase_vector(words_of_measure(measure)) for measure in measures]))
    for t, word in enumerate(words):
        if word.key and word.key not in FUNCTION_WORDS:
            found = by_stem.get(stem(word.key), ())
            for m, way, share in found:
                matches[t, m, way], matches[t, m, 2] = 1, share / len(found)
            for column, score in grid.answer.vocabulary.scores([word.key]).items():
                if column in place:
                    matches[t, place[column], 3] = score
        _match_units_and_names(word, measures, matches[t])
    matches[..., 4:6] *= _is_content(words)[:, None, None]
    agreeing = grid.agreeing
    matches[..., 10] = agreeing[..., grid.is_single].any(-1)
    matches[..., 11] = matches[..., 10] * grid.specificity[:, None]
    matches[..., 12] = agreeing[..., ~grid.is_single].any(-1) * grid.specificity[:, None]
    return matches


def _match_units_and_names(word: Word, measures: list[Measure], matches: Floats) -> None:
    unit, mention = UNITS.get(word.key), word.mention
    tables = {rows.table for rows in mention.rows.values() if rows} if mention else ()
    for m, (table, column) in enumerate(measures) if unit or mention else ():
        matches[m, 6] = bool(unit and column and column.unit and column.unit.dimension == unit.dimension)
        matches[m, 7] = table in tables
        matches[m, 8] = bool(mention and column in mention.columns)
        matches[m, 9] = bool(unit and column and column.unit is unit)


def row_matches(grid: Grid, vectors: Floats) -> Floats:
    words = grid.window.words
    matches = np.zeros((len(words), len(grid.row_sets), 10 + VALUE_MATCHES), np.float32)
    for table, (span, members) in grid.members.items():
        sizes, of_table = members.sum(1), matches[:, span]
        for t, word in enumerate(words):
            for rows in word.mention.rows.values() if word.mention else ():
                if rows.table is table and rows and word.mention:
                    shared = members[:, list(rows.indexes)].sum(1)
                    weight = 1 if word.mention.firm else 0.6
                    is_inside, covers = shared == sizes, shared == len(rows)
                    found = np.stack([is_inside & covers, is_inside, covers, shared == 0], 1) * weight
                    of_table[t, :, :4] = np.maximum(of_table[t, :, :4], found)
        _match_labels(table, members, words, vectors, of_table)
    for s, row_set in enumerate(grid.row_sets):
        if made_from := list(row_set.words):
            matches[made_from, s, 4] = 1
            matches[made_from, s, 5] = 1 / len(made_from)
    # That a figure gave rise to a set tells of its value.
    is_figure = np.array([word.figure is not None for word in words])
    matches[is_figure, :, 10], matches[is_figure, :, 4:6] = matches[is_figure, :, 4], 0
    agreeing = grid.agreeing.any(1)
    matches[..., 11] = agreeing * grid.specificity[:, None]
    matches[..., 12] = agreeing / np.maximum(agreeing.sum(1, keepdims=True), 1)
    return matches


def match_operands(grid: Grid, settled: Mapping[int, Picks], to_measures: Floats, to_rows: Floats) -> None:
    """Fills in the last two matches: what each settled figure was worked out from, which places the claims around it.

    They do not say which operand is the subject, or the figure in "rose 5%" would excuse a fall.
    """
    for word, (_, measure, rows, second_measure, second_rows) in settled.items():
        to_measures[word, [measure, second_measure], -2] = 1
        to_measures[word, measure, -1] = measure == second_measure
        operands = [grid.row_sets[rows], grid.row_sets[second_rows]]
        for table, (span, members) in grid.members.items():
            read = [one for one in operands if one.table is table]
            if own := {row for one in [one for one in read if "whole" not in one.origins] or read for row in one.rows}:
                shared = members[:, list(own)].sum(1)
                is_inside = shared == members.sum(1)
                to_rows[word, span, -2:] = np.stack([is_inside / len(own) ** 0.5, is_inside & (shared == len(own))], 1)


def _match_labels(table: Table, members: Floats, words: list[Word], vectors: Floats, matches: Floats) -> None:
    """Words that are only like a label, and figures that stand in one, as a key or the edge of a band does."""
    shown = np.flatnonzero(members[members.sum(1) == 1].any(0)).tolist()
    keys = [column for column in table.columns if column.role != "measure" and len(column.distinct) > 1]
    labels = list(islice({(c, str(c.cells[row])): row for c in keys for row in shown}.items(), _MAX_LABELS))
    if not labels:
        return
    alike = np.zeros((len(words), len(labels), 4), np.float32)
    inside = np.zeros((len(labels), len(members)), np.float32)
    by_initial: dict[str, list[tuple[int, str]]] = {}
    by_number: dict[Any, list[int]] = {}
    lengths = np.ones(len(labels), np.float32)
    for n, ((column, text), row) in enumerate(labels):
        inside[n] = members[
            :, column.rows_by_cell.get(column.cells[row] if _is_plain(column, row) else text, [row])
        ].sum(1) == members.sum(1)
        parts = _label_words(column, text)
        lengths[n] = max(1, sum(part not in FUNCTION_WORDS for part in parts))
        for part in parts:
            by_initial.setdefault(part[0], []).append((n, part))
        if parts and column.role != "date":
            alike[:, n, 0] = _likeness(vectors, vectors_of(parts)).max(1)
        for figure in find_figures(text[:40], skip=()) if column.role != "date" or column.date_part else ():
            by_number.setdefault(abs(figure.value), []).append(n)
    alike[..., 0] *= _is_content(words)[:, None]
    for t, word in enumerate(words):
        if word.figure:
            alike[t, by_number.get(word.figure.figure.value, []), 2] = 1
        elif word.key not in FUNCTION_WORDS:
            for n, part in by_initial.get(word.key[0], ()):
                alike[t, n, 1] = max(alike[t, n, 1], _spelling_likeness(part, word.key))
    alike[..., 3] = alike[..., 1] / lengths
    for way in range(4):
        if (some := np.flatnonzero(alike[..., way].any(1))).size:
            matches[some, :, 6 + way] = (alike[some, :, way, None] * inside).max(1)


def _is_plain(column: Column, row: int) -> bool:
    return type(column.cells[row]).__hash__ is not None


def _label_words(column: Column, text: str) -> list[str]:
    """A yes or a no goes by the name of its column too."""
    is_a_flag = text.lower() in ("true", "false", "yes", "no", "0", "1") and len(column.distinct) <= 3
    return (identifier_words(text) + (column.phrases[0][0] if is_a_flag else []))[:_MAX_LABEL_WORDS]


def _spelling_likeness(label: str, word: str) -> float:
    if stem(label) == stem(word):
        return 1.0
    if abbreviates(label, word) or (len(label) > 3 and label[:4] == word[:4]):
        return 0.7
    return 0.3 if len(label) <= 2 and word.startswith(label) else 0.0


def _likeness(vectors: Floats, others: Floats) -> Floats:
    return np.asarray(np.maximum(vectors @ others.T - _UNRELATED, 0) / (1 - _UNRELATED), np.float32)


def _is_content(words: list[Word]) -> NDArray[np.bool_]:
    return np.array([word.key not in FUNCTION_WORDS for word in words])
