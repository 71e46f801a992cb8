import os
import re
import zlib

import numpy as np
import pytest

from kgmem import Memory


class WordEmbedder:
    """Texts that share words are near each other. It needs no model."""

    name = "test:words"

    def embed(self, texts):
        vectors = np.full((len(texts), 128), 1e-3, dtype=np.float32)
        for row, text in enumerate(texts):
            for word in re.findall(r"\w+", text.lower()):
                vectors[row, zlib.crc32(word.encode()) % 128] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("KGMEM_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
def memory(tmp_path, embedder):
    with Memory(tmp_path / "store", embedder=embedder) as opened:
        yield opened
