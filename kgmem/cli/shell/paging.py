"""Sends what does not fit the window through a pager."""

import io
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

_LESS = "-R -PsSpace shows more, / searches, q goes back$ "  # colours, and a prompt


class _Page(io.StringIO):
    """Text that is bound for the terminal, and laid out for it."""

    def isatty(self) -> bool:
        return True


@contextmanager
def paged() -> Iterator[IO[str]]:
    page = _Page()
    yield page
    text = page.getvalue()
    if text.count("\n") < shutil.get_terminal_size().lines - 2 or not _page(text):
        sys.stdout.write(text)


def _page(text: str) -> bool:
    """Whether there was a pager to show it."""
    sys.stdout.flush()
    # Ctrl-C belongs to the pager while it has the terminal. A handler, unlike SIG_IGN, is not inherited.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        command = shlex.split(os.environ.get("PAGER") or "less")
        subprocess.run(
            command,
            input=text.encode(sys.stdout.encoding, "replace"),
            env={"LESSCHARSET": "utf-8", **os.environ, "LESS": _LESS + os.environ.get("LESS", "-FX")},
            check=False,
        )
    except (OSError, ValueError, IndexError):
        return False
    finally:
        signal.signal(signal.SIGINT, before)
    return True
