"""The engine against the oracle, over random histories."""

import shutil
import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import inf
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from kgmem import Entity, Memory
from tests.timeline.oracle import Said, World

QUICK = settings(deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SUBJECTS, VALUES = ["ana", "bo"], ["x", "y", "z"]
# Few dates, of mixed precision, so that claims overlap, touch and tie.
PERIODS = {
    "2020": ("2020-01-01", "2021-01-01"),
    "2020-03": ("2020-03-01", "2020-04-01"),
    "2020-03-01": ("2020-03-01", "2020-03-02"),
    "2020-03-10": ("2020-03-10", "2020-03-11"),
    "2020-03-11": ("2020-03-11", "2020-03-12"),
    "2020-06": ("2020-06-01", "2020-07-01"),
    "2021": ("2021-01-01", "2022-01-01"),
    "2021-05-05": ("2021-05-05", "2021-05-06"),
    "2022-02": ("2022-02-01", "2022-03-01"),
    "2023-01-01": ("2023-01-01", "2023-01-02"),
}
dates = st.sampled_from(list(PERIODS))


def instant(moment, otherwise=None):
    return otherwise if moment is None else (moment - EPOCH) // timedelta(microseconds=1)


def period(text):
    first, after = (instant(datetime.fromisoformat(day).replace(tzinfo=UTC)) for day in PERIODS[text])
    return first, after - 1


@st.composite
def statements(
    draw, predicates=("home", "home", "home", "tag", "tag", "saw"), verbs=("assert_",) * 4 + ("deny", "overwrite")
):
    """A claim for the oracle, and the verb and options that say the same to kgmem."""
    subject, predicate = draw(st.sampled_from(SUBJECTS[:1] * 3 + SUBJECTS)), draw(st.sampled_from(predicates))
    verb = "assert_" if predicate == "saw" else draw(st.sampled_from(verbs))
    value = draw(st.sampled_from(VALUES + [None] * (verb != "assert_")))
    said, start, stop = draw(dates), draw(dates), draw(dates)
    forms = ["heard", "from_", "from_", "since", "to", "until", "always", *["formerly"] * (verb == "assert_")]
    form = draw(st.sampled_from(["on", "on", "undated"] if predicate == "saw" else forms))
    claim = Said(0, subject, predicate, value, period(said)[1], "from", period(start))
    claim = replace(claim, denial=verb == "deny" or value is None, overwrite=verb == "overwrite")
    if form == "to" and period(stop)[0] > period(start)[0]:
        claim, options = replace(claim, stop=period(stop)[0]), {"from_": start, "to": stop}
    elif form in ("from_", "to"):
        options = {"from_": start}
    elif form in ("since", "on"):
        claim, options = replace(claim, form=form), {form: start}
    elif form == "until":
        claim, options = replace(claim, form=form, period=None, stop=period(stop)[0]), {"until": stop}
    elif form == "heard":
        claim, options = replace(claim, period=period(said)), {}
    elif form == "undated":
        claim, options = replace(claim, form="on", period=None), {}
    else:
        claim, options = replace(claim, form=form, period=None), {form: True}
    return claim, verb, {**options, "said": said}


def write(tx, claim, verb, options):
    value = claim.value and Entity(claim.value)
    return replace(claim, position=getattr(tx, verb)(claim.subject, claim.predicate, value, **options))


def timelines(memory, tx=None):
    """Every version as believed at a transaction, by subject."""
    snapshot = memory.at(known_at=tx)
    names = {row["name"] for row in snapshot.entities()}
    return {name: snapshot.history(name).rows for name in SUBJECTS if name in names}


def answers(memory, tx):
    snapshot = memory.at(known_at=tx)
    return timelines(memory, tx), snapshot.query("edges").rows, snapshot.query("conflicts ever").rows


def assert_agrees(world, stored):
    for subject in {world.root(name) for name in SUBJECTS}:
        versions = [
            (
                row["predicate"],
                row["value"],
                instant(row["valid_from"], -inf),
                instant(row["valid_to"], inf),
                row["disputed"],
            )
            for row in stored.get(subject, [])
        ]
        events = {(value, start, end - 1) for name, value, start, end, _ in versions if name == "saw"}
        assert events == world.occurrences(subject, "saw")
        for predicate in ("home", "tag", "zone", "mood"):
            own = [version[1:] for version in versions if version[0] == predicate]
            for v in world.turning_points():
                found = sorted((value, disputed) for value, start, end, disputed in own if start <= v < end)
                assert found == sorted(world.holds(subject, predicate, v).items()), (subject, predicate, v)
            assert not {(a[0], a[2], a[3]) for a in own} & {(a[0], a[1], a[3]) for a in own}, (
                "touching versions are one"
            )


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.memory = Memory(self.folder)
        self.world = World({"home": "one", "zone": "one", "saw": "event"})
        self.past = {}

    @initialize()
    def declare_all(self):
        with self.memory.transaction() as tx:
            for predicate, kind in self.world.kinds.items():
                tx.declare(predicate, kind)

    def keep(self, added=(), dropped=()):
        self.world = replace(self.world, claims=(*(c for c in self.world.claims if c not in dropped), *added))

    @rule(drawn=st.lists(statements(), min_size=1, max_size=4))
    def say(self, drawn):
        with self.memory.transaction() as tx:
            for claim, verb, options in drawn:
                if not (claim.overwrite and claim.value and self.world.kinds.get(claim.predicate) != "one"):
                    self.keep([write(tx, claim, verb, options)])

    @precondition(lambda self: self.world.claims)
    @rule(data=st.data())
    def retract(self, data):
        claim = data.draw(st.sampled_from(self.world.claims))
        with self.memory.transaction() as tx:
            tx.retract(claim.position)
        self.keep(dropped=[claim])

    @precondition(lambda self: any(claim.value and not claim.overwrite for claim in self.world.claims))
    @rule(data=st.data(), value=st.sampled_from(VALUES))
    def correct(self, data, value):
        claim = data.draw(st.sampled_from([c for c in self.world.claims if c.value and not c.overwrite]))
        with self.memory.transaction() as tx:
            (position,) = tx.correct(claim.position, Entity(value))
        self.keep([replace(claim, position=position, value=value)], [claim])

    @rule(predicate=st.sampled_from(["home", "tag", "zone"]), kind=st.sampled_from(["one", "many"]))
    def declare(self, predicate, kind):
        with self.memory.transaction() as tx:
            tx.declare(predicate, kind)
        self.world = replace(self.world, kinds={**self.world.kinds, predicate: kind})

    @rule(pair=st.sampled_from([("bo", "ana"), ("y", "x"), ("z", "y")]))
    def merge_or_unmerge(self, pair):
        with self.memory.transaction() as tx:
            tx.unmerge(pair[0]) if pair in self.world.merges else tx.merge(*pair)
        self.world = replace(self.world, merges=tuple(set(self.world.merges) ^ {pair}))

    @rule(data=st.data(), predicate=st.sampled_from(["zone", "mood"]), value=st.sampled_from(VALUES))
    def derive(self, data, predicate, value):
        usable = [c for c in self.world.claims if not c.denial and c.predicate not in (predicate, "mood")]
        if usable:
            premises = data.draw(st.lists(st.sampled_from(usable), min_size=1, max_size=2))
            with self.memory.transaction() as tx:
                position = tx.derive("ana", predicate, Entity(value), using=[c.position for c in premises])
            said = instant(tx.receipt.recorded)
            self.keep([Said(position, "ana", predicate, value, said, "derived", premises=tuple(premises))])

    @rule(drawn=statements(predicates=["zone"], verbs=["assert_", "deny"]))
    def say_beside_a_derived_fact(self, drawn):
        self.say([drawn])

    @rule()
    def reopen(self):
        self.memory.close()

    @invariant()
    def equals_the_oracle(self):
        tx = self.memory.at().tx
        self.past[tx] = answers(self.memory, tx)
        assert_agrees(self.world, self.past[tx][0])

    def teardown(self):
        try:
            for tx, then in self.past.items():
                assert answers(self.memory, tx) == then, "a past answer changed"
            assert self.memory.verify()[0]["ok"], "a replay of the log equals the stored rows"
        finally:
            self.memory.close()
            shutil.rmtree(self.folder)


TestHistories = Histories.TestCase
TestHistories.settings = settings(QUICK, max_examples=25, stateful_step_count=20)


@settings(QUICK, max_examples=20)
@given(
    st.lists(statements(verbs=["assert_", "assert_", "deny"]), min_size=3, max_size=8, unique_by=lambda s: s[0].said),
    st.data(),
)
def test_arrival_order_does_not_matter(drawn, data):
    seen = []
    for order in (drawn, data.draw(st.permutations(drawn))):
        with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
            memory.query("declare home one; declare saw event")
            for statement in order:
                with memory.transaction() as tx:
                    write(tx, *statement)
            columns = ("predicate", "value", "valid_from", "valid_to", "version", "disputed")
            seen.append({who: [[row[c] for c in columns] for row in rows] for who, rows in timelines(memory).items()})
    assert seen[0] == seen[1]
