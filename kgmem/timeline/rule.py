"""The resolution rule, as one sweep over valid time: the freshest evidence about an instant wins."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from kgmem.timeline.evidence import Evidence

_VOUCHED = attrgetter("vouched")


class Pick(NamedTuple):
    """The claim that wins from `start` to `end`, if any does."""

    start: int
    end: int
    winner: Evidence | None
    disputed: bool = False


def sweep(claims: Sequence[Evidence], start: int, end: int) -> list[Pick]:
    """Picks that cover all the time from `start` to `end`, in order."""
    if not claims:
        return [Pick(start, end, None)]
    # In a plain series the newest claim covers the whole stretch, and is later in every way than those it follows.
    newest = claims[-1]
    if (
        newest.start <= start
        and end <= newest.end
        and all(c.vouched < newest.start and not c.overwrite for c in claims[:-1])
    ):
        return [Pick(start, end, newest)]
    picks: list[Pick] = []
    for first, last, floor in _floors(claims, start, end):
        for pick in _contest([claim for claim in claims if claim.id >= floor and claim.end > first], first, last):
            if picks and picks[-1][2:] == pick[2:]:
                pick = pick._replace(start=picks.pop().start)
            picks.append(pick)
    return picks


def rivals(claims: Sequence[Evidence], instant: int) -> list[Evidence]:
    """The leader at an instant and the claims that clash with it, the winner first."""
    floor = next(_floors(claims, instant, instant + 1))[2]
    counting = [claim for claim in claims if claim.id >= floor]
    kept = [claim for begins, claim in _entries(counting) if begins <= instant < claim.end]
    if not kept:
        return []
    leader = max(kept, key=lambda claim: (min(instant, claim.vouched), claim.rank))
    return sorted([leader, *filter(leader.clashes, kept)], key=attrgetter("rank"), reverse=True)


def _floors(claims: Sequence[Evidence], start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Stretches of time, each with the id of the latest overwrite that covers it. Earlier claims are hidden there."""
    waiting = sorted((c for c in claims if c.overwrite), key=attrgetter("start"), reverse=True)
    cuts = {instant for claim in waiting for instant in (claim.start, claim.end) if start < instant < end}
    covering: list[tuple[int, int]] = []
    for first, last in pairwise([start, *sorted(cuts), end]):
        while waiting and waiting[-1].start <= first:
            claim = waiting.pop()
            heappush(covering, (-claim.id, claim.end))
        while covering and covering[0][1] <= first:
            heappop(covering)
        yield first, last, -covering[0][0] if covering else 0


def _entries(claims: Sequence[Evidence]) -> Iterator[tuple[int, Evidence]]:
    """When each claim enters the contest: a vague start cannot precede a sighting of something else."""
    ordered = sorted(claims, key=_VOUCHED)
    sightings = [claim.vouched for claim in ordered]
    # For each position, the nearest earlier one that takes another side.
    other_side: list[int] = []
    for at, claim in enumerate(ordered):
        other_side.append(other_side[-1] if at and ordered[at - 1].side == claim.side else at - 1)
    for claim in ordered:
        at = -1 if claim.overwrite else bisect_left(sightings, claim.firm) - 1
        if at >= 0 and ordered[at].side == claim.side:
            at = other_side[at]
        yield (max(claim.start, sightings[at] + 1) if at >= 0 else claim.start), claim


def _contest(claims: Sequence[Evidence], start: int, end: int) -> Iterator[Pick]:
    """The picks over a stretch in which no overwrite begins or ends."""
    entering = sorted(_entries(claims), key=lambda entry: entry[0], reverse=True)
    cuts = {instant for begins, claim in entering for instant in (begins, claim.vouched + 1, claim.end)}
    field = _Field(contested=len({claim.side for claim in claims}) > 1)
    for first, last in pairwise([start, *sorted(cut for cut in cuts if start < cut < end), end]):
        while entering and entering[-1][0] <= first:
            field.enter(entering.pop()[1])
        yield Pick(first, last, *field.winner(first))


class _Field:
    """The claims in the contest as time moves forward: those that still vouch, and those now only assumed."""

    def __init__(self, contested: bool) -> None:
        self._contested = contested
        self._vouching: dict[int, Evidence] = {}
        self._by_rank: list[tuple[int, int, Evidence]] = []
        self._by_expiry: list[tuple[int, tuple[int, int], Evidence]] = []
        self._assumed: list[Evidence] = []  # the freshest last
        self._freshest: list[Evidence] = []  # the same, less some that have ended
        # For each leader so far: how many assumed claims it has met, and those of them that clash with it, by rank.
        self._met: dict[int, tuple[int, list[tuple[int, int, Evidence]]]] = {}

    def enter(self, claim: Evidence) -> None:
        self._vouching[claim.id] = claim
        heappush(self._by_rank, (-claim.rank[0], -claim.id, claim))
        heappush(self._by_expiry, (claim.vouched, claim.rank, claim))

    def winner(self, now: int) -> tuple[Evidence | None, bool]:
        leader = self._leader(now)
        if leader is None or not self._contested:
            return leader, False
        rival = self._best_assumed_rival(leader, now)
        if rival:
            return max(leader, rival, key=attrgetter("rank")), True
        # A rival that still vouches ranks below the leader, or it would lead.
        return leader, any(map(leader.clashes, self._vouching.values()))

    def _leader(self, now: int) -> Evidence | None:
        while self._by_expiry and self._by_expiry[0][0] < now:
            claim = heappop(self._by_expiry)[2]
            del self._vouching[claim.id]
            if claim.end > now:
                self._assumed.append(claim)
                self._freshest.append(claim)
        while self._by_rank and self._by_rank[0][2].vouched < now:
            heappop(self._by_rank)
        if self._by_rank:
            return self._by_rank[0][2]
        while self._freshest and self._freshest[-1].end <= now:
            self._freshest.pop()
        return self._freshest[-1] if self._freshest else None

    def _best_assumed_rival(self, leader: Evidence, now: int) -> Evidence | None:
        met, clashing = self._met.get(leader.id) or (bisect_left(self._assumed, leader.firm, key=_VOUCHED), [])
        for claim in filter(leader.clashes, self._assumed[met:]):
            heappush(clashing, (-claim.rank[0], -claim.id, claim))
        self._met[leader.id] = (len(self._assumed), clashing)
        while clashing and clashing[0][2].end <= now:
            heappop(clashing)
        return clashing[0][2] if clashing else None
