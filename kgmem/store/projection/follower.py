"""Keeping a process's projection of a collection level with the log."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kgmem.core.errors import StoreError
from kgmem.store.folders import Files
from kgmem.store.interrupts import undisturbed
from kgmem.store.log import chain
from kgmem.store.log.protocol import Head, Store, Tip, busy
from kgmem.store.projection import cache, replay
from kgmem.store.projection.cache import Cache
from kgmem.store.projection.catalog import Catalog
from kgmem.store.projection.cursors import Reader, Writer
from kgmem.store.projection.engine import Engine
from kgmem.store.projection.saver import Saver
from kgmem.store.projection.tables import Tables
from kgmem.store.verify import erasure_problems

_POLL = 0.005
# In records. Looking a slot up in large tables costs ten appends, and looking up hundreds at once little more.
_LARGE, _MOST_AHEAD = 10_000, 500


class Follower:
    def __init__(self, store: Store, collection: str, engine: Engine, timeout: float) -> None:
        self._store, self._collection, self._shared, self._timeout = store, collection, engine, timeout
        self.log = store.log(collection)
        self.cache = Cache(Files(store.folder, collection).path(".cache")) if store.folder else None
        self._saver = Saver(self.log, self.cache, store.folder)
        self._changing = threading.RLock()  # held to change the tables, or to put others in their place
        self._tables: Tables | None = None
        self._origin = ""
        self._ahead: Head | None = None  # the last transaction that this process logged without the tables

    def lend(self, seen: Tip | None = None) -> tuple[Tables, Reader]:
        """A reader that sees every write that has been acknowledged, or that had been when a tip was seen."""
        deadline = None
        tip = seen or self.log.tip()
        while True:
            tables = self._tables
            if tables and self._is_level(tables, tip) and (db := tables.lend()):
                db.log, db.tip = self.log, tip
                return tables, db
            # A writer of this process may be between the log and the tables, so look again rather than queue.
            with self._changing_within(_POLL) as is_held:
                tip = self._catch_up(self.log.tip(), writing=False) if is_held else self.log.tip()
            if not is_held and time.monotonic() > (deadline := deadline or time.monotonic() + self._timeout):
                raise self._busy()

    @contextmanager
    def writable(self, tip: Tip) -> Iterator[Tables]:
        """The tables, for the holder of the log's lock."""
        with self._changing_within(self._timeout) as is_held:
            if not is_held:
                raise self._busy()
            self._catch_up(tip, writing=True)
            assert self._tables
            yield self._tables

    def catalog_ahead(self, tip: Tip) -> Catalog | None:
        """The catalog of large tables that lack at most a few of this process's own claims, which cannot change it."""
        tables = self._tables
        if not tables or tables.is_spoilt or tip.head not in (tables.head, self._ahead) or tip.origin != self._origin:
            return None
        last_id = tables.head.last_id
        return tables.known_catalog() if last_id >= _LARGE and tip.head.last_id - last_id < _MOST_AHEAD else None

    def went_ahead(self, tip: Tip) -> None:
        self._ahead = tip.head
        self._store.witness(self._collection, tip)

    def fresh(self, generation: int, beside: Tables | None = None) -> Tables:
        return self._saver.fresh(beside.engine if beside else self._shared, generation)

    def commit(self, tables: Tables, db: Writer, tip: Tip, anew: bool) -> None:
        """Show readers a write that the log has taken."""
        if anew:
            tables.forget_readers()
        tables.commit(db)
        self._origin = tip.origin
        self._store.witness(self._collection, tip)

    def save_if_far(self, before: Head) -> None:
        """After a write. Other processes are spared the replay of a large one."""
        if self._tables:
            self._saver.after_write(self._tables, self._origin, before)

    def erased(self, tables: Tables, tip: Tip) -> None:
        """Take up the tables that an erasure has written, and remove all that is from before it."""
        self._use(tables, tip.origin)
        self._saver.forget()
        self._store.witness(self._collection, tip)
        if self.cache:
            self.cache.sweep(tip.head.generation, erased=True)

    def abandon(self, tables: Tables) -> None:
        """Give up fresh tables that did not come to be used."""
        if tables is not self._tables:
            tables.retire()
            cache.discard(tables.path)

    def discard(self, tables: Tables | None) -> None:
        """Tables that failed are not used again, nor is the saved projection that they came from."""
        if not (tables := tables or self._tables):
            return
        tables.is_spoilt = True
        tables.engine.restart_if_unsound()
        self._saver.distrust(tables)

    def close(self, timeout: float) -> None:
        with self._changing_within(timeout) as is_held:
            if not is_held:
                raise self._busy()
            if self._tables:
                self._saver.at_close(self._tables, self._origin)
            self._give_up()
            if self.cache:
                self.cache.tidy()
            self.log.close()

    def sweep(self) -> None:
        """Remove what an erasure or a drop elsewhere has outdated, with no need to read the collection."""
        with self._changing_within(_POLL) as is_held:  # If it is not, a writer has the tables, and they are level.
            tip, tables = self.log.tip(), self._tables
            if is_held and tables and (self._origin, tables.head.generation) != tip.lineage:
                self._give_up()
            if self.cache:
                self.cache.sweep(tip.head.generation if tip.exists else None)
            with suppress(StoreError):
                self._store.check_history(self._collection, self.log)

    @contextmanager
    def _changing_within(self, seconds: float) -> Iterator[bool]:
        held: list[bool] = []
        try:
            # Ctrl-C strikes between calls. Taking the lock and noting it are one call, so it is never held unnoted.
            held.extend(map(self._changing.acquire, [True], [seconds]))
            yield held[0]
        finally:
            if True in held:
                self._changing.release()

    def _busy(self) -> StoreError:
        return busy(self._collection, self._store.location, self._timeout)

    def _is_level(self, tables: Tables, tip: Tip) -> bool:
        return not tables.is_spoilt and (tables.head == tip.head if tip.exists else not self._origin)

    def _takes_writes(self, tables: Tables) -> bool:
        return not tables.read_only and bool(tables.place or self._origin or not self.cache)

    def _catch_up(self, tip: Tip, writing: bool) -> Tip:
        """Returns the tip that the tables are level with."""
        while True:
            tables = self._tables
            if tables and self._is_level(tables, tip) and (not writing or self._takes_writes(tables)):
                return tip
            fault = None
            try:
                self._follow(tip, writing)
            except chain.Broken as error:
                fault = error
                self._give_up()
            # An erasure or a drop may have come while the log was being read.
            after = self.log.tip()
            if after.lineage != tip.lineage:
                self._give_up()
                tip = after
            elif fault:
                raise StoreError(
                    f"The collection {self._collection!r} in {self._store.location} is damaged, or was changed "
                    f"outside kgmem. {fault} Restore it from a backup."
                )
            else:
                return tip

    def _follow(self, tip: Tip, writing: bool) -> None:
        if not self._continues(tip):
            self._give_up()
            self._store.check_history(self._collection, self.log)
            if self.cache and tip.exists:
                self.cache.sweep(tip.head.generation)
        if not tip.exists:
            blank = self.fresh(0) if writing else Tables(self._shared)
            replay.start(blank)
            self._use(blank, "")
            return
        chain.check_resolver(tip.head)
        held = self._tables.head.last_id if self._tables else 0
        if saved := self._saver.shortcut(tip.head, held, patient=not writing):
            self._use(saved, tip.origin)
        if not (tables := self._tables):
            self._use(tables := self.fresh(tip.head.generation), tip.origin)
        elif tables.read_only and (writing or tables.head != tip.head):
            self._use(tables := self._saver.working_copy(tables), tip.origin)
        if tables.head != tip.head:
            began = tables.head
            if replay.catch_up(tables, self.log, tip.head):
                self._check_erasures(tables)
            if not writing:
                self._saver.after_replay(tables, tip.origin, began)
        self._store.witness(self._collection, tip)

    def _continues(self, tip: Tip) -> bool:
        """Whether the tables hold the beginning of this very log, with no erasure since."""
        tables = self._tables
        if not tables or tables.is_spoilt or not tip.exists:
            return False
        own = tables.head
        return (self._origin, own.generation) == tip.lineage and chain.has(self.log, own.tx, own.hash)

    def _check_erasures(self, tables: Tables) -> None:
        with tables.writing() as db:
            for problem in erasure_problems(db):
                raise chain.Broken(problem)

    def _give_up(self) -> None:
        self._use(None, "")
        self._saver.forget()

    def _use(self, tables: Tables | None, origin: str) -> None:
        with undisturbed():
            old, self._tables, self._ahead = self._tables, None, None
            self._origin, self._tables = origin, tables
            if old:
                old.retire()
                if not old.read_only:
                    cache.discard(old.path)
