"""Real tool output, spoilt a little at a time, gives sound results or a clear error."""

import json
import random
from contextlib import suppress

import pytest

from groundrule.errors import InputError
from groundrule.grader.evidence import dump_result, read_results
from tests.grader.evidence.samples import SAMPLES
from tests.grader.evidence.test_shapes import CELLS, KEYS, SHAPES
from tests.grader.evidence.test_transcript import TRANSCRIPTS

PIECES = [*"[](){},\n|'\"-:\0\\;\t\r.", *[""] * 5, "...", "**", "\ud83d", "NaN", "None", "b'x'", "1j", "{1:2}"]
PIECES += ["Decimal(", "'sNaN'", "1e999", "9" * 5000, "datetime.date(", "ZoneInfo('x')"]
ODD_VALUES = [None, True, -1, float("nan"), 10**30, "", "tool", "tool_result", [], {}, [[]], [{}], [None], {"a": {}}]


def samples():
    printed = str([tuple(CELLS)])
    made = (make() for make in SHAPES.values())
    for value in (*made, *SAMPLES.values(), *TRANSCRIPTS.values(), printed, dump_result(*read_results(printed))):
        with suppress(TypeError):
            yield json.loads(json.dumps(value))


def spoilt(value, chance):
    if not value or not isinstance(value, str | list | dict) or chance.random() < 0.08:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict):
        key = chance.choice(list(value))
        without = {name: member for name, member in value.items() if name != key}
        added = value | {chance.choice(KEYS): chance.choice([*ODD_VALUES, value[key]])}
        return chance.choice([without, added, *[value | {key: spoilt(value[key], chance)}] * 4])
    at = chance.randrange(len(value))
    if isinstance(value, str):
        return value[:at] + chance.choice(PIECES) + value[at + chance.choice([0, 0, 1, 3, 999]) :]
    return [*value[:at], *[spoilt(value[at], chance)] * chance.choice([0, 1, 1, 1, 2]), *value[at + 1 :]]


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore:invalid:DeprecationWarning")
def test_spoilt_output_is_read_and_stored_or_refused():
    chance, clean, read = random.Random(1), list(samples()), 0
    for _ in range(5000):
        value = chance.choice(clean)
        value = chance.choice([value, value, value, str(value), json.dumps(value)])
        for _ in range(chance.randint(1, 3)):
            value = spoilt(value, chance)
        try:
            results = read_results(value)
        except InputError:
            continue
        for result in results:
            read += 1
            assert all(len(row) == len(set(result.columns)) for row in result.rows), value
            (again,) = read_results(json.loads(json.dumps(dump_result(result), allow_nan=False)))
            assert (list(again.columns), len(again.rows)) == (list(result.columns), len(result.rows)), value
    assert read > 1000
