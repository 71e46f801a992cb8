"""Rows as the engine holds them, before they become a `Result`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import repeat
from typing import Any, Literal

from kgmem.core.periods import Clocks, datetime_of
from kgmem.core.results import Result
from kgmem.core.values import plain

# A `value` cell is a Value, and a `time` cell an instant. An `other` cell is carried along and compares as text.
Kind = Literal["value", "time", "number", "text", "boolean", "other"]
Columns = dict[str, Kind]

_MANY = 50  # rows, among which times recur


@dataclass
class Table:
    columns: Columns
    rows: Sequence[Sequence[Any]]
    notes: list[str] = field(default_factory=list)
    timeless: bool = False  # its rows cover a stretch of valid time, not one instant
    hidden: tuple[str, ...] = ()  # the last columns, which a stage can name and a result does not show

    def cut(self, most: int) -> "Table":
        """Keep at most some rows, and say so if that drops any."""
        if len(self.rows) > most:
            self.rows = self.rows[:most]
            self.notes.append(f"The result was cut at the limit of {most:,} rows. Narrow it with `where` or count it.")
        return self

    def result(self, clocks: Clocks, statement: str) -> Result:
        names = [name for name in self.columns if name not in self.hidden]
        rows = list(map(dict, map(zip, repeat(names), self.rows)))
        moment = datetime_of if len(rows) < _MANY else cache(datetime_of)
        for name in names:
            if (kind := self.columns[name]) == "time":
                for row in rows:
                    row[name] = moment(row[name])
            elif kind == "value":
                for row in rows:
                    row[name] = (cell := row[name]) and plain(cell.key, cell.text)
        as_of = None if self.timeless else datetime_of(clocks.valid)
        known_at = datetime_of(clocks.recorded)
        return Result(names, rows, as_of, known_at, clocks.tx, tuple(self.notes), statement)
