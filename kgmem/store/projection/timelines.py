"""Every subject's versions in memory, for a process that looks up one entity after another.

Any statement costs DuckDB ten times what it costs to decode a few rows. So once a process has made some dozens of
look-ups, all versions are read out, as one text for each subject. A subject that is written later is asked of DuckDB.
"""

import json
import threading
import weakref

from kgmem.core.periods import FOREVER
from kgmem.store.projection import log_copy, versions
from kgmem.store.projection.connection import Connection
from kgmem.store.projection.versions import Held

# They are read out after this many look-ups, and one more for each so many records of the log.
_LOOK_UPS, _RECORDS = 24, 25_000
_MOST_RECORDS = 3_000_000
_RECORDS_AT_ONCE = 125_000
_LOOK_UPS_AFTER_A_WRITE = 8
_LONGEST_TEXT = 20_000  # characters; past that DuckDB is the quicker
_MOST_WRITTEN = 0.2  # the share of the subjects that may be written before the texts are given up
_decode = json.JSONDecoder().raw_decode

# A subject's text has a line for each slot: the predicate in hex, a tab, and the slot as JSON.
_TEXTS = f"""
    SELECT subject, string_agg(chr(10) || hex(predicate) || chr(9) || slot, '') || chr(10) FROM (
        SELECT subject, predicate, concat('[', json_array(predicate, any_value(subject_name)), ',', string_agg(
            json_array(
                value, value_name, disputed::INT, valid_from, nullif(valid_to, {FOREVER}), happened_to, claim,
                precision, confidence, id, tx_from, nullif(tx_to, {FOREVER})
            )::VARCHAR
        ), ']') AS slot
        FROM versions WHERE hash(subject) % {{parts}} = {{part}} GROUP BY subject, predicate
    ) GROUP BY subject"""


class _Texts:
    """The versions as they stood at one transaction. It never changes, so a process's connections share one."""

    def __init__(self, db: Connection) -> None:
        head = log_copy.head(db)
        parts = head.last_id // _RECORDS_AT_ONCE + 1
        self.head, self.tx = head, head.tx
        self.by_subject: dict[str, str] = {}
        for part in range(parts):
            self.by_subject.update(db.rows(_TEXTS.format(parts=parts, part=part)))

    def believed(self, tx: int, subject: str, predicate: str | None) -> list[Held] | None:
        text = self.by_subject.get(subject, "\n")
        if predicate is None:
            lines = text.split("\n")[1:-1]
        else:
            start = text.find(f"\n{predicate.encode().hex().upper()}\t") + 1
            lines = [text[start : text.index("\n", start)]] if start else []
        if sum(map(len, lines)) > _LONGEST_TEXT:
            return None
        found = []
        for line in lines:
            (name, who), *rows = _decode(line, line.index("\t") + 1)[0]
            for value, value_name, disputed, start, end, *middle, tx_from, tx_to in rows:
                if tx_from <= tx and (tx_to is None or tx_to > tx):
                    cells = subject, name, value, who, value_name, disputed == 1, start, FOREVER if end is None else end
                    found.append(Held._make((*cells, *middle, tx_from, tx_to or FOREVER)))
        return found


class _Kept:
    def __init__(self) -> None:
        self.texts: _Texts | None = None
        self.written: set[str] = set()  # the subjects whose versions have changed since, as far as `tx`
        self.tx = -1
        self.misses = 0
        self.missed_at = -1


_shared: "weakref.WeakValueDictionary[tuple[int, str, int], _Texts]" = weakref.WeakValueDictionary()
_reading_out = threading.Lock()


def timeline(db: Connection, tx: int, subject: str, predicate: str | None) -> list[Held]:
    """The versions of a subject that were believed at a transaction."""
    found = remembered(db, tx, subject, predicate)
    return versions.timeline(db, tx, subject, predicate) if found is None else found


def remembered(db: Connection, tx: int, subject: str, predicate: str | None) -> list[Held] | None:
    """The same, or None if DuckDB has to be asked."""
    kept = db.kept(_Kept)
    if not kept.texts or tx > kept.tx:
        _catch_up(db, kept)
    if kept.texts and (tx <= kept.texts.tx or (tx <= kept.tx and subject not in kept.written)):
        return kept.texts.believed(tx, subject, predicate)
    return None


def _catch_up(db: Connection, kept: _Kept) -> None:
    head = log_copy.head(db)
    if head != db.tip.head or head.last_id > _MOST_RECORDS:  # The first is a write that may yet be rolled back.
        return
    if kept.texts and kept.missed_at != head.tx:
        kept.misses, kept.missed_at = 0, head.tx
    kept.misses += 1
    key = id(db.log), db.tip.origin, head.generation
    if not kept.texts:
        texts = _shared.get(key)
        if texts and texts.tx <= head.tx and log_copy.transaction(db, texts.tx) == texts.head:
            kept.texts, kept.tx, kept.written, kept.misses = texts, texts.tx, set(), 0
        elif kept.misses > _LOOK_UPS + head.last_id // _RECORDS and not _reading_out.locked():
            with _reading_out:
                kept.texts = _shared[key] = _Texts(db)
            kept.tx, kept.written, kept.misses = head.tx, set(), 0
    elif kept.misses > _LOOK_UPS_AFTER_A_WRITE:
        most = int(len(kept.texts.by_subject) * _MOST_WRITTEN)
        since = f"tx_from > {kept.tx} OR (tx_to > {kept.tx} AND tx_to < {FOREVER})"
        written = db.rows(f"SELECT DISTINCT subject FROM versions WHERE {since} LIMIT {most + 1}")
        kept.written.update(subject for (subject,) in written)
        kept.tx, kept.misses = head.tx, 0
        if len(kept.written) > most:
            _shared.pop(key, None)
            kept.texts = None
