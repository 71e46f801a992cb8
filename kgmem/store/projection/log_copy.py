"""The projection's copy of the log, which SQL can read."""

import marshal
from collections.abc import Iterable, Iterator, Sequence

from kgmem.core.periods import FOREVER
from kgmem.core.records import Record
from kgmem.store.log import chain, codec
from kgmem.store.log.chain import PAGE as PAGE
from kgmem.store.log.protocol import NO_HEAD as NO_HEAD
from kgmem.store.log.protocol import Head as Head
from kgmem.store.log.protocol import Sealed
from kgmem.store.projection.connection import Connection, Row, among


class _LastAsked:
    """The instant that was last looked up, and its transaction."""

    instant: int | None = None
    tx = 0


def head(db: Connection) -> Head:
    """The last transaction."""
    if db.head is None:
        rows = db.rows("SELECT * FROM transactions WHERE tx = (SELECT max(tx) FROM transactions)")
        db.head = Head(*rows[0]) if rows else NO_HEAD
    return db.head


def transaction(db: Connection, tx: int) -> Head | None:
    if tx < 0:
        return None
    if db.previous and db.previous.tx == tx:
        return db.previous
    rows = db.rows(f"SELECT * FROM transactions WHERE tx = {tx:d}")
    return Head(*rows[0]) if rows else None


def transactions(db: Connection) -> list[Head]:
    return [Head(*row) for row in db.rows("SELECT * FROM transactions ORDER BY tx")]


def known_at(db: Connection, instant: int) -> int:
    """The last transaction recorded by an instant."""
    last = head(db)
    if instant >= last.recorded:
        return last.tx
    # Later transactions are never recorded before the last one, so this answer is final.
    asked = db.kept(_LastAsked)
    if asked.instant != instant:
        asked.tx = db.one(f"SELECT max(tx) FROM transactions WHERE recorded <= {instant:d}")
        asked.instant = instant
    return asked.tx


def row_of(record: Record, body: str, salt: str | None, digest: str) -> Row:
    return record.id, record.tx, codec.kind_of(record), body, salt, digest, *codec.lookups(record)


class Logged:
    """A transaction on its way to the log. Its records are packed, since an import holds all of them until it ends."""

    def __init__(self, head: Head, pages: list[bytes]) -> None:
        self.head, self._pages = head, pages

    def sealed(self) -> Iterator[Sealed]:
        return (record for page in self._pages for record in marshal.loads(page))


def append(db: Connection, entry: Head, records: Sequence[Record]) -> Logged:
    """Seal and copy in a transaction, whose hash is still to be filled in, and its records."""
    previous, digests, pages = head(db), list[str](), []
    for first in range(0, len(records), PAGE):
        sealed = chain.seal(page := records[first : first + PAGE])
        db.insert("log", (row + codec.lookups(record) for row, record in zip(sealed, page, strict=True)))
        digests += (row[5] for row in sealed)
        pages.append(marshal.dumps(sealed, 2))
    db.head = chain.linked(previous, entry, digests)
    db.insert("transactions", [db.head])
    return Logged(db.head, pages)


def restamp(db: Connection, heads: list[Head]) -> None:
    """Put other times and hashes on the last transactions."""
    queued = db.queue.inserts.get("transactions", [])
    if len(queued) >= len(heads):
        queued[-len(heads) :] = heads
    else:
        db.execute(f"DELETE FROM transactions WHERE tx >= {heads[0].tx}")
        db.insert("transactions", heads)
    db.head = heads[-1]


def sealed(db: Connection) -> Iterator[Sealed]:
    """All records, as a log stores them."""
    return (row for page in pages(db, columns="id, tx, kind, body, salt, digest") for row in page)


def select(db: Connection, condition: str, parameters: Sequence[object] = ()) -> list[Record]:
    """The records that meet a condition on the columns of `log`, in order."""
    rows = db.rows(f"SELECT id, tx, kind, body FROM log WHERE {condition}", parameters)
    return [codec.decode(*row) for row in sorted(rows)]


def records(db: Connection, ids: Iterable[int]) -> dict[int, Record]:
    wanted = {id for id in ids if 0 < id < FOREVER}
    if not wanted:
        return {}
    return {r.id: r for r in select(db, f"id BETWEEN {min(wanted)} AND {max(wanted)} AND {among('id', wanted)}")}


def pages(db: Connection, after: int = 0, columns: str = "*") -> Iterator[list[Row]]:
    """The rows of `log` in order, a page at a time."""
    for first in range(after + 1, (db.one("SELECT max(id) FROM log") or 0) + 1, PAGE):
        yield db.rows(f"SELECT {columns} FROM log WHERE id >= {first} AND id < {first + PAGE} ORDER BY id")


def about(db: Connection, kind: str, targets: Iterable[int], tx: int = FOREVER) -> list[Record]:
    """The records of one kind that point at some others, up to a transaction."""
    wanted = set(targets)
    if not wanted:
        return []
    return select(db, f"id > {min(wanted)} AND {among('target', wanted)} AND kind = ? AND tx <= {tx}", [kind])


def retracted(db: Connection, ids: Iterable[int], tx: int = FOREVER) -> set[int]:
    """Those of the ids that were retracted by a transaction."""
    return {codec.lookups(record)[3] or 0 for record in about(db, "retraction", ids, tx)}


def all_retracted(db: Connection, tx: int) -> set[int]:
    return {id for (id,) in db.rows(f"SELECT target FROM log WHERE kind = 'retraction' AND tx <= {tx}")}
