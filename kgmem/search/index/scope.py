"""The rows that one search may return, and the look-ups among them by vector and by keyword."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from kgmem.search.index.columns import Array, best, firsts, ranges
from kgmem.search.index.nearest import Candidates
from kgmem.search.index.terms import are_everyday
from kgmem.search.index.view import View

_SATURATION, _LENGTH_SHARE = 1.2, 0.5  # k1 and b of BM25
# A term with more postings than this only scores rows that were found some other way, so a search stays as quick.
_POSTINGS_READ = 3000
_SAMPLED_ROWS, _SAMPLED_VECTORS = 2048, 256
_UNEVEN = 8  # a term with so many times more rows than a rare one should have, visible or not, is not rare
_REPEAT = 0.2  # what a term counts for again in the same unit, when candidates are chosen


class Scope:
    """One mask, shared by vectors and postings. Its statistics are of its own rows, so no later write moves a score."""

    def __init__(self, view: View, mask: Array) -> None:
        self.view, self.corpus, self.mask = view, view.corpus, mask
        self.size = int(np.count_nonzero(mask))
        rows, step = self.corpus.rows, self.size // _SAMPLED_ROWS + 1
        sample = np.flatnonzero(mask)[::step] if step < 8 else np.flatnonzero(mask[::step]) * step
        # A passage counts at its first row, or else at the first after one that is hidden.
        units = max(int(np.count_nonzero((rows.unit[sample] == sample) | ~mask[sample - 1])), 1)
        self.units = max(round(self.size * units / max(len(sample), 1)), 1)
        self.mean_length = max(float(rows.length[sample].sum()) / units, 1.0)
        self.note_vectors()

    def note_vectors(self) -> None:
        """Look again at which of its texts have a vector."""
        vectors, repeats = self.corpus.vectors, self.view.lifetimes.repeats
        rows = self.view.recorded(vectors.labels.row)
        # Where each row has a text of its own, as imported facts do, labels are rows.
        wanted = self.mask[: len(rows)].copy() if len(rows) and rows[-1] == len(rows) - 1 else self.mask.take(rows)
        wanted[self.corpus.rows.label[self.shown(repeats)]] = True
        whole = vectors.count == len(vectors.labels)
        self.texts = Candidates(vectors, wanted if whole else wanted & (vectors.labels.scale[: len(wanted)] > 0))
        self.backlog = 0 if whole else int(np.count_nonzero(wanted)) - len(self.texts)
        vars(self).pop("ordinary", None)

    @cached_property
    def ordinary(self) -> Array:
        """The vectors of an even sample of its texts, which show what an ordinary one scores with this model."""
        return self.corpus.vectors.get(self.texts.sample(_SAMPLED_VECTORS))

    def postings(self, term: int) -> Array:
        """The rows that hold a term and had been recorded, visible or not."""
        return self.view.recorded(self.corpus.rows_by_term.get(term))

    def nearest(self, query: Array, count: int) -> Array:
        """The rows of the nearest texts. Of a text that is said over and over, the latest rows will do."""
        rows = self.shown(self.corpus.rows_by_label.gather(self.texts.nearest(query, count)))
        if len(rows) <= 3 * count:
            return rows
        rows = rows[np.lexsort((-rows, self.corpus.rows.label[rows]))]
        ordered = self.corpus.rows.label[rows]
        return rows[best(ordered.searchsorted(ordered) - np.arange(len(rows)), 3 * count)]

    def shown(self, rows: Array) -> Array:
        kept: Array = rows.compress(self.mask.take(rows))
        return kept

    def rows_in(self, units: Array) -> Array:
        return self.shown(ranges(units, self.corpus.unit_sizes(units)))

    def units_named(self, id: int) -> list[int]:
        """The visible passages of a message, or a claim if it is visible."""
        rows = self.shown(np.array(self.corpus.rows_named(id), np.int64))
        return list(dict.fromkeys(self.corpus.rows.unit[rows].tolist()))

    def rows_of_rare_terms(self, terms: Array, rare: int, most: int) -> Array:
        """The rows that hold a term which at most `rare` rows do, the rarest terms first."""
        common = _UNEVEN * rare * self.view.known // max(self.size, 1)
        places, rows = self.corpus.rows_by_term.items(terms[~are_everyday(terms)], common + 1)
        shown = self.mask.take(rows) & (np.bincount(places, rows < self.view.known) <= common)[places]
        places, rows = places[shown], rows[shown]
        counts = np.bincount(places)[places]
        kept = np.flatnonzero(counts <= rare)
        found: Array = rows[kept[np.lexsort((-rows[kept], counts[kept]))[:most]]]
        return found

    def sittings(self, rows: Array) -> Array:
        """The sitting of each row, or -1."""
        turns = self.corpus.rows.turn.take(rows)
        return np.where(turns >= 0, self.corpus.turns.sitting.take(turns), -1) if len(self.corpus.turns) else turns

    def rows_during(self, start: int, end: int) -> Array:
        """The rows with a vector that start, or else were said, in a period."""
        moments = self.view.lifetimes.moments
        return np.flatnonzero((start <= moments) & (moments < end) & self.mask)

    @property
    def sitting_lengths(self) -> Array:
        """The length of each sitting, as a multiple of the mean."""
        return self.view.lifetimes.sitting_lengths(len(self.view.recorded(self.corpus.turns.first)))


class Keywords:
    """BM25 for one set of weighted terms. A unit of common length that holds each term once scores about 1 or 2."""

    def __init__(self, scope: Scope, terms: Mapping[int, float]) -> None:
        self._scope = scope
        found = {term: rows for term in terms if len(rows := scope.postings(term))}
        self.terms: list[int] = []  # the rarest first
        self._postings: list[Array] = []  # a row stands in one as often as it holds the term
        rarity = []
        for term, rows in sorted(found.items(), key=lambda item: len(item[1])):
            step = len(rows) // _POSTINGS_READ + 1
            units = scope.corpus.rows.unit.take(scope.shown(rows[::step]))
            if len(units) or step > 1:
                count = min((int(np.count_nonzero(units[1:] != units[:-1])) + 1) * step, scope.units)
                rarity.append(terms[term] * math.log(1 + (scope.units - count + 0.5) / (count + 0.5)))
                self.terms.append(term)
                self._postings.append(rows)
        # A term that nothing holds counts in the scale too, so that one stray word of a long question is a weak match.
        unmet = (len(terms) - len(rarity)) * math.log(1 + scope.units) ** 2 / 4
        self.weights = np.array(rarity) / max(math.sqrt(sum(weight**2 for weight in rarity) + unmet), 1e-9)

    def candidates(self, count: int) -> Array:
        """The units that hold most of the weight of the terms, roughly."""
        scope, table = self._scope, self._scope.corpus.rows
        lists, weights = list[Array](), []
        room = max(_POSTINGS_READ, 4 * count)
        for rows, weight in zip(self._postings, self.weights, strict=True):
            if len(rows) > room and lists and len(rows) * scope.size > room * scope.view.known:
                continue
            if len(rows := scope.shown(rows)[-room:]):
                lists.append(rows)
                weights.append(weight)
        if not lists:
            return np.zeros(0, np.int32)
        rows = np.concatenate(lists)
        units = table.unit.take(rows)
        gains = np.repeat(weights, list(map(len, lists))) / (1 + table.length.take(rows) / 100)
        gains[~firsts(units)] *= _REPEAT
        order = np.argsort(units, kind="stable")
        starts = np.flatnonzero(firsts(units := units[order]))
        found: Array = units[starts[best(np.add.reduceat(gains[order], starts), count)]]
        return found

    def counts(self, rows: Array) -> Array:
        """How often each term is in each row, a term to a line."""
        both = np.concatenate([rows, rows + 1]).astype(np.int32)
        places = np.array([postings.searchsorted(both) for postings in self._postings]).reshape(-1, 2, len(rows))
        counts: Array = places[:, 1] - places[:, 0]
        return counts

    @staticmethod
    def saturated(counts: Array, lengths: Array) -> Array:
        """What each term gives before its weight. Lengths are multiples of the mean."""
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * lengths)
        gains: Array = counts * (_SATURATION + 1) / (counts + damping)
        return gains

    def sitting_scores(self, sittings: Array) -> Array:
        """BM25 of whole sittings."""
        scope = self._scope
        counts, size = np.zeros((len(self.terms), len(sittings))), len(scope.corpus.sittings) + 1
        for at, rows in enumerate(self._postings):
            if len(rows) <= _POSTINGS_READ:
                counts[at] = np.bincount(scope.sittings(scope.shown(rows)) + 1, minlength=size).take(sittings + 1)
        return np.asarray(self.weights @ self.saturated(counts, scope.sitting_lengths[sittings]))
