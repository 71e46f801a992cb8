"""The figures of one run, as Markdown and as a plot."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.speed.timing import Figures

SHARES = {"1.0": "all", "0.5": "half", "0.08": "8%", "0.001": "0.1%", "moving": "a new day each time"}


def _ms(times: Figures | None) -> str:
    return f"{times['median']:.1f} / {times['p99']:.1f}" if times else ""


def _ratio(first: Figures | None, second: Figures | None) -> str:
    return f"{first['median'] / second['median']:.2f}" if first and second else ""


def _table(header: str, rows: Iterable[Iterable[object]]) -> str:
    lines = [header, "|".join("---" for _ in header.split("|")), *(" | ".join(map(str, row)) for row in rows)]
    return "\n".join(f"| {line} |" for line in lines) + "\n"


def markdown(run: Figures) -> Iterator[str]:
    """Times are the median and the 99th percentile, in milliseconds."""
    if searches := run.get("search"):
        peers = run.get("ultramemory", {})
        yield _table(
            "Facts | Visible | `search`, ms | ÷ floor | ultramemory ÷ kgmem | Recall@10 | Peak, MB",
            (
                (
                    f"{int(size):,}",
                    name,
                    _ms(own[share]),
                    _ratio(own[share], own.get("floor")),
                    _ratio(peers.get(size, {}).get(share), own[share]),
                    f"{own[share]['recall']:.3f}" if "recall" in own[share] else "",
                    f"{own['peak']:,.0f}",
                )
                for size, own in searches.items()
                for share, name in SHARES.items()
            ),
        )
        for size, own in searches.items():
            floor = f" The floor is {_ms(own['floor'])} ms." if "floor" in own else ""
            yield f"At {int(size):,}, the first search of a process takes {own['opening']:.1f} s.{floor}"
    if look_ups := run.get("look_up"):
        yield "\n" + _table(
            "Facts | Read | kgmem, ms | ÷ plain SQL | ÷ tuned SQL",
            (
                (
                    f"{int(size):,}",
                    name,
                    _ms(t["kgmem"]),
                    _ratio(t["kgmem"], t["plain"]),
                    _ratio(t["kgmem"], t["tuned"]),
                )
                for size, reads in look_ups.items()
                for name, t in reads.items()
                if name != "peak"
            ),
        )
        rate = run.get("memvara", {}).get("rate")
        yield _table(
            "Facts | `import`, claims/s | ÷ memvara | Peak, MB | `assert`, ms | ÷ tuned SQL | In a slot of 30,000, ms",
            (
                (
                    f"{int(size):,}",
                    f"{int(size) / loaded['seconds']:,.0f}",
                    f"{int(size) / loaded['seconds'] / rate:.1f}" if rate else "",
                    f"{loaded['peak']:,.0f}",
                    _ms(write["kgmem"]),
                    _ratio(write["kgmem"], write["tuned"]),
                    _ms(write["series"]),
                )
                for (size, loaded), write in zip(run["import"].items(), run["write"].values(), strict=True)
            ),
        )
    yield from _sentences(run)


def _sentences(run: Figures) -> Iterator[str]:
    if peer := run.get("memvara"):
        yield (
            f"memvara writes {peer['rate']:,.0f} claims/s, and reads one slot's history in "
            f"{peer['history']['median']:.2f} ms, at {peer['claims']:,} claims."
        )
    if ingest := run.get("ingest"):
        yield "\n" + _table(
            "`ingest` | Messages/s | ÷ the embedder on every message | ÷ the embedder on what `ingest` embeds",
            (
                (
                    name,
                    f"{ingest['messages'] / ingest[way]:.0f}",
                    f"{ingest['every_message'] / ingest[way]:.0%}",
                    f"{ingest['embedded'] / ingest[way]:.0%}",
                )
                for way, name in (("whole", "a history in one call"), ("by_session", "a call for each session"))
            ),
        )
    if cold := run.get("cold"):
        times = ", ".join(f"{name} {times['median'] / 1000:.2f} s" for name, times in cold.items())
        peer = run.get("ultramemory_cold")
        yield f"A cold command: {times}." + (
            f" ultramemory ÷ kgmem search: {_ratio(peer, cold['search'])}." if peer else ""
        )
    for size, own in run.get("after_a_write", {}).items():
        yield f"At {int(size):,}, a search after another process wrote takes {own['after']:.0f} ms."


def plot(run: Figures, path: Path) -> None:
    from matplotlib.figure import Figure

    def line(part: str, *keys: str) -> tuple[list[int], list[float]]:
        points = {}
        for size, figures in run.get(part, {}).items():
            for key in keys:
                figures = figures.get(key, {})
            points |= {int(size): figures["median"]} if figures else {}
        return list(points), list(points.values())

    panels = {
        "search": {
            "kgmem": line("search", "1.0"),
            "floor": line("search", "floor"),
            "ultramemory": line("ultramemory", "1.0"),
        },
        "find on both clocks": {
            name: line("look_up", "find", name.split()[0]) for name in ("kgmem", "plain SQL", "tuned SQL")
        },
        "one durable assert": {name: line("write", name.split()[0]) for name in ("kgmem", "tuned SQL")},
    }
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    for axes, (title, lines) in zip(figure.subplots(1, 3, sharey=True), panels.items(), strict=True):
        for name, points in lines.items():
            axes.loglog(*points, marker="o", label=name, linestyle="-" if name == "kgmem" else "--")
        axes.set(title=title, xlabel="facts")
        axes.legend(frameon=False, loc="center right" if title == "search" else "upper left")
    figure.axes[0].set_ylabel("median, ms")
    figure.savefig(path, dpi=90)
