"""Which remarks are on the same matter: each must be more like the other than like anything else, or very like it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmem.search.index import terms
from kgmem.search.index.columns import Array, best, distinct, firsts, ranges
from kgmem.search.index.corpus import FACT
from kgmem.search.index.scope import Scope
from kgmem.search.pairing.remarks import Remarks

_ALL_UP_TO = 1500  # remarks; among more, each is compared only with those that a look-up finds
_NEAREST = 12
_RARE = 20  # rows that hold a term, for it to lead to them all
_LED_TO = 6  # rows for each remark

_FAINT = 0.1  # the likeness below which two remarks are not even shown to a judge
_MARGIN = 0.11  # by which a pair must beat its rivals
_RIVAL_LEAST, _RIVAL_MOST = 0.15, 0.45
_UNMET = 0.2  # is added to both least figures among a handful of remarks, where chance has brought no rival
_EARLIER_RIVAL = 0.4  # what the earlier remark's rival counts for, beside the later one's
_CHANGE = 0.13  # for a later remark with a word such as "now" or "instead"
# Missing a later word costs most on the line that answers the question, so there a fainter one is shown.
_ASKED, _UNASKED_FIT = 0.3, 0.15
_BOTH_ASKED, _BOTH_COUNTED = 0.4, 0.08  # these only choose among a remark's later words
_NEARLY = 0.85  # of the best, for another to be on the same matter too


class Topic(NamedTuple):
    """What a question is about, and the rows that it found."""

    vector: Array | None
    terms: tuple[int, ...]
    found: Array


class Word(NamedTuple):
    """A remark that follows another."""

    merit: float
    said: int
    head: int
    margin: float


class Pairing:
    """Among the rows of a scope. `visible` is the same mask before any filter."""

    def __init__(self, scope: Scope, visible: Array) -> None:
        self.scope, self.visible, self._corpus = scope, visible, scope.corpus

    def later(self, memories: Sequence[Array], topic: Topic | None = None, judged: bool = False) -> list[list[Word]]:
        """For the remarks of each memory, the likeliest later word and the latest, oldest first.

        Pairs that are to be `judged` need less to show, since a stray one costs only a look.
        """
        heads = distinct(np.concatenate([np.zeros(0, np.int64), *memories]))
        words = self._words(heads, topic, judged) if len(heads) else {}
        return [self._chosen([word for head in own.tolist() for word in words.get(head, ())]) for own in memories]

    def earlier(self, heads: Array, most: int) -> list[list[tuple[int, float]]]:
        """For each remark, the earlier ones that are most like it, with their likenesses."""
        own, pool = self._compared(heads, None)
        likeness = own.likeness(pool) * (pool.said < own.said[:, None])
        return [_likest(pool, line, most) for line in likeness]

    def like(self, topic: Topic, most: int) -> list[tuple[int, float]]:
        """The remarks that are most like a text, with their likenesses."""
        pool = self._everything or self.remarks(self.telling(topic.found))
        return _likest(pool, pool.resemblance(topic.vector, topic.terms), most)

    def remarks(self, heads: Array, among: Remarks | None = None) -> Remarks:
        usual = among.usual if among else None
        return Remarks.of(self._corpus, self.visible, self.scope.view.filing, heads, usual)

    def remarks_of(self, row: int) -> Array:
        """Those of a passage; or the one in which a fact was last stated; or else the claim itself."""
        rows = self._corpus.rows
        if rows.fact[row] < 0:
            end = rows.unit.searchsorted(rows.unit[row], "right")
            heads: Array = rows.remark[row:end][self.visible[row:end]]
            return heads[firsts(heads)] if len(heads) > 1 else heads
        if rows.lasting[row] and len(repeats := self._corpus.rows_by_label.get(rows.label[row])) > 1:
            repeats = repeats[self.visible[repeats] & (rows.fact[repeats] == rows.fact[row])]
            row = repeats[rows.said[repeats].argmax()]
        sentence = rows.sentence[row]
        return np.array([rows.remark[sentence] if sentence >= 0 and self.visible[sentence] else row])

    def telling(self, rows: Array) -> Array:
        """The remarks of those rows in which a person tells something."""
        table = self._corpus.rows
        rows = rows[(table.traits[rows] & terms.TELLS > 0) & (table.sentence[rows] < 0)]
        return distinct(table.remark[rows[~self._corpus.filed.machine[self.scope.view.filing[rows]]]])

    def _words(self, heads: Array, topic: Topic | None, judged: bool) -> dict[int, list[Word]]:
        own, pool = self._compared(heads, topic)
        if not pool:
            return {}
        fits, own_fits = (
            np.maximum(some.resemblance(topic.vector, topic.terms), 0) if topic else np.full(len(some), _UNASKED_FIT)
            for some in (pool, own)
        )
        likeness = own.likeness(pool)
        unmet = 0.0 if judged else _unmet(pool)
        at, to = np.nonzero(
            (likeness > _FAINT + unmet) & (own.said[:, None] < pool.said) & self._can_follow(pool.heads)
        )
        strengths = likeness[at, to] + _CHANGE * (pool.traits[to] & terms.CHANGED > 0)
        merits = strengths + _BOTH_ASKED * np.minimum(own_fits[at], fits[to])
        merits += _BOTH_COUNTED * (own.traits[at] & pool.traits[to] & terms.COUNTED > 0)
        highest = np.zeros(len(own))
        np.maximum.at(highest, at, merits)
        margins = strengths + _ASKED * own_fits[at]
        hopeful = (merits >= _NEARLY * highest[at]) & (margins >= _MARGIN + _RIVAL_LEAST)
        at, to, merits, margins = at[hopeful], to[hopeful], merits[hopeful], margins[hopeful]

        if not len(at):
            return {}
        places = distinct(to)
        of_earlier, of_later = likeness[at], pool.take(places).likeness(pool)[places.searchsorted(to)]
        others = (pool.owner != own.owner[at, None]) & (pool.owner != pool.owner[to, None])
        margins -= np.maximum(_rival(of_later, of_earlier, others), _RIVAL_LEAST + unmet)
        margins -= _EARLIER_RIVAL * _rival(of_earlier, of_later, others)
        kept = margins >= _MARGIN
        words: dict[int, list[Word]] = {}
        columns = (heads[at], merits, pool.said[to], pool.heads[to], margins)
        for head, *word in zip(*(column[kept].tolist() for column in columns), strict=True):
            words.setdefault(head, []).append(Word(*word))
        return words

    def _chosen(self, words: list[Word]) -> list[Word]:
        if len(words) < 2:
            return words
        owners, least = self._corpus.rows.owner, _NEARLY * max(words).merit
        one_a_message = {owners[word.head]: word for word in sorted(words) if word.merit >= least}
        *others, latest = sorted(one_a_message.values(), key=lambda word: word.said)
        return [max(others), latest] if others else [latest]

    def _can_follow(self, heads: Array) -> Array:
        """A triple speaks through its slot, and a summary says nothing new."""
        rows = self._corpus.rows
        noted = (rows.subject[heads] == 0) & (self._corpus.filed.kind[self.scope.view.filing[heads]] == FACT)
        can: Array = (rows.fact[heads] < 0) | noted
        return can

    @cached_property
    def _everything(self) -> Remarks | None:
        if len(self.scope.texts) + self.scope.backlog > 8 * _ALL_UP_TO:
            return None
        heads = self.telling(np.flatnonzero(self.scope.mask))
        return self.remarks(heads) if len(heads) <= _ALL_UP_TO else None

    def _compared(self, heads: Array, topic: Topic | None) -> tuple[Remarks, Remarks]:
        """Some remarks, and those to compare them with."""
        if (pool := self._everything) is None:
            rows, corpus = self._corpus.rows, self._corpus
            sentences = ranges(heads, rows.remark.searchsorted(heads.astype(np.int32), "right") - heads)
            sentences = sentences[self.visible[sentences]]
            keys = distinct(corpus.terms.key[ranges(rows.terms[sentences], rows.length[sentences])])
            found = [heads, self.scope.rows_of_rare_terms(keys, _RARE, _LED_TO * len(heads))]
            if topic:
                found.append(topic.found)
            else:
                found += (self.scope.nearest(line, _NEAREST) for line in self.remarks(heads).vectors if line.any())
            pool = self.remarks(self.telling(self.scope.shown(np.concatenate(found))))
        places = pool.heads.searchsorted(heads)
        is_among = len(pool) and (pool.heads.take(places, mode="clip") == heads).all()
        return pool.take(places) if is_among else self.remarks(heads, pool), pool


def _rival(own: Array, partners: Array, others: Array) -> Array:
    """How like each remark is to its best other match. One that is like its partner too is less of a rival."""
    rivals = (others * (own - np.maximum(partners, 0) / 2)).max(axis=1, initial=_RIVAL_LEAST)
    return np.asarray(np.minimum(rivals, _RIVAL_MOST))


def _unmet(pool: Remarks) -> float:
    return _UNMET / (1 + len(pool) / 10)


def _likest(pool: Remarks, likeness: Array, most: int) -> list[tuple[int, float]]:
    return [
        (int(pool.heads[at]), float(likeness[at]))
        for at in best(likeness, most)
        if likeness[at] > _FAINT + _unmet(pool)
    ]
