"""What changed verdict between two runs of `groundrule grade --format jsonl`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ValidationError
from rich.text import Text

from groundrule.errors import InputError, describe_invalid
from groundrule.evaluation.batch import read_entries
from groundrule.evaluation.batch.sources import Source
from groundrule.grader.render.wording import VERDICTS, counted, printable
from groundrule.grader.report import Verdict

Pairing: TypeAlias = Literal["id", "position"]

_BADNESS: dict[Verdict, int] = {"pass": 0, "review": 1, "no_evidence": 2, "fail": 2, "error": 3}


class _Finding(BaseModel):
    message: str


class _Line(BaseModel):
    """The little of a report that is compared, so that other releases' reports are read too."""

    id: str | int | None = None
    verdict: Verdict
    findings: list[_Finding] = []
    error: str | None = None

    @property
    def messages(self) -> tuple[str, ...]:
        return (self.error,) if self.error else tuple(finding.message for finding in self.findings)


@dataclass(frozen=True)
class Change:
    id: str | int
    before: Verdict | None
    """None if the record is in the second run alone."""
    after: Verdict | None
    gone: tuple[str, ...] = ()
    """Findings that only the first run had."""
    new: tuple[str, ...] = ()

    @property
    def direction(self) -> Literal["worse", "better", "changed", "added", "removed"]:
        if self.before is None or self.after is None:
            return "added" if self.before is None else "removed"
        step = _BADNESS[self.after] - _BADNESS[self.before]
        return "worse" if step > 0 else "better" if step < 0 else "changed"

    def as_dict(self) -> dict[str, Any]:
        return {**vars(self), "direction": self.direction}

    def __rich__(self) -> Text:
        before, after = (_verdict_text(verdict) for verdict in (self.before, self.after))
        text = Text.assemble((printable(self.id, one_line=True), "bold"), "  ", before, " → ", after)
        for sign, messages, style in (("-", self.gone, "dim"), ("+", self.new, "")):
            for message in messages:
                text.append(f"\n  {sign} {printable(message, one_line=True)}", style)
        return text


@dataclass
class Comparison:
    changes: list[Change] = field(default_factory=list)
    before: Counter[Verdict] = field(default_factory=Counter)
    after: Counter[Verdict] = field(default_factory=Counter)
    unchanged: int = 0

    @property
    def directions(self) -> Counter[str]:
        return Counter(change.direction for change in self.changes)

    def __rich__(self) -> Text:
        parts = [f"{self.unchanged:,} unchanged", *(f"{n:,} {name}" for name, n in self.directions.most_common())]
        text = Text.assemble((f"{counted(self.unchanged + len(self.changes), 'record')}: {', '.join(parts)}", "bold"))
        for verdict, look in VERDICTS.items():
            if self.before[verdict] or self.after[verdict]:
                sides = (
                    f"{side[verdict]:>7,} {side[verdict] / side.total():6.1%}" for side in (self.before, self.after)
                )
                text.append(f"\n  {look.sign} {look.label:<12}{'  →'.join(sides)}", look.colour)
        return text


def compare(first: Source, second: Source, by: Pairing = "id") -> Comparison:
    """Records pair by id, a repeated id in its order. Those with no id pair by position."""
    comparison = Comparison()
    earlier = {key: (name, line.verdict, line.messages) for key, name, line in _lines(first, by, comparison.before)}
    for key, name, line in _lines(second, by, comparison.after):
        _, verdict, messages = earlier.pop(key, (name, None, ()))
        if verdict == line.verdict:
            comparison.unchanged += 1
            continue
        gone = tuple(message for message in messages if message not in line.messages)
        new = tuple(message for message in line.messages if message not in messages)
        comparison.changes.append(Change(name, verdict, line.verdict, gone, new))
    comparison.changes += [Change(name, verdict, None) for name, verdict, _ in earlier.values()]
    return comparison


def _lines(
    source: Source, by: Pairing, verdicts: Counter[Verdict]
) -> Iterator[tuple[tuple[str | None, int], str | int, _Line]]:
    seen: Counter[str] = Counter()
    for position, entry in enumerate(read_entries(source), 1):
        try:
            line = _Line.model_validate(entry.fields())
        except (InputError, ValidationError) as error:
            cause = describe_invalid(error) + "." if isinstance(error, ValidationError) else error
            raise InputError(
                f"{entry.where}: {cause} Compare the output of `groundrule grade --format jsonl`."
            ) from None
        verdicts[line.verdict] += 1
        if by == "position" or line.id is None:
            yield (None, position), f"record {position}" if line.id is None else line.id, line
        else:
            seen[str(line.id)] += 1
            yield (str(line.id), seen[str(line.id)]), line.id, line
    if not verdicts:
        raise InputError(f"There are no reports in {source}.")


def _verdict_text(verdict: Verdict | None) -> tuple[str, str]:
    return ("absent", "dim") if verdict is None else (VERDICTS[verdict].label, VERDICTS[verdict].colour)
