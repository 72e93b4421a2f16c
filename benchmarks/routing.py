"""The dispatcher beside semantic-router on the same encoder, and among 1,000 tools beside 15.

    python -m benchmarks.routing [FILE ...]

Each FILE is JSON Lines, as `benchmarks/data/routing.jsonl` is. The embedded judge's weights were fitted on that file,
so its accuracy there flatters it: `benchmarks.routing_fit` gives the held-out figures.
The peer fills no arguments, so only toolsets that have examples and no parameters are used.
Times are CPU time, taken turn about on each request, with the models' memory of earlier inputs cleared.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice, product
from pathlib import Path
from statistics import mean, median
from typing import Any

from semantic_router import IndexedRouter, Route
from semantic_router.encoders import DenseEncoder

from benchmarks.routing_cases import OUR_CASES, Toolset, read_toolsets
from groundrule import Dispatcher
from groundrule.judge import LocalJudge

FEW, MANY = 15, 1_000
PEER_THRESHOLDS = (None, 0.3, 0.4, 0.5)
"""None is the package's default, and never refuses."""
VERBS = "create delete list archive export approve inspect rename duplicate assign"
OWNERS = "warehouse vineyard airport foundry museum quarry shipyard orchard observatory brewery"
THINGS = "permit sensor shift contract sample vehicle supplier blueprint audit shipment"

Schema = dict[str, Any]
Router = Callable[[str], str | None]
Laps = defaultdict[str, list[tuple[bool, float]]]

judge = LocalJudge()


class SameEncoder(DenseEncoder):
    def __call__(self, docs: list[str]) -> list[list[float]]:
        return judge.models.embed(docs).tolist()

    async def acall(self, docs: list[str]) -> list[list[float]]:
        return self(docs)


def ours(tools: Sequence[Schema]) -> Router:
    dispatcher = Dispatcher.from_schemas(tools, judge=judge)
    dispatcher.warm()
    return lambda request: dispatcher(request).name


def peer(tools: Sequence[Schema], threshold: float | None) -> Router:
    routes = [Route(name=tool["name"], utterances=[tool["description"], *tool["examples"]]) for tool in tools]
    router = IndexedRouter(SameEncoder(name="shared"), routes, confidence_threshold=threshold)
    return lambda request: router(request).name


def made_up_tools() -> Iterable[Schema]:
    """Padding that serves none of the requests."""
    for verb, owner, thing in product(VERBS.split(), OWNERS.split(), THINGS.split()):
        yield {"name": f"{verb}_{owner}_{thing}", "description": f"{verb.title()} a {thing} of the {owner}."}


def padded(toolset: Toolset, count: int) -> list[Schema]:
    return list(islice(chain(toolset.tools, made_up_tools()), count))


def race(routers: Mapping[str, Router], toolset: Toolset, laps: Laps) -> None:
    for (request, expect), (label, router) in product(toolset.requests, routers.items()):
        judge.models.forget()
        started = time.process_time()
        name = router(request)
        laps[label].append((name == expect["name"], 1000 * (time.process_time() - started)))


def show(title: str, laps: Laps) -> None:
    """The ratio is to the first row's median."""
    print(f"\n{title:<40}{'right %':>9}{'median ms':>11}{'mean ms':>9}{'ratio':>7}")
    first = median(ms for _, ms in next(iter(laps.values())))
    for label, each in laps.items():
        right, times = zip(*each, strict=True)
        print(f"{label:<40}{100 * mean(right):9.1f}{median(times):11.1f}{mean(times):9.1f}{median(times) / first:7.2f}")


def compare(path: Path) -> None:
    toolsets = [
        toolset
        for toolset in read_toolsets(path)
        if toolset.has_examples and not any(tool["parameters"].get("properties") for tool in toolset.tools)
    ]
    if not toolsets:
        raise SystemExit(f"{path} has no toolset with examples and without parameters.")
    against_peer: Laps = defaultdict(list)
    for toolset in toolsets:
        tools = toolset.with_examples(None)
        peers = {f"semantic-router, threshold {at}": peer(tools, at) for at in PEER_THRESHOLDS}
        race(peers | {"groundrule": ours(tools)}, toolset, against_peer)
    show(f"{path.stem}: {len(against_peer['groundrule'])} requests", against_peer)
    by_size: Laps = defaultdict(list)
    for toolset in sorted(toolsets, key=lambda toolset: abs(FEW - len(toolset.tools)))[:2]:
        race({f"groundrule, {count:,} tools": ours(padded(toolset, count)) for count in (FEW, MANY)}, toolset, by_size)
    show(f"{path.stem}: {len(next(iter(by_size.values())))} requests", by_size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=[OUR_CASES])
    for path in parser.parse_args().files:
        compare(path)


if __name__ == "__main__":
    main()
