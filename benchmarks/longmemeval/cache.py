"""An embedder that remembers its vectors on disk, so that a second run embeds nothing."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kgmem import load_embedder


class CachedEmbedder:
    """The default model behind a SQLite file that several processes share."""

    name = "default"

    def __init__(self, path: Path) -> None:
        self._model = load_embedder(self.name)
        self._db = sqlite3.connect(path, timeout=600, check_same_thread=False)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        found = {
            text: self._db.execute("SELECT vector FROM vectors WHERE text = ?", [text]).fetchone() for text in texts
        }
        missing = [text for text, row in found.items() if row is None]
        if missing:
            fresh = [vector.astype(np.float16).tobytes() for vector in self._model.embed(missing)]
            with self._db:
                self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", zip(missing, fresh, strict=True))
            found.update((text, (vector,)) for text, vector in zip(missing, fresh, strict=True))
        return np.array([np.frombuffer(found[text][0], np.float16) for text in texts], np.float32)
