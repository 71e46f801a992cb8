"""A backup: a copy of a store in a folder, with each collection's tables for DuckDB. It is whole, or marked as not."""

import os
import shutil
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from kgmem.core.errors import KgmemError
from kgmem.store.copying import copy_collection, names_to_copy
from kgmem.store.database import Database
from kgmem.store.folders import Files, failure, find_store, sync
from kgmem.store.local.folder_store import FolderStore
from kgmem.store.log.protocol import FORMAT, Store
from kgmem.store.projection import log_copy, schema
from kgmem.store.projection.connection import Connection, literal
from kgmem.store.projection.engine import can_write_in
from kgmem.store.stores import is_folder

_STORAGE = "v1.4.0"  # the oldest DuckDB release that can open the file
_WRITTEN = (".sqlite", ".duckdb", ".head", ".lock", ".wait", ".watch")
_CUT_SHORT = "It is a backup that was cut short. Delete the folder, and back up again."


def backup(source: Store, folder: str | os.PathLike[str], lock_timeout: float = 60.0) -> tuple[str, ...]:
    """Make a folder a store with the same answers. Returns the names of the collections. A failure leaves none."""
    if not is_folder(folder):
        raise KgmemError("A backup goes to a folder. To put a store in PostgreSQL, use `copy`.")
    target = FolderStore(find_store("" if folder is None else folder))
    names = names_to_copy(source)
    copies = [Files(target.folder, name) for name in names]
    others = {target.folder / name: content for name, content in source.files().items()}
    _refuse_to_overwrite(target, copies, others)
    new = [path for path in others if not path.exists()]
    try:
        target.mark_unfinished(_CUT_SHORT)
        for copy in copies:
            copy_collection(source, target, copy.collection, lock_timeout)
            _write_tables(source, target, copy, lock_timeout)
        target.keep_files({str(path.relative_to(target.folder)): others[path] for path in new})
        target.mark_unfinished(None)
    except BaseException:
        with suppress(OSError, KgmemError):
            for path in (*new, *(path for copy in copies for path in target.folder.glob(f"{copy.stem}.*"))):
                if path.is_dir() and path.suffix == ".cache":
                    shutil.rmtree(path)
                elif path in new or path.suffixes[0].startswith(_WRITTEN):
                    path.unlink(missing_ok=True)
            target.mark_unfinished(None)
        raise
    return names


def _refuse_to_overwrite(target: FolderStore, copies: list[Files], others: dict[Path, bytes]) -> None:
    if reason := target.unfinished():
        raise KgmemError(f"{target.folder} is not a whole store. {reason}")
    try:
        own = (
            copy.path(suffix) for copy in copies for suffix in (".sqlite", ".duckdb", ".duckdb.wal", ".head", ".watch")
        )
        taken = [path for path in own if os.path.lexists(path)]
        taken += (path for path, content in others.items() if path.exists() and path.read_bytes() != content)
    except OSError as error:
        raise failure(target.folder, error) from error
    if taken:
        raise KgmemError(f"{taken[0]} exists, and a backup overwrites nothing. Give a new or empty folder.")


def _write_tables(source: Store, target: FolderStore, copy: Files, timeout: float) -> None:
    """The tables and views for SQL. They come from the source's projection, if that has not moved on."""
    with closing(target.log(copy.collection)) as log:
        last = log.tip().head
    for store in (source, _Unmarked(target.folder)):
        with closing(Database(store, copy.collection, timeout)) as database, database.reading() as db:
            if log_copy.head(db) == last:
                _write_file(db, copy.path(".duckdb"))
                return


def _write_file(db: Connection, path: Path) -> None:
    import duckdb

    own = db.one("SELECT current_database()")
    try:
        with TemporaryDirectory(dir=path.parent if can_write_in(path.parent) else None) as folder:
            staged = Path(folder, path.name)
            db.execute(f"""
                ATTACH {literal(str(staged))} AS copy (STORAGE_VERSION '{_STORAGE}', RECOVERY_MODE no_wal_writes);
                USE copy; {schema.sql("tables")}; {schema.sql("views")};
                CREATE TABLE meta AS SELECT 'format' AS name, '{FORMAT}' AS value""")
            for table in schema.TABLES:
                db.execute(f"INSERT INTO {table} FROM {own}.{table}")
            db.execute(f"COMMIT; CHECKPOINT copy; USE {own}; DETACH copy; BEGIN")
            shutil.move(staged, path)
        sync(path)
    except (duckdb.Error, OSError) as error:
        raise failure(path, error) from error


class _Unmarked(FolderStore):
    """A backup as its own maker reads it."""

    def unfinished(self) -> None:
        return None
