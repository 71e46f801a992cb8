"""When each row is visible, worked out once for a state of the corpus, so that a new pair of clocks costs little."""

from functools import cached_property, lru_cache

import numpy as np

from kgmem.core.periods import BEGINNING, FOREVER
from kgmem.search.index.columns import Array, flagged, ranges
from kgmem.search.index.corpus import NEVER, Corpus
from kgmem.search.index.merged_facts import MergedFacts
from kgmem.store.projection.catalog import Catalog


class Lifetimes:
    """Most rows are visible over one stretch of valid time, from `since` to `until`, at every transaction from theirs.

    The other claims are `tangled`: they were repeated, revised, retracted or merged, and a view decides for each.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.head = corpus, corpus.head
        rows, versions = corpus.rows, corpus.versions
        is_claim = rows.fact >= 0
        numbers = np.flatnonzero(versions.row >= 0)
        claims, starts, ends = versions.row[numbers].astype(np.intp), versions.start[numbers], versions.end[numbers]
        # A coming event is seen from when it was said.
        seen = np.where(versions.happened_to[numbers] == BEGINNING, starts, np.minimum(starts, rows.said[claims]))

        facts, sentences, txs = rows.fact[claims], rows.sentence[claims], rows.tx[claims]
        plain = np.bincount(np.concatenate([facts, rows.fact[is_claim]]))[facts] == 2  # one claim, one version
        plain &= (versions.tx_from[numbers] == txs) & (versions.tx_to[numbers] == NEVER)
        plain &= rows.retracted[claims] == NEVER
        plain &= ~flagged(len(rows), corpus.rows_by_entity.gather(corpus.merged.key))[claims]
        # A lasting fact takes its sentence along when it ends.
        binds = (sentences >= 0) & rows.lasting[claims]
        plain &= ~binds | ((seen <= rows.start[claims]) & (rows.start[claims] < ends))
        plain &= ~binds | (ends == FOREVER) | (rows.tx[sentences] == txs)

        self.since, self.until = np.where(is_claim, FOREVER, rows.said), np.full(len(rows), FOREVER)
        self.since[claims[plain]], self.until[claims[plain]] = seen[plain], ends[plain]
        np.minimum.at(self.until, sentences[plain & binds], ends[plain & binds])
        self.some_end = bool((ends[plain] != FOREVER).any())

        is_claim[claims[plain]] = False
        self.tangled, self.tangled_versions = np.flatnonzero(is_claim), numbers[~plain]
        self._merged: MergedFacts | None = None
        self.marked = lru_cache(maxsize=2)(self._marked)
        self.sitting_lengths = lru_cache(maxsize=2)(self._sitting_lengths)

    @cached_property
    def repeats(self) -> Array:
        """The rows whose text an earlier row has too."""
        rows, labels = self.corpus.rows, self.corpus.vectors.labels
        return np.flatnonzero((rows.label >= 0) & ~flagged(len(rows), labels.row))

    @cached_property
    def moments(self) -> Array:
        """When each row with a vector starts, or else was said."""
        rows = self.corpus.rows
        return np.where(rows.label < 0, FOREVER, np.where(rows.start == BEGINNING, rows.said, rows.start))

    def merged(self, catalog: Catalog) -> MergedFacts:
        if not self._merged or self._merged.catalog.merges is not catalog.merges:
            self._merged = MergedFacts(self.corpus, catalog)
        return self._merged

    def next_change(self, valid: int) -> int:
        """The first later instant at which something may begin or end. Only for the present is it looked for."""
        return (
            int(self._coming[self._coming.searchsorted(valid, "right")])
            if self.head.recorded <= valid < FOREVER
            else valid
        )

    @cached_property
    def _coming(self) -> Array:
        corpus = self.corpus
        rows, versions = corpus.rows, corpus.versions
        columns = (rows.said, rows.start, versions.start, versions.end, corpus.endings.at, corpus.filed.expires)
        coming = (instants[(instants > self.head.recorded) & (instants < FOREVER)] for instants in columns)
        return np.sort(np.concatenate([*coming, [FOREVER]]))

    def _marked(self, count: int) -> tuple[Array, Array]:
        """Each row's filing and confidence after the first so many marks."""
        rows, marks = self.corpus.rows, self.corpus.marks
        if not count:
            return rows.filing, rows.confidence
        last = count - 1 - np.unique(marks.first[:count][::-1], return_index=True)[1]
        marked, source = ranges(marks.first[last], marks.count[last]), np.repeat(last, marks.count[last])
        filing, confidence = rows.filing.copy(), rows.confidence.copy()
        filing[marked], confidence[marked] = marks.filing[source], marks.confidence[source]
        return filing, confidence

    def _sitting_lengths(self, count: int) -> Array:
        """The length of each sitting in the first so many turns, as a multiple of the mean."""
        turns = self.corpus.turns
        lengths = np.bincount(turns.sitting[:count] + 1, turns.length[:count], len(self.corpus.sittings) + 1)[1:]
        return np.asarray(lengths / max(lengths.sum() / max(np.count_nonzero(lengths), 1), 1))
