"""The transactions of a write, between the tables that have them and the log that does not yet."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from kgmem.core.records import Edge, Record
from kgmem.store.log import chain
from kgmem.store.log.protocol import NO_HEAD, Head, Log, Sealed, Tip
from kgmem.store.projection import log_copy
from kgmem.store.projection.connection import Connection
from kgmem.store.projection.log_copy import Logged

_SLOW = 0.02  # seconds


@dataclass
class Committed:
    logged: Logged
    records: list[Record]
    edges: Callable[[], list[Edge]]  # those that it opened

    @property
    def head(self) -> Head:
        """It is final once the write has ended."""
        return self.logged.head


class Outbox:
    def __init__(self) -> None:
        self._began, self._before, self.is_anew = 0.0, NO_HEAD, False
        self._starter: list[Sealed] = []  # the records of transaction 0, until the collection is made
        self._entries: list[Logged] = []
        self._clock: Callable[[], int] | None = None

    def begin(self, db: Connection) -> None:
        self._began, self._before, self.is_anew = time.monotonic(), log_copy.head(db), False
        self._starter = [] if db.tip.exists else _all_records(db)
        self._entries, self._clock = [], None

    def add(self, logged: Logged, clock: Callable[[], int] | None) -> None:
        """With a clock, the transaction is recorded now, and not at a time that was chosen for it."""
        if not self._entries:
            self._clock = clock
        self._entries.append(logged)
        self._clock = self._clock and clock

    def replace_all(self) -> None:
        """The tables now hold another log, which is to take this one's place."""
        self.is_anew = True

    def is_empty(self) -> bool:
        return not (self._entries or self._starter or self.is_anew)

    def send(self, db: Connection, log: Log) -> Tip:
        """Append to the log. Returns how it then stands."""
        expected = db.tip.head
        if self.is_anew:
            heads = log_copy.transactions(db)
            log.append(log_copy.sealed(db), heads, expected, anew=True)
            return Tip(heads[-1], heads[0].hash)
        log.append(self._records(), self._heads(db), expected)
        self._entries, self._starter = [], []
        return db.tip._replace(head=log_copy.head(db), origin=db.tip.origin or self._before.hash)

    def _records(self) -> Iterator[Sealed]:
        yield from self._starter
        for logged in self._entries:
            yield from logged.sealed()

    def _heads(self, db: Connection) -> Iterator[Head]:
        if db.tip.head == NO_HEAD:
            yield self._before
        if self._clock and time.monotonic() - self._began > _SLOW:
            self._restamp(db, self._clock())
        yield from (logged.head for logged in self._entries)

    def _restamp(self, db: Connection, now: int) -> None:
        """Readers went on during a slow write. For their answers to stand, it is recorded after they were given."""
        previous = self._before
        for logged in self._entries:
            head = logged.head._replace(recorded=max(logged.head.recorded, now, previous.recorded + 1), clock=now)
            previous = logged.head = chain.linked(previous, head, (record[5] for record in logged.sealed()))
        log_copy.restamp(db, [logged.head for logged in self._entries])


def _all_records(db: Connection) -> list[Sealed]:
    waiting = db.unwritten(0)
    return [row[:6] for row in waiting.inserts["log"]] if waiting else list(log_copy.sealed(db))
