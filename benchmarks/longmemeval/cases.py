"""Histories and their questions. The engine sees only the messages and each question's text and day."""

import json
import lzma
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from kgmem import Message


@dataclass(frozen=True)
class Question:
    id: str
    kind: str
    text: str
    day: str
    answer: str
    sessions: frozenset[str]  # the gold ones
    turns: frozenset[str]  # the gold ones, as the `source` of their messages
    answerable: bool = True


@dataclass(frozen=True)
class Case:
    messages: tuple[Message, ...]
    questions: tuple[Question, ...]


def read_items(path: Path) -> list[Any]:
    """The items of a JSON file, plain or xz, or of every such file in a folder."""
    items = []
    for file in sorted(path.glob("*.json*")) if path.is_dir() else [path]:
        raw = file.read_bytes()
        read = json.loads(lzma.decompress(raw) if raw.startswith(b"\xfd7zXZ") else raw)
        items += read if isinstance(read, list) else [read]
    return items


def longmemeval_case(item: Any) -> Case:
    # The official ids give the gold sessions away, so the engine gets numbers.
    sessions = {name: f"s{number}" for number, name in enumerate(dict.fromkeys(item["haystack_session_ids"]))}
    messages, gold = [], set()
    for name, date, turns in zip(
        item["haystack_session_ids"], item["haystack_dates"], item["haystack_sessions"], strict=True
    ):
        for turn in turns:
            source = f"t{len(messages)}"
            if turn["content"].strip():
                messages.append(
                    Message(turn["content"], turn["role"], said=_time(date), session=sessions[name], source=source)
                )
                gold |= {source} if turn.get("has_answer") else set()
    question = Question(
        id=item["question_id"],
        kind=item["question_type"],
        text=item["question"],
        day=_time(item["question_date"])[:10],
        answer=str(item["answer"]),
        sessions=frozenset(sessions.get(name, name) for name in item["answer_session_ids"]),
        turns=frozenset(gold),
        answerable=not item["question_id"].endswith("_abs"),
    )
    return Case(tuple(messages), (question,))


def _time(text: str) -> str:
    return datetime.strptime(text[:10] + text[-5:], "%Y/%m/%d%H:%M").isoformat(timespec="minutes")
