"""Commands that serve a store to other programs."""

from typing import Any

from kgmem.cli.call import Call
from kgmem.cli.registry import Group, Option, switch
from kgmem.cli.terminal import note

group = Group("Serving")

_READ_ONLY = switch("--read-only", "refuse every write")


@group.command(
    Option("--host", "127.0.0.1 unless given; any other needs KGMEM_API_KEY", default="127.0.0.1", metavar="ADDRESS"),
    Option("--port", "8642 unless given; 0 picks a free one", type=int, default=8642, metavar="N"),
    _READ_ONLY,
    example="--port 8642",
)
def serve(call: Call, **options: Any) -> None:
    """Serve the HTTP API and the explorer.

    It needs the server extra: pip install ".[server]" in a clone.
    """
    from kgmem import server

    server.serve(call.db, call.collection, ready=lambda url: note(f"Serving at {url}", style="none"), **options)


@group.command(_READ_ONLY, example="--db ~/memory")
def mcp(call: Call, read_only: bool) -> None:
    """Serve an MCP client on standard input and output.

    It needs the server extra: pip install ".[server]" in a clone.
    """
    from kgmem import server

    server.run_mcp(call.db, call.collection, read_only=read_only)
