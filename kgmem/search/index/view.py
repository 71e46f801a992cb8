"""What a corpus shows at one pair of clocks."""

from functools import cached_property

import numpy as np

from kgmem.core.periods import BEGINNING, Clocks
from kgmem.search.index.columns import Array, flagged
from kgmem.search.index.lifetimes import Lifetimes
from kgmem.store.projection.catalog import Catalog


class View:
    """It serves every valid time from its own until something begins or ends, so that searches at "now" share one.

    Rows are in the order of their transactions, so the first `known` are all that it may depend on.
    """

    def __init__(self, lifetimes: Lifetimes, clocks: Clocks, catalog: Catalog) -> None:
        self.lifetimes, self.catalog, self.valid, self.tx = lifetimes, catalog, clocks.valid, clocks.tx
        self.corpus = corpus = lifetimes.corpus
        tx = np.int32(clocks.tx)
        self.known = int(corpus.rows.tx.searchsorted(tx, "right"))
        self.filing, self.confidence = lifetimes.marked(int(corpus.marks.tx.searchsorted(tx, "right")))
        self.merged = lifetimes.merged(catalog)
        self.names, self.fact = self.merged.names, self.merged.fact
        # Speakers are numbered as they first come.
        self._speakers = corpus.filed.speaker[: corpus.filed.tx.searchsorted(tx, "right")].max(initial=-1) + 1

    def serves(self, clocks: Clocks) -> bool:
        return clocks.tx == self.tx and (
            clocks.valid == self.valid or self.valid < clocks.valid < self.lifetimes.next_change(self.valid)
        )

    def has_spoken(self, key: str) -> bool:
        return bool(self.corpus.speakers.get(key, self._speakers) < self._speakers)

    def recorded(self, rows: Array) -> Array:
        """Those of some rows, in order, that had been recorded."""
        return rows if self.known == len(self.fact) else rows[: rows.searchsorted(rows.dtype.type(self.known))]

    @cached_property
    def ever(self) -> Array:
        """The facts that hold or had ended, and every sentence so far."""
        shown = self._begun()
        shown[self._tangled(ended=True)] = True
        return shown

    def were_said(self, first: int, end: int) -> Array:
        """`ever`, of some successive sentences alone."""
        said: Array = (self.lifetimes.since[first:end] <= self.valid) & (first < self.known)
        return said

    @cached_property
    def unretracted(self) -> Array:
        """The same, less the sentences whose facts were wrong."""
        rows, claims, shown = self.corpus.rows, self.lifetimes.tangled, self.ever.copy()
        sentences = rows.sentence[claims[rows.retracted[claims] <= self.tx]]
        shown[sentences[sentences >= 0]] = False
        return shown

    @cached_property
    def current(self) -> Array:
        """The facts that hold, and the sentences that stated no fact which has since ended or been retracted."""
        rows, shown = self.corpus.rows, self._begun()
        if self.lifetimes.some_end:
            shown &= self.valid < self.lifetimes.until
        if len(claims := self.recorded(self.lifetimes.tangled)):
            shown[self._tangled(ended=False)] = True
            claims = claims[~shown[claims]]
            claims = claims[rows.sentence[claims] >= 0]
            ended = rows.lasting[claims] & (rows.start[claims] <= self.valid)
            shown[rows.sentence[claims[ended | (rows.retracted[claims] <= self.tx)]]] = False
        shown[self.over] = False
        return shown

    def holds(self, versions: Array, ended: bool = False) -> Array:
        """Which versions are believed and hold or, with `ended`, have begun. A coming event is seen once it is said."""
        table = self.corpus.versions
        claims = table.row[versions]
        coming = (table.happened_to[versions] != BEGINNING) & (self.corpus.rows.said[claims] <= self.valid)
        begun: Array = self._believes(versions) & (claims >= 0) & (coming | (table.start[versions] <= self.valid))
        return begun if ended else begun & (self.valid < table.end[versions])

    @cached_property
    def over(self) -> Array:
        """The sentences and events that have expired, or that somebody has said are outdated. Facts have versions."""
        corpus, endings = self.corpus, self.corpus.endings
        rows = endings.row[(endings.tx <= self.tx) & (self.tx < endings.retracted) & (endings.at <= self.valid)]
        if (expired := corpus.filed.expires <= self.valid).any():
            rows = np.concatenate([rows, np.flatnonzero(expired[self.filing])])
        over: Array = rows[(corpus.rows.fact[rows] < 0) | ~corpus.rows.lasting[rows]]
        return over

    def judged(self) -> list[tuple[int, int]]:
        """The pairs of rows that a link or a supersession joins."""
        links, endings = self.corpus.links, self.corpus.endings
        linked, ended = ((table.tx <= self.tx) & (self.tx < table.retracted) for table in (links, endings))
        ended &= endings.by >= 0
        return [
            *zip(links.earlier[linked].tolist(), links.later[linked].tolist(), strict=True),
            *zip(endings.row[ended].tolist(), endings.by[ended].tolist(), strict=True),
        ]

    def rows_about(self, entity: int) -> Array:
        """The claims that have an entity, under any of its names, as subject or value."""
        lists = [self.corpus.rows_by_entity.get(key) for key in self.merged.same_entities(entity)]
        return self.recorded(lists[0] if len(lists) == 1 else np.unique(np.concatenate(lists)))

    def version_of(self, row: int, ended: bool = True) -> int:
        """The version that a visible claim stands for or repeats. Without `ended`, one that holds."""
        versions, same = self.corpus.versions, self.merged.versions_saying(row)
        if len(same) > 1:
            same = same[self.holds(same, ended)]
        if len(same) == 1:
            return int(same[0])
        if len(own := same[versions.row[same] == row]):
            return int(own[np.lexsort((own, self.holds(own)))[-1]])
        same = same[np.argsort(versions.start[same], kind="stable")]
        ends = np.where(versions.happened_to[same] == BEGINNING, versions.end[same], versions.happened_to[same])
        later = same[ends > self.corpus.rows.start[row]]
        return int(later[0] if len(later) else same[-1])

    def timeline(self, version: int) -> Array:
        """The versions of a version's slot as they are believed, oldest first."""
        versions = self.corpus.versions
        slot = self.corpus.versions_by_slot.get(int(versions.slot[version]))
        if len(slot) == 1:
            return slot
        slot = slot[self._believes(slot)]
        ordered: Array = slot[np.argsort(versions.start[slot], kind="stable")]
        return ordered

    def salience(self, rows: Array) -> Array:
        """Importance, times what each later decay left of it."""
        importance: Array = self.corpus.filed.importance[self.filing[rows]]
        decays = self.corpus.decays
        if not len(decays):
            return importance
        kept = np.where(decays.tx <= self.tx, 1 - decays.rate, 1)
        left: Array = np.r_[np.cumprod(kept[::-1])[::-1], 1][decays.record.searchsorted(self.corpus.rows.record[rows])]
        return np.asarray(importance * left)

    def _believes(self, versions: Array) -> Array:
        table = self.corpus.versions
        believed: Array = (table.tx_from[versions] <= self.tx) & (self.tx < table.tx_to[versions])
        return believed

    def _begun(self) -> Array:
        begun: Array = self.lifetimes.since <= self.valid
        begun[self.known :] = False
        return begun

    def _tangled(self, ended: bool) -> Array:
        """Of the tangled claims, those that stand for a version, and the others that say the same."""
        rows, claims, versions = self.corpus.rows, self.lifetimes.tangled, self.lifetimes.tangled_versions
        if not len(versions):
            return np.zeros(0, np.int64)
        standing = self.corpus.versions.row[versions[self.holds(versions, ended)]]
        claims = self.recorded(claims)
        claims = claims[flagged(len(rows), self.fact[standing])[self.fact[claims]]]
        heard = np.minimum(rows.said[claims], rows.start[claims]) <= self.valid
        return np.append(standing, claims[heard & (self.tx < rows.retracted[claims])])
