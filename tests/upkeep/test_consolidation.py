import pytest

from kgmem import Message

REPEATS = [
    ("The nightly build needs the VPN", "the nightly build requires the VPN."),
    ("I prefer tabs over spaces for indentation", "I prefer using tabs rather than spaces for indentation"),
    ("Don't deploy on Fridays", "Do not deploy on Fridays!"),
    ("Run the linter before you commit", "Please run the linter before you commit"),
    ("API call completed in 150 ms", "The API call finished in 150 ms"),
    ("On staging the cache is flushed by hand", "The cache is flushed by hand on staging"),
    ("I really enjoy long walks", "I like long walks"),
    ("数据库需要备份", "数据库需要备份。"),
]
DIFFERENT = [
    ("API call completed in 150 ms", "API call completed in 160 ms"),
    ("The timeout is 5 s", "The timeout is 5 m"),
    ("The offset is 5", "The offset is -5"),
    ("It costs $40", "It costs €40"),
    ("We need Python 3.1", "We need Python 3.11"),
    ("There are three replicas", "There are replicas"),
    ("Ask Alice about the deploy", "Ask Alicia about the deploy"),
    ("Ask Williams about the deploy", "Ask William about the deploy"),
    ("ask alice about the deploy", "ask bob about the deploy"),
    ("Alice reviews the deploy", "reviews the deploy"),
    ("Alice pays Bob", "Bob pays Alice"),
    ("The core is written in C", "The core is written in C++"),
    ("Edit src/a.py", "Edit src/b.py"),
    ("The review is on Monday", "The review is on Tuesday"),
    ("the review is in may", "the review is in"),
    ("The cache is safe to clear", "The cache is not safe to clear"),
    ("The cache is safe to clear", "The cache isn’t safe to clear"),
    ("The cache is safe to clear", "The cache is unsafe to clear"),
    ("I eat meat", "I no longer eat meat"),
    ("I eat meat", "I used to eat meat"),
    ("I eat meat", "I ate meat"),
    ("The job crashes", "The job crashed"),
    ("Turn logging on", "Turn logging off"),
    ("Lint before the tests", "Lint after the tests"),
    ("I prefer tabs over spaces", "I prefer spaces over tabs"),
    ("Use tabs, not spaces", "Use spaces, not tabs"),
    ("Copy from staging to production", "Copy to staging from production"),
    ("我喜欢茶", "我不喜欢茶"),
    ("le cache est sûr", "le cache n'est pas sûr"),
]


def folded(memory, **options):
    return [[memory.show(id)[0]["text"] for id in row["premises"]] for row in memory.consolidate(**options)]


def test_only_statements_that_say_the_same_are_folded_at_any_threshold(memory):
    pairs = REPEATS + DIFFERENT
    memory.store([Message(text, speaker=f"s{at}") for at, pair in enumerate(pairs) for text in pair])

    assert folded(memory, threshold=0) == list(map(list, REPEATS))


def test_the_same_words_differ_by_speaker_and_by_day(memory):
    memory.store([Message("I like tea", speaker="Ana"), Message("I like tea", speaker="Bo")])
    memory.store([Message("It rained yesterday", said=day) for day in ("2024-01-01", "2024-01-02")])
    memory.ingest([Message("I visited Rome last week.", said=day) for day in ("2024-01-01", "2024-03-02")])

    assert folded(memory, threshold=0) == []


def test_the_threshold_is_a_cosine_and_the_summary_is_the_fullest_wording(memory):
    for text in ("Always flush caches", "Always flush caches", "Always flush caches slowly by hand"):
        memory.add(text)

    assert [row["text"] for row in memory.consolidate(0.95, dry_run=True)] == ["Always flush caches"]
    (row,) = memory.consolidate(0.5)
    assert (row["text"], len(row["premises"])) == ("Always flush caches slowly by hand", 3)


def test_a_summary_derives_from_its_premises_and_goes_with_them(memory):
    first, second = (memory.add(text).facts[0].id for text in ("Never force-push", "Please never force-push"))
    (row,) = memory.consolidate(0.5)

    edges = memory.query(f"edges #{row['id']}")
    assert [(edge["relation"], edge["to_id"]) for edge in edges] == [("DERIVE", first), ("DERIVE", second)]
    assert memory.show(row["id"])[0]["origin"] == "automatic"
    assert [hit.id for hit in memory.search("force-push", kinds="summary")] == [row["id"]]
    assert memory.recall("never force-push").context.count("force-push") == 1
    assert memory.primer().count("force-push") == 1

    memory.query(f"retract #{first}")
    assert [own["id"] for own in memory.list()] == [second]


def test_running_again_piles_up_nothing(memory):
    for _ in range(2):
        memory.add("Never force-push")
    tx = memory.at().tx
    assert (memory.consolidate(dry_run=True)[0]["id"], memory.at().tx) == (None, tx)
    memory.consolidate()
    assert (len(memory.consolidate()), memory.at().tx) == (0, tx + 1)

    memory.add("Never force-push")
    (grown,) = memory.consolidate()
    assert len(grown["premises"]) == 3
    assert [row["id"] for row in memory.list(kinds="summary", all_versions=True)] == [grown["id"]]


@pytest.mark.parametrize("keep", ["add", "store"])
def test_erasing_a_premise_erases_the_summary(memory, keep):
    for text in ("Never page Zed at night", "Never page Zed at night!"):
        getattr(memory, keep)(text)
    (row,) = memory.consolidate()
    memory.erase(row["premises"][0])

    assert len(memory.list(kinds="summary", all_versions=True, known_at=memory.at().tx - 1)) == 0
