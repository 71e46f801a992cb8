"""The two promises: programs keep working, and stores keep opening."""

import dataclasses
import inspect
import json
import lzma
import typing
from importlib import import_module
from pathlib import Path

import pytest

import kgmem
from kgmem import Memory
from kgmem.store.migrations import MIGRATIONS
from tests.fixtures.generate import answers

FIXTURES = Path(__file__).with_name("fixtures")
FORMATS = sorted(FIXTURES.glob("format-*"))
# The engine makes these, so their constructors are no part of the interface.
MADE_BY_THE_ENGINE = ("Console", "Embedder", "Hits", "Snapshot", "Transaction")
# These are not exported, but results hold them, so their fields are promised too.
HELD_BY_RESULTS = {
    "forgetting": ("Doomed",),
    "results": ("Fact", "Relationship"),
    "retrieval.hits": ("Concept",),
    "exchange.report": ("Reject",),
}


def assert_answers_as_written(memory, fixture):
    """A later release may add columns, and nothing else."""
    expected = json.loads((fixture / "answers.json").read_text(encoding="utf-8"))
    for question, rows in answers(memory, expected).items():
        columns = expected[question][0] if expected[question] else ()
        assert [{name: row[name] for name in columns} for row in rows] == expected[question], question


def test_the_current_format_has_a_fixture():
    assert FIXTURES / f"format-{len(MIGRATIONS)}" in FORMATS


@pytest.mark.parametrize("fixture", FORMATS, ids=lambda path: path.name)
def test_a_released_store_opens_whole_and_takes_writes(fixture, tmp_path, embedder):
    for packed in fixture.glob("*.xz"):
        (tmp_path / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    with Memory(tmp_path, embedder=embedder) as memory:
        assert_answers_as_written(memory, fixture)
        memory.query("assert @Ida lives_in @Lille")
        assert memory.verify()[0]["ok"]


@pytest.mark.parametrize("fixture", FORMATS, ids=lambda path: path.name)
def test_a_released_export_imports_whole(fixture, memory):
    memory.import_file(fixture / "export.jsonl")
    assert_answers_as_written(memory, fixture)


def signature(name, function):
    """Names, kinds and defaults, with the keywords that a TypedDict stands for spelt out."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            keywords = typing.get_args(parameter.annotation)[0].__annotations__
            parameters += [inspect.Parameter(word, parameter.KEYWORD_ONLY, default=...) for word in keywords]
        else:
            default = getattr(parameter.default, "__name__", parameter.default)
            default = parameter.empty if parameter.default is parameter.empty else default
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return f"{name}{inspect.Signature(parameters)}".replace("=Ellipsis", "=...")


def public_surface():
    for name in kgmem.__all__:
        item = getattr(kgmem, name)
        if not inspect.isclass(item):
            yield signature(name, item)
        elif issubclass(item, Exception):
            yield f"{name}({item.__base__.__name__})"
        else:
            if dataclasses.is_dataclass(item) and name not in ("Entity", "Message"):
                yield from (f"{name}.{field.name}" for field in dataclasses.fields(item))
            else:
                yield name if name in MADE_BY_THE_ENGINE else signature(name, item)
            for member, value in inspect.getmembers(item):
                if not member.startswith("_") and (inspect.isfunction(value) or isinstance(value, property)):
                    yield f"{name}.{member}" if isinstance(value, property) else signature(f"{name}.{member}", value)
    held = [getattr(import_module(f"kgmem.{module}"), name) for module, own in HELD_BY_RESULTS.items() for name in own]
    for item in (*held, type(kgmem.find_dates("in 2020")[0])):
        yield from (f"{item.__name__}.{field}" for field in item.__annotations__)


def test_the_public_names_and_signatures_are_as_pinned():
    """To add to the interface, add its line. To change or remove a line is to break somebody's program."""
    assert list(public_surface()) == (FIXTURES / "public.txt").read_text(encoding="utf-8").splitlines()
