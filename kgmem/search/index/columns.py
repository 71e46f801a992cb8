"""Growing tables of numpy columns. They hold no Python object per row, so they are small, and quick to save."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Arrays = Mapping[str, Array]


def key_of(text: str) -> int:
    """A 64-bit hash that is the same in every process."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def ranges(starts: Array, counts: Array) -> Array:
    """`counts[i]` successive numbers from each `starts[i]`, end to end."""
    ends = counts.cumsum()
    joined: Array = (starts - (ends - counts)).repeat(counts) + np.arange(ends[-1] if len(ends) else 0)
    return joined


def flagged(size: int, positions: Array) -> Array:
    """A mask that is true at some positions."""
    mask = np.zeros(size, bool)
    mask[positions.astype(np.intp)] = True  # numpy's own conversion of narrow indices takes longer
    return mask


def firsts(ordered: Array) -> Array:
    """A mask of where each run of equal items starts."""
    mask = np.empty(len(ordered), bool)
    mask[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=mask[1:])
    return mask


def run_sums(lines: Array, starts: Array) -> Array:
    """The sum of each run of lines. `np.add.reduceat` takes several times as long over wide ones."""
    sizes = np.concatenate([starts[1:], [len(lines)]]) - starts
    order = (-sizes).argsort(kind="stable")  # The runs that go on past any step are then the first.
    starts, longer = starts[order], len(starts) - np.bincount(sizes).cumsum()
    sums = lines.take(starts, axis=0)
    for step, count in enumerate(longer[1:-1].tolist(), 1):
        sums[:count] += lines.take(starts[:count] + step, axis=0)
    ordered: Array = sums.take(order.argsort(), axis=0)
    return ordered


def distinct(items: Array) -> Array:
    """As `np.unique`, without its fixed cost."""
    ordered = np.sort(items)
    kept: Array = ordered[firsts(ordered)]
    return kept


def best(scores: Array, count: int) -> Array:
    """The positions of the highest scores, highest first."""
    if len(scores) <= 4 * count:
        return (-scores).argsort(kind="stable")[:count]
    chosen = (-scores).argpartition(count)[:count]
    return chosen[(-scores[chosen]).argsort(kind="stable")]


def extended(array: Array, length: int) -> Array:
    """An array of a greater length that begins as this one. It grows in place while its base has room to spare.

    Spare room is zeros, and costs no memory until it is written.
    """
    whole = array.base
    if isinstance(whole, np.ndarray) and length <= len(whole) and whole.shape[1:] == array.shape[1:]:
        return whole[:length]
    whole = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    whole[: len(array)] = array
    return whole[:length]


class Table:
    """Named columns of one length. `table.name` is a column, and is stale after the next `add`."""

    def __init__(self, **types: str) -> None:
        self._names, self._length = tuple(types), 0
        vars(self).update((name, np.zeros(0, kind)) for name, kind in types.items())

    def __len__(self) -> int:
        return self._length

    def __getattr__(self, name: str) -> Array:
        raise AttributeError(name)

    def add(self, count: int, /, **columns: ArrayLike) -> None:
        for name in self._names if count else ():
            vars(self)[name] = column = extended(getattr(self, name), self._length + count)
            column[self._length :] = columns[name]
        self._length += count

    def add_rows(self, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            self.add(len(rows), **dict(zip(self._names, zip(*rows, strict=True), strict=True)))

    def dump(self) -> Arrays:
        return {name: getattr(self, name) for name in self._names}

    def restore(self, arrays: Arrays) -> None:
        vars(self).update((name, arrays[name]) for name in self._names)
        self._length = len(arrays[self._names[0]])


class Strings:
    """A list of strings, kept as one run of bytes."""

    def __init__(self) -> None:
        self._bytes, self._bounds = Table(byte="u1"), Table(at="i8")
        self._bounds.add(1, at=0)

    def __getitem__(self, position: int) -> str:
        return self.joined(position, position + 1)

    def joined(self, first: int, end: int) -> str:
        """Some successive strings as one."""
        start, stop = self._bounds.at.item(first), self._bounds.at.item(end)
        return self._bytes.byte[start:stop].tobytes().decode() if start < stop else ""

    def extend(self, strings: Sequence[str]) -> None:
        encoded = [string.encode() for string in strings]
        self._bounds.add(len(encoded), at=len(self._bytes) + np.cumsum([len(part) for part in encoded]))
        joined = np.frombuffer(b"".join(encoded), np.uint8)
        self._bytes.add(len(joined), byte=joined)

    def dump(self) -> Arrays:
        return {**self._bytes.dump(), **self._bounds.dump()}

    def restore(self, arrays: Arrays) -> None:
        self._bytes.restore(arrays)
        self._bounds.restore(arrays)
