"""Loading the tools that a command line names."""

import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundrule.errors import UsageError

if TYPE_CHECKING:
    from groundrule.dispatcher import Dispatcher
    from groundrule.judge import JudgeLike

TOOLS_HELP = "`module:name` of a list or dict of functions, or of a Dispatcher; or a JSON file of tool schemas."


def load_dispatcher(target: str, spec: Path | None = None, judge: "JudgeLike" = None, **options: Any) -> "Dispatcher":
    """`options` are the dispatcher's own keyword arguments."""
    from groundrule.dispatcher import Dispatcher
    from groundrule.files import read_document

    if Path(target).suffix.lower() in (".json", ".yaml", ".yml"):
        return Dispatcher.from_schemas(read_document(target), spec, judge, **options)
    tools = _imported(target)
    if isinstance(tools, Dispatcher):
        if spec or any(value is not None for name, value in options.items() if name != "settings"):
            raise UsageError(f"{target} is a Dispatcher already: give it its spec and options where it is made.")
        return tools
    if callable(tools):
        tools = [tools]
    if isinstance(tools, list | tuple) and tools and isinstance(tools[0], Mapping):
        return Dispatcher.from_schemas(tools, spec, judge, **options)
    return Dispatcher.from_functions(tools, spec, judge, **options)


def _imported(target: str) -> Any:
    where, _, name = target.rpartition(":")
    if not where or not name or (where.startswith(".") and not where.endswith(".py")):
        raise UsageError(f"Name the tools as `module:name`, such as `shop.search:TOOLS`, not `{target}`.")
    folder, module = (Path(where).parent, Path(where).stem) if where.endswith(".py") else (Path(), where)
    # A console script does not have the current folder on its path, as `python -m` does.
    sys.path[:0] = [path for path in {str(folder.resolve()): 0, str(Path.cwd()): 0} if path not in sys.path]
    try:
        loaded = import_module(module)
    except ImportError as error:
        raise UsageError(f"Cannot import `{where}`: {error}") from error
    if not hasattr(loaded, name):
        raise UsageError(f"`{where}` has no `{name}`.")
    return getattr(loaded, name)
