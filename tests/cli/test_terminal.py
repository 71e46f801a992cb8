"""The shell in a pseudo-terminal, read off an emulated screen."""

import os
import shlex
import shutil
import signal
import sys
import time
from contextlib import contextmanager, suppress

import pexpect
import pyte
import pytest

from kgmem import Entity

UP, TAB, CTRL_C, CTRL_D, CTRL_L, CTRL_R = "\x1b[A", "\t", "\x03", "\x04", "\x0c", "\x12"
ROWS, COLUMNS = 30, 100
PATIENCE = 40


class Window:
    def __init__(self, child):
        self.child = child
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.screen.write_process_input = child.send  # answers the question of where the cursor is
        self._stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    @property
    def before_cursor(self):
        return self.screen.display[self.screen.cursor.y][: self.screen.cursor.x]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.text
            with suppress(pexpect.TIMEOUT):
                self._stream.feed(self.child.read_nonblocking(65536, 0.1))

    def type(self, keys, shows="", prompt=None):
        """Send keys, and wait until the screen shows a text and the cursor stands after a prompt."""
        self.child.send(keys)
        self.until(lambda: shows in self.text and prompt in (None, self.before_cursor))

    def run(self, line, shows, prompt="kgmem> "):
        self.type(CTRL_L)
        self.until(lambda: self.screen.cursor.y == 0)
        self.type(line + "\r", shows, prompt)
        return self.text

    def leave(self):
        self.child.send(CTRL_D)
        self.child.expect(pexpect.EOF, timeout=PATIENCE)
        self.child.close()
        assert self.child.exitstatus == 0


@pytest.fixture
def shell(memory, story_store):
    shutil.copytree(story_store, memory.path)

    @contextmanager
    def opened(**variables):
        inherited = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")}
        child = pexpect.spawn(
            sys.executable,
            ["-m", "kgmem", "shell", "--db", str(memory.path)],
            env={**inherited, "TERM": "xterm-256color", "PYTHONUTF8": "1", **variables},
            dimensions=(ROWS, COLUMNS),
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            window = Window(child)
            window.type("", prompt="kgmem> ")
            yield window
        finally:
            child.close(force=True)

    return opened


def test_editing_highlighting_and_completion(shell):
    with shell() as window:
        window.type("find @Ana liv", "predicate")
        row = window.screen.buffer[window.screen.cursor.y]
        assert (row[7].fg, row[12].fg, row[17].fg) == ("blue", "cyan", "default")
        window.type(TAB, prompt="kgmem> find @Ana lives_in")
        window.type(" ?city\r", prompt="  ...> ")
        window.type("as-of 2020;\r", "Berlin", "kgmem> ")
        assert "1 row · as-of 2020-12-31T23:59:59Z · known-at" in window.text
        assert " ms" in window.text
        window.type("history @Be", "Ben Okri")
        window.type(TAB, prompt='kgmem> history @"Ben Okri"')
        window.type("\r\r\r", "works_at", "kgmem> ")
        assert "███▶" in window.text
        assert "Did you mean history" in window.run("histroy Ana;", "^")
        window.leave()


def test_the_prompt_shows_clocks_transactions_and_the_collection(shell, memory):
    with shell() as window:
        pinned = "kgmem as-of 2022 known-at tx:2> "
        window.run("use as-of 2022 known-at tx:2;", "", pinned)
        window.run("find @Ana salary ?pay;", "6500", pinned)
        window.run("use now; begin; assert @Ana likes @tea;", "1 write waiting", "kgmem*> ")
        memory.query("assert @Ana likes @rain")  # An open transaction keeps nobody out.
        window.run("commit;", "tx:6", "kgmem> ")
        window.run("\\collection other", "A write creates it", "kgmem:other> ")
        assert "Lisbon" not in window.run("find @Ana lives_in ?city;", "0 rows", "kgmem:other> ")


def test_history_is_saved_until_an_erasure(shell, memory):
    def files_with(text):
        return [path.name for path in memory.path.rglob("*history") if text in path.read_bytes()]

    with shell() as window:
        window.run('profile "Ben Okri";', "Acme")
        window.leave()
    assert files_with(b"Okri")
    with shell() as window:
        window.type(UP, prompt='kgmem> profile "Ben Okri";')
        window.type(CTRL_C, prompt="kgmem> ")
        window.type(CTRL_R + "Okr", "search backward: Okr")
        window.type("\r\r", "Acme", "kgmem> ")
        asking = "Erase them for good? [y/N] "
        assert "Ben Okri works at Acme" in window.run('erase @"Ben Okri";', "", asking)
        window.type("\r", "Nothing was erased", "kgmem> ")
        assert len(memory.profile("Ben Okri")) == 1
        window.run('erase @"Ben Okri";', "", asking)
        window.type("y\r", "Erased", "kgmem> ")
        window.leave()
    assert not files_with(b"Okri")
    assert "Ben Okri" not in [row["name"] for row in memory.entities()]


def test_ctrl_c_cancels_the_query_and_long_results_are_paged(shell, memory, tmp_path):
    with memory.transaction() as tx:
        for number in range(300):
            tx.assert_(Entity(f"e{number}"), "n", number)
    pager = shlex.join([sys.executable, "-c", "import sys; print('paged', sys.stdin.read().count(chr(10)))"])
    with shell(PAGER=pager) as window:
        endless = "find ?a n ?v, ?b n ?w, ?c n ?x, ?d n ?y, ?e n ?z | where ?v * ?w + ?x * ?y + ?z < 0 | count;"
        window.run(endless, "Running", None)
        window.type(CTRL_C, "Cancelled", "kgmem> ")
        window.run("find ?a n ?v;", "paged 302")
        assert "paged" not in window.run("find ?a n ?v | limit 3;", "3 rows")
