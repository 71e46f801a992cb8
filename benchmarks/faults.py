"""Kill writers at random moments, crowd one collection, and time an erasure. Exits with 1 if a promise is broken.

python benchmarks/faults.py kills --count 200
python benchmarks/faults.py crowd --seconds 20
python benchmarks/faults.py erasure --claims 1000000
"""

import argparse
import io
import itertools
import json
import random
import subprocess
import sys
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from kgmem import KgmemError, Memory

ROWS = {"write": 3, "import": 400, "erase": 2}  # facts that one step writes, all about one subject
KINDS = (*ROWS, "reembed")


class Hashing:
    """An embedder that needs no model, so that the time goes into the store."""

    def __init__(self, name="a"):
        self.name = f"hashing:{name}"

    def embed(self, texts):
        seeds = (zlib.crc32((self.name + text).encode()) for text in texts)
        return np.array([np.random.default_rng(seed).normal(size=32) for seed in seeds], np.float32)


def write(memory, subject, count):
    with memory.transaction() as tx:
        for number in range(count):
            tx.assert_(subject, "holds", f"{subject} item {number}")


def work(store, kind, run):
    """Do one kind of work until killed, and print each step once it is acknowledged."""
    memory = Memory(store, embedder=Hashing())
    for step in itertools.count():
        subject = f"{kind}x{run}x{step}x"
        if kind == "import":
            table = Path(store).parent / "table.csv"
            rows = (f"{subject},holds,{subject} item {number}\n" for number in range(ROWS[kind]))
            table.write_text("subject,predicate,value\n" + "".join(rows))
            memory.import_file(table)
        elif kind == "reembed":
            memory.reembed(Hashing("ab"[step % 2]))
        else:
            write(memory, subject, ROWS[kind])
        if kind == "erase":
            memory.erase(subject)
        print(subject, flush=True)


def child(*arguments):
    command = [sys.executable, __file__, "child", json.dumps(arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def facts_by_subject(memory):
    return {row["name"]: row["facts"] for row in memory.entities()}


def broken_promises(store, acknowledged):
    """What is wrong with a store whose writer was killed. `acknowledged` has the subjects of each kind of work."""
    with Memory(store, embedder=Hashing()) as memory:
        try:
            memory.verify()
        except KgmemError as error:
            return [str(error)]
        # Histories go through DuckDB's own indexes, which a crash could leave behind its tables.
        held = {name: len(memory.history(name)) for name in sorted(facts_by_subject(memory))}
        memory.export(exported := io.StringIO())
        try:
            hits = memory.search("seed holds seed item 0")
        except KgmemError:
            with Memory(store, embedder=Hashing("b")) as moved:
                hits = moved.search("seed holds seed item 0")
    wrong = [f"{name} is half there" for name, count in held.items() if ROWS.get(name.split("x")[0], count) != count]
    wrong += (f"{name} is lost" for name in acknowledged["write"] + acknowledged["import"] if name not in held)
    wrong += (f"{name} is back" for name in acknowledged["erase"] if name in exported.getvalue())
    return wrong + ([] if any("seed item 0" in hit.text for hit in hits) else ["search misses a fact"])


def kills(folder, count, seed=0):
    """Returns how many steps were acknowledged, and the broken promises. Each store is killed eight times."""
    chance, steps, wrong = random.Random(seed), 0, []
    for run in range(count):
        if run % 8 == 0:
            store, acknowledged = folder / f"store{run}", {kind: [] for kind in KINDS}
            with Memory(store, embedder=Hashing()) as memory:
                write(memory, "seed", 1100)
                memory.reembed()
        kind = KINDS[run % len(KINDS)]
        with child("work", str(store), kind, run) as worker:
            first = worker.stdout.readline()
            time.sleep(chance.uniform(0, 0.6))
            ended = worker.poll()
            worker.kill()
            done = (first + worker.stdout.read()).split("\n")[:-1]
        acknowledged[kind] += done
        steps += len(done)
        wrong += broken_promises(store, acknowledged) + ([] if ended is None else [f"the {kind} worker failed"])
    return steps, wrong


def jostle(store, name, threads, seconds):
    """Write and read from several threads, and print how many steps each made and its longest."""

    def run(subject):
        steps, longest, end = 0, 0.0, time.monotonic() + seconds
        while (start := time.monotonic()) < end or not steps:
            with memory.transaction() as tx:
                tx.assert_(subject, "holds", steps)
                tx.assert_("everyone", "counter", f"{subject} {steps}")
            steps += 1
            if len(memory.history(subject)) != steps:
                raise SystemExit(f"{subject} did not read its own writes")
            longest = max(longest, time.monotonic() - start)
        return subject, (steps, longest)

    with Memory(store, embedder=Hashing()) as memory, ThreadPoolExecutor(threads) as pool:
        print("ready", flush=True)
        sys.stdin.readline()
        print(json.dumps(dict(pool.map(run, [f"{name}t{number}" for number in range(threads)]))))


def crowd(store, seconds, processes=4, threads=8):
    """Returns each thread's count of steps and its longest step, and the broken promises. They also race to create."""
    with ExitStack() as stack:
        workers = [
            stack.enter_context(child("jostle", str(store), f"p{n}", threads, seconds)) for n in range(processes)
        ]
        for worker in workers:
            worker.stdout.readline()
        for worker in workers:
            print(file=worker.stdin, flush=True)
        done = {name: own for worker in workers for name, own in json.loads(worker.stdout.read()).items()}
    expected = {name: steps for name, (steps, _) in done.items()}
    with Memory(store) as memory:
        memory.verify()
        sound = facts_by_subject(memory) == {**expected, "everyone": sum(expected.values())}
    return done, [] if sound else ["writes were lost or doubled"]


def erasure(folder, claims):
    """Seconds to import a table, to erase one of its subjects, to back up, to verify and to clear."""
    rows = (f"s{n // 10},p{n % 5},v{n * 7919 % 50021},{2000 + n % 23}\n" for n in range(claims))
    (folder / "table.csv").write_text("subject,predicate,object,valid_from\n" + "".join(rows))
    with Memory(folder / "store") as memory:
        for name, step in {
            "import": lambda: memory.import_file(folder / "table.csv"),
            "erase": lambda: memory.erase("s17"),
            "backup": lambda: memory.backup(folder / "backup"),
            "verify": memory.verify,
            "clear": memory.clear,
        }.items():
            start, cpu = time.perf_counter(), time.process_time()
            step()
            print(f"{name}: {time.perf_counter() - start:.1f} s, {time.process_time() - cpu:.1f} s of CPU", flush=True)


def main():
    if sys.argv[1:2] == ["child"]:
        name, *arguments = json.loads(sys.argv[2])
        return {"work": work, "jostle": jostle}[name](*arguments)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=("kills", "crowd", "erasure"))
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--claims", type=int, default=100_000)
    options, wrong = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        if options.trial == "kills":
            steps, wrong = kills(Path(folder), options.count)
            print(f"{options.count} kills, {steps:,} acknowledged steps, {len(wrong)} broken promises")
        elif options.trial == "crowd":
            done, wrong = crowd(Path(folder) / "store", options.seconds)
            steps, longest = zip(*done.values(), strict=True)
            print(f"{len(done)} threads made {sum(steps):,} commits, {min(steps)} to {max(steps)} each")
            print(f"the longest commit and read took {max(longest):.1f} s; {len(wrong)} broken promises")
        else:
            erasure(Path(folder), options.claims)
    return "\n".join(wrong) or None


if __name__ == "__main__":
    sys.exit(main())
