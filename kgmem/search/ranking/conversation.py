"""What the conversation around a passage says for it. An answer often shares no word with its question."""

import numpy as np

from kgmem.search.index.columns import Array, best, ranges
from kgmem.search.index.scope import Scope
from kgmem.search.ranking.matching import Matcher, Matches

_FOLLOWED = 12  # the best matches, whose next turns are measured too
_ROWS_OF_A_TURN = 60
# What stands in no conversation has no neighbours to speak for it, so it is given this share of its own match.
_ALONE = 0.6


def surroundings(scope: Scope, matches: Matches) -> Array:
    """The units of the turns that hold or follow the best matches."""
    turns, rows = scope.corpus.turns, scope.corpus.rows
    near = rows.turn[matches.units[best(matches.strength, _FOLLOWED)]]
    if not len(near := near[near >= 0]):
        return near
    after = _step(turns.after, near)
    near = np.concatenate([near, after, _step(turns.after, after)])
    near = near[near >= 0]
    found = ranges(turns.first[near], np.minimum(turns.end[near] - turns.first[near], _ROWS_OF_A_TURN))
    units: Array = rows.unit[scope.shown(found)]
    return units


def signals(matcher: Matcher, matches: Matches) -> dict[str, dict[str, Array]]:
    scope, strength = matcher.scope, matches.strength
    sittings = scope.sittings(matches.units)
    seated = sittings >= 0
    if not seated.any():
        return {}
    turns, table = scope.corpus.rows.turn[matches.units], scope.corpus.turns
    before = _step(table.before, turns)

    def or_own(values: Array, own: Array) -> Array:
        return np.where(seated, values, own)

    around = np.array([turns, before, _step(table.before, before), _step(table.after, turns)])
    message, *others = _highest(strength, turns, around)
    one_before, two_before, after = or_own(np.array(others), _ALONE * strength)
    return {
        "session": {
            "meaning": or_own(_highest(matches.sentence, sittings, sittings), matches.sentence),
            "match": or_own(_highest(strength, sittings, sittings), strength),
            "keywords": or_own(3 * matcher.keywords.sitting_scores(sittings), matches.keywords),
        },
        "neighbours": {
            "message": or_own(message, strength),
            "before": one_before,
            "asked": _highest(matches.asked, turns, before),
            "two_before": two_before,
            "after": after,
        },
        "form": {"opening": (before < 0) * 1.0},
    }


def _step(pointers: Array, turns: Array) -> Array:
    return np.where(turns >= 0, pointers[turns], -1)


def _highest(values: Array, groups: Array, wanted: Array) -> Array:
    """The highest value in each wanted group, or 0 for one that has none. Group -1 is no group."""
    order = np.lexsort((values, groups))
    last = order[np.maximum(groups[order].searchsorted(wanted, "right") - 1, 0)]
    return np.where((groups[last] == wanted) & (wanted >= 0), values[last], 0)
