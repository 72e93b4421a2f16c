import json

import pytest

from groundrule import UsageError
from groundrule.grader.house_rules import load_house_rules
from tests.grader.query.support import grade

INFLATED = "SELECT sum(i.total) FROM marts.invoices i JOIN marts.invoice_lines t ON t.bill = i.id"


def model(name, **more):
    return {"resource_type": "model", "name": name, "schema": "marts", "alias": name, **more}


def check(kind, tested, *others, where=None, **given):
    return {
        "resource_type": "test",
        "test_metadata": {"name": kind, "kwargs": {"model": f"{{{{ get_where_subquery({tested[1]}) }}}}", **given}},
        "attached_node": tested[0] if tested[0].startswith("model") else None,
        "depends_on": {"nodes": [*others, tested[0]]},
        "config": {"where": where},
    }


INVOICES, LINES = ("model.shop.invoices", "ref('invoices')"), ("model.shop.lines", "ref('lines')")
RAW = ("source.shop.raw.fees", "source('raw', 'fees')")
MANIFEST = {
    "nodes": {
        INVOICES[0]: model("invoices", columns={"id": {"data_type": "INT", "constraints": [{"type": "primary_key"}]}}),
        LINES[0]: model("lines", alias="invoice_lines"),
        "test.1": check("unique_combination_of_columns", LINES, combination_of_columns=["bill", "place"]),
        "test.2": check("relationships", LINES, INVOICES[0], column_name="bill", to=INVOICES[1], field="id"),
        "test.3": check("not_null", LINES, column_name='"bill"'),
        "test.4": check("unique", LINES, column_name="bill", where="place = 1"),
        "test.5": check("unique", LINES, column_name="bill || place"),
        "test.6": check("unique", RAW, column_name="code"),
        "test.7": {"resource_type": "test", "name": "a singular test"},
    },
    "sources": {RAW[0]: {"resource_type": "source", "name": "fees", "schema": "raw", "identifier": "fee_table"}},
}


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "target").mkdir()
    (tmp_path / "target" / "manifest.json").write_text(json.dumps(MANIFEST))
    (tmp_path / "rules.toml").write_text('dbt_manifest = "target/manifest.json"')
    return tmp_path / "rules.toml"


def test_tests_and_constraints_become_keys(rules):
    tables = {name: rule.model_dump(exclude_defaults=True) for name, rule in load_house_rules(rules).tables.items()}
    assert tables == {
        "marts.invoices": {"unique": (("id",),), "not_null": ("id",), "types": {"id": "INT"}},
        "marts.invoice_lines": {
            "unique": (("bill", "place"),),
            "references": {"bill": "marts.invoices.id"},
            "not_null": ("bill",),
        },
        "raw.fee_table": {"unique": (("code",),)},
    }
    assert [grade(None, INFLATED, rules=each).verdict for each in (None, rules)] == ["review", "fail"]


def test_house_rules_add_to_the_manifest(rules):
    both = {"dbt_manifest": rules.parent / "target/manifest.json", "tables": {"invoice_lines": {"unique": "bill"}}}
    assert grade(None, INFLATED, rules=both).verdict == "pass"


@pytest.mark.parametrize(
    ("text", "cause"), [("{}", "not a dbt manifest"), ("[1]", "not a dbt manifest"), ("{", "line 1")]
)
def test_another_file_is_refused_by_name(rules, text, cause):
    (rules.parent / "target" / "manifest.json").write_text(text)
    with pytest.raises(UsageError, match=f"manifest.json: .*{cause}"):
        load_house_rules(rules)


def test_a_reference_names_its_table():
    with pytest.raises(UsageError, match=r"table\.column"):
        load_house_rules({"tables": {"items": {"references": {"invoice_id": "id"}}}})
