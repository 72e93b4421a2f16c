"""A join between the keys of two different things."""

from collections.abc import Iterator

from groundrule.grader.grain import naming
from groundrule.grader.grain.cardinality import target_of
from groundrule.grader.grain.joins import Field
from groundrule.grader.query.faults.fault import Fault, Select


def check_join_keys(select: Select) -> Iterator[Fault]:
    if not select.node.args.get("joins"):
        return
    for left, right in select.joined.equal:
        if left.column == right.column != "id" or not (left.source.is_stored and right.source.is_stored):
            continue
        one, other = _keyed_table(select, left), _keyed_table(select, right)
        if one and other and one != other and not _shares_its_key(left, right):
            joins = f"The query joins `{_spelled(select, left)}`, a key of `{one}`, to `{_spelled(select, right)}`"
            yield Fault(f"{joins}, a key of `{other}`.", _fix(left, right), "review")


def _keyed_table(select: Select, found: Field) -> str | None:
    """The table whose key a column holds."""
    joined, source = select.joined, found.source
    if target := target_of(found):
        # The key that it points to may itself be borrowed, as a manager's is from `employees`.
        further = joined.schema.table(target[0]).references.get(target[1])
        return further.split(".")[-2] if further else target[0]
    name = joined.name_of(found)
    is_a_key = naming.identified_by(name) is not None
    if is_a_key and ((found.column,) in source.declared.unique or name.lower() == "id"):
        return source.name.lower() if name.lower() == "id" or naming.is_named_for(name, source.name) else None
    named = (each.name.lower() for each in joined.sources if each.is_stored and naming.is_named_for(name, each.name))
    return next(named, None)


def _shares_its_key(left: Field, right: Field) -> bool:
    """`users` and `user_profiles` may have one id. Tables with a foreign key between them do not."""
    if _foreign_keys(left, right):
        return False
    nouns = [side.source.noun[-1] for side in (left, right)]
    return left.column == right.column and (naming.has(nouns, "one_each") or not naming.has(nouns, "many_each"))


def _foreign_keys(left: Field, right: Field) -> list[str]:
    return [
        f"`{child.name}.{column} = {parent.name}.{target[1]}`"
        for child, parent in ((left.source, right.source), (right.source, left.source))
        for column in child.declared.references
        if (target := target_of(Field(child, column))) and target[0] == parent.name.lower()
    ]


def _fix(left: Field, right: Field) -> str:
    declared = _foreign_keys(left, right)
    return f"Join on {' or '.join(declared)}." if declared else "Join on the column by which one refers to the other."


def _spelled(select: Select, found: Field) -> str:
    return f"{found.source.name}.{select.joined.name_of(found)}"
