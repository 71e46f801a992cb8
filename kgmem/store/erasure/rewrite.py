"""Writing a projection anew without what is erased. DuckDB keeps deleted text in a file, so nothing less will do."""

from collections.abc import Mapping

from kgmem.core.records import Claim, Erasure, Link, Merge, Record, Sentence
from kgmem.store.erasure.targets import values_of
from kgmem.store.log import codec
from kgmem.store.log.protocol import Head, Redaction, Sealed
from kgmem.store.projection import log_copy
from kgmem.store.projection.connection import Connection, among
from kgmem.store.projection.replay import replay
from kgmem.store.verify import remains_digest

# What `clear` takes: all but the starter vocabulary, and receipts that are already a bare list of ids.
CLEARABLE = """tx > 0 AND kind != 'erased' AND (kind != 'erasure' OR NOT starts_with(body, '{"targets":'))"""
_CONCLUDED = ("entities", "versions", "edges")
_TARGETS_IN_A_RECEIPT = 50_000  # so that an export has no line too long to import


def count_clearable(db: Connection) -> dict[str, int]:
    return dict(db.rows(f"SELECT kind, count(*) FROM log WHERE {CLEARABLE} GROUP BY kind"))


def first_clearable(db: Connection, most: int) -> list[Record]:
    return log_copy.select(db, f"id IN (SELECT id FROM log WHERE {CLEARABLE} ORDER BY id LIMIT {most:d})")


def write_cleared(db: Connection, old: str, entry: Head, because: str | None) -> Redaction:
    """Fill empty tables from the `old` ones, with nothing left of what can be cleared."""
    targets = db.arrays(f"SELECT id FROM {old}.log WHERE {CLEARABLE} ORDER BY id")["id"].tolist()
    # Earlier receipts keep their lists, which say why the records before them have no salt.
    db.execute(f"""
        INSERT INTO log BY NAME SELECT * FROM (
            SELECT * FROM {old}.log WHERE NOT ({CLEARABLE})
            UNION ALL BY NAME SELECT id, tx, digest, if(kind = 'erasure', kind, 'erased') AS kind,
                if(kind = 'erasure', '{{"targets":' || (body -> 'targets')::VARCHAR || '}}', '{{}}') AS body
            FROM {old}.log WHERE {CLEARABLE}
        ) ORDER BY id""")
    receipt, head = _seal(db, old, entry, targets, because)
    cleared = set(targets)
    return Redaction((row for row in log_copy.sealed(db) if row[0] in cleared), cleared, receipt, head)


def write_without(db: Connection, old: str, entry: Head, left: Mapping[int, Record], because: str | None) -> Redaction:
    """Fill empty tables from the `old` ones, with some records replaced by what is left of them.

    The part that changes is resolved again in temporary tables, which hide the empty ones until it is done.
    """
    new = db.one("SELECT current_database()")
    rows = db.rows(f"SELECT id, tx, kind, body, digest FROM {old}.log WHERE {among('id', left)}")
    before = [codec.decode(*row[:4]) for row in rows]
    remains = [log_copy.row_of(left[row[0]], codec.encode(left[row[0]]), None, row[4]) for row in rows]
    for table, like in (("changed", "log"), *zip(_CONCLUDED, _CONCLUDED, strict=True)):
        db.execute(f"CREATE TEMP TABLE {table} AS FROM {old}.{like} LIMIT 0")
    db.insert("changed", remains)
    db.execute(f"""
        CREATE TEMP VIEW whole AS FROM {old}.log ANTI JOIN changed USING (id) UNION ALL FROM changed;
        CREATE TEMP VIEW log AS FROM whole""")
    named = (value for record in (*before, *left.values()) for value in values_of(record))
    _name_entities(db, old, {value.key for value in named if value.is_entity})
    _narrow_log(db, old, [record for record in before if isinstance(record, Merge)])
    replay(db)
    _copy_rows(db, old, new)
    db.execute("DROP VIEW whole;" + "".join(f"DROP TABLE temp.{t};" for t in ("log", "changed", "redone", *_CONCLUDED)))
    db.forget()
    owners = {record.source if isinstance(record, Sentence) else record.id for record in before}
    return Redaction([row[:6] for row in remains], owners, *_seal(db, old, entry, sorted(left), because))


def _name_entities(db: Connection, old: str, keys: set[str]) -> None:
    """An entity that an erased record named is now as the first record that still names it wrote it, if any does."""
    db.execute(f"INSERT INTO entities FROM {old}.entities WHERE NOT {among('key', keys)}")
    sides = (f"SELECT min(id) FROM log WHERE {among(side, keys)} GROUP BY {side}" for side in ("subject", "object"))
    named: dict[str, tuple[str, str, int]] = {}
    for record in log_copy.select(db, f"kind = 'merge' OR id IN ({' UNION ALL '.join(sides)})"):
        for value in values_of(record):
            named.setdefault(value.key, (value.key, value.text, record.tx))
    db.insert("entities", (row for key, row in named.items() if key in keys))


def _narrow_log(db: Connection, old: str, erased_merges: list[Merge]) -> None:
    """Leave in `log` the part that must be resolved again, and in `redone` its subjects.

    Those are the subjects of changed claims, and every subject that a merge, link or derivation ties to another.
    What holds of any other subject follows from its own claims alone.
    """
    ties = log_copy.select(db, """kind IN ('merge', 'link', 'supersession') OR contains(body, '"premises":[')""")
    merged = {value.key for merge in (*ties, *erased_merges) if isinstance(merge, Merge) for value in values_of(merge)}
    ids = {record.id for record in ties}
    ids.update(end for link in ties if isinstance(link, Link) for end in (link.later, link.earlier))
    ids.update(premise for claim in ties if isinstance(claim, Claim) for premise in claim.premises)
    db.execute(f"""
        CREATE TEMP TABLE redone AS SELECT DISTINCT subject FROM {old}.log WHERE subject IS NOT NULL AND (
            id IN (SELECT id FROM changed) OR {among("id", ids)} OR {among("object", merged if erased_merges else [])}
        )""")
    db.execute("INSERT INTO redone SELECT DISTINCT subject FROM changed WHERE subject IS NOT NULL")
    db.insert("redone", [(key,) for key in merged])
    db.execute(f"""
        DROP VIEW log;
        CREATE TEMP TABLE log AS
        WITH part AS (FROM whole WHERE kind = 'declaration' OR subject IN (FROM redone) OR {among("id", ids)})
        FROM part UNION ALL FROM whole WHERE kind = 'retraction' AND target IN (SELECT id FROM part) ORDER BY id""")


def _copy_rows(db: Connection, old: str, new: str) -> None:
    kept = "subject NOT IN (FROM redone)"
    db.execute(f"""
        INSERT INTO {new}.log FROM whole ORDER BY id;
        INSERT INTO {new}.entities FROM temp.entities;
        INSERT INTO {new}.versions
        SELECT v.* REPLACE (
            coalesce(s.name, '') AS subject_name, o.name AS value_name, row_number() OVER (ORDER BY tx_from, id) AS id
        )
        FROM (FROM {old}.versions WHERE {kept} UNION ALL FROM temp.versions) v
        LEFT JOIN temp.entities s ON s.key = v.subject LEFT JOIN temp.entities o ON o.key = v.value
        ORDER BY id;
        INSERT INTO {new}.edges SELECT * REPLACE (row_number() OVER (ORDER BY tx_from, id) AS id)
        FROM (FROM {old}.edges WHERE {kept} AND NOT declared UNION ALL FROM temp.edges) ORDER BY id""")


def _seal(db: Connection, old: str, entry: Head, targets: list[int], because: str | None) -> tuple[list[Sealed], Head]:
    """Log the receipt, in a transaction whose `last_id` is still that of the one before."""
    db.execute(f"INSERT INTO transactions FROM {old}.transactions ORDER BY tx")
    db.head, digest = None, remains_digest(db)
    parts = [targets[at : at + _TARGETS_IN_A_RECEIPT] for at in range(0, len(targets), _TARGETS_IN_A_RECEIPT)]
    receipts = [
        Erasure(id=id, tx=entry.tx, targets=tuple(part), because=because, remains=digest)
        for id, part in enumerate(parts, entry.last_id + 1)
    ]
    logged = log_copy.append(db, entry._replace(last_id=receipts[-1].id), receipts)
    return list(logged.sealed()), logged.head
