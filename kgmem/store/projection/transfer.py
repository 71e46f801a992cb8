"""What imports ask of the log, and moving a whole log from one database to another."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager

from kgmem.core.errors import KgmemError
from kgmem.core.records import Claim, Record
from kgmem.store.log import chain, codec
from kgmem.store.outbox import Outbox
from kgmem.store.projection import log_copy, schema
from kgmem.store.projection.connection import Connection, among, by_subject, connect
from kgmem.store.projection.replay import replay


def claims_about(db: Connection, subjects: Collection[str], predicates: Iterable[str]) -> list[Claim]:
    """The claims of some subjects and predicates in order, retracted ones too."""
    rows = db.rows(by_subject("log", "id, tx, kind, body", subjects, among("predicate", predicates)))
    return [record for row in sorted(rows) if isinstance(record := codec.decode(*row), Claim)]


def from_sources(db: Connection, prefix: str) -> list[Record]:
    """The claims and messages whose source begins with a prefix."""
    return log_copy.select(db, "starts_with(source, ?)", [prefix])


def of_kind(db: Connection, kind: str) -> list[Record]:
    return log_copy.select(db, "kind = ?", [kind])


@contextmanager
def scratch() -> Iterator[Connection]:
    """An empty database in memory, to check a log in before any collection sees it."""
    import duckdb

    db = connect(temp_directory="")
    with closing(db.native):
        try:
            db.execute(schema.sql("tables"))
            yield db
        except duckdb.OutOfMemoryException:
            raise KgmemError("That log is too large to check in memory. Move it with `kgmem backup`.") from None


def adopt_log(db: Connection, source: Connection) -> None:
    """Put another database's log in the place of one that holds only the starter vocabulary."""
    db.execute("DELETE FROM log; DELETE FROM transactions")
    db.forget()
    db.kept(Outbox).replace_all()
    chain.check_resolver(max(heads := log_copy.transactions(source), key=lambda head: head.resolver))
    db.insert("transactions", heads)
    for page in log_copy.pages(source):
        db.insert("log", page)
    replay(db)
