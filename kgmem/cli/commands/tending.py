"""Commands that keep a collection in shape."""

from typing import Any

from kgmem.cli.call import Call, require
from kgmem.cli.options import DRY_RUN, FORMAT, READ
from kgmem.cli.progress import progress
from kgmem.cli.registry import Group, Option
from kgmem.cli.terminal import counted, say

group = Group("Upkeep")


@group.command(
    Option("rate", "the share of salience to lose, from 0 to 1", type=float, metavar="RATE"),
    DRY_RUN,
    FORMAT,
    example="0.1",
)
def decay(call: Call, **options: Any) -> None:
    """Lower salience, so that faded temporary memories leave recall."""
    with call.existing() as memory:
        call.show(memory.decay(**options))


@group.command(
    Option("--threshold", "the least similarity of repeats; 0.9 unless given", type=float, default=0.9, metavar="X"),
    DRY_RUN,
    FORMAT,
    example="--dry-run",
)
def consolidate(call: Call, **options: Any) -> None:
    """Fold near-repeats into summaries."""
    with call.existing() as memory:
        with progress("Consolidating"):
            summaries = memory.consolidate(**options)
        call.show(summaries)


@group.command(
    Option("--latest", "how many memories to look at; 100 unless given", type=int, default=100, metavar="N"),
    DRY_RUN,
    FORMAT,
    example="--latest 50",
)
def reflect(call: Call, **options: Any) -> None:
    """Write insights from the latest memories."""
    with call.existing() as memory:
        with progress("Reflecting"):
            insights = memory.reflect(**options)
        call.show(insights)


@group.command(Option("session", "the conversation", metavar="SESSION"), DRY_RUN, FORMAT, example="main")
def summarize(call: Call, **options: Any) -> None:
    """Write a summary of one conversation."""
    with call.existing() as memory:
        with progress("Summarising"):
            summaries = memory.summarize(**options)
        call.show(summaries)


@group.command(Option("--embedder", "move the collection to this one, named as in the settings", metavar="NAME"))
def reembed(call: Call, embedder: str | None) -> None:
    """Embed what has no vector yet, or move to another embedder.

    After an interruption it goes on from where it stopped.
    """
    with call.existing() as memory, progress("Embedding") as report:
        count = memory.reembed(embedder, progress=report)
    say(f"Embedded {counted(count, 'text')}.")


@group.command(FORMAT)
def verify(call: Call) -> None:
    """Check the hash chain, and replay the log against the stored rows."""
    with call.existing() as memory:
        with progress("Verifying"):
            outcome = memory.verify()
        call.show(outcome)


@group.command(*READ)
def stats(call: Call, **clocks: Any) -> None:
    """Count the memories by kind, category and state."""
    with call.existing() as memory:
        call.show(memory.stats(**clocks).result())


@group.command(FORMAT)
def collections(call: Call) -> None:
    """List the store's collections."""
    with call.open() as memory:
        found = memory.collections()
        if not found:
            require(memory)
        call.show(found)


@group.command(FORMAT)
def config(call: Call) -> None:
    """Show each setting, and where its value came from."""
    with call.open() as memory:
        call.show(memory.config())
