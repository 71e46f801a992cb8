"""The hash chain: sealing records into it, and reading a log along it."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence

from kgmem.core.errors import KgmemError, StoreError
from kgmem.core.records import Record
from kgmem.store.log import codec
from kgmem.store.log.protocol import RESOLVER, Head, Log, Sealed

PAGE = 20_000
UNREADABLE = (KgmemError, ValueError, TypeError, LookupError, AttributeError, RecursionError)  # from a bad body
_SALT_BYTES = 16


class Broken(Exception):
    """A log that is not as it was written."""


def digest_of(salt: str, kind: str, body: str) -> str:
    return hashlib.sha256(f"{salt}\n{kind}\n{body}".encode()).hexdigest()


def hash_of(previous: str, entry: Head, digests: Iterable[str]) -> str:
    """A transaction's hash, over the hash before it, every other column of its own, and its digests in order."""
    chain = hashlib.sha256(" ".join([previous, *(str(int(cell)) for cell in entry[:-1])]).encode())
    for digest in digests:
        chain.update(f" {digest}".encode())
    return chain.hexdigest()


def linked(previous: Head, entry: Head, digests: Iterable[str]) -> Head:
    """A transaction with its hash filled in."""
    return entry._replace(hash=hash_of(previous.hash, entry, digests))


def seal(records: Sequence[Record]) -> list[Sealed]:
    salts = os.urandom(_SALT_BYTES * len(records)).hex(" ", _SALT_BYTES).split()
    bodies = zip(records, map(codec.kind_of, records), map(codec.encode, records), salts, strict=True)
    return [(r.id, r.tx, kind, body, salt, digest_of(salt, kind, body)) for r, kind, body, salt in bodies]


def has(log: Log, tx: int, hash: str) -> bool:
    """Whether a log has this very transaction, and so all that went before it."""
    return [head.hash for head in log.heads(tx - 1, tx)] == [hash]


def read(log: Log, after: Head, until: Head) -> Iterator[tuple[list[Head], list[Sealed]]]:
    """Whole transactions, a page or so of records at a time, each checked against the one before it."""
    while after.tx < until.tx:
        heads = log.heads(after.tx, min(until.tx, after.tx + PAGE))
        if not heads:
            raise Broken(f"Transaction {after.tx + 1} is missing.")
        heads = [head for head in heads if head.last_id - after.last_id <= PAGE] or heads[:1]
        records: list[Sealed] = []
        for first in range(after.last_id, heads[-1].last_id, PAGE):
            if not (page := log.records(first, min(first + PAGE, heads[-1].last_id))):
                break
            records += page
        start = after.last_id
        for head in heads:
            _check(after, head, records[after.last_id - start : head.last_id - start])
            after = head
        yield heads, records


def _check(previous: Head, head: Head, records: list[Sealed]) -> None:
    if head.tx != previous.tx + 1:
        raise Broken(f"Transaction {previous.tx + 1} is missing.")
    for expected, (id, tx, kind, body, salt, digest) in enumerate(records, previous.last_id + 1):
        if (id, tx) != (expected, head.tx):
            raise Broken(f"Record #{expected} is missing or out of place.")
        if salt is not None and digest_of(salt, kind, body) != digest:
            raise Broken(f"Record #{id} does not match its digest.")
    if previous.last_id + len(records) != head.last_id:
        raise Broken(f"Record #{previous.last_id + len(records) + 1} is missing or out of place.")
    if hash_of(previous.hash, head, (record[5] for record in records)) != head.hash:
        raise Broken(f"Transaction {head.tx} does not match its hash.")
    check_resolver(head)


def check_resolver(head: Head) -> None:
    if head.resolver > RESOLVER:
        raise StoreError(
            f"Transaction {head.tx} was resolved by version {head.resolver} of the rule, which a newer kgmem has; "
            f"this one has version {RESOLVER}. Upgrade kgmem to open the collection."
        )
