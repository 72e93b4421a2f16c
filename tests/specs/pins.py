"""Each wording's version and hash, a file each under pins/. To write one: python -m tests.specs.pins grader/prose"""

import sys
from pathlib import Path

from groundrule import specs

_QUESTIONS = Path(__file__).parents[2] / "specs" / "questions"
PARTS = sorted(path.relative_to(_QUESTIONS).with_suffix("").as_posix() for path in _QUESTIONS.rglob("*.json"))


def pin_file(part: str) -> Path:
    return Path(__file__).parent / "pins" / f"{part.replace('/', '-')}.txt"


def pin_of(part: str) -> str:
    wording = specs.wording(part)
    return f"{wording.version} {wording.digest}\n"


if __name__ == "__main__":
    for named in sys.argv[1:]:
        pin_file(named).write_text(pin_of(named), "utf-8")
