"""Which claims and messages are filed how, such as under a tag or in a session.

The filing is inside each record's body, so SQL can find it only by reading the whole log. This reads it once for each
field that is asked about, and then keeps up with what is logged.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kgmem.core.records import Record
from kgmem.store.projection import log_copy
from kgmem.store.projection.connection import Connection

Ids = NDArray[np.int64]
Test = Callable[[str], bool]

NO_IDS: Ids = np.empty(0, np.int64)


@dataclass
class _Field:
    """One of the `Details`, as text. `tags` has a value for each tag."""

    last_id: int = 0
    logged: defaultdict[str, list[Ids]] = field(default_factory=lambda: defaultdict(list))
    marks: list[tuple[int, int, int, list[str]]] = field(default_factory=list)  # id, transaction, target and values


class Filings:
    def __init__(self) -> None:
        self._fields = defaultdict[str, _Field](_Field)
        self._changes: list[Record] = []
        self._changes_to = 0

    def changes(self, db: Connection, tx: int) -> list[Record]:
        """The decays and supersessions, which every list of memories must allow for."""
        if self._changes_to < (last_id := log_copy.head(db).last_id):
            self._changes += log_copy.select(db, f"id > {self._changes_to} AND kind IN ('decay', 'supersession')")
            self._changes_to = last_id
        return [record for record in self._changes if record.tx <= tx]

    def read(self, db: Connection, *names: str) -> None:
        """Catch up on some fields, in one pass over the log."""
        last_id = log_copy.head(db).last_id
        behind = {name: own for name in names if (own := self._fields[name]).last_id < last_id}
        if not behind:
            return
        first = min(own.last_id for own in behind.values())
        parts = " UNION ALL ".join(_values(name, own.last_id) for name, own in behind.items())
        # With its opening quote, a name would be tried at every quote of a body, which takes three times as long.
        naming = " OR ".join(f"""contains(body, '{name}":')""" for name in behind)
        rows = db.rows(f"""
            WITH filed AS MATERIALIZED (
                SELECT id, tx, kind, target, body FROM log WHERE id > {first:d} AND ({naming}))
            {parts} ORDER BY mark""")
        for name, value, ids, mark, tx, target in rows:
            if mark is None:
                behind[name].logged[value].append(np.fromstring(ids, np.int64, sep=","))
            else:
                values = json.loads(value) if name == "tags" else [] if value is None else [value]
                behind[name].marks.append((mark, tx, target, values))
        for own in behind.values():
            own.last_id = last_id

    def having(self, db: Connection, tx: int, name: str, test: Test = lambda _: True) -> Ids:
        """In order, the ids whose field passes a test, as the marks up to a transaction left it. Some may be later."""
        return merged([ids for _, ids in self.grouped(db, tx, name, test)])

    def grouped(self, db: Connection, tx: int, name: str, test: Test = lambda _: True) -> list[tuple[str, Ids]]:
        """The same, by value. A value may come more than once."""
        self.read(db, name)
        own = self._fields[name]
        marked = {target: values for _, at, target, values in own.marks if at <= tx}
        changed, by_value = ids_of(marked), defaultdict[str, list[int]](list)
        for target, values in marked.items():
            for value in filter(test, values):
                by_value[value].append(target)
        logged = ((value, np.concatenate(parts)) for value, parts in own.logged.items() if test(value))
        unchanged = [(value, ids[~np.isin(ids, changed)] if marked else ids) for value, ids in logged]
        return unchanged + [(value, ids_of(ids)) for value, ids in by_value.items()]


def filings(db: Connection) -> Filings:
    return db.kept(Filings)


def ids_of(ids: Iterable[int]) -> Ids:
    return merged([np.fromiter(ids, np.int64)])


def merged(parts: list[Ids]) -> Ids:
    """In order, and each once. They come in runs, which makes this many times quicker than `np.unique`."""
    ids = np.sort(np.concatenate([NO_IDS, *parts]), kind="stable")
    return np.compress(np.diff(ids, prepend=-1) != 0, ids)


def _values(name: str, after: int) -> str:
    """Queries for the ids that were logged with each value, and for the marks."""
    holds = f"""id > {after:d} AND contains(body, '"{name}":')"""
    own = f"body ->> '$.details.{name}'"
    value = f"unnest(({own})::JSON::VARCHAR[])" if name == "tags" else own
    return f"""
        SELECT '{name}', value, string_agg(id, ','), NULL::BIGINT AS mark, NULL::BIGINT, NULL::BIGINT
        FROM (SELECT id, {value} AS value FROM filed WHERE kind IN ('claim', 'source') AND {holds})
        WHERE value IS NOT NULL GROUP BY value
        UNION ALL
        SELECT '{name}', body ->> '$.changes.{name}', NULL, id, tx, target FROM filed WHERE kind = 'mark' AND {holds}"""
