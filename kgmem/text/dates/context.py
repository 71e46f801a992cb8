"""What the words around a phrase tell: its tense, its preposition, and whether it is a date at all."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, takewhile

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


def has_cue(tokens: Sequence[Token], at: int, name: str) -> bool:
    """Whether the clause around a position holds a word of one list of cues.toml."""
    sides = (takewhile(lambda token: token.key != ",", _sentence(tokens, at, side)) for side in (-1, 1))
    return any(token.key in cues(name) for token in chain(*sides))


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


def continues_list(tokens: Sequence[Token], done: int, at: int) -> bool:
    """Whether only a comma, "and" or "or" lies between two positions."""
    return 0 < at - done < 3 and all(token.key in (",", "and", "or") for token in tokens[done:at])


def is_length(tokens: Sequence[Token], end: int) -> bool:
    """Tells "for 3 years" from "3 years old", "a 3-day trip" and "a second chance"."""
    after = tokens[end].key if end < len(tokens) else ""
    worded = not any(token.key == "-" for token in tokens[end - 2 : end])
    return worded and after not in ("old", "-") and tokens[end - 1].key not in ("second", "quarter")


class Company:
    """A phrase with the tokens on either side of it."""

    def __init__(self, tokens: Sequence[Token], start: int, end: int, preposition: str | None) -> None:
        self.tokens, self.start, self.preposition = tokens, start, preposition
        self.phrase = tokens[start:end]
        self.first, self.last = tokens[start], tokens[end - 1]
        self.before = tokens[start - 1] if start else _NOTHING
        self.after = tokens[end] if end < len(tokens) else _NOTHING
        self.governed = preposition in cues("date_prepositions")
        self.described = self.before.key in cues("determiners")
        # No noun follows that the phrase could be counting or describing.
        self.closed = self.after.key in cues("followers") or not (
            self.after.key[0].isalpha() or self.after.key[0] == "#"
        )

    def is_date(self, bare: str) -> bool:
        """Whether the phrase is a date here. `bare` is its kind, if the same words can be something else."""
        first, before, after = self.first.key, self.before.key, self.after.key
        preposition, closed = self.preposition, self.closed
        if self._is_inside_code() or (bare and first[0] == "#" and before in cues("labels")):
            return False
        match bare:
            case "month":
                return self._is_month()
            case "month and day":
                return self._is_month_and_day()
            case "year":
                return self._is_year()
            case "weekday" if self.last.key in cues("ambiguous"):
                return closed and preposition not in (None, "in", "to", "of", "at")
            case "weekday":
                return not self.described
            case "weekday and number":
                return closed and first not in cues("ambiguous") and after != "-"
            case "ordinal" if preposition == "on":
                return closed
            case "ordinal":
                ranks = preposition in ("in", "of") or after == "to"
                return closed and first in ("the", "between") and self.last.key == "#nth" and not ranks
            case "fraction":
                announced = len(self.tokens) == len(self.phrase) or has_cue(self.tokens, self.start, "date_words")
                return closed and (announced or (self.governed and preposition not in ("in", "of", "around")))
            case "clock":
                return preposition not in (None, "in", "of", "on")
            case "season" | "weekend":
                return closed and preposition not in (None, "of", "to", "on", "at")
            case "holiday":
                return not self.described and before != "the" and (closed or self.governed)
            case "decade":
                return first == "the" and self.governed
            case "term":
                return self.governed or preposition == "for"
            case "current":
                return closed and preposition == "for"
            case "stepped":
                # Neither "my last week at work", "the last month of school" nor "this may be".
                owned = before in ("my", "our", "your", "his", "their", "the") and self.last.text.isalpha()
                verb = self.last.text == "may" and first == "this" and not closed
                return not (owned or verb or (first == "the" and after == "of"))
            case "stretch":
                return after not in ("of", "ago")
            case "counted" if first == "in":
                # Neither "fit in a day trip" nor "two hours in a week".
                return (closed or self.phrase[1].key != "a") and before not in ("hours", "times")
            case "sequel":
                return self.last.key not in ("before", "after") or not after[0].isalnum()
        return bare != "code"

    def _is_inside_code(self) -> bool:
        """Whether the phrase is a piece of a path, an address or an identifier."""
        before = self.before.key if self.before.end == self.first.start else " "
        after = self.after.key if self.after.start == self.last.end else " "
        return before in "/_\\#$€£" or after in "_%@" or before[-1].isalnum() or after[-1].isalnum()

    def _is_month(self) -> bool:
        """Tells "in May" from "we may", "in May's room" and "a gift for april"."""
        name = self.last
        if name.key not in cues("ambiguous"):
            return True
        if self.preposition in ("by", "from", "of", "for", "to"):
            return self.closed and (name.text.istitle() or (self.governed and name.key != "may"))
        plain = name.text.isalpha() and (self.closed or self.before.key != "the")
        return plain and self.governed and self.preposition != "on"

    def _is_month_and_day(self) -> bool:
        """Tells "May 2" from "these 2 may fail" and "we march 10 miles"."""
        verb = next((token for token in self.phrase if token.key in ("may", "march", "mar")), None)
        if verb is None or verb.text.istitle() or self.governed:
            return True
        return self.closed and any(token.key in ("#nth", "#int", "of") for token in self.phrase)

    def _is_year(self) -> bool:
        """With no preposition, a number is a year if it is recent, is not round, and is no amount or title."""
        first, preposition = self.first.key, self.preposition
        if any(token.key == "year" for token in self.phrase):
            return True
        if not self.closed or self.described:
            return False
        if self.governed and preposition != "on":
            return self.last.key != "hundred"
        if first != "#year":
            return first in ("between", "nineteen")
        amount = preposition in ("at", "on") or self.before.key in cues("amounts")
        title = preposition is None and self.before.text[0].isupper()
        year = int(self.first.text)
        return 1900 < year < 2100 and year % 50 != 0 and not (amount or title)
