"""The reads of a `Memory`. Each takes a snapshot at the clocks that it is given, and asks that."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Unpack

from kgmem.api.parts import Parts
from kgmem.api.snapshot import Snapshot
from kgmem.core import limits
from kgmem.core.errors import KgmemError
from kgmem.core.periods import Clocks, Time
from kgmem.core.results import Progress, Result
from kgmem.core.values import Value
from kgmem.reads.clocks import clocks_at
from kgmem.reads.memories import ListFilters
from kgmem.reads.primer import MOST_TOKENS
from kgmem.reads.stats import Stats
from kgmem.search.hits import Hits, Recall, SearchOptions
from kgmem.store.projection.connection import Connection

if TYPE_CHECKING:
    from kgmem.providers.embedders import Embedder

Known = Time | int | None


class Reader(ABC):
    _parts: Parts

    @abstractmethod
    def _read(self, script: str, parameters: Mapping[str, object], clocks: Clocks) -> Result: ...

    @abstractmethod
    def _record(self, recall: Recall, question: str, session: str | None, agent: str | None) -> Recall: ...

    def at(self, as_of: Time | None = None, known_at: Known = None) -> Snapshot:
        """An unchanging view. `known_at` is a time, or a transaction as its number or as "tx:40"."""
        with self._parts.database.reading() as db:
            return self._snapshot(db, as_of, known_at)

    def reembed(self, embedder: "str | Embedder | None" = None, *, progress: Progress | None = None) -> int:
        """Embed whatever has no vector yet or, given another embedder, move the collection to it."""
        return self._parts.searcher().reembed(embedder, progress)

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
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.search(question, top_k, all_versions=all_versions, kinds=kinds, **options)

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
        record: bool = False,
        session: str | None = None,
        agent: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> Recall:
        """A block for a prompt, of at most `budget` tokens. With `record`, what it shows is logged for `replay`."""
        if not record and (session is not None or agent is not None):
            raise KgmemError("session and agent label a recall with record=True. To filter, use sessions or agents.")
        with self._asking(as_of, known_at) as snapshot:
            recall = snapshot.recall(question, budget, about=about, core=core, top_k=top_k, kinds=kinds, **options)
        return self._record(recall, question, session, agent) if record else recall

    def history(
        self, name: str | Value, predicate: str | None = None, *, as_of: Time | None = None, known_at: Known = None
    ) -> Result:
        """An entity's timeline, oldest first."""
        with self._parts.database.reading() as db:  # It is so quick that taking the tables twice would show.
            return self._snapshot(db, as_of, known_at).history(name, predicate)

    def profile(self, name: str | Value, *, as_of: Time | None = None, known_at: Known = None) -> Result:
        """What holds of an entity, by topic."""
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.profile(name)

    def entities(self, *, as_of: Time | None = None, known_at: Known = None) -> Result:
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.entities()

    def events(
        self,
        name: str | Value | None = None,
        *,
        during: Time | None = None,
        as_of: Time | None = None,
        known_at: Known = None,
    ) -> Result:
        """The timeline of events, each occurrence once."""
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.events(name, during=during)

    def edges(
        self,
        about: str | Value | int | Iterable[int] | None = None,
        *,
        as_of: Time | None = None,
        known_at: Known = None,
    ) -> Result:
        """The edges between claims: all, those of an entity, or those that touch some ids."""
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.edges(about)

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
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.graph(around, hops=hops, limit=limit)

    def list(
        self,
        *,
        limit: int = 50,
        offset: int = 0,
        as_of: Time | None = None,
        known_at: Known = None,
        **filters: Unpack[ListFilters],
    ) -> Result:
        """Memories, newest first. It has the filters of `search`, and `origins` and `stale`."""
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.list(limit=limit, offset=offset, **filters)

    def show(self, id: int | Iterable[int], *, as_of: Time | None = None, known_at: Known = None) -> Result:
        """All that is known of a memory, or of several: one row each."""
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.show(id)

    def primer(
        self,
        about: str | Value = "user",
        *,
        budget: int = MOST_TOKENS,
        as_of: Time | None = None,
        known_at: Known = None,
    ) -> str:
        """Markdown for a MEMORY.md: who, active projects and key preferences, in at most `budget` tokens."""
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.primer(about, budget=budget)

    def stats(self, *, as_of: Time | None = None, known_at: Known = None) -> Stats:
        """Counts by kind, category and status, the size on disk, and the files that most memories are tied to."""
        with self._asking(as_of, known_at) as snapshot:
            return snapshot.stats()

    def _snapshot(self, db: Connection, as_of: Time | None, known_at: Known) -> Snapshot:
        parts = self._parts
        return Snapshot(
            parts.database, clocks_at(db, parts.ledger.now(db), as_of, known_at), parts.searcher, self._read
        )

    @contextmanager
    def _asking(self, as_of: Time | None, known_at: Known) -> Iterator[Snapshot]:
        with self._parts.database.looking_once():
            yield self.at(as_of, known_at)
