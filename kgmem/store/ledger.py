"""Committing transactions: their recorded time, their place in the log, and what follows from them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from kgmem.core.errors import KgmemError
from kgmem.core.periods import Clock, format_instant, system_clock
from kgmem.core.records import Claim, Declaration, Edge, Record, Source
from kgmem.store.database import Database
from kgmem.store.log.protocol import RESOLVER, Tip
from kgmem.store.outbox import Committed as Committed
from kgmem.store.outbox import Outbox
from kgmem.store.projection import catalog, log_copy, trail
from kgmem.store.projection.catalog import Catalog
from kgmem.store.projection.connection import Connection
from kgmem.store.projection.cursors import Writer
from kgmem.store.projection.projector import Projector
from kgmem.store.projection.replay import projector_of

# An overwrite of a long period names only the latest of the claims that it covers.
_MOST_DISPLACED = 16
_FEW = 50


class Ledger:
    def __init__(self, database: Database, clock: Clock = system_clock) -> None:
        self.database = database
        self.is_live = clock is system_clock  # and not one that the caller sets
        self.clock: Clock = database.store.now if self.is_live else clock

    def now(self, db: Connection) -> int:
        """The present, which a clock that steps back cannot put before the last write."""
        return max(self.database.instant(self.clock), log_copy.head(db).recorded)

    def erasure_entry(self, db: Connection) -> log_copy.Head:
        """The transaction of an erasure's receipt, but for its `last_id` and hash."""
        last = log_copy.head(db)
        return last._replace(
            tx=last.tx + 1,
            recorded=self.recorded_after(last),
            clock=self.clock(),
            resolver=RESOLVER,
            generation=last.generation + 1,
        )

    @contextmanager
    def writing(self) -> Iterator["Batch"]:
        """Commit any number of transactions, all or none."""
        with self.database.holding() as tip, self.database.writing(tip) as db:
            yield Batch(self, lambda: db)

    @contextmanager
    def writing_once(self) -> Iterator["Batch"]:
        """As `writing`, for one transaction that is committed last, and so need not wait for its conclusions."""
        with self.database.holding() as tip, ExitStack() as stack:
            known = self.database.catalog_ahead(tip)
            ahead = _Ahead(tip, known) if known else None
            yield Batch(self, lambda: stack.enter_context(self.database.writing(tip)), ahead)

    @contextmanager
    def preparing(self) -> Iterator["Batch"]:
        """A batch to draft on while others write. It cannot commit."""
        with self.database.reading() as db:
            yield Batch(self, lambda: db)

    def recorded_after(self, last: log_copy.Head) -> int:
        return max(self.clock(), last.recorded + 1)

    def opened_by(self, tx: int) -> list[Edge]:
        with self.database.reading() as db:
            return trail.opened_by(db, tx)


class _Ahead(NamedTuple):
    """What is known of a collection without its tables."""

    tip: Tip
    catalog: Catalog


class Batch:
    """One that is `ahead` takes the tables only if something asks for them, and else writes to the log alone."""

    def __init__(self, ledger: Ledger, take: Callable[[], Connection], ahead: _Ahead | None = None) -> None:
        self._ledger, self._take, self._ahead = ledger, take, ahead
        self._db = None if ahead else take()

    @property
    def db(self) -> Connection:
        if not self._db:
            self._db, self._ahead = self._take(), None
        return self._db

    @property
    def head(self) -> log_copy.Head:
        return self._ahead.tip.head if self._ahead else log_copy.head(self.db)

    @property
    def catalog(self) -> Catalog:
        return self._ahead.catalog if self._ahead else catalog.catalog_at(self.db)

    @property
    def projector(self) -> Projector:
        return projector_of(self.db)

    def now(self) -> int:
        return max(self._ledger.clock(), self.head.recorded)

    def recorded_time(self, chosen: int | None) -> int:
        """The recorded time of the next transaction: the present, or one chosen for it if the audit trail allows."""
        last = self.head
        if chosen is None:
            return self._ledger.recorded_after(last)
        if last.live:
            raise KgmemError(
                "The recorded time can be chosen only before a collection's first live write, and this one has had "
                "it. Give the old date as `said`, or use a new collection."
            )
        if chosen < last.recorded:
            raise KgmemError(
                f"The recorded time {format_instant(chosen)} is before the last one, {format_instant(last.recorded)}. "
                "Write history in the order that it was recorded."
            )
        if chosen > self.now():
            raise KgmemError(f"The recorded time {format_instant(chosen)} is in the future. Choose one in the past.")
        return chosen

    def commit(self, records: list[Record], recorded: int, chosen: bool, is_last: bool = False) -> Committed:
        """Log records that already have the next ids and the next transaction's number."""
        if self._ahead and is_last and _are_plain(records):
            recorded = max(recorded, self._ledger.clock()) if self._ledger.is_live and not chosen else recorded
            head = self._ledger.database.append_ahead(self._ahead.tip, self._entry(records, recorded, chosen), records)
            return Committed(log_copy.Logged(head, []), records, partial(self._ledger.opened_by, head.tx))
        assert isinstance(self.db, Writer)
        last, projector = self.head, self.projector
        self._name_displaced(records)
        logged = log_copy.append(self.db, entry := self._entry(records, recorded, chosen), records)
        catalog.note(self.db, records)
        committed = Committed(logged, records, projector.apply(entry.tx, records).copy)
        projector.trim()
        is_now = self._ledger.is_live and not chosen and entry.recorded > last.recorded
        self.db.kept(Outbox).add(logged, self._ledger.clock if is_now else None)
        return committed

    def _entry(self, records: list[Record], recorded: int, chosen: bool) -> log_copy.Head:
        """Their transaction, but for its hash."""
        last = self.head
        live = last.live
        if not chosen:
            said = (r.said + max(getattr(r, "sentences", 1), 1) - 1 for r in records if isinstance(r, Claim | Source))
            latest = max(said, default=None)
            if latest is not None:
                live, recorded = True, max(recorded, latest)
            elif not live and all(isinstance(record, Declaration) for record in records):
                recorded = last.recorded
        return last._replace(
            tx=last.tx + 1,
            recorded=recorded,
            clock=self._ledger.clock(),
            live=live,
            resolver=RESOLVER,
            last_id=records[-1].id,
        )

    def _name_displaced(self, records: list[Record]) -> None:
        """Have each overwrite name the claims whose values it covers, which gives it its UPDATE edges."""
        overwrites = [
            (at, r) for at, r in enumerate(records) if isinstance(r, Claim) and r.overwrite and not r.replaces
        ]
        relations = self.projector.relations
        self.projector.load({relations.slot_of(claim) for _, claim in overwrites})
        for at, claim in overwrites:
            covered = self.projector.timeline(relations.slot_of(claim)).displaced(claim.when.start, claim.when.end)
            ids = sorted({version.claim for version in covered if version.value != relations.value_of(claim)})
            if ids:
                records[at] = replace(claim, replaces=tuple(ids[-_MOST_DISPLACED:]))


def _are_plain(records: list[Record]) -> bool:
    """Whether they are a few claims that can be logged with no look at what is there."""
    return len(records) <= _FEW and all(isinstance(r, Claim) and not (r.overwrite or r.premises) for r in records)
