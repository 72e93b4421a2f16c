"""Prometheus metrics. No label holds a user's text or a scope."""

from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": "groundrule", "registry": self.registry}
        self.in_flight = Gauge("requests_in_flight", "Requests being served.", **ours)
        self._requests = Counter("requests", "Requests to /v1.", ["route", "status"], **ours)
        self._waits = Histogram("request_seconds", "Time to serve a request.", ["route"], buckets=_BUCKETS, **ours)
        self._answers = Counter(
            "answers", "Answers, by verdict and the policy's action.", ["verdict", "action"], **ours
        )
        self._lookups = Counter("cache_lookups", "The pipeline's lookups: hit, or why not.", ["outcome"], **ours)
        self._stages = Histogram("stage_seconds", "Time in each stage.", ["stage"], buckets=_BUCKETS, **ours)
        self._faults = Counter("faults", "Stages that broke or ran out of time.", ["stage"], **ours)
        self._skipped = Counter("skipped_checks", "Checks that an outage or a limit prevented.", **ours)
        self._escalated = Counter("escalations", "Answers that the second judge graded.", **ours)
        self._cost = Counter("cost_dollars", "What the judge and the chat model cost.", **ours)

    def note_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._waits.labels(route).observe(seconds)

    def note_decision(self, decision: dict[str, Any]) -> None:
        if decision["verdict"]:
            self._answers.labels(decision["verdict"], decision["action"]).inc()
        if decision["cache"]:
            self._lookups.labels(decision["cache"]["reason"] or "hit").inc()
        for stage, seconds in decision["seconds"].items():
            self._stages.labels(stage).observe(seconds)
        for fault in decision["faults"]:
            self._faults.labels(fault.partition(":")[0]).inc()
        self._skipped.inc(sum(grade["skipped"] for grade in decision["grades"]))
        self._escalated.inc(sum(grade["escalated"] for grade in decision["grades"]))
        self._cost.inc(decision["cost"])
