"""The shop's functions. They are ordinary typed Python: the signatures are all that the dispatcher may choose from."""

import re
from functools import cache
from pathlib import Path
from typing import Any, Literal

import duckdb

from groundrule import RequestText

Category = Literal["clothing", "equipment", "accessories"]
Rows = list[dict[str, Any]]

_ORDERS = {"relevance": "hits DESC, name", "price_low_to_high": "price", "price_high_to_low": "price DESC"}
_FILLER = {"the", "and", "for", "you", "your", "are", "any", "that", "with", "have", "what", "how", "can"}


def search_help_articles(
    query: RequestText = "", topic: Literal["account", "orders", "payments", "shipping"] | None = None
) -> Rows:
    """Get help with an account, an order, a payment, shipping or a return."""
    return _search("help_articles", "title, topic, body", query, "hits DESC, title", {"topic =": topic})


def search_inventory(query: RequestText = "", category: Category | None = None, in_stock_only: bool = False) -> Rows:
    """Check whether items are in stock or available, and how many are left."""
    source = "(FROM products WHERE in_stock > 0)" if in_stock_only else "products"
    return _search(
        source, "name, category, in_stock, description", query, _ORDERS["relevance"], {"category =": category}
    )


def search_products(
    query: RequestText = "",
    category: Category | None = None,
    sort: Literal["relevance", "price_low_to_high", "price_high_to_low"] = "relevance",
    min_price: float | None = None,
    max_price: float | None = None,
) -> Rows:
    """Find, compare or recommend products to buy, by need or by price."""
    prices = {"price >=": min_price, "price <=": max_price}
    return _search(
        "products", "name, category, price, description", query, _ORDERS[sort], prices | {"category =": category}
    )


def ask_for_clarification() -> str:
    """The request is too vague to act on."""
    return "Are you looking for a product, checking what is in stock, or after help with an order or your account?"


TOOLS = {
    tool.__name__: tool for tool in (search_help_articles, search_inventory, search_products, ask_for_clarification)
}


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect().execute(Path(__file__).with_name("catalog.sql").read_text("utf-8"))


def _search(source: str, columns: str, query: str, order: str, tests: dict[str, Any]) -> Rows:
    """The rows that share the most words with the query. The user's words are bound, never written into the SQL."""
    words = [word.removesuffix("s") for word in re.findall(r"\w{3,}", query.lower()) if word not in _FILLER]
    filters = {test: value for test, value in tests.items() if value is not None}
    sql = f"""
        SELECT {columns}
        FROM (
            SELECT *, lower(concat_ws(' ', {columns})) AS text,
                len(list_filter(?::TEXT[], lambda word: contains(text, word))) AS hits
            FROM {source}
            WHERE {" AND ".join(f"{test} ?" for test in filters) or "true"}
        )
        QUALIFY hits = max(hits) OVER ()
        ORDER BY {order}
    """
    with _database().cursor() as cursor:
        rows = cursor.execute(sql, [words, *filters.values()]).fetchall()
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in rows]
