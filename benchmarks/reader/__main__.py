"""Trains the built-in reader from the answers in benchmarks/data/, and writes it to specs/reader/.

python -m benchmarks.reader [words] [network] [trees]
"""

import gzip
import json
import sys
from collections import Counter
from pathlib import Path
from random import Random
from zlib import crc32

import groundrule.specs

DATA = Path(__file__).parents[1] / "data"
FOLDER = Path(groundrule.specs.__file__).resolve().parent / "reader"
EPOCHS = 5
_HELD_OUT_ONE_IN = 28


def records(name):
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def words():
    from benchmarks.reader.base import write_vocabulary

    write_vocabulary(FOLDER / "words.npz")


def is_held_out(record):
    table = record["source"] or record["id"].rpartition("-")[0]
    return crc32(table.encode()) % _HELD_OUT_ONE_IN == 0


def network():
    from benchmarks.reader.export import export
    from benchmarks.reader.labels import examples_of
    from benchmarks.reader.spoiling import spoiled
    from benchmarks.reader.train import fit

    coverage, answers = Counter(), records("formulas")
    learned, held_out = ([record for record in answers if is_held_out(record) == side] for side in (False, True))
    examples = [example for record in learned for example in examples_of(record, coverage)]
    examples += [example for record in spoiled(learned, Random(0)) for example in examples_of(record, Counter())]
    for kind in ("figures", "statements"):
        covered, missed = coverage[kind, True], coverage[kind, False]
        print(f"The candidates cover {covered / (covered + missed):.1%} of {covered + missed:,} {kind}.")
    unseen = [example for record in held_out for example in examples_of(record, Counter())]
    export(fit(examples, unseen, EPOCHS), examples[0], FOLDER)


def trees():
    from benchmarks.reader.planting import with_errors
    from benchmarks.reader.trees import accusations, case_of, fit_trees, labelled, write_trees

    answers = records("calibration")
    answers += [planted for record in answers if record["labels"]["ok"] for planted in with_errors(record)]
    claims = [claim for record in answers for claim in labelled(accusations(case_of(record)), record["labels"])]
    write_trees(*fit_trees(*zip(*claims, strict=True)), FOLDER / "trees.json")


STEPS = {step.__name__: step for step in (words, network, trees)}

if __name__ == "__main__":
    for name in sys.argv[1:] or STEPS:
        STEPS[name]()
