"""Turning rows of the index into hits. It needs no query: the index holds all that a hit shows."""

import json
from collections.abc import Iterable, Mapping
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kgmem.core.periods import BEGINNING, datetime_of
from kgmem.search.filter_mask import category_of
from kgmem.search.hits import Hit
from kgmem.search.index.columns import Array
from kgmem.search.index.scope import Scope
from kgmem.search.staleness import Staleness


class Found(NamedTuple):
    hit: Hit
    row: int  # of its claim, or the first of its passage
    focus: int = -1  # the sentence of a passage that a question matches best


class Presenter:
    def __init__(self, scope: Scope, ended: bool, store: Path) -> None:
        """`ended` says whether the scope has facts that no longer hold."""
        self.scope, self._ended = scope, ended
        self._view, self._corpus = scope.view, scope.corpus
        self._staleness = Staleness(store)

    def identity(self, unit: int) -> tuple[int, int]:
        """The row to show for a unit, and its version or -1. Claims that repeat one another share both."""
        if self._corpus.rows.fact[unit] < 0:
            return unit, -1
        version = self._view.version_of(unit, self._ended)
        standing = int(self._corpus.versions.row[version])
        return standing if self.scope.mask[standing] else unit, version

    def found(self, units: Iterable[int]) -> list[Found]:
        """The hits of units that no question led to."""
        return [Found(self.hit(row, version), row) for row, version in dict.fromkeys(map(self.identity, units))]

    def text(self, unit: int, mask: Array | None = None, ever: bool = False) -> str:
        """A unit's visible sentences or, with `ever`, all that had been said."""
        units, texts = self._corpus.rows.unit, self._corpus.texts
        end = int(units.searchsorted(units[unit], "right"))
        mask = self.scope.mask if mask is None else mask
        shown = (self._view.were_said(unit, end) if ever else mask[unit:end]).tolist()
        if all(shown):
            return texts.joined(unit, end).strip()
        return "".join(texts[row] for row in compress(range(unit, end), shown)).strip()

    def remark(self, row: int) -> str:
        """The visible sentences of the remark that a row is in."""
        rows = self.scope.shown(self._corpus.remark_rows(self._corpus.rows.remark[row]))
        return "".join(self._corpus.texts[each] for each in rows).strip()

    def hit(
        self, row: int, version: int, similarity: float = 0.0, explanation: Mapping[str, float] | None = None
    ) -> Hit:
        corpus, view = self._corpus, self._view
        filing = corpus.filings[view.filing[row]]
        details, explanation = filing.details, explanation or {}
        return Hit(
            id=int(corpus.rows.owner[row]),
            kind=details.kind or filing.kind,
            score=sum(explanation.values(), 0.0),
            similarity=similarity,
            source=corpus.sources[row] or None,
            session=details.session,
            said=datetime_of(int(corpus.rows.said[row])),
            category=category_of(filing, view.catalog),
            confidence=float(view.confidence[row]),
            salience=float(view.salience(np.array(row))) if len(corpus.decays) else details.importance,
            temporary=bool(corpus.filed.temporary[view.filing[row]]),
            tags=details.tags,
            predicate=filing.predicate,
            agent=details.agent,
            speaker=details.speaker or filing.role,
            stale=bool(details.files and self._staleness.changed(details.files)),
            explanation=explanation,
            metadata=details.metadata and json.loads(details.metadata),
            expires=None if details.expires is None else datetime_of(details.expires),
            **(self._of_passage(row) if version < 0 else self._of_fact(row, version, filing.predicate or "")),
        )

    def _of_passage(self, unit: int) -> dict[str, Any]:
        text = self.text(unit)
        current = not self._ended or text == self.text(unit, self._view.current)
        said = datetime_of(int(self._corpus.rows.said[unit]))
        return {"text": text, "passage": text, "current": current, "valid_from": said}

    def _of_fact(self, row: int, version: int, predicate: str) -> dict[str, Any]:
        corpus, view, versions = self._corpus, self._view, self._corpus.versions
        start, happened_to = int(versions.start[version]), int(versions.happened_to[version])
        timeline = view.timeline(version)
        if len(timeline) > 1 and view.catalog.cardinality(predicate) != "one":
            standing = versions.row[timeline]
            timeline = timeline[(standing >= 0) & (view.fact[standing] == view.fact[row])]
        place = int((timeline == version).argmax()) if len(timeline) > 1 else 0
        replaced = int(corpus.rows.replaces[row])
        if replaced < 0 and place and versions.end[timeline[place - 1]] == start:
            replaced = int(versions.row[timeline[place - 1]])
        updates = replaced >= 0 and view.fact[replaced] != view.fact[row]
        sentence = corpus.rows.sentence[row]
        return {
            "text": corpus.texts[row],
            "current": not self._ended or bool(view.valid < versions.end[version] and row not in view.over),
            "version": place + 1,
            "valid_from": datetime_of(start),
            "valid_to": datetime_of(int(versions.end[version]) if happened_to == BEGINNING else happened_to),
            "precision": versions.precision[version].decode(),
            "planned": start > view.valid,
            "entities": tuple(dict.fromkeys(filter(None, (corpus.subjects[row], corpus.objects[row])))),
            "disputed": bool(versions.disputed[version]),
            "updated": corpus.texts[replaced] if updates else None,
            "updated_id": int(corpus.rows.owner[replaced]) if updates else None,
            "passage": (self.text(int(corpus.rows.unit[sentence]), ever=True) or None) if sentence >= 0 else None,
        }
