"""What the words around a phrase tell: its tense, its preposition, and whether it is a date at all."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from kgmem.text.dates.grammar import table
from kgmem.text.dates.spans import Tense
from kgmem.text.dates.tokens import Token

_SENTENCE_ENDS = frozenset(".!?;\n")
_NOTHING = Token(".", ".", 0, 0)
_REACH = 25


@cache
def cues(name: str) -> frozenset[str]:
    return frozenset(table("cues")[name])


def _sentence(tokens: Sequence[Token], at: int, direction: int) -> Iterator[Token]:
    """The tokens from a position to one end of its sentence."""
    for index in range(at, at + direction * _REACH, direction):
        if not 0 <= index < len(tokens) or tokens[index].key in _SENTENCE_ENDS:
            return
        yield tokens[index]


def tense_at(tokens: Sequence[Token], at: int) -> Tense | None:
    """The tense of the nearest verb before a position, or else after it."""
    for key, text, _, _ in chain(_sentence(tokens, at - 1, -1), _sentence(tokens, at, 1)):
        # Only its apostrophe tells "we'll" from "well".
        if key in cues("future") and (key not in ("well", "hell", "shell") or not text.isalpha()):
            return "future"
        if key in cues("past") or (len(key) > 3 and key.endswith("ed") and key not in cues("not_past")):
            return "past"
    return None


def is_habit(tokens: Sequence[Token], at: int) -> bool:
    around = chain(_sentence(tokens, at, -1), _sentence(tokens, at, 1))
    return any(token.key in cues("habit") for token in around)


def preposition_at(tokens: Sequence[Token], at: int) -> tuple[str | None, int]:
    """The preposition that governs the phrase at a position, and the position where it begins."""
    prepositions: dict[str, str] = table("cues")["prepositions"]
    found: tuple[str | None, int] = None, at
    for index in range(at - 1, max(at - 5, -1), -1):
        key = tokens[index].key
        if index and (pair := f"{tokens[index - 1].key} {key}") in prepositions:
            return prepositions[pair], index - 1
        if key in prepositions:
            found = prepositions[key], index
        if key not in cues("hedges"):
            break
    return found


def is_length(tokens: Sequence[Token], end: int) -> bool:
    """Tells "for 3 years" from "3 years old", "a 3-day trip" and "a second chance"."""
    after = tokens[end].key if end < len(tokens) else ""
    worded = not any(token.key == "-" for token in tokens[end - 2 : end])
    return worded and after not in ("old", "-") and tokens[end - 1].key not in ("second", "quarter")


def is_date(tokens: Sequence[Token], start: int, end: int, bare: str, preposition: str | None) -> bool:
    """Whether a phrase is a date here. `bare` is its kind, if the same words can be something else."""
    first, last = tokens[start], tokens[end - 1]
    before = tokens[start - 1] if start else _NOTHING
    after = tokens[end] if end < len(tokens) else _NOTHING
    if _inside_code(tokens, start, end) or (first.key[0] == "#" and before.key in cues("labels") and bare):
        return False
    governed = preposition in cues("date_prepositions")
    closed = after.key in cues("followers") or not (after.key[0].isalpha() or after.key[0] in "#%")
    described = before.key in cues("determiners")
    if bare == "month and day":
        return _is_month_and_day(tokens[start:end], governed, closed)
    if bare in ("month", "weekday"):
        if last.key not in cues("ambiguous"):
            return not described or bare == "month"
        if bare == "weekday":
            return before.key in cues("prepositions") and before.key not in ("in", "to", "of", "at") and closed
        if preposition in ("by", "from", "of", "for", "to"):
            return closed and (last.text.istitle() or (governed and last.key != "may"))
        return governed and preposition != "on" and before.key != "the" and last.text.isalpha()
    if bare == "year":
        named = end - start > 1 and any(token.key == "year" for token in tokens[start:end])
        spelt = first.key[0] != "#" and first.key not in ("between", "nineteen")
        if named or (governed and closed and preposition != "on" and not (spelt and first.key == "twenty")):
            return True
        return not spelt and not described and closed and _is_likely_year(first, before, preposition)
    if bare == "ordinal":
        if first.key not in ("the", "between") and preposition != "on":
            return False
        digits = last.key == "#nth"
        return closed and (digits or preposition == "on") and preposition not in ("in", "of") and after.key != "to"
    if bare == "weekday and number":
        return closed and first.key not in cues("ambiguous")
    if bare == "fraction":
        return closed and (before.key == "due" or (governed and preposition not in ("in", "of", "around")))
    if bare == "clock":
        return preposition not in (None, "in", "of", "on")
    if bare in ("season", "weekend"):
        return preposition not in (None, "of", "to", "on", "at") and closed and not described
    if bare == "holiday":
        return not described and before.key != "the" and (closed or governed)
    if bare == "decade":
        return first.key == "the" and governed
    if bare == "term":
        return governed or preposition == "for"
    if bare == "sequel":
        return last.key not in ("before", "after") or not after.key[0].isalnum()
    return bare != "code"


def _inside_code(tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether the phrase is a piece of a path, an address or an identifier."""
    if start and tokens[start - 1].end == tokens[start].start:
        before = tokens[start - 1].key
        if before in ("/", "_", "\\", "#", "$", "€", "£") or before[-1].isalnum():
            return True
    return (
        end < len(tokens)
        and tokens[end].start == tokens[end - 1].end
        and (tokens[end].key in ("_", "%", "@") or tokens[end].key[-1].isalnum())
    )


def _is_month_and_day(phrase: Sequence[Token], governed: bool, closed: bool) -> bool:
    """Tells "May 2" from "these 2 may fail" and "we march 10 miles"."""
    verb = next((token for token in phrase if token.key in ("may", "march", "mar")), None)
    if verb is None or verb.text.istitle() or governed:
        return True
    return closed and any(token.key in ("#nth", "#int", "of") for token in phrase)


def _is_likely_year(first: Token, before: Token, preposition: str | None) -> bool:
    """With no preposition, a number is a year if it is recent, is not round, and no verb makes it an amount."""
    if first.key != "#year":
        return first.key != "#shortyear" or preposition is not None
    amount = preposition in ("at", "on") or before.key in cues("amounts")
    return 1900 < int(first.text) < 2100 and int(first.text) % 50 != 0 and not amount
