"""Trains the built-in reader from the answers in benchmarks/data/, and writes it to specs/reader/.

python -m benchmarks.reader [words] [network] [trees]
"""

import gzip
import json
import sys
from collections import Counter
from pathlib import Path
from zlib import crc32

import groundrule.specs
from groundrule.grader.readers.learned.reader import NETWORKS

DATA = Path(__file__).parents[1] / "data"
FOLDER = Path(groundrule.specs.__file__).resolve().parent / "reader"
EPOCHS = 11
_HELD_OUT_ONE_IN = 28


def records(name):
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def words():
    from benchmarks.reader.word_vectors import write_word_vectors

    write_word_vectors(FOLDER / "words.npz")


def network():
    from benchmarks.reader.export import export
    from benchmarks.reader.labels import examples_of
    from benchmarks.reader.train import fit

    coverage, sides = Counter(), {True: [], False: []}
    for record in records("formulas"):
        table = record["source"] or record["id"].rpartition("-")[0]
        sides[crc32(table.encode()) % _HELD_OUT_ONE_IN == 0] += examples_of(record, coverage)
    for kind in ("figures", "statements"):
        covered, missed = coverage[kind, True], coverage[kind, False]
        print(f"The candidates cover {covered / (covered + missed):.1%} of {covered + missed:,} {kind}.")
    for number in range(NETWORKS):
        export(fit(sides[False], sides[True], EPOCHS, seed=number), sides[False][0], FOLDER, number)


def trees():
    from benchmarks.reader.trees import claims_of, fit_trees, write_trees

    claims = [claim for record in records("calibration") for claim in claims_of(record) if claim[1] is not None]
    write_trees(*fit_trees(*zip(*claims, strict=True)), FOLDER / "trees.json")


STEPS = {step.__name__: step for step in (words, network, trees)}

if __name__ == "__main__":
    for name in sys.argv[1:] or STEPS:
        STEPS[name]()
