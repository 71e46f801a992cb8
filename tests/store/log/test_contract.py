"""What every `Log` promises. Each test runs on a folder, in memory and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kgmem import StoreError
from kgmem.store.log import chain
from kgmem.store.log.protocol import NO_HEAD, Redaction, Tip
from kgmem.store.stores import open_store


@pytest.fixture
def store(location):
    with closing(open_store(location)) as opened:
        yield opened


@pytest.fixture
def log(store):
    with closing(store.log("notes")) as opened:
        yield opened


def following(last, *bodies, **changes):
    """The records and head of the next transaction."""
    records = [
        (id, last.tx + 1, "claim", body, "salt", chain.digest_of("salt", "claim", body))
        for id, body in enumerate(bodies, last.last_id + 1)
    ]
    head = last._replace(tx=last.tx + 1, recorded=last.tx, clock=1, last_id=records[-1][0], **changes)
    return records, chain.linked(last, head, (record[5] for record in records))


def write(log, *bodies):
    with log.locked(10) as tip:
        records, head = following(tip.head, *bodies)
        log.append(records, [head], tip.head)
    return head


def erase(log, id):
    with log.locked(10) as tip:
        (record,) = log.records(id - 1, id)
        receipt, head = following(tip.head, "receipt", generation=tip.head.generation + 1)
        log.redact(Redaction([(*record[:2], "erased", "{}", None, record[5])], {id}, receipt, head))
    return head


def bodies(log):
    return [record[3] for _, page in chain.read(log, NO_HEAD, log.tip().head) for record in page]


def vectors(log, model, keys=None):
    return sorted(vector for page in log.vectors(model, keys) for vector in page)


def test_reading_an_absent_log_creates_nothing(store, log):
    assert log.tip() == Tip() and log.heads(-1, 9) == log.records(0, 9) == vectors(log, "m") == []
    assert store.collections() == [] and not log.is_locked()


def test_bodies_come_back_byte_for_byte_and_in_order(store, log):
    odd = ['{"b": 1,   "a": 1.0}', "tab\tline\nback\\slash \\N \\. '%s %", "田中 🙂", *map(str, range(50))]
    first, second = write(log, *odd[:3]), write(log, *odd[3:])
    assert bodies(log) == odd and log.tip() == Tip(second, first.hash)
    assert log.heads(-1, 1) == [first, second] and log.heads(0, 5) == [second]
    assert [record[0] for record in log.records(2, 4)] == [3, 4]
    assert bodies(store.log("notes")) == odd and bodies(store.log("Notes")) == []
    assert [listed.name for listed in store.collections()] == ["notes"] and log.size() > 0


@pytest.mark.parametrize("stale", [0, 1])
def test_an_append_after_the_head_has_moved_is_refused(log, stale):
    heads = [NO_HEAD, write(log, "first"), write(log, "second")]
    records, head = following(heads[stale], "late")
    with pytest.raises(StoreError, match="nothing was written"), log.locked(10):
        log.append(records, [head], heads[stale])
    assert bodies(log) == ["first", "second"]


@pytest.mark.parametrize("before", [[], ["first"]])
def test_an_append_that_fails_half_way_leaves_nothing(log, before):
    for body in before:
        write(log, body)

    def failing(records):
        yield from records
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), log.locked(10) as tip:
        records, head = following(tip.head, *map(str, range(50)))
        log.append(failing(records), [head], tip.head)
    write(log, "next")
    assert bodies(log) == [*before, "next"]


def test_the_lock_keeps_out_writers_of_that_collection_alone(store, log):
    write(log, "first")

    def hasty(other):
        with other.locked(0.05):
            return True

    with ThreadPoolExecutor() as pool:
        with log.locked(10):
            for other in (log, store.log("notes")):
                with pytest.raises(StoreError, match="is locked"):
                    pool.submit(hasty, other).result()
                assert pool.submit(bodies, other).result() == ["first"] and pool.submit(other.is_locked).result()
            assert pool.submit(hasty, store.log("other")).result()
        assert pool.submit(hasty, log).result()


def test_writers_at_once_lose_and_double_nothing(store, log):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: write(store.log("notes") if number % 2 else log, str(number)), range(40)))
    assert sorted(map(int, bodies(log))) == list(range(40))


def test_a_redaction_takes_body_salt_and_vector_and_keeps_the_chain(log):
    write(log, "kept", "secret")
    log.add_vectors("m", [(-5, 1, b"one"), (6, 2, b"two")], before := log.tip())
    head = erase(log, 2)
    assert bodies(log) == ["kept", "{}", "receipt"] and log.records(1, 2)[0][4] is None
    log.add_vectors("m", [(6, 2, b"two")], before)
    assert vectors(log, "m") == [(-5, 1, b"one")] and log.tip() == Tip(head, before.origin, "m", 1)


def test_a_vector_is_kept_once_and_only_the_adopted_model_stays(log):
    write(log, "first")
    for model in ("old", "new", "old"):
        log.add_vectors(model, [(1, 1, model.encode()), (2, 1, b"\0\xff")], log.tip())
    assert log.tip()[2:] == ("old", 4) and vectors(log, "new", [1, 3]) == [(1, 1, b"new")]
    log.adopt("new")
    assert log.tip()[2:] == ("new", 2) and vectors(log, "old") == []


def test_a_log_can_be_replaced_or_dropped(store, log):
    write(log, "first"), write(log, "second"), write(other := store.log("other"), "stays")
    log.add_vectors("m", [(1, 1, b"one")], log.tip())
    with log.locked(10) as tip:
        records, head = following(NO_HEAD, "another")
        log.append(records, [head], tip.head, anew=True)
    assert bodies(log) == ["another"] and log.tip() == Tip(head, head.hash)
    log.drop(10)
    assert log.tip() == Tip() and [listed.name for listed in store.collections()] == ["other"]
    write(log, "again")
    assert (bodies(log), bodies(other)) == (["again"], ["stays"])


def test_a_transaction_of_a_newer_resolver_is_refused(log):
    records, head = following(write(log, "first"), "second", resolver=99)
    with log.locked(10) as tip:
        log.append(records, [head], tip.head)
    with pytest.raises(StoreError, match=r"version 99 of the rule.*Upgrade"):
        bodies(log)
