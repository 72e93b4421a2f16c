"""`groundrule spec`."""

import json
from typing import Annotated

import typer

from groundrule.cli._tools import TOOLS_HELP, load_dispatcher


def command(tools: Annotated[str, typer.Argument(help=TOOLS_HELP)]) -> None:
    """Print a starting spec for some functions, to save and edit."""
    # Nothing is asked, and the embedded judge loads nothing until then.
    print(json.dumps(load_dispatcher(tools, judge="local").spec, indent=2, ensure_ascii=False))
