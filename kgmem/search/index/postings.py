"""A map from 64-bit keys to lists of numbers, such as from a term to the rows that hold it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kgmem.search.index.columns import Array, Arrays, firsts, ranges

_NONE = np.zeros(0, np.int32)


class _Segment(NamedTuple):
    keys: Array  # sorted and distinct
    bounds: Array  # key i has values[bounds[i] : bounds[i + 1]]
    values: Array

    @staticmethod
    def of(keys: Array, values: Array) -> "_Segment":
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(firsts(keys))
        return _Segment(keys[starts], np.append(starts, len(keys)).astype(np.int32), values[order])

    def places(self, keys: Array) -> tuple[Array, Array]:
        """Where each key's values start, and how many it has."""
        at = self.keys[:-1].searchsorted(keys)
        starts = self.bounds[at]
        return starts, (self.bounds[at + 1] - starts) * (self.keys[at] == keys)

    def joined(self, later: "_Segment") -> "_Segment":
        keys = np.sort(np.concatenate([self.keys, later.keys]), kind="stable")
        keys = keys[firsts(keys)]
        (_, own), (_, added) = self.places(keys), later.places(keys)
        from_later = np.repeat(np.tile([False, True], len(keys)), np.column_stack([own, added]).ravel())
        values = np.empty(len(from_later), np.int32)
        values[from_later], values[~from_later] = later.values, self.values
        return _Segment(keys, np.append(0, np.cumsum(own + added)).astype(np.int32), values)


class Postings:
    """Each `add` is a sorted segment. Segments of like size merge, so a write costs about its own size."""

    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    def add(self, keys: ArrayLike, values: ArrayLike) -> None:
        if not (numbers := np.asarray(values, np.int32)).size:
            return
        segment = _Segment.of(np.asarray(keys, np.int64), numbers)
        while self._segments and len(self._segments[-1].values) < 8 * len(segment.values):
            segment = self._segments.pop().joined(segment)
        self._segments.append(segment)

    def get(self, key: int) -> Array:
        """The values of a key, in the order they were added."""
        parts = []
        for keys, bounds, values in self._segments:
            at = keys.searchsorted(key)
            if at < len(keys) and keys.item(at) == key:
                parts.append(values[bounds.item(at) : bounds.item(at + 1)])
        return parts[0] if len(parts) == 1 else np.concatenate([_NONE, *parts])

    def gather(self, keys: Array) -> Array:
        """The values of all the keys."""
        return np.concatenate([_NONE, *(part.values[ranges(*part.places(keys))] for part in self._segments)])

    def items(self, keys: Array, most: int) -> tuple[Array, Array]:
        """The values of all the keys, and for each the place of its key. Only a key's first `most` are sure to come."""
        places, values = [_NONE], [_NONE]
        for segment in self._segments:
            starts, counts = segment.places(keys)
            places.append(np.arange(len(keys), dtype=np.int32).repeat(counts := np.minimum(counts, most)))
            values.append(segment.values[ranges(starts, counts)])
        return np.concatenate(places), np.concatenate(values)

    def first(self, keys: Array) -> Array:
        """Each key's first value, or -1."""
        found = np.full(len(keys), -1, np.int32)
        for segment in reversed(self._segments):
            starts, counts = segment.places(keys)
            found = np.where(counts > 0, segment.values[starts], found)
        return found

    def number(self, keys: ArrayLike, count: int) -> tuple[Array, Array]:
        """Give each unseen key the next number from `count` on. Returns each key's number, and where the unseen are."""
        given = np.asarray(keys, np.int64)
        unseen = np.flatnonzero(self.first(given) < 0)
        unseen = np.sort(unseen[np.unique(given[unseen], return_index=True)[1]])
        self.add(given[unseen], count + np.arange(len(unseen)))
        return self.first(given), unseen

    def dump(self) -> Arrays:
        return {f"{name}{at}": a for at, part in enumerate(self._segments) for name, a in part._asdict().items()}

    def restore(self, arrays: Arrays) -> None:
        self._segments = [
            _Segment(*(arrays[f"{name}{at}"] for name in _Segment._fields)) for at in range(len(arrays) // 3)
        ]
