"""A log in PostgreSQL. The writer's lock is an advisory one, held by the transaction that appends."""

import hashlib
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from psycopg.errors import Error, InsufficientPrivilege, LockNotAvailable, UniqueViolation

from kgmem.core.errors import StoreError
from kgmem.store.folders import Files
from kgmem.store.log.chain import PAGE, has
from kgmem.store.log.protocol import NO_HEAD, Head, Redaction, Sealed, Tip, Vector, busy, moved
from kgmem.store.shared import server
from kgmem.store.shared.server import Cut, Link, Server

_FEW = 20  # records; more go by COPY
_COPIED = 2_000  # rows in one statement, which must take less than the lease
_PART = 4 * 1024**2
_HEAD = "tx, recorded, clock, live, resolver, last_id, generation, hash"
_DATA = ("kgmem_records", "kgmem_transactions", "kgmem_vectors", "kgmem_projections")


class DatabaseClock:
    """PostgreSQL's time, as it last gave it and as much later as this machine has counted."""

    def __init__(self) -> None:
        self._ahead = time.time_ns() // 1000 - time.monotonic_ns() // 1000

    def set(self, now: int) -> None:
        self._ahead = now - time.monotonic_ns() // 1000

    def __call__(self) -> int:
        return self._ahead + time.monotonic_ns() // 1000


class _Mark(NamedTuple):
    """What a change leaves in the log, by which to know that it was made."""

    words: str
    is_there: Callable[[Tip], bool]


class _Hold(threading.local):
    link: Link | None = None
    id: int | None = None  # of the collection's row
    tip = Tip()
    timeout = 60.0


class PostgresLog:
    def __init__(self, server: Server, files: Files, clock: DatabaseClock) -> None:
        self._server, self._name, self._clock = server, files.collection, clock
        self._key = int.from_bytes(hashlib.sha256(b"kgmem " + files.stem.encode()).digest()[:8], signed=True)
        self._stem = "'" + files.stem.replace("%", "%%") + "'"  # It has only letters, digits and a few safe signs.
        self._own = f"collection = (SELECT id FROM kgmem_collections WHERE stem = {self._stem})"
        self._tip = f"SELECT * FROM kgmem_tip({self._stem})"
        self._hold = _Hold()

    def tip(self) -> Tip:
        return self._tip_of(self._rows(self._tip)[0])

    def heads(self, after: int, until: int) -> list[Head]:
        sql = f"SELECT {_HEAD} FROM kgmem_transactions WHERE {self._own} AND tx > %s AND tx <= %s ORDER BY tx"
        return [Head(*row) for row in self._rows(sql, after, until)]

    def records(self, after: int, until: int) -> list[Sealed]:
        sql = f"SELECT id, tx, kind, body, salt, digest FROM kgmem_records WHERE {self._own} AND id > %s AND id <= %s"
        return self._rows(f"{sql} ORDER BY id", after, until)

    @contextmanager
    def locked(self, timeout: float) -> Iterator[Tip]:
        hold = self._hold
        hold.timeout = timeout
        try:
            with ExitStack() as stack:
                self._server.again(lambda: stack.enter_context(self._holding()))
                yield hold.tip
        except Cut as cut:
            raise self._lost(cut) from None

    def is_locked(self) -> bool:
        return not self._server.rows(f"SELECT pg_try_advisory_xact_lock_shared({self._key})")[0][0]

    def append(self, records: Iterable[Sealed], heads: Iterable[Head], expected: Head, *, anew: bool = False) -> None:
        def change(link: Link) -> _Mark:
            if self._hold.tip.head != expected:
                raise moved()
            if anew:
                self._delete(link)
            return self._insert(link, records, heads, is_new=anew or expected == NO_HEAD)

        self._commit(change)

    def redact(self, redaction: Redaction) -> None:
        remains, owners, receipt, head = redaction

        def change(link: Link) -> _Mark:
            if self._hold.tip.head.tx != head.tx - 1:
                raise moved()
            own, rows = self._hold.id, iter(remains)
            # First, so that whoever is adding vectors or a projection has finished, or sees the new generation.
            link.execute("UPDATE kgmem_collections SET generation = %s WHERE id = %s", [head.generation, own])
            while page := list(islice(rows, PAGE)):
                ids, _, kinds, bodies, _, _ = map(list, zip(*page, strict=True))
                link.execute(
                    """UPDATE kgmem_records r SET kind = n.kind, body = n.body, salt = NULL
                    FROM unnest(%b::bigint[], %b::text[], %b::text[]) n (id, kind, body)
                    WHERE collection = %s AND r.id = n.id""",
                    [ids, kinds, bodies, own],
                )
            link.execute("DELETE FROM kgmem_projections WHERE collection = %s", [own])
            self._delete_vectors(link, "record IN (SELECT unnest(%b::bigint[]))", list(owners))
            return self._insert(link, receipt, [head], is_new=False)

        self._commit(change)

    def vectors(self, model: str, keys: Collection[int] | None) -> Iterator[list[Vector]]:
        select = f"SELECT key, record, vector FROM kgmem_vectors WHERE {self._own} AND model = %s"
        if keys is not None:
            yield self._rows(f"{select} AND key = ANY(%b::bigint[])", model, list(keys))
            return
        after = "true"
        while page := self._rows(f"{select} AND {after} ORDER BY key LIMIT {PAGE}", model):
            yield page
            after = f"key > {page[-1][0]:d}"

    def add_vectors(self, model: str, vectors: Sequence[Vector], seen: Tip) -> None:
        if vectors:
            self._server.rows(
                f"""WITH own AS (
                    SELECT id FROM kgmem_collections WHERE stem = {self._stem} AND origin = %s AND generation = %s
                    FOR UPDATE
                ), added AS (
                    INSERT INTO kgmem_vectors SELECT own.id, %s, given.*
                    FROM own, unnest(%b::bigint[], %b::bigint[], %b::bytea[]) given ON CONFLICT DO NOTHING RETURNING 1
                )
                UPDATE kgmem_collections SET embedder = coalesce(embedder, %s),
                    vectors = vectors + (SELECT count(*) FROM added) WHERE id IN (SELECT id FROM own) RETURNING id""",
                seen.origin,
                seen.head.generation,
                model,
                *map(list, zip(*vectors, strict=True)),
                model,
            )

    def adopt(self, model: str) -> None:
        def change(link: Link) -> _Mark:
            link.execute("UPDATE kgmem_collections SET embedder = %s WHERE id = %s", [model, self._hold.id])
            self._delete_vectors(link, "model <> %s", model)
            return _Mark(f"the collection's embedder is {model}", lambda tip: tip.embedder == model)

        self._commit(change)

    def saved_projection(self) -> str | None:
        sql = f"SELECT name FROM kgmem_projections WHERE {self._own} AND part = 0"
        return next((name for (name,) in self._rows(sql)), None)

    def fetch_projection(self, name: str, to: Path) -> None:
        sql, part = f"SELECT content FROM kgmem_projections WHERE {self._own} AND name = %s AND part = %s", 0
        with to.open("wb") as file:
            while rows := self._rows(sql, name, part):
                file.write(rows[0][0])
                part += 1

    def offer_projection(self, path: Path, seen: Tip) -> None:
        """Stored in parts first, and only then checked against an erasure, so that it keeps nobody waiting."""
        with self._translated(), self._server.link() as link, path.open("rb") as file:
            link.execute(f"BEGIN; {_lease()}; SET LOCAL lock_timeout = '1s'")
            own = link.execute(f"SELECT id FROM kgmem_collections WHERE stem = {self._stem}", ()).fetchall()
            link.execute(f"DELETE FROM kgmem_projections WHERE {self._own}", ())
            for part, content in enumerate(iter(lambda: file.read(_PART), b"") if own else ()):
                row = [own[0][0], path.name, part, content]
                link.execute("INSERT INTO kgmem_projections VALUES (%s, %s, %s, %b)", row)
            # An erasure that holds this row may be waiting for those above, and must not lose a deadlock.
            sql = f"SELECT origin, generation FROM kgmem_collections WHERE stem = {self._stem} FOR SHARE NOWAIT"
            if link.execute(sql, ()).fetchall() == [seen.lineage]:
                link.execute("COMMIT")

    def size(self) -> int:
        sizes = (f"(SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM {table} t WHERE {self._own})" for table in _DATA)
        return int(self._rows(f"SELECT {' + '.join(sizes)}")[0][0])

    def drop(self, timeout: float) -> None:
        def change(link: Link) -> _Mark:
            origin = self._hold.tip.origin
            self._delete(link)
            link.execute(f"DELETE FROM kgmem_watched WHERE stem = {self._stem}", ())
            return _Mark("the collection is no longer listed", lambda tip: tip.origin != origin)

        with self.locked(timeout):
            self._commit(change)

    def close(self) -> None:
        """The connections are the store's."""

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        """The lock's holder asks on its own connection, since a pooler may have no other to give."""
        if link := self._hold.link:
            try:
                return link.execute(sql, parameters, binary=True).fetchall()
            except Error:
                self._hold.link = None
        return self._server.rows(sql, *parameters)

    def _tip_of(self, row: tuple[Any, ...]) -> Tip:
        self._clock.set(row[0])
        return Tip(Head(*row[5:]), *row[2:5]) if row[5] is not None else Tip()

    @contextmanager
    def _holding(self) -> Iterator[None]:
        hold = self._hold
        with self._server.link() as link:
            row = self._take_lock(link, hold.timeout)
            try:
                hold.link, hold.id, hold.tip = link, row[1], self._tip_of(row)
                with self._server.keeping_alive(link):
                    yield
            finally:
                hold.link = None

    def _take_lock(self, link: Link, timeout: float) -> tuple[Any, ...]:
        """Returns the tip's row, which is a statement of its own so that it sees what the last holder committed."""
        deadline = time.monotonic() + timeout
        while True:
            seconds = min(deadline - time.monotonic(), server.LEASE)
            try:
                cursor = link.execute(f"""
                    BEGIN ISOLATION LEVEL READ COMMITTED; {_lease()};
                    SET LOCAL lock_timeout = {max(1, round(seconds * 1000))};
                    SELECT pg_advisory_xact_lock({self._key});
                    SET LOCAL lock_timeout = {max(1, round(timeout * 1000))}; {self._tip.replace("%%", "%")}""")
            except LockNotAvailable:
                link.execute("ROLLBACK")
                if not self._end_frozen(link) and time.monotonic() >= deadline:
                    raise busy(self._name, self._server.location, timeout) from None
            else:
                while cursor.nextset():
                    pass
                row: tuple[Any, ...] = cursor.fetchall()[0]
                return row

    def _end_frozen(self, link: Link) -> bool:
        """No timeout of PostgreSQL's ends a holder that stops in the middle of a statement, so a waiter has to."""
        sql = f"""
            SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
            WHERE locktype = 'advisory' AND granted AND objsubid = 1
                AND (classid::bigint << 32) | objid::bigint = {self._key}
                AND datname = current_database() AND usename = current_user
                AND state = 'active' AND wait_event_type = 'Client'
                AND query_start < clock_timestamp() - {server.LEASE} * interval '1 second'"""
        try:
            return (True,) in link.execute(sql).fetchall()
        except InsufficientPrivilege:
            return False

    def _commit(self, change: Callable[[Link], _Mark]) -> None:
        """Make a change under the lock, which ends with it. If the reply is lost, the log itself says what happened."""
        hold = self._hold
        if not (link := hold.link):
            with self.locked(hold.timeout):
                return self._commit(change)
        mark = None
        try:
            mark = change(link)
            hold.link = None
            link.execute("COMMIT")
        except UniqueViolation:
            raise moved() from None
        except Error as error:
            hold.link = None
            if not link.closed:
                raise self._server.failure(error) from None
            self._server.close()
            if not (mark and self._was_committed(mark)):
                raise self._lost(self._server.words(error)) from None

    def _was_committed(self, mark: _Mark) -> bool:
        try:
            with self.locked(self._hold.timeout) as tip:  # Once the lock is free, the old transaction has ended.
                return mark.is_there(tip)
        except StoreError as error:
            raise StoreError(
                f"The connection was lost during a commit, so the write may or may not have been made. If it was, "
                f"{mark.words}. {error}"
            ) from None

    def _lost(self, cause: object) -> StoreError:
        return StoreError(
            f"The connection to {self._server.location} was lost, and nothing was written: {cause}. Try again."
        )

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except Cut as cut:
            raise self._lost(cut) from None

    def _insert(self, link: Link, records: Iterable[Sealed], heads: Iterable[Head], is_new: bool) -> _Mark:
        own = self._hold.id
        if is_new:
            sql = f"INSERT INTO kgmem_collections (stem, name, origin, generation) VALUES ({self._stem}, %s, '', 0)"
            own = link.execute(f"{sql} RETURNING id", [self._name.encode()]).fetchall()[0][0]
        rows = ((own, *record) for record in records)
        if len(first := list(islice(rows, _FEW + 1))) > _FEW:
            _copy(link, "kgmem_records", first, rows)
            first = []
        listed = list(heads)
        last = [(own, *head) for head in listed]
        if first and len(last) <= _FEW:
            both = f"WITH r AS (INSERT INTO kgmem_records {_values(first)}) INSERT INTO kgmem_transactions"
            link.execute(
                f"{both} {_values(last)}",
                [cell for row in (*first, *last) for cell in row],
            )
        else:
            _copy(link, "kgmem_records", first)
            _copy(link, "kgmem_transactions", last)
        if is_new:
            sql = "UPDATE kgmem_collections SET origin = %s, generation = %s WHERE id = %s"
            link.execute(sql, [listed[0].hash, listed[-1].generation, own])
            link.execute("DELETE FROM kgmem_dropped WHERE origin = %s", [listed[0].hash])  # A copy has put it back.
        tx, hash = listed[-1].tx, listed[-1].hash
        return _Mark(f"it is transaction {tx} with the hash {hash}", lambda _: has(self, tx, hash))

    def _delete(self, link: Link) -> None:
        link.execute(
            """WITH gone AS (DELETE FROM kgmem_collections WHERE id = %s RETURNING origin)
            INSERT INTO kgmem_dropped SELECT origin FROM gone ON CONFLICT DO NOTHING""",
            [self._hold.id],
        )
        for table in _DATA:
            link.execute(f"DELETE FROM {table} WHERE collection = %s", [self._hold.id])

    def _delete_vectors(self, link: Link, condition: str, parameter: object) -> None:
        own = self._hold.id
        gone = link.execute(f"DELETE FROM kgmem_vectors WHERE collection = %s AND {condition}", [own, parameter])
        link.execute("UPDATE kgmem_collections SET vectors = vectors - %s WHERE id = %s", [gone.rowcount, own])


def _lease() -> str:
    return f"SET LOCAL idle_in_transaction_session_timeout = {round(server.LEASE * 1000)}"


def _values(rows: list[tuple[Any, ...]]) -> str:
    return "VALUES " + ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))


def _copy(link: Link, table: str, *parts: Iterable[tuple[Any, ...]]) -> None:
    rows = chain(*parts)
    while page := list(islice(rows, _COPIED)):
        with link.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in page:
                copy.write_row(row)
