"""The verbs of a `Memory` that read and write files."""

import os
from collections.abc import Iterator, Mapping
from threading import Event
from typing import IO, TYPE_CHECKING, Any, Unpack

from kgmem.api.write_verbs import WriteVerbs
from kgmem.core.periods import Time
from kgmem.core.results import Progress, Receipt
from kgmem.exchange.import_options import ImportOptions

if TYPE_CHECKING:
    from kgmem.api.file_ingestion import Update
    from kgmem.exchange.report import ImportReport


class FileVerbs(WriteVerbs):
    def ingest_file(
        self,
        path: str | os.PathLike[str] | IO[bytes],
        *,
        said: Time | None = None,
        speaker: str | None = None,
        session: str | None = None,
        agent: str | None = None,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expires: Time | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
        force: bool = False,
        progress: Progress | None = None,
    ) -> Receipt:
        """Ingest a transcript, a document or a file of notes, less the messages that are stored or were erased."""
        from kgmem.api.file_ingestion import FileIngestion

        ingestion = FileIngestion(self, self._parts, said, speaker, session, agent, source, metadata, expires)
        return ingestion.read(path, encoding, date_order, force, progress)

    def watch(
        self,
        folder: str | os.PathLike[str],
        *,
        once: bool = False,
        interval: float = 1.0,
        speaker: str | None = None,
        agent: str | None = None,
        date_order: str | None = None,
        stop: Event | None = None,
    ) -> Iterator["Update"]:
        """Ingest what is new in a folder's transcripts, once or until `stop` is set. Yields path, receipt, errors."""
        from kgmem.api.file_ingestion import FileIngestion
        from kgmem.exchange.watch import Watcher

        database = self._parts.database
        watcher = Watcher(folder, database.store, database.files.collection, interval, date_order)
        return FileIngestion(self, self._parts, speaker=speaker, agent=agent).follow(watcher, once, stop or Event())

    def import_file(
        self,
        path: str | os.PathLike[str] | IO[bytes],
        *,
        progress: Progress | None = None,
        **options: Unpack[ImportOptions],
    ) -> "ImportReport":
        """Load a table of facts, an export or an ultramemory database, all or nothing."""
        from kgmem.exchange.importing import import_file

        return import_file(self._parts.ledger, path, progress=progress, **options)

    def export(self, file: str | os.PathLike[str] | IO[str]) -> int:
        """Write the whole log as JSON Lines. Returns the number of records."""
        from kgmem.exchange.log.exporting import export

        return export(self._parts.ledger, file)
