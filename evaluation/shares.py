"""A share of cases, with the interval that so many cases allow."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_Z = 1.959964


@dataclass(frozen=True)
class Share:
    hits: int
    n: int
    effective_n: float | None = None
    """Fewer than `n`, where cases come in groups that stand or fall together."""

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Share":
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @classmethod
    def of_groups(cls, groups: Iterable["Share"]) -> "Share":
        """Ten errors planted in one answer say less than one in each of ten."""
        filled = [group for group in groups if group.n]
        hits, n = sum(group.hits for group in filled), sum(group.n for group in filled)
        if hits in (0, n) or len(filled) in (1, n):
            return cls(hits, n, len(filled))
        p = hits / n
        variance = sum((group.hits - p * group.n) ** 2 for group in filled) / n**2 * len(filled) / (len(filled) - 1)
        return cls(hits, n, min(n, p * (1 - p) / variance) if variance else n)

    @property
    def percent(self) -> float | None:
        return 100 * self.hits / self.n if self.n else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, at 95%, in percent."""
        if not self.n:
            return None
        n, p = self.effective_n or self.n, self.hits / self.n
        middle, spread = p + _Z**2 / (2 * n), _Z * math.sqrt(p * (1 - p) / n + _Z**2 / (4 * n**2))
        scale = 100 / (1 + _Z**2 / n)
        return max(0.0, (middle - spread) * scale), min(100.0, (middle + spread) * scale)

    @property
    def measure(self) -> "Measure":
        return Measure(self.percent, self.interval, self.n)


@dataclass(frozen=True)
class Measure:
    value: float | None
    """None where no case bears on it."""
    interval: tuple[float, float] | None = None
    n: int | None = None
    is_percent: bool = True

    def to_dict(self) -> dict[str, object]:
        digits = 2 if self.is_percent else 4
        return {
            "value": None if self.value is None else round(self.value, digits),
            "interval": self.interval and [round(end, digits) for end in self.interval],
            "n": self.n,
        }

    def __str__(self) -> str:
        if self.value is None:
            return "–"
        return f"{self.value:.1f}%" if self.is_percent else f"{self.value:.3f}"

    @property
    def range(self) -> str:
        digits = 1 if self.is_percent else 3
        return "–".join(f"{end:.{digits}f}" for end in self.interval or ())
