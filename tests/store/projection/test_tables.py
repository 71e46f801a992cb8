import random
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from kgmem import Entity, Memory
from kgmem.language.console import Console
from kgmem.store.projection import feed, log_copy
from kgmem.store.projection.engine import Engine
from tests.faults.children import note, notes


def test_a_small_collection_is_recalled_without_duckdb(tmp_path, embedder, monkeypatch):
    with Memory(tmp_path, embedder=embedder) as memory:
        for text in ("I live in Lisbon.", "My locker code is 4417.", "I moved to Porto."):
            memory.ingest(text)
        before = memory.recall("Where do I live?").context
    monkeypatch.setattr(Engine, "attach", lambda *_: pytest.fail("DuckDB was started"))
    with Memory(tmp_path, embedder=embedder) as memory:
        assert memory.recall("Where do I live?").context == before and "Porto" in before


def test_a_read_whose_first_statement_follows_a_commit_does_not_see_it(memory):
    note(memory, "first")
    with memory._parts.database.reading() as db, ThreadPoolExecutor(1) as other:
        seen = other.submit(lambda: (note(memory, "second"), notes(memory))).result()[1]
        assert db.one("SELECT max(id) FROM log") == log_copy.head(db).last_id
    assert seen == ["first", "second"]


def test_waiting_rows_feed_an_index_what_the_tables_would(memory):
    chance, heads, database = random.Random(1), [log_copy.NO_HEAD], memory._parts.database
    for _ in range(25):
        with memory.transaction() as tx:
            tx.assert_(
                chance.choice("ab"), "lives_in", Entity(chance.choice("xyz")), from_=str(chance.randint(2000, 2009))
            )
        heads.append(database.log.tip().head)
    memory.close()

    def fed(db):
        return [
            (
                list(feed.records_after(db, seen)),
                list(feed.versions_opened(db, seen)),
                sorted(feed.versions_closed(db, seen)),
            )
            for seen in heads
        ]

    with database.reading() as db:
        waiting = fed(db)
        assert db.unwritten(0) and db.one("SELECT 1") and not db.unwritten(0)
        assert fed(db) == waiting and any(closed for *_, closed in waiting)


@pytest.mark.parametrize("verb", ["search", "recall", "profile", "history", "query"])
def test_a_call_asks_the_log_once(memory, monkeypatch, verb):
    memory.ingest("Ana lives in Lisbon.")
    log, asked = memory._parts.database.log, []
    monkeypatch.setattr(log, "tip", lambda tip=log.tip: asked.append(1) or tip())
    assert getattr(memory, verb)("find @Ana lives_in ?where" if verb == "query" else "Ana") and len(asked) == 1


def test_a_query_is_dated_before_a_write_that_it_does_not_see(tmp_path, monkeypatch):
    with Memory(tmp_path) as memory, Memory(tmp_path) as other:
        memory.query("assert @Ana likes @tea")
        check = Console._check

        def slowly(console, *arguments):
            monkeypatch.undo()
            other.query("assert @Ana likes @figs")
            check(console, *arguments)

        monkeypatch.setattr(Console, "_check", slowly)
        answer = memory.query("find @Ana likes ?what")
        assert memory.query("find @Ana likes ?what", known_at=answer.known_at).rows == answer.rows


def test_a_search_follows_a_change_of_model_that_came_after_its_look(memory, embedder):
    memory.ingest("Ana lives in Lisbon.")
    other = SimpleNamespace(name="other", embed=embedder.embed)
    with memory._parts.database.looking_once(), ThreadPoolExecutor(1) as thread:
        snapshot = memory.at()
        thread.submit(memory.reembed, other).result()
        assert snapshot.search("Lisbon")
