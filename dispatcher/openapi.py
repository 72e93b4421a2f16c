"""From the listed operations of an OpenAPI document to tools that call them over HTTP."""

import asyncio
import difflib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any
from urllib.parse import quote

from pydantic_core import to_jsonable_python

from groundrule.dispatcher.handlers import forwarded
from groundrule.dispatcher.schemas import Schema, dereference, parameters_of
from groundrule.dispatcher.tools import Tool, in_words
from groundrule.errors import InputError, UsageError
from groundrule.files import read_document

_METHODS = {"get": "reads", "post": "writes", "put": "writes", "patch": "writes", "delete": "destroys"}


@dataclass(frozen=True)
class _Endpoint:
    method: str
    path: str
    places: Mapping[str, str]
    """Where each argument goes: "path", "query", "field" (of the body) or "body" (all of it)."""
    has_body: bool
    headers: Mapping[str, str] | None = None

    def request(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        sent: dict[str, dict[str, Any]] = {"path": {}, "query": {}, "field": {}, "body": {}}
        for name, value in to_jsonable_python(arguments).items():
            sent[self.places[name]][name] = value
        url = self.path
        for name, value in sent["path"].items():
            # Servers decode an escaped slash before they route, so it could reach another operation.
            if str(value) in ("", ".", "..") or "/" in str(value):
                raise InputError(f"`{name}` cannot be {value!r}: it is one part of a URL's path.")
            url = url.replace(f"{{{name}}}", quote(str(value), safe=""))
        body = next(iter(sent["body"].values()), sent["field"]) if self.has_body else None
        headers = {"headers": forwarded(self.headers)} if self.headers else {}
        return {"method": self.method.upper(), "url": url, "params": sent["query"], "json": body} | headers


def tools_of(source: Any, operations: Iterable[str], client: Any, faults: list[str]) -> list[Tool]:
    """A tool a listed operation. What is wrong with any of them is added to `faults`."""
    app = source if callable(getattr(source, "openapi", None)) else None
    document = app.openapi() if app else read_document(source) if isinstance(source, str | PathLike) else source
    if not isinstance(document, Mapping) or not isinstance(document.get("paths"), Mapping):
        raise UsageError("Pass a FastAPI app, or an OpenAPI 3 document with `paths`.")
    known: dict[str, list[tuple[str, str, str]]] = {}
    for name, method, path, aliases in _operations(document):
        for alias in aliases:
            known.setdefault(alias, []).append((name, method, path))
    tools = []
    for wanted in [operations] if isinstance(operations, str) else operations:
        found = known.get(wanted, [])
        if len(found) != 1:
            nearest = [f"{method.upper()} {path}" for _, method, path in found] or difflib.get_close_matches(
                wanted, known
            )
            faults.append(f"`{wanted}` does not name one operation." + "".join(f" Try `{n}`." for n in nearest[:1]))
            continue
        name, method, path = found[0]
        try:
            tool, endpoint = _read(name if " " in wanted else wanted, method, path, document)
        except UsageError as error:
            faults.append(f"`{wanted}`: {error}")
        else:
            tools.append(_connected(tool, endpoint, app, client))
    return tools


def _operations(document: Schema) -> Iterator[tuple[str, str, str, set[str]]]:
    """Each operation's name, method and path, and all that a caller may list it by."""
    for path, item in document["paths"].items():
        for method in (method for method in _METHODS if isinstance(item, Mapping) and method in item):
            slug = "".join(letter if letter.isalnum() else "_" for letter in path)
            identifier = item[method].get("operationId") or f"{method}_{in_words(slug).replace(' ', '_')}"
            # FastAPI's id is the function's name, then the path, then the method.
            name = identifier.removesuffix(f"{slug}_{method}") or identifier
            yield name, method, path, {identifier, name, f"{method.upper()} {path}"}


def _read(name: str, method: str, path: str, document: Schema) -> tuple[Tool, _Endpoint]:
    item = document["paths"][path]
    operation = item[method]
    properties, required, places = {}, [], {}
    for listed in (*item.get("parameters", ()), *operation.get("parameters", ())):
        declared = dereference(listed, document)
        # Headers and cookies carry credentials and the like. They are the client's, never a request's.
        if declared.get("in") in ("path", "query") and (key := declared.get("name")):
            notes = {note: declared[note] for note in ("description", "x-request-text") if note in declared}
            properties[key], places[key] = {**declared.get("schema", {"type": "string"}), **notes}, declared["in"]
            required += [key] if declared.get("required") or declared["in"] == "path" else []
    parameters = parameters_of({"properties": properties, "required": required}, document)
    body = dereference(operation.get("requestBody", {}), document)
    schema = next((each.get("schema", {}) for kind, each in body.get("content", {}).items() if "json" in kind), None)
    if schema is None and body.get("required"):
        raise UsageError("its body is not JSON.")
    if schema is not None:
        fields, place = parameters_of(schema, document), "field"
        if not fields or any(field.name in places for field in fields):
            whole = {"properties": {"body": schema}, "required": ["body"] if body.get("required") else []}
            fields, place = parameters_of(whole, document), "body"
        parameters += fields
        places |= {field.name: place for field in fields}
    summary = operation.get("summary") or ""
    # FastAPI makes up a summary from the function's name, which adds nothing to a docstring.
    told = [summary if in_words(summary) not in in_words(name) else "", operation.get("description") or ""]
    description = "\n\n".join(filter(None, told)) or summary or in_words(name)
    tool = Tool(name, description, parameters, effect=_METHODS[method])
    return tool, _Endpoint(method, path, places, has_body=schema is not None)


def _connected(tool: Tool, endpoint: _Endpoint, app: Any, client: Any) -> Tool:
    def send(**arguments: Any) -> Any:
        return _content(client.request(**endpoint.request(arguments)))

    async def send_async(**arguments: Any) -> Any:
        return _content(await client.request(**endpoint.request(arguments)))

    async def send_to_app(**arguments: Any) -> Any:
        import httpx

        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as in_process:
            return _content(await in_process.request(**endpoint.request(arguments)))

    tool = replace(tool, with_headers=lambda given: _connected(tool, replace(endpoint, headers=given), app, client))
    if client is not None:
        return replace(tool, fn=send_async if inspect.iscoroutinefunction(client.request) else send)
    if app is not None:
        return replace(tool, fn=lambda **arguments: asyncio.run(send_to_app(**arguments)), async_fn=send_to_app)
    return tool


def _content(response: Any) -> Any:
    response.raise_for_status()
    return response.json() if "json" in response.headers.get("content-type", "") and response.content else response.text
