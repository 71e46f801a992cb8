"""How well passages and facts match one text, by meaning and by keyword."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from kgmem.search.index import terms
from kgmem.search.index.columns import Array, run_sums
from kgmem.search.index.products import dots
from kgmem.search.index.scope import Keywords, Scope

# What an unrelated text is taken to score, worth this many texts, until a collection is large enough to tell.
_USUAL_COSINE, _USUAL_SPREAD, _USUAL_WORTH = 0.05, 0.09, 20
_NAME_WORTH = 0.25  # about what a fact's cosine gains from the name alone, which a voiced sentence goes without


@dataclass(frozen=True)
class Matches:
    """A column for each measure, a line for each unit. Meaning is in standard deviations above an ordinary text."""

    units: Array
    row: Array  # the unit's sentence that matches best
    cosine: Array  # the highest of its sentences; NaN if none has a vector
    sentence: Array  # meaning, of the best sentence
    passage: Array  # meaning, of all its sentences together
    personal: Array  # meaning, of the best sentence that is a statement about its speaker
    keywords: Array
    phrase: Array  # keywords, of the best sentence
    exact: Array  # the share of the identifiers asked for that it holds
    asked: Array  # meaning and keywords, of the best sentence that is a question
    length: Array
    traits: Array

    @cached_property
    def strength(self) -> Array:
        strength: Array = np.maximum(self.sentence, 0) + self.keywords
        return strength

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(*(np.concatenate([getattr(m, field.name) for m in (self, other)]) for field in fields(self)))


class Matcher:
    def __init__(
        self,
        scope: Scope,
        vector: Array | None,
        terms: Mapping[int, float],
        voice: Array | None = None,
        identifiers: Sequence[int] = (),
    ) -> None:
        """Without a vector, keywords alone match. Sentences are matched with `voice` if it is given, and facts not."""
        self._voice = voice
        self.scope = scope
        self.vector = vector if len(scope.texts) else None
        self.keywords = Keywords(scope, terms)
        self._exact = np.array([term in identifiers for term in self.keywords.terms]) / max(len(set(identifiers)), 1)
        self._mean, self._spread = _USUAL_COSINE, _USUAL_SPREAD
        if self.vector is not None:
            sample = dots(scope.ordinary, self.vector if voice is None else voice)
            count = len(sample) + _USUAL_WORTH
            self._mean = (float(sample.sum()) + _USUAL_WORTH * _USUAL_COSINE) / count
            deviations = sample - sample.sum() / max(len(sample), 1)
            self._spread = math.sqrt((float(deviations @ deviations) + _USUAL_WORTH * _USUAL_SPREAD**2) / count)

    def candidates(self, count: int) -> Array:
        """About so many units for their meaning, and as many for their keywords."""
        units = self.keywords.candidates(count)
        if self.vector is None:
            return units
        nearest = [self.scope.nearest(vector, count) for vector in (self.vector, self._voice) if vector is not None]
        return np.concatenate([units, self.scope.corpus.rows.unit[np.concatenate(nearest)]])

    def measure(self, units: Array) -> Matches:
        """The units must be distinct, in order, and each have a row in the scope."""
        table = self.scope.corpus.rows
        rows = self.scope.rows_in(units)
        starts = table.unit[rows].searchsorted(units)
        lengths, traits = table.length[rows], table.traits[rows]
        length = np.add.reduceat(lengths, starts)

        counts, weights = self.keywords.counts(rows), 3 * self.keywords.weights
        of_rows = weights @ Keywords.saturated(counts, np.ones(1))
        counts = np.add.reduceat(counts, starts, axis=1)
        of_units = weights @ Keywords.saturated(counts, length / self.scope.mean_length)

        cosines, whole = self._cosines(rows, starts, self.vector)
        cosine = np.fmax.reduceat(cosines, starts)
        if self.vector is not None and self._voice is not None:
            voiced, voiced_whole = self._cosines(rows, starts, self._voice)
            cosines = np.where(table.fact[rows] < 0, voiced, cosines - _NAME_WORTH)
            whole = np.where(table.fact[units] < 0, voiced_whole, whole - _NAME_WORTH)
        meaning = self.standard(cosines)
        both = np.maximum(meaning, 0) + of_rows
        return Matches(
            units=units,
            row=rows[np.lexsort((-both, table.unit[rows]))[starts]],
            cosine=cosine,
            sentence=self.standard(np.fmax.reduceat(cosines, starts)),
            passage=self.standard(whole),
            personal=np.maximum.reduceat(meaning * ((traits & terms.PERSONAL > 0) | (table.fact[rows] >= 0)), starts),
            keywords=of_units,
            phrase=np.maximum.reduceat(of_rows, starts),
            exact=self._exact @ (counts > 0),
            asked=np.maximum.reduceat(both * (traits & terms.ASKS > 0), starts),
            length=length,
            traits=np.bitwise_or.reduceat(traits, starts),
        )

    def standard(self, cosines: Array) -> Array:
        """Cosines on a scale that means the same for every model and question. An unknown one is ordinary."""
        return np.where(np.isnan(cosines), 0, (cosines - self._mean) / self._spread)

    def _cosines(self, rows: Array, starts: Array, query: Array | None) -> tuple[Array, Array]:
        """Of each row, and of the sum of each unit's rows, in which a longer sentence counts for more."""
        if query is None:
            return np.full(len(rows), np.nan), np.full(len(starts), np.nan)
        vectors, held = self.scope.corpus.vectors.of_rows(self.scope.corpus.rows.label[rows])
        cosines = np.where(held, dots(vectors, query), np.nan)
        if len(starts) == len(rows):
            return cosines, cosines
        vectors *= np.sqrt(self.scope.corpus.rows.length[rows] + 1, dtype=np.float32)[:, None]
        sums = run_sums(vectors, starts)
        norms = np.sqrt(np.einsum("ij,ij->i", sums, sums))
        return cosines, np.where(norms > 0, dots(sums, query) / np.maximum(norms, 1e-9), np.nan)
