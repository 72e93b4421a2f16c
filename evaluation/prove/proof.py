"""Grades each planted error, and adds up what was caught."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from random import Random
from typing import Any

from rich.console import Group, RenderableType

from groundrule.errors import InputError
from groundrule.evaluation.display import line, table
from groundrule.evaluation.parallel import in_order, workers_for
from groundrule.evaluation.prove.answer_index import AnswerIndex
from groundrule.evaluation.prove.planting import PLANTERS, Plant, can_be_changed, could_be
from groundrule.evaluation.shares import Measure, Share
from groundrule.grader import Grader, Report
from groundrule.grader.evidence import read_results
from groundrule.grader.records import Record
from groundrule.grader.render.wording import counted
from groundrule.grader.report import Finding
from groundrule.text.figures import find_figures

KINDS = [kind for kind in PLANTERS if kind != "random"]
MEASURES = ("caught", "failed", "random_passed", "corrected", "corrected_right", *(f"caught_{kind}" for kind in KINDS))
MAX_MISSES = 10_000
_CONTEXT = 60


@dataclass(frozen=True)
class Miss:
    """A planted error that passed. `start` and `end` are its place in `answer`."""

    id: str | int | None
    kind: str
    was: str
    answer: str
    start: int
    end: int
    passed_as: str | None
    """The formula or the reason that let it through."""

    def __str__(self) -> str:
        before, after = self.answer[: self.start][-_CONTEXT:], self.answer[self.end :][:_CONTEXT]
        said = f"{before}[{self.was} → {self.answer[self.start : self.end]}]{after}"
        return f"{self.kind:<9} {self.id}: {' '.join(said.split())}" + (
            f"  ({self.passed_as})" if self.passed_as else ""
        )


@dataclass
class _Trial:
    """What became of one answer."""

    standing: str
    verdicts: dict[str, list[str]] = field(default_factory=dict)
    misses: list[Miss] = field(default_factory=list)
    corrections: list[bool | None] = field(default_factory=list)
    """For each changed figure, whether its correction brought the true one back. None if it got none."""
    failures: int = 0
    figures: int = 0
    left_alone: int = 0
    cost: float = 0.0

    def share(self, kinds: Iterable[str], verdicts: Iterable[str]) -> Share:
        return Share.of(verdict in verdicts for kind in kinds for verdict in self.verdicts.get(kind, ()))


@dataclass
class Proof:
    judge: str
    seed: int
    answers: Counter[str] = field(default_factory=Counter)
    """How many had each verdict before anything was planted. One with skipped checks is "incomplete"."""
    misses: list[Miss] = field(default_factory=list)
    _trials: list[_Trial] = field(default_factory=list)

    @property
    def measures(self) -> dict[str, Measure]:
        flagged = ("review", "fail", "no_evidence")
        return {
            "caught": self._measure(KINDS, flagged),
            "failed": self._measure(KINDS, ["fail"]),
            "random_passed": self._measure(["random"], ["pass"]),
            "corrected": Share.of_groups(Share.of(c is not None for c in t.corrections) for t in self._trials).measure,
            "corrected_right": Share.of_groups(
                Share.of(c for c in t.corrections if c is not None) for t in self._trials
            ).measure,
            **{f"caught_{kind}": self._measure([kind], flagged) for kind in KINDS},
        }

    @property
    def failures(self) -> int:
        """Answers and plants that an outage kept from being graded in full. They are in no measure."""
        return self.answers["incomplete"] + self.answers["error"] + sum(trial.failures for trial in self._trials)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            "judge": self.judge,
            "seed": self.seed,
            "answers": dict(self.answers),
            "measures": {name: measure.to_dict() for name, measure in self.measures.items()},
            "failures": self.failures,
            **{name: self._total(name) for name in ("figures", "left_alone", "cost")},
            "misses": [asdict(miss) for miss in self.misses],
        }

    def __rich__(self) -> RenderableType:
        return Group(*self._shown())

    def _shown(self) -> Iterator[RenderableType]:
        measures, passed = self.measures, self.answers["pass"]
        yield line(f"{passed:,} of {counted(self.answers.total(), 'answer')} passed, with the judge {self.judge}.")
        if not any(trial.verdicts for trial in self._trials):
            return
        rows = [(kind, measures[f"caught_{kind}"], self._measure([kind], ["fail"])) for kind in KINDS]
        yield table(
            ["Planted error", "Planted", "Caught", "95% interval", "Failed outright"],
            [
                (kind, f"{caught.n:,}", caught, caught.range, failed)
                for kind, caught, failed in [*rows, ("all", measures["caught"], measures["failed"])]
            ],
        )
        if (random := measures["random_passed"]).n:
            yield line(f"A random figure passed {random} of the time ({random.range}, in {random.n:,} tries).")
        if (right := measures["corrected_right"]).n:
            yield line(
                f"{measures['corrected']} of the changed figures were corrected, and {right} of those "
                f"{right.n:,} corrections came out right ({right.range})."
            )
        yield line(
            f"Left alone: {self._total('left_alone'):,} of {counted(self._total('figures'), 'figure')}, which are "
            "flagged already, bounds, words such as “first”, or not read as claims about the rows."
        )
        if self.failures:
            yield line(f"{self.failures:,} could not be graded in full, and are in no measure.", "bold")
        if cost := self._total("cost"):
            yield line(f"The judge cost ${cost:.4f}.")

    def _measure(self, kinds: Iterable[str], verdicts: Iterable[str]) -> Measure:
        return Share.of_groups(trial.share(kinds, verdicts) for trial in self._trials).measure

    def _total(self, name: str) -> Any:
        return sum(getattr(trial, name) for trial in self._trials)


def prove(
    records: Iterable[Record], grader: Grader, *, per_answer: int = 5, seed: int = 0, workers: int | None = None
) -> Proof:
    """Plants up to `per_answer` errors of each kind in each answer, one at a time, wherever it has no finding."""
    proof = Proof(grader.judge.name if grader.judge else "none", seed)
    work = partial(_try, grader, per_answer, seed)
    for trial in in_order(work, enumerate(records, 1), workers or workers_for(grader.judge), "Planting"):
        proof.answers[trial.standing] += 1
        proof.misses += trial.misses[: MAX_MISSES - len(proof.misses)]
        trial.misses = []
        proof._trials.append(trial)
    return proof


def _try(grader: Grader, per_answer: int, seed: int, numbered: tuple[int, Record]) -> _Trial:
    number, record = numbered
    try:
        results = read_results(record.results, grader.settings.dialect)
    except InputError:
        return _Trial("error")
    trial = _Trial("pass")

    def grade(answer: str) -> Report:
        report = grader.grade(answer, results, question=record.question, asked_at=record.asked_at)
        trial.cost += report.judge.cost if report.judge else 0.0
        return report

    report = grade(record.answer)
    trial.standing = "incomplete" if report.skipped else report.verdict
    if trial.standing in ("incomplete", "error", "no_evidence"):
        return trial
    index = AnswerIndex(report, results, grader.settings.locale)
    trial.figures = len(index.figures)
    trial.left_alone = sum(not can_be_changed(*each) for each in index.figures)
    for kind, planter in PLANTERS.items():
        # Seeded by the answer, so that its plants are the same wherever it stands in the file.
        random = Random(f"{seed} {kind} {record.answer!a}")
        plants = list(planter(index, random))
        for plant in random.sample(plants, min(per_answer, len(plants))):
            planted = grade(plant.put_in(record.answer))
            if planted.skipped or planted.verdict == "error":
                trial.failures += 1
                continue
            verdict = _verdict_on(plant, report, planted)
            trial.verdicts.setdefault(kind, []).append(verdict)
            if kind in ("digit", "random"):
                trial.corrections.append(_is_restored(plant, index, planted))
            if verdict == "pass":
                trial.misses.append(_miss(number if record.id is None else record.id, kind, record, plant, planted))
    return trial


def _verdict_on(plant: Plant, before: Report, planted: Report) -> str:
    """By the findings that the plant added, so that one which was there already earns nothing."""
    shift = len(plant.text) - (plant.end - plant.start)

    def is_same(old: Finding, new: Finding) -> bool:
        if old.start is None or old.end is None or new.start is None or new.end is None:
            return (old.kind, old.start) == (new.kind, new.start)
        start, end = (at + shift * (at >= plant.end) for at in (old.start, old.end))
        return (
            start < new.end
            and new.start < end
            and not (new.start < plant.start + len(plant.text) and plant.start < new.end)
        )

    added = {new.severity for new in planted.findings if not any(is_same(old, new) for old in before.findings)}
    return "fail" if "fail" in added else "review" if added else "pass"


def _is_restored(plant: Plant, index: AnswerIndex, planted: Report) -> bool | None:
    """Whether the correction is the figure that stood there, to the precision of the rougher of the two."""
    end = plant.start + len(plant.text)
    right = next((c.right for c in planted.claims if c.right and c.start < end and plant.start < c.end), None)
    if right is None:
        return None
    was = next(figure for figure, _ in index.figures if figure.start == plant.start)
    return any(could_be(was, figure) for figure in find_figures(right, index.locale, skip=())[:1])


def _miss(name: str | int, kind: str, record: Record, plant: Plant, report: Report) -> Miss:
    end = plant.start + len(plant.text)
    claim = next((claim for claim in report.claims if claim.start < end and plant.start < claim.end), None)
    excuse = (
        f"{claim.status}: {claim.receipt.words or claim.receipt.formula if claim.receipt else claim.reason}"
        if claim
        else None
    )
    return Miss(name, kind, record.answer[plant.start : plant.end], report.answer, plant.start, end, excuse)
