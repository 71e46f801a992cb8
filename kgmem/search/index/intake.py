"""Bringing a corpus up to date with the log."""

from array import array
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from kgmem.core.periods import BEGINNING, DAY, SECOND
from kgmem.core.records import (
    Claim,
    Decay,
    Declaration,
    Details,
    Link,
    Mark,
    Merge,
    Record,
    Retraction,
    Sentence,
    Source,
    Supersession,
)
from kgmem.core.values import ERASED, Value
from kgmem.core.wording import fact_text
from kgmem.search.index import terms
from kgmem.search.index.columns import key_of
from kgmem.search.index.corpus import NEVER, Corpus, Filing, fact_keys
from kgmem.store.projection import feed, log_copy
from kgmem.store.projection.connection import Connection

PASSAGE_CHARACTERS, REMARK_CHARACTERS = 800, 260
# An assistant writes most of the text and little of what is asked for later, so its long turns are left to keywords.
EMBEDDED_REPLY_CHARACTERS = 400
_BATCH_ROWS = 20_000
_FENCES = ("```", "~~~")

_key = lru_cache(maxsize=4096)(key_of)


def catch_up(corpus: Corpus, db: Connection) -> None:
    """Take in the transactions that the corpus lacks. If this fails, the corpus is of no more use."""
    head = log_copy.head(db)
    batch, only_messages = _Batch(corpus), True
    for record in feed.records_after(db, corpus.head):
        if batch.size >= _BATCH_ROWS and isinstance(record, Claim | Source):
            batch.finish()
            batch = _Batch(corpus)
        batch.take(record)
        only_messages = only_messages and isinstance(record, Source | Sentence)
    batch.finish()
    if not only_messages:
        _take_versions(corpus, db)
    corpus.head = head


def is_embedded(role: str, sentences: Iterable[str]) -> bool:
    return role != "assistant" or sum(map(len, sentences)) <= EMBEDDED_REPLY_CHARACTERS


def slot_key(subject: str, predicate: str) -> int:
    return key_of(f"{subject}\0{predicate}")


def _take_versions(corpus: Corpus, db: Connection) -> None:
    versions = corpus.versions
    if len(versions) and (closed := feed.versions_closed(db, corpus.head)):
        ids, ends = np.array(closed).T
        versions.tx_to[versions.id.searchsorted(ids)] = ends
    for page in feed.versions_opened(db, corpus.head):
        subject, predicate, id, claim, start, end, happened_to, disputed, precision, tx_from, tx_to = zip(
            *page, strict=True
        )
        slots, rows = list(map(slot_key, subject, predicate)), corpus.rows_of(np.array(claim))
        happened_to = tuple(BEGINNING if instant is None else instant for instant in happened_to)
        numbers = len(versions) + np.arange(len(page))
        corpus.versions_by_slot.add(slots, numbers)
        corpus.versions_by_fact.add(corpus.rows.fact[rows[rows >= 0]], numbers[rows >= 0])
        versions.add(
            len(page), id=id, row=rows, slot=slots, start=start, end=end, happened_to=happened_to, disputed=disputed,
            precision=precision, tx_from=tx_from, tx_to=np.minimum(tx_to, NEVER),
        )  # fmt: skip


class _Batch:
    """Records on their way into the columns, which are cheap to extend only in bulk."""

    def __init__(self, corpus: Corpus) -> None:
        self.size = 0
        self._corpus = corpus
        self._first = len(corpus.rows)
        self._rows: list[tuple[int | float, ...]] = []
        self._strings: list[tuple[str, str, str, str]] = []
        self._embedded: list[int] = []
        self._terms = array("q")
        self._entities: list[tuple[int, int]] = []
        self._turns: list[tuple[int, int, int]] = []  # first row, end row, key of the sitting or 0
        self._source: Source | None = None
        self._sentences: list[Sentence] = []
        self._amendments: list[Record] = []

    def take(self, record: Record) -> None:
        match record:
            case Sentence():
                self._sentences.append(record)
                self.size += 1
            case Source():
                self._end_message()
                self._source = record
            case Claim():
                self._end_message()
                self._add_claim(record)
            case Declaration():
                self._corpus.declarations[record.predicate] = record
            case _:
                self._amendments.append(record)

    def finish(self) -> None:
        self._end_message()
        if self._rows:
            self._add_rows()
            self._add_turns()
        for record in self._amendments:
            _amend(self._corpus, record)

    def _end_message(self) -> None:
        source, sentences = self._source, self._sentences
        self._source, self._sentences = None, []
        if not source or not any(sentence.text.strip() for sentence in sentences):
            return
        details = source.details
        filing = self._corpus.file(Filing("message", None, source.role, _shared(details)), source.tx)
        embedded = is_embedded(source.role, (sentence.text for sentence in sentences))
        turn, first = len(self._corpus.turns) + len(self._turns), self._first + len(self._rows)
        unit, remark, filled, remarked, fenced = first, first, 0, 0, False
        for row, sentence in enumerate(sentences, first):
            if filled + len(sentence.text) > PASSAGE_CHARACTERS:
                unit, filled = row, 0
            if unit == row or remarked + len(sentence.text) > REMARK_CHARACTERS:
                remark, remarked = row, 0
            filled, remarked = filled + len(sentence.text), remarked + len(sentence.text)
            fence = sentence.text.lstrip().startswith(_FENCES)
            fenced ^= fence
            said = source.said + sentence.id - source.id - 1
            cells = (sentence.id, source.id, sentence.tx, said, unit, remark, turn, filing, details.confidence)
            read = self._read(sentence.text, embedded, prose=not (fence or fenced))
            self._rows.append((*cells, *read, 0, 0, 0, BEGINNING, -1, 0, -1, NEVER, -1, -1))
            self._strings.append((sentence.text, (details.source or "") if row == unit else "", "", ""))
        day = (source.said + source.offset * SECOND) // DAY
        sitting = _key(f"{details.session}\0{day}") if details.session else 0
        self._turns.append((first, first + len(sentences), sitting))

    def _add_claim(self, claim: Claim) -> None:
        subject, value, details = claim.subject, claim.value, claim.details
        if claim.denial or not value or value.key[0] == ERASED or (subject and subject.key[0] == ERASED):
            return
        row = self._first + len(self._rows)
        text = fact_text(claim, self._corpus.declarations.get(claim.predicate or ""))
        kind = "event" if claim.when.form == "on" else "fact"
        filing = self._corpus.file(Filing(kind, claim.predicate, None, _shared(details)), claim.tx)
        keys = (_key(subject.key) if subject else 0, _key(claim.predicate or ""), _key(value.key))
        lasting = kind == "fact" and claim.when.form != "formerly" and claim.when.end > claim.said
        cells = (claim.id, claim.id, claim.tx, claim.said, row, row, -1, filing, details.confidence, *self._read(text))
        # The sentence and the corrected claim are ids until `_add_rows` has rows to turn them into.
        ties = (claim.when.start, claim.sentence or -1, lasting, max(claim.replaces, default=-1), NEVER, 0, -1)
        self._rows.append((*cells, *keys, *ties))
        self._strings.append((text, details.source or "", _name(subject), _name(value)))
        self._entities += [
            (_key(entity.key), row) for entity in dict.fromkeys((subject, value)) if entity and entity.is_entity
        ]
        self._amendments += [
            Link(id=claim.id, tx=claim.tx, later=claim.id, relation="DERIVE", earlier=premise)
            for premise in claim.premises
        ]
        self.size += 1

    def _read(self, text: str, embedded: bool = True, prose: bool = True) -> tuple[int, int, int]:
        """Note the terms of the next row. Returns how many it has, its traits, and where its terms start."""
        found = terms.words(text)
        stems = terms.terms(found) + terms.identifiers(text)
        start = len(self._corpus.terms) + len(self._terms)
        self._terms.extend(stems)
        if not embedded or text.isspace():
            return len(stems), 0, start
        self._embedded.append(len(self._rows))
        return len(stems), terms.traits(text, found) & ~(0 if prose else terms.TELLS), start

    def _add_rows(self) -> None:
        corpus, first, rows = self._corpus, self._first, self._corpus.rows
        rows.add_rows(self._rows)
        columns = (corpus.texts, corpus.sources, corpus.subjects, corpus.objects)
        for strings, added in zip(columns, zip(*self._strings, strict=True), strict=True):
            strings.extend(added)
        corpus.terms.add(len(self._terms), key=self._terms)
        corpus.rows_by_term.add(self._terms, np.repeat(np.arange(first, len(rows)), rows.length[first:]))
        corpus.rows_by_entity.add([key for key, _ in self._entities], [row for _, row in self._entities])

        claims = first + np.flatnonzero(rows.fact[first:] == 0)
        keys = fact_keys(rows.subject[claims], rows.predicate[claims], rows.value[claims])
        # Counting from the first new row leaves gaps, and keeps every number below the count of rows.
        rows.fact[claims], _ = corpus.fact_numbers.number(keys, first)
        rows.replaces[claims] = corpus.rows_of(rows.replaces[claims])
        rows.sentence[claims] = sentences = corpus.rows_of(rows.sentence[claims])
        corpus.claims_by_sentence.add(sentences[sentences >= 0], claims[sentences >= 0])
        rows.turn[claims] = np.where(sentences >= 0, rows.turn[sentences], -1)

        labels, embedded = corpus.vectors.labels, first + np.array(self._embedded, np.int64)
        keys = np.array([key_of(self._strings[at][0].strip()) for at in self._embedded], np.int64)
        rows.label[embedded], new = corpus.label_numbers.number(keys, len(labels))
        labels.add(len(new), key=keys[new], row=embedded[new], scale=0, linked=False)
        corpus.rows_by_label.add(rows.label[embedded], embedded)

    def _add_turns(self) -> None:
        turns, sittings = self._corpus.turns, self._corpus.sittings
        first = len(turns)
        starts, ends, keys = np.array(self._turns, np.int64).reshape(-1, 3).T
        rows = self._corpus.rows
        lengths = rows.terms[ends - 1] + rows.length[ends - 1] - rows.terms[starts]
        turns.add(len(keys), first=starts, end=ends, length=lengths, sitting=-1, before=-1, after=-1)
        seated = np.flatnonzero(keys)
        numbers, new = self._corpus.sitting_numbers.number(keys[seated], len(sittings))
        sittings.add(len(new), last=-1)
        for turn, sitting in zip((first + seated).tolist(), numbers.tolist(), strict=True):
            turns.sitting[turn] = sitting
            turns.before[turn] = before = sittings.last[sitting]
            if before >= 0:
                turns.after[before] = turn
            sittings.last[sitting] = turn


def _amend(corpus: Corpus, record: Record) -> None:
    """Take in a record that bears on earlier ones."""
    links = corpus.links
    match record:
        case Retraction():
            (row,) = corpus.rows_of(np.array([record.target]))
            if row >= 0:
                corpus.rows.retracted[row] = min(record.tx, corpus.rows.retracted[row])
            target = np.int32(record.target)
            for table in (links, corpus.endings):
                table.retracted[table.record.searchsorted(target) : table.record.searchsorted(target, "right")] = (
                    record.tx
                )
        case Link():
            later, earlier = corpus.rows_named(record.later), corpus.rows_named(record.earlier)
            if later and earlier:
                links.add(1, record=record.id, later=later[0], earlier=earlier[0], tx=record.tx, retracted=NEVER)
        case Supersession():
            ended = corpus.rows_of(np.array(record.ends))
            ended = ended[ended >= 0]
            by = next(iter(corpus.rows_named(record.by or 0)), -1)
            corpus.endings.add_rows([(record.id, row, by, record.at, record.tx, NEVER) for row in ended])
        case Merge():
            corpus.merged.add(2, key=[key_of(record.alias.key), key_of(record.into.key)])
        case Decay():
            corpus.decays.add(1, record=record.id, tx=record.tx, rate=record.rate)
        case Mark():
            _mark(corpus, record)


def _mark(corpus: Corpus, mark: Mark) -> None:
    rows, marks, target = corpus.rows, corpus.marks, np.int32(mark.target)
    first, end = int(rows.owner.searchsorted(target)), int(rows.owner.searchsorted(target, "right"))
    if first == end:
        return
    earlier = corpus.marks_by_row.get(first)
    table, at = (marks, earlier[-1]) if len(earlier) else (rows, first)
    filing = corpus.filings[table.filing[at]]
    number = corpus.file(filing._replace(details=_shared(replace(filing.details, **mark.changes))), mark.tx)
    confidence = mark.changes.get("confidence", table.confidence[at])
    corpus.marks_by_row.add([first], [len(marks)])
    marks.add(1, first=first, count=end - first, tx=mark.tx, filing=number, confidence=confidence)


@lru_cache(maxsize=1024)
def _shared(details: Details) -> Details:
    return replace(details, source=None, confidence=1.0, pending=False)


def _name(value: Value | None) -> str:
    return value.text if value and value.is_entity else ""
