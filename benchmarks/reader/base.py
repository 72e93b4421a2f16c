"""The pretrained encoder that the reader starts from, and its vocabulary, cut down to ship with the package."""

import re
from functools import cache
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

REPOSITORY, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_COMMON_PIECES = 7000
_COMMON_STEP, _RARE_STEP = 0.75, 1.45
"""What a vector is rounded to, in standard deviations. The vocabulary is in order of frequency."""


@cache
def weights():
    return load_file(hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION))


def write_vocabulary(path: Path) -> None:
    known = Path(hf_hub_download(REPOSITORY, "vocab.txt", revision=REVISION)).read_text("utf-8").split("\n")
    kept = [n for n, piece in enumerate(known) if re.fullmatch(r"\[[A-Z]+\]|[!-\\^-~]+|[\]–—→←↑↓−×≈≤≥€£¥°]", piece)]
    vectors = weights()["embeddings.word_embeddings.weight"][kept]
    centre = vectors.mean(0)
    steps = (vectors - centre).std(1) * np.where(np.arange(len(kept)) < _COMMON_PIECES, _COMMON_STEP, _RARE_STEP)
    np.savez_compressed(
        path,
        pieces=np.array(" ".join(known[n] for n in kept).encode()),
        centre=centre,
        steps=steps.astype(np.float16),
        codes=_packed(np.round((vectors - centre) / steps[:, None])),
    )


def _packed(codes):
    """Two to a byte, which deflates better than one."""
    nibbles = (codes.clip(-8, 7) + 8).astype(np.uint8)
    return nibbles[:, ::2] * 16 + nibbles[:, 1::2]
