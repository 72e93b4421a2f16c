import codecs
from pathlib import Path

import pytest

from groundrule import Grader, UsageError
from groundrule.grader.house_rules import HouseRules, load_house_rules
from tests.grader.query.support import examples, grade

CASES = Path(__file__).parent / "query" / "cases"
RULES = load_house_rules(CASES / "rules.toml")
FORMATS = ["toml", "yaml", "json"]


@pytest.mark.parametrize("example", examples("house.txt"), ids=lambda example: example.place)
def test_verdict_and_message(example):
    example.check(RULES)


def test_codes_are_not_guessed_when_none_are_declared():
    assert grade("How many delayed loads are there?", "SELECT count(*) FROM loads WHERE status = 7").verdict == "pass"


def test_without_a_question_only_the_rules_that_need_none_are_kept():
    queries = ["loads WHERE status = 7", "users", "orders", "invoices"]
    verdicts = [grade(None, f"SELECT count(*) FROM {rest}", rules=RULES).verdict for rest in queries]
    assert verdicts == ["fail", "review", "pass", "pass"]


def test_aliases_and_units_reach_the_figures():
    rules = {"aliases": {"the Smoke": "London"}, "columns": {"fee": {"unit": "cents"}}}
    result = {"columns": ["city", "fee"], "rows": [["London", 1250], ["Leeds", 800]]}
    grader = Grader("none", rules=rules)
    assert [grader.grade(f"The Smoke's fee is {fee}.", result).verdict for fee in ("$12.50", "$8.00")] == [
        "pass",
        "fail",
    ]


@pytest.mark.parametrize("ending", FORMATS)
def test_every_format_as_windows_saves_it(ending, tmp_path):
    path = tmp_path / f"RULES.{ending.upper()}"
    path.write_bytes(codecs.BOM_UTF8 + (CASES / f"rules.{ending}").read_bytes().replace(b"\n", b"\r\n"))
    assert load_house_rules(path) == load_house_rules(str(CASES / f"rules.{ending}")) == RULES != HouseRules()


@pytest.mark.parametrize("text", ["", "# nothing yet", "aliases:\n  # Smoke: London\nminimums:"])
def test_an_empty_file_or_section_holds_no_rules(text, tmp_path):
    (tmp_path / "rules.yaml").write_text(text)
    assert load_house_rules(tmp_path / "rules.yaml") == HouseRules()


def test_a_quoted_format_a_code_without_words_and_a_unit_as_typed(tmp_path):
    (tmp_path / "rules.yaml").write_text('format: "1"\ncolumns:\n  span: {unit: " Minutes."}\n  size: {codes: {S: }}')
    rules = load_house_rules(tmp_path / "rules.yaml")
    assert rules.columns["size"].codes == {"S": ()}
    question, sql = "How many loads took more than 2 hours?", "SELECT count(*) FROM loads WHERE span > {}".format
    assert [grade(question, sql(size), rules=rules).verdict for size in (120, 7200)] == ["pass", "review"]


def test_codes_may_be_a_plain_list():
    assert load_house_rules({"columns": {"size": {"codes": ["S", 2]}}}).columns["size"].codes == {"S": (), "2": ()}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("rules.toml", "format = 2", "`format`"),
        ("rules.toml", "[alias]", "`alias`: Extra inputs"),
        ("rules.toml", "[aliases\n", "line 1"),
        ("rules.json", '{"aliases": {"a": ""}}', "`aliases.a`"),
        ("rules.json", "[]", "valid dictionary"),
        ("rules.yaml", "aliases: {Norway: NO}", "put it in quotes"),
        ("rules.yaml", "columns: {country: {codes: [SE, NO]}}", "put it in quotes"),
        ("rules.yaml", "minimums: [{when: [], of: tries, at_least: 3}]", "`minimums.0.when`"),
        ("rules.yaml", "minimums: [{when: rate, of: tries, at_least: 0}]", "`minimums.0.at_least`"),
        ("rules.yaml", "required_filters: [{table: t, column: c, values: 1, is_null: true}]", "not both"),
        ("rules.ini", "", "must end in one of"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=f"(?s){name}: .*{cause}"):
        Grader("none", rules=tmp_path / name)
