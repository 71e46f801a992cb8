import io
import json
from dataclasses import dataclass

import pytest

from kgmem.cli.main import main
from tests.cli.story import STORY


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Kgmem:
    """Runs the command in this process."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def __call__(self, *words, stdin="", status=0):
        raw = stdin if isinstance(stdin, bytes) else stdin.encode()
        self._monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))
        outcome = Outcome(main([str(word) for word in words]), *self._capsys.readouterr())
        assert outcome.status == status, outcome
        return outcome

    def rows(self, *words, **options):
        return json.loads(self(*words, "--format", "json", **options).out)

    def column(self, name, *words):
        return [row[name] for row in self.rows(*words)]


@pytest.fixture
def kgmem(tmp_path, capsys, monkeypatch, embedder):
    """The command, in an empty folder, with an embedder that needs no model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KGMEM_DB", str(tmp_path / ".kgmem"))
    monkeypatch.setattr("kgmem.models.minilm.MiniLM.embed", lambda _, texts: embedder.embed(texts))
    return Kgmem(capsys, monkeypatch)


@pytest.fixture
def story(kgmem):
    kgmem("query", STORY)
    return kgmem
