"""A collection behaves alike in every kind of store."""

import pickle
import random
from contextlib import suppress

import pytest

from kgmem import Entity, KgmemError, Memory, NotFoundError
from kgmem.store.projection import follower
from tests.faults.children import note, notes
from tests.store.inspection import dump, problems
from tests.writes.test_forgetting import random_write


@pytest.fixture
def memory(location, embedder):
    with Memory(location, embedder=embedder) as opened:
        yield opened


def test_what_one_handle_writes_another_reads_at_once(memory):
    chance, ids = random.Random(4), []
    with memory.collection("default") as other:
        for step in range(120):
            writer = chance.choice([memory, memory, memory, other])
            with suppress(KgmemError):
                ids.append(random_write(writer, chance, ids))
            if step % 9 == 0:
                assert other.query("audit").rows == memory.query("audit").rows
        assert len(ids) > 50 and problems(memory) == problems(other) == []


def test_a_write_that_fails_takes_no_earlier_one_with_it(memory):
    note(memory, "first")
    with pytest.raises(ZeroDivisionError), memory.transaction() as tx:
        tx.assert_("Ana", "holds", "never")
        tx._draft.commit()
        raise ZeroDivisionError
    note(memory, "second")
    assert notes(memory) == ["first", "second"] and problems(memory) == []


def test_collections_of_one_store_are_apart_and_outlive_their_handles(memory):
    with memory.collection("ana") as ana, memory.collection("bob") as bob:
        ana.ingest("I live in Lisbon."), bob.ingest("I live in Quito.")
    assert [row["name"] for row in memory.collections()] == ["ana", "bob"] and not memory.exists
    with memory.collection("ana") as ana:
        assert "Lisbon" in (context := ana.recall("Where do I live?").context) and "Quito" not in context
        assert ana.collection == pickle.loads(pickle.dumps(ana.collection)) == "ana" and ana.stats().size > 0


def test_an_erasure_reaches_a_handle_that_is_open(memory):
    memory.store("Quenby keeps a xylophone.", source="diary"), note(memory, "kept")
    with memory.collection("default") as other:
        assert "xylophone" in other.search("xylophone")[0].text
        memory.erase(source="diary")
        assert "xylophone" not in dump(other) + repr(other.search("xylophone")) and notes(other) == ["kept"]
        other.clear()
        assert notes(memory) == [] and problems(memory) == []


def test_a_dropped_collection_is_gone_for_every_handle_and_its_name_is_free(memory):
    memory.store("Quenby keeps a xylophone."), note(memory, "first")
    with memory.collection("default") as other, memory.collection("stays") as stays:
        note(stays, "kept")
        assert notes(other) == ["first"]
        memory.drop()
        assert not other.exists and notes(other) == other.search("xylophone") == []
        assert [row["name"] for row in memory.collections()] == ["stays"] and notes(stays) == ["kept"]
        memory.sweep()
        assert not [*memory.path.glob("default.cache/*/*"), *memory.path.glob("default.[ls]*")]
        with pytest.raises(NotFoundError, match="no collection 'default'"):
            memory.drop()
        note(other, "again")
        assert notes(memory) == ["again"] and problems(memory) == []


def test_an_export_becomes_the_whole_log_of_an_empty_collection(memory, tmp_path):
    note(memory, "kept"), memory.erase(note(memory, "secret"))
    memory.export(tmp_path / "log.jsonl")
    for name in ("absent", "empty"):
        with memory.collection(name) as other:
            if name == "empty":
                with other.transaction():
                    pass
            assert notes(other) == []
            other.import_file(tmp_path / "log.jsonl")
            assert other.verify()[0]["hash"] == memory.verify()[0]["hash"] and notes(other) == notes(memory)


def test_a_store_in_memory_touches_no_disk_and_is_its_own(tmp_path, monkeypatch, embedder):
    monkeypatch.chdir(tmp_path)
    with Memory(":memory:", embedder=embedder) as first, Memory(":memory:") as second:
        first.store([f"Parcel {number} has arrived." for number in range(600)]), note(first, "only here")
        first.search("parcel"), first.close()
        assert (notes(first), notes(second)) == (["only here"], [])
    assert list(tmp_path.iterdir()) == []


def test_an_address_of_another_kind_is_not_taken_for_a_folder():
    with pytest.raises(KgmemError, match="not a mysql") as refusal:
        Memory("mysql://ana:hunter2@db/kgmem")
    assert "hunter2" not in str(refusal.value)


def test_collections_opened_one_after_another_share_an_engine_until_their_parent_is_closed(tmp_path):
    with Memory(tmp_path) as memory:
        engine, used = memory._parts.database.engine, []
        for name in ("ana", "bob"):
            with memory.collection(name) as tenant:
                note(tenant, name), tenant.entities()
            used.append(engine._native)
        assert used[0] is used[1] is not None
        assert not used[0].execute("FROM duckdb_databases() WHERE database_name LIKE 'projection%'").fetchall()
    assert engine._native is None


def test_plain_claims_in_a_large_collection_go_ahead_of_the_tables_and_change_no_answer(memory, monkeypatch):
    monkeypatch.setattr(follower, "_LARGE", 1)
    monkeypatch.setattr(follower, "_MOST_AHEAD", 5)
    memory.query("assert @Ana lives_in @Oslo from 2000")
    with memory.collection("default") as other:
        for year in range(2001, 2005):
            with memory.transaction() as tx:
                tx.assert_("Ana", "lives_in", Entity(f"Town {year}"), from_=str(year))
        assert memory._parts.database._follower._tables.head.tx == tx._draft.committed.head.tx - 4
        assert notes(other)[-1] == "Town 2004" and [edge.relation for edge in tx.receipt.edges] == ["UPDATE"]
        chance, ids = random.Random(5), []
        for _ in range(120):
            with suppress(KgmemError):
                ids.append(random_write(chance.choice([memory] * 9 + [other]), chance, ids))
        assert len(ids) > 50 and other.query("audit").rows == memory.query("audit").rows
        assert problems(memory) == problems(other) == []
