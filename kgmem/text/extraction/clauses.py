"""Clauses: who, what verb in which tense, and the rest. Also which of them are only asked, wished or supposed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from kgmem.text.extraction.lexicon import Verb, guess_verb, words
from kgmem.text.extraction.phrases import Phrase, phrase_at
from kgmem.text.extraction.tokens import END, NOUNISH, Token, at
from kgmem.text.extraction.verbs import ASIDES, BE, Clause, read_verbs

_SUBJECTS = frozenset(("i", "we", "he", "she", "they"))
_BOUNDARIES = frozenset(("END", "COMMA", "BREAK", "CONJ", "SUB"))
_TEMPORAL = frozenset(("when", "whenever", "once", "until", "till", "before", "after", "so_that"))
_ASKING = frozenset(("what", "how", "why", "where", "when", "which", "who"))


def clauses_of(tokens: Sequence[Token]) -> tuple[list[Clause], list[bool]]:
    """The clauses of a sentence, and for each token whether it lies in a question or a supposition."""
    clauses: list[Clause] = []
    index = 0
    while index < len(tokens):
        clause = _clause_at(tokens, index, clauses[-1] if clauses else None)
        if clause:
            clauses.append(clause)
        index = clause.rest if clause else index + 1
    for clause, following in zip(clauses, [*clauses[1:], None], strict=False):
        _close(tokens, clause, following.start if following else len(tokens))
    doubted = _doubted(tokens, clauses)
    for clause in clauses:
        clause.unreal = clause.unreal or doubted[clause.first] or not clause.adverbs.isdisjoint(words("unsure"))
    return clauses, doubted


def _clause_at(tokens: Sequence[Token], index: int, previous: Clause | None) -> Clause | None:
    token, lead = tokens[index], index - 1
    while at(tokens, lead).tag in ASIDES and (previous is None or lead >= previous.rest):
        lead -= 1
    before = at(tokens, lead)
    if token.word in ("who", "which") and (clause := read_verbs(tokens, Clause(index, index + 1))):
        clause.subject = _antecedent(tokens, index) if token.word == "who" else None
        clause.unreal |= clause.subject is None or before.tag == "END" or bool(clause.subject.kind("workplace"))
        return clause
    if token.tag in ASIDES:
        return None
    if clause := _without_subject(tokens, index, lead, previous):
        return clause
    governed = previous is not None and lead == previous.rest - 1 and _governs(previous.verb)
    opens = before.tag in _BOUNDARIES or before.word in ("that", "since", "until", "after", "before", "like")
    if not (
        token.word in _SUBJECTS
        or opens
        or governed
        or before.word in words("vouching")
        or (token.tag in ("PRON", "THIS") and at(tokens, index + 1).tag == "BE")
    ):
        return None
    clause = _with_subject(tokens, index)
    if clause:
        clause.adverbs.update(token.word for token in tokens[lead + 1 : index])
        lead_in = at(tokens, lead - 1)
        reason = (before.word == "why" and lead_in.tag == "BE") or (
            before.word == "where"
            and lead_in.tag in (*NOUNISH, "COMMA")
            and lead_in.verb is None
            and lead_in.word not in words("fiction")
        )
        _subordinate(
            clause, END if reason else before, previous if governed or before.word in ("that", "like") else None
        )
        if not governed and token.word in _SUBJECTS and (before.tag in NOUNISH or before.word in ("that", "which")):
            clause.fronted = _antecedent(tokens, lead if before.tag not in NOUNISH else index)
            # In "boots from Zara that I bought", it was the boots.
            if clause.fronted and at(tokens, clause.fronted.start - 1).word in ("from", "at", "by"):
                clause.fronted = _antecedent(tokens, clause.fronted.start - 1)
        # In a list, "the fiction books to the top" has no verb.
        listed = previous and before.tag in ("CONJ", "COMMA") and clause.subject and clause.subject.head.tag == "WORD"
        if (
            listed
            and tokens[clause.first].can_be("s", "base")
            and clause.subject
            and clause.subject.determiner.tag != "POSS"
            and clause.verb != "have"
        ):
            return None
    return clause


def _governs(verb: str) -> bool:
    return verb in ("think", "believe", "hear", "feel") or verb in words("doubting") or verb in words("vouching")


def _subordinate(clause: Clause, before: Token, governor: Clause | None) -> None:
    if (
        before.word in _ASKING - {"when"}
        or before.word == "like"
        or (before.word == "time" and clause.tense != "past")
        or (before.word in _TEMPORAL and clause.tense != "past")
    ):
        clause.unreal = True
    elif governor and _governs(governor.verb):
        vouched = governor.verb in words("vouching")
        clause.hedged = not vouched
        doubted = governor.verb in words("doubting") or (governor.negated and governor.verb != "forget")
        # "You said that…" repeats the listener, and often to object.
        doubted |= governor.subject is not None and governor.subject.head.word == "you" and governor.verb == "say"
        clause.hearsay = governor.subject is not None and governor.subject.head.word not in ("i", "we")
        guessed = clause.hearsay or clause.tense == "future" or governor.tense == "past"
        clause.unreal |= doubted or (guessed and not vouched)
    elif governor and before.word == "that":
        clause.unreal |= governor.negated or governor.unreal


def _without_subject(tokens: Sequence[Token], index: int, lead: int, previous: Clause | None) -> Clause | None:
    """A clause that shares the subject before it ("… and is allergic"), or drops "I" ("Just got a puppy")."""
    token, before, after = tokens[index], at(tokens, lead), at(tokens, index + 1)
    if before.tag == "CONJ" and token.tag == "WORD" and token.word.endswith("ed") and after.tag in ("DET", "POSS"):
        token.verb = token.verb or guess_verb(token.word)
    if before.tag not in ("END", "COMMA", "BREAK", "CONJ") or not (token.verb or token.tag in ("BE", "MODAL")):
        return None
    finite = token.tag in ("BE", "MODAL") or token.word in ("have", "has", "had", "do", "does", "did")
    if after.tag == "PRON" and (finite or after.word != "it"):
        return None
    if token.word == "having" and after.can_be("done") and previous and before.tag == "COMMA":
        return read_verbs(tokens, Clause(index, index, subject=previous.subject, unreal=previous.unreal))
    if previous is None and before.tag != "CONJ" and _is_underway(tokens, index):
        return read_verbs(tokens, Clause(lead + 1, lead + 1, progressive=True))
    if previous is None or before.tag == "BREAK":
        dropped = (token.can_be("past") and not token.can_be("base")) or token.word in ("am", "been", "love", "hate")
        if not dropped or after.word in ("by", "on") or token.word in words("mood") - {"used", "finished"}:
            return None
        # After "he has done a lot:" it is still he who does things.
        told = previous.subject if previous and before.word == ":" else None
        subject = told if told and told.head.word in ("he", "she") else None
        return read_verbs(tokens, Clause(lead + 1, lead + 1, subject=subject))
    if (
        before.word in ("or", "nor")
        or (token.word == "like" and before.word not in ("and", "but"))
        or token.word in words("naming")
    ):
        return None
    form = at(tokens, previous.rest - 1).verb or BE
    takes_object = after.tag in ("DET", "POSS", "NAME", "NUM", "OBJ", "PRON", "QUOTE")
    verbal = takes_object or after.tag in ("PREP", "PARTICLE", "WORD")
    if token.can_be("ing"):
        fits = previous.progressive and takes_object and before.tag == "CONJ"
        return (
            replace(previous, start=index, first=index, rest=index + 1, verb=(token.verb or BE).lemma, adverbs=set())
            if fits
            else None
        )
    alike = token.can_be(*form.forms) or previous.verb == "be" or previous.progressive
    simple_past = token.can_be("past") and not token.can_be("base")
    marked = before.tag == "CONJ" and (
        at(tokens, index - 1).word in words("changed") or token.word in words("standing")
    )
    compound = after.tag == "WORD" and any(other.tag == "PREP" for other in tokens[previous.rest : lead])
    parallel = (alike or takes_object) and previous.tense == "present" and not compound
    present = verbal and (marked or parallel) and (after.tag != "WORD" or not after.can_be("s", "past"))
    if not (finite or (simple_past and verbal) or present) or (
        any(
            token.word == "to" and at(tokens, i + 1).can_be("base")
            for i, token in enumerate(tokens[previous.rest : lead], previous.rest)
        )
        and not (finite or simple_past)
    ):
        return None
    clause = read_verbs(
        tokens,
        Clause(lead + 1, lead + 1, subject=previous.subject, partner=previous.partner, qualifier=previous.qualifier),
    )
    if clause:
        clause.unreal |= previous.unreal and before.word != "but"
        clause.perfect |= previous.perfect and simple_past
    return clause


def _is_underway(tokens: Sequence[Token], index: int) -> bool:
    """ "Going to Lisbon on Friday", unless it is the subject of a later verb or the lead-in to a clause."""
    token = tokens[index]
    if not token.can_be("ing") or (token.verb or BE).lemma not in words("underway"):
        return False
    rest = list(takewhile(lambda later: later.tag not in ("BREAK", "CONJ", "SUB"), tokens[index + 1 :]))
    finite = any(later.tag in ("BE", "MODAL", "PRON") or later.can_be("s", "past") for later in rest)
    return not finite and any(later.tag == "DATE" or later.word == "now" for later in rest)


def _with_subject(tokens: Sequence[Token], start: int) -> Clause | None:
    if at(tokens, start).tag == "THIS" and (clause := read_verbs(tokens, Clause(start, start + 1, unreal=True))):
        return clause
    longest = phrase_at(tokens, start, len(tokens))
    if longest is None:
        return None
    for end in range(start + 1, longest.end + 1):
        subject = longest if end == longest.end else phrase_at(tokens, start, end)
        if subject and subject.end == end and subject.words and _is_finite(tokens, end, subject):
            return read_verbs(tokens, Clause(start, end, subject=subject))
    link = at(tokens, longest.end)
    if longest.head.word == "me" and link.word == "and" and (other := _with_subject(tokens, start + 2)):
        return replace(other, start=start, subject=longest, qualifier=None)
    if (
        link.word == "and"
        and at(tokens, longest.end + 1).word == "i"
        and at(tokens, start - 1).tag in ("END", "COMMA", "BREAK", "DATE")
    ):
        speaker = phrase_at(tokens, longest.end + 1, len(tokens))
        return read_verbs(tokens, Clause(start, longest.end + 2, subject=speaker, companion=longest))
    if (
        link.word == "and"
        and longest.is_name
        and at(tokens, longest.end + 1).tag == "NAME"
        and at(tokens, start - 1).tag in ("END", "BREAK", "DATE")
    ):
        partner = phrase_at(tokens, longest.end + 1, longest.end + 2)
        return read_verbs(tokens, Clause(start, longest.end + 2, subject=longest, partner=partner))
    if longest.head.tag not in NOUNISH or not (
        link.tag == "COMMA" or link.word in ("for", "from", "in", "on", "at", "with", "to")
    ):
        return None
    if link.word == "to" and longest.is_bare:
        return None
    second = phrase_at(tokens, longest.end + 1, len(tokens))
    for end in range(longest.end + 2, second.end + 1) if second else ():
        qualifier = phrase_at(tokens, longest.end + 1, end)
        closed = link.tag == "COMMA" and at(tokens, end).tag == "COMMA"
        if (
            qualifier
            and qualifier.head.tag in NOUNISH
            and (closed or link.tag == "PREP")
            and _is_finite(tokens, end + closed, longest)
        ):
            return read_verbs(
                tokens, Clause(start, end + closed, subject=longest, qualifier=None if closed else qualifier)
            )
    return None


def _is_finite(tokens: Sequence[Token], index: int, subject: Phrase) -> bool:
    """Whether the verbs of this subject begin here. Many nouns are also verbs: "my work hours are"."""
    while at(tokens, index).tag in ASIDES:
        index += 1
    token, after = at(tokens, index), at(tokens, index + 1)
    if token.tag == "MODAL" or token.word in (
        "am",
        "is",
        "are",
        "was",
        "were",
        "has",
        "have",
        "had",
        "does",
        "do",
        "did",
    ):
        return True
    pronoun = subject.head.tag == "PRON"
    if token.word in words("naming") and not pronoun and not subject.is_name:
        return False
    if (
        token.tag == "WORD"
        and token.verb is None
        and (
            pronoun
            or (subject.is_name and after.tag != "NUM")
            or after.tag in ("DET", "NAME", "POSS")
            or (after.tag == "NUM" and not subject.is_bare)
        )
    ):
        plain = (
            Verb(token.word, frozenset(("base",)))
            if subject.head.word in ("i", "we") and token.word.isalpha()
            else None
        )
        token.verb = guess_verb(token.word) or plain
    if pronoun:
        return token.can_be("base", "s", "past") and subject.head.word != "there"
    if (
        after.tag in ("BE", "MODAL", "GEN")
        or after.word in ("has", "have", "of")
        or subject.head.word in words("filler")
    ):
        return False
    if token.can_be("base"):
        return (
            (subject.noun != subject.head.word and after.tag not in _BOUNDARIES)
            or (token.can_be("past") and after.tag != "WORD")
            or (token.can_be("past") and subject.is_name)
        )
    noun_first = (
        token.can_be("s") and after.can_be("past") and not after.can_be("base") and at(tokens, index + 2).tag != "WORD"
    )
    return token.can_be("past") or (
        token.can_be("s") and not noun_first and (subject.is_name or after.tag not in _BOUNDARIES)
    )


def _antecedent(tokens: Sequence[Token], index: int) -> Phrase | None:
    end = index - (at(tokens, index - 1).tag == "COMMA")
    for start in range(max(0, end - 6), end):
        if (
            (phrase := phrase_at(tokens, start, end))
            and phrase.end == end
            and (tokens[start].verb is None or start == end - 1)
            and phrase.head.tag in NOUNISH
        ):
            return phrase
    return None


def _close(tokens: Sequence[Token], clause: Clause, limit: int) -> None:
    """Finds where the complement ends, and takes in the adverbs that lie in it."""
    end = clause.verbs_end = clause.rest
    while (
        end < limit and tokens[end].tag not in ("BREAK", "SUB", "REL") and tokens[end].word not in ("but", "so", "that")
    ):
        end += 1
    if at(tokens, end).word in ("so", "that") and end == clause.rest and at(tokens, end + 1).tag == "WORD":
        end = min(limit, end + 2) if tokens[end].word == "that" else end
    while end > clause.rest and (
        tokens[end - 1].tag in ("COMMA", "CONJ")
        or (end == limit < len(tokens) and tokens[end - 1].word in ("since", "after", "before", "until", "as"))
    ):
        end -= 1
    clause.end = end
    for token in tokens[clause.rest : end]:
        if token.tag in ("COMMA", "CONJ"):
            break
        if token.tag in ("ADV", "NOT"):
            clause.adverbs.add(token.word)
    index = clause.rest
    while index < end and tokens[index].tag in ASIDES:
        clause.negated |= tokens[index].tag == "NOT"
        index += 1
    if clause.verb in ("have", "be", "own") and at(tokens, index).word == "no":
        clause.negated = True
        clause.rest = index + 1


def _doubted(tokens: Sequence[Token], clauses: Sequence[Clause]) -> list[bool]:
    asked = any(token.word == "?" for token in tokens[-3:])
    last_pause = max((i for i, token in enumerate(tokens[:-2]) if token.tag in ("COMMA", "BREAK")), default=-1)
    owners = {index: clause for clause in clauses for index in range(clause.first, clause.end + 1)}
    doubted, doubting = [], False
    for index, token in enumerate(tokens):
        before, after = at(tokens, index - 1), at(tokens, index + 1)
        opening = before.tag in _BOUNDARIES or before.tag == "ADV"
        auxiliary = token.tag in ("BE", "MODAL") or token.word in ("do", "does", "did", "have", "has")
        inverted = auxiliary and after.tag == "PRON" and after.word != "it"
        if token.word in words("tasks") and (before.tag == "END" or before.word in ("please", "you")):
            doubting = True
        elif token.word in words("supposing"):
            doubting = True
            # "I will move if I get the job" is no plan yet; "I wonder if" casts no doubt backwards.
            if (main := owners.get(index)) and main.verb not in words("talk"):
                main.unreal = True
        elif (opening and inverted) or (asked and (index == last_pause + 1 or (opening and token.word in _ASKING))):
            doubting = True
        elif token.word in ("btw", "by_the_way", "because", "since", "but", ";", "!", "?"):
            doubting = False
        doubted.append(doubting)
    return doubted
