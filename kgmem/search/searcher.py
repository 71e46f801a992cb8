"""Search and recall over one collection."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Unpack

import numpy as np

from kgmem.core import limits
from kgmem.core.errors import KgmemError
from kgmem.core.filters import Names
from kgmem.core.periods import Clocks, datetime_of
from kgmem.core.results import Progress, Related
from kgmem.core.settings import Settings
from kgmem.core.values import Value, entity_of
from kgmem.providers.embedders import Embedder, as_stored, load_embedder
from kgmem.search import recall, standing
from kgmem.search.best_hits import Search
from kgmem.search.filter_mask import Options, checked_options
from kgmem.search.hits import Hit, Hits, Pair, Recall, SearchOptions
from kgmem.search.index import graph, intake, terms, vectors
from kgmem.search.index.columns import Array
from kgmem.search.index.indexer import Indexer
from kgmem.search.index.scope import Keywords, Scope
from kgmem.search.index.view import View
from kgmem.search.pairing.later_words import LaterWords
from kgmem.search.pairing.pairs import Topic
from kgmem.search.presenter import Found, Presenter
from kgmem.search.ranking.matching import Matcher
from kgmem.search.ranking.question import read_question
from kgmem.search.scopes import Scopes, Span
from kgmem.store.database import Database
from kgmem.store.projection import stored_vectors
from kgmem.store.projection.catalog import catalog_at
from kgmem.store.projection.connection import Connection

BACKLOG_STEP = 256  # texts that a search embeds before it answers
_LINK_STEP = 500
_RELATED_MESSAGES = 200
_MOST_BUDGET = 1_000_000
_NO_GRAPH = (
    "hnswlib is not installed, so every vector is scanned. At this size, `pip install hnswlib` makes search faster."
)


class Searcher:
    """Threads take turns with its index. It holds neither that nor the database while it embeds a write."""

    def __init__(self, database: Database, settings: Settings, embedder: Embedder | None = None) -> None:
        self._database, self._settings = database, settings
        self._lock = threading.RLock()
        self._has_missed_graph = False
        self._use(Indexer(database, self._embedder(embedder or settings.embedder), self._lock))

    def search(
        self,
        question: str,
        clocks: Clocks,
        *,
        top_k: int = 10,
        all_versions: bool = False,
        kinds: Names = None,
        **options: Unpack[SearchOptions],
    ) -> Hits:
        limits.checked_count(top_k, "top_k", limits.TOP_K)
        checked = checked_options(kinds, options, self._settings)
        if not limits.checked_text(question, "The question", limits.QUESTION_CHARACTERS).strip():
            raise KgmemError("The question is empty. Say what to search for.")
        with self._asking(question, clocks, "ever" if all_versions else "current", checked) as (search, later_words):
            hits = later_words.added(search.hits(top_k), search.topic, checked.where)
            return Hits(hits, dict.fromkeys(search.notes))

    def recall(
        self,
        question: str,
        clocks: Clocks,
        *,
        budget: int = 2000,
        about: str = "user",
        core: bool = True,
        top_k: int | None = None,
        kinds: Names = None,
        **options: Unpack[SearchOptions],
    ) -> Recall:
        limits.checked_count(budget, "The budget", _MOST_BUDGET)
        if top_k is not None:
            limits.checked_count(top_k, "top_k", limits.TOP_K)
        checked, subject = checked_options(kinds, options, self._settings), entity_of(about)
        limits.checked_text(question, "The question", limits.QUESTION_CHARACTERS)
        with self._asking(question, clocks, None, checked) as (search, later_words):
            whole = self._scopes.presenter(search.presenter.scope.view, "current")
            gathered = recall.gather(search, whole, later_words, subject, budget, core, top_k)
            return replace(gathered, as_of=datetime_of(clocks.valid), tx=clocks.tx)

    def later(self, ids: Iterable[int], clocks: Clocks) -> dict[int, tuple[Hit, ...]]:
        """The later words of those claims and messages that are current and have any."""
        with self._standing(clocks) as (whole, later_words):
            found = [
                Found(replace(hit, id=id), row)
                for id in ids
                for hit, row, _ in whole.found(whole.scope.units_named(id))
            ]
            return {hit.id: hit.later for hit in reversed(later_words.added(found)) if hit.later}

    def instructions(self, about: Value, clocks: Clocks) -> tuple[Hit, ...]:
        """The standing instructions in force, the latest first."""
        with self._standing(clocks) as (whole, later_words):
            return tuple(hit for hit in later_words.added(standing.instructions(whole, about)) if not hit.stale)

    def related(self, messages: Sequence[int], clocks: Clocks, most: int = 5) -> tuple[Related, ...]:
        """For each of the last messages of a write, the standing memories that it is likeliest to outdate."""
        with self._standing(clocks) as (_, later_words):
            return tuple(later_words.related(messages[-_RELATED_MESSAGES:], most))

    def likest(self, text: str, clocks: Clocks, most: int) -> list[Hit]:
        """The same for a text that is not stored."""
        try:
            vector = self._indexer.embed([text])[0]
        except KgmemError:
            vector = None
        with self._standing(clocks) as (whole, later_words):
            asked = tuple(dict.fromkeys(terms.of_text(text)))
            units = Matcher(whole.scope, vector, dict.fromkeys(asked, 1)).candidates(6 * most)
            return later_words.likest(Topic(vector, asked, whole.scope.rows_in(np.unique(units))), most)

    def unsettled(self, clocks: Clocks, limit: int = 50) -> list[Pair]:
        """Current memories with a later word that nobody has judged, the likeliest first."""
        with self._standing(clocks) as (_, later_words):
            return later_words.unsettled(limit)

    def check_model(self) -> None:
        """Refuse an embedder that is not the collection's own."""
        with self._lock, self._database.reading() as db:
            self._fit(db, strict=True)

    def head_start(self, turns: Iterable[tuple[str, Sequence[str]]]) -> None:
        """Begin to embed messages, given as their roles and sentences, that `catch_up` will be asked for."""
        texts = (text.strip() for role, texts in turns if intake.is_embedded(role, texts) for text in texts)
        self._indexer.start_on(list(dict.fromkeys(filter(None, texts))))

    def catch_up(self) -> tuple[str, ...]:
        """Embed what was ingested. Returns notes: a write that has been made does not fail for want of a model."""
        try:
            with self._lock, self._database.reading() as db:
                self._fit(db, strict=True)
                (indexer := self._indexer).refresh(db)
                corpus, missing = indexer.corpus, indexer.corpus.vectors.missing()
                told = corpus.rows.turn[corpus.vectors.labels.row[missing]] >= 0
            indexer.fill(corpus, labels := np.concatenate([missing[told], missing[~told][-BACKLOG_STEP:]]))
            indexer.link(len(labels) + _LINK_STEP)
        except KgmemError as error:
            return (f"Stored, but found by keyword only for now. {error}",)
        return ()

    def reembed(self, embedder: str | Embedder | None = None, progress: Progress | None = None) -> int:
        """Embed every text that the embedder has not, then make it the collection's own. Returns how many."""
        with self._lock, self._database.reading() as db:
            self._fit(db, strict=False)
        indexer = self._indexer if embedder is None else Indexer(self._database, self._embedder(embedder), self._lock)
        indexer.forgive()
        done = 0
        while True:
            with self._lock, self._database.reading() as db:
                indexer.refresh(db)
                corpus, missing = indexer.corpus, indexer.corpus.vectors.missing()
            if not len(missing):
                break
            indexer.fill(corpus, missing, progress)
            done += len(missing)
        with self._lock:
            corpus.vectors.load_graph()
        indexer.link(len(corpus.vectors.labels))
        with self._lock:
            if self._database.exists:
                self._database.adopt(indexer.embedder.name)
            self._use(indexer)
            indexer.save()
        return done

    def close(self) -> None:
        with self._lock:
            self._indexer.finish_head_start()
            self._indexer.save()
            self._use(Indexer(self._database, self._indexer.embedder, self._lock))

    def _use(self, indexer: Indexer) -> None:
        self._indexer, self._scopes = indexer, Scopes(indexer, self._database.files.store)

    def _embedder(self, given: str | Embedder) -> Embedder:
        if isinstance(given, str):
            return load_embedder(given, self._settings)
        if not isinstance(getattr(given, "name", None), str) or not callable(getattr(given, "embed", None)):
            raise KgmemError("An embedder is a name, or an object with a `name` and a method `embed(texts)`.")
        return given

    def _fit(self, db: Connection, strict: bool) -> None:
        """Take the embedder in the form that the collection was made with. Where `strict`, refuse any other model."""
        own = stored_vectors.model(db)
        if (fitting := as_stored(self._indexer.embedder, own)) is not self._indexer.embedder:
            self._use(Indexer(self._database, fitting, self._lock))
        if strict and own not in (None, fitting.name):
            raise KgmemError(
                f"This collection was embedded with {own}, and is open with {fitting.name}. "
                f"Set embedder to {own}, or move it to {fitting.name} with `kgmem reembed`."
            )

    def _view(self, clocks: Clocks, strict: bool = True) -> View:
        with self._database.reading() as db:
            self._fit(db, strict)
            self._indexer.refresh(db)
            catalog = catalog_at(db, clocks.tx)
        return self._scopes.view(clocks, catalog)

    @contextmanager
    def _standing(self, clocks: Clocks) -> Iterator[tuple[Presenter, LaterWords]]:
        """All that is current. It needs no model, and does with the vectors that there are."""
        with self._lock:
            view = self._view(clocks, strict=False)
            yield self._scopes.presenter(view, "current"), self._scopes.later_words(view, "current")

    @contextmanager
    def _asking(
        self, text: str, clocks: Clocks, span: Span | None, options: Options
    ) -> Iterator[tuple[Search, LaterWords]]:
        """A search that is ready to run, with the index held."""
        with self._lock:
            search, chosen = self._prepare(text, clocks, span, options)
            seen = self._indexer, self._indexer.changes
        search.embed()
        with self._lock:
            if seen != (self._indexer, self._indexer.changes):
                embedded = search.vectors if seen[0] is self._indexer else {}
                search, chosen = self._prepare(text, clocks, span, options)
                search.vectors = embedded
                search.embed()
            yield search, self._scopes.later_words(search.presenter.scope.view, chosen, options.filters)

    def _prepare(self, text: str, clocks: Clocks, span: Span | None, options: Options) -> tuple[Search, Span]:
        """Without a span, the question tells whether it is about the past."""
        view, indexer = self._view(clocks), self._indexer
        question = read_question(text, clocks.valid, view, options.rewrite)
        span = span or ("unretracted" if "past" in question.cues else "current")
        presenter = self._scopes.presenter(view, span, options.filters)
        if presenter.scope.backlog and text.strip():
            # The search itself reports a model that is missing, and a store that cannot keep them loses only time.
            with suppress(KgmemError):
                indexer.fill(indexer.corpus, _most_needed(presenter.scope, question.terms))
            self._scopes.note_vectors()
        search = Search(indexer, presenter, question, options, clocks.valid, self._settings.reranker)
        recorded = indexer.corpus.rows.tx
        if not len(recorded):
            search.notes.append(f"The collection {self._database.files.collection!r} holds nothing yet.")
        elif recorded[0] > clocks.tx:
            search.notes.append("Nothing had been recorded by that known-at. To ask what was true then, use as-of.")
        if backlog := presenter.scope.backlog:
            search.notes.append(
                f"{backlog:,} texts have no vector yet and were matched by keyword only. `kgmem reembed` embeds them."
            )
        if len(presenter.scope.texts) >= vectors.GRAPH_FROM and not graph.library() and not self._has_missed_graph:
            self._has_missed_graph = True
            search.notes.append(_NO_GRAPH)
        return search, span


def _most_needed(scope: Scope, terms: tuple[int, ...]) -> Array:
    """Labels of the backlog: all of a small one, or else those that the question's keywords find, then the latest."""
    corpus = scope.corpus
    if len(missing := corpus.vectors.missing()) <= BACKLOG_STEP:
        return missing
    found = scope.rows_in(Keywords(scope, dict.fromkeys(terms, 1)).candidates(BACKLOG_STEP // 2))
    labels = corpus.rows.label[np.concatenate([found, np.flatnonzero(scope.mask)[::-1]])]
    labels = labels[(labels >= 0) & (corpus.vectors.labels.scale[labels] == 0)][: 16 * BACKLOG_STEP]
    return np.array(list(dict.fromkeys(labels.tolist()))[:BACKLOG_STEP], np.int64)
