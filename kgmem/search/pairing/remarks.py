"""How alike remarks are. A remark is a few sentences of one passage, or a claim that was read from no sentence."""

from dataclasses import dataclass

import numpy as np

from kgmem.search.index import terms
from kgmem.search.index.columns import Array, firsts, ranges, run_sums
from kgmem.search.index.corpus import Corpus
from kgmem.search.index.products import dots

_TERM_WORTH = 1.1  # of shared terms, beside the cosine
_QUESTION_WORTH = 0.5  # of a sentence that only asks
_EVERYDAY_WORTH = 0.25
_UNSEEN = 10  # remarks on other matters that are assumed, since a handful cannot show what is usual


class Usual:
    """What some remarks have in common, and so what says nothing of any two of them."""

    def __init__(self, keys: Array, vectors: Array) -> None:
        """`keys` are sorted, and have a term once for each remark that holds it."""
        self._keys, self._count = keys, len(vectors) + _UNSEEN
        self.vector = vectors.sum(axis=0) * (len(vectors) / (len(vectors) ** 2 + (2 * _UNSEEN) ** 2))

    def rarity(self, keys: Array) -> Array:
        counts = self._keys.searchsorted(keys, "right") - self._keys.searchsorted(keys)
        rarity = np.log(self._count / (np.maximum(counts, 2) + 0.5))
        return np.asarray(np.where(terms.are_everyday(keys), _EVERYDAY_WORTH * rarity, rarity))


@dataclass(frozen=True)
class Remarks:
    """The visible sentences of some remarks, as one vector and one bag of weighted terms each."""

    heads: Array  # their first rows, in order
    said: Array
    owner: Array  # the id of the message or claim
    speaker: Array
    traits: Array
    vectors: Array
    # A line for each term of each remark, in the order of the terms.
    keys: Array
    holders: Array
    weights: Array
    usual: Usual

    @staticmethod
    def of(corpus: Corpus, visible: Array, filing: Array, heads: Array, usual: Usual | None = None) -> "Remarks":
        """Each remark must have a visible row. Unless it is given, they show for themselves what is usual."""
        table = corpus.rows
        rows = ranges(heads, table.remark.searchsorted(heads.astype(np.int32), "right") - heads)
        rows = rows[visible[rows]]
        remarks, lengths, traits = table.remark[rows], table.length[rows], table.traits[rows]
        starts = remarks.searchsorted(heads)
        worth = np.where(traits & terms.TELLS, 1, _QUESTION_WORTH).astype(np.float32)

        vectors, held = corpus.vectors.of_rows(table.label[rows])
        if len(rows) > len(heads):
            vectors *= (worth * np.sqrt(lengths + 1, dtype=np.float32))[:, None]
            vectors, held = _unit(run_sums(vectors, starts)), np.logical_or.reduceat(held, starts)

        keys = corpus.terms.key[ranges(table.terms[rows], lengths)]
        order = np.argsort(keys, kind="stable")
        keys, places = keys[order], np.repeat(np.arange(len(rows)), lengths)[order]
        holders = heads.searchsorted(remarks)[places]
        distinct = np.flatnonzero(firsts(keys) | firsts(holders))
        keys, holders = keys[distinct], holders[distinct]

        usual = usual or Usual(keys, vectors)
        new = firsts(keys)
        weights = np.maximum.reduceat(worth[places], distinct) * usual.rarity(keys[new])[np.cumsum(new) - 1]
        weights /= np.sqrt(np.bincount(holders, weights**2, len(heads)))[holders]
        vectors -= usual.vector
        vectors[~held] = 0
        speakers, traits = corpus.filed.speaker[filing[heads]], np.bitwise_or.reduceat(traits, starts)
        columns = (table.said[heads], table.owner[heads], speakers, traits, _unit(vectors))
        return Remarks(heads, *columns, keys, holders, weights, usual)

    def __len__(self) -> int:
        return len(self.heads)

    def take(self, places: Array) -> "Remarks":
        """Some of them. The places must be distinct and in order."""
        numbers = np.full(len(self), -1)
        numbers[places] = np.arange(len(places))
        holders = numbers[self.holders]
        kept = np.flatnonzero(holders >= 0)
        columns = (self.heads[places], self.said[places], self.owner[places], self.speaker[places], self.traits[places])
        return Remarks(*columns, self.vectors[places], self.keys[kept], holders[kept], self.weights[kept], self.usual)

    def resemblance(self, vector: Array | None, asked: tuple[int, ...]) -> Array:
        """The likeness of each to a text that is none of them, given as its vector and its terms."""
        keys = np.array(asked, np.int64)
        weights = self.usual.rarity(keys)
        met, counts = self._holding(keys)
        shared = np.bincount(self.holders[met], np.repeat(weights, counts) * self.weights[met], len(self))
        meaning = dots(self.vectors, vector) if vector is not None and self.vectors.size else 0
        return np.asarray(meaning + _TERM_WORTH * shared / max(float(np.linalg.norm(weights)), 1e-9), np.float32)

    def likeness(self, others: "Remarks") -> Array:
        """A line for each of these, a column for each of the others; 0 where the two cannot be on one matter."""
        met, counts = others._holding(self.keys)
        likeness = dots(self.vectors, others.vectors)
        cells = np.repeat(self.holders * len(others), counts) + others.holders[met]
        shared = np.repeat(_TERM_WORTH * self.weights, counts) * others.weights[met]
        np.add.at(likeness.reshape(-1), cells, shared.astype(np.float32))
        likeness[self.owner[:, None] == others.owner] = 0
        if len(self) and len(others) and np.ptp(np.concatenate([self.speaker, others.speaker])):
            # When two people each say "I", they speak of two matters.
            apart = (self.speaker[:, None] != others.speaker) & (np.minimum(self.speaker[:, None], others.speaker) >= 0)
            likeness[apart & ((self.traits[:, None] | others.traits) & terms.PERSONAL > 0)] = 0
        return likeness

    def _holding(self, keys: Array) -> tuple[Array, Array]:
        """The lines of some terms, and how many each has."""
        starts = self.keys.searchsorted(keys)
        counts = self.keys.searchsorted(keys, "right") - starts
        return ranges(starts, counts), counts


def _unit(vectors: Array) -> Array:
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-9)[:, None]
    return vectors
