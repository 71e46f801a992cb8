import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from benchmarks import faults
from kgmem import Memory, StoreError
from tests.faults.children import note, notes, run, start
from tests.store.inspection import file_of


def test_four_processes_of_eight_threads_lose_and_double_nothing(tmp_path):
    done, wrong = faults.crowd(tmp_path / "store", seconds=2)
    assert len(done) == 32 and wrong == []


def test_a_process_that_never_pauses_does_not_starve_another(memory):
    code = """
        memory = Memory(store)
        for step in range(10**9):
            with memory.transaction() as tx:
                tx.assert_("Bob", "holds", step)
            step or print(flush=True)
    """
    with start(code, memory.path) as hog:
        try:
            hog.stdout.readline()
            for number in range(3):
                note(memory, number)
            assert hog.poll() is None
        finally:
            hog.kill()
    assert notes(memory) == ["0", "1", "2"]


def test_a_lock_that_another_process_keeps_times_out(tmp_path):
    code = """
        with Memory(store).transaction() as tx:
            tx.assert_("Ana", "holds", "theirs")
            print(flush=True)
            input()
    """
    with start(code, tmp_path) as holder, Memory(tmp_path, lock_timeout=0.05) as hasty:
        holder.stdout.readline()
        with pytest.raises(StoreError, match=r"locked.*0\.05 seconds.*lock_timeout"):
            note(hasty, "mine")
        holder.communicate("\n")
        assert notes(hasty) == ["theirs"]


def test_a_lock_that_another_thread_keeps_times_out(tmp_path):
    with Memory(tmp_path, lock_timeout=0.05) as memory, ThreadPoolExecutor() as pool:
        with memory.transaction(), pytest.raises(StoreError, match="locked"):
            pool.submit(note, memory, "early").result()
        pool.submit(note, memory, "late").result()
        assert notes(memory) == ["late"]


def test_a_file_that_is_open_in_duckdb_itself_times_out(memory):
    note(memory, "first")
    memory.close()
    with duckdb.connect(file_of(memory.path), read_only=True):
        assert "is locked" in run("print(refusal(Memory(store, lock_timeout=0.1).entities))", memory.path)
    assert notes(memory) == ["first"]


def test_a_forked_child_is_told_to_open_its_own(memory, monkeypatch):
    note(memory, "first")
    with monkeypatch.context() as patch, pytest.raises(StoreError, match="forked"):
        patch.setattr(os, "getpid", lambda: -1)
        notes(memory)


def test_a_write_after_the_store_was_deleted_does_not_go_to_the_deleted_file(memory):
    note(memory, "first")
    shutil.rmtree(memory.path)
    note(memory, "second")
    memory.close()
    assert notes(memory) == ["second"]
