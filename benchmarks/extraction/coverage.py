"""How many short first-person statements become a triple with a short value, and how many of the triples are right."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager

from benchmarks.extraction.labels import id_of, judged, read_labels, share
from kgmem import Memory, Message

LONGEST_STATEMENT = 120  # characters
LONGEST_VALUE = 6  # words

_TOPICAL = re.compile(
    r"\b(work\w*|job|career|live[sd]?|living|moved|home|apartment|house|wife|husband|partner|sister|brother|son|daughter"
    r"|kids?|mom|dad|parents|dogs?|cats?|pets?|love|like|enjoy|favou?rite|fan|hate|prefer|into|hobby|play\w*|own"
    r"|have an?|got an?|bought|stud\w+|degree|school|college|graduated|am an?|['’]m an?|passion\w*)\b"
)
_OPENING = re.compile(r"(\w+[,!] |By the way, )?(I|My)\b")
_UNSTATED = re.compile(
    r"['’](ll|d)\b|\b(think|look|try|wonder|idea|would|will|hop[ei]|you|plan"
    r"|consider|need|want|feel|sound)|\?|\n"
)


def candidates(messages: Iterable[Message]) -> list[str]:
    """Sentences that may be such statements. Those with an even checksum were kept for tuning."""
    sentences = {
        sentence.strip()
        for message in messages
        if message.role == "user"
        for sentence in re.split(r"(?<=[.!?])\s+", message.text)
    }
    fitting = (s for s in sentences if len(s) <= LONGEST_STATEMENT and _OPENING.match(s) and _TOPICAL.search(s))
    return sorted((s for s in fitting if not _UNSTATED.search(s) and zlib.crc32(s.encode()) % 2), key=id_of)


def report(
    sentences: Iterable[str], open_memory: Callable[[], AbstractContextManager[Memory]], sheet: bool
) -> Iterator[str]:
    in_scope = read_labels("statements")
    statements = [sentence for sentence in sentences if in_scope.get(id_of(sentence))]
    labels, triples, covered, right = read_labels("triples"), [], 0, 0
    with open_memory() as memory:
        for number, statement in enumerate(statements):
            ids = {id_of(statement, triple): triple for triple in _triples(memory, statement, f"speaker {number}")}
            triples += ids
            covered += bool(ids)
            right += any(labels.get(id) for id in ids)
            if sheet:
                yield from (f"{id}\t{statement}\t{triple}" for id, triple in ids.items())
    yield f"statements that become a triple: {share(covered, len(statements))}"
    yield f"statements that become a right triple: {share(right, len(statements))}"
    yield f"triples that are right: {judged(triples, labels)}"


def _triples(memory: Memory, statement: str, speaker: str) -> list[str]:
    """Each statement has a speaker of its own, so that none is read in the light of another."""
    facts = memory.ingest(statement, speaker=speaker, said="2024-06-15").facts
    short = (f for f in facts if f.subject and f.kind != "denial" and len(str(f.value).split()) <= LONGEST_VALUE)
    return [f"{fact.subject} {fact.predicate} {fact.value}".replace(speaker, "I") for fact in short]
