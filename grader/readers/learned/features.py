"""What the network is told of a window: its words, its measures, its sets of rows, and which words match which.

Whether a figure agrees with a cell is never an input for its own claim. It only helps to place the claims around it.
"""

import math
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from groundrule.grader.candidates.grid import Grid, template_traits
from groundrule.grader.candidates.operands import Measure, Origin, RowSet
from groundrule.grader.candidates.units import FACTORS, declared_factor
from groundrule.grader.candidates.windows import Word
from groundrule.grader.readers.learned.matches import (
    VALUE_MATCHES,
    measure_matches,
    row_matches,
    words_of_measure,
)
from groundrule.grader.readers.learned.vectors import Floats, phrase_vector, pieces_of, vectors_of
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Table
from groundrule.text.figures import Hedge, Kind, Link
from groundrule.text.words import FUNCTION_WORDS

Features = dict[str, NDArray[Any]]

POSITION_TRAITS = slice(len(get_args(Origin)) + 4, len(get_args(Origin)) + 11)
"""Those of a set that tell where its rows stand."""
_MAX_NAME_PIECES = 8
_STAND_INS = {"percent": "%", "money": "$", "multiple": "twice", "fraction": "half", "ordinal": "third"}
"""What the encoder reads in a figure's place."""
_SENTENCE_KINDS = ("prose", "heading", "item", "header", "cell", "question")
_FIGURE_TRAITS = (*get_args(Kind), *get_args(Hedge), *get_args(Link))
_ROLES = ("measure", "key", "date", "label", "money", "count", "rate")
_ADDITIVITIES = ("sum", "mean", "ratio")


def features_of(grid: Grid) -> Features:
    words = grid.window.words
    vectors = vectors_of(word.key for word in words)
    to_measures, to_rows = measure_matches(grid, vectors), row_matches(grid, vectors)
    known = grid.answer.known_words
    traits = _floats([_word_traits(word, known) for word in words])
    summaries = [matches[..., :-VALUE_MATCHES].max(1, initial=0) for matches in (to_measures, to_rows)]
    measure_vectors = np.stack([phrase_vector(words_of_measure(measure)) for measure in grid.measures])
    return {
        **grid.masks(),
        **_pieces(grid),
        "word_traits": np.concatenate([traits, *summaries], axis=1),
        "places": _places(words),
        "is_name": np.array([bool(word.mention and word.mention.firm) for word in words]),
        "measure_traits": _floats([_measure_traits(measure) for measure in grid.measures]),
        "measure_matches": to_measures,
        "name_matches": to_measures[..., :-VALUE_MATCHES],
        "set_traits": _floats([_set_traits(row_set) for row_set in grid.row_sets]),
        "set_matches": to_rows,
        "measure_pairs": _measure_pairs(grid, measure_vectors),
        "set_pairs": _set_pairs(grid),
        "standings": _standings(grid),
    }


def _floats(rows: Sequence[Sequence[Any]]) -> Floats:
    return np.array(rows, np.float32)


def _pieces(grid: Grid) -> Features:
    """What the encoder reads: the words, then the measures' names. Each piece has its word and its measure, or -1."""
    [opening], [separator], [comma] = map(pieces_of, ("[CLS]", "[SEP]", ","))
    read = [(opening, -1, -1)]
    for n, word in enumerate(grid.window.words):
        key = _STAND_INS.get(word.figure.figure.kind, "10") if word.figure else word.key
        read += [(piece, n, -1) for piece in pieces_of(key)]
    read.append((separator, -1, -1))
    for m, measure in enumerate(grid.measures):
        name = [piece for word in dict.fromkeys(words_of_measure(measure)) for piece in pieces_of(word)]
        read += [(piece, -1, m) for piece in (*name[:_MAX_NAME_PIECES], comma)]
    return dict(zip(("pieces", "word_of_piece", "measure_of_piece"), np.array(read, np.int64).T, strict=True))


def _word_traits(word: Word, known: frozenset[str]) -> list[Any]:
    passage, mention, figure = word.passage, word.mention, word.figure and word.figure.figure
    kind, token = passage.sentence.kind, passage.tokens[word.position]
    traits: list[Any] = [kind == each for each in _SENTENCE_KINDS]
    traits += [word.position == 0, token.is_word, token.text[0].isupper(), word.key[:1].isdigit()]
    traits += [word.key.isalpha() and word.key not in FUNCTION_WORDS and word.key[:5] not in known]
    traits += [word.key.endswith(ending) for ending in ("est", "er", "ed", "s")]
    traits += (
        [0] * 5
        if not mention
        else [
            1,
            mention.firm,
            bool(mention.date),
            mention.first == word.position,
            not (mention.columns or any(mention.rows.values())),
        ]
    )
    if not figure:
        return traits + [0] * (len(_FIGURE_TRAITS) + 9)
    own = (figure.kind, figure.hedge, figure.link)
    traits += [each in own for each in _FIGURE_TRAITS]
    scale = [figure.scale == 10**3, figure.scale == 10**6, figure.scale > 10**6, figure.scale < 1]
    return [
        *traits,
        *scale,
        figure.spelled,
        figure.signed,
        bool(figure.unit),
        figure.step < figure.scale,
        figure.maybe_year,
    ]


def _places(words: Sequence[Word]) -> NDArray[np.int64]:
    """For each word: its sentence, line, clause, table column and kind of sentence; the figures and the names before
    it, in all and in its sentence; the line that it stands under; and its position.
    """
    places: list[tuple[int, ...]] = []
    figures = names = sentence = first_figure = first_name = 0
    for word, before in zip(words, [None, *words], strict=False):
        passage = word.passage
        if before is None or before.passage is not passage:
            sentence, first_figure, first_name = sentence + 1, figures, names
        figures += word.figure is not None
        names += word.mention is not None and word.mention.first == word.position
        kind = _SENTENCE_KINDS.index(passage.sentence.kind)
        line = -1 if passage.sentence.kind == "question" else passage.sentence.line
        lead = passage.above[0].sentence.line if passage.above else -2
        clause = passage.clause(word.position).start
        places.append(
            (
                sentence,
                line,
                clause,
                passage.sentence.column,
                kind,
                figures,
                names,
                figures - first_figure,
                names - first_name,
                lead,
                len(places),
            )
        )
    return np.array(places, np.int64)


def _measure_traits(measure: Measure) -> list[Any]:
    table, column = measure
    traits: list[Any] = [table is None, table is not None and column is None]
    traits += _table_traits(table) if table else [0] * 9
    if column is None:
        return traits + [0] * (len(_ROLES) + len(_ADDITIVITIES) + 25)
    numbers = [float(number) for number in column.numbers] or [0.0]
    largest, measures = max(map(abs, numbers)), column.table.measures
    additivity = column.table.additivity[column.name]
    return [
        *traits,
        *(role in (column.role, column.kind) for role in _ROLES),
        *(additivity == each for each in _ADDITIVITIES),
        *(column.unit is not None, column.scale == 10**3, column.scale > 10**3, column.additive, column.whole_numbers),
        *(column.is_change, column.low_is_good, column.in_hundredths, column.heading_date is not None),
        *(largest <= 1, largest <= 100, min(numbers) < 0, math.log10(1 + largest) / 4, not column.numbers),
        *(len(set(numbers)) > 1 and numbers == sorted(numbers, reverse=way) for way in (True, False)),
        *(ending in column.words for ending in ("k", "m", "per", "percent")),
        *(measures[:1] == [column], measures[-1:] == [column], column.is_earlier),
        *(isinstance(next(iter(column.sample), None), str), len(column.distinct) < len(column.cells)),
    ]


def _table_traits(table: Table) -> list[Any]:
    places = table.timelines[0].place if table.timelines else {}
    newest_first = places.get(0, 0) > places.get(len(table.rows) - 1, 0)
    size = [len(table.rows) == 1, len(table.rows) == 2, math.log(len(table.rows)) / 3]
    return [
        *size,
        table.position > 0,
        table.capped,
        bool(places),
        newest_first,
        1 / max(1, len(table.measures)),
        table.result.earlier,
    ]


def _set_traits(row_set: RowSet) -> list[Any]:
    table, rows = row_set.table, row_set.rows
    traits: list[Any] = [origin in row_set.origins for origin in get_args(Origin)]
    if table is None:
        kind = row_set.figure and row_set.figure.figure.kind
        return [*traits, *[0] * 12, kind == "plain", kind == "money", kind == "percent"]
    timeline = table.timelines[0] if table.timelines else None
    when = [timeline.place.get(row, -1) for row in (rows[0], rows[-1])] if timeline else [-1]
    last = len(timeline.periods) - 1 if timeline else 0
    traits += [len(rows) == 1, len(rows) == 2, len(rows) / len(table.rows), math.log(len(table.rows)) / 3]
    traits += [rows[0] == 0, rows[0] == 1, rows[-1] == len(table.rows) - 1, rows[0] in table.total_rows]
    traits += [min(when) == 0, max(when) == last, max(when) == last - 1 >= 0]
    return [*traits, len(rows) == 1 and table.rows[rows[0]][0] in (0, "no", "No", "N"), 0, 0, 0]


def _measure_pairs(grid: Grid, vectors: Floats) -> Floats:
    """How a second measure stands to a first."""
    pairs = np.zeros((len(grid.measures), len(grid.measures), 10), np.float32)
    pairs[..., 0] = vectors @ vectors.T
    tables, columns = grid.table_of_measure, [measure.column for measure in grid.measures]
    pairs[..., 1] = tables[:, None] == tables
    for shift, trait in ((1, 2), (-1, 3)):
        pairs[..., trait] = np.eye(len(columns), k=shift) * pairs[..., 1]
    kinds = np.array([hash(_nature(column)) for column in columns])
    pairs[..., 4] = kinds[:, None] == kinds
    with np.errstate(all="ignore"):
        one, other = grid.totals[:, None], grid.totals[None]
        pairs[..., 5] = (one < other).any(-1) & ~(one > other).any(-1)
        pairs[..., 6] = pairs[..., 5].T
        sizes = np.log10(np.nansum(np.abs(grid.totals), 1) / np.isfinite(grid.totals).sum(1) + 1e-9)
        pairs[..., 7] = np.nan_to_num(np.exp(-2 * np.abs(sizes[:, None] - sizes)))
    years = np.array([(column and column.heading_date and column.heading_date.year) or np.nan for column in columns])
    pairs[..., 8] = years[:, None] - years == 1
    names = np.array([hash(column and column.name) for column in columns])
    pairs[..., 9] = names[:, None] == names
    return pairs


def _nature(column: Column | None) -> Any:
    return column and (column.role, column.kind, column.unit, column.whole_numbers)


def _set_pairs(grid: Grid) -> Floats:
    """How a second set of rows stands to a first."""
    sets = grid.row_sets
    pairs = np.zeros((len(sets), len(sets), 11), np.float32)
    for table, (span, members) in grid.members.items():
        shared, sizes = members @ members.T, members.sum(1)
        firsts = members.argmax(1)
        block, alike = pairs[span, span], sizes[:, None] == sizes
        block[..., 0], block[..., 1], block[..., 2] = shared == sizes[:, None], shared == 0, alike
        block[..., 3] = (shared == 0) & (sizes[:, None] + sizes == len(table.whole))
        block[..., 4], block[..., 5] = (alike & (firsts[:, None] - firsts == step) for step in (1, -1))
        keys = [column for column in table.columns if column.role != "measure"][:4]
        labels = np.array([[hash(str(column.cells[row])) for column in keys] for row in firsts])
        block[..., 6] = alike & ((labels[:, None] != labels).sum(-1) == 1)
        if table.timelines:
            when = np.array([table.timelines[0].place.get(row, 0) for row in firsts])
            block[..., 7], block[..., 8] = alike & (when[:, None] - when == 1), when[:, None] > when
    written = np.array([row_set.table is None for row_set in sets])
    pairs[..., 9], pairs[..., 10] = (np.eye(len(sets), k=step) * np.outer(written, written) for step in (1, -1))
    return pairs


def _standings(grid: Grid) -> Floats:
    """For each measure, where each set of rows stands in it."""
    standings = np.zeros((*grid.totals.shape, 6), np.float32)
    singles = np.array([len(row_set.rows) == 1 for row_set in grid.row_sets])
    values = np.where(singles, grid.totals, np.nan)
    above, below = (values[:, None] > values[..., None]).sum(-1), (values[:, None] < values[..., None]).sum(-1)
    is_known = np.isfinite(values)
    standings[..., 0], standings[..., 1], standings[..., 2] = (
        is_known & at for at in (above == 0, above == 1, below == 0)
    )
    standings[..., 3] = np.isfinite(grid.totals)
    for s, row_set in enumerate(grid.row_sets):
        if row_set.tested:
            standings[:, s, 4] = [measure.column in row_set.tested for measure in grid.measures]
    standings[..., 5] = values == 0
    return standings


def claim_features(grid: Grid, anchors: Sequence[int]) -> Features:
    """Of the words at which claims stand."""
    return {
        "anchors": np.array(anchors, np.int64),
        "is_a_figure": np.array([grid.window.words[word].figure is not None for word in anchors], bool),
        "declares": declared_factors(grid, anchors) != 1,
    }


def declared_factors(grid: Grid, anchors: Sequence[int]) -> NDArray[np.float64]:
    factors = np.ones((len(anchors), len(grid.measures)))
    for a, word in enumerate(anchors):
        if placed := grid.window.words[word].figure:
            factors[a] = [float(declared_factor(measure.column, placed.figure)) for measure in grid.measures]
    return factors


def constants(measures: int, row_sets: int) -> Features:
    """The same for every window of a batch."""
    numbers = {
        "measure_numbers": np.arange(measures),
        "set_numbers": np.arange(row_sets),
        "is_negative": np.arange(2) == 1,
    }
    return template_traits() | numbers | {"is_declared": np.arange(len(FACTORS) + 1) == len(FACTORS)}
