"""The front door."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, Unpack

from kgmem import limits
from kgmem.draft import drafting
from kgmem.errors import KgmemError
from kgmem.model import Message
from kgmem.periods import Clock, Clocks, Time, system_clock
from kgmem.reads.clocks import clocks_at
from kgmem.results import Receipt, Result
from kgmem.retrieval.hits import Hits, Recall, SearchOptions
from kgmem.settings import load_settings
from kgmem.snapshot import Snapshot
from kgmem.store.database import Database
from kgmem.store.folders import find_store
from kgmem.store.ledger import Ledger
from kgmem.transaction import Transaction
from kgmem.values import Value

if TYPE_CHECKING:
    from kgmem.exchange.report import ImportReport
    from kgmem.ingestion import Ingester
    from kgmem.language.console import Console
    from kgmem.models.embedders import Embedder
    from kgmem.retrieval.searcher import Searcher

Known = Time | int | None
Progress = Callable[[int, int], None]


class Memory:
    """One collection of a store. It may be shared by threads, and other processes may use the store meanwhile.

    Settings given as keywords override the environment and the store's settings file.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        collection: str = "default",
        *,
        embedder: "str | Embedder | None" = None,
        clock: Clock = system_clock,
        **settings: object,
    ) -> None:
        self.path: Path = find_store(path)
        self.collection = collection
        named = {"embedder": embedder} if isinstance(embedder, str) else {}
        self._settings, self._origins = load_settings(self.path, {**settings, **named})
        self._embedder = None if isinstance(embedder, str) else embedder
        self._embed_on_ingest = True
        self._database = Database(self.path, collection, self._settings.lock_timeout)
        self._ledger = Ledger(self._database, clock)
        self._searching: Searcher | None = None
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Memory({str(self.path)!r}, collection={self.collection!r})"

    def close(self) -> None:
        """Save the indexes and give up the collection's file."""
        searcher, self._searching = self._searching, None
        try:
            if searcher:
                searcher.close()
        finally:
            self._database.close()

    # Writing

    def ingest(
        self,
        text: str | Message | Iterable[Message],
        *,
        said: Time | None = None,
        speaker: str | None = None,
        session: str | None = None,
        agent: str | None = None,
        source: str | None = None,
        recorded: Time | None = None,
    ) -> Receipt:
        """Keep messages whole, and extract and relate their facts. The keywords fill in what a message lacks."""
        messages = _messages(text, said=said, speaker=speaker, session=session, agent=agent, source=source)
        return self._embedded(self._ingester.ingest(messages, recorded=recorded))

    def store(
        self,
        text: str | Message | Iterable[Message],
        *,
        said: Time | None = None,
        speaker: str | None = None,
        session: str | None = None,
        agent: str | None = None,
        source: str | None = None,
    ) -> Receipt:
        """Keep text whole and searchable, with no extraction."""
        messages = _messages(text, said=said, speaker=speaker, session=session, agent=agent, source=source)
        return self._embedded(self._ingester.ingest(messages, extract=False))

    def resume(self) -> Receipt:
        """Extract the facts of the messages that a failed extraction left pending."""
        return self._embedded(self._ingester.resume())

    @contextmanager
    def transaction(self, *, recorded: Time | None = None) -> Iterator[Transaction]:
        """Typed writes, committed together when the block ends. Other threads and processes wait meanwhile."""
        with drafting(self._ledger, recorded) as draft:
            yield Transaction(draft)

    def query(self, script: str, /, **parameters: object) -> Result:
        """Run a script in the query language, and return its last statement's rows."""
        return self.console().run(script, parameters, whole=True)

    def console(
        self, *, read_only: bool = False, max_rows: int | None = None, timeout: float | None = None
    ) -> "Console":
        """Runs one script after another, keeping the clocks pinned by `use` and a transaction left open by `begin`."""
        from kgmem.language.console import Console

        return Console(
            self._ledger,
            self._searcher,
            lambda: self._ingester,
            read_only=read_only,
            max_rows=max_rows,
            timeout=timeout,
        )

    # Reading

    def at(self, as_of: Time | None = None, known_at: Known = None) -> Snapshot:
        """An unchanging view. `known_at` is a time, or a transaction as its number or as "tx:40"."""
        with self._database.reading() as db:
            clocks = clocks_at(db, self._ledger.now(db), as_of, known_at)
        return Snapshot(self._database, clocks, self._searcher, self._read)

    def search(
        self,
        question: str,
        top_k: int = 10,
        *,
        as_of: Time | None = None,
        known_at: Known = None,
        all_versions: bool = False,
        kinds: Iterable[str] | None = None,
        **options: Unpack[SearchOptions],
    ) -> Hits:
        """Facts, events and passages that answer a question, best first."""
        return self.at(as_of, known_at).search(question, top_k, all_versions=all_versions, kinds=kinds, **options)

    def recall(
        self,
        question: str,
        budget: int = 2000,
        *,
        about: str = "user",
        as_of: Time | None = None,
        known_at: Known = None,
        core: bool = True,
        top_k: int | None = None,
        kinds: Iterable[str] | None = None,
        **options: Unpack[SearchOptions],
    ) -> Recall:
        """A block for a prompt, of at most `budget` tokens."""
        snapshot = self.at(as_of, known_at)
        return snapshot.recall(question, budget, about=about, core=core, top_k=top_k, kinds=kinds, **options)

    def history(
        self, name: str | Value, predicate: str | None = None, *, as_of: Time | None = None, known_at: Known = None
    ) -> Result:
        """An entity's timeline, oldest first."""
        return self.at(as_of, known_at).history(name, predicate)

    def profile(self, name: str | Value, *, as_of: Time | None = None, known_at: Known = None) -> Result:
        """What holds of an entity, by topic."""
        return self.at(as_of, known_at).profile(name)

    def entities(self, *, as_of: Time | None = None, known_at: Known = None) -> Result:
        return self.at(as_of, known_at).entities()

    def events(
        self,
        name: str | Value | None = None,
        *,
        during: Time | None = None,
        as_of: Time | None = None,
        known_at: Known = None,
    ) -> Result:
        """The timeline of events, each occurrence once."""
        return self.at(as_of, known_at).events(name, during=during)

    def graph(
        self,
        around: str | Value | None = None,
        *,
        hops: int = 2,
        limit: int = limits.PATH_FACTS,
        as_of: Time | None = None,
        known_at: Known = None,
    ) -> Any:
        """The entities and the facts that join them, as a networkx MultiDiGraph."""
        return self.at(as_of, known_at).graph(around, hops=hops, limit=limit)

    def verify(self) -> Result:
        """Check the hash chain, and replay the log against the stored rows. A fault is an error."""
        return self.query("verify")

    # Moving

    def import_file(self, path: str | os.PathLike[str], **options: Any) -> "ImportReport":
        """Load a table of facts, an export or an ultramemory database, all or nothing."""
        from kgmem.exchange.importing import import_file

        return import_file(self._ledger, path, **options)

    def export(self, file: str | os.PathLike[str] | IO[str]) -> int:
        """Write the whole log as JSON Lines. Returns the number of records."""
        from kgmem.exchange.exporting import export

        return export(self._ledger, file)

    def reembed(self, embedder: "str | Embedder | None" = None, *, progress: Progress | None = None) -> int:
        """Embed whatever has no vector yet or, given another embedder, move the collection to it."""
        return self._searcher().reembed(embedder, progress)

    def _searcher(self) -> "Searcher":
        with self._starting:
            if not self._searching:
                from kgmem.retrieval.searcher import Searcher

                self._searching = Searcher(self._database, self._settings, self._embedder)
            return self._searching

    @cached_property
    def _ingester(self) -> "Ingester":
        from kgmem.ingestion import Ingester

        return Ingester(
            self._ledger, self._settings, self.path, lambda text: self.search(text, kinds=["fact", "event"])
        )

    def _embedded(self, receipt: Receipt) -> Receipt:
        if receipt.tx is None or not self._embed_on_ingest:
            return receipt
        return replace(receipt, notes=(*receipt.notes, *self._searcher().catch_up()))

    def _read(self, script: str, parameters: Mapping[str, object], clocks: Clocks) -> Result:
        from kgmem.language.console import Console

        return Console(self._ledger, self._searcher, lambda: self._ingester, within=clocks).run(script, parameters)


def _messages(given: str | Message | Iterable[Message], **defaults: Any) -> list[Message]:
    items = [given] if isinstance(given, str | Message | bytes | Mapping) or not isinstance(given, Iterable) else given
    messages = []
    for item in items:
        if not isinstance(item, str | Message):
            raise KgmemError(f"A message is text or a Message, not {type(item).__name__}.")
        message = Message(item) if isinstance(item, str) else item
        lacking = {
            name: value for name, value in defaults.items() if value is not None and getattr(message, name) is None
        }
        messages.append(replace(message, **lacking) if lacking else message)
    return messages
