"""The collections of a PostgreSQL database, and this node's cache of them."""

import logging
import os
import secrets
import shutil
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files as resources
from pathlib import Path
from typing import Any

from kgmem.core.errors import KgmemError, StoreError
from kgmem.core.settings import FILE_NAME, Settings, load_settings
from kgmem.store import folders, head_file
from kgmem.store.folders import NOT_A_STORE, Files
from kgmem.store.log import chain
from kgmem.store.log.protocol import FORMAT, Listed, Log, Tip, check_format
from kgmem.store.shared.postgres_log import DatabaseClock, PostgresLog
from kgmem.store.shared.server import Server

_CACHE = "It is one machine's cache of a PostgreSQL store, and may be deleted. Open the store by its address."
_VOCABULARY = "vocabulary.toml"
_MAKING = 0x6B676D656D  # the advisory lock under which the tables are made


class PostgresStore:
    def __init__(self, address: str, cache: str) -> None:
        self._server, self._clock = Server(address), DatabaseClock()
        self.location = self._server.location
        home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "kgmem")
        self._caches = Path(os.path.abspath(os.path.expanduser(cache or home)))
        self._folder: Path | None = None
        self._starting = threading.Lock()

    @property
    def folder(self) -> Path:
        """Its name is the store's id, so every address of one database leads to the same."""
        with self._starting:
            if not self._folder:
                found, id = self._server.again(self._identity)
                check_format(found, self.location)
                self._folder = self._caches / f"store-{Files(self._caches, id).stem}"
                self._mark(self._folder)
            return self._folder

    def log(self, collection: str) -> PostgresLog:
        return PostgresLog(self._server, Files(self.folder, collection), self._clock)

    def collections(self) -> list[Listed]:
        """A size is estimated from the numbers of records and vectors, so that listing reads none of them."""
        rows = self._rows("""
            SELECT name, last_id * 300 + vectors * 800, clock FROM kgmem_collections c, LATERAL (
                SELECT last_id, clock FROM kgmem_transactions WHERE collection = c.id ORDER BY tx DESC LIMIT 1
            ) t""")
        return sorted(
            Listed(name.decode(), size, datetime.fromtimestamp(clock // 1_000_000, UTC)) for name, size, clock in rows
        )

    def check_history(self, collection: str, log: Log) -> None:
        """What a failover has lost is reported once on each node that saw it. Then the node goes on from the log."""
        files = Files(self.folder, collection)
        seen = head_file.read(files.path(".head"))
        if not seen or chain.has(log, seen.tx, seen.hash):
            return
        last = log.tip().head.tx
        dropped = self._rows("SELECT 1 FROM kgmem_dropped WHERE starts_with(origin, %s)", seen.origin)
        shutil.rmtree(files.path(".cache"), ignore_errors=True)
        files.path(".head").unlink(missing_ok=True)
        if not dropped and seen.tx > 0:
            lacking = f"ends at transaction {last}" if last < seen.tx else "has others in their place"
            report = (
                f"{self.location} has lost history, as after a failover to a replica that was behind or a restore. "
                f"This node saw the collection {collection!r} up to transaction {seen.tx}, and the log {lacking}. "
                "What it lacks is gone, erasures too, and must be done again. "
                "This node has discarded its cache: ask again, and it answers from the log as it is."
            )
            logging.getLogger("kgmem").error("%s", report)
            raise StoreError(report)

    def witness(self, collection: str, tip: Tip) -> None:
        files = Files(self.folder, collection)
        if not files.path(".head").exists():
            self._mark(self.folder)
            files.make_folder()
        head_file.write(files.path(".head"), head_file.Witness(tip.head.tx, tip.head.hash, tip.origin[:16]))

    def outdated(self) -> list[str]:
        now = dict(self._rows("SELECT stem, origin || ' ' || generation FROM kgmem_collections"))
        found = []
        for name in folders.collections(self.folder, (".cache",)):
            files = Files(self.folder, name)
            origin, _, generation = now.get(files.stem, " ").partition(" ")
            seen = head_file.read(files.path(".head"))
            kept = {path.name for path in files.path(".cache").glob("*")}
            if kept - {generation} or (seen and not origin.startswith(seen.origin)):
                found.append(name)
        return found

    def settings(self, arguments: Mapping[str, object]) -> tuple[Settings, dict[str, str]]:
        """The store's settings file and vocabulary are kept in the database, so that all nodes read alike."""
        shared = self.files()
        self._copy_down(shared)
        settings, origins = load_settings(self.folder, arguments)
        if origins["vocabulary"] in ("environment", "argument") and settings.vocabulary:
            shared = self._share_vocabulary(Path(settings.vocabulary).expanduser(), shared)
        name = _VOCABULARY if origins["vocabulary"] != FILE_NAME else settings.vocabulary
        return replace(settings, vocabulary=str(self.folder / name) if name in shared else settings.vocabulary), origins

    def files(self) -> dict[str, bytes]:
        return dict(self._rows("SELECT name, content FROM kgmem_files"))

    def keep_files(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            self._rows("INSERT INTO kgmem_files VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING 1", name, content)

    def watched(self, collection: str) -> list[str]:
        sql = "SELECT line FROM kgmem_watched WHERE stem = %s ORDER BY position"
        return [line for (line,) in self._rows(sql, Files(self.folder, collection).stem)]

    def note_watched(self, collection: str, lines: Sequence[str], durable: bool = True) -> None:
        sql = "INSERT INTO kgmem_watched (stem, line) SELECT %s, unnest(%b::text[]) RETURNING 1"
        self._rows(sql, Files(self.folder, collection).stem, list(lines))

    def unfinished(self) -> str | None:
        reason: str | None = self._rows("SELECT unfinished FROM kgmem_store")[0][0]
        return reason

    def mark_unfinished(self, reason: str | None) -> None:
        self._rows("UPDATE kgmem_store SET unfinished = %s RETURNING 1", reason)

    def now(self) -> int:
        return self._clock()

    def ping(self) -> None:
        self._server.ping()

    def close(self) -> None:
        self._server.close()

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        assert self.folder  # The tables are there.
        return self._server.rows(sql, *parameters)

    def _identity(self) -> tuple[int, str]:
        """The store's format and id. The first node to connect makes the tables."""
        missing = "SELECT to_regclass('kgmem_store') IS NULL"
        with self._server.link() as link:
            if link.execute(missing).fetchall()[0][0]:
                if (encoding := link.execute("SHOW server_encoding").fetchall()[0][0]) not in ("UTF8", "SQL_ASCII"):
                    raise StoreError(f"{self.location} is in {encoding}, which cannot hold all text. Use a UTF8 one.")
                link.execute(f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_MAKING})")
                made = "SELECT 1 FROM pg_tables WHERE tablename = 'kgmem_store' AND schemaname = current_schema()"
                if not link.execute(made).fetchall():
                    link.execute(resources(__package__).joinpath("schema.sql").read_text(encoding="utf-8"))
                    link.execute("INSERT INTO kgmem_store VALUES (%s, %s)", [FORMAT, secrets.token_hex(8)])
                link.execute("COMMIT")
            found, id = link.execute("SELECT format, id FROM kgmem_store").fetchall()[0]
        return found, id

    def _mark(self, folder: Path) -> None:
        if not (folder / NOT_A_STORE).exists():
            try:
                folders.write_whole(folder / NOT_A_STORE, _CACHE.encode())
            except StoreError as error:
                raise StoreError(f"This node cannot keep its cache. Set `cache` to a folder for it. {error}") from error

    def _copy_down(self, shared: Mapping[str, bytes]) -> None:
        if FILE_NAME not in shared:
            (self.folder / FILE_NAME).unlink(missing_ok=True)
        for name, content in shared.items():
            path = Path(os.path.normpath(self.folder / name))
            if path.is_relative_to(self.folder) and not (path.is_file() and path.read_bytes() == content):
                folders.write_whole(path, content)

    def _share_vocabulary(self, path: Path, shared: dict[str, bytes]) -> dict[str, bytes]:
        """The first vocabulary that a node is given becomes the store's, and no node may use another."""
        try:
            content = path.read_bytes()
        except OSError as error:
            raise KgmemError(f"Cannot read the vocabulary {path}: {error.strerror}.") from None
        own = [text for name, text in shared.items() if name != FILE_NAME]
        if not own or content in own:
            self.keep_files({_VOCABULARY: content})
        if (shared := self.files()).get(_VOCABULARY) != content:
            raise KgmemError(
                f"{self.location} has a vocabulary of its own, and {path} is another. Leave the setting out, or to "
                f"change it for all nodes, first run in PostgreSQL: DELETE FROM kgmem_files WHERE name <> '{FILE_NAME}'"
            )
        self._copy_down(shared)
        return shared
