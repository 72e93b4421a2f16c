"""The `groundrule` command. Each subcommand is the module of its name, loaded only when it is wanted."""

import sys
import warnings
from importlib import import_module
from pkgutil import iter_modules

import typer

from groundrule import cli
from groundrule.errors import GroundruleError

# Modules that hold no command start with an underscore.
COMMANDS = sorted(
    module.name for module in iter_modules(cli.__path__) if module.name[0] != "_" and module.name != "main"
)


def build_app(commands: list[str] = COMMANDS) -> typer.Typer:
    """A module offers `command`: a function, or a Typer of its own if it has subcommands."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_about)
    for name in commands:
        command = import_module(f"groundrule.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _about() -> None:
    """Check an LLM's figures against its rows, route requests to functions, and cache only true rephrases."""


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments == ["--version"]:
        print(import_module("groundrule.version").__version__)
        return
    warnings.formatwarning = lambda message, *_, **__: f"groundrule: {message}\n"
    try:
        build_app(arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS)(arguments, "groundrule")
    except GroundruleError as error:
        print(f"groundrule: {error}", file=sys.stderr)
        sys.exit(2)
