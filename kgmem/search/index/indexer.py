"""Keeping a collection's corpus and vectors in step with its log, on disk and in memory."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import numpy as np

from kgmem.core.errors import KgmemError, StoreError
from kgmem.core.results import Progress
from kgmem.providers.embedders import Embedder, unit_vectors
from kgmem.providers.minilm import MiniLM
from kgmem.search.index import intake, saved_index
from kgmem.search.index.columns import Array, key_of
from kgmem.search.index.corpus import Corpus
from kgmem.search.index.head_start import HeadStart
from kgmem.search.index.lifetimes import Lifetimes
from kgmem.store.database import Database
from kgmem.store.log.protocol import Tip
from kgmem.store.projection import log_copy, stored_vectors
from kgmem.store.projection.connection import Connection

_EMBEDDED_AT_ONCE = 1024  # what an interruption can lose
_LINKED_AT_ONCE = 500
_WORTH_SAVING = 2000  # rows and vectors; fewer are quicker read from the log
_REST = 30.0  # seconds for which a model that failed is left alone


class Indexer:
    """Whoever reads or changes the corpus holds `lock`. The model works without it."""

    def __init__(self, database: Database, embedder: Embedder, lock: AbstractContextManager[object]) -> None:
        self.database, self.embedder = database, embedder
        self.corpus, self.lock = Corpus(), lock
        self.changes = 0  # counts up whenever the corpus changes
        self._stored = -1  # how many vectors the store had at the last look
        self._saved = 0
        self._head_start: HeadStart | None = None
        self._seen = Tip()  # the log as the corpus has it
        self._lifetimes: Lifetimes | None = None
        self._failure: tuple[float, str] | None = None

    @property
    def lifetimes(self) -> Lifetimes:
        self._lifetimes = self._lifetimes or Lifetimes(self.corpus)
        return self._lifetimes

    def refresh(self, db: Connection) -> None:
        """Take in what any process has written since the last look. The read must have begun under the lock."""
        try:
            if not self._is_sound(self.corpus, db) or self.corpus.head == log_copy.NO_HEAD:
                folder = self._folder(db)
                self._start_over(saved_index.load(self.embedder.name, folder) if folder else None, db)
            if self.corpus.head != log_copy.head(db):
                intake.catch_up(self.corpus, db)
                self.changes, self._lifetimes = self.changes + 1, None
            self._seen = db.tip
            if self._stored != stored_vectors.count(db):
                self._fetch(db)
        except BaseException:
            self._start_over(None, db)
            raise

    def embed(self, texts: Sequence[str], queries: bool = False) -> Array:
        """Unit vectors. A model that has just failed fails again at once, since each try may wait on the network."""
        if self._failure and time.monotonic() < self._failure[0]:
            raise KgmemError(self._failure[1])
        try:
            return unit_vectors(self.embedder, texts, self.corpus.vectors.size, queries=queries)
        except KgmemError as error:
            self._failure = time.monotonic() + _REST, str(error)
            raise

    def start_on(self, texts: Sequence[str]) -> None:
        """Begin to embed texts that are about to be written, if the model is one that may work on a thread of ours."""
        if not isinstance(self.embedder, MiniLM) or self._failure or not texts:
            return
        with self.lock:
            labels = self.corpus.label_numbers.first(np.array([key_of(text) for text in texts], np.int64))
            if not self._head_start:
                new = [text for text, label in zip(texts, labels.tolist(), strict=True) if label < 0]
                self._head_start = HeadStart(self.embed, new)

    def finish_head_start(self, wanted: Sequence[str] = ()) -> dict[str, Array]:
        with self.lock:
            started, self._head_start = self._head_start, None
        return started.finish(wanted) if started else {}

    def forgive(self) -> None:
        """Let a model that has just failed try again."""
        self._failure = None

    def fill(self, corpus: Corpus, labels: Array, progress: Progress | None = None) -> None:
        """Embed and store the texts of some labels. It stops if the corpus is given up meanwhile."""
        table, early = corpus.vectors.labels, {} if len(labels) else self.finish_head_start()
        for done in range(0, len(labels), _EMBEDDED_AT_ONCE):
            with self.lock:
                batch = labels[done : done + _EMBEDDED_AT_ONCE]
                batch = batch[table.scale[batch] == 0]
                texts = [corpus.texts[row].strip() for row in table.row[batch]]
            early |= self.finish_head_start(texts)
            rest = [text for text in texts if text not in early]
            late = dict(zip(rest, self.embed(rest), strict=True)) if rest else {}
            made = np.array([late[text] if text in late else early[text] for text in texts], np.float16)
            with self.lock:
                if corpus is not self.corpus:
                    return
                if (lacking := table.scale[batch] == 0).any():
                    self._keep(batch[lacking], made[lacking])
            if progress:
                progress(min(done + _EMBEDDED_AT_ONCE, len(labels)), len(labels))

    def link(self, most: int) -> None:
        """Add vectors to the graph, in steps between which Ctrl-C is heard and other threads have their turn."""
        while most > 0:
            with self.lock:
                linked = self.corpus.vectors.link(min(most, _LINKED_AT_ONCE))
            most -= linked or most

    def save(self) -> None:
        """Write the corpus to disk if enough of it is new."""
        size = self._size()
        if size - self._saved < max(_WORTH_SAVING, size // 20):
            return
        with suppress(StoreError):
            with self.database.reading() as db:
                folder = self._folder(db) if self._is_sound(self.corpus, db) else None
            if folder:
                saved_index.save(self.corpus, self.embedder.name, folder)
                self._saved = size
                # An erasure may have come meanwhile, and must not be followed by an index from before it.
                self.database.sweep()

    def _folder(self, db: Connection) -> Path | None:
        cache = self.database.cache_folder(db)
        return cache / "index" if cache else None

    def _size(self) -> int:
        return len(self.corpus.rows) + self.corpus.vectors.count + self.corpus.vectors.linked

    def _start_over(self, saved: Corpus | None, db: Connection) -> None:
        self.corpus = saved if saved and self._is_sound(saved, db) else Corpus()
        self.changes, self._lifetimes = self.changes + 1, None
        self._stored, self._saved = -1, self._size()

    @staticmethod
    def _is_sound(corpus: Corpus, db: Connection) -> bool:
        """Whether the corpus is of this very log, with no erasure since."""
        own, last = corpus.head, log_copy.head(db)
        return own == last or (own.generation == last.generation and log_copy.transaction(db, own.tx) == own)

    def _fetch(self, db: Connection) -> None:
        """Load the stored vectors that labels lack."""
        held = self.corpus.vectors
        self._stored = stored_vectors.count(db)
        lacking = held.missing()
        if not self._stored or not len(lacking):
            return
        for page in stored_vectors.fetch(db, self.embedder.name, held.labels.key[lacking]):
            labels = self.corpus.label_numbers.first(np.array([key for key, _ in page], np.int64))
            wanted = np.flatnonzero((labels >= 0) & (held.labels.scale[labels] == 0))
            if len(wanted):
                found = np.frombuffer(b"".join(page[at][1] for at in wanted), np.float16)
                held.put(labels[wanted], found.reshape(len(wanted), -1).astype(np.float32))
                self.changes += 1

    def _keep(self, labels: Array, vectors: Array) -> None:
        table = self.corpus.vectors.labels
        keys, owners = table.key[labels].tolist(), self.corpus.rows.owner[table.row[labels]].tolist()
        self.changes += 1
        try:
            rows = list(zip(keys, owners, (vector.tobytes() for vector in vectors), strict=True))
            self.database.add_vectors(self.embedder.name, rows, self._seen)
        finally:
            # A store that is read-only or full can still be searched by meaning.
            self.corpus.vectors.put(labels, vectors.astype(np.float32))
