"""Which sentences of a message are in somebody else's voice: a paste, a long quotation, a part being played."""

import re
from collections.abc import Iterator, Sequence

from kgmem.text.extraction.lexicon import singular, words

_WORD = re.compile(r"[^\W_]+")
_STAMP = re.compile(r"^\W{0,2}(?:\d\d?:\d\d:\d\d|\d+m \d+s\b|\[\d\d?:\d\d\])", re.MULTILINE)
_LABEL = re.compile(r"^\W{0,2}([A-Z]\w*(?: \w+)?)\W{0,2}: .*\b(?:I|[Mm]y|you)\b", re.MULTILINE)
_SALUTATION = re.compile(r"\W*Dear (?![Dd]iary)[^\n,]{1,40}[,:]")
_OPENING = 6  # words, within which a sentence shows that it sets a task
_DOCUMENT = 1500  # characters after a task, which are then its matter even if nothing points at them


def borrowed(sentences: Sequence[str]) -> Iterator[bool]:
    """For each sentence, whether its "I" may be somebody other than the speaker."""
    whole = "".join(sentences)
    pasted, left = _is_transcript(whole), len(whole)
    # A mark that is never closed is more often inches or a slip than a quotation.
    quoted, marks = False, sum(map(_marks, sentences))
    for sentence in sentences:
        left -= len(sentence)
        spelt = _WORD.findall(sentence.lower())
        pasted = (pasted or bool(_SALUTATION.match(sentence))) and not _opens(spelt, "resuming")
        here = _marks(sentence)
        marks -= here
        toggles = here % 2 == 1 and (quoted or marks > 0)
        yield pasted or quoted or toggles
        quoted ^= toggles
        pasted = pasted or _introduces(spelt, sentence, left)


def _marks(sentence: str) -> int:
    return sum(map(sentence.count, '"“”'))


def _is_transcript(text: str) -> bool:
    labels = _LABEL.findall(text)
    return len(_STAMP.findall(text)) > 2 or len(labels) > len(set(labels)) > 1


def _opens(spelt: Sequence[str], name: str) -> bool:
    """Whether a phrase of this class comes first, or only after such words as "can you please"."""
    start = next((index for index, word in enumerate(spelt[:_OPENING]) if word not in words("asking")), 0)
    return any(
        "_".join(spelt[first : first + length]) in words(name) for first in range(start + 1) for length in (1, 2, 3)
    )


def _introduces(spelt: Sequence[str], sentence: str, left: int) -> bool:
    """Whether what follows this sentence is matter to work on, or a part to play."""
    if _opens(spelt, "playing"):
        return True
    lead, colon, _ = sentence.partition(":")
    announced = _WORD.findall(lead.lower()) if colon else []
    document = not words("documents").isdisjoint(map(singular, announced))
    pointed = not words("pointing").isdisjoint(spelt)
    if _opens(spelt, "tasks"):
        return bool(colon) or pointed or left > _DOCUMENT
    if document and "my" not in announced and (pointed or announced[0] == "here" or len(announced) < 3):
        return True
    return left > _DOCUMENT and (_opens(spelt, "casting") or (pointed and (document or bool(colon))))
