"""The connections to a projection's tables. Neither goes to DuckDB until it has a statement to run."""

from contextlib import suppress
from typing import TYPE_CHECKING

from kgmem.store.interrupts import undisturbed
from kgmem.store.projection.connection import Connection, Parameters, Queue, Row

if TYPE_CHECKING:
    import duckdb

    from kgmem.store.projection.tables import Tables


class Cursor(Connection):
    def __init__(self, tables: "Tables") -> None:
        super().__init__(None)
        self.tables, self.has_begun = tables, False

    @property
    def native(self) -> "duckdb.DuckDBPyConnection":
        return self.opened()

    def unwritten(self, after: int) -> Queue | None:
        return self.tables.waiting_after(after, self)

    def opened(self) -> "duckdb.DuckDBPyConnection":
        if not self._native:
            name = self.tables.attached()  # which may open this very cursor
            self._native = self._native or self.tables.engine.cursor(name)
        return self._native


class Reader(Cursor):
    """It sees one state, in a DuckDB transaction that begins with its first statement or before the next commit."""

    _may_be_open = False  # its transaction: Ctrl-C can strike before `has_begun` is set
    epoch = 0

    @property
    def native(self) -> "duckdb.DuckDBPyConnection":
        if not self.has_begun:
            self.tables.begin(self)
        return self.opened()

    def begin(self) -> None:
        self.end()
        native, self._may_be_open = self.opened(), True
        native.execute("BEGIN; FROM transactions LIMIT 0")  # A transaction's view is fixed by its first read.
        self.has_begun = True

    def end(self) -> None:
        if self._may_be_open:
            self._may_be_open = self.has_begun = False
            with suppress(Exception):
                self.opened().execute("ROLLBACK")


class Writer(Cursor):
    has_written = is_first = False

    def peek(self, sql: str) -> list[Row]:
        return super().peek(sql) if self.has_written or self.tables.has_rows else []

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        """Before a collection's first row, a new projector's questions need not be put."""
        return [] if self.is_first else super().rows(sql, parameters)

    def flush(self) -> None:
        if not self.has_begun:
            self.tables.settle()
            with undisturbed():
                self.native.execute("BEGIN")
                self.has_begun = True
        self.has_written |= bool(self.queue.size)
        super().flush()
