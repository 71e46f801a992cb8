"""Colours what is typed, by the grammar's own tokens."""

from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.lexers import Lexer

from kgmem.cli.shell.statements import is_command
from kgmem.language.parser import KEYWORDS, tokens

_COLOURED = 20_000  # characters; each keystroke reads them again
_STYLES = {
    **dict.fromkeys(KEYWORDS, "bold ansiblue"),
    **dict.fromkeys(("AS_OF", "KNOWN_AT"), "bold ansimagenta"),
    **dict.fromkeys(("DATE", "DURATION", "NUMBER", "TX", "ID"), "ansimagenta"),
    **dict.fromkeys(("VARIABLE", "PARAMETER", "FIELD"), "ansiyellow"),
    "ENTITY": "ansicyan",
    "STRING": "ansigreen",
    "COMMENT": "italic ansibrightblack",
}


def fragments(text: str) -> StyleAndTextTuples:
    if is_command(text):
        return [("bold", text)]
    parts: StyleAndTextTuples = []
    end = 0
    for token in tokens(text[:_COLOURED]):
        parts += [("", text[end : token.start_pos]), (_STYLES.get(token.type, ""), str(token))]
        end = token.end_pos or end
    rest = text[end:]
    return [*parts, (_STYLES["STRING"] if rest.lstrip().startswith(('"', "'", '@"')) else "", rest)]


class ShellLexer(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines = list(split_lines(fragments(document.text)))
        return lambda number: lines[number] if number < len(lines) else []
