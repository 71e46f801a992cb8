"""The nearest of some vectors: compared in full if they are few, else by their sketches first, else by the graph."""

from functools import cached_property

import numpy as np

from kgmem.search.index import vectors as stored
from kgmem.search.index.columns import Array, best
from kgmem.search.index.sketches import packed

# What it takes to find over 99 in 100 of the nearest among real sentences.
_LEAST_COMPARED, _COMPARED_FOR_EACH = 256, 5
_LEAST_EFFORT = 200


class Candidates:
    """Those of the first labels that a mask allows. Each must have a vector."""

    def __init__(self, vectors: stored.Vectors, allowed: Array) -> None:
        self._vectors, self._allowed = vectors, allowed
        self._count = int(np.count_nonzero(allowed))

    def __len__(self) -> int:
        return self._count

    def nearest(self, query: Array, count: int) -> Array:
        if self._count <= count:
            return self._labels
        if self._count <= max(stored.SKETCHED_FROM, 2 * _COMPARED_FOR_EACH * count):
            labels = self._labels
        elif self._count < stored.GRAPH_FROM or not len(labels := self._from_graph(query, count)):
            labels = self._from_sketches(query, count)
        return labels[best(self._vectors.cosines(query, labels), count)]

    def sample(self, count: int) -> Array:
        """About so many, evenly spread."""
        step = self._count // count + 1
        if self._count < 50 * count:
            return self._labels[::step]
        return np.flatnonzero(self._allowed[::step]) * step

    def _from_sketches(self, query: Array, count: int) -> Array:
        """Labels that the nearest are among."""
        wanted = max(_LEAST_COMPARED, _COMPARED_FOR_EACH * count) * (1 + self._count // stored.GRAPH_FROM // 2)
        return self._labels if self._count <= wanted else self._vectors.sketches.likest(query, self._packed, wanted)

    def _from_graph(self, query: Array, count: int) -> Array:
        """The same, or none if the graph would save no time."""
        vectors = self._vectors
        if not (graph := vectors.wanted_graph()):
            return np.zeros(0, np.int64)
        # Asking the graph for more and dropping what is hidden beats its own filter, which calls Python at each step.
        asked = max(int(1.5 * count * vectors.count / self._count), _LEAST_EFFORT)
        for effort in (asked, 4 * asked):
            found = graph.nearest(query, min(effort, vectors.linked))
            found = found[found < len(self._allowed)]
            found = found[self._allowed[found]]
            if len(found) >= count:
                return np.concatenate([found[:count], self._from_unlinked(query, count)])
        return np.zeros(0, np.int64)

    @cached_property
    def _labels(self) -> Array:
        return np.flatnonzero(self._allowed)

    @cached_property
    def _packed(self) -> Array:
        return packed(self._allowed)

    def _from_unlinked(self, query: Array, count: int) -> Array:
        """Labels that the nearest of those which the graph lacks are among."""
        if self._vectors.linked == self._vectors.count:
            return np.zeros(0, np.int64)
        unlinked = self._allowed & ~self._vectors.labels.linked[: len(self._allowed)]
        return Candidates(self._vectors, unlinked)._from_sketches(query, count)
