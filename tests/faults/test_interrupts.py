"""Python hears Ctrl-C as a function starts and as a built-in returns. These tests send one at such points in turn."""

import gc
import itertools
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kgmem import Memory
from kgmem.store.database import cancel_reads, time_limit
from tests.faults.children import note, notes
from tests.store.inspection import problems

LOCKING = (
    "database.py",
    "follower.py",
    "tables.py",
    "cursors.py",
    "locking.py",
    "interrupts.py",
    "contextlib.py",
    "filelock",
)


def points(action, files, strike=None):
    """Run the action with a Ctrl-C at one point, or with none. Returns its points, each named by place and order."""
    seen = []

    def watch(frame, event, _):
        code = frame.f_code
        if event in ("call", "c_return") and any(name in code.co_filename for name in files):
            seen.append((code.co_filename, frame.f_lineno, event, frame.f_back.f_lineno))
            if seen[-1] == strike:
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)

    sys.setprofile(watch)
    try:
        action()
    except KeyboardInterrupt:
        return None
    finally:
        sys.setprofile(None)
    return list(dict.fromkeys(seen))


def pair(memory, number):
    with memory.transaction() as tx:
        tx.assert_("Ana", "holds", number)
        tx.assert_("Bob", "holds", number)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(("files", "every", "cold"), [(LOCKING, 1, False), (LOCKING, 7, True), (("kgmem",), 17, False)])
def test_ctrl_c_in_a_write_leaves_it_whole_or_undone_and_the_locks_free(tmp_path, files, every, cold):
    numbers, struck = itertools.count(), 0
    with (
        Memory(tmp_path, lock_timeout=10) as memory,
        Memory(tmp_path, lock_timeout=10) as other,
        ThreadPoolExecutor(1) as thread,
    ):

        def write():
            pair(memory, next(numbers))

        write()
        cold and pair(other, next(numbers))
        for point in points(write, files)[::every]:
            cold and pair(other, next(numbers))
            struck += points(write, files, point) is None
            gc.collect(1)
            cold and pair(other, next(numbers))
            thread.submit(write).result()
        assert struck > 10
        assert [row["value"] for row in other.history("Bob")] == [row["value"] for row in memory.history("Ana")]
        assert problems(other) == []


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_in_an_erasure_leaves_the_old_state_or_the_new(memory):
    note(memory, "kept")
    files, outcomes = ("store/database.py", "follower.py", "saver.py", "erasure/rewrite.py"), set()
    first = note(memory, "secret")
    found = points(lambda: memory.erase(first), files)
    for point in found[:: len(found) // 6]:
        id = note(memory, f"secret {point}")
        points(lambda id=id: memory.erase(id), files, point)
        outcomes.add(notes(memory)[-1] == "[erased]")
        assert problems(memory) == []
    assert outcomes == {True, False}


def test_another_thread_can_cancel_a_read_and_not_a_write(memory):
    with memory.transaction() as tx:
        cancel_reads()
        tx.assert_("Ana", "holds", "first")
    with time_limit(60), pytest.raises(KeyboardInterrupt), memory._parts.database.reading() as db:
        threading.Timer(0.05, cancel_reads).start()
        db.rows("SELECT sum(hash(a.range, b.range)) FROM range(1000000) a, range(1000000) b")
    assert notes(memory) == ["first"]
