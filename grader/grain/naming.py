"""What the names of tables and columns suggest where no key is declared. A name can raise doubt, and never fail."""

from collections.abc import Iterable
from functools import cache, lru_cache

from groundrule import specs
from groundrule.text.words import identifier_words, is_negation, singular

LISTS = specs.words("grain")


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(LISTS[name].split())


def has(words: Iterable[str], name: str) -> bool:
    return not listed(name).isdisjoint(words)


def says_none(words: Iterable[str]) -> bool:
    return any(is_negation(word) or word in ("zero", "0") for word in words)


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(singular(word) for word in identifier_words(name) if word.isalpha())


@lru_cache(maxsize=4096)
def noun_of(table: str) -> tuple[str, ...]:
    """What one row is: ("order", "item") for `stg_order_items`."""
    words = words_of(table)
    return tuple(word for word in words if word not in listed("table_affixes")) or words or (table,)


@lru_cache(maxsize=4096)
def identified_by(column: str) -> str | None:
    """The thing that a key column names, as one word: "order" for `order_id` or `o_orderkey`; "" for `id`."""
    words = words_of(column)
    words = words[1:] if len(words) > 1 and len(words[0]) == 1 else words
    if words and words[-1] in listed("key_endings"):
        return "".join(words[:-1])
    run_together = "".join(words)
    endings = (ending for ending in ("id", "key") if run_together.endswith(ending) and len(run_together) > 5)
    return next((run_together.removesuffix(ending) for ending in endings), None)


def is_named_for(column: str, table: str) -> bool:
    """As `order_id`, `cust_id` and `depot` are for `orders`, `customers` and `depots`."""
    thing, noun = identified_by(column), noun_of(table)
    if not thing:
        return words_of(column) == noun
    return thing == "".join(noun) or (len(noun) == 1 and len(thing) > 2 and _is_short_for(thing, noun[0]))


def _is_short_for(thing: str, noun: str) -> bool:
    letters = iter(noun)
    is_clipped = len(thing) <= 4 and thing[:2] == noun[:2] and all(letter in letters for letter in thing)
    return is_clipped or noun.startswith(thing)


def is_own_key(column: str, table: str, others: Iterable[str]) -> bool:
    """`item_id` is the key of `order_items`, unless one of the other tables is `items`."""
    thing = identified_by(column)
    if thing == "" or is_named_for(column, table):
        return True
    return thing == noun_of(table)[-1] and not any(is_named_for(column, other) for other in others)
