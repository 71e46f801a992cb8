import pytest

from kgmem import Memory


@pytest.fixture
def module(tmp_path):
    path = tmp_path / "src" / "retry.py"
    path.parent.mkdir()
    path.write_text("LIMIT = 3\n")
    return path


@pytest.mark.parametrize("text", ["Never retry a POST", "I work at Acme. I like retry loops."])
def test_a_memory_is_stale_from_a_change_until_it_is_confirmed(memory, module, text):
    ids = [fact.id for fact in memory.add(text, files=[module]).facts]
    assert len(memory.list(stale=True)) == 0

    module.write_text("LIMIT = 4\n")
    assert sorted(row["id"] for row in memory.list(stale=True)) == ids
    assert memory.show(ids[0])[0]["changed_files"] == ["src/retry.py"]
    assert {hit.stale for hit in memory.search("retry")} == {True}
    assert "retry" not in memory.recall(text).context + memory.primer()
    assert memory.stats().stale == len(ids)

    memory.confirm(ids[0])
    assert {hit.stale for hit in memory.search("retry")} == {False}
    assert "retry" in memory.recall(text).context
    assert memory.stats().stale == 0


def test_confirming_lets_go_of_a_file_that_is_gone(memory, module):
    id = memory.add("Never retry a POST", files=module).facts[0].id
    assert memory.confirm(id).tx is None

    module.unlink()
    assert memory.list()[0]["stale"]
    assert "src/retry.py is gone" in memory.confirm(id).notes[0]
    assert (memory.show(id)[0]["stale"], memory.show(id)[0]["files"]) == (False, [])


def test_the_path_survives_moving_the_project(tmp_path, embedder, monkeypatch):
    (tmp_path / "old" / "src").mkdir(parents=True)
    (tmp_path / "old" / "src" / "a.py").write_text("pass")
    monkeypatch.chdir(tmp_path / "old" / "src")
    with Memory(tmp_path / "old" / ".kgmem", embedder=embedder) as memory:
        memory.add("Keep it empty", files=["a.py"])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").rename(tmp_path / "new")

    with Memory(tmp_path / "new" / ".kgmem", embedder=embedder) as memory:
        assert (memory.stats().files, memory.stats().stale) == ({"src/a.py": 1}, 0)
        (tmp_path / "new" / "src" / "a.py").write_text("pass  # or not")
        assert memory.stats().stale == 1
