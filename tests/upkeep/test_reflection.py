import json

import pytest

from kgmem import KgmemError, Memory, Message, NotFoundError
from tests.llm_server import PROVIDERS, Answer, serving

TALK = [
    Message("I moved to Lisbon. How do I renew a visa?", said="2024-03-01"),
    Message("A visa is renewed at the town hall.", role="assistant", said="2024-03-01"),
]


@pytest.fixture(params=PROVIDERS)
def provider(request, monkeypatch):
    with serving(request.param, monkeypatch) as served:
        yield served


@pytest.fixture
def thinking(memory, embedder, provider):
    """The same collection, with an LLM."""
    with Memory(memory.path, embedder=embedder, **provider.settings) as opened:
        yield opened


def test_patterns_are_counted(memory):
    for day in ("2024-01-05", "2024-03-09"):
        memory.query(f"assert @user visited @Rome on {day}")
    memory.ingest("I like tea. I like jazz. I like hiking.")
    for text in ("Flush the cache nightly", "Never share a cache", "Warm caches first"):
        memory.add(text)
    for text in ("Quote paths", "Check exit codes", "Close handles"):
        memory.add(text, category="bug fix")
    memory.query("assert @Ana age 30; assert @Ana works_at @Acme; assert @Bo knows @Ana")

    found = {row["text"].partition(":")[0]: len(row["premises"]) for row in memory.reflect()}
    assert found == {
        "user visited Rome 2 times, first on 2024-01-05 and last on 2024-03-09.": 2,
        "user likes tea, jazz, hiking (3 in all).": 3,
        '"caches" comes up in 3 memories': 3,
        "3 memories are filed under bug fix": 3,
        "Ana comes up in 3 memories": 3,
    }
    assert len(memory.reflect(2, dry_run=True)) == 0


def test_an_insight_is_written_once_grows_and_goes_with_a_premise(memory):
    memory.ingest("I like tea. I like jazz. I like hiking.")
    assert memory.reflect(dry_run=True)[0]["id"] is None
    assert (len(memory.reflect()), len(memory.reflect())) == (1, 0)

    memory.ingest("I like chess.")
    memory.reflect()
    assert [row["text"] for row in memory.list(kinds="insight")] == ["user likes tea, jazz, hiking, chess (4 in all)."]

    memory.ingest("I don't like jazz anymore.")
    assert len(memory.list(kinds="insight")) == 0


def test_a_model_writes_prose_that_must_cite_what_it_was_shown(memory, thinking, provider):
    ids = [fact.id for fact in memory.ingest("I like tea. I like jazz.").facts]
    insights = [("Likes calm things.", ids), ("Cites one.", ids[:1]), ("Cites a stranger.", [ids[0], 999]), ("", ids)]
    text = json.dumps({"insights": [{"text": text, "premises": premises} for text, premises in insights]})
    # Another writer gets in while the model works, so the lock is not held.
    provider.answers = [Answer(text, meanwhile=lambda: memory.decay(0.1))]

    assert [(row["text"], row["premises"]) for row in thinking.reflect()] == [("Likes calm things.", ids)]
    assert [entry["id"] for entry in provider.prompt] == ids
    assert (len(thinking.reflect()), len(provider.requests)) == (0, 1)


@pytest.mark.parametrize("answer", [Answer("prose"), Answer('{"insights": [3]}'), Answer("no", status=401)])
def test_a_bad_answer_writes_nothing(memory, thinking, provider, answer):
    tx = memory.ingest("I like tea. I like jazz.").tx
    provider.answers = [answer]

    with pytest.raises(KgmemError):
        thinking.reflect()
    assert memory.at().tx == tx


def test_what_is_erased_while_the_model_works_does_not_come_back(memory, thinking, provider):
    message = memory.ingest(TALK, session="s").messages[0]
    provider.answers = [Answer("They moved to Lisbon.", meanwhile=lambda: memory.erase(message))]

    with pytest.raises(KgmemError, match="erased"):
        thinking.summarize("s")
    assert len(memory.list(kinds="summary")) == 0


def test_a_conversation_is_summarised_without_a_model(memory):
    receipt = memory.ingest(TALK, session="s")
    (row,) = memory.summarize("s")

    assert row["text"].startswith("Conversation s, 2 messages on 2024-03-01. Topics: ")
    assert "visa" in row["text"]
    assert row["text"].endswith("Learned: user lives in Lisbon.")
    assert row["premises"] == sorted([*receipt.messages, receipt.facts[0].id])
    assert len(memory.summarize("s")) == 0

    memory.ingest("And a passport?", session="s")
    memory.summarize("s")
    assert ["3 messages" in own["text"] for own in memory.list(kinds="summary", sessions="s")] == [True]
    with pytest.raises(NotFoundError, match="no messages"):
        memory.summarize("other")


def test_a_model_summarises_a_long_conversation_in_parts_and_once(memory, thinking, provider):
    memory.store([Message("word " * 1100, role="assistant")] * 12, session="s")
    provider.answers = [Answer("First part."), Answer("All of it.")]

    assert thinking.summarize("s")[0]["text"].endswith(" All of it.")
    assert provider.prompt["earlier"] == "First part."
    assert (len(thinking.summarize("s")), len(provider.requests)) == (0, 2)
