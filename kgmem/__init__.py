"""A bitemporal knowledge-graph memory for AI agents and the analysts who audit them."""

from importlib import import_module
from typing import TYPE_CHECKING

from kgmem.errors import KgmemError, NotFoundError, QueryError, StoreError

if TYPE_CHECKING:
    from kgmem.chat import Chat
    from kgmem.exchange.report import ImportReport
    from kgmem.forgetting import ErasureReceipt
    from kgmem.language.console import Console
    from kgmem.memory import Memory
    from kgmem.model import Message
    from kgmem.models.embedders import Embedder, load_embedder
    from kgmem.reads.stats import Stats
    from kgmem.results import Receipt, Result
    from kgmem.retrieval.hits import Hit, Hits, Recall
    from kgmem.snapshot import Snapshot
    from kgmem.text.dates import find_dates
    from kgmem.transaction import Transaction
    from kgmem.values import Entity

__all__ = [
    "Chat",
    "Console",
    "Embedder",
    "Entity",
    "ErasureReceipt",
    "Hit",
    "Hits",
    "ImportReport",
    "KgmemError",
    "Memory",
    "Message",
    "NotFoundError",
    "QueryError",
    "Recall",
    "Receipt",
    "Result",
    "Snapshot",
    "Stats",
    "StoreError",
    "Transaction",
    "find_dates",
    "load_embedder",
]

# Each is imported on first use, so that `kgmem --help` does not wait for the engine.
_MODULES = {
    "chat": ("Chat",),
    "exchange.report": ("ImportReport",),
    "forgetting": ("ErasureReceipt",),
    "language.console": ("Console",),
    "memory": ("Memory",),
    "model": ("Message",),
    "models.embedders": ("Embedder", "load_embedder"),
    "reads.stats": ("Stats",),
    "results": ("Receipt", "Result"),
    "retrieval.hits": ("Hit", "Hits", "Recall"),
    "snapshot": ("Snapshot",),
    "text.dates": ("find_dates",),
    "transaction": ("Transaction",),
    "values": ("Entity",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"kgmem.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'kgmem' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
