"""One collection: its log, and this process's projection of it. Readers never wait for a writer."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from kgmem.core import limits
from kgmem.core.errors import KgmemError, StoreError
from kgmem.core.periods import Clock
from kgmem.core.records import Record
from kgmem.store.deadlines import Limit, limit_in_force, watch
from kgmem.store.deadlines import cancel_reads as cancel_reads
from kgmem.store.deadlines import time_limit as time_limit
from kgmem.store.folders import Files, failure
from kgmem.store.interrupts import undisturbed
from kgmem.store.local.folder_store import FolderStore
from kgmem.store.log import chain
from kgmem.store.log.in_memory import IN_MEMORY
from kgmem.store.log.protocol import NO_HEAD, Head, Log, Redaction, Store, Tip, Vector
from kgmem.store.outbox import Outbox
from kgmem.store.projection import log_copy
from kgmem.store.projection.catalog import Catalog
from kgmem.store.projection.connection import Connection
from kgmem.store.projection.cursors import Writer
from kgmem.store.projection.engine import Engine
from kgmem.store.projection.follower import Follower
from kgmem.store.projection.tables import Tables


class _Held(threading.local):
    """What a thread holds, for the reads that it makes inside."""

    db: Connection | None = None
    is_writing = False
    looks_once = False
    tip: Tip | None = None  # what that one look saw
    instant: int | None = None  # and when


class Database:
    def __init__(
        self,
        store: Store,
        collection: str,
        lock_timeout: float = 60.0,
        query_timeout: float = 0.0,
        engine: Engine | None = None,
    ) -> None:
        self.store, self.engine = store, engine or Engine(store.folder)
        # A store that is no folder stands in the working directory, for the sake of the files that memories name.
        self.files = Files(store.folder if isinstance(store, FolderStore) else Path.cwd() / IN_MEMORY, collection)
        self._timeout, self._query_timeout = lock_timeout, query_timeout
        self._held, self._starting = _Held(), threading.RLock()
        self._opened: Follower | None = None
        self._pid = self.engine.pid
        self._adopted: str | None = None  # a model that this process moved the collection to, perhaps after a look

    @property
    def log(self) -> Log:
        return self._follower.log

    @property
    def exists(self) -> bool:
        return self.log.tip().exists

    def cache_folder(self, db: Connection) -> Path | None:
        """Where to keep files made from what a read sees. An erasure removes it; call `sweep` after writing there."""
        cache = self._follower.cache
        return cache.of(log_copy.head(db).generation) if cache and db.tip.exists else None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One state of the collection. One that does not exist reads as empty, and is not created."""
        held = self._held
        if held.db:
            yield held.db
            return
        limit, tables, failed = limit_in_force(self._query_timeout), None, True
        try:
            is_good = held.tip and self._adopted in (None, held.tip.embedder)
            tables, db = self._follower.lend(held.tip if is_good else None)
            try:
                held.db, held.tip = db, db.tip if held.looks_once else None
                watch.begin(db, limit, reading=True)
                yield db
                failed = False
            finally:
                held.db = None
                watch.end(db)
                tables.take_back(db, failed)
        except Exception as error:
            self._explain(error, limit, tables)
            raise

    @contextmanager
    def looking_once(self) -> Iterator[None]:
        """For the reads of one call. Only the first asks the log how it stands, which may cost a round trip."""
        try:
            self._held.looks_once, self._held.tip, self._held.instant = True, None, None
            yield
        finally:
            self.look_again()

    def look_again(self) -> None:
        """Have every read ask the log from here on."""
        self._held.looks_once, self._held.tip = False, None

    def instant(self, clock: Clock) -> int:
        """The time of a read. Reads that share a look share this, or one would be dated after writes that it lacks."""
        if not (held := self._held).looks_once or held.instant is None:
            held.instant = clock()
        return held.instant

    @contextmanager
    def holding(self) -> Iterator[Tip]:
        """Keep other writers out, for one `writing` or one `append_ahead`."""
        self._refuse_if_writing()
        with self.log.locked(self._timeout) as tip:
            try:
                # A read that this write is inside of is out of date from here on, so it is not put back.
                self._held.db, self._held.is_writing = None, True
                self.look_again()
                yield tip
            finally:
                self._held.db, self._held.is_writing = None, False

    def catalog_ahead(self, tip: Tip) -> Catalog | None:
        """The catalog at a tip, if a write there is better made without the tables."""
        return self._follower.catalog_ahead(tip)

    def append_ahead(self, tip: Tip, entry: Head, claims: Sequence[Record]) -> Head:
        """Log claims, and leave the tables to catch up when they are next needed."""
        sealed = chain.seal(claims)
        head = chain.linked(tip.head, entry, (row[5] for row in sealed))
        with undisturbed():
            self.log.append(sealed, [head], tip.head)
            self._follower.went_ahead(tip._replace(head=head))
        return head

    @contextmanager
    def writing(self, tip: Tip) -> Iterator[Connection]:
        """One atomic, durable write, by a thread that is `holding` the collection."""
        with self._tables_at(tip) as (tables, db):
            before = tables.head
            db.kept(Outbox).begin(db)
            yield db
            outbox = db.kept(Outbox)
            watch.end(db)
            if not outbox.is_empty():
                with undisturbed():
                    tip = outbox.send(db, self.log)
                    # The write is made. Tables that fail now are made again from the log.
                    with suppress(Exception):
                        self._follower.commit(tables, db, tip, anew=outbox.is_anew)
                self._follower.save_if_far(before)

    def erasing(self, dry_run: bool = False) -> AbstractContextManager[Connection]:
        """Hold the collection while what is to be erased is chosen, and `redact` is called."""
        return self.reading() if dry_run or not self.exists else self._erasing()

    def redact(self, rewrite: Callable[[Connection, str], Redaction]) -> None:
        """Have empty tables filled from those of a name, less what is erased; then erase that from the log."""
        if not (isinstance(old := self._held.db, Writer) and self._held.is_writing):
            raise KgmemError("The collection changed meanwhile, so nothing was erased. Try again.")
        watch.end(old)
        old.tables.settle()
        tables = self._follower.fresh(old.tip.head.generation + 1, beside=old.tables)
        try:
            with tables.writing() as db:
                redaction = rewrite(db, old.tables.attached())
                with undisturbed():
                    try:
                        self.log.redact(redaction)
                    except StoreError:
                        with suppress(StoreError):  # It may be erased, and only not yet wiped from the disk.
                            self.sweep()
                        raise
                    with suppress(Exception):
                        tables.commit(db)
                    self._follower.erased(tables, old.tip._replace(head=redaction.head))
        except BaseException:
            self._follower.abandon(tables)
            raise
        self._follower.save_if_far(NO_HEAD)

    def add_vectors(self, model: str, vectors: Sequence[Vector], seen: Tip) -> None:
        """Store vectors, unless there has been an erasure since their texts were read. It waits for no writer."""
        self.log.add_vectors(model, vectors, seen)

    def adopt(self, model: str) -> None:
        self.log.adopt(model)
        self._adopted = model

    def drop(self) -> None:
        """Delete the collection: its log, and all that this machine has made from it."""
        self._refuse_if_writing()
        self.log.drop(self._timeout)
        self.sweep()
        self._follower.close(self._timeout)

    def sweep(self) -> None:
        self._follower.sweep()

    def close(self) -> None:
        """Give up files and memory. A later call takes them again."""
        if self._pid == os.getpid() and self._opened and not self._held.is_writing:
            self._follower.close(self._timeout)

    @property
    def _follower(self) -> Follower:
        if self._pid != os.getpid():
            raise StoreError("This Memory was opened before the process forked. Open a new one in the child.")
        if not self._opened:
            with self._starting:
                if reason := self.store.unfinished():
                    raise StoreError(f"{self.store.location} is not a whole store. {reason}")
                if not self._opened:
                    self._opened = Follower(self.store, self.files.collection, self.engine, self._timeout)
                    weakref.finalize(self, _close_quietly, self._opened, self._pid)
        return self._opened

    @contextmanager
    def _erasing(self) -> Iterator[Connection]:
        with self.holding() as tip, self._tables_at(tip) as (_, db):
            yield db

    def _refuse_if_writing(self) -> None:
        if self._held.is_writing:
            raise KgmemError("A transaction is already open here. Write through it, or end it first.")

    @contextmanager
    def _tables_at(self, tip: Tip) -> Iterator[tuple[Tables, Writer]]:
        limit, tables = limit_in_force(), None
        try:
            with self._follower.writable(tip) as tables, tables.writing() as db:
                try:
                    db.log, db.tip, self._held.db = self.log, tip, db
                    watch.begin(db, limit, reading=False)
                    yield tables, db
                finally:
                    self._held.db = None
                    watch.end(db)
        except Exception as error:
            self._explain(error, limit, tables)
            raise

    def _explain(self, error: Exception, limit: Limit | None, tables: Tables | None) -> None:
        """Raise a failure of DuckDB's as one that says what to do."""
        import duckdb

        interrupted = isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted"
        if limit and time.monotonic() > limit.deadline and (interrupted or isinstance(error, TimeoutError)):
            raise KgmemError(f"The query was stopped at its limit of {limit.seconds:g} seconds. Narrow it.") from error
        if interrupted:
            raise KeyboardInterrupt from error
        if isinstance(error, duckdb.OutOfMemoryException):
            raise KgmemError(
                f"That needs more than the 1 GB of memory and {limits.SPILL_BYTES >> 30} GB of disk that a query may "
                "use. Narrow it."
            ) from error
        if isinstance(error, duckdb.IOException | duckdb.FatalException | duckdb.InternalException):
            self._follower.discard(tables)
            cause = failure(self.files.path(".cache"), error)
            if "disk is full" in str(cause):
                raise cause from error
            raise StoreError(
                f"The projection of {self.files.collection!r} failed: {str(error).splitlines()[0][:400]} "
                "The log is not harmed, and the projection is made again from it. Try again."
            ) from error
        if isinstance(error, duckdb.Error):
            raise StoreError(f"DuckDB could not do that: {str(error).splitlines()[0][:400]}") from error


def _close_quietly(follower: Follower, pid: int) -> None:
    """For a collection that was never closed, once it is out of use or the process ends."""
    if pid == os.getpid():
        with suppress(KgmemError):
            follower.close(timeout=1.0)
