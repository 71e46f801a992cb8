"""A bitemporal knowledge-graph memory for AI agents and the analysts who audit them."""

from kgmem.errors import KgmemError, NotFoundError, QueryError, StoreError
from kgmem.memory import Memory
from kgmem.model import Message
from kgmem.results import Receipt, Result
from kgmem.retrieval.hits import Hit, Recall
from kgmem.snapshot import Snapshot
from kgmem.text.dates import find_dates
from kgmem.transaction import Transaction
from kgmem.values import Entity

__all__ = [
    "Entity",
    "Hit",
    "KgmemError",
    "Memory",
    "Message",
    "NotFoundError",
    "QueryError",
    "Recall",
    "Receipt",
    "Result",
    "Snapshot",
    "StoreError",
    "Transaction",
    "find_dates",
]
