"""A projection's tables while a process uses them: one writer, and readers that do not wait for it.

The rows of small writes wait in a queue until a statement needs them, so a small collection that is only searched
seldom reaches DuckDB.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kgmem.core.errors import StoreError
from kgmem.store.interrupts import undisturbed
from kgmem.store.log.protocol import NO_HEAD
from kgmem.store.projection import catalog, log_copy, schema
from kgmem.store.projection.connection import Queue
from kgmem.store.projection.cursors import Cursor, Reader, Writer
from kgmem.store.projection.engine import Engine

_MOST_WAITING = 5_000  # rows
_INDEXED_FROM = 10_000  # records; fewer are scanned as quickly, and an index takes megabytes
_IDLE_READERS = 4


class Tables:
    def __init__(self, engine: Engine, place: Callable[[], Path] | None = None) -> None:
        """Empty ones. They are made when first needed: in a file that `place` names, or else in memory."""
        self.engine, self.place, self.head = engine, place, NO_HEAD
        self.path: Path | None = None
        self.read_only = self.is_spoilt = self.has_rows = False
        self._name = ""
        self._lock = threading.RLock()
        self._waiting = Queue()  # the rows of transactions that are in the log already
        self._idle: list[Reader] = []
        self._lent: set[Reader] = set()
        self._retired = self._indexed = False
        self._epoch, self._shelf = 0, catalog.Shelf()
        self._own, self._writer = Cursor(self), Writer(self)

    @classmethod
    def of_file(cls, engine: Engine, path: Path, read_only: bool = False) -> "Tables":
        tables = cls(engine)
        tables.path, tables.read_only, tables.has_rows, tables._indexed = path, read_only, True, True
        tables._name = engine.attach(path, read_only)
        try:
            tables.head = log_copy.head(tables._own)
        except BaseException:
            tables.retire()
            raise
        return tables

    def attached(self) -> str:
        """Their database's name in DuckDB."""
        with self._lock:
            if not self._name:
                with self._changing():
                    self._name = self._attach()
                    self._own.execute(f"BEGIN; {schema.sql('tables')}; COMMIT")
            return self._name

    def lend(self) -> Reader | None:
        """A reader of the present state, to be given back. None if the tables have been retired."""
        with self._lock:
            if self._retired or self.is_spoilt:
                return None
            db = self._idle.pop() if self._idle else Reader(self)
            if db.head is not self.head:
                db.end()
                if db.epoch != self._epoch:
                    db.forget()
                    db.epoch = self._epoch
                catalog.take_over(db, self._shelf)
                db.previous, db.head = db.head, self.head
            self._lent.add(db)
            return db

    def begin(self, db: Reader) -> None:
        with self._lock:
            if not db.has_begun:
                if self.is_spoilt:
                    raise StoreError("The projection failed in another thread, and is made again. Try again.")
                self.settle()
                db.begin()

    def waiting_after(self, id: int, db: Cursor) -> Queue | None:
        """The rows that wait, if a connection sees just these of all that was logged after a record."""
        with self._lock:
            logged = self._waiting.inserts.get("log")
            if db.head is not self.head or not logged or logged[0][0] > id + 1:
                return None
            (copy := Queue()).extend(self._waiting)
            return copy

    def take_back(self, db: Reader, failed: bool) -> None:
        with self._lock:
            self._lent.discard(db)
            if failed or db.head is not self.head:
                db.end()
            if len(self._idle) < _IDLE_READERS:
                self._idle.append(db)
            else:
                db.close()
            self._close_if_unused()

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """For one thread at a time. What is not committed in the block is undone."""
        db = self._writer
        if db.has_begun or db.queue.size or db.head not in (None, self.head):  # Ctrl-C struck before it was undone.
            self._undo(db)
        db.head = self.head
        try:
            yield db
        finally:
            if db.has_begun or db.queue.size or db.head is not self.head:
                self._undo(db)

    def commit(self, db: Writer) -> None:
        """Show readers what the writer has done."""
        head = log_copy.head(db)
        with self._changing():
            for reader in self._lent:
                self.begin(reader)
            if db.has_begun:
                self._release_readers()
                # DuckDB "commits" a transaction that has failed by dropping it in silence. This raises instead.
                db.native.execute("SELECT 1; COMMIT")
                self.has_rows = True
                db.has_begun = db.has_written = False
            self._waiting.extend(db.queue)
            self.head, db.queue, self._shelf = head, Queue(), catalog.handed_over(db)
            if self._waiting.size > _MOST_WAITING:
                self.settle()
            if head.last_id >= _INDEXED_FROM:
                self.index()

    def known_catalog(self) -> catalog.Catalog | None:
        """As of the head, if that is known without a query."""
        with self._lock:
            return self._shelf.latest if self._shelf.last_id == self.head.last_id else None

    def settle(self) -> None:
        """Write the rows that wait."""
        with self._lock:
            if self._waiting.size:
                with self._changing():
                    self._release_readers()
                    self._own.native.execute("BEGIN")
                    self._own.queue, self._waiting, self.has_rows = self._waiting, Queue(), True
                    self._own.execute("COMMIT")

    def index(self) -> None:
        if not self._indexed:
            with self._changing():
                self.settle()
                self._release_readers()
                self._own.execute(schema.sql("indexes"))
                self._indexed = True

    def write_out(self) -> bool:
        """Bring their file, if any, up to date, unless a reader of an earlier state is in the way. Not in a write."""
        import duckdb

        with self._lock:
            self.attached()
            if not (self.path and self.path.exists()):
                return False
            self.index()
            self.settle()
            self._release_readers()
        try:
            with self.engine.cursor(self._name) as own:
                own.execute(f"CHECKPOINT {self._name}")
        except duckdb.Error as error:
            self.is_spoilt |= not isinstance(error, duckdb.TransactionException)  # DuckDB has given the file up.
            return False
        return True

    def in_memory(self) -> "Tables":
        """A copy that can be written to, where there is no room for a file."""
        copy = Tables(self.engine)
        with copy.writing() as db:
            for table in schema.TABLES:
                db.execute(f"INSERT INTO {table} FROM {self._name}.{table}")
            db.head = self.head
            copy.commit(db)
        return copy

    def forget_readers(self) -> None:
        """The tables are about to hold another log, of which readers know nothing."""
        with self._lock:
            self._epoch += 1

    def retire(self) -> None:
        """Detach, once the last reader is done."""
        with self._lock:
            if not self._retired:
                self._retired = True
                self._close_if_unused()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock, undisturbed():
            try:
                yield
            except BaseException:
                self.is_spoilt = True
                raise

    def _attach(self) -> str:
        """With a file they can outgrow memory, though nothing is written to it until they are large."""
        import duckdb

        if self.place and not self._retired:
            with suppress(OSError, duckdb.IOException):  # The folder may be read-only or full.
                name = self.engine.attach(path := self.place())
                self.path = path
                return name
        return self.engine.attach(None)

    def _undo(self, db: Writer) -> None:
        with undisturbed():
            if db.has_written or db.queue.size or db.head is not self.head:
                db.forget()
            if db.has_begun:
                db.has_begun = db.has_written = False
                with suppress(Exception):  # A commit that failed has rolled back already.
                    db.native.execute("ROLLBACK")

    def _release_readers(self) -> None:
        """DuckDB keeps old rows for as long as a transaction could see them."""
        for db in self._idle:
            db.end()

    def _close_if_unused(self) -> None:
        if self._retired and not self._lent:
            for db in (*self._idle, self._writer, self._own):
                with suppress(Exception):
                    db.close()
                db.forget()  # They and the tables refer to each other, so nothing else would free this soon.
            self._idle, self._waiting = [], Queue()
            if self._name:
                self.engine.detach(self._name)
