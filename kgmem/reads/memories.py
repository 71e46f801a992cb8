"""Memories as people manage them: listed and filtered."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import mul
from pathlib import Path
from typing import TypedDict

from kgmem import limits
from kgmem.claims import checked_details
from kgmem.errors import KgmemError, did_you_mean
from kgmem.model import KINDS, Claim, Details, Source
from kgmem.periods import Clocks, clamped_datetime
from kgmem.reads.entities import unknown
from kgmem.retrieval.staleness import FADED, Staleness
from kgmem.store import memories, messages, trail
from kgmem.store.catalog import catalog_at
from kgmem.store.connection import Connection
from kgmem.store.memories import Chosen, Selection, Status
from kgmem.tables import Columns, Table
from kgmem.values import Value, entity_of
from kgmem.wording import fact_text

LISTED: Columns = {
    "id": "number",
    "kind": "text",
    "text": "text",
    "category": "text",
    "tags": "other",
    "importance": "number",
    "salience": "number",
    "durability": "text",
    "origin": "text",
    "current": "boolean",
    "status": "text",
    "stale": "boolean",
    "said": "time",
    "session": "text",
    "agent": "text",
    "source": "text",
}


class ListFilters(TypedDict, total=False):
    """A memory is listed if it passes all that are given."""

    kind: str | Iterable[str] | None  # by default, all but message
    category: str | None
    tag: str | None
    entity: str | Value | None
    agent: str | None
    session: str | None
    origin: str | None
    stale: bool  # only those whose files have changed or gone
    superseded: bool  # also those that no longer hold


@dataclass(frozen=True, slots=True)
class Item:
    """A memory, with its filing as its marks left it."""

    record: Claim | Source
    kind: str
    text: str
    status: Status
    category: str | None
    salience: float
    changed_files: Sequence[str]

    @property
    def id(self) -> int:
        return self.record.id

    @property
    def details(self) -> Details:
        return self.record.details

    @property
    def claim(self) -> Claim | None:
        return self.record if isinstance(self.record, Claim) else None

    @property
    def day(self) -> str:
        """The date on which it was said, where it was said."""
        return clamped_datetime(self.record.said, self.record.offset).date().isoformat()

    @property
    def durability(self) -> str:
        return self.details.durability or ("permanent" if self.claim else "temporary")

    @property
    def is_usable(self) -> bool:
        """Whether it is neither stale nor faded."""
        return not self.changed_files and (self.durability == "permanent" or self.salience >= FADED)


@dataclass(frozen=True, slots=True)
class Shelf:
    """The memories of a collection at one pair of clocks, while the database is held."""

    db: Connection
    clocks: Clocks
    store: Path

    def select(self, selection: Selection, limit: int = limits.RESULT_ROWS, offset: int = 0) -> list[Item]:
        return self.items(memories.choose(self.db, self.clocks, selection, limit, offset))

    def items(self, chosen: Sequence[Chosen]) -> list[Item]:
        ids = [id for id, _ in chosen]
        records = trail.marked(self.db, ids, self.clocks.tx)
        texts = messages.texts(self.db, [id for id in ids if isinstance(records[id], Source)])
        declarations, staleness = catalog_at(self.db, self.clocks.tx).declarations, Staleness(self.store)
        items = []
        for (id, status), left in zip(chosen, self.undecayed(ids), strict=True):
            record = records[id]
            assert isinstance(record, Claim | Source)
            details, kind, text, category = record.details, "message", texts.get(id, "").strip(), None
            if isinstance(record, Claim):
                declaration = declarations.get(record.predicate or "")
                kind = "denial" if record.denial else details.kind or ("event" if record.when.form == "on" else "fact")
                text, category = fact_text(record, declaration), declaration.category if declaration else None
            changed = staleness.changed(details.files)
            items.append(
                Item(record, kind, text, status, details.category or category, details.importance * left, changed)
            )
        return items

    def undecayed(self, ids: Iterable[int]) -> list[float]:
        """The share of each memory's importance that later decays have left."""
        decays = memories.decays(self.db, self.clocks.tx)
        left = list(accumulate((1 - decay.rate for decay in reversed(decays)), mul, initial=1.0))[::-1]
        places = [decay.id for decay in decays]
        return [left[bisect_left(places, id)] for id in ids]

    def stale_ids(self) -> list[int]:
        staleness = Staleness(self.store)
        return [id for id, files in memories.files(self.db, self.clocks.tx).items() if staleness.changed(files)]


def listing(shelf: Shelf, filters: ListFilters, limit: int, offset: int) -> Table:
    limits.checked_count(limit, "limit", limits.RESULT_ROWS)
    limits.checked_count(offset, "offset", 2**53, least=0)
    selection = _selection(filters)
    if filters.get("stale"):
        selection = replace(selection, ids=shelf.stale_ids())
    items = shelf.select(selection, limit + 1, offset)
    notes = [f"There are more: go on from offset {offset + limit:,}."] if len(items) > limit else []
    if not items and (entity := filters.get("entity")) is not None:
        notes += filter(None, [unknown(shelf.db, shelf.clocks, entity_of(entity))])
    elif not items and filters.get("kind") is None and shelf.select(replace(selection, kinds=["message"]), 1, offset):
        notes.append("Only messages match. Ask for the kind `message` to list them.")
    return Table(LISTED, [listed_cells(item) for item in items[:limit]], notes)


def listed_cells(item: Item) -> tuple[object, ...]:
    details = item.details
    filing = item.category, list(details.tags), details.importance, round(item.salience, 4), item.durability
    state = details.origin, item.status == "current", item.status, bool(item.changed_files)
    whence = item.record.said, details.session, details.agent, details.source
    return item.id, item.kind, item.text, *filing, *state, *whence


def _selection(filters: ListFilters) -> Selection:
    names = ListFilters.__annotations__
    for name in filters.keys() - names.keys():
        raise KgmemError(f"A list has no filter {name!r}.{did_you_mean(name, names)} There are {', '.join(names)}.")
    given = {name: value for name, value in filters.items() if value is not None}
    labels = checked_details({name: value for name, value in given.items() if name != "kind"})
    if "tag" in given:
        labels["tag"] = limits.checked_text(given["tag"], "A tag", limits.NAME_CHARACTERS).strip()
    if (entity := filters.get("entity")) is not None:
        labels["entity"] = entity_of(entity).key
    if filters.get("superseded"):
        labels["statuses"] = ("current", "planned", "superseded")
    return Selection(_kinds(filters.get("kind")), **labels)


def _kinds(given: str | Iterable[str] | None) -> frozenset[str]:
    kinds = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for kind in kinds if given is not None else ():
        if kind not in KINDS:
            raise KgmemError(f"A kind is one of {', '.join(KINDS)}, not {kind!r}.{did_you_mean(str(kind), KINDS)}")
    return frozenset(filter(None, kinds)) or memories.CLAIM_KINDS
