"""The collections of a folder."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from kgmem.core.errors import StoreError
from kgmem.core.periods import system_clock
from kgmem.core.settings import FILE_NAME, Settings, load_settings
from kgmem.store import folders, head_file
from kgmem.store.folders import NOT_A_STORE, Files
from kgmem.store.local import migration
from kgmem.store.local.sqlite_log import SqliteLog
from kgmem.store.log import chain
from kgmem.store.log.in_memory import MemoryLog
from kgmem.store.log.protocol import Listed, Log, Tip


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self.folder, self.location = folder, str(folder)

    def log(self, collection: str) -> Log:
        files = Files(self.folder, collection)
        if files.is_read_only() and migration.is_due(files):
            migration.load(files, borrowed := _Borrowed(files))
            return borrowed
        return SqliteLog(files)

    def collections(self) -> list[Listed]:
        """It opens none of them, so it waits for no lock."""
        entries: dict[str, list[os.stat_result]] = {}
        for path in self.folder.glob("*.*"):
            entries.setdefault(path.name.partition(".")[0], []).extend(folders.on_disk(path))
        return [
            Listed(name, sum(e.st_size for e in own), datetime.fromtimestamp(int(max(e.st_mtime for e in own)), UTC))
            for name in folders.collections(self.folder)
            if (own := entries.get(Files(self.folder, name).stem))
        ]

    def check_history(self, collection: str, log: Log) -> None:
        files = Files(self.folder, collection)
        seen = head_file.read(files.path(".head"))
        if seen and seen.tx > 0 and not chain.has(log, seen.tx, seen.hash) and files.path(".head").exists():
            # Closing the file deletes a damaged write-ahead log, which may be the only copy of what it holds.
            with suppress(OSError):
                if os.path.getsize(wal := files.path(".sqlite-wal")) and not files.path(".damaged").exists():
                    shutil.copyfile(wal, files.path(".damaged"))
            raise migration.lost(files, files.path(), seen, log.tip().head.tx)

    def witness(self, collection: str, tip: Tip) -> None:
        """A writer has done that already."""

    def outdated(self) -> list[str]:
        """An erasure has swept the folder itself."""
        return []

    def settings(self, arguments: Mapping[str, object]) -> tuple[Settings, dict[str, str]]:
        return load_settings(self.folder, arguments)

    def files(self) -> dict[str, bytes]:
        vocabulary = Path(os.path.normpath(self.folder / self.settings({})[0].vocabulary))
        own = (path for path in (self.folder / FILE_NAME, vocabulary) if path.is_relative_to(self.folder))
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in own if path.is_file()}

    def keep_files(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            if (path := Path(os.path.normpath(self.folder / name))).is_relative_to(self.folder) and not path.exists():
                folders.write_whole(path, content)

    def watched(self, collection: str) -> list[str]:
        path = Files(self.folder, collection).path(".watch")
        try:
            return list(filter(None, path.read_text(encoding="ascii", errors="replace").replace("\0", "").splitlines()))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise folders.failure(path, error) from error

    def note_watched(self, collection: str, lines: Sequence[str], durable: bool = True) -> None:
        files = Files(self.folder, collection)
        try:
            files.make_folder()
            with files.path(".watch").open("a", encoding="ascii", errors="replace") as stream:
                stream.writelines(f"\n{line}" for line in lines)  # A crash may have left the last one unended.
                stream.flush()
                if durable:
                    os.fsync(stream.fileno())
        except OSError as error:
            raise folders.failure(files.path(".watch"), error) from error

    def unfinished(self) -> str | None:
        with suppress(OSError):
            return (self.folder / NOT_A_STORE).read_text(encoding="utf-8", errors="replace")
        return None

    def mark_unfinished(self, reason: str | None) -> None:
        marker = self.folder / NOT_A_STORE
        try:
            if reason is None:
                marker.unlink(missing_ok=True)
            else:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                marker.write_text(reason, encoding="utf-8")
            folders.sync(self.folder)
        except OSError as error:
            raise folders.failure(self.folder, error) from error

    def now(self) -> int:
        return system_clock()

    def ping(self) -> None:
        if os.path.exists(self.folder) and not os.access(self.folder, os.R_OK | os.X_OK):
            raise StoreError(f"Cannot read the folder {self.folder}. Check its permissions.")

    def close(self) -> None:
        """Each log has its own files."""


class _Borrowed(MemoryLog):
    """The log of a read-only store of an older format, read into memory."""

    def __init__(self, files: Files) -> None:
        super().__init__(files.collection)
        self._files = files

    def locked(self, timeout: float) -> NoReturn:
        raise StoreError(f"The store {self._files.store} is read-only. Make it writable, or use a copy of it.")
