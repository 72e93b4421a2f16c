"""Guards drop the entries that surely differ from the question."""

from typing import NamedTuple

from groundrule.cache.reading import Reading


class Refusal(NamedTuple):
    guard: str
    detail: str


def refusal(asked: Reading, stored: Reading) -> Refusal | None:
    if asked.numbers != stored.numbers:
        return Refusal("number", ", ".join(sorted(asked.numbers ^ stored.numbers)))
    return None
