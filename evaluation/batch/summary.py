"""A run's totals, and the exit code that follows from them."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from rich.text import Text

from groundrule.errors import UsageError
from groundrule.evaluation.batch.job import Graded
from groundrule.grader.render.wording import KINDS, VERDICTS, counted, printable
from groundrule.grader.report import Kind, Verdict

FAILING: tuple[Verdict, ...] = ("fail", "no_evidence")


@dataclass
class Summary:
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    kinds: Counter[Kind] = field(default_factory=Counter)
    """How many answers have a finding of each kind."""
    days: defaultdict[str, Counter[Verdict]] = field(default_factory=lambda: defaultdict(Counter))
    models: set[str] = field(default_factory=set)
    skipped: int = 0
    resumed: int = 0
    calls: int = 0
    cost: float = 0.0
    escalated: int | None = None
    """How many answers went on to the second judge, if there is one."""

    @property
    def total(self) -> int:
        return self.verdicts.total()

    def add(self, graded: Graded) -> None:
        self.verdicts[graded.verdict] += 1
        self.kinds.update(set(graded.kinds))
        self.skipped += graded.skipped
        self.resumed += graded.resumed
        if graded.escalated:
            self.escalated = (self.escalated or 0) + 1
        if day := graded.day:
            self.days[day][graded.verdict] += 1
        if graded.judge:
            self.models.add(graded.judge.model)
            self.calls += not graded.resumed
            self.cost += 0 if graded.resumed else graded.judge.cost

    def percent_clear(self, fail_on: Collection[Verdict] = FAILING) -> float:
        """The share of answers with none of those verdicts."""
        return (
            100 * sum(count for verdict, count in self.verdicts.items() if verdict not in fail_on) / (self.total or 1)
        )

    def exit_code(self, fail_on: Collection[Verdict] = FAILING, fail_under: float | None = None) -> int:
        if self.verdicts["error"] or not self.total:
            return 2
        return int(self.percent_clear(fail_on) < (100 if fail_under is None else fail_under))

    def __rich__(self) -> Text:
        lines, width = [Text(counted(self.total, "record"), "bold")], len(f"{self.total:,}")
        for verdict, look in VERDICTS.items():
            if count := self.verdicts[verdict]:
                share = f"  {look.sign} {look.label:<12}{count:>{width},}  {count / self.total:6.1%}"
                lines.append(Text.assemble((share, look.colour), (f"  {look.meaning}", "dim")))
        return Text("\n").join([*lines, *(Text(printable(remark)) for remark in self._remarks())])

    def _remarks(self) -> list[str]:
        went_on = f"{self.escalated or 0:,} of {self.total:,} ({(self.escalated or 0) / (self.total or 1):.1%})"
        remarks = {
            "Answers by kind of finding:": self.kinds,
            **{f"  {kind:<12}{count:>6,}  {KINDS[kind]}": True for kind, count in self.kinds.most_common()},
            f"Judge {', '.join(sorted(self.models))}: {counted(self.calls, 'call')}, ${self.cost:,.4f}.": self.models,
            f"{went_on} went on to the second judge.": self.escalated is not None,
            f"{counted(self.resumed, 'record')} came from the checkpoint.": self.resumed,
            f"Checks were skipped on {counted(self.skipped, 'record')}; each report says why.": self.skipped,
        }
        return [remark for remark, applies in remarks.items() if applies]


def parse_verdicts(listed: Collection[str], option: str) -> frozenset[Verdict]:
    """From the command line's `fail,review`, or `none`."""
    names = {name.lower().replace("-", "_") for item in listed for name in item.replace(",", " ").split()} - {"none"}
    if unknown := names - VERDICTS.keys():
        raise UsageError(f"{option}: `{min(unknown)}` is not a verdict. Use {', '.join(VERDICTS)} or none.")
    return frozenset(verdict for verdict in VERDICTS if verdict in names)
