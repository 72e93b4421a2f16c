"""The reader's word vectors: MiniLM's embedding of each word of its vocabulary, cut down to a small table."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from groundrule.judge import LocalJudge
from groundrule.judge.embedded import files

WIDTH = 128


def write_word_vectors(path: Path) -> None:
    known = Tokenizer.from_file(str(files.fetch(files.EMBEDDING, None) / "tokenizer.json")).get_vocab()
    words = [word for word in sorted(known, key=known.get) if word.isascii() and word.isalpha()]
    embed = LocalJudge().models.load_embedder()
    vectors = np.concatenate([embed(words[first : first + 1000]) for first in range(0, len(words), 1000)])
    vectors -= vectors.mean(0)
    vectors = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:WIDTH].T
    vectors /= np.abs(vectors).max(1, keepdims=True)
    np.savez_compressed(path, words=np.array(" ".join(words).encode()), vectors=np.round(vectors * 31).astype(np.int8))
