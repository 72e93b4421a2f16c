"""What the three jobs have in common: labelled cases, a way to run one, and a score for what came of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from groundrule.calibration import CalibrationLike
from groundrule.evaluation.labelled.claim_thresholds import Reach
from groundrule.evaluation.labelled.judges import Metered
from groundrule.evaluation.shares import Share
from groundrule.judge import Judge


@dataclass(frozen=True)
class Case:
    name: str
    """Its id, or else its place in the file."""
    shown: Any
    """All that the product is given."""
    label: Any
    fields: Mapping[str, Any]
    """What the cases can be sliced by."""
    weight: float = field(default=1.0, kw_only=True)


@dataclass(frozen=True)
class Outcome:
    truth: str = ""
    predicted: str = ""
    """Equal to `truth` if the case counts as right."""
    marks: Mapping[str, Share] = field(default_factory=dict)
    """What it adds to each measure."""
    detail: Mapping[str, Any] = field(default_factory=dict)
    """What was decided. A repeat that changes this has drifted."""
    missed: str | None = None
    """What went wrong, in a line."""
    rank: tuple[float, bool] | None = None
    """A score, and whether the case is of the kind that should score high."""
    forecast: tuple[float, bool] | None = None
    """A probability that the judge gave, and whether the thing was so."""
    reading: tuple[Mapping[str, float], Sequence[str]] | None = None
    """The probability of each option, and which are right."""
    strength: float = 0.0
    """What the floor or the gate is compared with."""
    was_judged: bool = True
    """False if the judge was asked nothing, so that no threshold on its answers could have changed it."""
    failure: str | None = None
    """Why the case has no outcome. It is then in no measure."""
    weight: float = 1.0
    reach: Reach | None = None
    """What other thresholds for the claims would have made of it."""

    @property
    def right(self) -> bool:
        return self.truth == self.predicted


def mark(**outcomes: bool) -> dict[str, Share]:
    return {name: Share(int(outcome), 1) for name, outcome in outcomes.items()}


C = TypeVar("C", bound=Case)


class Task(ABC, Generic[C]):
    job: ClassVar[str]
    part: ClassVar[str]
    """Whose questions and thresholds these are."""
    measures: ClassVar[Sequence[str]]
    slices: ClassVar[Sequence[str]]
    harms: ClassVar[Mapping[str, float]]
    """The measures that a calibration can hold down. The first, at its percentage, is the default."""
    benefit: ClassVar[str]
    """What a calibration then gets the most of."""

    cases: Sequence[C]
    setting: Any = None
    """The input besides the cases: the tools, or the stored questions."""

    @abstractmethod
    def runner(self, judge: Metered | None, calibration: CalibrationLike) -> Callable[[C], Outcome]:
        """Sets the product up, through its public API, and gives the function that tries a case on it."""

    @abstractmethod
    def oracle(self, like: Judge | None, calibration: CalibrationLike) -> Callable[[C], Outcome]:
        """The same, with perfect readings in place of this judge's."""

    @abstractmethod
    def baselines(self, cases: Sequence[C], judge: Judge | None) -> dict[str, list[Outcome]]: ...


class ThresholdTask(Task[C]):
    """A job in which one threshold decides between acting and declining."""

    threshold: ClassVar[str]

    @abstractmethod
    def declined(self, case: C) -> Outcome: ...

    def sweep(self, cases: Sequence[C], acted: Sequence[Outcome]) -> Iterator[tuple[float, dict[str, Share]]]:
        """Each threshold that makes a difference, from 1 down, with the totals that it would give."""
        declined = [self.declined(case) for case in cases]
        totals: dict[str, Share] = {}
        for outcome in declined:
            _add(totals, outcome, 1)
        above = 1.0
        for outcome, instead in sorted(zip(acted, declined, strict=True), key=lambda pair: -pair[0].strength):
            if outcome.strength < above:
                # Half way, so that neither neighbour sits on the edge.
                yield (above + outcome.strength) / 2, dict(totals)
                above = outcome.strength
            _add(totals, instead, -1)
            _add(totals, outcome, 1)
        yield above, totals

    def at_best_threshold(self, cases: Sequence[C], acted: Sequence[Outcome]) -> list[Outcome]:
        """Chosen with the labels in hand, which flatters a baseline."""
        least, _ = max(self.sweep(cases, acted), key=lambda step: step[1]["accuracy"].hits)
        return [each if each.strength >= least else self.declined(c) for c, each in zip(cases, acted, strict=True)]


def _add(totals: dict[str, Share], outcome: Outcome, sign: int) -> None:
    for name, share in outcome.marks.items():
        total = totals.get(name, Share(0, 0))
        totals[name] = Share(total.hits + sign * share.hits, total.n + sign * share.n)
