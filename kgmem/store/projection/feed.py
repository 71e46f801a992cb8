"""What was logged and concluded since an index last looked."""

from collections.abc import Iterator
from operator import attrgetter

from kgmem.core.periods import FOREVER
from kgmem.core.records import Record
from kgmem.store.log import codec
from kgmem.store.log.protocol import Head
from kgmem.store.projection import log_copy
from kgmem.store.projection.connection import Connection, Queue, Row
from kgmem.store.projection.versions import Held

_COLUMNS = "subject, predicate, id, claim, valid_from, valid_to, happened_to, disputed, precision, tx_from"
_cells = attrgetter(*_COLUMNS.split(", "))


def records_after(db: Connection, seen: Head) -> Iterator[Record]:
    if waiting := db.unwritten(seen.last_id):
        yield from (codec.decode(*row[:4]) for row in waiting.inserts["log"] if row[0] > seen.last_id)
        return
    end = log_copy.head(db).last_id + 1
    for first in range(seen.last_id + 1, end, log_copy.PAGE):
        yield from log_copy.select(db, f"id >= {first} AND id < {min(first + log_copy.PAGE, end)}")


def versions_opened(db: Connection, seen: Head) -> Iterator[list[Row]]:
    """Pages of (subject, predicate, id, claim, start, end, happened to, disputed, precision, tx from, tx to)."""
    if waiting := db.unwritten(seen.last_id):
        ends = waiting.closings.get("versions", {})
        if page := [(*_cells(held), ends.get(held.id, held.tx_to)) for held in _opened(waiting, seen)]:
            yield page
        return
    after = 0
    while True:
        since = f"tx_from > {seen.tx} AND id > {after}"
        page = db.rows(f"SELECT {_COLUMNS}, tx_to FROM versions WHERE {since} ORDER BY id LIMIT {log_copy.PAGE}")
        if page:
            yield page
        if len(page) < log_copy.PAGE:
            return
        after = page[-1][2]


def versions_closed(db: Connection, seen: Head) -> list[Row]:
    """The id and `tx_to` of the versions that were open at a transaction and are closed now."""
    if waiting := db.unwritten(seen.last_id):
        later = {held.id for held in _opened(waiting, seen)}
        return [(id, tx) for id, tx in waiting.closings.get("versions", {}).items() if tx > seen.tx and id not in later]
    were_open = f"tx_from <= {seen.tx} AND tx_to > {seen.tx}"
    return db.rows(f"SELECT id, tx_to FROM versions WHERE {were_open} AND tx_to < {FOREVER}")


def _opened(waiting: Queue, seen: Head) -> Iterator[Held]:
    return (held for held in map(Held._make, waiting.inserts.get("versions", ())) if held.tx_from > seen.tx)
