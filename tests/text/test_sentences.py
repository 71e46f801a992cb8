import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.text.sentences import LONGEST, pieces, split_sentences

BITS = [
    "a",
    "I",
    "Dr",
    ".",
    "!",
    "?",
    " ",
    "\n",
    "\r\n",
    "```",
    '"',
    "。",
    "<kgmem-recall>",
    "</kgmem-recall>",
    "x" * 700,
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(BITS)).map("".join) | st.text())
def test_pieces_join_to_the_text_and_are_bounded(text):
    sentences = split_sentences(text)
    assert "".join(sentences) == text
    assert all(0 < len(sentence) <= LONGEST for sentence in sentences)


@pytest.mark.parametrize(
    "sentences",
    [
        ["I see Dr. Patel at 5 p.m. today. ", "It costs $3.50! ", "Really?"],
        ["I work at Acme Corp. ", "She does not."],
        ["ok thanks. ", "i moved to austin"],
        ["1. First thing\n", "2. Second thing\n\n", "J. K. Rowling wrote it."],
        ['He said "stop." ', "Then he left."],
        ["今日は晴れ。", "明日は雨。"],
    ],
)
def test_where_sentences_end(sentences):
    assert split_sentences("".join(sentences)) == sentences


def test_a_run_with_no_full_stop_is_cut_between_words():
    sentences = split_sentences("word " * 1000)
    assert len(sentences) == 5
    assert all(sentence.endswith("word ") for sentence in sentences)


def test_code_and_recalled_text_are_not_prose():
    text = "Before.\n```\nI live in Oslo.\n```\nBetween. <kgmem-recall>\nA fact.\n</kgmem-recall> After.\n```\nOpen."
    assert [piece.strip() for piece, prose in pieces(text) if prose] == ["Before.", "Between.", "After."]
