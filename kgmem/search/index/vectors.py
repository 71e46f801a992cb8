"""A collection's vectors: a matrix of small integers, their sketches once they are many, and then a graph too."""

from pathlib import Path

import numpy as np

from kgmem.search.index import graph
from kgmem.search.index.array_file import checksum
from kgmem.search.index.columns import Array, Arrays, Table, extended
from kgmem.search.index.products import dots
from kgmem.search.index.sketches import Sketches

SKETCHED_FROM = 1500  # vectors; fewer are quicker compared in full
GRAPH_FROM = 200_000  # vectors; below this a scan of the sketches is about as quick as the graph
_WORTH_LOADING = 50  # look-ups; a saved graph takes as long to load as hundreds of scans
_CHUNK = 512  # vectors; what fits the processor's cache
_SKETCHED_AT_ONCE = 8192


class Vectors:
    """One vector for each label, a label being a distinct text. Its scale is 0 until it has its vector."""

    def __init__(self) -> None:
        self.labels = Table(key="i8", row="i8", scale="f4", linked="?")
        self._matrix: Array = np.zeros((0, 0), np.int16)
        self.sketches = Sketches()
        self.graph: graph.Graph | None = None
        self.saved_graph: tuple[Path, int] | None = None  # one that is not loaded yet, and its checksum
        self._graph_wanted = 0
        self.count = 0  # of labels with a vector
        self.linked = 0  # of those, in the graph

    @property
    def size(self) -> int:
        """The length of a vector, or 0 while there is none."""
        return int(self._matrix.shape[1])

    def missing(self) -> Array:
        return np.flatnonzero(self.labels.scale == 0) if self.count < len(self.labels) else np.zeros(0, np.int64)

    def put(self, labels: Array, vectors: Array) -> None:
        """Give unit vectors to labels that had none."""
        if not self.size:
            self._matrix = np.zeros((0, vectors.shape[1]), np.int16)
        self._matrix = extended(self._matrix, len(self.labels))
        scales = np.maximum(np.abs(vectors).max(axis=1), 1e-6) / np.iinfo(np.int16).max
        self._matrix[labels] = np.rint(vectors / scales[:, None])
        self.labels.scale[labels] = scales
        self.count += len(labels)
        if self.count > SKETCHED_FROM:
            self._sketch(labels)

    def get(self, labels: Array) -> Array:
        """The vectors of labels that have one."""
        vectors: Array = self._matrix.take(labels, axis=0).astype(np.float32)
        vectors *= self.labels.scale.take(labels)[:, None]
        return vectors

    def of_rows(self, labels: Array) -> tuple[Array, Array]:
        """The vectors of any labels, -1 among them, with zeros where there is none, and which are real."""
        held = self.holds(labels)
        if held.all():
            return self.get(labels), held
        vectors = np.zeros((len(labels), self.size), np.float32)
        vectors[held] = self.get(labels[held])
        return vectors, held

    def holds(self, labels: Array) -> Array:
        """Which of any labels, -1 among them, have a vector."""
        held: Array = labels >= 0
        return held if self.count == len(self.labels) else held & (self.labels.scale[labels] > 0)

    def cosines(self, query: Array, labels: Array) -> Array:
        """Of labels that have a vector."""
        found = np.empty(len(labels), np.float32)
        for at in range(0, len(labels), _CHUNK):
            found[at : at + _CHUNK] = dots(
                self._matrix.take(labels[at : at + _CHUNK], axis=0).astype(np.float32), query
            )
        scaled: Array = found * self.labels.scale.take(labels)
        return scaled

    def wanted_graph(self) -> graph.Graph | None:
        """The graph, if it holds most vectors. A saved one is loaded only by a process that keeps asking."""
        self._graph_wanted += 1
        if self._graph_wanted > _WORTH_LOADING:
            self.load_graph()
        return self.graph if 2 * self.linked > self.count else None

    def load_graph(self) -> None:
        """One that is missing or damaged is given up, and later writes build another."""
        if not self.saved_graph or not graph.library():
            return
        (path, expected), self.saved_graph = self.saved_graph, None
        try:
            self.graph = graph.Graph(self.size, len(self._matrix), path) if checksum(path) == expected else None
        except (OSError, RuntimeError):
            self.graph = None
        if not self.graph:
            self.labels.linked[:], self.linked = False, 0

    def link(self, most: int) -> int:
        """Add to the graph at most so many vectors. Returns how many it added."""
        if self.count < GRAPH_FROM or self.linked == self.count or self.saved_graph or not graph.library():
            return 0
        self.graph = self.graph or graph.Graph(self.size, len(self._matrix))
        labels = np.flatnonzero((self.labels.scale > 0) & ~self.labels.linked)[:most]
        self.graph.add(labels, self.get(labels), len(self._matrix))
        self.labels.linked[labels] = True
        self.linked += len(labels)
        return len(labels)

    def dump(self) -> Arrays:
        sketches = {f"sketch_{name}": array for name, array in self.sketches.dump().items()}
        return {"matrix": self._matrix, **sketches, **self.labels.dump()}

    def restore(self, arrays: Arrays) -> None:
        self._matrix = arrays["matrix"]
        self.labels.restore(arrays)
        self.sketches.restore({name.removeprefix("sketch_"): array for name, array in arrays.items()})
        self.count = int(np.count_nonzero(self.labels.scale))
        self.linked = int(np.count_nonzero(self.labels.linked))

    def _sketch(self, labels: Array) -> None:
        # The planes rest on the first labels alone, so that every process has the same once those have vectors.
        if not self.sketches.is_aimed or (labels.min() < SKETCHED_FROM and self.labels.scale[:SKETCHED_FROM].all()):
            labels = np.flatnonzero(self.labels.scale)
            self.sketches.aim(self.get(labels[:SKETCHED_FROM]))
        for first in range(0, len(labels), _SKETCHED_AT_ONCE):
            some = labels[first : first + _SKETCHED_AT_ONCE]
            self.sketches.put(some, self.get(some))
