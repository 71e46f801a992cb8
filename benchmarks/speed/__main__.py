"""kgmem at several sizes, beside its floors and its peers: python -m benchmarks.speed CONVERSATIONS WORK"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.speed import conversation, facts, ingest, report, search
from benchmarks.speed.timing import Figures, apart

RELEASE = "2ef28b104d1919ce1c3dc27a33c2f17d1e1d5f54"  # 0.1.0
PEERS = (
    ("torch==2.13.0",),
    ("memvara==0.21.0", "pysqlite3-binary", "sentence-transformers", "pyyaml"),
    ("--no-deps", "ultramemory==0.2.2"),
)
PARTS = ("facts", "search", "conversation", "ingest", "peers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path, help="LongMemEval's JSON, plain or xz, for real sentences")
    parser.add_argument("work", type=Path, help="a folder for stores, which a later run reuses, and for the results")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS, help="the others keep their last figures")
    arguments = parser.parse_args()
    work, sizes, text = arguments.work.resolve(), sorted(arguments.sizes), arguments.conversations.resolve()
    work.mkdir(parents=True, exist_ok=True)
    if {"search", "conversation", "peers"} & set(arguments.only) and not (work / "vectors.npy").exists():
        apart(search.prepare, text, work, search.REAL)
    results = work / "speed.json"
    run: Figures = json.loads(results.read_text()) if results.exists() else {}
    real = min(sizes[0], search.REAL)
    parts = {
        "facts": lambda: {str(size): _facts(work, size) for size in sizes},
        "search": lambda: {str(size): _search(work, size) for size in sizes},
        "conversation": lambda: {str(real): _conversation(work, real)},
        "ingest": lambda: {name: apart(ingest.ingest, text, release=code) for name, code in _both(work).items()},
        "peers": lambda: _peers(work, real),
    }
    for part in arguments.only:
        print(part, file=sys.stderr)
        figures = parts[part]()
        run[part] = run.get(part, {}) | figures
        results.write_text(json.dumps(run, indent=1))
    print("\n".join(report.markdown(run)))


def _both(work: Path) -> dict[str, Path | None]:
    """The last release, installed from this repository, and the checkout."""
    if not (work / "release").exists():
        source = f"git+{Path(__file__).resolve().parents[2].as_uri()}@{RELEASE}"
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", work / "release", source], check=True
        )
    return {"release": work / "release", "kgmem": None}


def _facts(work: Path, size: int) -> Figures:
    facts.write_claims(claims := work / f"claims-{size}.csv", size)
    measured = {}
    for name, code in _both(work).items():
        store = work / f"facts-{size}-{name}"
        measured[name] = {
            "import": apart(facts.load, store, claims, release=code),
            "look_up": apart(facts.look_up, store, size, code is None, release=code),
            "write": apart(facts.write, store, size, release=code),
            "filtered": apart(facts.filtered, store, release=code),
        }
    return measured


def _stores(work: Path, kind: str, build: Callable[..., Figures], size: int) -> dict[str, Path]:
    """The release writes a store, and the checkout opens a copy, so that both search the same log."""
    stores = {name: work / f"{kind}-{size}-{name}" for name in _both(work)}
    if not stores["release"].exists():
        apart(build, work, stores["release"], size, release=work / "release")
    if not stores["kgmem"].exists():
        apart(search.migrate, stores["release"], stores["kgmem"])
    return stores


def _search(work: Path, size: int) -> Figures:
    stores, measured = _stores(work, "search", search.build, size), {}
    for name in stores:
        code = _both(work)[name]
        measured[name] = apart(search.search, work, stores[name], size, release=code)
        measured[name]["filtered"] = apart(search.filtered, work, stores[name], release=code)
        if size <= search.REAL:
            measured[name]["after_a_write"] = apart(search.after_a_write, work, stores[name], release=code)
            measured[name]["cold"] = apart(search.cold, stores[name], release=code)
    return measured


def _conversation(work: Path, size: int) -> Figures:
    stores = _stores(work, "conversation", conversation.build, size)
    return {
        name: apart(conversation.search, work, stores[name], size, release=code) for name, code in _both(work).items()
    }


def _peers(work: Path, size: int) -> Figures:
    facts.write_claims(claims := work / f"claims-{size}.csv", size)
    singly = {
        name: apart(facts.one_by_one, claims, 1_000 if code else 10_000, release=code)
        for name, code in _both(work).items()
    }
    return {"size": size, **singly, **{name: _peer(work, name, size) for name in ("memvara", "ultramemory")}}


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
