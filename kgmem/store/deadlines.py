"""Stopping a query that is late or cancelled. DuckDB can take minutes to hear Ctrl-C by itself."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from kgmem.store.projection.connection import Connection

_WATCH = 0.01
_LINGER = 2.0


class Limit(NamedTuple):
    deadline: float  # on the monotonic clock
    seconds: float


_limit: ContextVar[Limit | None] = ContextVar("time_limit", default=None)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Stop this thread's work on any database with an error once some seconds have passed."""
    token = _limit.set(_limit.get() if seconds is None else Limit(time.monotonic() + seconds, seconds))
    try:
        yield
    finally:
        _limit.reset(token)


def limit_in_force(otherwise: float = 0.0) -> Limit | None:
    return _limit.get() or (Limit(time.monotonic() + otherwise, otherwise) if otherwise else None)


class _Watch:
    """One thread for the process, which runs only while something may have to be stopped."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._working: dict[Connection, bool] = {}  # whether each only reads
        self._cancelled: set[Connection] = set()
        self._is_running = False

    def begin(self, db: Connection, limit: Limit | None, reading: bool) -> None:
        with self._lock:
            db.deadline = limit.deadline if limit else None
            self._working[db] = reading
            if limit:
                self._wake()

    def end(self, db: Connection) -> None:
        with self._lock:
            db.deadline = None
            self._working.pop(db, None)
            self._cancelled.discard(db)

    def cancel_reads(self) -> None:
        with self._lock:
            self._cancelled.update(db for db, reading in self._working.items() if reading)
            self._wake()

    def _wake(self) -> None:
        if not self._is_running:
            threading.Thread(target=self._run, name="kgmem deadlines", daemon=True).start()
            self._is_running = True

    def _run(self) -> None:
        needed = time.monotonic()
        while True:
            time.sleep(_WATCH)
            with self._lock:
                for db in self._working:
                    if db.deadline is not None or db in self._cancelled:
                        needed = time.monotonic()
                    if db.is_late() or db in self._cancelled:
                        with suppress(Exception):
                            db.interrupt()
                if time.monotonic() > needed + _LINGER:
                    self._is_running = False
                    return


watch = _Watch()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Watch.__init__(watch))


def cancel_reads() -> None:
    """From any thread, stop the reads now running as Ctrl-C would."""
    watch.cancel_reads()
