"""The rule of time, read literally and with no care for speed. It shares no code with kgmem.

Instants are microseconds. A period is a pair: its first instant and its last.
"""

from dataclasses import dataclass, field
from math import inf


@dataclass(frozen=True)
class Said:
    position: int
    subject: str
    predicate: str
    value: str | None
    said: int
    form: str  # from, since, until, always, formerly, on or derived; a claim with no date is `from` when it was said
    period: tuple[int, int] | None = None
    stop: float = inf
    denial: bool = False
    overwrite: bool = False
    premises: tuple["Said", ...] = ()

    @property
    def bounds(self):
        if self.form == "until":
            return -inf, self.stop - 1
        if self.form == "on" and not self.period:
            return -inf, self.said
        return self.period or (-inf, -inf)

    @property
    def start(self):
        return self.bounds[0]

    @property
    def vouched(self):
        if self.stop < inf:
            reach = self.stop - 1
        elif self.form in ("since", "always"):
            reach = inf
        else:
            reach = self.bounds[1]
        return max(self.start, min(reach, self.said))

    @property
    def firm(self):
        return min(self.bounds[1], self.vouched)

    @property
    def rank(self):
        return self.said, self.position


@dataclass(frozen=True)
class World:
    """All that has been logged and not retracted by one transaction."""

    kinds: dict[str, str] = field(default_factory=dict)
    claims: tuple[Said, ...] = ()
    merges: tuple[tuple[str, str], ...] = ()

    def root(self, name):
        into = dict(self.merges)
        while name in into:
            name = into[name]
        return name

    def disagree(self, a, b):
        if a.denial and b.denial:
            return False
        return a.denial != b.denial or self.root(a.value) != self.root(b.value)

    def clash(self, a, b):
        return self.disagree(a, b) and max(a.firm, b.firm) <= min(a.vouched, b.vouched)

    def pick(self, claims, v):
        kept = [c for c in claims if c.start <= v < c.stop]
        overwrites = [c.position for c in kept if c.overwrite]
        if overwrites:
            kept = [c for c in kept if c.position >= max(overwrites)]
            claims = [c for c in claims if c.position >= max(overwrites)]
        kept = [
            c for c in kept if c.overwrite or not any(self.disagree(c, d) and v <= d.vouched < c.firm for d in claims)
        ]
        if not kept:
            return None, False
        leader = max(kept, key=lambda c: (min(v, c.vouched), c.rank))
        rivals = [c for c in kept if self.clash(c, leader)]
        return max([leader, *rivals], key=lambda c: c.rank), bool(rivals)

    def slot(self, subject, predicate):
        return [c for c in self.claims if (self.root(c.subject), c.predicate) == (subject, predicate)]

    def occurrences(self, subject, predicate):
        """Each value with each of its innermost periods."""
        told = {(self.root(c.value), *c.bounds) for c in self.slot(subject, predicate)}
        return {
            (value, lo, hi)
            for value, lo, hi in told
            if not any(v == value and lo <= a and b <= hi and (a, b) != (lo, hi) for v, a, b in told)
        }

    def holds(self, subject, predicate, v):
        """The values that hold at an instant, each with whether it is disputed."""
        kind = self.kinds.get(predicate, "many")
        if kind == "event":
            return {value: False for value, lo, _ in self.occurrences(subject, predicate) if lo <= v}
        claims = self.slot(subject, predicate)
        direct = [c for c in claims if c.form not in ("formerly", "derived")]
        lanes = {
            value: self.pick([c for c in direct if c.value is None or self.root(c.value) == value], v)
            for value in {self.root(c.value) for c in claims if c.value}
        }
        answer = {value: disputed for value, (winner, disputed) in lanes.items() if winner and not winner.denial}
        if kind == "one":
            winner, disputed = self.pick([c for c in direct if not c.denial or c.value is None], v)
            value = self.root(winner.value) if winner and not winner.denial else None
            answer = {value: disputed or answer[value]} if value in answer else {}
        derived = [c for c in claims if c.form == "derived" and all(self.is_so(p, v) for p in c.premises)]
        former = [c for c in claims if c.form == "formerly" and v < c.said]
        derived.sort(key=lambda c: c.rank, reverse=True)
        former.sort(key=lambda c: (c.said, -c.position))
        for claim in derived + former:
            winner, _ = lanes[self.root(claim.value)]
            if not (winner and winner.denial) and not (kind == "one" and answer):
                answer.setdefault(self.root(claim.value), False)
        return answer

    def is_so(self, claim, v):
        return self.root(claim.value) in self.holds(self.root(claim.subject), claim.predicate, v)

    def turning_points(self):
        points = {p for c in self.claims for p in (c.start, c.vouched, c.stop, c.said) if abs(p) < inf}
        return sorted({p + step for p in points for step in (-1, 0, 1)})
