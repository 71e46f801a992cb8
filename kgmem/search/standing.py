"""What belongs in every block, whatever the question: the core profile and the standing instructions."""

import re
from collections.abc import Callable

import numpy as np

from kgmem.core.values import Value
from kgmem.search.filter_mask import category_of
from kgmem.search.index.columns import Array, key_of
from kgmem.search.index.corpus import Filing
from kgmem.search.pairing.pairs import Topic
from kgmem.search.pairing.remarks import Remarks
from kgmem.search.presenter import Found, Presenter
from kgmem.store.projection.catalog import Catalog

INSTRUCTION = "instruction"  # the category
UNSAFE_TO_OMIT = ("allergic_to",)  # core even in a collection whose vocabulary does not say so
_MOST_INSTRUCTIONS = 60
# An instruction with no condition resembles no question and applies to all, so it ranks as a fair match.
_CONDITION = re.compile(r"\b(?:when|whenever|if|while|for|about|during|regarding)\b", re.IGNORECASE)
_UNCONDITIONAL = 0.3


def core(whole: Presenter, about: Value) -> list[Found]:
    """The entity's facts whose predicate is core, and whatever about it, or about nobody, is pinned."""
    view, corpus = whole.scope.view, whole.scope.corpus
    declarations = view.catalog.declarations
    order = {name: at for at, name in enumerate(declarations)}
    units = np.unique(corpus.rows.unit[_rows_about(whole, about, _is_core)]).tolist()
    units.sort(key=lambda unit: order.get(corpus.filings[view.filing[unit]].predicate or "", len(order)))
    return whole.found(units)


def instructions(whole: Presenter, about: Value, topic: Topic | None = None) -> list[Found]:
    """Those that the person gave, or that were added outright: the most relevant first, or else the latest."""
    view, corpus, table = whole.scope.view, whole.scope.corpus, whole.scope.corpus.rows
    rows = _rows_about(whole, about, _is_instruction)
    if not len(rows):
        return []
    theirs = [corpus.speakers[key] for key in view.catalog.group(about.key) if key in corpus.speakers]
    filings = view.filing[table.sentence[rows]]
    spoke = np.isin(corpus.filed.speaker[filings], theirs) & ~corpus.filed.machine[filings]
    rows = rows[spoke | (table.sentence[rows] < 0)]
    fits = np.zeros(len(rows))
    if topic and len(rows) > 1:
        fits = Remarks.of(corpus, whole.scope.mask, view.filing, rows).resemblance(topic.vector, topic.terms)
        fits = np.maximum(fits, [-1 if _CONDITION.search(corpus.texts[row]) else _UNCONDITIONAL for row in rows])
    return whole.found(rows[np.lexsort((-table.said[rows], -fits))[:_MOST_INSTRUCTIONS]].tolist())


def _is_core(filing: Filing, catalog: Catalog) -> bool:
    if filing.details.core is not None:
        return filing.details.core
    declaration = catalog.declarations.get(filing.predicate or "")
    return filing.predicate in UNSAFE_TO_OMIT or bool(declaration and declaration.core)


def _is_instruction(filing: Filing, catalog: Catalog) -> bool:
    return filing.kind != "message" and (category_of(filing, catalog) or "").lower() == INSTRUCTION


def _rows_about(whole: Presenter, about: Value, test: Callable[[Filing, Catalog], bool]) -> Array:
    """The rows with some filings that are about an entity, or about nobody."""
    scope = whole.scope
    by_filing = scope.corpus.filings_that(test, scope.view.catalog)
    if not by_filing.any():
        return np.zeros(0, np.int64)
    rows = np.flatnonzero(by_filing.take(scope.view.filing) & scope.mask)
    subjects = 0, *scope.view.merged.same_entities(key_of(about.key))
    kept: Array = rows[np.isin(scope.corpus.rows.subject[rows], subjects)]
    return kept
