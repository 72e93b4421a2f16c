"""The network's inputs: a grid of the request's words against each candidate function's slots.

A function has a row for itself, and then one for each parameter.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundrule.dispatcher.embedded import value_types
from groundrule.dispatcher.embedded.candidates import Candidates
from groundrule.dispatcher.embedded.encoding import Encoding, Slot
from groundrule.dispatcher.embedded.scoring import Features
from groundrule.dispatcher.embedded.value_types import Vectors
from groundrule.dispatcher.tools import Parameter, Tool
from groundrule.dispatcher.vocabulary import CUES, is_negation

Arrays = dict[str, NDArray[Any]]
Names = Mapping[str, Sequence[str]]
"""The order of the features of each table in `tables_of`."""

_MARKS = ",#@-:.?/+&'\""


def tables_of(found: Sequence[Candidates], routes: Sequence[Features]) -> dict[str, list[Features]]:
    """The features that go by name, so that one which the network never learned is ignored."""
    encoding = found[0].encoding
    return {
        "word_features": [_of_word(encoding, at) for at in range(len(encoding.words))],
        "slot_features": [_of_slot(each.tool, parameter) for each in found for parameter, _ in _rows(each)],
        "candidate_features": [candidate.features for each in found for candidate in each.all],
        "route_features": list(routes),
    }


def arrays_of(found: Sequence[Candidates]) -> Arrays:
    encoding = found[0].encoding
    rows = [(at, each, parameter, slot) for at, each in enumerate(found) for parameter, slot in _rows(each)]
    row_of = {(at, parameter): row for row, (at, _, parameter, _) in enumerate(rows)}
    places = [(row_of[at, c.parameter], c.run[0], c.run[1] - 1) for at, each in enumerate(found) for c in each.all]
    return {
        "words": np.hstack([encoding.vectors, encoding.middle, encoding.last, _types(encoding)])[None],
        "present": np.ones((1, len(encoding.words)), np.float32),
        "slots": np.array(
            [np.hstack([slot.vector, slot.name_vectors.mean(axis=0), np.sqrt(slot.types)]) for *_, slot in rows]
        ),
        "cells": np.array([_cells(each, parameter, slot) for _, each, parameter, slot in rows], np.float32),
        "slot_request": np.zeros(len(rows), np.int64),
        "slot_tool": np.array([at for at, *_ in rows]),
        "tool_row": np.array([row_of[at, None] for at in range(len(found))]),
        "places": np.array(places, np.int64).reshape(-1, 3),
    }


def as_table(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Vectors:
    """A feature that a row lacks is 0."""
    cells = chain.from_iterable(map(row.get, names, repeat(0)) for row in rows)
    return np.fromiter(cells, np.float32, len(rows) * len(names)).reshape(len(rows), len(names))


def _rows(found: Candidates) -> list[tuple[Parameter | None, Slot]]:
    return [(None, found.signature.function), *found.signature.slots.items()]


def _types(encoding: Encoding) -> Vectors:
    """Of each word, and of it with the next."""
    pairs = [encoding.short_runs.get((at, at + 2)) for at in range(len(encoding.words))]
    held = value_types.shipped().held_by
    paired = [0 * held(encoding.vector) if pair is None else held(pair) for pair in pairs]
    return np.asarray(np.sqrt(np.hstack([held(encoding.vectors), paired])))


def _of_word(encoding: Encoding, at: int) -> Features:
    words, text = encoding.words, encoding.request.text
    word, span = words[at], words[at].span
    before = text[words[at - 1].end if at else 0 : word.start]
    after = text[word.end : words[at + 1].start if at + 1 < len(words) else len(text)]
    return {
        f"kind {span.kind}": 1,
        f"measure {span.measure}": 1,
        f"bound {span.bound}": 1,
        f"dimension {span.unit and span.unit.dimension}": 1,
        f"negated {encoding.negations[at]}": 1,
        "like the next": 2 * float(encoding.vectors[at] @ encoding.vectors[at + 1]) if at + 1 < len(words) else 0,
        "with the next": 2 * float(encoding.middle[at] @ encoding.middle[at + 1]) if at + 1 < len(words) else 0,
        "ends with the next": 2 * float(encoding.last[at] @ encoding.last[at + 1]) if at + 1 < len(words) else 0,
        "as in context": 2 * float(encoding.vectors[at] @ encoding.last[at]),
        "period": span.period is not None,
        "size": min(math.log10(abs(span.numbers[0]) + 1), 9) / 2 if span.numbers else 0,
        "year": bool(span.numbers and 1900 <= span.numbers[0] <= 2100),
        "content": word.is_content,
        "name": word.is_name,
        "capital": text[word.start].isupper(),
        "capitals": text[word.start : word.end].isupper(),
        "cased request": not text.islower(),
        "digits": any(map(str.isdigit, word.key)),
        "letters": min(len(word.key), 16) / 8,
        "negation": is_negation(word.key),
        "first": at == 0,
        "last": at == len(words) - 1,
        "request words": math.log(len(words)) / 2,
        "joined before": bool(at and " " not in before),
        **{f"cue {name}": 1 for name in ("leads_first", "leads_last", "acting_verbs") if word.key in CUES[name]},
        **{f"{mark} before": 1 for mark in _MARKS if mark in before},
        **{f"{mark} after": 1 for mark in _MARKS if mark in after},
    }


def _of_slot(tool: Tool, parameter: Parameter | None) -> Features:
    if parameter is None:
        return {"function": 1, "writes": tool.writes, "asks": tool.verb in CUES["asking_verbs"]}
    kin = [each for each in tool.leaves if each.kind is parameter.kind]
    return {
        f"kind {'NUMBER' if parameter.is_numbered else parameter.kind.name}": 1,
        f"side {tool.side_of(parameter)}": 1,
        f"dimension {parameter.unit and parameter.unit.dimension}": 1,
        "required": parameter.required,
        "several": parameter.takes_several,
        "twin": parameter in tool.twins,
        "excludes": parameter.excludes,
        "year": parameter.is_year,
        "only of its kind": len(kin) == 1,
        "first of its kind": kin[0] is parameter,
        "parameters": math.log(min(len(tool.leaves), 16)) / 2,
    }


def _cells(found: Candidates, parameter: Parameter | None, slot: Slot) -> Vectors:
    """For each word, what it has to do with the slot. Cosines are doubled, to the size of the other features."""
    encoding = found.encoding
    side = found.tool.side_of(parameter) if parameter else None
    leads = [(key in CUES["leads_first"]) - (key in CUES["leads_last"]) for key in encoding.keys]
    terms = (slot.name_vectors, slot.description_vectors, slot.options, slot.vector[None])
    offered = np.zeros((len(_OFFERED) + 1, len(encoding.keys)))
    for each in (each for each in found.all if each.parameter is parameter):
        figures: list[list[float]] = [[1], *([each.features.get(name, 0)] for name in _OFFERED)]
        offered[:, slice(*each.run)] = np.maximum(offered[:, slice(*each.run)], figures)
    return np.array(
        [
            encoding.spelled(slot.name_terms),
            encoding.spelled(slot.description_terms),
            [key in slot.keys for key in encoding.keys],
            np.multiply(np.sign(encoding.negations), 1 if parameter and parameter.excludes else -1),
            np.multiply(leads, {"first": 1, "last": -1, None: 0}[side]),
            *slot.fits(encoding.vectors).T,
            *slot.fits(encoding.last).T[2:3],
            *(
                2 * (words @ each.T).max(axis=1, initial=0)
                for words in (encoding.vectors, encoding.last)
                for each in terms
            ),
            *offered,
        ],
        np.float32,
    ).T


_OFFERED = (
    "spelled",
    "partly spelled",
    "all described",
    "unit fits",
    "bound fits",
    "year fits",
    "fit 0",
    "fit 1",
    "fit 2",
)
"""Features of candidates that their words show to the other slots."""
