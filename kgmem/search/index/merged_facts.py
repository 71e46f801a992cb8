"""What the merges of a catalog make of a corpus's claims."""

import numpy as np

from kgmem.search.index.columns import Array, key_of
from kgmem.search.index.corpus import Corpus, fact_keys
from kgmem.store.projection.catalog import Catalog


class MergedFacts:
    def __init__(self, corpus: Corpus, catalog: Catalog) -> None:
        self._corpus, self.catalog = corpus, catalog
        self.names = {name.key: name for merge in catalog.merges.values() for name in (merge.alias, merge.into)}
        self._keys = {key_of(key): key for key in self.names}
        self.fact: Array = corpus.rows.fact  # of each row, with the triples that merges make the same under one number
        if self.names:
            self._renamed = np.unique(corpus.rows_by_entity.gather(np.array(list(self._keys))))
            self.fact = self._renumbered()

    def same_entities(self, key: int) -> list[int]:
        """The keys of an entity and of all that are merged with it. The first stands for them."""
        return list(map(key_of, self.catalog.group(self._keys[key]))) if key in self._keys else [key]

    def versions_saying(self, row: int) -> Array:
        """The versions, believed or not, of the fact that a claim states."""
        by_fact, fact = self._corpus.versions_by_fact, self.fact[row]
        renamed = self._renamed[self.fact[self._renamed] == fact] if self.names else ()
        return by_fact.gather(np.unique(self._corpus.rows.fact[renamed])) if len(renamed) else by_fact.get(fact)

    def _renumbered(self) -> Array:
        rows, touched = self._corpus.rows, self._renamed
        roots = {number: key_of(self.catalog.root(key)) for number, key in self._keys.items()}
        subjects, values = (
            np.array([roots.get(key, key) for key in column[touched].tolist()], np.int64)
            for column in (rows.subject, rows.value)
        )
        keys = fact_keys(subjects, rows.predicate[touched], values)
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        facts = rows.fact.copy()
        facts[touched] = rows.fact[touched[first]][group]
        return facts
