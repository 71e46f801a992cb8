"""Statements of a quantity that can change: a dose, a port, a count, a due date.

Each gets a `one` slot whose name is made of its words with the quantity taken out. Two statements that differ only in the
quantity so meet in one slot, whichever arrives first, and the rule of time makes the later an update.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kgmem.text.extraction.clauses import is_plural
from kgmem.text.extraction.lexicon import lexicon, singular, words
from kgmem.text.extraction.phrases import Phrase, phrase_at
from kgmem.text.extraction.statement import Statement
from kgmem.text.extraction.tokens import NOUNISH, Token, at
from kgmem.text.proposals import Fact
from kgmem.values import Entity, Value, value_of

_ORDINAL = re.compile(r"(\d{1,6})(?:st|nd|rd|th)")
_PLAIN_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,6})?", re.ASCII)
_OCCASION = re.compile(
    r"\b(?:mon|tues|wednes|thurs|fri|satur|sun|week)day|weekend|morning|afternoon|evening|night|bedtime"
)
_MOST_WORDS = 8


@dataclass(frozen=True, slots=True)
class Quantity:
    value: Value
    names: tuple[str, ...]  # what it counts or labels, and its dimension
    start: int  # among the tokens of the complement
    end: int
    labelled: bool = False


def measure(statement: Statement, earlier: Sequence[Phrase]) -> Fact | None:
    """The clause as a value in a slot of its own. `earlier` are the message's phrases, for "three different ones"."""
    clause, subject = statement.clause, statement.subject
    tokens = statement.complement(dates=not subject.is_person)
    changed = _is_change(statement, tokens)
    if subject.vague or clause.able or clause.phase in ("used", "stop") or (statement.is_plan and subject.is_person):
        return None
    quantity = (
        _amount(tokens, earlier)
        or _frequency(tokens)
        or (_duration if subject.is_person else _setting)(statement, tokens)
    )
    if quantity is None or any(token.tag == "THIS" or token.word in ("you", "your") for token in tokens):
        return None
    ordinal = quantity.start < len(tokens) and _ordinal(tokens[quantity.start]) is not None
    if clause.tense == "past" and not (changed or (ordinal and clause.verb in ("finish", "complete"))):
        return None
    slot = _slot(statement, tokens, quantity, changed)
    if slot is None:
        return None
    dated = any(token.tag == "DATE" for token in tokens[quantity.start : quantity.end])
    shown = tokens if dated else [token for token in tokens if token.tag != "DATE"]
    timing = statement.timing
    return Fact(
        sentence=statement.sentence,
        subject=slot[0],
        predicate=slot[1],
        value=quantity.value,
        text=statement.text(shown, state=True),
        when=timing.change()
        if (changed or statement.is_plan) and not dated
        else type(timing)(timing.said, timing.offset).state(),
        action="deny" if clause.negated else "assert",
        cardinality="one",
        confidence=0.75,
        category="person" if subject.is_person or subject.owner else "project",
    )


def _is_change(statement: Statement, tokens: Sequence[Token]) -> bool:
    """ "went up to 950", "was pushed to Friday", "reached 500 followers"."""
    verb = statement.clause.verb
    if verb in ("be", "get") and tokens and tokens[0].can_be("done") and tokens[0].verb:
        verb = tokens[0].verb.lemma
    if verb in ("reach", "hit"):
        return True
    to = any(token.word == "to" or token.word.startswith(("to ", "until ", "from ")) for token in tokens)
    return (
        verb in words("changing")
        and to
        and (verb not in ("go", "come", "move", "bring") or not statement.subject.is_person)
    )


def _slot(statement: Statement, tokens: Sequence[Token], quantity: Quantity, changed: bool) -> tuple[Value, str] | None:
    subject, verb = statement.subject, statement.clause.verb
    before = _content(tokens[: quantity.start], changed)
    after = _content(_next_phrase(tokens, quantity.end), changed)
    occasions = [found for token in tokens if token.tag == "EVERY" for found in _OCCASION.findall(token.word)]
    if before is None or len(before) > 5:
        return None
    verb = lexicon().same_count.get(verb, verb)
    names = [*before, *quantity.names, *(after or ()), *occasions]
    if subject.is_person:
        if (
            (verb in words("talk")
            and verb not in words("telling_present")
            and verb not in ("see", "try", "add", "get"))
            or (not set(names) - set(lexicon().units.values())
            and verb in ("have", "spend", "take", "need", "go"))
        ):
            return None
        plain = quantity.labelled or (changed and verb != "have")
        return subject.entity, _name(names if plain else [verb, *names])
    if verb in words("talk") and not changed and verb not in ("have", "take", "use", "need", "require", "end", "start"):
        return None
    names = names if changed or quantity.labelled or verb in ("have", "cost") else [verb, *names]
    nouns = subject.noun.lower().split()
    if subject.owner:
        return subject.owner.entity, _name([*map(singular, nouns), *names])
    if len(nouns) > 1 and nouns[-1] in words("property"):
        return Entity(subject.noun.rsplit(None, 1)[0]), _name([nouns[-1], *(name for name in names if name != "date")])
    return subject.entity, _name(names or ["amount"])


def _name(names: Sequence[str]) -> str:
    return re.sub(r"\W+", "_", "_".join(list(dict.fromkeys(names))[:_MOST_WORDS]))[:120].strip("_") or "amount"


def _content(tokens: Sequence[Token], changed: bool) -> list[str] | None:
    """The words that tell one slot from another, or None if they lean on something said elsewhere."""
    if any(token.tag in ("PRON", "OBJ") and token.word != "me" for token in tokens):
        return None
    dull = words("filler") | words("background") | words("portion")
    return [
        singular(token.word)
        for token in tokens
        if token.tag in NOUNISH
        and token.word not in dull
        and not (changed and token.verb and token.verb.lemma in words("changing"))
    ]


def _next_phrase(tokens: Sequence[Token], index: int) -> Sequence[Token]:
    while at(tokens, index).tag in ("EVERY", "SPAN", "DATE", "PARTICLE"):
        index += 1
    if at(tokens, index).word == "to" and at(tokens, index + 1).can_be("base"):
        index += 1
    elif at(tokens, index).tag not in ("PREP", "WORD"):
        return ()
    phrase = phrase_at(tokens, index + 1, len(tokens))
    if phrase and phrase.noun in words("background"):
        return ()
    return tokens[index : phrase.end if phrase else index + 1]


def _amount(tokens: Sequence[Token], earlier: Sequence[Phrase]) -> Quantity | None:
    for index, token in enumerate(tokens):
        before, after = at(tokens, index - 1), at(tokens, index + 1)
        if token.tag == "CODE":
            return Quantity(value_of(token.text), (), index, index + 1)
        single = (
            token.word in ("a", "an")
            and singular(after.word) in ("hour", "minute")
            and at(tokens, index + 2).tag == "EVERY"
        )
        if token.tag != "NUM" and _ordinal(token) is None and not single:
            continue
        if (
            token.tag == "NUM"
            and (before.word in words("label") or before.word in words("property"))
            and after.tag != "WORD"
        ):
            return Quantity(_number(token), (before.word,), index - 1, index + 1, labelled=True)
        counted = phrase_at(tokens, index + 1, len(tokens)) if after.tag in NOUNISH else None
        if (before.word in ("a", "an", "the", "my", "our") and _ordinal(token) is None) or after.word == "of":
            continue
        return _counted(tokens, index, counted, earlier)
    return None


def _counted(tokens: Sequence[Token], index: int, counted: Phrase | None, earlier: Sequence[Phrase]) -> Quantity | None:
    token, units = tokens[index], lexicon().units
    unit = singular(counted.words[0].word) if counted and counted.words else token.word.lstrip("0123456789.,-")
    spelt = [token] if not counted or unit not in units else [token, counted.words[0]]
    end = counted.end if counted else index + 1
    dimension = "date" if unit in ("am", "pm") else units.get(unit, "")
    names = _content(tokens[index + len(spelt) : end], changed=False)
    if names is None:
        return None
    if counted and counted.words and unit not in units:
        if counted.head.word == "ones" or (len(names) == 1 and is_plural(counted.head)):
            names = _fuller(counted, earlier) or names
        if names[-1:] != ["time"] and (
            not names
            or names[-1] in words("vague")
            or not (is_plural(counted.head) or _ordinal(token) or token.word in ("1", "one"))
        ):
            return None
    spelt += [token for token in tokens[end:] if token.tag == "EVERY" and not _OCCASION.search(token.word)]
    value = (
        _number(token)
        if len(spelt) == 1
        else value_of(" ".join(str(lexicon().numbers.get(part.word, part.text)) for part in spelt))
    )
    return Quantity(value, (*names, *([dimension] if dimension not in ("", "money", "scale") else [])), index, end)


def _fuller(counted: Phrase, earlier: Sequence[Phrase]) -> list[str] | None:
    """The fuller name that the message gave to what is counted: "Korean restaurants" for "three ones"."""
    for phrase in reversed(earlier):
        if (
            phrase.head is not counted.head
            and phrase.is_concrete
            and is_plural(phrase.head)
            and counted.noun in ("one", phrase.noun)
        ):
            return _content(phrase.words, changed=False)
    return None


def _frequency(tokens: Sequence[Token]) -> Quantity | None:
    for index, token in enumerate(tokens):
        if token.tag == "EVERY" and not _OCCASION.search(token.word):
            return Quantity(value_of(token.word), ("frequency",), index, index + 1)
    return None


def _duration(statement: Statement, tokens: Sequence[Token]) -> Quantity | None:
    """A time of day that somebody keeps, or how long they have been at something."""
    for index, token in enumerate(tokens):
        if (
            token.tag == "SPAN"
            and statement.clause.perfect
            and index
            and re.search(r"\d|" + "|".join(lexicon().numbers), token.word)
        ):
            if statement.clause.verb not in ("live", "work", "be"):
                return Quantity(value_of(token.text.split(None, 1)[-1]), ("duration",), index, len(tokens))
    return None


def _setting(statement: Statement, tokens: Sequence[Token]) -> Quantity | None:
    """A date or a name that a thing has one of: "is due in July", "is Anna", "is in Room B"."""
    for index, token in enumerate(tokens):
        if (
            token.tag in ("DATE", "EVERY")
            and token.mention
            and token.mention.preposition not in ("since", "through")
            and not _content(tokens[:index], changed=True)
        ):
            text = token.text[token.mention.start - token.mention.lead :]
            period = (
                token.mention.bounds[1]
                if token.mention.bounds and statement.clause.verb != "be"
                else token.mention.period
            )
            return Quantity(value_of(period or text), ("date",), index, index + 1)
    last = at(tokens, len(tokens) - 1)
    favorite = (
        "favorite" in statement.subject.noun.lower().split() or "favourite" in statement.subject.noun.lower().split()
    )
    if (
        statement.clause.verb != "be"
        or not statement.subject.noun
        or statement.subject.noun != singular(statement.subject.noun)
    ):
        return None
    if favorite and (phrase := phrase_at(tokens, 0, len(tokens))) and phrase.is_concrete:
        return Quantity(value_of(phrase.wording()), (), 0, len(tokens))
    placed = len(tokens) > 1 and tokens[-2].word in ("in", "at")
    if last.tag in ("NAME", "QUOTE") and (len(tokens) == 1 or (placed and len(tokens) < 4)):
        return Quantity(Entity(last.text), ("location",) if placed else (), 0, len(tokens))
    return None


def _ordinal(token: Token) -> int | None:
    if match := _ORDINAL.fullmatch(token.word):
        return int(match[1])
    return lexicon().ordinals.get(token.word)


def _number(token: Token) -> Value:
    plain = token.word.replace(",", "")
    if (count := _ordinal(token) or lexicon().numbers.get(plain)) is not None:
        return value_of(count)
    if _PLAIN_NUMBER.fullmatch(plain) and not re.match(r"0\d", plain) and not ("." in plain and plain.endswith("0")):
        return value_of(float(plain) if "." in plain else int(plain))
    return value_of(token.text)
