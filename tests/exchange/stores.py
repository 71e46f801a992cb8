"""Fixtures and look-ups for the tests that import into a collection."""

from contextlib import ExitStack
from io import StringIO

import pytest

from kgmem import Memory


@pytest.fixture
def collection(tmp_path):
    """Opens a collection by name."""
    with ExitStack() as stack:
        yield lambda name="default": stack.enter_context(Memory(tmp_path / "store", collection=name))


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file").write_text(text, encoding="utf-8")
        return tmp_path / "file"

    return save


def values(memory, pattern):
    return sorted(row["v"] for row in memory.query(f"find {pattern}").rows)


def exported(memory):
    memory.export(text := StringIO())
    return text.getvalue()
