"""Sparing a replay: when a projection is saved, and how a saved one is found and taken up."""

import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from kgmem.store.log.protocol import Head, Log, SharedLog, Tip
from kgmem.store.projection.cache import Cache, Saved, discard
from kgmem.store.projection.engine import Engine
from kgmem.store.projection.tables import Tables

# In records. A projection is saved where replaying the log would be felt, and not so often that saving would be.
_SMALL = 1_000
_FAR_BEHIND = 5_000
_MOST_UNSAVED = 50_000
_POLL = 0.05
_SECONDS_TO_SAVE = 1 / 20_000  # for each record: how long a reader waits for a writer's saved projection


class Saver:
    """It is only a saving of time, so a file that cannot be written or read is no error."""

    def __init__(self, log: Log, cache: Cache | None, folder: Path | None) -> None:
        self._log, self._cache, self._folder = log, cache, folder
        self._saved = self._tried = 0  # how many records the latest saved projection has, and the latest attempt had

    def forget(self) -> None:
        """The tables that follow come from no saved projection."""
        self._saved = self._tried = 0

    def fresh(self, engine: Engine, generation: int) -> Tables:
        return Tables(engine, partial(self._cache.working_file, generation) if self._cache else None)

    def shortcut(self, last: Head, held: int, patient: bool) -> Tables | None:
        """A saved projection, read-only, that spares a long replay to one who holds some records."""
        import duckdb

        if not (saved := self._find(last, held, patient)):
            return None
        try:
            tables = Tables.of_file(Engine(self._folder), saved.path, read_only=True)
        except duckdb.Error:
            discard(saved.path)
            return None
        self._saved = self._tried = saved.last_id
        return tables

    def working_copy(self, saved: Tables) -> Tables:
        assert self._cache and saved.path
        path = None
        try:
            shutil.copyfile(saved.path, path := self._cache.working_file(saved.head.generation))
            return Tables.of_file(saved.engine, path)
        except OSError:
            discard(path)
            return saved.in_memory()

    def distrust(self, tables: Tables) -> None:
        """Delete the saved projection that some tables came from."""
        if self._cache and self._saved:
            for path in self._cache.of(tables.head.generation).glob("*.duckdb"):
                discard(path)

    def after_write(self, tables: Tables, origin: str, before: Head) -> None:
        size = tables.head.last_id
        if size - before.last_id >= max(_FAR_BEHIND, size // 20) or size - self._tried >= max(_MOST_UNSAVED, size // 4):
            self._save(tables, origin)

    def after_replay(self, tables: Tables, origin: str, before: Head) -> None:
        if tables.head.last_id - max(before.last_id, self._saved) >= _MOST_UNSAVED:
            self._save(tables, origin)

    def at_close(self, tables: Tables, origin: str) -> None:
        """The working file itself becomes the saved one, which retires the tables."""
        if tables.head.last_id > self._saved and tables.head.last_id >= _SMALL:
            self._save(tables, origin, closing=True)

    def _find(self, last: Head, held: int, patient: bool) -> Saved | None:
        """The writer of a large transaction is about to save one, and a patient reader waits for that."""
        cache, log = self._cache, self._log
        if not cache or last.last_id - held < _SMALL:
            return None
        deadline = time.monotonic() + last.last_id * _SECONDS_TO_SAVE
        while True:
            at_work = patient and log.is_locked() and time.monotonic() < deadline
            saved = cache.latest(log, last, held and held + _SMALL)
            behind = last.last_id - (saved.last_id if saved else held)
            if behind >= _FAR_BEHIND and isinstance(log, SharedLog):
                cache.download(log, last, last.last_id - behind // 2)
                return cache.latest(log, last, held and held + _SMALL)
            if behind < max(_FAR_BEHIND, last.last_id // 20) or not at_work:
                return saved
            time.sleep(_POLL)

    def _save(self, tables: Tables, origin: str, closing: bool = False) -> None:
        if not self._cache or tables.read_only or tables.is_spoilt:
            return
        copy: Path | None = None
        own, self._tried = Tip(tables.head, origin), tables.head.last_id
        with suppress(Exception):
            try:
                if self._log.tip().lineage != own.lineage or not (tables.write_out() and tables.path):
                    return
                if closing:
                    copy, tables.path = tables.path, None
                    tables.retire()
                else:
                    shutil.copyfile(tables.path, copy := self._cache.working_file(own.head.generation))
                path, unsaved = self._cache.save(copy, own.head), own.head.last_id - self._saved
                self._saved = own.head.last_id
                if unsaved >= _FAR_BEHIND and isinstance(self._log, SharedLog):
                    self._log.offer_projection(path, own)
            finally:
                discard(copy)
                if (tip := self._log.tip()).lineage != own.lineage:
                    self._cache.sweep(tip.head.generation if tip.exists else None)
