"""Copying a store that is in use to another, of any kind, with its ids, hashes and past answers."""

from collections.abc import Iterator
from contextlib import closing

from kgmem.core.errors import KgmemError, NotFoundError, StoreError
from kgmem.core.results import Progress
from kgmem.store.folders import Files
from kgmem.store.log import chain
from kgmem.store.log.protocol import NO_HEAD, Head, Log, Sealed, Store, Tip
from kgmem.store.projection.cache import Cache

_TRIES = 5


def copy_store(source: Store, target: Store, timeout: float, progress: Progress | None = None) -> tuple[str, ...]:
    """Returns the names of the collections. Run again, it takes up where it was, or adds what is new."""
    names = names_to_copy(source)
    if source.location == target.location:
        raise KgmemError(f"{source.location} cannot be copied onto itself. Name another store.")
    for name in set(names) & {listed.name for listed in target.collections()}:
        with closing(source.log(name)) as old, closing(target.log(name)) as new:
            _check_beginning(name, old, new.tip(), target)
    # A store that has other collections may be in use, and each collection arrives whole in any case.
    if not target.collections():
        target.mark_unfinished(f"A copy from {source.location} was cut short. Run `kgmem copy` again to finish it.")
    target.keep_files(source.files())
    for done, name in enumerate(names, 1):
        copy_collection(source, target, name, timeout)
        if progress:
            progress(done, len(names))
    target.mark_unfinished(None)
    return names


def names_to_copy(source: Store) -> tuple[str, ...]:
    if reason := source.unfinished():
        raise StoreError(f"{source.location} is not a whole store. {reason}")
    if not (names := tuple(listed.name for listed in source.collections())):
        raise NotFoundError(f"There is no collection in {source.location} to copy. Check the path of the store.")
    return names


def copy_collection(source: Store, target: Store, name: str, timeout: float) -> None:
    """Copy it as of one transaction. Its writers go on meanwhile, and an erasure starts the copy again."""
    with closing(source.log(name)) as old, closing(target.log(name)) as new:
        source.check_history(name, old)
        for _ in range(_TRIES):
            if not (tip := old.tip()).exists:
                return
            try:
                with new.locked(timeout) as has:
                    _check_beginning(name, old, has, target)
                    _append(old, tip, new, has)
            except _Erased:
                continue
            except chain.Broken as fault:
                raise StoreError(f"The collection {name!r} in {source.location} is damaged. {fault}") from None
            if target.folder:  # It may have been opened there before an erasure.
                Cache(Files(target.folder, name).path(".cache")).sweep(tip.head.generation)
            if tip.embedder and new.tip()[2:] != tip[2:]:
                new.adopt(tip.embedder)
                for page in old.vectors(tip.embedder, None):
                    new.add_vectors(tip.embedder, page, tip)
            _copy_watched(source, target, name)
            return
    raise StoreError(f"Records of {name!r} were erased each time that it was being copied. Try again.")


class _Erased(Exception):
    """The log changed under the copy."""


def _copy_watched(source: Store, target: Store, name: str) -> None:
    """Add what `watch` has read, or it would bring back to the copy what was erased."""
    held = set(target.watched(name))
    if lacking := [line for line in source.watched(name) if line not in held]:
        target.note_watched(name, lacking)


def _check_beginning(name: str, old: Log, has: Tip, target: Store) -> None:
    if has.exists and not chain.has(old, has.head.tx, has.head.hash):
        raise KgmemError(
            f"{target.location} has a collection {name!r} with a history of its own, and a copy overwrites nothing. "
            "Drop it there, or merge the two with `export` and `import`."
        )


def _append(old: Log, tip: Tip, new: Log, has: Tip) -> None:
    anew = has.exists and has.head.generation != tip.head.generation  # It holds what has been erased since.
    heads: list[Head] = []

    def records() -> Iterator[Sealed]:
        try:
            for page, sealed in chain.read(old, NO_HEAD if anew else has.head, tip.head):
                heads.extend(page)
                yield from sealed
        finally:
            if old.tip().lineage != tip.lineage:
                raise _Erased

    if has.head != tip.head:
        new.append(records(), iter(heads), has.head, anew=anew)
