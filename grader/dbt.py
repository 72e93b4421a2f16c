"""The keys and types that a dbt manifest declares, by its tests and its constraints."""

import re
from collections.abc import Mapping
from typing import Any

MAX_MANIFEST_BYTES = 512 * 2**20

_LAST_QUOTED = re.compile(r"""["']([^"']+)["'][^"']*$""")
_PLAIN_COLUMN = re.compile(r"""["`\[]?(\w+)["`\]]?""")


def tables_in(manifest: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The fields of a `TableRule` for each model, seed, snapshot and source, under `schema.table`."""
    nodes = {**manifest["nodes"], **manifest.get("sources", {})}
    relations = {key: node for key, node in nodes.items() if node["resource_type"] in _RELATIONS}
    tables = {key: _declared(node) for key, node in relations.items()}
    for test in nodes.values():
        # A test with a `where` holds for only some of the rows.
        if test.get("test_metadata") and not test.get("config", {}).get("where"):
            _add_test(test, relations, tables)
    return {_name(relations[key]): facts for key, facts in tables.items() if any(facts.values())}


_RELATIONS = ("model", "seed", "snapshot", "source")


def _name(node: Mapping[str, Any]) -> str:
    table = node.get("alias") or node.get("identifier") or node["name"]
    return f"{node['schema']}.{table}" if node.get("schema") else table


def _declared(node: Mapping[str, Any]) -> dict[str, Any]:
    columns = node.get("columns") or {}
    constraints = [(each["type"], each.get("columns") or []) for each in node.get("constraints") or ()]
    constraints += [(each["type"], [name]) for name, of in columns.items() for each in of.get("constraints") or ()]
    return {
        "unique": [key for kind, key in constraints if kind in ("primary_key", "unique") and key],
        "references": {},
        "not_null": [name for kind, key in constraints if kind in ("primary_key", "not_null") for name in key],
        "types": {name: column["data_type"] for name, column in columns.items() if column.get("data_type")},
    }


def _add_test(test: Mapping[str, Any], relations: Mapping[str, Any], tables: dict[str, dict[str, Any]]) -> None:
    kind, given = test["test_metadata"]["name"], test["test_metadata"].get("kwargs", {})
    given = {**given, **given.get("arguments", {})}
    used = [key for key in test.get("depends_on", {}).get("nodes", ()) if key in relations]

    def referred(call: str) -> str | None:
        """By `ref('orders')` or `source('shop', 'orders')`."""
        name = _LAST_QUOTED.search(call)
        return next((key for key in used if name and relations[key]["name"] == name[1]), None)

    tested = test.get("attached_node") or referred(given.get("model", ""))
    written = given.get("combination_of_columns") or given.get("column_list") or [given.get("column_name") or ""]
    columns = [plain[1] for column in written if (plain := _PLAIN_COLUMN.fullmatch(column))]
    if tested not in tables or len(columns) < len(written):
        return
    if kind in ("unique", "unique_combination_of_columns", "expect_compound_columns_to_be_unique"):
        tables[tested]["unique"].append(columns)
    elif kind == "not_null":
        tables[tested]["not_null"] += columns
    elif kind == "relationships" and (parent := referred(given["to"])):
        tables[tested]["references"][columns[0]] = f"{_name(relations[parent])}.{given['field']}"
