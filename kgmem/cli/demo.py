"""Tells the story of data/demo.toml, with every answer worked out as it goes."""

import sys
import textwrap
import tomllib
from importlib.resources import files
from tempfile import TemporaryDirectory

from kgmem.cli.formats import write_result
from kgmem.cli.terminal import note, say, width_of
from kgmem.memory import Memory

_WIDEST_PROSE = 100


def tell() -> None:
    story = tomllib.loads(files("kgmem.cli").joinpath("data/demo.toml").read_text(encoding="utf-8"))
    width = min(width_of(sys.stdout) or _WIDEST_PROSE, _WIDEST_PROSE)
    noted = set[str]()
    # The story is no reason to call a provider that the environment names.
    with TemporaryDirectory(prefix="kgmem-") as folder, Memory(folder, embedder="default", extractor="local") as memory:
        for number, step in enumerate(story["step"], 1):
            say(f"{number}. {step['title']}\n", "bold")
            say(textwrap.fill(step["story"], width) + "\n")
            _echo(step["write"])
            memory.query(step["write"])
            for statement in step["read"]:
                _echo(statement + ";")
                result = memory.query(statement)
                write_result(result, "table", sys.stdout)
                note(*(text for text in result.notes if text not in noted))
                noted.update(result.notes)
                print()
    say(story["closing"])


def _echo(script: str) -> None:
    say(textwrap.indent(script, "kgmem> ") + "\n", "cyan")
    sys.stdout.flush()
