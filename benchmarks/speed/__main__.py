"""kgmem at several sizes, beside its floors and its peers: python -m benchmarks.speed CONVERSATIONS WORK"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.speed import facts, ingest, report, search
from benchmarks.speed.timing import Figures, apart

PEERS = (
    ("torch==2.13.0",),
    ("memvara==0.21.0", "pysqlite3-binary", "sentence-transformers", "pyyaml"),
    ("--no-deps", "ultramemory==0.2.2"),
)
PARTS = ("facts", "search", "peers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path, help="LongMemEval's JSON, plain or xz, for real sentences")
    parser.add_argument("work", type=Path, help="a folder for stores, which a later run reuses, and for the results")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--search-up-to", type=int, default=1_000_000, help="the largest size that is searched")
    arguments = parser.parse_args()
    work, sizes = arguments.work.resolve(), sorted(arguments.sizes)
    work.mkdir(parents=True, exist_ok=True)
    if {"search", "peers"} & set(arguments.only) and not (work / "vectors.npy").exists():
        apart(search.prepare, arguments.conversations, work, search.REAL)
    run: Figures = {}
    for size in sizes:
        print(f"{size:,} facts", file=sys.stderr)
        facts.write_claims(work / f"claims-{size}.csv", size)
        measured = _facts(work, size) if "facts" in arguments.only else {}
        measured |= _search(work, size) if "search" in arguments.only and size <= arguments.search_up_to else {}
        if "peers" in arguments.only and size <= search.REAL:
            measured["ultramemory"] = _peer(work, "ultramemory", size)
        for name, figures in measured.items():
            run.setdefault(name, {})[str(size)] = figures
    if "search" in arguments.only:
        run |= {
            "cold": search.cold(work / f"search-{sizes[0]}"),
            "ingest": apart(ingest.ingest, arguments.conversations),
        }
    if "peers" in arguments.only:
        run |= {name: _peer(work, name, sizes[0]) for name in ("ultramemory_cold", "memvara")}
    (work / "speed.json").write_text(json.dumps(run, indent=1))
    print("\n".join(report.markdown(run)))
    report.plot(run, work / "speed.png")


def _facts(work: Path, size: int) -> Figures:
    store = work / f"facts-{size}"
    return {
        "import": apart(facts.load, store, work / f"claims-{size}.csv"),
        "look_up": apart(facts.look_up, store, size),
        "write": apart(facts.write, store, size),
    }


def _search(work: Path, size: int) -> Figures:
    store = work / f"search-{size}"
    if not store.exists():
        apart(search.build, work, store, size)
    return {
        "search": apart(search.search, work, store, size),
        "after_a_write": apart(search.after_a_write, work, store),
    }


def _peer(work: Path, name: str, size: int) -> Figures:
    python = work / "peers" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", work / "peers"], check=True)
        for packages in PEERS:
            subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
    command = [python, "-m", "benchmarks.speed.peers", name, work, str(size)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()[-1])


if __name__ == "__main__":
    main()
