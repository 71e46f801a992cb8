"""Finding the supersessions that ended some memories."""

from collections.abc import Iterable

from kgmem.core.periods import FOREVER
from kgmem.core.records import Claim, Retraction, Supersession
from kgmem.store.projection import log_copy
from kgmem.store.projection.connection import Connection


class _Endings:
    """Every supersession as far as `last_id`, by the claims and sentences that it ends, and by what told of it."""

    def __init__(self) -> None:
        self.last_id = 0
        self.by_ended: dict[int, list[Supersession]] = {}
        self.by_teller: dict[int | None, list[Supersession]] = {}


def logged(db: Connection, ids: Iterable[int], tx: int = FOREVER) -> list[tuple[int, Supersession]]:
    """Each supersession of any of some claims and sentences, retracted or not, after the id that it ends."""
    by_ended = _caught_up(db).by_ended if (wanted := list(ids)) else {}
    return [(id, own) for id in wanted for own in by_ended.get(id, ()) if own.tx <= tx] if by_ended else []


def told_by(db: Connection, id: int) -> list[Supersession]:
    """The supersessions, retracted or not, that rest on a claim's word."""
    return _caught_up(db).by_teller.get(id, [])


def ending(db: Connection, ids: Iterable[int], tx: int = FOREVER) -> dict[int, Supersession]:
    """For those of some claims and sentences that a supersession in force has ended, the one that did so soonest."""
    found = logged(db, ids, tx)
    undone = log_copy.retracted(db, (own.id for _, own in found), tx)
    return {id: own for id, own in sorted(found, key=lambda pair: -pair[1].at) if own.id not in undone}


def carried_out_by(db: Connection, supersession: int) -> list[Claim | Retraction]:
    """The denials and retractions that were logged for a supersession."""
    found = log_copy.select(db, f"""id > {supersession:d} AND contains(body, '"supersession":{supersession:d}')""")
    return [own for own in found if isinstance(own, Claim | Retraction) and own.supersession == supersession]


def _caught_up(db: Connection) -> _Endings:
    endings, last_id = db.kept(_Endings), log_copy.head(db).last_id
    if endings.last_id < last_id:
        for record in log_copy.select(db, f"id > {endings.last_id} AND kind = 'supersession'"):
            assert isinstance(record, Supersession)
            endings.by_teller.setdefault(record.by, []).append(record)
            for id in record.ends:
                endings.by_ended.setdefault(id, []).append(record)
        endings.last_id = last_id
    return endings
