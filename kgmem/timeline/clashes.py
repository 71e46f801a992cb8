"""CONTRADICT edges: each claim points to the latest claims of lower rank that it clashes with."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter

from kgmem.timeline.evidence import Evidence
from kgmem.timeline.line import Line

# Sixty revisions of one figure all clash with each other. Each points to a few, so that edges grow only as claims do.
MOST_CLASHES = 4
_LARGE_CLUSTER = 500
_RANK = attrgetter("rank")


class _Cluster:
    """A cluster's claims by rank. A large one is searched with arrays."""

    def __init__(self, claims: Iterable[Evidence]) -> None:
        self._claims = sorted(claims, key=_RANK)
        if len(self._claims) > _LARGE_CLUSTER:
            import numpy as np

            sides = {side: number for number, side in enumerate({claim.side for claim in self._claims})}
            self._columns = np.array([(sides[c.side], c.firm, c.vouched) for c in self._claims]).T.copy()

    def below(self, claim: Evidence) -> Iterator[Evidence]:
        """Claims of lower rank that may clash with this one, the highest first."""
        at = bisect_left(self._claims, claim.rank, key=_RANK)
        if len(self._claims) <= _LARGE_CLUSTER:
            return reversed(self._claims[:at])
        side, firm, vouched = self._columns
        found = ((side[:at] != side[at]) & (firm[:at] <= claim.vouched) & (vouched[:at] >= claim.firm)).nonzero()[0]
        return map(self._claims.__getitem__, found[::-1])


# The clusters that one transaction has ranked so far, by the identity of their lists.
Ranked = dict[int, _Cluster]


def affected(line: Line, changed: Sequence[Evidence]) -> Iterator[Evidence]:
    """The claims whose edges may alter when these come or go."""
    lowest: dict[int, tuple[list[Evidence], tuple[int, int]]] = {}
    for claim in sorted(changed, key=_RANK):
        cluster = line.track.cluster_at(claim.start) if line.competes(claim) else []
        if line.denials or cluster != [claim]:
            yield claim
            yield from filter(claim.clashes, _opposed(line, claim))
            lowest.setdefault(id(cluster), (cluster, claim.rank))
    for cluster, rank in lowest.values():
        yield from (claim for claim in cluster if claim.rank > rank)


def contradicted(line: Line, claim: Evidence, ranked: Ranked) -> Iterator[int]:
    if line.competes(claim) and len(cluster := line.track.cluster_at(claim.start)) > 1:
        if id(cluster) not in ranked:
            ranked[id(cluster)] = _Cluster(cluster)
        yield from _first_few(claim, ranked[id(cluster)].below(claim))
    if opposed := _opposed(line, claim):
        yield from _first_few(claim, sorted((c for c in opposed if c.rank < claim.rank), key=_RANK, reverse=True))


def _opposed(line: Line, claim: Evidence) -> list[Evidence]:
    """In a `one` slot the denials of a value stay outside the track, and meet only that value's assertions."""
    if not (line.is_slot and claim.value):
        return []
    lane = (line.assertions if claim.denial else line.denials).get(claim.value, [])
    return lane[bisect_left(lane, claim.firm, key=attrgetter("vouched")) :]


def _first_few(claim: Evidence, others: Iterable[Evidence]) -> Iterator[int]:
    # An overwrite does not dispute what was logged before it: it replaces it.
    clashing = (
        other.id for other in others if claim.clashes(other) and not (claim if claim.id > other.id else other).overwrite
    )
    return islice(clashing, MOST_CLASHES)
