"""Everything that can be found, as columns in memory. A row is a sentence of a message, or a claim."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from kgmem.core.periods import FOREVER, Period
from kgmem.core.records import KINDS, Declaration, Details
from kgmem.core.values import entity_key
from kgmem.search.index import terms
from kgmem.search.index.columns import Array, Arrays, Strings, Table
from kgmem.search.index.postings import Postings
from kgmem.search.index.vectors import Vectors
from kgmem.store.log import codec
from kgmem.store.projection.catalog import Catalog
from kgmem.store.projection.log_copy import NO_HEAD, Head

FACT, EVENT, MESSAGE = (KINDS.index(kind) for kind in ("fact", "event", "message"))
NEVER = 2**31 - 1  # a transaction that never comes
_MACHINES = ("assistant", "system", "developer", "tool", "function")  # roles whose words are no person's


class Filing(NamedTuple):
    """What many rows have in common. Its details leave out the source and the confidence, which few share."""

    kind: str  # before `details.kind`
    predicate: str | None
    role: str | None
    details: Details


class Corpus:
    def __init__(self) -> None:
        self.head: Head = NO_HEAD  # the last transaction that it holds
        self.rows = Table(
            record="i4",  # the id of the sentence or claim, in rising order
            owner="i4",  # the id of the message or claim
            tx="i4",
            said="i8",
            unit="i4",  # the first row of its passage; a claim is a unit by itself
            remark="i4",  # the first row of its remark: the few sentences of a passage that are paired as one
            turn="i4",  # the message that it is in or was read from, or -1
            filing="i4",
            confidence="f8",
            length="i4",  # in terms
            traits="u1",
            terms="i8",  # where its terms start in `terms`
            # The rest is for claims.
            subject="i8",
            predicate="i8",
            value="i8",
            start="i8",
            sentence="i4",  # the row it was read from, or -1
            lasting="?",  # whether it was not yet over when it was said
            replaces="i4",  # the row it corrects, or -1
            retracted="i4",
            fact="i4",  # shared by the claims of one triple; -1 for a sentence
            label="i4",  # of its vector; -1 if only keywords find it
        )
        self.terms = Table(key="i8")
        self.texts, self.sources, self.subjects, self.objects = Strings(), Strings(), Strings(), Strings()
        self.turns = Table(first="i4", end="i4", length="i4", sitting="i4", before="i4", after="i4")
        self.sittings = Table(last="i4")  # a sitting is one day of one session
        self.versions = Table(
            id="i8", row="i4", slot="i8", start="i8", end="i8", happened_to="i8", disputed="?", precision="S12",
            tx_from="i4", tx_to="i4",
        )  # fmt: skip
        self.links = Table(record="i4", later="i4", earlier="i4", tx="i4", retracted="i4")
        self.endings = Table(record="i4", row="i4", by="i4", at="i8", tx="i4", retracted="i4")  # of supersessions
        self.marks = Table(first="i4", count="i4", tx="i4", filing="i4", confidence="f8")
        self.merged = Table(key="i8")  # the entities that a merge has ever named
        self.decays = Table(record="i4", tx="i4", rate="f8")
        self.filed = Table(  # of each filing
            kind="u1", importance="f8", temporary="?", assistant="?", machine="?", speaker="i4", expires="i8", tx="i4"
        )
        self.filings: list[Filing] = []
        self._passing: dict[object, tuple[Catalog, Array]] = {}
        self.speakers: dict[str, int] = {}  # by entity key
        self.declarations: dict[str, Declaration] = {}  # the latest, which words the next claim
        self.vectors = Vectors()
        self.rows_by_term, self.rows_by_entity, self.rows_by_label = Postings(), Postings(), Postings()
        self.versions_by_slot, self.versions_by_fact, self.marks_by_row = Postings(), Postings(), Postings()
        self.fact_numbers, self.label_numbers, self.sitting_numbers = Postings(), Postings(), Postings()
        self.claims_by_sentence = Postings()
        self.dates: dict[int, Period | None] = {}  # the first in each sentence that a search has read for one
        self._tagged: dict[int, dict[frozenset[int], list[int]]] = {}  # filings, by a tag's least term and all of them
        self._filing_numbers: dict[Filing, int] = {}

    def rows_of(self, ids: Array) -> Array:
        """The rows of sentences or claims, or -1."""
        records = self.rows.record
        if not len(records):
            return np.full(len(ids), -1)
        at = np.minimum(records.searchsorted(ids.astype(records.dtype)), len(records) - 1)
        return np.where(records[at] == ids, at, -1)

    def rows_named(self, id: int) -> range:
        """The rows of a message, or the row of a sentence or claim."""
        column = self.rows.record if self.rows_of(np.array([id]))[0] >= 0 else self.rows.owner
        return range(*column.searchsorted(np.array([id, id + 1], column.dtype)))

    def terms_of(self, row: int) -> list[int]:
        start = self.rows.terms[row]
        found: list[int] = self.terms.key[start : start + self.rows.length[row]].tolist()
        return found

    def remark_rows(self, head: int) -> Array:
        return np.arange(head, self.rows.remark.searchsorted(np.int32(head), "right"))

    @property
    def has_words(self) -> bool:
        """Whether it holds more than triples: a message, or a fact with text only."""
        return bool(len(self.turns)) or any(filing.predicate is None for filing in self.filings)

    def unit_sizes(self, units: Array) -> Array:
        sizes: Array = self.rows.unit.searchsorted(units.astype(np.int32), "right") - units
        return sizes

    def file(self, filing: Filing, tx: int) -> int:
        """The number of a filing, new or known."""
        number = self._filing_numbers.setdefault(filing, len(self.filings))
        if number == len(self.filings):
            self._append(filing)
            details = filing.details
            speaker = details.speaker or filing.role
            self.filed.add(
                1,
                tx=tx,
                kind=KINDS.index(details.kind if details.kind in KINDS else filing.kind),
                importance=details.importance,
                temporary=details.durability == "temporary" if details.durability else filing.kind == "message",
                assistant=filing.role == "assistant",
                machine=(filing.role or "").lower() in _MACHINES,
                expires=FOREVER if details.expires is None else details.expires,
                speaker=self.speakers.setdefault(entity_key(speaker), len(self.speakers)) if speaker else -1,
            )
        return number

    def tag_shares(self, asked: frozenset[int]) -> Array | None:
        """For each filing, the greatest share of some terms that one of its tags makes up. None, if no tag does."""
        tags = sorted((tag for term in asked for tag in self._tagged.get(term, ()) if tag <= asked), key=len)
        if not tags:
            return None
        shares = np.zeros(len(self.filings), np.float32)
        for tag in tags:
            shares[self._tagged[min(tag)][tag]] = len(tag) / len(asked)
        return shares

    def filings_that(self, test: Callable[[Filing, Catalog], bool], catalog: Catalog) -> Array:
        """Which filings pass a test. Each session makes new ones, so the answer is kept and added to."""
        under, passing = self._passing.get(test, (None, np.zeros(0, bool)))
        known = len(passing) if under is catalog else 0
        if known < len(self.filings) or under is not catalog:
            more = np.array([test(filing, catalog) for filing in self.filings[known:]], bool)
            self._passing[test] = catalog, (passing := np.concatenate([passing[:known], more]))
        return passing

    def dump(self) -> dict[str, Array]:
        loose = {
            "head": self.head,
            "filings": [(*filing[:-1], asdict(filing.details)) for filing in self.filings],
            "speakers": self.speakers,
            "declarations": [asdict(declaration) for declaration in self.declarations.values()],
        }
        arrays = {f"{name}.{key}": array for name, part in self._parts() for key, array in part.dump().items()}
        return {"loose": np.frombuffer(json.dumps(loose).encode(), np.uint8), **arrays}

    def restore(self, arrays: Arrays) -> None:
        loose = json.loads(arrays["loose"].tobytes())
        self.head = Head(*loose["head"])
        for kind, predicate, role, details in loose["filings"]:
            self._append(Filing(kind, predicate, role, Details(**codec.details_changes(details))))
        self._filing_numbers = {filing: number for number, filing in enumerate(self.filings)}
        self.speakers = loose["speakers"]
        self.declarations = {fields["predicate"]: Declaration(**fields) for fields in loose["declarations"]}
        for name, part in self._parts():
            part.restore({key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(f"{name}.")})

    def _append(self, filing: Filing) -> None:
        for tag in filter(None, map(frozenset, map(terms.of_text, filing.details.tags))):
            self._tagged.setdefault(min(tag), {}).setdefault(tag, []).append(len(self.filings))
        self.filings.append(filing)

    def _parts(self) -> Iterator[tuple[str, Any]]:
        return ((name, part) for name, part in vars(self).items() if hasattr(part, "dump"))


def fact_keys(subjects: Array, predicates: Array, values: Array) -> Array:
    """One key for each triple of keys. The sums wrap around."""
    keys: Array = subjects * 6364136223846793005 + predicates * 1442695040888963407 + values
    return keys
