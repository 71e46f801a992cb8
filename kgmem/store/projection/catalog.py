"""What predicates and names mean at a transaction: its declarations and merges."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter

from kgmem.core.records import Cardinality, Declaration, Merge, Record, Retraction
from kgmem.store.projection import log_copy
from kgmem.store.projection.connection import Connection


@dataclass(frozen=True)
class Catalog:
    declarations: Mapping[str, Declaration] = field(default_factory=dict)
    merges: Mapping[int, Merge] = field(default_factory=dict)  # those in force, by id

    def cardinality(self, predicate: str) -> Cardinality:
        """An undeclared predicate is `many`. A fact with text only, which has none, is in a `one` slot."""
        declaration = self.declarations.get(predicate)
        return declaration.cardinality if declaration else "many" if predicate else "one"

    def root(self, key: str) -> str:
        """The key of the entity that this one has been merged into, or its own."""
        return self._roots.get(key, key)

    def group(self, key: str) -> list[str]:
        """The keys of an entity and of all that are merged with it."""
        root = self.root(key)
        return [root, *self._aliases.get(root, ())]

    def after(self, records: Iterable[Record]) -> "Catalog":
        """The catalog once some records are logged: this one, if none of them changes it."""
        declarations, merges = self.declarations, self.merges
        declared: dict[str, Declaration] = {}
        for record in records:
            if isinstance(record, Declaration):
                declared[record.predicate] = record
            elif isinstance(record, Merge):
                merges = {**merges, record.id: record}
            elif isinstance(record, Retraction) and record.target in merges:
                merges = {id: merge for id, merge in merges.items() if id != record.target}
        if not declared and merges is self.merges:
            return self
        return Catalog({**declarations, **declared} if declared else declarations, merges)

    @cached_property
    def _roots(self) -> dict[str, str]:
        into: dict[str, str] = {}

        def follow(key: str) -> str:
            while key in into:
                key = into[key]
            return key

        for merge in self.merges.values():
            alias, root = follow(merge.alias.key), follow(merge.into.key)
            if alias != root:
                into[alias] = root
        return {key: follow(key) for key in into}

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        aliases: dict[str, list[str]] = {}
        for key, root in self._roots.items():
            aliases.setdefault(root, []).append(key)
        return aliases


@dataclass
class Shelf:
    """The records that catalogs are made of, as far as `last_id`."""

    last_id: int = 0
    records: list[Record] = field(default_factory=list)
    latest: Catalog = field(default_factory=Catalog)
    earlier: tuple[int, Catalog] = (0, Catalog())

    def add(self, records: Iterable[Record], last_id: int) -> None:
        new, merges = [], set(self.latest.merges)
        for record in records:
            if isinstance(record, Merge):
                merges.add(record.id)
            if isinstance(record, Declaration | Merge) or (isinstance(record, Retraction) and record.target in merges):
                new.append(record)
        if new:
            self.records = [*self.records, *new]  # A reader may hold the old list.
        self.latest, self.last_id = self.latest.after(new), last_id


def catalog_at(db: Connection, tx: int | None = None) -> Catalog:
    """The catalog as of a transaction, by default the last."""
    shelf = db.kept(Shelf)
    last_id = (last := log_copy.head(db)).last_id
    if shelf.last_id < last_id:
        records = log_copy.select(db, f"id > {shelf.last_id} AND kind IN ('declaration', 'merge')")
        merges = [*shelf.latest.merges, *(record.id for record in records if isinstance(record, Merge))]
        records += (record for record in log_copy.about(db, "retraction", merges) if record.id > shelf.last_id)
        shelf.add(sorted(records, key=attrgetter("id")), last_id)
    count = len(shelf.records) if tx is None or tx >= last.tx else bisect_right(shelf.records, tx, key=attrgetter("tx"))
    if count == len(shelf.records):
        return shelf.latest
    if shelf.earlier[0] != count:
        shelf.earlier = count, Catalog().after(shelf.records[:count])
    return shelf.earlier[1]


def note(db: Connection, records: Sequence[Record]) -> None:
    """Spare the next look-up its query, by handing over what this process has just logged."""
    shelf = db.kept(Shelf)
    if shelf.last_id == records[0].id - 1:
        shelf.add(records, records[-1].id)


def handed_over(writer: Connection) -> Shelf:
    """The writer's shelf as it stands, to spare readers the same query."""
    return replace(writer.kept(Shelf))


def take_over(reader: Connection, shelf: Shelf) -> None:
    own = reader.kept(Shelf)
    if own.last_id < shelf.last_id:
        own.last_id, own.records, own.latest = shelf.last_id, shelf.records, shelf.latest
