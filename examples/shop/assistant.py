"""The shop's whole flow: route the request, call the search API, summarise its rows, and grade the summary.

    python -m examples.shop.assistant "Find in-stock equipment for wet trails"

With --model, a litellm chat model writes the summary. Without one, a template does.
"""

import argparse
import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

import httpx

from examples.shop.api import SPEC, create_app
from examples.shop.search import TOOLS, Rows
from groundrule import Call, Dispatcher, Pipeline, SemanticCache
from groundrule.grader.render import printable, render_text
from groundrule.judge import load_litellm

Summariser = Callable[[str, Rows, str | None], Awaitable[str]]

ENDPOINTS = {"search_help_articles": "/help", "search_inventory": "/inventory", "search_products": "/products"}


async def by_template(question: str, rows: Rows, feedback: str | None) -> str:
    return "\n".join(map(_line, rows)) or "Nothing matched."


def _line(row: dict[str, Any]) -> str:
    if "in_stock" in row:
        return f"- {row['name']}: {row['in_stock']} in stock"
    return f"- {row['name']}: price ${row['price']}" if "price" in row else f"- {row['title']}: {row['body']}"


def by_model(model: str, **options: Any) -> Summariser:
    async def summarise(question: str, rows: Rows, feedback: str | None) -> str:
        prompt = f"Answer the customer briefly, from these search results alone:\n{json.dumps(rows)}\n{feedback or ''}"
        messages = [{"role": "system", "content": prompt}, {"role": "user", "content": question}]
        return (await load_litellm().acompletion(model=model, messages=messages, **options)).choices[0].message.content

    return summarise


def create_assistant(api: httpx.AsyncClient, summarise: Summariser = by_template, judge: Any = None):
    pipeline = Pipeline(
        judge,
        dispatcher=Dispatcher.from_functions(TOOLS, SPEC, judge),
        cache=SemanticCache(judge, ttl=60),
        clarify=True,
        on_fail=["retry", "correct"],
        deadline=120,  # The embedded judge is slow on a busy laptop, and nobody else is waiting.
    )
    pipeline.warm()

    @pipeline
    async def assistant(question: str, call: Call | None, feedback: str | None):
        if call is not None and call.name not in ENDPOINTS:
            return await call.arun()
        # With no call, the judge is out, and a plain product search is better than no answer.
        path, parameters = (ENDPOINTS[call.name], call.kwargs) if call else ("/products", {"query": question})
        rows = (await api.get(path, params=parameters)).raise_for_status().json()
        return await summarise(question, rows, feedback), rows or {"columns": [], "rows": []}

    return assistant


async def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("request")
    parser.add_argument("--model", help="A litellm chat model, such as openai/gpt-4o-mini.")
    parser.add_argument("--judge", help='Such as "local" or "typesafe/jev-1.14.0".')
    options = parser.parse_args(arguments)
    shop = httpx.ASGITransport(create_app(options.judge))
    async with httpx.AsyncClient(transport=shop, base_url="http://localhost") as api:
        assistant = create_assistant(api, by_model(options.model) if options.model else by_template, options.judge)
        reply = await assistant(options.request)
    print(printable(f"Routed to {reply.call}"))
    print(render_text(reply.report, receipts=True) if reply.report else printable(reply.answer))


if __name__ == "__main__":
    asyncio.run(main())
