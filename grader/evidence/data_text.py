"""Text that spells out data: JSON, printed Python and YAML, bare or fenced."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import yaml

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import load_json_values
from groundrule.grader.evidence.limits import (
    MAX_NESTING,
    MAX_PYTHON_TEXT_CHARACTERS,
    MAX_TEXT_CHARACTERS,
    LimitError,
    require_shallow,
    require_within,
)
from groundrule.grader.evidence.printed.notices import CUT, failure, no_rows
from groundrule.grader.evidence.printed.ruled import seems_to_hold_rows
from groundrule.grader.evidence.python_text import parse_python
from groundrule.grader.evidence.table import failed
from groundrule.grader.evidence.wrapped import Found, Shape, Wrapped

_OPENS_DATA = re.compile(r"""(?:\[\s*[\[{("']|\{\s*["'])""")
_LEAD_IN = re.compile(rf"(?:[^\n:|\[{{]{{1,200}}(?::\s|\.\n)\s*+){{0,3}} *(?={_OPENS_DATA.pattern})")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_OPENS_A_FENCE = re.compile(r" *(?:```(?P<language>\w*)|<(?P<tag>[\w-]+)>) *")
_YAML_ROW = re.compile(r"^ *- [^\n:]{1,200}:(?: |$)", re.MULTILINE)
_YAML_START = re.compile(r"(?:---\n)?(?:- [^\n:]{1,200}|[a-z_]+):(?: |\n)")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def tidied(text: str, where: str) -> str:
    """Spaces at the ends stay, since they place a table's columns."""
    require_within(len(text), MAX_TEXT_CHARACTERS, "characters", where)
    text = _COLOUR.sub("", text)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").strip("\n")


def json_or_python(text: str, where: str) -> Found:
    text = text.strip()
    try:
        first, *others = load_json_values(text)
    except RecursionError:
        raise LimitError(f"`{where}` has more than {MAX_NESTING} levels of nesting, which is the limit.") from None
    except ValueError:
        return _python(text, where)
    if others:
        return Wrapped([[first, *others]]) if isinstance(first, dict | list) else None
    if first is None:
        return failed("The tool returned nothing.")
    return Wrapped([first if isinstance(first, str | list | dict) else [[first]]])


def _python(text: str, where: str) -> Found:
    if not text.startswith(("[", "{", "(")):
        return None
    try:
        value = parse_python(text, where)
    except LimitError:
        raise
    except ValueError:
        return None
    return Wrapped([value if isinstance(value, list | tuple | dict) else [[value]]])


def among_prose(text: str, where: str) -> Found:
    """Data after a lead-in such as "3 rows:", or before a remark on a line of its own."""
    lead = _LEAD_IN.match(text)
    if lead is None:
        return None
    rest = text[lead.end() :]
    last_line = rest.rfind("\n", 0, max(rest.rfind("]\n"), rest.rfind("}\n")) + 2)
    for data, remark in ((rest, ""), (rest[: max(last_line, 0)], rest[last_line:])):
        found = json_or_python(data, where) if data else None
        if isinstance(found, Wrapped) and not seems_to_hold_rows(remark) and not _OPENS_DATA.search(remark):
            return Wrapped(found.parts, finish=partial(replace, truncated=True) if CUT.search(remark) else None)
    raise InputError(f"`{where}` starts like JSON or Python data but is not, so it may be cut: {rest[-40:]!r}.")


def fenced(text: str, where: str) -> Found:
    """Between backticks, or between tags as in Supabase's warning about untrusted data."""
    if "```" not in text and "</" not in text:
        return None
    parts = list(_fenced_parts(text.split("\n")))
    filled = [part for part in parts if part.strip()]
    return Wrapped(filled) if filled and len(parts) > 1 else None


def _fenced_parts(lines: list[str]) -> Iterator[str]:
    """What each fence holds, and what stands between them. A fenced query is left out."""
    last_at = {line.strip(): number for number, line in enumerate(lines)}
    start = number = 0
    while number < len(lines):
        fence = _OPENS_A_FENCE.fullmatch(lines[number])
        closing = fence and (f"</{fence['tag']}>" if fence["tag"] else "```")
        if fence and closing and last_at.get(closing, 0) > number:
            end = next(n for n in range(number + 1, len(lines)) if lines[n].strip() == closing)
            yield "\n".join(lines[start:number])
            is_a_query = (fence["language"] or fence["tag"] or "").lower() == "sql"
            yield "" if is_a_query else "\n".join(lines[number + 1 : end])
            start, number = end + 1, end
        number += 1
    yield "\n".join(lines[start:])


def yaml_rows(text: str, where: str) -> Found:
    """A list of objects that have the same keys, alone or under `data`, as an MCP server for Snowflake writes it."""
    if not _YAML_START.match(text) or not (_YAML_ROW.search(text) or text.endswith("data: []")):
        return None
    require_within(len(text), MAX_PYTHON_TEXT_CHARACTERS, "characters of YAML", where)
    try:
        _require_a_tree(text, where)
        value = yaml.load(text, _LOADER)
    except LimitError:
        raise
    except (yaml.YAMLError, ValueError, TypeError):
        return None
    if isinstance(value, list) and not all(isinstance(row, dict) and row.keys() == value[0].keys() for row in value):
        return None
    return Wrapped([value]) if isinstance(value, list | dict) else None


def _require_a_tree(text: str, where: str) -> None:
    """Checked before loading: aliases of aliases grow without bound, and deep nesting overflows the C parser."""
    depth = 0
    scalars: set[Any] = set()
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        require_shallow(depth, where)
        if isinstance(event, yaml.ScalarEvent):
            scalars.add(event.anchor)
        elif isinstance(event, yaml.AliasEvent) and event.anchor not in scalars:
            raise LimitError(f"`{where}` is YAML that repeats a list or an object by an alias. Pass it as JSON.")


SHAPES: tuple[Shape, ...] = (no_rows, json_or_python, failure, fenced, yaml_rows, among_prose)
