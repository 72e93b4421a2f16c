"""What the ASGI layer and the service cost, on loopback, each server in a process of its own.

python -m benchmarks.service [RECORDS.jsonl]
"""

import asyncio
import itertools
import json
import logging
import multiprocessing
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
import uvicorn
from fastapi import FastAPI

from groundrule import Grader, GroundruleMiddleware, Pipeline, SemanticCache
from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.grader import CHECKS
from groundrule.judge import Noul
from groundrule.middleware.service import ServiceSettings, create_app
from groundrule.middleware.service.server import listen

RECORDS = Path(__file__).parent / "data" / "chat-answers.jsonl"
AT_ONCE = 50
SOAK = 10_000
DEADLINE = 2.0

QUESTION = json.dumps({"question": "How many crates were shipped?"}).encode()
ANSWER = {
    "answer": "The depots shipped 2,000 crates in all.",
    "results": {"columns": ["depot", "crates"], "rows": [["Alder", 1200], ["Birch", 800]]},
}


class HangingJudge:
    name, family = "hanging", "jev"

    def ask(self, state, questions):
        time.sleep(3600)

    async def aask(self, state, questions):
        await asyncio.sleep(3600)


def host():
    """One handler: bare, behind the layer with no checks to run, and behind a judge that never answers."""
    app = FastAPI()

    @app.post("/{path}")
    async def answer():
        return ANSWER

    def asks_the_judge(case):
        return Inquiry(lambda answers: Outcome(), {"probe": Noul("Is anyone there?")})

    hanging = Pipeline(grader=Grader(HangingJudge(), checks=[*CHECKS, asks_the_judge]), deadline=DEADLINE)
    layers = {
        "/bare": app,
        "/layer": GroundruleMiddleware(app, paths="/*", pipeline=Pipeline(grader=Grader("none", checks=()))),
        "/graded": GroundruleMiddleware(app, paths="/*", pipeline=Pipeline("none")),
        "/hanging": GroundruleMiddleware(app, paths="/*", pipeline=hanging),
    }

    async def choose(scope, receive, send):
        await layers[scope.get("path", "/bare")](scope, receive, send)

    return choose


def service():
    return create_app(Pipeline("none", cache=SemanticCache("none")), ServiceSettings())


def _serve(make_app: Callable, listener) -> None:
    logging.getLogger("groundrule").setLevel(logging.ERROR)
    uvicorn.Server(uvicorn.Config(make_app(), log_level="error", ws="none", timeout_keep_alive=600)).run([listener])


@contextmanager
def serving(make_app: Callable) -> Iterator[tuple[int, psutil.Process]]:
    with listen("127.0.0.1", 0, ServiceSettings()) as listener:
        server = multiprocessing.get_context("spawn").Process(target=_serve, args=(make_app, listener), daemon=True)
        server.start()
        try:
            yield listener.getsockname()[1], psutil.Process(server.pid)
        finally:
            server.kill()
            server.join()


async def _post_all(port: int, requests: Iterable[tuple[str, bytes]], at_once: int) -> list[tuple[str, str, float]]:
    """Each request's path, its status and verdict header, and its seconds. A client library would be the bottleneck."""
    waiting, replies = iter(requests), []

    async def connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for path, body in waiting:
            started = time.perf_counter()
            writer.write(
                f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body
            )
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = dict(line.split(": ", 1) for line in lines)
            await reader.readexactly(int(headers["content-length"]))
            outcome = f"{first.split()[1]} {headers.get('x-groundrule-verdict', '')}".strip()
            replies.append((path, outcome, time.perf_counter() - started))
        writer.close()

    async with asyncio.timeout(900):
        await asyncio.gather(*(connection() for _ in range(at_once)))
    return replies


def post_all(port: int, requests: Iterable[tuple[str, bytes]], at_once: int = 1) -> list[tuple[str, str, float]]:
    return asyncio.run(_post_all(port, requests, at_once))


def measure_layer() -> None:
    with serving(host) as (port, server):
        paths = ("/bare", "/layer", "/graded")
        replies = post_all(port, [(path, QUESTION) for path in paths] * 1_200)[600:]
        bare, layer, graded = (median(s for path, _, s in replies if path == each) * 1000 for each in paths)
        print(f"ASGI layer: adds {layer - bare:.2f} ms to a bare {bare:.2f} ms; {graded - bare:.2f} ms with grading")
        spent = dict.fromkeys(paths, 0.0)
        for path in paths * 4:
            before = sum(server.cpu_times()[:2])
            post_all(port, [(path, QUESTION)] * 250)
            spent[path] += sum(server.cpu_times()[:2]) - before
        # Over a thousand requests, seconds in all are milliseconds each.
        bare, layer, graded = spent.values()
        print(f"By CPU time: adds {layer - bare:.2f} ms to a bare {bare:.2f} ms; {graded - bare:.2f} ms with grading")

        replies = post_all(port, [("/hanging", QUESTION)] * 4 * AT_ONCE, AT_ONCE)
        outcomes, slowest = dict(Counter(outcome for _, outcome, _ in replies)), max(s for *_, s in replies)
        print(f"Judge hanging, {AT_ONCE} at a time: {outcomes}; slowest {slowest:.2f} s of a {DEADLINE:g} s deadline")


def measure_service(records: list[dict]) -> None:
    grader = Grader("none")
    requests = [("/v1/grade", json.dumps(record).encode()) for record in records]

    def in_process() -> None:
        for record in records:
            grader.grade(**record)

    with serving(service) as (port, server):
        in_process(), post_all(port, requests)
        by_clock, by_cpu = [], []
        for _ in range(5):
            clock, cpu = time.perf_counter(), time.process_time()
            in_process()
            own_clock, own_cpu = time.perf_counter() - clock, time.process_time() - cpu
            clock, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
            post_all(port, requests, 8)
            by_clock.append(own_clock / (time.perf_counter() - clock))
            by_cpu.append(own_cpu / (sum(server.cpu_times()[:2]) - cpu))
        print(
            f"/v1/grade: {median(by_clock):.0%} of the in-process rate by the clock, {median(by_cpu):.0%} by CPU time "
            f"(in process, {len(records) / own_cpu:,.0f} answers a CPU second)"
        )

        endless, outcomes, megabytes = itertools.cycle(requests), Counter(), []
        for _ in range(5):
            outcomes.update(outcome for _, outcome, _ in post_all(port, itertools.islice(endless, SOAK // 5), AT_ONCE))
            megabytes.append(f"{server.memory_info().rss / 2**20:.1f}")
        print(f"{SOAK:,} requests, {AT_ONCE} at a time: {dict(outcomes)}; MB after each fifth: {', '.join(megabytes)}")


def main(path: str | Path = RECORDS) -> None:
    stored = map(json.loads, Path(path).read_text("utf-8-sig").splitlines())
    fields = ("answer", "results", "question", "asked_at")
    measure_layer()
    measure_service([{name: record.get(name) for name in fields} for record in stored])


if __name__ == "__main__":
    main(*sys.argv[1:])
