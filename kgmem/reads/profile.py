"""What holds of an entity, by topic."""

from kgmem.model import TOPICS, Declaration
from kgmem.periods import DAY, Clocks
from kgmem.reads.entities import root_of
from kgmem.reads.history import why_empty
from kgmem.store import facts, trail
from kgmem.store.catalog import catalog_at
from kgmem.store.connection import Connection
from kgmem.tables import Columns, Table
from kgmem.values import Value

RECENT = 30 * DAY
_UNDECLARED = Declaration(predicate="")
_PLACES = {topic: place for place, topic in enumerate(TOPICS)}
COLUMNS: Columns = {
    "topic": "text",
    "predicate": "text",
    "value": "value",
    "valid_from": "time",
    "confidence": "number",
    "core": "boolean",
    "subtopic": "text",
    "lasting": "boolean",
    "disputed": "boolean",
    "id": "number",
}


def profile(db: Connection, clocks: Clocks, entity: Value) -> Table:
    """Lasting traits, and after them recent activity: the last month's events, and facts marked temporary."""
    declarations = catalog_at(db, clocks.tx).declarations
    holding = facts.holding(db, clocks, root_of(db, clocks, entity))
    marks = trail.marks(db, clocks.tx, (held.claim for held in holding))
    ordered = []
    for held in holding:
        declaration, marked = declarations.get(held.predicate, _UNDECLARED), marks.get(held.claim, {})
        core = declaration.core if marked.get("core") is None else marked["core"]
        if held.happened_to is None or held.happened_to > clocks.valid - RECENT or core:
            lasting = held.happened_to is None and marked.get("durability") != "temporary"
            topic = declaration.topic or "other"
            place = not lasting, _PLACES.get(topic, len(_PLACES)), topic, held.predicate, held.valid_from, held.value
            cells = topic, held.predicate, held.what, held.valid_from, held.confidence, core, declaration.subtopic
            ordered.append((place, (*cells, lasting, held.disputed, held.claim)))
    rows = [row for _, row in sorted(ordered, key=lambda entry: entry[0])]
    return Table(COLUMNS, rows, [] if rows else why_empty(db, clocks, entity, None))
