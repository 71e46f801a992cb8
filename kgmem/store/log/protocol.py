"""The seam. A `Log` stores one collection's transactions and records, and knows nothing of claims."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from kgmem.core.errors import StoreError
from kgmem.core.periods import BEGINNING
from kgmem.core.settings import Settings

FORMAT = 2
# Raised whenever the same log would resolve to other versions or edges.
RESOLVER = 1

Sealed = tuple[int, int, str, str, str | None, str]  # a record: id, transaction, kind, body, salt and digest
Vector = tuple[int, int, bytes]  # a hash of the text, the record that the text came from, and the numbers


class Head(NamedTuple):
    """A transaction. Its records are those after the previous one's `last_id`, up to its own."""

    tx: int
    recorded: int
    clock: int
    live: bool
    resolver: int
    last_id: int
    generation: int  # how many erasures there have been
    hash: str


NO_HEAD = Head(-1, BEGINNING, BEGINNING, False, RESOLVER, 0, 0, "")


class Tip(NamedTuple):
    """How a log stands. It is all that a reader needs, to know whether it is up to date."""

    head: Head = NO_HEAD
    origin: str = ""  # the hash of transaction 0, which tells a collection from an earlier one of its name
    embedder: str | None = None
    vectors: int = 0

    @property
    def exists(self) -> bool:
        return self.head.tx >= 0

    @property
    def lineage(self) -> tuple[str, int]:
        """What an erasure or a drop changes, and an append does not."""
        return self.origin, self.head.generation


class Redaction(NamedTuple):
    """An erasure, as a log sees it."""

    remains: Iterable[Sealed]  # what is left of each record that it changes
    owners: Collection[int]  # the records whose vectors go
    receipt: list[Sealed]
    head: Head


class Log(Protocol):
    """Threads may share one. Every failure is a `StoreError`, and only a write creates anything."""

    def tip(self) -> Tip: ...

    def heads(self, after: int, until: int) -> list[Head]:
        """The transactions with numbers in a range, in order."""

    def records(self, after: int, until: int) -> list[Sealed]:
        """The records with ids in a range, in order."""

    def locked(self, timeout: float) -> AbstractContextManager[Tip]:
        """Keep other writers out, for one change. Readers go on, and the lock is freed if its holder dies."""

    def is_locked(self) -> bool:
        """Whether a writer is at work. It is a hint."""

    def append(self, records: Iterable[Sealed], heads: Iterable[Head], expected: Head, *, anew: bool = False) -> None:
        """Add transactions, all or none and durably, unless the last one is not the one expected.

        The heads are taken after the records, so they can be stamped at the last moment. `anew` replaces the whole log.
        """

    def redact(self, redaction: Redaction) -> None:
        """At once: put remains in the place of records, delete the owners' vectors, and append the receipt."""

    def vectors(self, model: str, keys: Collection[int] | None) -> Iterator[list[Vector]]:
        """Pages of a model's vectors: those of some keys, or all."""

    def add_vectors(self, model: str, vectors: Sequence[Vector], seen: Tip) -> None:
        """Keep those that are new, unless there has been an erasure since. The first model to come is adopted."""

    def adopt(self, model: str) -> None:
        """Make a model the collection's own, and delete the vectors of every other."""

    def size(self) -> int:
        """The bytes that the collection takes."""

    def drop(self, timeout: float) -> None:
        """Take the lock and delete the log, even one that is too damaged to read."""

    def close(self) -> None:
        """Give up files and connections. A later call takes them again."""


@runtime_checkable
class SharedLog(Protocol):
    """A log that other machines read. It holds a saved projection, to spare a new one the replay."""

    def saved_projection(self) -> str | None:
        """The name of its file."""

    def fetch_projection(self, name: str, to: Path) -> None: ...

    def offer_projection(self, path: Path, seen: Tip) -> None:
        """Keep it in the place of the last, unless there has been an erasure since."""


class Listed(NamedTuple):
    name: str
    size: int  # in bytes
    modified: datetime


class Store(Protocol):
    """The logs of all collections."""

    @property
    def location(self) -> str:
        """Fit to be shown: it has no password."""

    @property
    def folder(self) -> Path | None:
        """Where this machine keeps settings, projections and indexes, if anywhere."""

    def log(self, collection: str) -> Log: ...

    def collections(self) -> list[Listed]: ...

    def check_history(self, collection: str, log: Log) -> None:
        """Raise if a log lacks a transaction that this machine has seen in it."""

    def witness(self, collection: str, tip: Tip) -> None:
        """Note how far a log was seen to go."""

    def outdated(self) -> list[str]:
        """The collections of which this machine may hold what has been erased or dropped elsewhere."""

    def settings(self, arguments: Mapping[str, object]) -> tuple[Settings, dict[str, str]]:
        """The settings in force, and where each came from."""

    def files(self) -> dict[str, bytes]:
        """The settings file, and the vocabulary that it names, by their paths within the store."""

    def keep_files(self, files: Mapping[str, bytes]) -> None:
        """Add those of some such files that the store lacks."""

    def watched(self, collection: str) -> list[str]:
        """The journal of what `watch` has read into a collection. It outlives an erasure, and goes with a drop."""

    def note_watched(self, collection: str, lines: Sequence[str], durable: bool = True) -> None: ...

    def unfinished(self) -> str | None:
        """Why the store is not whole, if a backup or a copy into it was cut short."""

    def mark_unfinished(self, reason: str | None) -> None: ...

    def now(self) -> int:
        """The clock that all writers share."""

    def ping(self) -> None: ...

    def close(self) -> None: ...


class NewerFormat(StoreError):
    """What a later release wrote, which this one leaves alone."""


def moved() -> StoreError:
    return StoreError("Another writer changed the collection meanwhile, so nothing was written. Try again.")


def busy(collection: str, location: object, timeout: float) -> StoreError:
    return StoreError(
        f"The collection {collection!r} in {location} is locked: another process or thread kept it busy for "
        f"{timeout:g} seconds. Wait for that work to end, or raise the setting lock_timeout."
    )


def check_format(found: object, name: object) -> None:
    if not str(found).isdigit() or not int(str(found)):
        raise StoreError(f"{name} has no format version, so it is damaged or is not kgmem's. Restore it from a backup.")
    if int(str(found)) > FORMAT:
        raise NewerFormat(
            f"{name} has format {found}, which a newer kgmem wrote; this one reads up to format {FORMAT}. "
            "Upgrade kgmem to open it."
        )
