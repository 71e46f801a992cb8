"""Vectors as 384 bits each: on which side of some planes they lie. Near vectors mostly lie on the same sides.

A plane that passes close to the query says little, so a scan reads only the third that are farthest from it, which is
a fiftieth of the matrix. Unlike a graph's, its result does not depend on what else is stored.
"""

import numpy as np

from kgmem.search.index.columns import Array, Arrays
from kgmem.search.index.products import dots

_PLANES = 384
_READ = 127  # planes; one less than a power of two, for `_sums`
_CHUNK = 2048  # words of 64 labels; what fits the processor's cache
_SPARSE = 4  # words for each that has a candidate, from which it pays to pick those out


class Sketches:
    """A line for each plane, with a bit for each label. Those of a label with no vector mean nothing."""

    def __init__(self) -> None:
        self._bits: Array = np.zeros((_PLANES, 0), np.uint64)
        self._planes = self._centre = np.zeros(0, np.float32)

    @property
    def is_aimed(self) -> bool:
        return bool(self._planes.size)

    def aim(self, sample: Array) -> None:
        """Lay the planes through the middle of some vectors, since those of some models all point much one way."""
        size, random = sample.shape[1], np.random.default_rng(0)
        sides = (random.normal(size=(size, min(size, _PLANES))) for _ in range(0, _PLANES, size))
        self._planes = np.hstack([np.linalg.qr(side)[0] for side in sides])[:, :_PLANES].astype(np.float32)
        self._centre = sample.mean(axis=0)

    def put(self, labels: Array, vectors: Array) -> None:
        words, places = np.unique(labels // 64, return_inverse=True)
        if (lacking := words[-1] + 1 - self._bits.shape[1]) > 0:
            self._bits = np.pad(self._bits, ((0, 0), (0, lacking + words[-1] // 8)))
        sides = np.unpackbits(self._bits.take(words, axis=1).view(np.uint8), axis=1)
        sides[:, places * 64 + labels % 64] = dots(self._planes.T, vectors - self._centre) > 0
        self._bits[:, words] = np.packbits(sides, axis=1).view(np.uint64)

    def likest(self, query: Array, allowed: Array, count: int) -> Array:
        """At least so many of some labels, given as `packed` gives them, that agree with a query most."""
        # All vectors have much the same share of their centre, so that share of the query tells none apart.
        centre = self._centre
        heights = (query - centre * (query @ centre / max(float(centre @ centre), 1e-9))) @ self._planes
        order = heights.argsort()
        # Those that it is farthest below are taken for as long as they beat the last of the others.
        below = np.count_nonzero(-heights[order[:_READ]] > heights[order[-_READ:]])
        planes = np.concatenate([order[:below], order[_PLANES - _READ + below :]])

        words = np.flatnonzero(allowed)
        if not (is_sparse := len(words) * _SPARSE < words[-1] - words[0]):
            words = np.arange(words[0], words[-1] + 1)
        digits = []
        for first in range(0, len(words), _CHUNK):
            some = words[first : first + _CHUNK]
            agree = self._bits[planes[:, None], some] if is_sparse else self._bits[planes, some[0] : some[-1] + 1]
            np.invert(agree[:below], out=agree[:below])
            digits.append(_sums(agree))
        places = _highest(np.hstack(digits), allowed[words], count)
        labels: Array = words[places >> 6] * 64 + (places & 63)
        return labels

    def dump(self) -> Arrays:
        return {"planes": self._planes, "centre": self._centre, "bits": self._bits}

    def restore(self, arrays: Arrays) -> None:
        self._planes, self._centre, self._bits = arrays["planes"], arrays["centre"], arrays["bits"]


def packed(mask: Array) -> Array:
    """A mask as words of 64 bits."""
    bits = np.packbits(mask)
    return np.concatenate([bits, np.zeros(-len(bits) % 8, np.uint8)]).view(np.uint64)


def _sums(lines: Array) -> Array:
    """How many lines have each bit, as a line for each binary digit, the lowest first. It writes over the lines.

    Half of them are numbers of one digit. These are added in pairs until one is left, with the others as carries.
    """
    count = (len(lines) + 1) // 2
    digits, spare = [lines[:count]], lines[count:]
    while count := count // 2:
        carry, spare, added = spare[:count], spare[count:], []
        for digit in digits:
            left, right = digit[:count], digit[count:]
            # A full adder that needs no room: the sum ends in `carry`, and the next carry in `left`.
            right ^= left
            left ^= carry
            carry ^= right
            left |= right
            left ^= carry
            added.append(carry)
            carry = left
        digits = [*added, carry]
    return np.concatenate(digits)


def _highest(digits: Array, allowed: Array, count: int) -> Array:
    """The places of so many of the highest sums, and of some more that tie with the last."""
    above, level, found = np.zeros_like(allowed), allowed, 0
    for digit in digits[::-1]:
        higher = level & digit
        if found + (more := int(np.bitwise_count(higher).sum())) >= count:
            level = higher
        else:
            above, level, found = above | higher, level ^ higher, found + more
    return np.concatenate([_places(above), _places(level)[: 2 * count - found]])


def _places(words: Array) -> Array:
    held = words.nonzero()[0]
    bits = np.unpackbits(words[held].view(np.uint8)).view(bool).nonzero()[0]
    places: Array = held[bits >> 6] * 64 + (bits & 63)
    return places
