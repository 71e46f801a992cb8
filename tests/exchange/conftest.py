from contextlib import ExitStack

import pytest

from kgmem import Memory


@pytest.fixture
def collection(tmp_path, embedder):
    """Opens a collection by name."""
    with ExitStack() as stack:
        yield lambda name="default": stack.enter_context(Memory(tmp_path / "store", collection=name, embedder=embedder))


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file").write_text(text, encoding="utf-8")
        return tmp_path / "file"

    return save
