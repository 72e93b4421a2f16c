"""What is declared about the tables that a query reads."""

from collections.abc import Callable, Mapping

from groundrule.grader.house_rules import TableRule, merged

Tables = Mapping[str, TableRule]
"""By `table` or `schema.table`."""


class Schema:
    def __init__(self, declared: Tables, from_database: Callable[[str], Tables] | None = None) -> None:
        self._declared, self._from_database = declared, from_database
        self._found: dict[tuple[str, str], TableRule] = {}

    def table(self, name: str, schema: str = "") -> TableRule:
        """Empty if nothing is known. Takes names in lower case."""
        if (name, schema) not in self._found:
            sources = self._sources(name)
            self._found[name, schema] = merged([rule for tables in sources for rule in _rules(tables, name, schema)])
        return self._found[name, schema]

    def is_referred_to(self, name: str) -> bool:
        targets = (to for tables in self._sources(name) for rule in tables.values() for to in rule.references.values())
        return any(target.lower().split(".")[-2] == name for target in targets)

    def _sources(self, name: str) -> list[Tables]:
        return [self._declared, *([self._from_database(name)] if self._from_database else [])]


def _rules(tables: Tables, name: str, schema: str) -> list[TableRule]:
    """A name that several schemas have, with other keys in each, is known only if the query says which."""
    named = {full.lower(): rule for full, rule in tables.items() if f".{full.lower()}".endswith(f".{name}")}
    bare = [named.pop(name)] if name in named else []
    placed = [rule for full, rule in named.items() if not schema or full.split(".")[-2] == schema]
    return bare + (placed[:1] if all(rule.unique == placed[0].unique for rule in placed) else [])
