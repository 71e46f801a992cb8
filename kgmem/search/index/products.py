"""Dot products that keep to one core.

OpenBLAS shares out any product of some size, and its threads then spin for a tenth of a second. That takes from the
embedder, and from other requests, far more than it saves.
"""

import numpy as np

from kgmem.search.index.columns import Array

_ON_ONE_CORE, _WORTH_ALL_CORES = 450_000, 500_000_000  # multiplications
_TILE = 32  # lines


def dots(lines: Array, others: Array) -> Array:
    """Of each line with a vector, or with each of some other lines."""
    if not _ON_ONE_CORE < len(lines) * others.size < _WORTH_ALL_CORES:
        return np.asarray(lines @ others.T)
    if others.ndim == 1:
        return dots(lines, others[None])[:, 0]
    cells = max(_ON_ONE_CORE // lines.shape[1], 1)
    height = min(len(lines), cells, max(_TILE, cells // len(others)))
    width, found = cells // height, np.empty((len(lines), len(others)), np.result_type(lines, others))
    for top in range(0, len(lines), height):
        for left in range(0, len(others), width):
            found[top : top + height, left : left + width] = lines[top : top + height] @ others[left : left + width].T
    return found
