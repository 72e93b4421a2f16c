"""What a measured run found, as JSON and for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from rich.console import Group, RenderableType

from groundrule.evaluation.display import line, table
from groundrule.evaluation.labelled.metrics import CoveragePoint
from groundrule.evaluation.shares import Measure
from groundrule.grader.render.wording import counted

_MOST_ROWS = 10
_MOST_CLASSES_IN_A_MATRIX = 5
_DRIFT_TESTS = {"drift": "identical calls", "shuffled_drift": "options shuffled"}


@dataclass(frozen=True)
class Miss:
    case: str
    what: str
    got: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self.case}: {self.what}"


@dataclass(frozen=True)
class Drift:
    changed: Measure
    """Cases that came out otherwise in any repeat."""
    mean_shift: float
    largest_shift: float
    """In the probability of an option."""
    failures: int


@dataclass(frozen=True)
class Evaluation:
    job: str
    judge: str
    measures: Mapping[str, Measure]
    beside: Mapping[str, Mapping[str, Measure]]
    """The baselines and the oracle, on the cases that were scored."""
    confusion: Mapping[str, Mapping[str, int]]
    coverage: Sequence[CoveragePoint]
    slices: Mapping[str, Mapping[str, Mapping[str, Measure]]]
    drift: Mapping[str, Drift]
    misses: Sequence[Miss]
    failures: Sequence[Miss]
    spent: Mapping[str, float]
    provenance: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            "job": self.job,
            "judge": self.judge,
            "measures": _plain(self.measures),
            "beside": _plain(self.beside),
            "confusion": self.confusion,
            "coverage": [step._asdict() for step in self.coverage],
            "slices": _plain(self.slices),
            "drift": {test: vars(each) | {"changed": each.changed.to_dict()} for test, each in self.drift.items()},
            "misses": list(map(asdict, self.misses)),
            "failures": [{"case": each.case, "cause": each.what} for each in self.failures],
            "spent": self.spent,
            "provenance": self.provenance,
        }

    def __rich__(self) -> RenderableType:
        cases = self.measures["failures"].n or 0
        heading = f"{self.job.capitalize()} with the judge {self.judge}: {counted(cases, 'case')}"
        failed = f", of which {len(self.failures):,} failed and are not scored." if self.failures else "."
        parts = [self._measures(), self._confusion(), *self._coverage(), *self._slices(), *self._drift()]
        return Group(line(heading + failed, "bold"), *(parts if self.confusion else ()), *self._footing())

    def _measures(self) -> RenderableType:
        rows = [
            [name, measure, measure.range, f"{measure.n:,}", *(each.get(name, "") for each in self.beside.values())]
            for name, measure in self.measures.items()
            if name not in ("failures", *_DRIFT_TESTS)
        ]
        return table(["Measure", self.judge, "95% interval", "n", *self.beside], rows)

    def _confusion(self) -> RenderableType:
        predicted = list(dict.fromkeys([*self.confusion, *(name for row in self.confusion.values() for name in row)]))
        if len(predicted) <= _MOST_CLASSES_IN_A_MATRIX:
            rows = [[truth, *(row.get(name, 0) for name in predicted)] for truth, row in self.confusion.items()]
            return table(["Labelled ↓, got →", *predicted], rows)
        mixed = [(truth, got, n) for truth, row in self.confusion.items() for got, n in row.items() if got != truth]
        return table(["Most confused: labelled", "got", "cases"], sorted(mixed, key=lambda row: -row[2])[:_MOST_ROWS])

    def _coverage(self) -> Iterator[RenderableType]:
        if self.coverage:
            rows = [(f"{step.least:.3f}", f"{step.coverage:.1f}%", f"{step.accuracy:.1f}%") for step in self.coverage]
            yield table(["Probability from", "coverage", "right"], rows)

    def _slices(self) -> Iterator[RenderableType]:
        for field, values in self.slices.items():
            # The surest to be bad come first, so that a slice of one case does not lead.
            ranked = sorted(values.items(), key=lambda pair: pair[1]["accuracy"].interval[1])  # type: ignore[index]
            rows = [(value, each["accuracy"].n, each["accuracy"], each["accuracy"].range) for value, each in ranked]
            if len(rows) > 1:
                title = f"By {field}" + (f" (worst {_MOST_ROWS} of {len(rows)})" if len(rows) > _MOST_ROWS else "")
                yield table([title, "n", "accuracy", "95% interval"], rows[:_MOST_ROWS])

    def _drift(self) -> Iterator[RenderableType]:
        rows = [
            (_DRIFT_TESTS[test], each.changed, f"{each.mean_shift:.3f}", f"{each.largest_shift:.3f}", each.failures)
            for test, each in self.drift.items()
        ]
        if rows:
            yield table(["Repeated with", "cases changed", "mean shift", "largest shift", "failures"], rows)

    def _footing(self) -> Iterator[RenderableType]:
        spent, made = self.spent, self.provenance
        yield line(
            f"{spent['seconds']:,.1f} s in all; {1000 * spent['median_case_seconds']:,.1f} ms for the median case; "
            f"{counted(int(spent['calls']), 'call')} to the judge; ${spent['cost']:.4f}."
        )
        if made["models"]:
            yield line(f"Answered by {', '.join(made['models'])}; questions version {made['question_version']}.", "dim")
        yield line(
            "; ".join(f"{name} {made[name]:.12}" for name in ("inputs", "labels", "questions") if made[name]), "dim"
        )


def _plain(value: Any) -> Any:
    return value.to_dict() if isinstance(value, Measure) else {name: _plain(each) for name, each in value.items()}
