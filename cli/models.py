"""groundrule models"""

from pathlib import Path
from typing import Annotated

import typer

command = typer.Typer(no_args_is_help=True, help="The embedded judge's model files.")


@command.command()
def pull(
    to: Annotated[Path | None, typer.Option(help="Also copy them to this folder, for GROUNDRULE_MODELS_DIR.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Fetch them again, to replace damaged files.")] = False,
) -> None:
    """Fetch and prepare both models now, so that no later run needs the network."""
    from groundrule.errors import UsageError
    from groundrule.judge.embedded import files
    from groundrule.settings import Settings

    try:
        folders = files.pull(to or Settings().models_dir, force=force)
    except OSError as error:
        raise UsageError(f"The models could not be saved: {error}") from error
    for pin, folder in zip(files.PINS, folders, strict=True):
        print(f"{pin.name}: {folder}")


@command.command()
def status() -> None:
    """Say where each model is. Exits 1 if one is missing or damaged. Uses no network."""
    from groundrule.judge.embedded import files
    from groundrule.settings import Settings

    models_dir = Settings().models_dir
    folders = [files.find(pin, models_dir) for pin in files.PINS]
    for pin, folder in zip(files.PINS, folders, strict=True):
        place = folder or ("damaged" if files.damaged(pin, models_dir) else "missing")
        print(f"{pin.name} at {pin.revision[:8]} ({pin.megabytes} MB): {place}")
    damaged = [path for pin in files.PINS for path in files.damaged(pin, models_dir)]
    damaged += filter(None, [files.damaged_graph(models_dir)])
    for path in damaged:
        print(f"{path} is damaged, or was cut short.")
    if damaged or not all(folders):
        print(files.HOW_TO_MEND_THEM if damaged else files.HOW_TO_GET_THEM)
        raise typer.Exit(1)
