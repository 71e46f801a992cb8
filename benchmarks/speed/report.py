"""The figures of one run, as Markdown. A time is a median in milliseconds, unless it says otherwise."""

from collections.abc import Callable, Iterable, Iterator

from benchmarks.speed.timing import Figures

SHARES = {"1.0": "all", "0.5": "half", "0.08": "a twelfth", "0.001": "0.1%", "moving": "a new day each time"}
Row = Iterable[object]


def markdown(run: Figures) -> Iterator[str]:
    searches = [(f"{int(size):,} facts", both) for size, both in run.get("search", {}).items()]
    talk = [(f"{int(size):,} sentences", both) for size, both in run.get("conversation", {}).items()]
    facts = [(f"{int(size):,}", int(size), both) for size, both in run.get("facts", {}).items()]
    for header, rows in (
        (
            "Store | Visible | `search` | 99th percentile | ÷ floor | Recall@10 | 0.1.0 | ÷ floor",
            _search(searches + talk),
        ),
        ("Store | | kgmem | 0.1.0", _around_search(searches + talk)),
        ("Claims | Read | kgmem | ÷ plain SQL | ÷ tuned SQL | 0.1.0", _reads(facts)),
        ("Claims | | kgmem | 0.1.0 | First call | 0.1.0", _filtered(facts)),
        ("Claims | | kgmem | 0.1.0", _writes(facts)),
        ("`ingest` | | kgmem | 0.1.0", _ingest(run.get("ingest"))),
        (" | kgmem | 0.1.0 | Peer", _peers(run)),
    ):
        if lines := [" | ".join(map(str, row)) for row in rows]:
            yield (
                "\n".join(f"| {line} |" for line in (header, "|".join("---" for _ in header.split("|")), *lines)) + "\n"
            )


def _ms(times: Figures | float) -> str:
    value = times["median"] if isinstance(times, dict) else times
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def _ratio(first: Figures, second: Figures | None) -> str:
    return f"{first['median'] / second['median']:.2f}" if second else ""


def _pair(both: Figures, cell: Callable[[Figures], str]) -> tuple[str, str]:
    return cell(both["kgmem"]), cell(both["release"])


def _search(stores: list[tuple[str, Figures]]) -> Iterator[Row]:
    for store, both in stores:
        own, old = both["kgmem"], both["release"]
        for at, share in enumerate(share for share in SHARES if share in own):
            recall = f"{own[share]['recall']:.3f}" if "recall" in own[share] else ""
            ours = _ms(own[share]), _ms(own[share]["p99"]), _ratio(own[share], own.get("floor")), recall
            theirs = _ms(old[share]), _ratio(old[share], old.get("floor"))
            yield "" if at else store, SHARES[share], *ours, *theirs


def _around_search(stores: list[tuple[str, Figures]]) -> Iterator[Row]:
    for store, both in stores:
        own = both["kgmem"]
        yield (
            store,
            "a process's first search",
            *_pair(both, lambda f: f"{f['opening']:.1f} s, {f['opening_peak']:,.0f} MB"),
        )
        yield "", "peak memory after all searches", *_pair(both, lambda f: f"{f['peak']:,.0f} MB")
        for name in sorted({"floor", "recall"} & own.keys()):
            yield "", "the floor" if name == "floor" else "`recall`", *_pair(both, lambda f, name=name: _ms(f[name]))
        for part, label in (("filtered", "{}"), ("cold", "a cold command: {}")):
            for name in (name for name in own.get(part, {}) if name != "peak"):
                yield "", label.format(name), *_pair(both, lambda f, part=part, name=name: _ms(f[part][name]))
        if "after_a_write" in own:
            yield "", "a search after another process wrote", *_pair(both, lambda f: _ms(f["after_a_write"]["after"]))


def _reads(stores: list[tuple[str, int, Figures]]) -> Iterator[Row]:
    for store, _, both in stores:
        reads = {name: times for name, times in both["kgmem"]["look_up"].items() if name != "peak"}
        for at, (name, times) in enumerate(reads.items()):
            floors = (_ratio(times["kgmem"], times.get(style)) for style in ("plain", "tuned"))
            yield (
                "" if at else store,
                name,
                _ms(times["kgmem"]),
                *floors,
                _ms(both["release"]["look_up"][name]["kgmem"]),
            )


def _filtered(stores: list[tuple[str, int, Figures]]) -> Iterator[Row]:
    for store, _, both in stores:
        own = {name: each["filtered"] for name, each in both.items()}
        for at, name in enumerate(name for name in own["kgmem"] if name != "peak"):
            firsts = _pair(own, lambda f, name=name: _ms(f[name]["first"]))
            yield "" if at else store, name, *_pair(own, lambda f, name=name: _ms(f[name])), *firsts


def _writes(stores: list[tuple[str, int, Figures]]) -> Iterator[Row]:
    for store, size, both in stores:
        loads = {name: own["import"] for name, own in both.items()}
        writes = {name: own["write"] for name, own in both.items()}
        yield (
            store,
            "`import`",
            *_pair(loads, lambda f, n=size: f"{n / f['seconds']:,.0f} a second, {f['peak']:,.0f} MB"),
        )
        for key, name in (("kgmem", "`assert`"), ("each read", "`assert`, with a read after each")):
            yield "", name, *_pair(writes, lambda f, key=key: f"{_ms(f[key])}, {f[key] / f['bare']:.1f} times bare")
        yield "", "`assert` in a slot of 30,000", *_pair(writes, lambda f: _ms(f["series"]))


def _ingest(both: Figures | None) -> Iterator[Row]:
    for way, name in (("by_session", "a call for each session"), ("whole", "a history in one call")) if both else ():
        yield name, "messages a second", *_pair(both, lambda f, way=way: f"{f['messages'] / f[way]:.0f}")
        yield "", "÷ the embedder on the same texts", *_pair(both, lambda f, way=way: f"{f['embedded'] / f[way]:.0%}")


def _peers(run: Figures) -> Iterator[Row]:
    if not (peers := run.get("peers")):
        return
    three = [peers[name] for name in ("kgmem", "release", "memvara")]
    yield "claims written a second, one by one (memvara)", *(f"{own['rate']:,.0f}" for own in three)
    yield "one slot's history (memvara)", *(_ms(own["history"]) for own in three)
    if both := run.get("search", {}).get(str(peers["size"])):
        for share in ("1.0", "0.08"):
            theirs = _ms(peers["ultramemory"][share])
            yield f"`search`, {SHARES[share]} visible (ultramemory)", *_pair(both, lambda f, s=share: _ms(f[s])), theirs
