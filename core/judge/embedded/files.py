"""Where the embedded models' files come from: the Hugging Face cache, a download, or a folder that the user names."""

import logging
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from groundrule.errors import JudgeError

HOW_TO_GET_THEM = (
    "Run `groundrule models pull` with a network connection. For a machine with none, run "
    "`groundrule models pull --to FOLDER` elsewhere, copy the folder over, and set GROUNDRULE_MODELS_DIR to it."
)
HOW_TO_MEND_THEM = "Run `groundrule models pull --force` with a network connection."
# The number changes with the graph's layout, so that an upgrade never reads an older release's file.
GRAPH_NAME = "entailment-2.onnx"

logger = logging.getLogger("groundrule")


@dataclass(frozen=True)
class Pin:
    repository: str
    revision: str
    files: Mapping[str, int]
    """Each with its size in bytes."""

    @property
    def megabytes(self) -> int:
        return round(sum(self.files.values()) / 1e6)

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


ENTAILMENT = Pin(
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    {"config.json": 1_016, "tokenizer.json": 8_656_646, "model.safetensors": 368_871_908},
)
EMBEDDING = Pin(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    {"tokenizer.json": 711_661, "onnx/model.onnx": 90_387_606},
)
PINS = (ENTAILMENT, EMBEDDING)


def find(pin: Pin, models_dir: Path | None) -> Path | None:
    """The folder that holds all of a model's files whole, if there is one. Never uses the network."""
    folder = _folder(pin, models_dir)
    is_there = all((folder / file).is_file() for file in pin.files)
    return folder if is_there and not damaged(pin, models_dir) else None


def damaged(pin: Pin, models_dir: Path | None) -> list[Path]:
    """The files that are there with the wrong size, as after a download or a copy that was cut short."""
    sizes = {_folder(pin, models_dir) / file: size for file, size in pin.files.items()}
    return [path for path, size in sizes.items() if path.is_file() and path.stat().st_size != size]


def damaged_graph(models_dir: Path | None) -> Path | None:
    """The entailment model's runnable form, if it is there and cannot be read. We build it, so its size may vary."""
    import onnx

    graph = _graph_for(_folder(ENTAILMENT, models_dir))
    with suppress(Exception):  # protobuf's errors, and the system's.
        if graph is None or onnx.load(graph).opset_import:
            return None
    return graph


def fetch(pin: Pin, models_dir: Path | None, *, force: bool = False) -> Path:
    """The model's folder, downloaded first if need be. A folder that the user names is only ever read."""
    if not force and (folder := find(pin, models_dir)):
        return folder
    broken = damaged(pin, models_dir)
    if models_dir and broken:
        raise JudgeError(f"{broken[0]} is damaged. {HOW_TO_MEND_THEM}")
    if models_dir:
        raise JudgeError(f"{models_dir} does not hold the embedded judge's model {pin.name}. {HOW_TO_GET_THEM}")
    from huggingface_hub import hf_hub_download

    logger.warning("Fetching %s (%d MB) for the embedded judge. This happens once.", pin.name, pin.megabytes)
    try:
        _reach_the_hub(pin)
        for file in pin.files:
            again = force or _snapshot(pin) / file in broken
            hf_hub_download(pin.repository, file, revision=pin.revision, cache_dir=_hub_cache(), force_download=again)
    except Exception as error:  # The hub passes on the errors of whichever HTTP library it uses.
        raise JudgeError(
            f"The embedded judge's model {pin.name} could not be downloaded ({type(error).__name__}). {HOW_TO_GET_THEM}"
        ) from error
    return _snapshot(pin)


def entailment_graph(folder: Path) -> str | bytes:
    """The runnable form of the entailment model in `folder`: a file's path, or its content if none can be kept."""
    if graph := _graph_for(folder):
        return str(graph)
    try:
        return str(_build_once(folder))
    except OSError as error:
        logger.warning("The embedded judge's graph cannot be kept, so it is built at every start: %s", error)
        return _build(folder)


def pull(to: Path | None = None, *, force: bool = False) -> list[Path]:
    """Fetch and prepare both models. With `to`, also copy them there, complete enough to be read-only."""
    folders = [fetch(pin, None, force=force) for pin in PINS]
    graph = _build_once(folders[0], force=force)
    if to is None:
        return folders
    copies = [to.expanduser() / pin.name for pin in PINS]
    for pin, folder, copy in zip(PINS, folders, copies, strict=True):
        for file in pin.files:
            _copy(folder / file, copy / file)
    _copy(graph, copies[0] / GRAPH_NAME)
    return copies


def _reach_the_hub(pin: Pin) -> None:
    """A download retries for 25 s before it admits that there is no network. This asks once."""
    from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_url

    address = hf_hub_url(pin.repository, next(iter(pin.files)), revision=pin.revision)
    with suppress(errors.HfHubHTTPError):  # It answered, so retries may help.
        get_hf_file_metadata(address, timeout=constants.HF_HUB_ETAG_TIMEOUT)


def _hub_cache() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _folder(pin: Pin, models_dir: Path | None) -> Path:
    return models_dir.expanduser() / pin.name if models_dir else _snapshot(pin)


def _graph_for(folder: Path) -> Path | None:
    return next((graph for graph in (folder / GRAPH_NAME, _kept_graph()) if graph.is_file()), None)


def _snapshot(pin: Pin) -> Path:
    return _hub_cache() / f"models--{pin.repository.replace('/', '--')}" / "snapshots" / pin.revision


def _kept_graph() -> Path:
    """Beside the model's snapshots, so that it moves and is deleted with them."""
    return _snapshot(ENTAILMENT).parents[1] / "groundrule" / ENTAILMENT.revision / GRAPH_NAME


def _build_once(folder: Path, *, force: bool = False) -> Path:
    """Of two processes that start together, one builds and the other waits for its file."""
    graph = _kept_graph()
    graph.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(graph.with_suffix(".lock")):
        if force or not graph.is_file():
            partial = graph.with_suffix(".partial")
            partial.write_bytes(_build(folder))
            partial.replace(graph)
    return graph


def _build(folder: Path) -> bytes:
    from groundrule.judge.embedded.graph import build_graph

    return build_graph(folder)


def _copy(source: Path, target: Path) -> None:
    """A copy that is cut short leaves no file under the real name."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
    shutil.copyfile(source, partial)
    partial.replace(target)
