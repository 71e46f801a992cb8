"""A log in a SQLite file, whose write-ahead mode lets any number of processes read while one writes."""

import json
import os
import shutil
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from kgmem.core.errors import StoreError
from kgmem.store import head_file
from kgmem.store.folders import Files, failure, on_disk
from kgmem.store.local import log_file, migration
from kgmem.store.local.locking import TurnLock
from kgmem.store.log.chain import PAGE
from kgmem.store.log.protocol import NO_HEAD, Head, Redaction, Sealed, Tip, Vector, moved

_TIP = """
    SELECT t.*, (SELECT hash FROM transactions WHERE tx = 0), embedder, vectors, unscrubbed
    FROM state, transactions t ORDER BY tx DESC LIMIT 1"""


class SqliteLog:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._reader, self._writer = log_file.Line(files), log_file.Line(files)
        self._lock = TurnLock(files)
        self._may_scrub = True
        self._last_look: tuple[object, tuple[Tip, bool]] = None, (Tip(), False)
        self._settled = False  # whether the files of an older format, or of a backup, are known to be gone

    def tip(self) -> Tip:
        with self._reader.taken() as db:
            known = self._look_at(db) if db else None
        tip, unscrubbed = known or _tip_of(self._rows(_TIP))
        if unscrubbed and self._may_scrub and not self.is_locked():  # An erasure was cut short.
            self._may_scrub = False
            with suppress(StoreError):
                self._scrub()
        return tip

    def heads(self, after: int, until: int) -> list[Head]:
        return list(map(_head_of, self._rows("SELECT * FROM transactions WHERE tx > ? AND tx <= ?", after, until)))

    def records(self, after: int, until: int) -> list[Sealed]:
        return self._rows("SELECT * FROM records WHERE id > ? AND id <= ? ORDER BY id", after, until)

    @contextmanager
    def locked(self, timeout: float) -> Iterator[Tip]:
        if not self._settled:
            self.tip()  # It migrates an older format, which takes the lock itself.
        with self._lock.held(timeout):
            if not self._settled:
                migration.retire_older(self._files)
                self._settled = True
            yield self.tip()

    def is_locked(self) -> bool:
        return self._lock.is_held()

    def append(self, records: Iterable[Sealed], heads: Iterable[Head], expected: Head, *, anew: bool = False) -> None:
        if expected == NO_HEAD and not self._files.path().exists():
            with log_file.creating(self._files) as db:
                last = log_file.insert(db, records, heads)
        else:
            with self._changing() as db:
                if _tip(db).head != expected:
                    raise moved()
                if anew:
                    self._files.path(".head").unlink(missing_ok=True)
                    for table in ("records", "transactions", "vectors"):
                        db.execute(f"DELETE FROM {table}")
                    db.execute("UPDATE state SET embedder = NULL, vectors = 0, unscrubbed = 1")
                last = log_file.insert(db, records, heads)
        self._acknowledge(last)
        if anew:
            self._scrub()

    def redact(self, redaction: Redaction) -> None:
        remains, owners, receipt, head = redaction
        with self._changing() as db:
            if _tip(db).head.tx != head.tx - 1:
                raise moved()
            db.executemany("UPDATE records SET kind = ?3, body = ?4, salt = ?5, digest = ?6 WHERE id = ?1", remains)
            db.execute("DELETE FROM vectors WHERE record IN (SELECT value FROM json_each(?))", [json.dumps([*owners])])
            db.execute("UPDATE state SET unscrubbed = 1, vectors = (SELECT count(*) FROM vectors)")
            log_file.insert(db, receipt, [head])
        self._acknowledge(head)
        try:
            self._scrub()
        except StoreError as error:
            raise StoreError(
                f"The records are erased from every answer, but may stay on disk until the next open. {error}"
            ) from error

    def vectors(self, model: str, keys: Collection[int] | None) -> Iterator[list[Vector]]:
        select = "SELECT key, record, vector FROM vectors WHERE model = ? AND"
        if keys is not None:
            yield self._rows(f"{select} key IN (SELECT value FROM json_each(?))", model, json.dumps([*keys]))
            return
        for (last,) in self._rows("SELECT coalesce(max(rowid), 0) FROM vectors"):
            for first in range(0, last, PAGE):
                yield self._rows(f"{select} rowid > ? AND rowid <= ?", model, first, first + PAGE)

    def add_vectors(self, model: str, vectors: Sequence[Vector], seen: Tip) -> None:
        if not self.tip().exists:
            return
        with self._changing(durable=False) as db:  # What a power cut loses is embedded again.
            if _tip(db).lineage == seen.lineage:
                log_file.insert_vectors(db, model, vectors)

    def adopt(self, model: str) -> None:
        with self._changing() as db:
            db.execute("DELETE FROM vectors WHERE model <> ?", [model])
            db.execute("UPDATE state SET embedder = ?, vectors = (SELECT count(*) FROM vectors)", [model])

    def size(self) -> int:
        own = self._files.store.glob(f"{self._files.stem}.*")
        return sum(entry.st_size for path in own for entry in on_disk(path))

    def drop(self, timeout: float) -> None:
        files = self._files
        with self._lock.held(timeout):
            self.close()
            try:
                files.path(".head").unlink(missing_ok=True)  # First, or a crash would leave it looking lost.
                log_file.remove(files.path())
                for path in files.others():
                    path.unlink(missing_ok=True)
            except OSError as error:
                raise failure(files.path(), error) from error
            for suffix in (".cache", *migration.OLDER_FOLDERS):
                shutil.rmtree(files.path(suffix), ignore_errors=True)
            self._lock.remove()

    def close(self) -> None:
        self._settled = False
        self._reader.close()
        self._writer.close()

    def _look_at(self, db: sqlite3.Connection) -> tuple[Tip, bool]:
        """A connection's `data_version` changes whenever another commits, and is the quicker to ask for."""
        version = db, db.execute("PRAGMA data_version").fetchall()
        if self._last_look[0] != version:
            self._last_look = version, _tip_of(db.execute(_TIP).fetchall())
        return self._last_look[1]

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._reader.taken() as db:
            if db:
                return db.execute(sql, parameters).fetchall()
        return self._rows(sql, *parameters) if self._appears() else []

    def _appears(self) -> bool:
        """With no file: whether there is one after all, once an older format has been migrated."""
        files = self._files
        if migration.is_due(files):
            with self._lock.held(migration.PATIENCE):
                migration.migrate(files)
        traces = [path.name for path in (files.path(".head"), files.path(".duckdb.wal")) if os.path.exists(path)]
        if os.path.exists(files.path()):
            return True
        if traces:
            raise StoreError(
                f"The collection {files.collection!r} had a file, {files.path()}, and it is gone. "
                f"Restore it from a backup, or delete {' and '.join(traces)} to start again."
            )
        return False

    @contextmanager
    def _changing(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        self._files.refuse_if_read_only()
        with self._writer.taken() as db:
            if not db:
                raise moved()
            try:
                db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                db.execute("BEGIN IMMEDIATE")
                yield db
                db.commit()
            finally:
                db.rollback()

    def _acknowledge(self, last: Head) -> None:
        head_file.write(self._files.path(".head"), head_file.Witness(last.tx, last.hash))

    def _scrub(self) -> None:
        """SQLite zeroes what is deleted, but not the copies that rearranging a page leaves, or its write-ahead log."""
        with self._writer.taken() as db:
            if db:
                self._files.path(".damaged").unlink(missing_ok=True)
                db.execute("PRAGMA synchronous = FULL")
                db.execute("VACUUM")
                if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise StoreError(f"Another program is reading {self._files.path()}. Close it.")
                db.execute("UPDATE state SET unscrubbed = 0")


def _tip(db: sqlite3.Connection) -> Tip:
    return _tip_of(db.execute(_TIP).fetchall())[0]


def _tip_of(rows: list[Any]) -> tuple[Tip, bool]:
    return (Tip(_head_of(rows[0]), *rows[0][8:11]), rows[0][11]) if rows else (Tip(), False)


def _head_of(row: tuple[Any, ...]) -> Head:
    return Head(row[0], row[1], row[2], bool(row[3]), *row[4:8])
