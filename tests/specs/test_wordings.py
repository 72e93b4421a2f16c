from dataclasses import replace

import pytest

from groundrule import specs
from tests.specs.pins import PARTS, pin_file, pin_of


@pytest.mark.parametrize("part", PARTS)
def test_a_change_of_wording_needs_a_new_version(part):
    assert pin_file(part).exists() and pin_file(part).read_text("utf-8") == pin_of(part), (
        "Stored reports and calibrations name a wording by its version. If this one was ever released, raise "
        f"`version` in specs/questions/{part}.json. Then run: python -m tests.specs.pins {part}"
    )


@pytest.mark.parametrize("part", PARTS)
def test_every_kind_of_judge_has_thresholds(part):
    assert specs.wording(part).thresholds.keys() - {"none"} == {"jev", "local", "chat"}


def test_the_wordings_are_found():
    assert {"judge", "cache", "dispatcher", "grader/prose"} <= set(PARTS)


def test_the_hash_follows_any_word():
    wording = specs.wording("judge")
    assert replace(wording, questions=wording.questions | {"chat_instructions": "Guess."}).digest != wording.digest
