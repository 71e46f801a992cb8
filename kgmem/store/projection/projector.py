"""Keeps versions and edges in step with the log, one transaction at a time."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from operator import attrgetter

from kgmem.core.records import Claim, Declaration, Edge, Erased, Link, Merge, Record, Retraction, Slot, Supersession
from kgmem.store.projection import log_copy
from kgmem.store.projection.catalog import Catalog
from kgmem.store.projection.conclusions import LINK, SUPERSESSION, Conclusions, Rows, table_of
from kgmem.store.projection.connection import Connection
from kgmem.store.projection.relations import Relations
from kgmem.timeline.evidence import Evidence, Span, common
from kgmem.timeline.slot import Changes, Timeline

_SLOTS_AT_ONCE = 20_000
_CACHED_CLAIMS = 150_000
_LARGE_SLOT = 200
_CACHED_IN_LARGE = 1_000_000
_SLOT_WEIGHT = 3  # an empty slot takes about as much memory as this many claims
_NAMED = {Claim: attrgetter("subject", "value"), Merge: attrgetter("alias", "into")}


@dataclass(slots=True)
class _Work:
    """What one transaction does to one slot."""

    added: list[Claim] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    refill: bool = False  # a premise or a declared dispute changed
    redo: bool = False  # a merge, link or declaration changed which claims it has, or what they mean


class Projector:
    """Slots that were written lately stay in memory, so that a write to a large one costs only what it touches."""

    def __init__(self, db: Connection, catalog: Catalog, tx: int) -> None:
        """Take up a collection whose rows are right as of a transaction."""
        self._db, self._tx = db, tx
        self._conclusions = Conclusions(db, is_empty=tx < 0 and not db.one("SELECT true FROM entities LIMIT 1"))
        self._slots: dict[Slot, tuple[Timeline, Rows]] = {}
        self._weight, self._holds_all = 0, tx < 0
        self._fetched: dict[int, Record] = {}
        self._opened: list[Edge] = []
        self.relations = Relations(db, catalog, tx)
        self.retracted = self.relations.retracted
        self._link_rows: dict[int, int] = {}  # the row of each link or supersession whose edge is open
        self._links_at: dict[int, list[int]] = {}  # those links, by the claim at either end
        for link, kind, row, *ends in self._conclusions.declared_edges():
            self._note_link(link, row, ends if kind == LINK else ())
        derived = list(log_copy.records(db, self._conclusions.derived_claims()).values())
        self._fetch(derived)
        for record in derived:
            self._relate(record, tx)

    def timeline(self, slot: Slot) -> Timeline:
        self.load([slot])
        return self._slots[slot][0]

    def load(self, slots: Iterable[Slot]) -> None:
        self._load(slots, self._tx)

    def is_known(self, key: str) -> bool:
        return self._conclusions.is_known(key)

    def expect(self, records: Sequence[Record]) -> None:
        """Read at once what many coming transactions will need."""
        self.trim()
        self._fetched = {record.id: record for record in records}
        self._fetch(records)
        claims = [record for record in self._fetched.values() if isinstance(record, Claim)]
        self._conclusions.look_up(entity.key for claim in claims for entity in (claim.subject, claim.value) if entity)
        self.load({self.relations.slot_of(claim) for claim in claims})

    def apply(self, tx: int, records: Sequence[Record]) -> list[Edge]:
        """Conclude what follows from a transaction that is in the log. Returns the edges that it opened."""
        self._opened = []
        named = (_NAMED[type(record)](record) for record in records if type(record) in _NAMED)
        new = self._conclusions.meet(chain.from_iterable(named), tx)
        # Most claims point at nothing, and concern only their own slot.
        tied = [record for record in records if type(record) is not Claim or record.premises]
        self._fetch(tied)
        work = self._plan(tx, records, tied)
        new.update(f"#{claim.id}" for claim in records if type(claim) is Claim and not claim.subject)
        conclusions = list(self.relations.conclusions(work))
        direct = [slot for slot in work if not self.relations.derived_in(slot)]
        changed: set[Slot] = set()
        for first in range(0, len(direct), _SLOTS_AT_ONCE):
            chunk = {slot: work.pop(slot) for slot in direct[first : first + _SLOTS_AT_ONCE]}
            if first:
                self.trim()
            changed.update(self._resolve(chunk, tx, new))
        for slot in conclusions:
            premises = {self.relations.slot_of(p) for _, claims in self.relations.derived_in(slot) for p in claims}
            if slot in work or premises & changed:
                todo = work.get(slot, _Work())
                todo.refill = True
                self._load(premises, tx)
                changed.update(self._resolve({slot: todo}, tx, new))
        self._tx = tx
        return self._opened

    def trim(self) -> None:
        """Let go of the slots in memory if they have grown many."""
        self._fetched = {}
        if self._weight > _CACHED_CLAIMS:
            self._db.flush()
            self._holds_all = False
            # A large slot is the dearest to read again, so the latest of those stay, up to a bound of their own.
            large = [(slot, kept) for slot, kept in reversed(self._slots.items()) if len(kept[0].claims) >= _LARGE_SLOT]
            sizes = accumulate(len(kept[0].claims) for _, kept in large)
            self._slots = dict(entry for entry, size in zip(large, sizes, strict=True) if size <= _CACHED_IN_LARGE)
            self._conclusions.trim()
            self._weight = 0

    def _fetch(self, records: Sequence[Record]) -> None:
        """Read the records that these point at, and those that a retracted link joined."""
        wanted = {id for record in records for id in _pointed_at(record)} - self._fetched.keys()
        if wanted:
            self._fetched |= log_copy.records(self._db, wanted)
        links = [self._fetched[r.target] for r in records if isinstance(r, Retraction)]
        if links := [link for link in links if isinstance(link, Link)]:
            self._fetch(links)

    def _plan(self, tx: int, records: Sequence[Record], tied: Sequence[Record]) -> dict[Slot, _Work]:
        before, after = self.relations.catalog, self.relations.catalog.after(tied)
        redone = self._reshaped(before, after, tied, tx) if after is not before else set()
        undone = [self._fetched[r.target] for r in tied if isinstance(r, Retraction)]
        undone = list({record.id: record for record in undone if record.id not in self.retracted}.values())
        self.retracted.update(record.id for record in undone)
        links = [record for record in [*tied, *undone] if isinstance(record, Link)]
        moved = [
            self._fetched[end] for link in links if link.relation == "UPDATE" for end in (link.later, link.earlier)
        ]
        adopted = [claim for claim in moved if isinstance(claim, Claim)]
        homes = [self.relations.slot_of(claim) for claim in adopted]

        self.relations.use(after)
        disputed = self._end_links(undone, tx)
        for record in tied:
            if record.id not in self.retracted:
                self._relate(record, tx)
        disputed += (claim for link in links for claim in self.relations.contest(link.id))

        for claim, home in zip(adopted, homes, strict=True):
            if home != self.relations.slot_of(claim):
                redone |= {home, self.relations.slot_of(claim)}
        work = {slot: _Work(redo=True) for slot in sorted(redone)}

        def todo(claim: Claim) -> _Work:
            slot = self.relations.slot_of(claim)
            return work.get(slot) or work.setdefault(slot, _Work())

        for record in records:
            if isinstance(record, Claim) and record.id not in self.retracted:
                todo(record).added.append(record)
        for record in undone:
            if isinstance(record, Claim) and record.tx < tx:
                todo(record).removed.append(record.id)
        for claim in disputed:
            todo(claim).refill = True
        return work

    def _reshaped(self, before: Catalog, after: Catalog, records: Sequence[Record], tx: int) -> set[Slot]:
        """The slots, old and new, that declarations and merges have changed."""
        declared = {record.predicate for record in records if isinstance(record, Declaration)}
        predicates = {name for name in declared if before.cardinality(name) != after.cardinality(name)}
        # A slot may be in memory with its old cardinality and no claims yet.
        for slot in [slot for slot in self._slots if slot.predicate in predicates] if predicates else ():
            self._holds_all &= not self._slots.pop(slot)[0].claims
        are_used = predicates and not self._holds_all
        logged = self._conclusions.slots_where("predicate", predicates, tx - 1) if are_used else []
        if before.merges is not after.merges:
            merges = [*before.merges.values(), *after.merges.values()]
            keys = {
                e.key for merge in merges for e in (merge.alias, merge.into) if before.root(e.key) != after.root(e.key)
            }
            logged += self._conclusions.slots_where("subject", keys, tx) + self._conclusions.slots_where(
                "object", keys, tx
            )
        return {Slot(catalog.root(slot.subject), slot.predicate) for slot in logged for catalog in (before, after)}

    def _relate(self, record: Record, tx: int) -> None:
        if isinstance(record, Claim) and record.premises:
            self.relations.derive(record, [self._fetched[id] for id in record.premises])
        elif isinstance(record, Link):
            ends = record.later, record.earlier
            self.relations.link(record, self._fetched[record.later], self._fetched[record.earlier])
            # A link has an edge while it and both its ends count.
            if not any(isinstance(self._fetched[end], Erased) or end in self.retracted for end in ends):
                self._declare_edge(record, LINK, Edge(record.later, record.relation, record.earlier, True), ends)
        elif isinstance(record, Supersession):
            self._declare_edge(record, SUPERSESSION, Edge(record.by or record.id, "UPDATE", record.target, True), ())

    def _declare_edge(self, record: Record, kind: str, edge: Edge, ends: Iterable[int]) -> None:
        rows = self._conclusions.open(Slot(f"#{record.id}", kind), [edge], {}, record.tx)
        self._conclusions.queue()
        self._note_link(record.id, rows[edge], ends)
        self._opened.append(edge)

    def _note_link(self, link: int, row: int, ends: Iterable[int]) -> None:
        self._link_rows[link] = row
        for end in ends:
            self._links_at.setdefault(end, []).append(link)

    def _end_links(self, undone: Iterable[Record], tx: int) -> list[Claim]:
        """Close the edges of retracted links and claims. Returns the claims that are no longer declared disputed."""
        freed: list[Claim] = []
        for record in undone:
            for link in [record.id, *self._links_at.pop(record.id, ())]:
                if link in self._link_rows:
                    self._conclusions.close("edges", self._link_rows.pop(link), tx)
                if contest := self.relations.contest(link):
                    freed += contest
                    self.relations.drop(link)
            self.relations.drop(record.id)
        return freed

    def _resolve(self, work: dict[Slot, _Work], tx: int, new: Collection[str]) -> list[Slot]:
        """Returns the slots whose rows changed."""
        redone = [slot for slot, todo in work.items() if todo.redo]
        claims = self.relations.claims(redone, tx)
        stored = self._conclusions.open_rows(redone, redone)
        for slot, todo in work.items():
            if todo.redo or (slot not in self._slots and slot.subject in new):
                self._keep(slot, stored.get(slot, {}))
        self._load(work, tx - 1, revived={id for todo in work.values() for id in todo.removed})
        evidence = {
            slot: self._evidence(claims.get(slot, ()) if todo.redo else todo.added) for slot, todo in work.items()
        }
        values = {claim.value for own in evidence.values() for claim in own}
        self._conclusions.look_up([*(slot.subject for slot in work), *filter(None, values)])
        changed = []
        for slot, todo in work.items():
            timeline, rows = self._slots[slot]
            added = evidence[slot]
            removed = [] if todo.redo else [timeline.claims[id] for id in todo.removed]
            changes = timeline.update(added, removed, self._derived(slot), self.relations.contested(slot), todo.refill)
            if todo.redo:
                now = set(changes.opened)
                changes = Changes([row for row in changes.opened if row not in rows], list(rows.keys() - now))
            self._weight += len(added)
            for row in changes.closed:
                self._conclusions.close(table_of(row), rows.pop(row), tx)
            rows |= self._conclusions.open(slot, changes.opened, timeline.claims, tx)
            self._opened += [row for row in changes.opened if isinstance(row, Edge)]
            if changes.opened or changes.closed or todo.redo:
                changed.append(slot)
        self._conclusions.queue()
        return changed

    def _derived(self, slot: Slot) -> dict[int, list[Span]]:
        """When each derived claim of a slot holds: whenever all its premises do."""
        derived = {}
        for claim, premises in self.relations.derived_in(slot):
            spans = [(claim.when.start, claim.when.end)]
            for premise in premises:
                timeline = self._slots[self.relations.slot_of(premise)][0]
                spans = common(spans, timeline.holds(self.relations.value_of(premise)))
            derived[claim.id] = spans
        return derived

    def _load(self, slots: Iterable[Slot], tx: int, revived: Collection[int] = ()) -> None:
        """Read slots whose rows are right as of a transaction, when the `revived` claims were not yet retracted."""
        missing = [slot for slot in slots if slot not in self._slots]
        if not missing:
            return
        # The rows that wait to be written are all of slots in memory, but for those of the transaction in hand.
        is_past = tx <= self._tx
        claims = {} if is_past and self._holds_all else self.relations.claims(missing, tx, revived, peek=is_past)
        related = [s for s, own in claims.items() if len(own) > 1 or own[0].replaces or own[0].premises]
        stored = self._conclusions.open_rows(claims, related)
        for slot in missing:
            timeline, rows = self._keep(slot, stored.get(slot, {}))
            if slot in claims:
                timeline.resume(self._evidence(claims[slot]), rows)
                self._weight += len(timeline.claims)

    def _keep(self, slot: Slot, rows: Rows) -> tuple[Timeline, Rows]:
        self._weight += _SLOT_WEIGHT
        self._slots[slot] = Timeline(self.relations.catalog.cardinality(slot.predicate)), rows
        return self._slots[slot]

    def _evidence(self, claims: Iterable[Claim]) -> list[Evidence]:
        root = self.relations.catalog.root
        return [Evidence(claim, root(claim.value.key) if claim.value else None) for claim in claims]


def _pointed_at(record: Record) -> Sequence[int]:
    if isinstance(record, Claim):
        return record.premises
    if isinstance(record, Link):
        return record.later, record.earlier
    return (record.target,) if isinstance(record, Retraction) else ()
