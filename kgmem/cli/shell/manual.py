"""The topics of `help`, from data/help.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Topic:
    section: str  # statement or clause
    meaning: str
    examples: list[str]


@cache
def topics() -> dict[str, Topic]:
    sections = tomllib.loads(files("kgmem.cli").joinpath("data/help.toml").read_text(encoding="utf-8"))
    return {name: Topic(section, **entry) for section, entries in sections.items() for name, entry in entries.items()}
