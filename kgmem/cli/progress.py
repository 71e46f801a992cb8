"""Shows that long work is going on. Work that ends soon shows nothing."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kgmem.cli.terminal import say

_PATIENCE = 1.0
_REDRAW = 0.1
_BETWEEN_LINES = 5.0


class _Meter:
    """The work reports to it, and a thread of its own draws it, since some steps report nothing for long."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._count: tuple[int, int | None] = (0, None)
        self.ended = threading.Event()

    def report(self, done: int, total: int) -> None:
        self._count = done, total or None

    def draw_bar(self) -> None:
        if self.ended.wait(_PATIENCE):
            return
        from rich.console import Console
        from rich.progress import Progress, TimeElapsedColumn

        columns = *Progress.get_default_columns()[:3], TimeElapsedColumn()
        screen = Console(stderr=True)
        with Progress(*columns, console=screen, transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
            task = bar.add_task(self._label, total=None)
            while not self.ended.wait(_REDRAW):
                done, total = self._count
                bar.update(task, completed=done, total=total)

    def write_lines(self) -> None:
        while not self.ended.wait(_BETWEEN_LINES):
            done, total = self._count
            say(f"{self._label}: {done:,} of {total:,}" if total else f"{self._label} ...", stream=sys.stderr)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and a line now and then in a log. Yields what takes how much is done, of how much."""
    meter = _Meter(label)
    thread = threading.Thread(target=meter.draw_bar if sys.stderr.isatty() else meter.write_lines, daemon=True)
    thread.start()
    try:
        yield meter.report
    finally:
        meter.ended.set()
        thread.join()
