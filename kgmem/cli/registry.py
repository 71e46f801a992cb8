"""The one list of commands, from which come dispatch, help and the reference page."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import getdoc
from typing import Any

Run = Callable[..., None]


class WrongCall(Exception):
    """Arguments that do not go together. It is shown with the command's usage."""


class Option:
    """An argument of a command, as `argparse` takes it."""

    def __init__(self, flags: str, help: str, **settings: Any) -> None:
        self.flags = flags.split()
        self.settings = {"help": help, **settings}


def switch(flags: str, help: str, **settings: Any) -> Option:
    return Option(flags, help, action="store_true", **settings)


def repeated(flags: str, metavar: str, help: str, **settings: Any) -> Option:
    return Option(flags, f"{help}; may be repeated", action="append", metavar=metavar, **settings)


@dataclass(frozen=True)
class Command:
    """`run` takes a `Call`, and the options as keywords. Its docstring is the help: a line, and perhaps more."""

    name: str
    run: Run
    options: tuple[Option, ...]
    example: str

    @property
    def description(self) -> str:
        return getdoc(self.run) or ""

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]


class Group:
    """Commands that stand under one heading of the help."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.commands: list[Command] = []

    def command(self, *options: Option, example: str = "") -> Callable[[Run], Run]:
        def register(run: Run) -> Run:
            name = run.__name__.rstrip("_")
            self.commands.append(Command(name, run, options, f"kgmem {name} {example}".rstrip()))
            return run

        return register
