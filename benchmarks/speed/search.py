"""Search and ingest, beside the embedder and a bare hnswlib look-up."""

import csv
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.longmemeval.cases import longmemeval_case, read_items
from benchmarks.speed.timing import Figures, peak, seconds, timed
from kgmem import Memory, load_embedder

REAL = 100_000  # sentences; a larger store repeats them about other people, with vectors scattered round the real ones
DAYS = 1000
SHARES = (1.0, 0.5, 0.08, 0.001)
OTHER_PARTS = ("keywords", "session", "neighbours", "speaker", "form", "time", "instances", "rewrite", "links")


def prepare(conversations: Path, work: Path, most: int) -> Figures:
    """Write the sentences, the questions and the sentences' vectors, which kgmem and its peer both use."""
    items = read_items(conversations)
    turns = (turn["content"] for item in items for session in item["haystack_sessions"] for turn in session)
    found: dict[str, None] = {}
    for turn in turns:
        found |= dict.fromkeys(s for s in re.findall(r"[A-Z][^.!?\n]{30,110}\.", turn) if s.isprintable())
        if len(found) >= most:
            break
    sentences = list(found)[:most]
    vectors = load_embedder("default").embed([_text(at, sentence) for at, sentence in enumerate(sentences)])
    (work / "sentences.txt").write_text("\n".join(sentences), encoding="utf-8")
    (work / "questions.txt").write_text(
        "\n".join(" ".join(i["question"].split()) for i in items[:200]), encoding="utf-8"
    )
    np.save(work / "vectors.npy", np.asarray(vectors))
    return {}


def _text(at: int, sentence: str) -> str:
    return f"n{at} notes {sentence}"


def _lines(work: Path, name: str) -> list[str]:
    return (work / f"{name}.txt").read_text(encoding="utf-8").split("\n")


def _day(share: float) -> date:
    """The day on which this share of the facts has begun."""
    return date(2020, 1, 1) + timedelta(round(share * DAYS) - 1)


class _Prepared:
    """Gives the vectors that `prepare` made, under the default embedder's name."""

    name = "default"

    def __init__(self, work: Path) -> None:
        self._vectors, self._rng = np.load(work / "vectors.npy"), np.random.default_rng(1)

    def embed(self, texts: Sequence[str]) -> Any:
        at = np.array([int(text[1 : text.index(" ")]) for text in texts])
        noise = self._rng.standard_normal((len(at), self._vectors.shape[1]), np.float32) * 0.025
        return self._vectors[at % len(self._vectors)] + noise * (at >= len(self._vectors))[:, None]


def build(work: Path, store: Path, size: int) -> Figures:
    sentences, unfinished = _lines(work, "sentences"), store.with_suffix(".partial")
    shutil.rmtree(unfinished, ignore_errors=True)
    with (work / "notes.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["subject", "predicate", "value", "valid_from", "said"])
        for at in range(size):
            day = _day((at % DAYS + 1) / DAYS)
            writer.writerow([f"n{at}", "notes", sentences[at % len(sentences)], day, day])
    with Memory(unfinished, embedder=_Prepared(work)) as memory:
        memory.import_file(work / "notes.csv")
        memory.reembed()
    unfinished.rename(store)
    return {}


def search(work: Path, store: Path, size: int) -> Figures:
    questions, embedder = _lines(work, "questions"), load_embedder("default")
    with Memory(store) as memory:
        figures: Figures = {"opening": seconds(lambda: memory.search(questions[0]))}
        for share in SHARES:
            figures[str(share)] = timed(partial(memory.search, as_of=_day(share)), questions)
        figures["peak"] = peak()
        if size > REAL:
            return figures
        vectors, asked = np.load(work / "vectors.npy")[:size], np.asarray(embedder.embed(questions))
        for share in SHARES:
            visible = vectors[np.arange(size) % DAYS < round(share * DAYS)]
            found = []
            for text, query in zip(questions[:100], asked, strict=False):
                hits = memory.search(text, as_of=_day(share), without=OTHER_PARTS, salience_weight=0, rewrite=False)
                found += [hit.similarity >= np.sort(visible @ query)[-10] - 1e-4 for hit in hits] + [False] * (
                    10 - len(hits)
                )
            figures[str(share)]["recall"] = float(np.mean(found))
    figures["floor"] = _floor(work, vectors, embedder, questions)
    return figures


def _floor(work: Path, vectors: Any, embedder: Any, questions: list[str]) -> dict[str, float]:
    import hnswlib

    graph, saved = hnswlib.Index("ip", vectors.shape[1]), work / f"floor-{len(vectors)}.hnsw"
    if saved.exists():
        graph.load_index(str(saved))
    else:
        graph.init_index(len(vectors), M=16, ef_construction=100)
        graph.add_items(vectors)
        graph.save_index(str(saved))
    graph.set_ef(64)
    return timed(lambda text: graph.knn_query(embedder.embed([text]), k=10), questions)


def after_a_write(work: Path, store: Path) -> Figures:
    """A search by one process straight after another has written, beside the same search with nothing new."""
    questions, copy = _lines(work, "questions"), store.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(store, copy)
    with Memory(copy) as memory:
        quiet, after = timed(memory.search, questions[:30]), []
        for at, question in enumerate(questions[:7]):
            _command(copy, "query", f'assert @writer notes "Something new, number {at}."')
            after.append(seconds(lambda text=question: memory.search(text)) * 1000)
    shutil.rmtree(copy)
    return {"quiet": quiet["median"], "after": float(np.median(after))}


def cold(store: Path) -> Figures:
    calls = {"search": ("search", "Which books did I finish?"), "query": ("query", "profile n1"), "help": ("--help",)}
    return {name: timed(lambda words: _command(store, *words), [words] * 6, warm=1) for name, words in calls.items()}


def _command(store: Path, *words: str) -> None:
    subprocess.run([sys.executable, "-m", "kgmem", "--db", str(store), *words], check=True, capture_output=True)


class _Recording:
    """The default embedder, which notes what it was given."""

    name = "default"

    def __init__(self) -> None:
        self.inner, self.batches = load_embedder("default"), list[list[str]]()

    def embed(self, texts: Sequence[str]) -> Any:
        self.batches.append(list(texts))
        return self.inner.embed(texts)


def ingest(conversations: Path) -> Figures:
    """Histories ingested a session at a time, beside the embedder alone on the very texts that ingest gave it."""
    cases = [longmemeval_case(item) for item in random.Random(5).sample(read_items(conversations), 3)]
    embedder, took = _Recording(), 0.0
    embedder.inner.embed(["Load the model."])
    for case in cases:
        with tempfile.TemporaryDirectory() as folder, Memory(folder, embedder=embedder) as memory:
            for session in dict.fromkeys(message.session for message in case.messages):
                messages = [message for message in case.messages if message.session == session]
                took += seconds(lambda messages=messages: memory.ingest(messages))
    alone = seconds(lambda: embedder.inner.embed([text for batch in embedder.batches for text in batch]))
    return {"messages": sum(len(case.messages) for case in cases), "seconds": took, "embedder": alone}
