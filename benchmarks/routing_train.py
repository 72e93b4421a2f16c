"""Trains what the embedded judge fills a call with, and writes it into specs/routing/.

    python -m benchmarks.routing_train [--misses]

It takes about 20 minutes on one core. The requests are model-written. Each network leaves out a different
share of the APIs, and the confidence is fitted to what it makes of those. The figures printed are from them too, so
they are a single network's. `benchmarks/data/search-held-out.jsonl` is never trained on: score it for the whole judge.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.dispatcher import held_out
from benchmarks.dispatcher.examples import Example, examples_of
from benchmarks.dispatcher.export import as_onnx
from benchmarks.dispatcher.fit import fit, names_in, packed
from benchmarks.dispatcher.mood import fit_mood
from benchmarks.dispatcher.value_types import fit_value_types
from benchmarks.routing_cases import OUR_CASES, SEARCH_CASES, read_toolsets
from groundrule.judge import LocalJudge

SPECS = Path(__file__).parent.parent / "specs" / "routing"
NETWORKS = 4
FOLDS = 10


def save(name: str, content: object) -> None:
    (SPECS / f"{name}.json").write_text(json.dumps(content, indent=0) + "\n", "utf-8")


def train(apis: Sequence[Sequence[Example]]) -> list[held_out.Outcome]:
    examples = [each for api in apis for each in api]
    names = names_in(examples)
    rows = [(at % FOLDS, each, packed(each, names)) for at, api in enumerate(apis) for each in api]
    networks, outcomes = [], []
    for left_out in range(NETWORKS):
        networks.append(fit([inputs for fold, _, inputs in rows if fold != left_out], seed=left_out))
        outcomes += [held_out.outcome_of(networks[-1], *row) for fold, *row in rows if fold == left_out]
    confidence = held_out.fit_confidence(outcomes)
    (SPECS / "network.onnx").write_bytes(as_onnx(networks, rows[0][2]))
    save("features", names)
    save("confidence", confidence)
    save("mood", fit_mood(examples))
    held_out.report(outcomes, confidence)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--misses", action="store_true", help="list the left-out requests that come out wrong")
    options, models = parser.parse_args(), LocalJudge().models
    np.savez_compressed(SPECS / "value_types.npz", **fit_value_types(models))  # The networks' inputs are read with it.
    paths = sorted(SEARCH_CASES.iterdir())
    searches = [replace(toolset, file=SEARCH_CASES.name) for path in paths for toolset in read_toolsets(path)]
    outcomes = train([list(examples_of(toolset, models)) for toolset in [*searches, *read_toolsets(OUR_CASES)]])
    if options.misses:
        held_out.list_misses(outcomes)


if __name__ == "__main__":
    main()
