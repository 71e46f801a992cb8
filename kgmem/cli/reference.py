"""Prints the page of commands: python -m kgmem.cli.reference > docs/commands.md"""

import re
from collections.abc import Iterable, Iterator
from importlib.resources import files

from kgmem.cli.commands import GROUPS
from kgmem.cli.options import GLOBAL, READ
from kgmem.cli.registry import Command, Option

_FLAG = re.compile(r"(?<![\w`-])(--[a-z-]+|\$NAME)")


def reference() -> str:
    opening = files("kgmem.cli").joinpath("data/reference.md").read_text(encoding="utf-8")
    parts = [opening.replace("{options}", _table((*GLOBAL, *READ))).rstrip()]
    for group in GROUPS:
        parts.append(f"## {group.title}")
        for command in group.commands:
            parts += _section(command)
    return "\n\n".join(parts) + "\n"


def _section(command: Command) -> Iterator[str]:
    yield f"### {command.name}"
    yield _FLAG.sub(r"`\1`", command.description)
    yield f"    {command.example}"
    if own := [option for option in command.options if option not in READ]:
        yield _table(own)
    if shared := [f"`{option.flags[0]}`" for option in command.options if option in READ]:
        yield f"It takes {', '.join(shared)}."


def _table(options: Iterable[Option]) -> str:
    rows = (f"| `{_spelling(option)}` | " + _FLAG.sub(r"`\1`", option.settings["help"]) + " |" for option in options)
    return "\n".join(["| Argument | Meaning |", "|---|---|", *rows])


def _spelling(option: Option) -> str:
    value, count = option.settings.get("metavar", ""), option.settings.get("nargs")
    if not option.flags[0].startswith("-"):
        return f"[{value}]" if count == "?" else str(value)
    return f"{', '.join(option.flags)} {value}{' ...' * (count == '+')}".rstrip()


if __name__ == "__main__":
    print(reference(), end="")
