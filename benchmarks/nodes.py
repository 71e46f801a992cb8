"""Throughput of one node and of two, on one PostgreSQL log.

    python benchmarks/nodes.py postgresql://... [--clients 8] [--collections 8] [--seconds 15]

Give it a scratch database. It fails if a node lacks a write that any node acknowledged.
"""

import argparse
import itertools
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from served import OverHttp, served

PLACES = ("Lisbon", "Oslo", "Quito", "Hanoi", "Accra")


class Load:
    """Clients that are spread over the collections and, turn by turn, over the nodes."""

    def __init__(self, ports: list[int], names: list[str], clients: int, seconds: float) -> None:
        self._ports, self._names, self._clients, self._seconds = ports, names, clients, seconds
        self.written: dict[str, set[str]] = {name: set() for name in names}

    def write(self, client: OverHttp) -> None:
        client.query("assert @ana holds $token", token=(token := f"k{uuid.uuid4().hex}"))
        self.written[client.collection].add(token)

    def rate(self, call: Callable[[OverHttp], object], sticky: bool) -> float:
        def work(number: int) -> int:
            own = number % len(self._names)
            ports = [self._ports[own % len(self._ports)]] if sticky else self._ports
            clients = itertools.cycle([OverHttp(port, self._names[own]) for port in ports])
            calls = 0
            while time.perf_counter() < start + self._seconds:
                call(next(clients))
                calls += 1
            return calls

        start = time.perf_counter()
        with ThreadPoolExecutor(self._clients) as threads:
            return sum(threads.map(work, range(self._clients))) / (time.perf_counter() - start)

    def missing(self) -> int:
        return sum(
            len(tokens - {row["t"] for row in OverHttp(port, name).query("find @ana holds ?t")})
            for name, tokens in self.written.items()
            for port in self._ports
        )


def measure(nodes: int, sticky: bool, options: argparse.Namespace) -> int:
    names = [f"n{uuid.uuid4().hex[:8]}" for _ in range(options.collections)]
    with ExitStack() as stack:
        caches = [stack.enter_context(tempfile.TemporaryDirectory()) for _ in range(nodes)]
        ports = [stack.enter_context(served(options.db, KGMEM_CACHE=cache)).port for cache in caches]
        for name in names:
            turns = [{"text": f"I visited {place} in {year}."} for place in PLACES for year in range(2010, 2020)]
            OverHttp(ports[0], name).post("ingest", messages=turns)
            for port in ports:
                (client := OverHttp(port, name)).query("assert @ana likes $port", port=str(port))
                client.ingest("I like warm starts.")
                client.recall("warm")
        load = Load(ports, names, options.clients, options.seconds)
        calls = (
            lambda client: client.recall("When was I in Oslo?"),
            lambda client: (client.ingest(f"My seat is {uuid.uuid4().hex}."), client.recall("Which is my seat?")),
            load.write,  # Last, since the next recall would have to embed all that it wrote.
        )
        rates = [f"{load.rate(call, sticky):.0f}" for call in calls]
        missing = load.missing()
        for name in names:
            OverHttp(ports[0], name).post("drop")
    routing = "by collection" if sticky else "in turn"
    print("|", " | ".join([str(nodes), routing if nodes > 1 else "", *rates, str(missing)]), "|", flush=True)
    return missing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("db")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--collections", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=15, help="for each kind of call")
    options = parser.parse_args()
    print("| Nodes | Routing | Recalls/s | Turns (ingest, recall)/s | Asserts/s | Missing |\n" + "|---" * 6 + "|")
    if sum(measure(nodes, sticky, options) for nodes, sticky in ((1, True), (2, True), (2, False))):
        raise SystemExit("A node lacks an acknowledged write.")


if __name__ == "__main__":
    main()
