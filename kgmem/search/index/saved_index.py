"""A corpus on disk, for a quick start. The files are disposable: any doubt about them, and the log is read instead."""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from kgmem.search.index import array_file
from kgmem.search.index.corpus import Corpus

FORMAT = 7  # raised whenever the same log would give another corpus
_COLUMNS = "search.columns"
_ABANDONED = 3600  # seconds after which a file that is still unfinished was left by a crash


def save(corpus: Corpus, model: str, folder: Path) -> None:
    """Each file is written under a name of its own, so that a crash or another process never leaves a wrong index."""
    vectors, own = corpus.vectors, f"search.{secrets.token_hex(4)}"
    unfinished, graph_file = folder / f"{own}.partial", folder / f"{own}.hnsw"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        graph = vectors.saved_graph
        if vectors.graph:
            vectors.graph.save(unfinished)
            graph = graph_file, array_file.checksum(unfinished)
            unfinished.replace(graph_file)
        about = {"format": FORMAT, "model": model, "graph": graph and (graph[0].name, graph[1])}
        array_file.write(unfinished, about, corpus.dump())
        unfinished.replace(folder / _COLUMNS)
        outdated = [path for path in folder.glob("search.*.hnsw") if not graph or path != graph[0]]
        outdated += (
            path for path in folder.glob("search.*.partial") if path.stat().st_mtime < time.time() - _ABANDONED
        )
    except OSError:
        # A full disk has better uses for the room.
        outdated = [unfinished, graph_file]
    for path in outdated:
        with suppress(OSError):
            path.unlink()


def load(model: str, folder: Path) -> Corpus | None:
    """The saved corpus, if it is whole and of this model. The caller checks its head against the log."""
    try:
        about, arrays = array_file.read(folder / _COLUMNS)
    except (OSError, ValueError):
        return None
    if (about["format"], about["model"]) != (FORMAT, model):
        return None
    corpus = Corpus()
    corpus.restore(arrays)
    if about["graph"]:
        corpus.vectors.saved_graph = folder / about["graph"][0], about["graph"][1]
    return corpus
