"""The cache beside a cosine-threshold cache: how often each is right, and what each costs.

    python -m benchmarks.cache [FILE ...] [--entries 10000 100000]

Each FILE is JSON Lines, as `benchmarks/data/analytics.jsonl` is. The embedded judge's weights were fitted on the other
such files in that folder, so those flatter it: `benchmarks.cache_weights` gives the held-out figures.
Times are medians of CPU time, with the models' memory of earlier inputs cleared.
"""

import argparse
import json
import random
import sys
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from groundrule import SemanticCache
from groundrule.cache.index import WIDTH, Indexes, Probe, packed
from groundrule.cache.reading import terms_of
from groundrule.judge import LocalJudge, LocalModels

DATA = Path(__file__).parent / "data"
THRESHOLDS = (0.8, 0.9)
Record = dict[str, Any]


class CosineCache:
    """The usual design: replay the nearest stored question if it is near enough."""

    def __init__(self, models: LocalModels, threshold: float) -> None:
        self._models, self._threshold = models, threshold
        self._vectors: defaultdict[str, np.ndarray] = defaultdict(lambda: np.empty((0, WIDTH), np.float32))
        self._answers: defaultdict[str, list[str]] = defaultdict(list)

    def put(self, question: str, answer: str, scope: str) -> None:
        self._vectors[scope] = np.vstack([self._vectors[scope], self._models.embed([question])])
        self._answers[scope].append(answer)

    def get(self, question: str, scope: str) -> str | None:
        cosines = self._vectors[scope] @ self._models.embed([question])[0]
        return self._answers[scope][cosines.argmax()] if cosines.max(initial=-1) >= self._threshold else None


def read_records(path: Path) -> tuple[list[Record], list[Record]]:
    """A labelled file's stores, and its lookups."""
    records = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    return [r for r in records if r["op"] == "store"], [r for r in records if r["op"] == "lookup"]


def timed(function: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Any, float]:
    started = time.process_time()
    return function(*args, **kwargs), 1000 * (time.process_time() - started)


def median_ms(function: Callable[[Any], Any], inputs: Iterable[Any]) -> float:
    return median(timed(function, value)[1] for value in inputs)


def compare(path: Path, judge: LocalJudge) -> None:
    stores, lookups = read_records(path)
    caches = {f"cosine >= {threshold}": CosineCache(judge.models, threshold) for threshold in THRESHOLDS}
    print(f"{f'{path.stem}, {len(lookups)} lookups':28} hit %  false %  median ms   ratio  90th percentile ms")
    baseline = None
    for name, cache in (caches | {"groundrule": SemanticCache(judge)}).items():
        judge.models.forget()
        for record in stores:
            cache.put(record["question"], record["key"], scope=record["scope"])
        hits, laps = zip(*(timed(cache.get, r["question"], scope=r["scope"]) for r in lookups), strict=True)
        replays = [getattr(hit, "answer", hit) in r["expect"] for hit, r in zip(hits, lookups, strict=True) if hit]
        hit = 100 * replays.count(True) / sum(bool(record["expect"]) for record in lookups)
        false = 100 * replays.count(False) / len(lookups)
        lap, slow = np.percentile(laps, [50, 90])
        baseline = baseline or lap
        print(f"  {name:26} {hit:5.1f} {false:8.1f} {lap:10.1f} {lap / baseline:6.1f}x {slow:19.1f}")
    # Most near misses stop at a guard, so the median above understates a lookup that reaches the judge.
    judged = [lap for lap, r in zip(laps, lookups, strict=True) if cache.explain(r["question"], scope=r["scope"]).pick]
    print(f"  {f'of which {len(judged)} were judged':41} {median(judged):10.1f} {median(judged) / baseline:6.1f}x")


def scale(size: int, questions: list[str]) -> None:
    """One scope of `size` entries. Their vectors are random, since a scan costs the same whatever they hold."""
    vectors = np.random.default_rng(0).normal(0, WIDTH**-0.5, (size, WIDTH)).astype(np.float32)
    cache = SemanticCache("none", max_entries=size + 1)
    [model] = cache.store.fetch([cache.put(questions[0], "answer")])
    probes = [Probe(terms_of(question), packed(vectors[0]), None, 0) for question in questions[:21]]
    worded = cycle([(question, terms_of(question)) for question in random.Random(0).sample(questions, 300)])

    tracemalloc.start()
    for number, (question, terms) in enumerate(islice(worded, size)):
        text = {"question": f"{question} {number}", "terms": f"{number} {terms}", "payload": f"[{number},null]"}
        cache.store.put(replace(model, id=f"{number:032x}", vector=packed(vectors[number]), **text))
    indexes = Indexes(cache.store)
    indexes.shortlist(model.partition, probes[0])
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()

    same = median_ms(cache.get, [questions[0]] * 1001)
    shortlist = median_ms(lambda probe: indexes.shortlist(model.partition, probe), probes)
    cosine = median_ms(lambda vector: np.einsum("ij,j", vectors, vector).argmax(), vectors[:21])
    print(f"{size:9,} {same:16.3f} {shortlist:13.1f} {shortlist / cosine:16.1f}x {megabytes:19.0f}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=[DATA / "analytics.jsonl"])
    parser.add_argument("--entries", nargs="*", type=int, default=[10_000, 100_000])
    options = parser.parse_args(arguments or [])
    judge = LocalJudge()
    judge.warm()
    for path in options.files:
        compare(path, judge)
    questions = [record["question"] for record in read_records(DATA / "phrasings.jsonl")[1]]
    print("\n  entries  same wording ms  shortlist ms  to a cosine scan  store and index MB")
    for size in options.entries:
        scale(size, questions)


if __name__ == "__main__":
    main(sys.argv[1:])
