"""What the log costs: a reader beside a long write, and PostgreSQL beside its floor and beside a folder.

python -m benchmarks.log beside
python -m benchmarks.log postgres [ADDRESS]    a scratch database; without one, a server is started on loopback
"""

import argparse
import multiprocessing
import os
import random
import tempfile
import threading
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.speed.facts import write_claims
from benchmarks.speed.timing import in_turns, seconds
from kgmem import Entity, Memory, Message
from kgmem.store.log import chain
from kgmem.store.log.protocol import Log
from kgmem.store.stores import open_store

CLAIMS, MESSAGES, CALLS = 100_000, 2_000, 500
_THINGS = ("Lisbon", "Oslo", "Quito", "Hanoi", "Accra", "jazz", "chess", "sailing", "pottery", "running")


def _messages(count: int) -> list[Message]:
    chance = random.Random(1)
    return [
        Message(
            f"I moved to {chance.choice(_THINGS[:5])}. I like {chance.choice(_THINGS[5:])} on day {n}.",
            speaker=f"P{n % 50}",
        )
        for n in range(count)
    ]


def _keep_reading(memory: Memory | Path, ready, stop, longest) -> None:
    memory = memory if isinstance(memory, Memory) else Memory(memory)
    reads = partial(memory.profile, "Ana"), partial(memory.query, "find @Ana lives_in ?where")
    for read in reads:
        read()
    ready.set()
    while True:
        is_last = stop.is_set()  # The first read after the write counts too.
        longest.value = max(longest.value, *map(seconds, reads))
        if is_last:
            return
        time.sleep(0.02)


def beside(folder: Path) -> None:
    write_claims(folder / "claims.csv", CLAIMS)
    context = multiprocessing.get_context("spawn")
    works = {
        f"an import of {CLAIMS:,} rows": lambda memory: memory.import_file(folder / "claims.csv"),
        f"an ingest of {MESSAGES:,} messages": lambda memory: memory.ingest(_messages(MESSAGES)),
    }
    for name, work in works.items():
        for where, kind in (("thread", threading.Thread), ("process", context.Process)):
            with tempfile.TemporaryDirectory() as store, Memory(store) as memory:
                memory.query("begin recorded 2000; assert @Ana lives_in @Oslo; commit")
                ready, stop, longest = context.Event(), context.Event(), context.Value("d")
                shared = memory if where == "thread" else Path(store)
                (reader := kind(target=_keep_reading, args=(shared, ready, stop, longest))).start()
                ready.wait()
                took = seconds(partial(work, memory))
                stop.set(), reader.join()
                print(f"Beside {name} ({took:.1f} s), the longest read in another {where} took {longest.value:.2f} s.")


def _append(log: Log, body: str) -> None:
    with log.locked(10) as tip:
        last = tip.head
        record = last.last_id + 1, last.tx + 1, "claim", body, "salt", chain.digest_of("salt", "claim", body)
        head = last._replace(tx=last.tx + 1, last_id=last.last_id + 1)
        log.append([record], [chain.linked(last, head, [record[5]])], last)


def _assert(memory: Memory, number: int) -> None:
    with memory.transaction() as tx:
        tx.assert_(f"p{number % 100}", "lives_in", Entity(_THINGS[number % 5]), from_=str(1000 + number))


def postgres(folder: Path, address: str) -> None:
    import psycopg

    os.environ["KGMEM_CACHE"] = str(folder / "cache")
    body = "x" * 150
    with ExitStack() as stack:
        link, log = stack.enter_context(psycopg.connect(address)), open_store(address).log("appended")
        shared, embedded = (stack.enter_context(Memory(where, "small")) for where in (address, folder / "store"))
        link.execute("CREATE TABLE bare (id bigint PRIMARY KEY, body text)")

        def bare(number: int) -> None:
            link.execute("SELECT pg_advisory_xact_lock(1)")
            link.execute("INSERT INTO bare VALUES (%s, %s)", [number, body])
            link.commit()

        calls = {"bare": bare, "append": lambda _: _append(log, body), "assert": partial(_assert, shared)}
        times = {name: own["median"] for name, own in in_turns(calls, range(CALLS)).items()}
        print(f"A bare locked INSERT and commit takes {times['bare']:.2f} ms.")
        for name in ("append", "assert"):
            print(f"An {name} takes {times[name]:.2f} ms, {times[name] / times['bare']:.2f} times that.")

        for number in range(CALLS):
            _assert(embedded, number)
        for memory in (shared, embedded):
            memory.ingest(_messages(200))
        for name, read in {
            "recall": lambda memory, n: memory.recall(f"Who likes {_THINGS[n % 10]}?"),
            "search": lambda memory, n: memory.search(f"Who likes {_THINGS[n % 10]}?"),
            "find": lambda memory, n: memory.query("find $who lives_in ?where", who=f"p{n % 100}"),
            "profile": lambda memory, n: memory.profile(f"p{n % 100}"),
            "history": lambda memory, n: memory.history(f"p{n % 100}", "lives_in"),
        }.items():
            both = in_turns({"shared": partial(read, shared), "embedded": partial(read, embedded)}, range(CALLS))
            ours, theirs = (both[kind]["median"] for kind in ("shared", "embedded"))
            print(f"A warm {name} takes {ours:.2f} ms, {ours / theirs:.2f} times the embedded {theirs:.2f} ms.")

    write_claims(folder / "claims.csv", CLAIMS)
    with Memory(address, "large") as memory:
        print(f"Importing {CLAIMS:,} facts takes {seconds(partial(memory.import_file, folder / 'claims.csv')):.1f} s.")
    for how in ("from the saved projection", "by replaying the log"):
        with tempfile.TemporaryDirectory() as cache, ExitStack() as stack:
            took = seconds(lambda: stack.enter_context(Memory(address, "large", cache=cache)).profile("p1"))
            print(f"A new node's first answer takes {took:.2f} s {how}.")
        with psycopg.connect(address) as link:
            link.execute("DELETE FROM kgmem_projections")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=("beside", "postgres"))
    parser.add_argument("address", nargs="?")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        if options.trial == "beside":
            beside(Path(folder))
        else:
            from tests.postgres import Postgres

            postgres(Path(folder), options.address or stack.enter_context(Postgres()).database())


if __name__ == "__main__":
    main()
