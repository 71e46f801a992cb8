"""Patterns over a random graph, against walks counted one instant at a time."""

import random

import pytest

from kgmem import Entity

NAMES, YEARS = "abcdef", range(2000, 2008)


@pytest.fixture
def facts(memory):
    rng, drawn = random.Random(7), []
    with memory.transaction() as tx:
        for _ in range(30):
            start = rng.choice(YEARS[:-1])
            fact = rng.choice(NAMES), rng.choice(["knows", "knows", "owes"]), rng.choice(NAMES)
            drawn.append((*fact, range(start, min(start + rng.randint(1, 4), YEARS[-1]))))
            tx.assert_(*fact[:2], Entity(fact[2]), from_=str(start), to=str(drawn[-1][3].stop))
    return drawn


def expected(facts, year):
    """Pairs two or three `knows` apart, unless the first owes the second."""
    knows, owes = ({(s, o) for s, p, o, years in facts if p == name and year in years} for name in ("knows", "owes"))
    two = {(s, o) for s, middle in knows for other, o in knows if other == middle}
    return (two | {(s, o) for s, middle in two for other, o in knows if other == middle}) - owes


def test_stretches_are_the_instants_at_which_the_pattern_holds(memory, facts):
    query = "find ?x knows{2,3} ?y, not ?x owes ?y"
    stretches = [(r["x"], r["y"], r["valid_from"].year, r["valid_to"].year) for r in memory.query(f"{query} ever")]
    assert len(stretches) > 10
    assert not {(x, y, end) for x, y, _, end in stretches} & {(x, y, start) for x, y, start, _ in stretches}
    for year in YEARS:
        assert sorted((r["x"], r["y"]) for r in memory.query(f"{query} as-of {year}")) == sorted(expected(facts, year))
        assert sorted((x, y) for x, y, start, end in stretches if start <= year < end) == sorted(expected(facts, year))


@pytest.mark.parametrize("pattern", ["knows ?y", "?p ?y", "knows{2,4} ?y", "knows{3} ?y"])
def test_a_look_up_gives_what_the_general_query_does(memory, facts, pattern):
    queries = [f"find @{name} {pattern} as-of 2004" for name in NAMES]
    direct = [memory.query(query).rows for query in queries]
    assert any(direct)
    assert direct == [memory.query(f"{query} | limit 1000").rows for query in queries]
