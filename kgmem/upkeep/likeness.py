"""Whether one statement says all that another does. A cosine hardly sees a number, a name or a "not"."""

import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass

from kgmem.index import words
from kgmem.upkeep.words import listed, synonyms

# A word with whatever is joined to it ("3.11", "C++", "src/app.py", "don't"), or a symbol that has a meaning.
_TOKEN = re.compile(r"\w(?:[\w+#]|[-'./:@,](?=\w))*|[^\w\s.,;:'\"“”‘()!…–—]")
_PLAIN = re.compile(r"[a-z]+(?:['-][a-z]+)*")


@dataclass(frozen=True, slots=True)
class Statement:
    essentials: tuple[Hashable, ...]  # its numbers, symbols, dates and negations, in order
    is_relative: bool  # it has a word such as "yesterday"
    terms: frozenset[int]
    names: frozenset[str]  # the words that are, or may be, names
    order: tuple[str, ...]

    def covers(self, other: "Statement") -> bool:
        """Whether it has the other's essentials, names and terms, adds no name, and swaps no two words."""
        if self.essentials != other.essentials or not self.terms >= other.terms:
            return False
        own, others = frozenset(self.order), frozenset(other.order)
        return (
            self.names <= others
            and other.names <= own
            and not _swapped([w for w in self.order if w in others], [w for w in other.order if w in own])
        )


def read_statement(text: str) -> Statement:
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).replace("’", "'"))
    order = [_plain(token) for token in tokens]
    essentials: list[Hashable] = []
    terms, names, negated = set[int](), set[str](), False
    for at, (token, word) in enumerate(zip(tokens, order, strict=True)):
        if word in listed("negations"):
            essentials.append(word)
            negated = True
            continue
        own = (
            [] if word in listed("filler") else [synonyms().get(term, term) for term in words.terms(words.words(word))]
        )
        terms.update(own)
        if own and negated:
            essentials.append(own[0])
            negated = False
        if any(map(str.isdigit, word)):
            # A unit of one or two letters would otherwise pass for a word of no weight.
            essentials.append((word, *(unit for unit in order[at + 1 : at + 2] if len(unit) == 1)))
        elif not word[0].isalnum() or word in listed("decisive") or word in listed("relative"):
            essentials.append(word)
        elif not _PLAIN.fullmatch(word) or (not token.islower() and word != "i" and (at or own)):
            names.add(word)
    relative = not listed("relative").isdisjoint(order)
    return Statement(tuple(essentials), relative, frozenset(terms), frozenset(names - {"user"}), tuple(order))


def _plain(token: str) -> str:
    word = token.casefold()
    if word.endswith("n't"):
        return "not"
    stem, _, ending = word.rpartition("'")
    return stem if stem and ending in ("s", "m", "re", "ve") else word


def _swapped(first: list[str], second: list[str]) -> bool:
    """Whether two words of weight have changed places, as in "tabs over spaces" and "spaces over tabs"."""
    first, second = ([w for w in dict.fromkeys(own) if words.terms(words.words(w))] for own in (first, second))
    places = {word: at for at, word in enumerate(second)}
    moved = [places[word] for word in first]
    if moved == sorted(moved):
        return False
    # A phrase may move to the front or the end. Any other change of order may change who does what to whom.
    turn = moved.index(0)
    return len(moved) < 4 or moved[turn:] + moved[:turn] != sorted(moved)
