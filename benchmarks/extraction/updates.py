"""Whether an UPDATE edge joins the evidence of a knowledge update, and how many of all UPDATE edges are right."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from benchmarks.extraction.labels import id_of, judged, read_labels, share
from benchmarks.longmemeval.cases import Case
from kgmem import Memory

SAMPLE = 100

Row = dict[str, Any]


def report(
    cases: Sequence[Case], open_memory: Callable[[], AbstractContextManager[Memory]], sheet: bool
) -> Iterator[str]:
    """The sample is the distinct edges with the lowest hashes, which nobody chooses."""
    joined, asked = 0, 0
    distinct: dict[str, str] = {}
    for case in cases:
        question = case.questions[0]
        with open_memory() as memory:
            edges = _updates(memory, case)
        if question.kind == "knowledge-update" and question.answerable:
            asked += 1
            joined += any(len({new["source"], old["source"]} & question.turns) == 2 for new, old in edges)
        for new, old in edges:
            shown = f"{old['text']} «{old['sentence']}»\t{new['text']} «{new['sentence']}»"
            distinct[id_of(shown)] = shown.replace("\n", " ")
    sample = sorted(distinct)[:SAMPLE]
    if sheet:
        yield from (f"{id}\t{distinct[id]}" for id in sample)
    if asked:
        yield f"knowledge updates whose evidence an UPDATE edge joins: {share(joined, asked)}"
    yield f"UPDATE edges that are right, of {len(distinct)} distinct ones: {judged(sample, read_labels('updates'))}"


def _updates(memory: Memory, case: Case) -> list[tuple[Row, Row]]:
    turns = [message for message in case.messages if message.role == "user"]  # The others state no facts.
    edges = [edge for edge in memory.ingest(turns).edges if edge.relation == "UPDATE"]
    if not edges:
        return []
    claims = {row["id"]: row for row in memory.show({id for edge in edges for id in (edge.from_id, edge.to_id)})}
    return [(claims[edge.from_id], claims[edge.to_id]) for edge in edges]
