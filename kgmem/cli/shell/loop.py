"""Reads, runs and prints: for a person at a terminal, or for a pipe."""

import codecs
import io
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain

from kgmem import limits
from kgmem.cli.call import absence
from kgmem.cli.shell.commands import obey
from kgmem.cli.shell.session import Session
from kgmem.cli.shell.statements import is_blank, is_command, is_open_after, statements
from kgmem.cli.table import shown
from kgmem.cli.terminal import complain, counted, is_attended, note
from kgmem.errors import KgmemError
from kgmem.language.parser import is_complete
from kgmem.text.decoding import decode_text

_LONGEST_LINE = 4 * limits.QUERY_CHARACTERS + 4  # bytes; past it the script is refused for its length


def converse(session: Session) -> None:
    if is_attended():
        _interactive(session)
    else:
        _piped(session)
    if (pending := session.console.pending) is not None:
        dropped = f"The transaction was never committed: {counted(pending, 'write')} dropped."
        if not is_attended():
            raise KgmemError(f"{dropped} End it with `commit`.")
        note(dropped)


def _interactive(session: Session) -> None:
    from kgmem.cli.shell.editor import Editor

    memory = session.memory
    note(f"kgmem on {memory.path}, collection {shown(memory.collection)}. Type help, or Ctrl-D to leave.", style="dim")
    if missing := absence(memory):
        note(missing)
    editor = Editor(session)
    while not session.ended:
        try:
            text = editor.read()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        try:
            obey(session, text) if is_command(text) else session.run(text)
        except KeyboardInterrupt:
            note("\nCancelled.")
        except KgmemError as error:
            complain(error)
        except BrokenPipeError:
            raise
        except OSError as error:
            complain(f"{error.strerror or error}. The result was not written whole.")


def _piped(session: Session) -> None:
    """Each statement runs as soon as it is whole, and a transaction as soon as it ends."""
    lines = enumerate(_lines(), 1)

    def answer(question: str) -> str:
        note(f"{question}(the next line answers; --yes skips this)")
        return next(lines, (0, ""))[1].strip()

    session.ask = session.ask and answer
    held: list[str] = []
    whole = before = size = 0  # how many of the held lines end statements; lines before them; their characters
    is_open = False
    for number, line in lines:
        if is_command(line) and is_blank("".join(held[whole:])):
            session.run("".join(held), before)
            held, whole, size = [], 0, 0
            obey(session, line)
            if session.ended:
                return
            continue
        before = before if held else number - 1
        held.append(line)
        size += len(line)
        if size > limits.QUERY_CHARACTERS:
            break
        if ";" in line and is_complete(latest := "".join(held[whole:])):
            whole = len(held)
            for statement in statements(latest):
                is_open = is_open_after(statement.verb, is_open)
            if not is_open:
                session.run("".join(held), before)
                held, whole, size = [], 0, 0
    session.run("".join(held), before)


def _lines() -> Iterator[str]:
    """Line by line, so that another program can wait for each answer. UTF-16 has no line end of one byte."""
    first = sys.stdin.buffer.readline(_LONGEST_LINE)
    if b"\0" in first or first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from io.StringIO(decode_text(first + sys.stdin.buffer.read(), name="Standard input"))
        return
    for raw in chain([first], iter(partial(sys.stdin.buffer.readline, _LONGEST_LINE), b"")):
        yield from io.StringIO(decode_text(raw, name="Standard input"))
