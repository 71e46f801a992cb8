"""A DuckDB connection, with rows written in bulk."""

import json
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from kgmem.store.log.protocol import Head, Log, Tip

if TYPE_CHECKING:
    import duckdb

Row = tuple[Any, ...]
Parameters = Sequence[Any] | dict[str, Any]
Kept = TypeVar("Kept")

_QUEUE_ROWS = 50_000
_FEW = 8
_BY_INDEX = 32  # subjects; the rows of more are quicker scanned for than fetched one by one
_MANY = 2_000  # rows, for which arrays are worth the view that they need
_DTYPES = {"BIGINT": "int64", "INTEGER": "int32", "DOUBLE": "float64", "BOOLEAN": "bool"}
_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def among(column: str, items: Iterable[int] | Iterable[str]) -> str:
    """SQL that tests a column against some ids or keys. A short list is spelt out, so that an index can serve it."""
    listed: list[Any] = list(items)
    if not listed:
        return "false"
    if len(listed) <= 1000:
        return f"{column} IN ({','.join(map(literal, listed))})"
    kind = "VARCHAR" if isinstance(listed[0], str) else "BIGINT"
    return f"""{column} IN (SELECT unnest(from_json({literal(_json(listed))}, '["{kind}"]')))"""


def literal(item: str | int | float | None) -> str:
    """A value as SQL text. DuckDB knows no escape but the doubled quote, and cannot parse a NUL."""
    if item is None:
        return "NULL"
    if not isinstance(item, str):
        return repr(item) if isinstance(item, bool | float) else str(int(item))
    if "\0" in item:
        return f"decode(unhex('{item.encode().hex()}'))"
    return "'" + item.replace("'", "''") + "'"


def by_subject(table: str, columns: str, subjects: Collection[str], condition: str = "true") -> str:
    """A query for some subjects' rows. For a few the subject is tested alone, since only then is its index used."""
    found = f"SELECT * FROM {table} WHERE {among('subject', subjects)}"
    if len(subjects) > _BY_INDEX:
        found += f" AND ({condition})"
    return f"WITH found AS MATERIALIZED ({found}) SELECT {columns} FROM found WHERE {condition}"


def of_slots(table: str, columns: str, slots: Collection[tuple[str, str]], condition: str) -> str:
    """A query for subject, predicate and other columns. It gives the rows of some slots, and perhaps a few more."""
    predicates = among("predicate", {predicate for _, predicate in slots})
    subjects = {subject for subject, _ in slots}
    return by_subject(table, f"subject, predicate, {columns}", subjects, f"{predicates} AND {condition}")


def connect(**config: str | int) -> "Connection":
    """A new DuckDB instance with no file attached, which never fetches an extension."""
    import duckdb

    fixed: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        "pandas_analyze_sample": 0,  # An array of objects is text, whatever its first cells are.
        "memory_limit": "1GB",
        "async_threads": 0,  # They serve remote files.
    }
    native = duckdb.connect(config={**fixed, **config})
    native.execute("SET enable_progress_bar = false")
    return Connection(native)


@dataclass
class Queue:
    """Rows that wait to be written together, since a statement costs as much as a hundred rows."""

    inserts: dict[str, list[Row]] = field(default_factory=dict)
    closings: dict[str, dict[int, int]] = field(default_factory=dict)  # the end of each row's transaction range
    size: int = 0

    def extend(self, later: "Queue") -> None:
        for table, rows in later.inserts.items():
            self.inserts.setdefault(table, []).extend(rows)
        for table, ends in later.closings.items():
            self.closings.setdefault(table, {}).update(ends)
        self.size += later.size


class Connection:
    """Queued rows are written before the next statement runs, so a reader always sees them."""

    def __init__(self, native: "duckdb.DuckDBPyConnection | None") -> None:
        self._native = native
        self.head: Head | None = None  # the last transaction that the tables hold, once it is known
        self.previous: Head | None = None  # an earlier one, which an index is likely to ask for
        self.log: Log | None = None  # the log that the tables follow
        self.tip = Tip()  # and how it stood when this read or write began
        self.deadline: float | None = None  # on the monotonic clock
        self.queue = Queue()
        self._kept: dict[type, Any] = {}
        self._types: dict[str, list[str]] = {}

    @property
    def native(self) -> "duckdb.DuckDBPyConnection":
        assert self._native
        return self._native

    def interrupt(self) -> None:
        """From any thread, stop the statement that is running."""
        if self._native:
            self._native.interrupt()

    def close(self) -> None:
        if self._native:
            self._native.close()

    def unwritten(self, after: int) -> Queue | None:
        """The rows of all that was logged after a record, and perhaps earlier ones, if no query is needed for them."""
        return None

    def kept(self, kind: type[Kept]) -> Kept:
        """This connection's one object of a class. It outlives writes, but not an erasure or a rollback."""
        if kind not in self._kept:
            self._kept[kind] = kind()
        found: Kept = self._kept[kind]
        return found

    def execute(self, sql: str, parameters: Parameters = ()) -> "duckdb.DuckDBPyConnection":
        if self.is_late():
            raise TimeoutError
        self.flush()
        return self.native.execute(sql, parameters or None)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        return self.execute(sql, parameters).fetchall()

    def one(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first cell of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def peek(self, sql: str) -> list[Row]:
        """Rows that the caller knows not to be in the queue, which can then go on waiting."""
        return self.native.execute(sql).fetchall()

    def arrays(self, sql: str, parameters: Parameters = ()) -> dict[str, Any]:
        return self.execute(sql, parameters).fetchnumpy()

    def insert(self, table: str, rows: Iterable[Row]) -> None:
        """Queue whole rows."""
        if rows := list(rows):
            self.queue.inserts.setdefault(table, []).extend(rows)
            self.queue.size += len(rows)
            if self.queue.size >= _QUEUE_ROWS:
                self.flush()

    def close_row(self, table: str, id: int, tx: int) -> None:
        """Queue the end of a row's transaction range, the only update there is."""
        self.queue.closings.setdefault(table, {})[id] = tx
        self.queue.size += 1

    def flush(self) -> None:
        if not self.queue.size:
            return
        queue, self.queue = self.queue, Queue()
        for table, rows in queue.inserts.items():
            for first in range(0, len(rows), _QUEUE_ROWS):
                self._write(table, rows[first : first + _QUEUE_ROWS])
        for table, ends in queue.closings.items():
            txs = set(ends.values())
            if len(txs) == 1:
                span = f"id BETWEEN {min(ends)} AND {max(ends)}"
                self.native.execute(f"UPDATE {table} SET tx_to = {txs.pop()} WHERE {span} AND {among('id', ends)}")
            else:
                given = f"SELECT {unnested('BIGINT')} AS id, {unnested('BIGINT')} AS tx"
                self.native.execute(
                    f"UPDATE {table} SET tx_to = given.tx FROM ({given}) given WHERE {table}.id = given.id",
                    [_json(list(ends)), _json(list(ends.values()))],
                )

    def forget(self) -> None:
        """Drop what is queued and kept."""
        self.queue, self.head, self.previous = Queue(), None, None
        self._kept.clear()

    def is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def _write(self, table: str, rows: list[Row]) -> None:
        if len(rows) <= _FEW:
            values = ",".join(f"({','.join(map(literal, row))})" for row in rows)
            self.native.execute(f"INSERT INTO {table} VALUES {values}")
            return
        if table not in self._types:
            self._types[table] = list(map(str, self.native.table(table).types))
        if len(rows) >= _MANY:
            self._write_arrays(table, rows)
            return
        # One JSON parameter for each column is seventy times faster than binding each cell.
        columns = list(map(_json, zip(*rows, strict=True)))
        self.native.execute(f"INSERT INTO {table} SELECT {', '.join(map(unnested, self._types[table]))}", columns)

    def _write_arrays(self, table: str, rows: list[Row]) -> None:
        """Three times as fast as JSON."""
        import numpy as np

        arrays = {
            f"c{at}": np.array(cells, _DTYPES[kind] if kind in _DTYPES and None not in cells else object)
            for at, (kind, cells) in enumerate(zip(self._types[table], zip(*rows, strict=True), strict=True))
        }
        self.native.register("queued", arrays)
        self.native.execute(f"INSERT INTO {table} FROM queued")
        self.native.unregister("queued")
        for array in arrays.values():  # DuckDB holds on to them until its transaction ends.
            array.fill(0)


def unnested(kind: str) -> str:
    """SQL for a column whose cells are bound as one JSON array."""
    return f"""unnest(from_json(?, '["{kind}"]'))"""
