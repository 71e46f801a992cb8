"""Work that Ctrl-C can stop. Python acts on a signal only between calls, and one call to DuckDB can last for hours."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from kgmem.store.projection.connection import Connection

T = TypeVar("T")

_POLL = 0.02  # seconds; not every system wakes a waiting thread for a signal


def stoppable(work: Callable[[], T], connections: Sequence[Connection], deadline: float | None = None) -> T:
    """Do the work in another thread, so that this one can hear Ctrl-C and the clock, and interrupt DuckDB."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        try:
            while not wait([future], _POLL).done:
                if deadline and time.monotonic() > deadline:
                    raise TimeoutError
            return future.result()
        finally:
            while not future.done():
                for db in connections:
                    db.interrupt()
                wait([future], _POLL)
