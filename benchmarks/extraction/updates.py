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
    """Edges are sampled from every fourth history, from the first on. Faults in the others were mended."""
    joined, asked = 0, 0
    held_out: dict[str, str] = {}
    for place, case in enumerate(cases):
        question = case.questions[0]
        updating = question.kind == "knowledge-update" and question.answerable
        sampled = place % 4 == 0
        if not updating and not sampled:
            continue
        with open_memory() as memory:
            edges = _updates(memory, case)
        asked += updating
        joined += updating and any(len({new["source"], old["source"]} & question.turns) == 2 for new, old in edges)
        for new, old in edges if sampled else ():
            shown = f"{old['text']} «{old['sentence']}»\t{new['text']} «{new['sentence']}»"
            held_out[id_of(shown)] = shown.replace("\n", " ")
    sample = sorted(held_out)[:SAMPLE]
    if sheet:
        yield from (f"{id}\t{held_out[id]}" for id in sample)
    yield f"knowledge updates whose evidence an UPDATE edge joins: {share(joined, asked)}"
    yield f"UPDATE edges that are right, of {len(held_out)} distinct ones: {judged(sample, read_labels('updates'))}"


def _updates(memory: Memory, case: Case) -> list[tuple[Row, Row]]:
    turns = [message for message in case.messages if message.role == "user"]  # The others state no facts.
    edges = [edge for edge in memory.ingest(turns).edges if edge.relation == "UPDATE"]
    if not edges:
        return []
    claims = {row["id"]: row for row in memory.show({id for edge in edges for id in (edge.from_id, edge.to_id)})}
    return [(claims[edge.from_id], claims[edge.to_id]) for edge in edges]
