from datetime import date

import pytest

from kgmem import Entity, KgmemError


def texts(memory, **filters):
    return [row["text"] for row in memory.list(**filters)]


def test_a_new_text_is_a_correction_that_keeps_the_filing(memory):
    first = memory.add("Always use spaces", category="style", tags=["make"])
    old = first.facts[0].id
    new = memory.edit(old, "Always use tabs", importance=0.8, because="wrong way round").facts[0].id

    (row,) = memory.list()
    assert (row["id"], row["text"], row["category"], row["tags"]) == (new, "Always use tabs", "style", ["make"])
    assert row["importance"] == 0.8
    assert (memory.show(old)[0]["status"], memory.show(old)[0]["replaced_by"]) == ("retracted", [new])
    assert texts(memory, known_at=first.tx) == ["Always use spaces"]


@pytest.mark.parametrize("change", [{"text": "I live in Paris."}, {"text": "user lives in Paris"}, {"value": "Paris"}])
def test_a_correction_keeps_the_dates_and_reaches_every_repeat(memory, change):
    old = memory.ingest("I have lived in Berlin since 2019.", said="2020-01-01").facts[0].id
    memory.ingest("I live in Berlin.", said="2021-01-01")
    memory.ingest("I moved to Oslo.", said="2023-01-01")
    memory.ingest("I live in Berlin.", said="2024-01-01")
    memory.edit(old, **change)

    history = [(row["value"], row["valid_from"].year) for row in memory.history("user", "lives_in")]
    assert history == [("Paris", 2019), ("Oslo", 2023), ("Berlin", 2024)]
    assert not any("Berlin" in hit.text for hit in memory.search("live in Berlin", as_of="2022"))


@pytest.mark.parametrize(
    ("old", "typed", "new"),
    [
        (100, "120.5", 120.5),
        (100, "unknown", "unknown"),
        (True, "False", False),
        (date(2024, 1, 1), "2024-02-03", date(2024, 2, 3)),
        ("7", "8", "8"),
        (Entity("Acme"), "Globex", "Globex"),
    ],
)
def test_a_value_typed_as_text_keeps_its_type(memory, old, typed, new):
    with memory.transaction() as tx:
        first, second = tx.assert_("Ana", "xq_level", old), tx.assert_("Bo", "xq_level", old)
    by_value = memory.edit(first, value=typed).facts[0]
    by_text = memory.edit(second, f"Bo xq level {typed}").facts[0]

    for fact in (by_value, by_text):
        assert (fact.predicate, fact.value, type(fact.value)) == ("xq_level", new, type(new))
        assert (new in fact.entities) == isinstance(old, Entity)


def test_a_text_may_become_a_triple_and_a_triple_a_text(memory):
    note = memory.add("Somewhere north", said="2020-01-01", importance=0).facts[0].id
    triple = memory.edit(note, "I live in Oslo.").facts[0]
    assert (triple.predicate, memory.show(triple.id)[0]["importance"]) == ("lives_in", 0)

    memory.edit(triple.id, "Nowhere in particular")
    assert texts(memory) == ["Nowhere in particular"]
    memory.ingest("I moved to Rome.")
    assert texts(memory) == ["user lives in Rome"]


def test_filing_keeps_the_id_and_can_be_cleared(memory):
    receipt = memory.add("I like tea.", category="drinks", tags=["a"])
    id = receipt.facts[0].id
    memory.edit(id, category="", tags=[], durability="temporary")

    (row,) = memory.list()
    assert (row["id"], row["category"], row["tags"], row["durability"]) == (id, "preference", [], "temporary")
    assert memory.list(known_at=receipt.tx)[0]["tags"] == ["a"]
    assert memory.search("tea", tags="a") == []


def test_an_edit_that_changes_nothing_writes_nothing(memory):
    id = memory.add("I like tea.", tags=["a"]).facts[0].id

    for change in ({"tags": ["a"]}, {"text": "I like tea"}, {"value": "tea"}):
        receipt = memory.edit(id, **change)
        assert (receipt.tx, receipt.notes) == (None, (f"Nothing changed: #{id} is so already.",))


def test_what_was_said_or_retracted_cannot_be_reworded(memory):
    receipt = memory.ingest("I like tea.")
    memory.edit(receipt.facts[0].id, value="coffee")

    with pytest.raises(KgmemError, match="is a message"):
        memory.edit(receipt.messages[0], "I like milk.")
    with pytest.raises(KgmemError, match="is retracted"):
        memory.edit(receipt.facts[0].id, value="milk")


def test_a_pinned_fact_is_in_the_core_until_unpinned(memory):
    id = memory.ingest("I like tea.").facts[0].id
    memory.pin(id)
    assert [hit.id for hit in memory.recall("weather").core] == [id]
    assert memory.profile("user")[0]["core"] is True

    memory.pin(id, False)
    assert memory.recall("weather").core == ()
    assert memory.profile("user")[0]["core"] is False


def test_a_fact_that_was_temporary_from_the_first_is_not_lasting(memory):
    tea = memory.add("I like tea.", durability="temporary").facts[0].id
    memory.add("I like jazz.")
    assert [(row["value"], row["lasting"]) for row in memory.profile("user")] == [("jazz", True), ("tea", False)]

    memory.edit(tea, durability="permanent")
    assert all(row["lasting"] for row in memory.profile("user"))
