"""Choosing and counting memories on both clocks.

A memory is a message, the claim that stands for a version, or a repeat of it that somebody asked to have remembered.
"""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Literal, NamedTuple

import numpy as np

from kgmem.core.periods import FOREVER, Clocks
from kgmem.core.records import KINDS, NO_DETAILS, Claim, Decay, Slot, Supersession
from kgmem.core.values import ERASED
from kgmem.store.log import codec
from kgmem.store.projection import log_copy, supersessions
from kgmem.store.projection.catalog import Catalog, catalog_at
from kgmem.store.projection.connection import Connection, among, by_subject, literal, of_slots
from kgmem.store.projection.filings import Ids, Test, filings, ids_of, merged
from kgmem.store.projection.versions import believed, covering

Status = Literal["current", "planned", "superseded", "retracted"]
Files = tuple[tuple[str, str], ...]

CLAIM_KINDS = frozenset(KINDS) - {"message"}
CURRENT: tuple[Status, ...] = ("current",)
_IMPORTANCE = f"coalesce(weight.value::DOUBLE, {NO_DETAILS.importance})"
_RECORDS_PER_MEMORY = 20
_SPARE, _WIDENING = 100, 8
_SAID = "(body ->> 'said')::BIGINT"


@dataclass(frozen=True, slots=True)
class Selection:
    """A memory must pass every filter that is set."""

    kinds: Collection[str] = CLAIM_KINDS
    statuses: Collection[Status] = ("current", "planned")
    categories: Collection[str] | None = None  # in lower case
    tags: Collection[str] | None = None  # in lower case
    entities: Collection[str] | None = None  # keys
    agents: Collection[str] | None = None
    sessions: Collection[str] | None = None
    origins: Collection[str] | None = None
    source: str | None = None
    ids: Collection[int] | None = None
    loose: bool = False  # of messages, only those that are in no session and gave no fact
    notes: bool = False  # only facts with text only
    asked: bool = False  # only what was given a durability, as all is that somebody asked to have remembered
    metadata: Test | None = None  # of its JSON
    by_importance: bool = False  # with a filter by filing; otherwise, and among equals, the newest comes first


class Chosen(NamedTuple):
    id: int
    status: Status


def choose(db: Connection, clocks: Clocks, selection: Selection, limit: int, offset: int = 0) -> list[Chosen]:
    """The filters by filing give candidates, and only as many of those are looked at as fill the page."""
    candidates = _candidates(db, clocks.tx, selection)
    if candidates is None:
        return _newest(db, clocks, selection, limit, offset)
    ordered = _by_importance(db, clocks.tx, candidates) if selection.by_importance else candidates[::-1]
    size, chosen = 2 * (limit + offset) + _SPARE, list[Chosen]()
    while len(ordered) and len(chosen) < limit + offset:
        window = ordered[:size].tolist()
        # Whether a repeat stands in for its fact depends on which others of that fact pass.
        rivals = _repeating(db, clocks.tx, candidates, window)
        passing = [*window, *rivals]
        filters = f"id BETWEEN {min(passing)} AND {max(passing)} AND {among('id', passing)}"
        sql = _memories(db, clocks, selection, filters, repeats=bool(rivals))
        statuses: dict[int, Status] = dict(db.rows(f"SELECT id, status FROM ({sql})"))
        chosen += (Chosen(id, statuses[id]) for id in window if id in statuses)
        ordered, size = ordered[size:], size * _WIDENING
    return chosen[offset : offset + limit]


def _newest(db: Connection, clocks: Clocks, selection: Selection, limit: int, offset: int) -> list[Chosen]:
    def page(after: int) -> list[Chosen]:
        sql = f"SELECT id, status FROM ({_memories(db, clocks, selection)}) WHERE id > {after:d} ORDER BY id DESC"
        return list(map(Chosen._make, db.rows(f"{sql} LIMIT {limit:d} OFFSET {offset:d}")))

    # The end of the log nearly always holds the page, and the rest need not be read.
    recent = log_copy.head(db).last_id - _RECORDS_PER_MEMORY * (limit + offset) - log_copy.PAGE
    if recent > 0 and selection.entities is None and len(chosen := page(recent)) == limit:
        return chosen
    return page(0)


def counts(db: Connection, clocks: Clocks) -> list[tuple[str, Status, str | None, int]]:
    """How many memories there are of each kind, status and category."""
    declarations = catalog_at(db, clocks.tx).declarations
    everything = _memories(db, clocks, Selection(KINDS, ("current", "planned", "superseded")))
    rows = db.rows(f"""
        SELECT kind, status, predicate, filed.value, count(*)
        FROM ({everything}) LEFT JOIN ({_detail("category", clocks.tx)}) filed USING (id) GROUP BY ALL""")
    return [
        (kind, status, own or (declarations[predicate].category if predicate in declarations else None), count)
        for kind, status, predicate, own, count in rows
    ]


def totals(db: Connection, clocks: Clocks) -> dict[str, int]:
    """The counts that are not of memories."""
    tx, aliases = clocks.tx, [merge.alias.key for merge in catalog_at(db, clocks.tx).merges.values()]
    heard = f"SELECT id FROM log WHERE kind IN ('claim', 'source') AND {_SAID} <= {clocks.valid:d}"
    said = "true" if clocks.valid >= clocks.recorded else f"id IN ({heard})"
    queries = {
        "retracted": f"SELECT count(*) FROM log WHERE kind = 'claim' AND id IN ({_retracted(tx)})",
        "sessions": f"SELECT count(DISTINCT value) FROM ({_detail('session', tx)}) WHERE {said}",
        "entities": f"SELECT count(*) FROM entities WHERE tx <= {tx:d} AND NOT {among('key', aliases)}",
        "profiles": f"SELECT count(DISTINCT subject) FROM versions WHERE {believed(tx)} AND {covering(clocks.valid)}"
        " AND subject[1] = '@'",
        "relations": f"SELECT count(DISTINCT (later, relation, earlier)) FROM edges WHERE {believed(tx)}",
    }
    return {name: int(db.one(sql)) for name, sql in queries.items()}


def span(db: Connection, tx: int) -> tuple[int | None, int | None]:
    """The first and the last time at which a version begins."""
    sql = f"SELECT min(valid_from), max(valid_from) FROM versions WHERE {believed(tx)} AND abs(valid_from) < {FOREVER}"
    first, last = db.rows(sql)[0]
    return first, last


def files(db: Connection, tx: int) -> dict[int, Files]:
    """The files that claims and messages are tied to."""
    rows = db.rows(f"SELECT id, value FROM ({_detail('files', tx)}) WHERE value != '[]'")
    return {id: tuple(map(tuple, json.loads(listed))) for id, listed in rows}


def pinned(db: Connection, tx: int) -> list[int]:
    return list(filings(db).having(db, tx, "core", "true".__eq__).tolist())


def has_words(db: Connection) -> bool:
    """Whether there is a message or a fact with text only, and not just triples."""
    return bool(db.one("SELECT true FROM log WHERE kind = 'source' OR predicate = '' LIMIT 1"))


def speakers(db: Connection, tx: int, most: int) -> list[str]:
    """Those who said most, other than an assistant."""
    said = f"SELECT body FROM log WHERE kind = 'source' AND tx <= {tx:d} ORDER BY id DESC LIMIT {log_copy.PAGE}"
    rows = db.rows(f"""
        SELECT body ->> '$.details.speaker' AS speaker FROM ({said})
        WHERE coalesce(body ->> 'role', 'user') = 'user' AND speaker IS NOT NULL
        GROUP BY ALL ORDER BY count(*) DESC, speaker LIMIT {most:d}""")
    return [speaker for (speaker,) in rows]


def temporary(db: Connection, clocks: Clocks) -> dict[str, Any]:
    """The `id` and `importance` of the memories that can fade, as arrays."""
    return db.arrays(f"""
        SELECT id, {_IMPORTANCE} AS importance
        FROM ({_memories(db, clocks, Selection(KINDS))})
        LEFT JOIN ({_detail("durability", clocks.tx)}) lasting USING (id)
        LEFT JOIN ({_detail("importance", clocks.tx)}) weight USING (id)
        WHERE coalesce(lasting.value = 'temporary', kind = 'message') ORDER BY id DESC""")


def decays(db: Connection, tx: int) -> list[Decay]:
    return [record for record in filings(db).changes(db, tx) if isinstance(record, Decay)]


def filed_apart(db: Connection, subjects: Collection[str]) -> dict[int, Claim]:
    """The claims about some subjects that were logged with a durability or a pin of their own."""
    sql = by_subject("log", "id, tx, kind, body", subjects, f"{_holds('durability')} OR {_holds('core')}")
    return {claim.id: claim for row in db.rows(sql) if isinstance(claim := codec.decode(*row), Claim)}


def supports(db: Connection, slot: Slot) -> list[tuple[int, int]]:
    """The pairs of a slot's claims of which one repeats the other."""
    condition = f"predicate = {literal(slot.predicate)} AND relation = 'SUPPORT' AND tx_to = {FOREVER}"
    return db.rows(by_subject("edges", "later, earlier", [slot.subject], condition))


def replacements(db: Connection, tx: int, ids: Collection[int]) -> list[Claim]:
    """The claims that correct or overwrite some others."""
    updating = f"SELECT later FROM edges WHERE relation = 'UPDATE' AND {among('earlier', ids)} AND tx_from <= {tx:d}"
    found = log_copy.records(db, (id for (id,) in db.rows(updating))).values()
    return [claim for claim in found if isinstance(claim, Claim) and claim.replaces]


def _memories(
    db: Connection, clocks: Clocks, selection: Selection, filters: str | None = None, repeats: bool = True
) -> str:
    """A query for the id, kind, status and predicate of a selection's memories.

    `filters` is a condition on ids. Where none of those has a repeat, a far simpler query does.
    """
    catalog = catalog_at(db, clocks.tx)
    parts = [_claims(catalog, clocks, selection, filters, repeats)] if CLAIM_KINDS & set(selection.kinds) else []
    if "message" in selection.kinds or not parts:
        parts.append(_messages(catalog, clocks, selection, filters))
    whole = " UNION ALL ".join(f"({part})" for part in parts)
    if ended := _ended(db, clocks):
        has_ended = f"kind IN ('event', 'message') AND {among('id', ended)}"
        whole = f"SELECT * REPLACE (if({has_ended}, 'superseded', status) AS status) FROM ({whole})"
    wanted = f"{among('kind', selection.kinds)} AND {among('status', selection.statuses)}"
    return f"SELECT * FROM ({whole}) WHERE {wanted}"


def _ended(db: Connection, clocks: Clocks) -> set[int]:
    """What has expired or was superseded. For a fact the versions say so, but not for an event or a message."""
    expired = filings(db).having(db, clocks.tx, "expires", lambda instant: int(instant) <= clocks.valid)
    named = [id for own in filings(db).changes(db, clocks.tx) if isinstance(own, Supersession) for id in own.ends]
    ended = (
        {id for id, own in supersessions.ending(db, named, clocks.tx).items() if own.at <= clocks.valid}
        if named
        else set()
    )
    cut = f"SELECT target FROM log WHERE kind = 'sentence' AND {among('id', ended)}"
    whole = f"""SELECT target FROM log WHERE kind = 'sentence' AND target IN ({cut})
        GROUP BY target HAVING bool_and({among("id", ended)})"""
    return {*expired.tolist(), *ended, *(id for (id,) in (db.rows(whole) if ended else ()))}


def _claims(catalog: Catalog, clocks: Clocks, selection: Selection, filters: str | None, repeats: bool) -> str:
    tx, valid = clocks.tx, clocks.valid
    shown = f"{believed(tx)} AND value[1] != '{ERASED}' AND subject[1] != '{ERASED}'"
    if selection.entities is not None:
        roots = {catalog.root(key) for key in selection.entities}
        shown += f" AND ({among('subject', roots)} OR {among('value', roots)})"
    if valid < clocks.recorded:
        # What is still to come is known from when it was said.
        coming = f"SELECT claim AS id FROM versions WHERE {believed(tx)} AND valid_from > {valid:d}"
        coming = coming if repeats else f"FROM ({coming}) WHERE {filters}"
        shown += f" AND (valid_from <= {valid:d} OR claim IN (SELECT id FROM log WHERE id IN ({coming})"
        shown += f" AND {_SAID} <= {valid:d}))"
    if repeats:
        cited = _cited(catalog, clocks, f"SELECT * FROM versions WHERE {shown}", filters)
    else:
        cited = f"FROM (SELECT * REPLACE (claim AS id) FROM versions WHERE {shown}) WHERE {filters}"
    # A summary or insight is known by its DERIVE edges, which spares reading every claim.
    derived = f"SELECT later AS id FROM edges WHERE relation = 'DERIVE' AND tx_from <= {tx:d}"
    derived = f"FROM ({derived}) WHERE {filters or 'true'}"
    return f"""
        SELECT id, coalesce(named, CASE WHEN happened THEN 'event' ELSE 'fact' END) AS kind, status, predicate FROM (
            SELECT id, predicate, bool_or(happened_to IS NOT NULL) AS happened,
                   CASE WHEN bool_or({covering(valid)}) THEN 'current'
                        WHEN bool_or(valid_from > {valid:d}) THEN 'planned' ELSE 'superseded' END AS status
            FROM ({cited}) GROUP BY id, predicate
        ) LEFT JOIN (
            SELECT id, body ->> '$.details.kind' AS named FROM (SELECT id, body FROM log WHERE id IN ({derived}))
        ) USING (id)"""


def _cited(catalog: Catalog, clocks: Clocks, versions: str, filters: str | None) -> str:
    """Versions, each under the `id` of its own claim or of a repeat.

    Where the filters pass a repeat and not the claim that it repeats, the latest repeat stands in.
    """
    aliases = [merge.alias.key for merge in catalog.merges.values()]
    pairs = ", ".join(f"({literal(key)}, {literal(catalog.root(key))})" for key in aliases) or "('', '')"
    supported = f"SELECT unnest([later, earlier]) FROM edges WHERE relation = 'SUPPORT' AND {believed(clocks.tx)}"
    columns = "predicate, happened_to, valid_from, valid_to"
    return f"""
        WITH shown AS NOT MATERIALIZED ({versions}),
        roots(key, root) AS (VALUES {pairs}),
        passing AS MATERIALIZED (SELECT id FROM log WHERE kind = 'claim' AND {filters or "false"}),
        standing AS NOT MATERIALIZED (SELECT * FROM shown {"WHERE claim IN (FROM passing)" if filters else ""}),
        supporting AS MATERIALIZED (
            SELECT id, subject, predicate, object, body FROM log
            WHERE id IN ({supported}) AND {"id IN (FROM passing)" if filters else _holds("durability")}),
        repeats AS (
            SELECT supporting.id AS repeat, coalesce(s.root, subject) AS subject, predicate,
                   coalesce(o.root, object, body ->> 'value') AS value, {_holds("durability")} AS asked,
                   coalesce((body ->> '$.when.period[0]')::BIGINT, {-FOREVER}) AS start
            FROM supporting LEFT JOIN roots s ON s.key = subject LEFT JOIN roots o ON o.key = object
            WHERE {_SAID} <= {clocks.valid:d}),
        placed AS (
            SELECT repeat, asked, shown.* FROM repeats JOIN shown USING (subject, predicate, value)
            WHERE coalesce(happened_to, valid_to) > start
            QUALIFY row_number() OVER (PARTITION BY repeat ORDER BY valid_from) = 1)
        SELECT claim AS id, {columns} FROM standing
        UNION ALL
        SELECT repeat, {columns} FROM placed
        QUALIFY asked OR (repeat = max(repeat) OVER (PARTITION BY id) AND NOT bool_or(asked) OVER (PARTITION BY id)
                          AND id NOT IN (SELECT id FROM standing WHERE claim IN (SELECT claim FROM placed)))"""


def _messages(catalog: Catalog, clocks: Clocks, selection: Selection, filters: str | None) -> str:
    tx = clocks.tx
    conditions = [f"kind = 'source' AND tx <= {tx:d}", "id IN (SELECT target FROM log WHERE kind = 'sentence')"]
    stating = "SELECT target FROM log WHERE kind = 'sentence' AND id IN (SELECT target FROM log WHERE {})".format
    if clocks.valid < clocks.recorded:
        conditions.append(f"{_SAID} <= {clocks.valid:d}")
    if selection.entities is not None:
        keys = {alias for key in selection.entities for alias in catalog.group(key)}
        naming = f"({among('subject', keys)} OR {among('object', keys)}) AND tx <= {tx:d}"
        conditions.append(f"id IN ({stating(naming)})")
    if selection.loose:
        conditions.append(f"NOT {_holds('session')} AND id NOT IN ({stating(f'subject IS NOT NULL AND tx <= {tx}')})")
    where = " AND ".join([*conditions, filters or "true"])
    return f"SELECT id, 'message' AS kind, 'current' AS status, predicate FROM log WHERE {where}"


def _candidates(db: Connection, tx: int, selection: Selection) -> Ids | None:
    """In order, the ids that pass the filters by filing, or None if there are none. Categories and tags ignore case."""
    filed, tests = filings(db), _tests(selection)
    filed.read(db, *tests, "expires", *["importance"] * selection.by_importance)
    sets = [filed.having(db, tx, name, test) for name, test in tests.items() if name not in ("category", "origin")]
    if (categories := selection.categories) is not None:
        declarations = catalog_at(db, tx).declarations
        declared = [name for name, own in declarations.items() if (own.category or "").lower() in categories]
        inherited = np.setdiff1d(_where(db, tx, among("predicate", declared)), filed.having(db, tx, "category"), True)
        sets.append(merged([filed.having(db, tx, "category", tests["category"]), inherited]))
    if (origins := selection.origins) is not None and NO_DETAILS.origin in origins:
        # A default is not stored, so it is found by leaving out all else.
        others = filed.having(db, tx, "origin", lambda origin: origin not in origins)
        sets.append(np.setdiff1d(_where(db, tx, "kind IN ('claim', 'source')"), others, True))
    elif origins is not None:
        sets.append(filed.having(db, tx, "origin", tests["origin"]))
    if selection.source is not None:
        sets.append(_where(db, tx, f"source = {literal(selection.source)}"))
    if selection.notes:
        sets.append(_where(db, tx, "predicate = ''"))
    if selection.ids is not None:
        sets.append(ids_of(selection.ids))
    return reduce(partial(np.intersect1d, assume_unique=True), sets) if sets else None


def _tests(selection: Selection) -> dict[str, Test]:
    def within(names: Collection[str] | None, spelling: Callable[[str], str] = str) -> Test | None:
        return None if names is None else lambda value: spelling(value) in names

    tests = {
        "category": within(selection.categories, str.lower),
        "tags": within(selection.tags, str.lower),
        "agent": within(selection.agents),
        "session": within(selection.sessions),
        "origin": within(selection.origins),
        "durability": bool if selection.asked else None,
        "metadata": selection.metadata,
    }
    return {name: test for name, test in tests.items() if test}


def _where(db: Connection, tx: int, condition: str) -> Ids:
    ids: Ids = db.arrays(f"SELECT id FROM log WHERE {condition} AND tx <= {tx:d}")["id"]
    return np.sort(ids, kind="stable")  # They are all but in order already.


def _by_importance(db: Connection, tx: int, ids: Ids) -> Ids:
    weights = np.full(len(ids), NO_DETAILS.importance)
    for importance, own in filings(db).grouped(db, tx, "importance") if len(ids) else ():
        places = np.minimum(np.searchsorted(ids, own), len(ids) - 1)
        weights[places[ids[places] == own]] = float(importance)
    return ids[np.argsort(weights, kind="stable")][::-1]


def _repeating(db: Connection, tx: int, candidates: Ids, window: list[int]) -> list[int]:
    """The candidates that repeat or are repeated in a slot in which one of the window does."""
    ends = db.arrays(f"SELECT later, earlier FROM edges WHERE relation = 'SUPPORT' AND {believed(tx)}")
    touched = np.isin(ends["later"], window) | np.isin(ends["earlier"], window)
    if not touched.any():
        return []
    slots = db.rows(
        f"SELECT DISTINCT subject, predicate FROM edges WHERE {among('later', ends['later'][touched].tolist())}"
    )
    pairs = of_slots("edges", "later, earlier", slots, f"relation = 'SUPPORT' AND {believed(tx)}")
    found = db.arrays(f"SELECT DISTINCT unnest([later, earlier]) AS id FROM ({pairs})")["id"]
    return list(found[np.isin(found, candidates)].tolist())


def _detail(name: str, tx: int) -> str:
    """A query for the id and `value` of the records that have one of the `Details`, as their last mark left it."""
    return f"""
        SELECT CASE WHEN kind = 'mark' THEN target ELSE log.id END AS id,
               arg_max_null(CASE WHEN kind = 'mark' THEN body ->> '$.changes.{name}'
                                 ELSE body ->> '$.details.{name}' END, log.id) AS value
        FROM log WHERE kind IN ('claim', 'source', 'mark') AND tx <= {tx:d} AND {_holds(name)} GROUP BY 1"""


def _holds(name: str) -> str:
    """Whether a body has a field, without parsing it. Text cannot pose as one, since its quotes are escaped."""
    return f"""contains(body, '"{name}":')"""


def _retracted(tx: int) -> str:
    return f"SELECT target FROM log WHERE kind = 'retraction' AND tx <= {tx:d}"
