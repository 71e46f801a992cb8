"""Follows a folder of growing transcripts, and hands on each message once."""

import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from stat import S_ISREG

from kgmem.core.errors import KgmemError
from kgmem.core.records import Message
from kgmem.store.log.protocol import Store
from kgmem.text.decoding import FilePath, decode_text
from kgmem.text.transcripts.chat_logs import OWN_IDS, read_json_line
from kgmem.text.transcripts.conventions import Transcript, names
from kgmem.text.transcripts.transcript_files import LINE_SUFFIXES, name_of, read_transcript

_SUFFIXES = (*LINE_SUFFIXES, ".json", ".md", ".markdown", ".txt")
_GUARD_BYTES = 1024


class _Journal:
    """Digests of what was handed on, never its text. It outlives erasure, so that what was erased is not read again."""

    def __init__(self, store: Store, collection: str) -> None:
        self._store, self._collection = store, collection
        self.seen: set[str] = set()
        self.finished: set[str] = set()  # stamps
        self.identities: dict[str, str] = {}  # by path and by stamp, so that a renamed file keeps its own
        for line in store.watched(collection):
            # A line that a crash cut short only means that its messages are offered again, and ingest skips repeats.
            with suppress(ValueError, TypeError):
                self._take(*json.loads(line))

    def _take(self, place: str, identity: str, stamp: str, keys: Sequence[str]) -> None:
        self.seen.update(keys)
        self.identities[place] = identity
        if stamp:
            self.finished.add(stamp)
            self.identities[stamp] = identity

    def note(self, place: str, identity: str, stamp: str = "", keys: Sequence[str] = ()) -> None:
        self._store.note_watched(self._collection, [json.dumps([place, identity, stamp, keys])], durable=bool(keys))
        self._take(place, identity, stamp, keys)


@dataclass
class _Reading:
    """How far a file has been read since it was last read from its start."""

    identity: str
    offset: int = 0
    lines: int = 0
    guard: bytes = b""  # the bytes before the offset, which show whether the file only grew
    repeats: Counter[str] = field(default_factory=Counter)

    def restart(self) -> None:
        self.offset, self.lines, self.guard, self.repeats = 0, 0, b"", Counter()


@dataclass(frozen=True)
class Change:
    """What is new in one file."""

    path: Path
    stamp: str
    reading: _Reading
    fresh: list[tuple[str, Message]]  # each with its key
    errors: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Watcher:
    """Yields changes. Its caller says which messages it has taken, and when it has finished with a change."""

    def __init__(
        self, folder: FilePath, store: Store, collection: str, interval: float, date_order: str | None
    ) -> None:
        self._root, self._interval, self._date_order = Path(os.path.abspath(folder)), interval, date_order
        if not self._root.is_dir():
            raise KgmemError(f"There is no folder {folder}. Name the folder that holds the transcripts.")
        if not 0 < interval <= 86_400:
            raise KgmemError(f"The interval must be more than 0 and at most 86,400 seconds, not {interval!r}.")
        self._journal = _Journal(store, collection)
        self._readings: dict[Path, _Reading] = {}
        self._last_stamps: dict[Path, str] = {}
        self._unreadable: set[str] = set()

    def changes(self, once: bool, stop: threading.Event) -> Iterator[Change]:
        while True:
            for path, stamp in _transcripts(self._root):
                # Only JSON Lines shows where a message ends, so any other file must first lie still for a round.
                still = once or self._last_stamps.get(path) == stamp or path.suffix.lower() in LINE_SUFFIXES
                self._last_stamps[path] = stamp
                if still and stamp not in self._unreadable and (change := self._visit(path, stamp)):
                    yield change
            if once or stop.wait(self._interval):
                return

    def taken(self, change: Change, keys: Sequence[str]) -> None:
        self._journal.note(_digest(str(change.path)), change.reading.identity, keys=keys)

    def finish(self, change: Change, is_whole: bool) -> None:
        """A file that was not taken whole is left alone until it changes, or until the next watcher."""
        if not is_whole or change.stamp in self._unreadable:
            self._unreadable.add(change.stamp)
            return
        self._journal.note(_digest(str(change.path)), change.reading.identity, change.stamp)
        if change.reading.offset:
            self._readings[change.path] = change.reading

    def _visit(self, path: Path, stamp: str) -> Change | None:
        journal, place = self._journal, _digest(str(path))
        identity = journal.identities.get(stamp) or journal.identities.get(place, place)
        if stamp in journal.finished:
            if journal.identities.get(place) != identity:
                journal.note(place, identity)
            return None
        reading = self._readings.pop(path, None) or _Reading(identity)
        try:
            messages, errors = _read(path, reading, self._date_order)
        except (KgmemError, OSError) as error:
            self._unreadable.add(stamp)
            return Change(path, stamp, reading, [], (str(error),))
        fresh = dict(found for message in messages if (found := self._unseen(message, reading)))
        return Change(path, stamp, reading, list(fresh.items()), tuple(errors), tuple(messages.notes))

    def _unseen(self, message: Message, reading: _Reading) -> tuple[str, Message] | None:
        """A message's key, and the lines of it that are new: a paragraph or a turn can grow."""
        if message.source and message.source.startswith(OWN_IDS):
            key = _digest(message.source)
            return None if key in self._journal.seen else (key, message)
        # Position is left out, so that a file can lose its head; the nth of several like messages has its own key.
        prefix = _digest(reading.identity, message.role, message.speaker, message.said)
        lines, known, key = message.text.split("\n"), 0, ""
        for count, line in enumerate(lines, 1):
            prefix = _digest(prefix, line)
            key = _digest(prefix, reading.repeats[prefix])
            if key in self._journal.seen:
                known = count
            reading.repeats[prefix] += 1
        text = "\n".join(lines[known:]).strip()
        return (key, replace(message, text=text)) if text else None


def _transcripts(root: Path) -> Iterator[tuple[Path, str]]:
    """The files, oldest first, each with a stamp that changes when it does."""
    found = []
    for folder, folders, files in os.walk(root):
        unwanted = _sidecars(files)
        folders[:] = [name for name in folders if not any(fnmatchcase(name, pattern) for pattern in unwanted)]
        for name in files:
            if name.lower().endswith(_SUFFIXES) and not any(fnmatchcase(name, pattern) for pattern in unwanted):
                with suppress(OSError):
                    path = Path(folder, name)
                    status = path.stat()
                    if S_ISREG(status.st_mode):
                        found.append((status.st_mtime_ns, path, f"{status.st_ino}:{status.st_size}"))
    return ((path, f"{changed}:{rest}") for changed, path, rest in sorted(found))


def _sidecars(files: Sequence[str]) -> list[str]:
    """Patterns for what is hidden, and for what tools keep beside their transcripts in a folder with these files."""
    sidecars = names()["sidecars"]
    beside = (own for sign, own in sidecars["beside"].items() if any(fnmatchcase(name, sign) for name in files))
    return [".*", *sidecars["anywhere"], *chain.from_iterable(beside)]


def _read(path: Path, reading: _Reading, date_order: str | None) -> tuple[Transcript, list[str]]:
    """The messages past the place reached, and the lines that cannot be read. Only JSON Lines is read in part."""
    if path.suffix.lower() not in LINE_SUFFIXES:
        return read_transcript(path, None, date_order), []
    with path.open("rb") as stream:
        stream.seek(reading.offset - len(reading.guard))
        if stream.read(len(reading.guard)) != reading.guard:
            reading.restart()
            stream.seek(0)
        raw = stream.read()
    if b"\0" in raw[:4]:
        return read_transcript(path), []  # UTF-16, whose lines do not end in one byte
    name, messages, errors = name_of(path), Transcript(), []
    for line in raw.splitlines(keepends=True):
        try:
            text = decode_text(line, name=f"{name}, line {reading.lines + 1}") if not line.isascii() else line.decode()
            messages += read_json_line(text, name, reading.lines + 1) if text.strip() else []
        except KgmemError as error:
            if not line.endswith(b"\n"):
                break  # Its writer has not finished it.
            errors.append(str(error))
        reading.offset += len(line)
        reading.lines += line.endswith(b"\n")
        reading.guard = (reading.guard + line[-_GUARD_BYTES:])[-_GUARD_BYTES:]
    return messages, errors


def _digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()
