"""Matches tokens against the patterns of words.toml and phrases.toml."""

import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from itertools import count, product
from operator import itemgetter
from typing import Any

from kgmem.text.dates import amounts, named, relative
from kgmem.text.dates.spans import Scene
from kgmem.text.dates.tokens import Token

# No date is longer. The bound keeps a chain such as "a day after a day after…" from costing more than its length.
LONGEST = 24


@dataclass
class _Node:
    """A place in the tree of all patterns of one symbol."""

    children: dict[str, "_Node"] = field(default_factory=dict)
    words: dict[str, list["_Node"]] = field(default_factory=dict)
    symbols: list[tuple[str, str, "_Node"]] = field(default_factory=list)
    rules: list[tuple[int, Callable[..., Any]]] = field(default_factory=list)

    @cached_property
    def opened_by(self) -> dict[str, list[tuple[str, str, "_Node"]]]:
        """The symbols worth trying here, for each token."""
        index: dict[str, list[tuple[str, str, _Node]]] = {}
        for edge in self.symbols:
            for key in openers(edge[0]):
                index.setdefault(key, []).append(edge)
        return index

    def child(self, element: str) -> "_Node":
        if element not in self.children:
            node = self.children[element] = _Node()
            if element.startswith("<"):
                symbol, _, name = element[1:-1].partition(":")
                self.symbols.append((symbol, name or symbol, node))
            else:
                for word in element.split("|"):
                    self.words.setdefault(word, []).append(node)
        return self.children[element]


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((files("kgmem.text.dates") / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def _patterns() -> Iterator[tuple[str, str, Callable[..., Any]]]:
    for symbol, entries in table("words").items():
        for pattern, value in entries.items():
            yield symbol, pattern, lambda _, value=value: value
    meanings = {**vars(amounts), **vars(named), **vars(relative)}
    for symbol, rules in table("phrases").items():
        for name, patterns in rules.items():
            for pattern in patterns:
                yield symbol, pattern, meanings[name]


@cache
def _trees() -> dict[str, _Node]:
    trees: dict[str, _Node] = {}
    order = count()
    for symbol, pattern, meaning in _patterns():
        choices = [(part[:-1], None) if part.endswith("?") else (part,) for part in pattern.split()]
        for elements in product(*choices):
            node = trees.setdefault(symbol, _Node())
            for element in filter(None, elements):
                node = node.child(element)
            node.rules.append((next(order), meaning))
    return trees


@cache
def openers(symbol: str) -> frozenset[str]:
    """The tokens that a symbol can begin with."""
    tree = _trees()[symbol]
    return frozenset(tree.words).union(*(openers(inner) for inner, _, _ in tree.symbols))


class Parser:
    """The readings of the tokens from one position on."""

    def __init__(self, tokens: Sequence[Token], start: int, scene: Scene) -> None:
        self._tokens = tokens
        self._start = start
        self._limit = min(len(tokens), start + LONGEST)
        self._scene = scene
        self._known: dict[tuple[str, int], list[tuple[int, Any]]] = {}

    def readings(self, symbol: str) -> list[tuple[int, Any]]:
        """Where each reading ends and what it means, longest first."""
        return sorted(self._read(symbol, self._start), key=itemgetter(0), reverse=True)

    def _read(self, symbol: str, at: int) -> list[tuple[int, Any]]:
        if (symbol, at) not in self._known:
            found: dict[int, tuple[int, Any]] = {}
            self._walk(_trees()[symbol], at, {}, found)
            self._known[symbol, at] = [(end, value) for end, (_, value) in found.items()]
        return self._known[symbol, at]

    def _walk(self, node: _Node, at: int, parts: dict[str, Any], found: dict[int, tuple[int, Any]]) -> None:
        for order, meaning in node.rules:
            if at not in found or order < found[at][0]:
                try:
                    value = meaning(self._scene, **parts)
                except (ValueError, OverflowError):
                    continue  # The words fit and the calendar has no such date.
                if value is not None:
                    found[at] = order, value
        if at == self._limit:
            return
        key, text, _, _ = self._tokens[at]
        for child in node.words.get(key, ()):
            self._walk(child, at + 1, {**parts, "text": text} if key[0] == "#" else parts, found)
        for symbol, name, child in node.opened_by.get(key, ()):
            for end, value in self._read(symbol, at):
                self._walk(child, end, parts if name[0] == "_" else {**parts, name: value}, found)
