import random
import warnings
from contextlib import suppress

import pytest

from groundrule.grader.formulas.operations import OPERATIONS
from groundrule.grader.formulas.parser import parse
from groundrule.grader.formulas.tree import FormulaError
from groundrule.grader.formulas.words import in_words
from tests.grader.formulas.support import evaluator

LEAVES = ["T0.crates", "T0.loads", "T0.depot", "T0.opened", "T0.record", "T0.crates[0]", "T0.loads[1]", "T0.depot[2]"]
LEAVES += [
    "F1",
    "F9",
    "T3.x",
    "0",
    "1",
    "-2",
    "0.5",
    "99",
    "1e29",
    "'Alder'",
    "''",
    "'2031-02-30'",
    "True",
    "None",
    "[]",
]
OPERATORS = ["+", "-", "*", "/", "**", "==", "!=", "<", ">=", " in ", " not in ", " and ", " or ", "&", "|"]
FUNCTIONS = [name for name in OPERATIONS if name.isidentifier()]


def random_formula(chance, depth=0):
    parts = lambda count: [random_formula(chance, depth + 1) for _ in range(count)]  # noqa: E731
    match chance.randrange(5 if depth < 3 else 1):
        case 1:
            return f"({chance.choice(OPERATORS).join(parts(2))})"
        case 2 | 3:
            return f"{chance.choice(FUNCTIONS)}({', '.join(parts(chance.choice([1, 1, 2])))})"
        case 4:
            return chance.choice(["({})[{}]", "({})[[0, {}]]", "({})[1:{}]", "(-{}, not {})"]).format(*parts(2))
    return chance.choice(LEAVES)


def test_no_formula_raises_anything_but_a_formula_error_and_each_prints_as_itself():
    chance, ran = random.Random(3), 0
    for _ in range(6000):
        text = random_formula(chance)
        if chance.random() < 0.2:
            at = chance.randrange(len(text))
            text = (
                text[:at] + chance.choice([*"()[].,'\"\\\0\n:#é\ud800", "1if ", ""]) + text[at + chance.randrange(2) :]
            )
        with warnings.catch_warnings(record=True) as warned, suppress(FormulaError):
            warnings.simplefilter("always")
            formula, evaluate = parse(text), evaluator(figures=[2])
            assert parse(str(formula)) == formula, text
            evaluate(formula)
            assert isinstance(in_words(formula, evaluate), str)
            ran += 1
        assert not warned, text
    assert ran > 1000


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "T0.crates.__class__",
        "T0.crates.sum()",
        "open('x')",
        "[x for x in T0.crates]",
        "(lambda: 1)()",
        "total(T0.crates, start=1)",
        "f'{T0.crates}'",
        "(x := 1)",
        "1 if T0.crates else 2",
        "9" * 400,
        "1e999",
        "-" * 1500 + "1",
        "(" * 900 + "1" + ")" * 900,
        "+".join(["1"] * 900),
        "T0.crates[0]" * 500,
        "",
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_a_formula_is_refused(text):
    with pytest.raises(FormulaError):
        parse(text)


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("sum( T0['crates'] )", "total(T0.crates)"),
        ("T0.class[1]", 'T0["class"][1]'),
        ("(T0.a > 1) & ~(T0.b == None)", "T0.a > 1 and not missing(T0.b)"),
        ("1 < T0.a[0] < 3", "1 < T0.a[0] and T0.a[0] < 3"),
        ("T0.a[0] - (T0.a[1] - T0.a[2])", "T0.a[0] - (T0.a[1] - T0.a[2])"),
    ],
)
def test_a_formula_has_one_text_form(written, canonical):
    assert str(parse(written)) == canonical
