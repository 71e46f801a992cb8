"""The terms that a text is searched by."""

import re
import threading
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

import Stemmer

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# The marks of the Indic scripts are parts of their words, and `\w` leaves them out.
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+)")
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_STEMMING = threading.Lock()


def words(text: str) -> list[str]:
    """A text's words without case or accents. A script that has no spaces gives its letters and their pairs."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    plain = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold().translate(_ACCENTS))
    found = []
    for run, word in _WORD.findall(plain):
        found += [word] if word else [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
    return found


def terms(text: str) -> list[str]:
    """The stems of a text's words, in order, less the commonest words."""
    return [term for word in words(text) if (term := _TERMS[word])]


class _Terms(dict[str, str]):
    def __missing__(self, word: str) -> str:
        stemmer, forms = _english()
        with _STEMMING:
            term: str = stemmer.stemWord(forms.get(word, word))
        if len(self) < 500_000:
            self[word] = term
        return term


_TERMS = _Terms()


@cache
def _english() -> tuple["Stemmer.Stemmer", dict[str, str]]:
    lists = tomllib.loads((files("kgmem.index") / "data" / "words.toml").read_text("utf-8"))
    forms = {form: line.split()[0] for line in lists["forms"].splitlines() for form in line.split()}
    return Stemmer.Stemmer("english", 0), forms | dict.fromkeys(lists["stop"].split(), "")
