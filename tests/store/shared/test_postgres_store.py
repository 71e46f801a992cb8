import logging
import shutil
import threading
import time
from contextlib import closing, nullcontext, suppress
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from benchmarks.faults import write
from kgmem import KgmemError, Memory, StoreError
from kgmem.store.projection import replay
from kgmem.store.shared import server
from tests.faults.children import note, notes, run
from tests.faults.nodes import Relay
from tests.postgres import free_port
from tests.store.inspection import files_holding


def test_a_password_reaches_no_message_or_file(address, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with Memory(address.replace("kgmem@", "kgmem:hunter2@")) as memory:
        note(memory, "first")
        said = [repr(memory), memory.location, str(memory.path), repr(memory.config().rows)]
    nowhere = f"127.0.0.1:{free_port()}"
    for wrong in (
        f"postgresql://kgmem:hunter2@{nowhere}/db",
        f"postgres://{nowhere}/db?password=hunter2",
        f"postgresql://kgmem:hunter2@x@{nowhere}/db",
        f"postgresql://kgmem:x/hunter2@{nowhere}/db",
        f"postgresql://kgmem:hunter2%zz@{nowhere}/db",
        f"postgresql://kgmem:hunter2?x@{nowhere}/db",
        address.replace("kgmem@", "kgmem:hunter2@") + "_absent",
    ):
        with pytest.raises(KgmemError, match=r"Cannot reach|not a PostgreSQL address") as refusal:
            Memory(wrong)
        said.append(str(refusal.getrepr(style="native")).split("kgmem.core.errors")[-1])
    assert "hunter2" not in " ".join([*said, caplog.text, *map(str, tmp_path.rglob("*"))])
    assert files_holding(tmp_path, "hunter2") == []


def test_recorded_time_is_the_databases_whatever_the_nodes_clock_says(address, monkeypatch):
    real = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: real() + 86_400 * 10**9)
    with Memory(address) as memory, memory.transaction() as tx:
        tx.assert_("Ana", "holds", "first")
    assert abs(tx.receipt.recorded - datetime.now(UTC)) < timedelta(minutes=5)


def test_a_new_node_starts_from_the_saved_projection_until_an_erasure(address, postgres, tmp_path, monkeypatch):
    def saved():
        return {name for (name,) in postgres.sql(address, "SELECT name FROM kgmem_projections")}

    with Memory(address) as memory:
        write(memory, "Ana", 5000)
        before = saved()
        with monkeypatch.context() as patch, Memory(address, cache=tmp_path / "new") as new:
            patch.setattr(replay, "catch_up", None)
            assert len(notes(new)) == 5000
        postgres.sql(address, "UPDATE kgmem_projections SET content = 'damaged'")
        with Memory(address, cache=tmp_path / "newer") as newer:
            assert len(notes(newer)) == 5000
        memory.clear()
    assert before and not before & saved()


def test_the_vocabulary_that_one_node_is_given_holds_on_all(address, tmp_path, embedder):
    for name in ("words", "others"):
        (tmp_path / f"{name}.toml").write_text(f"# {name}")
    Memory(address, vocabulary=tmp_path / "words.toml").close()
    with Memory(address, cache=tmp_path / "second", embedder=embedder) as second:
        second.ingest("I like tea.")
        with open(second.settings.vocabulary) as shared:
            assert shared.read() == "# words"
    with pytest.raises(KgmemError, match="a vocabulary of its own"):
        Memory(address, vocabulary=tmp_path / "others.toml")


def test_a_drop_on_another_node_is_no_lost_history_and_empties_the_cache(address, tmp_path):
    with Memory(address) as memory, Memory(address, cache=tmp_path / "other") as other:
        write(memory, "Ana", 1100), memory.close()
        other.drop(), note(other, "again")
        memory.collection("another").sweep()
        assert not list(memory.path.rglob("*.duckdb")) and notes(memory) == ["again"]


def test_a_cache_is_not_taken_for_a_store_and_can_go_at_any_time(address):
    with Memory(address) as memory:
        note(memory, "first")
        with pytest.raises(StoreError, match="cache of a PostgreSQL store"):
            notes(Memory(memory.path))
        shutil.rmtree(memory.path)
        note(memory, "second")
        assert notes(memory) == ["first", "second"]


def test_a_newer_format_is_refused(address, postgres):
    Memory(address).close()
    postgres.sql(address, "UPDATE kgmem_store SET format = 99")
    with pytest.raises(StoreError, match=r"format 99.*Upgrade kgmem"):
        Memory(address)


def test_a_forked_child_leaves_its_parents_connections_alone(address, postgres):
    code = f"""
        memory = Memory({address!r})
        asked = lambda: memory._store._server.rows("SELECT pg_backend_pid()")
        before = asked()
        if not os.fork():
            is_own = asked() != before
            memory.close()
            os._exit(0 if is_own else 1)
        print(os.wait()[1], asked() == before)
    """
    assert run(code, "unused").split() == ["0", "True"]


def test_a_drop_takes_along_what_watch_has_read(address, tmp_path, embedder):
    (chats := tmp_path / "chats").mkdir()
    (chats / "chat.jsonl").write_text('{"role": "user", "content": "I like tea."}\n')
    with Memory(address, embedder=embedder) as memory:
        list(memory.watch(chats, once=True)), memory.drop()
        list(memory.watch(chats, once=True))
        assert memory.exists


def test_watch_on_another_node_does_not_bring_back_what_was_erased(address, tmp_path, embedder):
    (chats := tmp_path / "chats").mkdir()
    (chats / "chat.jsonl").write_text('{"role": "user", "content": "My locker code is quokka."}\n')
    with Memory(address, embedder=embedder, cache=tmp_path / "one") as memory:
        list(memory.watch(chats, once=True))
        memory.erase(memory.search("quokka", kinds="message")[0].id)
    with (chats / "chat.jsonl").open("a") as file:
        file.write('{"role": "user", "content": "I like tea."}\n')
    with Memory(address, embedder=embedder, cache=tmp_path / "two") as memory:
        list(memory.watch(chats, once=True))
        assert [hit.text for hit in memory.search("quokka tea", kinds="message")] == ["I like tea."]


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_drop_whose_reply_is_lost_says_what_happened(address, when):
    with closing(Relay(address)) as relay, Memory(relay.address) as memory:
        note(memory, "first")
        relay.cut = when
        with pytest.raises(StoreError, match="nothing was written") if when == "before" else nullcontext():
            memory.drop()
        assert relay.cuts == 1 and memory.exists == (when == "before")


def test_an_erasure_does_not_deadlock_with_a_projection_being_offered(address, postgres, tmp_path):
    class Slow(type(tmp_path)):
        def open(self, _):
            return nullcontext(self)

        def read(self, _):
            erasure.start()
            while not postgres.sql(address, "SELECT 1 FROM pg_locks WHERE NOT granted"):
                time.sleep(0.01)
            time.sleep(0.5)  # PostgreSQL looks for a deadlock after a second's wait, and ends the one that looked.
            return b""

    with Memory(address) as memory:
        note(memory, "xylophone")
        log, erasure = memory._parts.database.log, threading.Thread(target=memory.clear)
        (tmp_path / "file").write_text("rows")
        log.offer_projection(tmp_path / "file", log.tip())
        with suppress(StoreError):
            log.offer_projection(Slow("file"), log.tip())
        erasure.join()
        assert "xylophone" not in notes(memory) and log.saved_projection() is None


def test_history_lost_after_a_second_copy_is_still_reported(address, postgres, memory):
    secret = note(memory, "xylophone")
    memory.copy(address), memory.erase(secret), memory.copy(address)
    with Memory(address) as there:
        note(there, "lost")
        postgres.sql(address, "DELETE FROM kgmem_transactions WHERE tx = (SELECT max(tx) FROM kgmem_transactions)")
        with pytest.raises(StoreError, match="lost history"):
            notes(there)


@pytest.mark.parametrize(
    "other", ["host=127.0.0.1 password=hunter2 dbname=x", "jdbc:postgresql://h/x?password=hunter2"]
)
def test_another_way_to_write_an_address_is_not_taken_for_a_folder(other):
    with pytest.raises(KgmemError, match="postgresql:// address") as refusal:
        Memory(other)
    assert "hunter2" not in str(refusal.value)


def test_a_writer_that_freezes_in_the_middle_of_a_statement_loses_the_lock(address, monkeypatch):
    monkeypatch.setattr(server, "LEASE", 1.0)
    with Memory(address) as frozen, Memory(address, lock_timeout=20) as other:
        note(frozen, "first")
        log = frozen._parts.database.log
        with (
            log.locked(10),
            pytest.raises(psycopg.Error),
            log._hold.link.cursor().copy("COPY kgmem_records FROM STDIN"),
        ):
            note(other, "second")
        assert notes(frozen) == ["first", "second"]


def test_a_slow_writer_keeps_the_lock(address, monkeypatch):
    monkeypatch.setattr(server, "LEASE", 2.0)
    with Memory(address) as slow, Memory(address, lock_timeout=4.5) as other:
        with slow.transaction() as tx:
            tx.assert_("Ana", "holds", "slow")
            with pytest.raises(StoreError, match=r"busy for 4\.5 seconds"):
                note(other, "refused")
        assert notes(other) == ["slow"]
