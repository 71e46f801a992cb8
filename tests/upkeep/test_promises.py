"""What all upkeep promises: past answers stay, collections stay apart, and bad input changes nothing."""

import tempfile
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem import KgmemError, Memory
from tests.conftest import WordEmbedder

TEXTS = (
    "I live in Berlin.",
    "I moved to Oslo.",
    "I like tea. I like jazz. I like chess.",
    "I don't like tea anymore.",
    "Never force-push",
    "Please never force-push",
)
FILINGS = ({"tags": ["a"]}, {"durability": "temporary"}, {"importance": 0.1, "category": "odd"})
STEPS = {
    "ingest": lambda memory, id, n: memory.ingest(TEXTS[n], session="s"),
    "add": lambda memory, id, n: memory.add(TEXTS[n], **FILINGS[n % 3]),
    "pick": lambda memory, id, n: memory.add(memory.list(kinds="message")[-1]["id"], **FILINGS[n % 3]),
    "reword": lambda memory, id, n: memory.edit(id, TEXTS[n]),
    "refile": lambda memory, id, n: memory.edit(id, **FILINGS[n % 3]),
    "pin": lambda memory, id, n: memory.pin(id, n % 2),
    "decay": lambda memory, id, n: memory.decay((n + 1) / 6),
    "consolidate": lambda memory, id, n: memory.consolidate(0.5),
    "reflect": lambda memory, id, n: memory.reflect(),
    "summarize": lambda memory, id, n: memory.summarize("s"),
}


def answers(snapshot):
    hits = snapshot.search("live like tea force-push", 1000, all_versions=True)
    listed = snapshot.list(kinds=["fact", "event", "message", "summary", "insight"], all_versions=True, limit=1000)
    return (
        listed.rows,
        snapshot.show(row["id"] for row in listed).rows,
        snapshot.list(tags="a").rows,
        snapshot.profile("user").rows,
        snapshot.history("user").rows,
        snapshot.edges().rows,
        snapshot.primer(),
        replace(snapshot.stats(), size=0),
        sorted((hit.id, hit.text, hit.current, hit.salience, hit.tags) for hit in hits),
    )


@settings(max_examples=4, derandomize=True, deadline=None, database=None)
@given(st.permutations(list(STEPS)), st.lists(st.integers(0, 5), min_size=len(STEPS), max_size=len(STEPS)))
def test_no_upkeep_changes_a_past_answer(steps, choices):
    with tempfile.TemporaryDirectory() as folder, Memory(folder, embedder=WordEmbedder()) as memory:
        memory.ingest(TEXTS[0] + " " + TEXTS[2], said="2020-01-01", session="s")
        for text in TEXTS[4:]:
            memory.add(text)
        past = {}
        for at, (step, n) in enumerate(zip(steps, choices, strict=True)):
            if at % 5 == 0:
                tx = memory.at().tx
                past[tx] = answers(memory.at(known_at=tx))
            rows = memory.list()
            STEPS[step](memory, rows[n % len(rows)]["id"], n)

        assert memory.at().tx > max(past)
        assert {tx: answers(memory.at(known_at=tx)) for tx in past} == past
        assert memory.verify()[0]["ok"]


def test_a_summary_or_insight_is_no_part_of_an_earlier_time(memory):
    memory.ingest("I like tea. I like jazz. I like chess.", said="2020-01-01", session="s")
    before = memory.list(as_of="2021").rows

    assert (len(memory.reflect()), len(memory.summarize("s"))) == (1, 1)
    assert memory.list(as_of="2021").rows == before


def test_two_collections_that_know_the_same_names_share_nothing(tmp_path, embedder):
    def seen(memory):
        return (
            [(hit.id, hit.text, hit.score) for hit in memory.search("Where does Ana live and work?")],
            memory.recall("Ana", about="Ana", as_of="2025").context,
            memory.query("path @Ana to @Cy").rows,
            memory.list().rows,
            memory.profile("Ana").rows,
            replace(memory.stats(), size=0),
        )

    with Memory(tmp_path, "one", embedder=embedder) as one, Memory(tmp_path, "One", embedder=embedder) as two:
        one.ingest("Ana lives in Berlin. Ana works at Acme.", said="2020-01-01")
        one.query("assert @Ana knows @Bo; assert @Cy knows @Di")
        alone = seen(one)

        two.ingest("Ana lives in Lisbon. Ana likes tea. Ana likes jazz. Ana likes chess.", said="2021-01-01")
        two.query("assert @Bo knows @Cy; assert @Ana knows @Bo")
        two.decay(0.9)
        two.reflect()

        assert seen(one) == alone
        assert (len(one.query("path @Ana to @Cy")), len(two.query("path @Ana to @Cy"))) == (0, 2)
        assert "Berlin" not in str(seen(two))
        two.clear()
        assert seen(one) == alone
        assert [row["name"] for row in one.collections()] == ["One", "one"]


BAD_CALLS = [
    (lambda m, id: m.show(999), "no memory #999"),
    (lambda m, id: m.show(-1), "no memory #-1"),
    (lambda m, id: m.show(10**30), "no memory"),
    (lambda m, id: m.show("abc"), "whole number"),
    (lambda m, id: m.show(1), "declaration, not a memory"),
    (lambda m, id: m.edit(999, "x"), "no memory #999"),
    (lambda m, id: m.edit(id), "needs a new text|no memory"),
    (lambda m, id: m.edit(id, "x", value="y"), "cannot go together|no memory"),
    (lambda m, id: m.edit(id, " "), "blank|no memory"),
    (lambda m, id: m.edit(id, "x", importance=2), "from 0 to 1"),
    (lambda m, id: m.confirm(999), "no memory #999"),
    (lambda m, id: m.pin(True), "whole number"),
    (lambda m, id: m.add(""), "blank"),
    (lambda m, id: m.add(None), "must be text"),
    (lambda m, id: m.add("x" * 100_001), "limit"),
    (lambda m, id: m.add("x", said="soon"), "soon"),
    (lambda m, id: m.add("x", tag="a"), "Did you mean tags"),
    (lambda m, id: m.add("x", durability="forever"), "permanent or temporary"),
    (lambda m, id: m.add("x", files=["no/such.py"]), "not a file"),
    (lambda m, id: m.add("x", files=["."]), "not a file"),
    (lambda m, id: m.add("x", files=["a\0b"]), "not a file"),
    (lambda m, id: m.add("x", files=[3]), "by its path"),
    (lambda m, id: m.decay(1.5), "rate must be a number from 0 to 1"),
    (lambda m, id: m.decay(float("nan")), "rate"),
    (lambda m, id: m.decay("0.1"), "rate"),
    (lambda m, id: m.consolidate(-1), "threshold"),
    (lambda m, id: m.reflect(0), "whole number"),
    (lambda m, id: m.summarize(None), "must be text"),
    (lambda m, id: m.list(kinds="facts"), "Did you mean fact"),
    (lambda m, id: m.list(tag="a"), "Did you mean tags"),
    (lambda m, id: m.list(origins="robot"), "chat, manual, automatic"),
    (lambda m, id: m.list(limit=0), "limit"),
    (lambda m, id: m.list(offset=-1), "offset"),
    (lambda m, id: m.primer(budget=2001), "budget"),
]


def test_bad_input_gets_a_clear_error_and_changes_nothing(memory):
    def refuse_all(id):
        for call, message in BAD_CALLS:
            with pytest.raises(KgmemError, match=message):
                call(memory, id)

    refuse_all(500)
    assert not memory.path.exists()

    receipt = memory.add("Use tabs")
    refuse_all(receipt.facts[0].id)
    assert memory.at().tx == receipt.tx
