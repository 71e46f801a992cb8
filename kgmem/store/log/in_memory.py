"""Logs that last as long as the process. It is the shortest statement of what a log does."""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from kgmem.core.periods import system_clock
from kgmem.core.settings import Settings, load_settings
from kgmem.store.log.protocol import Head, Listed, Log, Redaction, Sealed, Tip, Vector, busy, moved

IN_MEMORY = ":memory:"


class MemoryLog:
    def __init__(self, collection: str) -> None:
        self._collection = collection
        self._writer, self._changing = threading.Lock(), threading.RLock()
        self._heads: list[Head] = []
        self._records: list[Sealed] = []
        self._vectors: dict[tuple[str, int], Vector] = {}
        self._embedder: str | None = None
        self.watched: list[str] = []

    def tip(self) -> Tip:
        with self._changing:
            if not self._heads:
                return Tip()
            return Tip(self._heads[-1], self._heads[0].hash, self._embedder, len(self._vectors))

    def heads(self, after: int, until: int) -> list[Head]:
        with self._changing:
            return self._heads[after + 1 : until + 1]

    def records(self, after: int, until: int) -> list[Sealed]:
        with self._changing:
            return self._records[after:until]

    @contextmanager
    def locked(self, timeout: float) -> Iterator[Tip]:
        if not self._writer.acquire(timeout=timeout):
            raise busy(self._collection, "memory", timeout)
        try:
            yield self.tip()
        finally:
            self._writer.release()

    def is_locked(self) -> bool:
        return self._writer.locked()

    def append(self, records: Iterable[Sealed], heads: Iterable[Head], expected: Head, *, anew: bool = False) -> None:
        records, heads = list(records), list(heads)
        with self._changing:
            if self.tip().head != expected:
                raise moved()
            if anew:
                self._empty()
            self._records += records
            self._heads += heads

    def redact(self, redaction: Redaction) -> None:
        remains, owners, receipt, head = redaction
        remains = list(remains)
        with self._changing:
            if self.tip().head.tx != head.tx - 1:
                raise moved()
            for record in remains:
                self._records[record[0] - 1] = record
            self._vectors = {key: vector for key, vector in self._vectors.items() if vector[1] not in owners}
            self._records += receipt
            self._heads.append(head)

    def vectors(self, model: str, keys: Collection[int] | None) -> Iterator[list[Vector]]:
        with self._changing:
            wanted = list(self._vectors) if keys is None else [(model, key) for key in keys]
            found = [self._vectors[key] for key in wanted if key[0] == model and key in self._vectors]
        yield found

    def add_vectors(self, model: str, vectors: Sequence[Vector], seen: Tip) -> None:
        with self._changing:
            tip = self.tip()
            if tip.exists and tip.lineage == seen.lineage:
                self._embedder = self._embedder or model
                for vector in vectors:
                    self._vectors.setdefault((model, vector[0]), vector)

    def adopt(self, model: str) -> None:
        with self._changing:
            self._embedder = model
            self._vectors = {key: vector for key, vector in self._vectors.items() if key[0] == model}

    def drop(self, timeout: float) -> None:
        with self.locked(timeout), self._changing:
            self._empty()
            self.watched = []

    def close(self) -> None:
        """It holds nothing but what it stores."""

    def size(self) -> int:
        with self._changing:
            return sum(len(record[3]) for record in self._records) + sum(len(v[2]) for v in self._vectors.values())

    def _empty(self) -> None:
        self._heads, self._records, self._vectors, self._embedder = [], [], {}, None


class MemoryStore:
    location = IN_MEMORY
    folder = None

    def __init__(self) -> None:
        self._logs: dict[str, MemoryLog] = {}
        self._unfinished: str | None = None

    def log(self, collection: str) -> MemoryLog:
        return self._logs.setdefault(collection, MemoryLog(collection))

    def collections(self) -> list[Listed]:
        tips = {name: log.tip() for name, log in sorted(self._logs.copy().items())}
        return [
            Listed(name, self.log(name).size(), datetime.fromtimestamp(tip.head.clock // 1_000_000, UTC))
            for name, tip in tips.items()
            if tip.exists
        ]

    def check_history(self, collection: str, log: Log) -> None:
        """It cannot lose a transaction and go on."""

    def witness(self, collection: str, tip: Tip) -> None:
        """There is nothing to note, for the same reason."""

    def outdated(self) -> list[str]:
        return []

    def settings(self, arguments: Mapping[str, object]) -> tuple[Settings, dict[str, str]]:
        return load_settings(None, arguments)

    def files(self) -> dict[str, bytes]:
        return {}

    def keep_files(self, files: Mapping[str, bytes]) -> None:
        """Its settings are those that it was opened with."""

    def watched(self, collection: str) -> list[str]:
        return self.log(collection).watched.copy()

    def note_watched(self, collection: str, lines: Sequence[str], durable: bool = True) -> None:
        self.log(collection).watched += lines

    def unfinished(self) -> str | None:
        return self._unfinished

    def mark_unfinished(self, reason: str | None) -> None:
        self._unfinished = reason

    def now(self) -> int:
        return system_clock()

    def ping(self) -> None:
        """Memory is always there."""

    def close(self) -> None:
        """The logs stay, so that a `Memory` can be used again after it is closed, as any other can."""
