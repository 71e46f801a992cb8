"""Reading and writing the rows that the engine concludes: entities, versions and edges."""

from collections.abc import Collection, Iterable, Mapping

from kgmem.core.periods import FOREVER
from kgmem.core.records import Edge, Slot, Version
from kgmem.core.values import ENTITY, Value
from kgmem.store.projection.connection import Connection, Row, among, of_slots
from kgmem.timeline.evidence import Evidence

# The id of each open row of a slot.
Rows = dict[Version | Edge, int]

# These stand for the predicate in the row of a declared edge, whose subject is the id of the record that declared it.
LINK, SUPERSESSION = "link", "supersession"

# A writer that keeps meeting new names reads all that there are, if they are few enough.
_MANY_LOOK_UPS, _FEW_NAMES = 32, 100_000


class Conclusions:
    """It looks up only what the projector does not hold, and so has not queued."""

    def __init__(self, db: Connection, is_empty: bool) -> None:
        self._db = db
        self._names: dict[str, str | None] = {}
        self._look_ups, self._has_all_names = 0, is_empty
        self._opened: dict[str, list[Row]] = {"versions": [], "edges": []}
        self._last_ids = {table: db.one(f"SELECT max(id) FROM {table}") or 0 for table in ("versions", "edges")}

    def look_up(self, keys: Iterable[str]) -> None:
        missing = {key for key in keys if key not in self._names and key[0] == ENTITY}
        self._names |= dict.fromkeys(missing)
        if missing and not self._has_all_names:
            self._look_ups += 1
            if self._look_ups == _MANY_LOOK_UPS and self._db.one("SELECT count(*) FROM entities") <= _FEW_NAMES:
                self._names.update(self._db.rows("SELECT key, name FROM entities"))
                self._has_all_names = True
            self._names.update(self._db.peek(f"SELECT key, name FROM entities WHERE {among('key', missing)}"))

    def is_known(self, key: str) -> bool:
        self.look_up([key])
        return self._names.get(key) is not None

    def meet(self, values: Iterable[Value | None], tx: int) -> set[str]:
        """Note how the entities among some values were first written. Returns the keys of those that are new."""
        names, new = self._names, dict[str, str]()
        for value in values:
            if value and not names.get(key := value.key) and key[0] == ENTITY:
                new.setdefault(key, value.text)
        self.look_up(new)
        new = {key: name for key, name in new.items() if names[key] is None}
        names.update(new)
        self._db.insert("entities", ((key, name, tx) for key, name in new.items()))
        return set(new)

    def trim(self) -> None:
        """No row may be waiting to be written."""
        if len(self._names) > 2 * _FEW_NAMES:
            self._names.clear()
            self._look_ups, self._has_all_names = 0, False

    def open_rows(self, slots: Collection[Slot], with_edges: Collection[Slot]) -> dict[Slot, Rows]:
        found: dict[Slot, Rows] = {}
        columns = "id, value_name, valid_from, valid_to, value, disputed, claim, happened_to"
        for subject, predicate, id, name, *row in self._open("versions", columns, slots):
            found.setdefault(Slot(subject, predicate), {})[version := Version(*row)] = id
            if name is not None:  # A row that takes this one's place will need it.
                self._names.setdefault(version.value, name)
        for subject, predicate, id, *row in self._open("edges", "id, later, relation, earlier", with_edges):
            found.setdefault(Slot(subject, predicate), {})[Edge(*row)] = id
        return found

    def declared_edges(self) -> list[Row]:
        """For each link or supersession whose edge is open: its id and kind, the row's id, and its two ends."""
        return self._db.rows(
            f"SELECT subject[2:]::BIGINT, predicate, id, later, earlier FROM edges WHERE declared AND tx_to = {FOREVER}"
        )

    def derived_claims(self) -> list[int]:
        sql = f"SELECT DISTINCT later FROM edges WHERE relation = 'DERIVE' AND NOT declared AND tx_to = {FOREVER}"
        return [id for (id,) in self._db.rows(sql)]

    def slots_where(self, column: str, keys: Iterable[str], tx: int) -> list[Slot]:
        """The slots, as logged, of the claims with one of some subjects, predicates or objects."""
        sql = f"SELECT DISTINCT subject, predicate FROM log WHERE {among(column, keys)} AND tx <= {tx}"
        return [Slot(*row) for row in self._db.rows(sql)]

    def open(self, slot: Slot, rows: Iterable[Version | Edge], claims: Mapping[int, Evidence], tx: int) -> Rows:
        """Give ids to some new rows of a slot, whose entities have been looked up. `queue` hands them on."""
        (subject, predicate), names, ids = slot, self._names, Rows()
        versions, edges = self._opened["versions"], self._opened["edges"]
        last_version, last_edge, name = self._last_ids["versions"], self._last_ids["edges"], names.get(subject) or ""
        for row in rows:
            if isinstance(row, Edge):
                ids[row] = last_edge = last_edge + 1
                edges.append((*slot, *row, last_edge, tx, FOREVER))
                continue
            start, end, value, disputed, id, happened_to = row
            ids[row] = last_version = last_version + 1
            claim = claims[id]
            # A version that starts later than its claim does starts where something else ends, which is exact.
            precision = claim.precision if start == claim.start else "instant"
            cells = (
                subject,
                predicate,
                value,
                name,
                names.get(value) or self._name(value),
                disputed,
                start,
                end,
                happened_to,
            )
            versions.append((*cells, id, precision, claim.confidence, last_version, tx, FOREVER))
        self._last_ids = {"versions": last_version, "edges": last_edge}
        return ids

    def queue(self) -> None:
        for table, rows in self._opened.items():
            self._db.insert(table, rows)
            rows.clear()

    def close(self, table: str, id: int, tx: int) -> None:
        self._db.close_row(table, id, tx)

    def _name(self, key: str) -> str | None:
        if key[0] == ENTITY and key not in self._names:
            self.look_up([key])
        return self._names.get(key)

    def _open(self, table: str, columns: str, slots: Collection[Slot]) -> list[Row]:
        return self._db.peek(of_slots(table, columns, slots, f"tx_to = {FOREVER}")) if slots else []


def table_of(row: Version | Edge) -> str:
    return "edges" if isinstance(row, Edge) else "versions"
