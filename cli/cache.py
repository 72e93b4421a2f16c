"""groundrule cache"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from groundrule.cli._options import CalibrationFile, Form, JudgeName
from groundrule.errors import UsageError

if TYPE_CHECKING:
    from groundrule.cache import SemanticCache

command = typer.Typer(no_args_is_help=True, help="List, explain, evict and count what a cache holds.")

Store = Annotated[str, typer.Argument(help="The cache's SQLite file or redis:// URL.")]
Scope = Annotated[str | None, typer.Option(help="Only this scope's entries.")]
Tag = Annotated[str | None, typer.Option(help="Only entries with this tag, such as a table's name.")]


@command.command("list")
def list_entries(
    store: Store,
    scope: Scope = None,
    tag: Tag = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The most entries to show.")] = 50,
    output: Form = "text",
) -> None:
    """Show the entries, newest first."""
    with _open(store) as cache:
        entries = cache.entries(scope=scope, tag=tag, limit=limit)
    if output == "json":
        print(json.dumps([entry.model_dump() for entry in entries]))
    else:
        print("\n".join(map(str, entries)) or "No entries.")


@command.command()
def explain(
    store: Store,
    question: Annotated[str, typer.Argument(help="The question to look up.")],
    scope: Annotated[str, typer.Option(help="The scope to look in.")] = "",
    data_version: Annotated[str | None, typer.Option(help="The version of the data, if entries carry one.")] = None,
    key: Annotated[str | None, typer.Option(help="The exact key, as JSON, if entries carry one.")] = None,
    judge: JudgeName = None,
    gate: Annotated[float | None, typer.Option(help="What 1 - P(none) must reach.")] = None,
    calibration: CalibrationFile = None,
    output: Form = "text",
) -> None:
    """Show what a lookup would do, and why. Exits 1 for a miss, and 2 if the store or the judge failed."""
    try:
        exact = None if key is None else json.loads(key)
    except ValueError as error:
        raise UsageError(f"`--key` must be JSON: {error}") from None
    with _open(store, judge, gate=gate, calibration=calibration) as cache:
        lookup = cache.explain(question, scope=scope, key=exact, data_version=data_version)
    print(json.dumps(lookup.model_dump()) if output == "json" else lookup)
    raise typer.Exit(0 if lookup.hit else 2 if lookup.reason in ("store_failed", "judge_failed") else 1)


@command.command()
def evict(
    store: Store,
    id: Annotated[str | None, typer.Argument(help="An entry's id.")] = None,
    scope: Scope = None,
    tag: Tag = None,
    data_version: Annotated[str | None, typer.Option(help="Only entries made from this version of the data.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every entry of every scope.")] = False,
) -> None:
    """Remove the entries that match all that is given. Exits 1 if an id is given and is not held."""
    if everything == any(given is not None for given in (id, scope, tag, data_version)):
        raise UsageError("Give an entry's id, --scope, --tag or --data-version; or else --all, on its own.")
    with _open(store) as cache:
        removed = cache.clear() if everything else cache.invalidate(id, scope=scope, tag=tag, data_version=data_version)
    print(f"Removed {removed:,} {'entry' if removed == 1 else 'entries'}.")
    raise typer.Exit(1 if id is not None and not removed else 0)


@command.command()
def report(
    store: Store,
    id: Annotated[str, typer.Argument(help="The entry that was replayed.")],
    question: Annotated[str, typer.Argument(help="The question that it did not answer.")],
) -> None:
    """Report a wrong hit, so that the pairing is never replayed. Exits 1 if the entry is not held."""
    with _open(store) as cache:
        held = cache.report_wrong(id, question)
    print("That entry will not be replayed for that question." if held else "No entry has that id.")
    raise typer.Exit(0 if held else 1)


@command.command()
def stats(store: Store, output: Form = "text") -> None:
    """Show the hits, the misses by reason and the time saved, over every process that shares the store."""
    with _open(store) as cache:
        counted = cache.stats()
    print(counted.model_dump_json() if output == "json" else counted)


def _open(store: str, judge: str | None = "none", **options: Any) -> "SemanticCache":
    from groundrule.cache import SemanticCache

    # A mistyped path must not make a new cache, and then report that nothing was there to evict.
    if "://" not in store and not Path(store).expanduser().is_file():
        raise UsageError(f"There is no cache file at {store}.")
    return SemanticCache(judge, store=store, **options)
