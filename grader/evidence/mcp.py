"""The Model Context Protocol's tool results, and the typed blocks in which agent SDKs pass a tool's output on."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import fields_of
from groundrule.grader.evidence.messages import TEXT_TYPES
from groundrule.grader.evidence.printed.cells import is_figure
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import failed
from groundrule.grader.evidence.wrapped import Found, NoTableError, Shape, Wrapped

_OPENS_JSON = re.compile(r'\[\s*[\[{]|\{\s*"')
_MEDIA = ("image", "audio", "resource", "resource_link", "input_image", "input_file")
_BLOCK_KEYS = {"type", "text", "annotations", "meta", "_meta", "id", "cache_control", "citations", "providerOptions"}
_MEDIA_KEYS = ("mimeType", "mime_type", "resource", "uri", "source", "image_url", "file_data")


def tool_result(result: Mapping[Any, Any], where: str) -> Found:
    """The text is what the model read, so it comes before `structuredContent`, unless that is the same value."""
    content = result.get("content")
    structured = result.get("structuredContent") or result.get("structured_content") or None
    is_marked = any(key in result for key in ("isError", "is_error", "structuredContent", "structured_content"))
    if not isinstance(content, list) or not (are_blocks(content) or (is_marked and not content)):
        return None
    texts = _texts(content)
    if result.get("isError") or result.get("is_error") or result.get("status") == "error":
        return failed("\n".join(texts) or "The tool failed.")
    if structured and (not texts or (isinstance(structured, Mapping) and list(structured) == ["result"])):
        return Wrapped([structured], "structuredContent")
    if not content:
        return Result(columns=(), rows=())
    return _wrapped(content, f"{where}.content", structured)


def content_blocks(blocks: Sequence[Any], where: str) -> Found:
    if blocks and all(isinstance(block, str) and _OPENS_JSON.match(block) for block in blocks[:20]):
        blocks = [{"type": "text", "text": block} for block in blocks]  # LangChain keeps only each block's text.
    return _wrapped(blocks, where) if are_blocks(blocks) else None


def content_block(block: Mapping[Any, Any], where: str) -> Found:
    """One block alone. Those with a `value` are the Vercel AI SDK's."""
    kind = block.get("type")
    if kind in TEXT_TYPES and _is_block(block):
        return Wrapped([block["text"]], "text")
    if kind in ("error-text", "error-json", "execution-denied"):
        return failed(str(block.get("value") or block.get("reason") or "The tool failed."))
    key = next((key for key in ("value", "json") if key in block), None)
    if key and kind in ("json", "text", "content") and block.keys() <= {key, *_BLOCK_KEYS}:
        return Wrapped([block[key] if isinstance(block[key], str | list | Mapping) else [[block[key]]]], key)
    return None


def are_blocks(items: Sequence[Any]) -> bool:
    return bool(items) and all(_is_block(fields_of(item)) for item in items)


def _is_block(block: Mapping[Any, Any]) -> bool:
    if block.get("type") in TEXT_TYPES:
        return isinstance(block.get("text"), str) and block.keys() <= _BLOCK_KEYS
    if block.get("type") == "json":
        return isinstance(block.get("json"), list | Mapping)
    return block.get("type") in _MEDIA and any(key in block for key in _MEDIA_KEYS) and "text" not in block


def _texts(blocks: Sequence[Any]) -> list[str]:
    return [block["text"] for block in map(fields_of, blocks) if block["type"] in TEXT_TYPES]


def _wrapped(blocks: Sequence[Any], where: str, structured: Any = None) -> Found:
    texts, fields = _texts(blocks), list(map(fields_of, blocks))
    # A server that returns a list sends a block for each item: an object a row, or else bare cells.
    if len(texts) > 1 and all(text.lstrip().startswith("{") for text in texts):
        texts = ["\n".join(texts)]
    if len(texts) > 1 and any(map(is_figure, texts)):
        raise InputError(f"`{where}` has a block for each cell, so its rows are lost. Return each row as an object.")
    parts = [*(block["json"] for block in fields if block["type"] == "json"), *filter(str.strip, texts)] or texts
    # An embedded resource repeats the text, if that holds the rows.
    resources = [text for block in fields if (text := fields_of(block.get("resource")).get("text"))]
    otherwise = structured or (Wrapped(resources) if resources else None)
    if not parts and not otherwise:
        raise NoTableError(f"`{where}` holds only an image or a file.")
    return Wrapped(parts, otherwise=otherwise)


SHAPES: tuple[Shape, ...] = (tool_result, content_block)
