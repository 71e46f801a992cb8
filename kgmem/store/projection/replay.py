"""Concluding from the log: all of it again, or what a projection lacks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from kgmem.core.periods import system_clock
from kgmem.core.records import Record
from kgmem.store.log import chain, codec
from kgmem.store.log.protocol import NO_HEAD, Head, Log, Sealed
from kgmem.store.projection import catalog, log_copy
from kgmem.store.projection.catalog import Catalog
from kgmem.store.projection.connection import Connection
from kgmem.store.projection.cursors import Reader, Writer
from kgmem.store.projection.projector import Projector
from kgmem.store.projection.tables import Tables


class _Kept:
    projector: Projector | None = None
    tx = -1


def projector_of(db: Connection) -> Projector:
    """The projector that has followed a writer's tables so far. A reader has one for as long as nothing is written."""
    kept, tx = db.kept(_Kept), log_copy.head(db).tx
    if not kept.projector or (isinstance(db, Reader) and kept.tx != tx):
        kept.projector, kept.tx = Projector(db, catalog.catalog_at(db), tx), tx
    return kept.projector


def start(tables: Tables) -> None:
    """Give empty tables the starter vocabulary, in a transaction before all time."""
    from kgmem.text.vocabulary import starter_declarations

    records = [replace(record, id=id, tx=0) for id, record in enumerate(starter_declarations(), 1)]
    with tables.writing() as db:
        projector = _projector_for(db)
        log_copy.append(db, NO_HEAD._replace(tx=0, clock=system_clock(), last_id=len(records)), records)
        catalog.note(db, records)
        projector.apply(0, records)
        tables.commit(db)


def catch_up(tables: Tables, log: Log, until: Head) -> bool:
    """Take in the transactions that tables lack. Returns whether any of their records was erased."""
    erased = False
    with tables.writing() as db:
        projector = _projector_for(db)
        for heads, sealed in chain.read(log, tables.head, until):
            records = list(map(_decoded, sealed))
            erased = erased or any(row[4] is None for row in sealed)
            _expect(projector, records)
            db.insert("log", (row + codec.lookups(record) for row, record in zip(sealed, records, strict=True)))
            db.insert("transactions", heads)
            db.head = heads[-1]
            catalog.note(db, records)
            _apply(projector, records)
        projector.trim()
        tables.commit(db)
    return erased


def replay(db: Connection) -> None:
    """Fill the empty `versions` and `edges` of a database from its log, and add the `entities` that it lacks."""
    projector = Projector(db, Catalog(), -1)
    for records in _whole_transactions(db):
        _expect(projector, records)
        _apply(projector, records)
    db.flush()


def _decoded(row: Sealed) -> Record:
    try:
        return codec.decode(*row[:4])
    except chain.UNREADABLE:
        raise chain.Broken(f"Record #{row[0]} cannot be read.") from None


def _projector_for(db: Writer) -> Projector:
    try:
        db.is_first = db.head == NO_HEAD
        return projector_of(db)
    finally:
        db.is_first = False


def _whole_transactions(db: Connection) -> Iterator[list[Record]]:
    waiting: list[Record] = []
    for page in filter(None, log_copy.pages(db)):
        records = [codec.decode(*row[:4]) for row in page]
        # A page's last transaction may go on in the next.
        cut = next(at for at, record in enumerate(records) if record.tx == records[-1].tx)
        if cut or (waiting and waiting[-1].tx != records[0].tx):
            yield waiting + records[:cut]
            waiting = []
        waiting += records[cut:]
    yield waiting


def _expect(projector: Projector, records: list[Record]) -> None:
    if records and records[0].tx != records[-1].tx and len(records) <= 2 * log_copy.PAGE:
        projector.expect(records)


def _apply(projector: Projector, records: Iterable[Record]) -> None:
    for tx, own in groupby(records, key=attrgetter("tx")):
        projector.apply(tx, list(own))
