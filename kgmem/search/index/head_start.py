"""Embedding a write's texts while the write is still being made. The model lets other threads run as it works."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from kgmem.providers.minilm import CORES
from kgmem.search.index.columns import Array


class HeadStart:
    def __init__(self, embed: Callable[[Sequence[str]], Array], texts: Sequence[str]) -> None:
        self._embed, self._lock = embed, threading.Lock()
        self._waiting, self._taken, self._made = deque(texts), set[str](), dict[str, Array]()
        self._threads = [threading.Thread(target=self._work, name="kgmem embedding") for _ in texts[:CORES]]
        for thread in self._threads:
            thread.start()

    def finish(self, wanted: Iterable[str] = ()) -> dict[str, Array]:
        """Go on with some texts alone, if it is still at work. Gives the vectors that it made, by text."""
        try:
            self._turn_to(wanted)
            for thread in self._threads:
                thread.join()
        finally:
            self._turn_to(())
        return self._made

    def _turn_to(self, texts: Iterable[str]) -> None:
        with self._lock:  # The longest first, so that the threads end together.
            self._waiting = deque(sorted(set(texts) - self._taken, key=len, reverse=True))

    def _next(self) -> str | None:
        with self._lock:
            if not self._waiting or not threading.main_thread().is_alive():  # The process must not wait to end.
                return None
            self._taken.add(text := self._waiting.popleft())
            return text

    def _work(self) -> None:
        with suppress(Exception):  # Whoever embeds the rest meets the same fault, and reports it.
            for text in iter(self._next, None):
                self._made[text] = self._embed([text])[0]
