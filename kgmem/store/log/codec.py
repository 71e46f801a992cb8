"""Records as canonical JSON. These bytes are hashed, so their form is part of the file format."""

import json
from collections.abc import Callable
from dataclasses import MISSING, fields
from functools import lru_cache
from json.encoder import encode_basestring as _quoted
from operator import attrgetter
from typing import Any

from kgmem.core.periods import FOREVER, Period
from kgmem.core.records import (
    NO_DETAILS,
    Claim,
    Decay,
    Declaration,
    Details,
    Erased,
    Erasure,
    Link,
    Mark,
    Merge,
    Reading,
    ReadReceipt,
    Record,
    Retraction,
    Sentence,
    Source,
    Supersession,
    When,
)
from kgmem.core.values import ENTITY, Value, entity_key, stored_value

_TYPES: dict[str, type[Record]] = {
    kind.__name__.lower(): kind
    for kind in (Claim, Decay, Declaration, Erased, Erasure, Link, Mark, Merge, Retraction, Sentence, Source)
} | {"reading": Reading, "supersession": Supersession, "recall": ReadReceipt}
_KINDS = {kind: name for name, kind in _TYPES.items()}
_DEFAULTS = {
    kind: [(field.name, field.default) for field in fields(kind) if field.name not in ("id", "tx")]
    for kind in (*_KINDS, Details)
}
_dumps = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"), allow_nan=False).encode
_USUAL = ("subject", "predicate", "value", "when", "said", "details")
_RARE = [(name, default) for name, default in _DEFAULTS[Claim] if name not in _USUAL]
_RARE_FIELDS, _RARE_DEFAULTS = attrgetter(*(name for name, _ in _RARE)), tuple(default for _, default in _RARE)
_SHARED_DETAILS = attrgetter(*(name for name, _ in _DEFAULTS[Details] if name != "source"))

Lookups = tuple[str | None, str | None, str | None, int | None, str | None, int | None]


def kind_of(record: Record) -> str:
    return _KINDS[type(record)]


def encode(record: Record) -> str:
    """The body of a record: its fields that differ from their defaults."""
    if type(record) is Sentence:
        return f'{{"source":{record.source:d},"text":{_quoted(record.text)}}}'
    if type(record) is Claim and _RARE_FIELDS(record) == _RARE_DEFAULTS:
        subject, predicate, value = record.subject, record.predicate, record.value
        if subject and predicate and value:
            return _encode_assertion(record, subject, predicate, value)
    return _dumps(_fields(record))


def decode(id: int, tx: int, kind: str, body: str) -> Record:
    data = json.loads(body)
    for name in data.keys() & _READERS.keys():
        data[name] = _READERS[name](data[name])
    return _TYPES[kind](id=id, tx=tx, **data)


def lookups(record: Record) -> Lookups:
    """The columns by which a record is found: subject, predicate, object, target, source and given."""
    if isinstance(record, Claim):
        entity = value.key if (value := record.value) and value.is_entity else None
        key = record.subject.key if record.subject else f"#{record.id}"
        return key, record.predicate or "", entity, record.sentence, record.details.source, None
    match record:
        case Source():
            return None, None, None, None, record.details.source, record.given
        case Sentence() | Reading():
            return None, None, None, record.source, None, None
        case Retraction() | Mark() | Supersession():
            return None, None, None, record.target, None, None
        case Merge():
            return None, None, None, record.sentence, None, None
    return None, None, None, None, None, None


def details_changes(changes: dict[str, Any]) -> dict[str, Any]:
    """Fields of `Details` as JSON gave them, with their lists made tuples again."""
    return {name: _tuples(value) if isinstance(value, list) else value for name, value in changes.items()}


def _tuples(items: list[Any]) -> tuple[Any, ...]:
    return tuple(_tuples(item) if isinstance(item, list) else item for item in items)


def _encode_assertion(claim: Claim, subject: Value, predicate: str, value: Value) -> str:
    """The same bytes as the general way gives, only sooner. An import writes little else."""
    when, period, details = claim.when, claim.when.period, claim.details
    filed = ""
    if details is not NO_DETAILS:
        before, after = _around_source(_SHARED_DETAILS(details))
        source = "" if details.source is None else f'"source":{_quoted(details.source)}'
        if members := ",".join(filter(None, (before, source, after))):
            filed = f'"details":{{{members}}},'
    dates = period and (period.start, period.end, period.precision, period.offset)
    return (
        f'{{{filed}"predicate":{_quoted(predicate)},"said":{claim.said:d},"subject":{_quoted(_write_value(subject))},'
        f'"value":{_quoted(_write_value(value))},"when":{_when_text(when.form, dates, when.end)}}}'
    )


@lru_cache(maxsize=16384)
def _when_text(form: str, dates: tuple[int, int, str, int] | None, end: int) -> str:
    until = "" if end == FOREVER else f'"end":{end:d},'
    period = f',"period":[{dates[0]:d},{dates[1]:d},{_quoted(dates[2])},{dates[3]:d}]' if dates else ""
    return f'{{{until}"form":{_quoted(form)}{period}}}'


@lru_cache(maxsize=256)
def _around_source(shared: tuple[Any, ...]) -> tuple[str, str]:
    """The members of some details that sort before `source`, and those after it."""
    data = _fields(Details(None, *shared))
    before, after = ({name: data[name] for name in data if (name > "source") == side} for side in (False, True))
    return _dumps(before)[1:-1], _dumps(after)[1:-1]


def _fields(item: Record | Details) -> dict[str, Any]:
    data = {}
    for name, default in _DEFAULTS[type(item)]:
        value = getattr(item, name)
        if value is not default and (default is MISSING or default is None or value != default):
            data[name] = _WRITERS[name](value) if name in _WRITERS else value
    return data


def _write_value(value: Value) -> str:
    return ENTITY + value.text if value.is_entity else value.key


@lru_cache(maxsize=65536)
def _read_value(text: str) -> Value:
    return Value(entity_key(text[1:]), text[1:]) if text[0] == ENTITY else stored_value(text)


def _write_when(when: When) -> dict[str, Any]:
    data: dict[str, Any] = {"form": when.form}
    if period := when.period:
        data["period"] = [period.start, period.end, period.precision, period.offset]
    if when.end != FOREVER:
        data["end"] = when.end
    return data


def _read_when(data: dict[str, Any]) -> When:
    return When(data["form"], Period(*data["period"]) if "period" in data else None, data.get("end", FOREVER))


_VALUES = ("subject", "value", "alias", "into")
_WRITERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(_VALUES, _write_value),
    "when": _write_when,
    "details": _fields,
    "changes": dict,
    "parts": dict,
}
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(_VALUES, _read_value),
    **dict.fromkeys(("replaces", "premises", "targets", "ends", "shown", "cues", "wrote"), tuple),
    "lines": _tuples,
    "when": _read_when,
    "details": lambda data: Details(**details_changes(data)),
    "changes": details_changes,
}
