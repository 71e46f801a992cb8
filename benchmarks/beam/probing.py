"""Asking one chat its questions. Workers import this, which they cannot do with a package's `__main__`."""

import argparse

from benchmarks.beam.cases import Probe
from benchmarks.longmemeval.baselines import Baselines
from benchmarks.longmemeval.cases import Case
from benchmarks.longmemeval.metrics import score
from benchmarks.longmemeval.runner import Row, loaded, searched
from kgmem import Recall

UPDATED, MARKED, BOTH, INSTRUCTED = IN_A_BLOCK = (
    "updated value is there",
    "older value is marked or gone",
    "both sides of a contradiction",
    "instruction that applies",
)


def block_scores(probe: Probe, recall: Recall) -> dict[str, float]:
    """An older value is marked only if a later word on it is from a turn that gives the update."""
    lines = [*recall.core, *recall.hits, *getattr(recall, "instructions", ())]
    later = {id(hit): getattr(hit, "later", ()) for hit in lines}
    shown = [each for hit in lines for each in (hit, *later[id(hit)])]
    turns = {hit.source for hit in shown}
    if probe.kind == "instruction_following":
        return {INSTRUCTED: float(not probe.turns.isdisjoint(turns))}
    if probe.kind == "contradiction_resolution":
        return {BOTH: float(all(side & turns for side in probe.sides))}
    if len(probe.sides) != 2:
        return {}
    older, newer = probe.sides
    outdated = [hit for hit in lines if hit.current and hit.source in older - newer]
    return {
        UPDATED: float(any(hit.source in newer and probe.answer in hit.text for hit in shown)),
        MARKED: float(not outdated or any(word.source in newer for hit in outdated for word in later[id(hit)])),
    }


def measure(case: Case, options: argparse.Namespace) -> list[Row]:
    with loaded(case, options) as (memory, embedder):
        baselines = Baselines(case.messages, embedder) if options.baselines else None
        rows = []
        for probe in case.questions:
            assert isinstance(probe, Probe)
            scores = {"kgmem": searched(memory, probe)}
            if probe.kind in ("knowledge_update", "contradiction_resolution", "instruction_following"):
                scores["kgmem"] |= block_scores(probe, memory.recall(probe.text, budget=2000, as_of=probe.day))
            rankings = baselines.rankings(probe.text) if baselines else {}
            scores |= {name: score(probe, ranked) for name, ranked in rankings.items()}
            scores |= {f"without {part}": searched(memory, probe, part) for part in options.parts}
            rows.append({"id": probe.id, "kind": probe.kind, "scores": scores})
        return rows
