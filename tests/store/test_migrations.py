import pytest

from kgmem import StoreError
from kgmem.store import migrations
from tests.faults.children import note, notes
from tests.store.inspection import dump, file_of, tamper


@pytest.fixture
def old(memory):
    note(memory, "first")
    memory.close()
    return memory


def later(monkeypatch, *steps):
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, *steps])


def test_a_newer_format_is_refused_and_left_alone(old):
    tamper(old.path, "UPDATE meta SET value = '99' WHERE name = 'format'")
    before = file_of(old.path).read_bytes()
    with pytest.raises(StoreError, match=r"format 99.*Upgrade kgmem"):
        notes(old)
    assert file_of(old.path).read_bytes() == before


def test_an_older_format_is_brought_up_to_date_once(old, monkeypatch):
    later(monkeypatch, lambda db: db.execute("INSERT INTO meta VALUES ('migrated', 'yes')"))
    for _ in range(2):
        assert notes(old) == ["first"] and dump(old).count("migrated") == 1
        old.close()


def test_a_migration_that_fails_changes_nothing(old, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        later(patch, lambda db: db.execute("DELETE FROM versions"), lambda db: db.execute("FROM nowhere"))
        notes(old)
    assert notes(old) == ["first"]
