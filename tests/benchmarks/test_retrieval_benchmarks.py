import json
import lzma

import pytest

from benchmarks.locomo.__main__ import main as locomo
from benchmarks.longmemeval.__main__ import main as longmemeval
from benchmarks.longmemeval.cases import Question, longmemeval_case
from benchmarks.longmemeval.metrics import score, summary
from kgmem import Message
from tests.json_server import answering

ITEM = {
    "question_id": "q1",
    "question_type": "single-session-user",
    "question": "What colour is my kayak?",
    "question_date": "2023/05/30 (Tue) 08:00",
    "answer": "orange",
    "answer_session_ids": ["answer_1"],
    "haystack_session_ids": ["other", "answer_1"],
    "haystack_dates": ["2023/05/20 (Sat) 02:21", "2023/05/30 (Tue) 22:00"],
    "haystack_sessions": [
        [{"role": "user", "content": "How do tides work?"}, {"role": "assistant", "content": ""}],
        [{"role": "user", "content": "I painted the kayak orange.", "has_answer": True}],
    ],
}


def arguments(tmp_path, items):
    (tmp_path / "data.json.xz").write_bytes(lzma.compress(json.dumps(items).encode()))
    return [str(tmp_path / "data.json.xz"), "--work", str(tmp_path / "work"), "--workers", "1"]


def test_the_engine_sees_no_label():
    assert "answer" not in repr(longmemeval_case(ITEM).messages)


def test_a_turn_ranks_where_it_first_appears():
    question = Question("q", "", "", "", "", frozenset("a"), frozenset("ag"))
    scores = score(question, [Message("", source=name, session=name) for name in "bbbbbbacdefg"])
    assert [scores[f"turn {name}"] for name in ("recall_any@5", "recall_all@5", "share@5", "recall_all@10")] == [
        1,
        0,
        0.5,
        1,
    ]
    assert scores["session nDCG@5"] == pytest.approx(0.6309, abs=1e-4)
    assert summary([1] * 9 + [0]) == "90.0 (60–98)"


def test_longmemeval_scores_the_answerable_questions(tmp_path, capsys):
    longmemeval(arguments(tmp_path, [ITEM, {**ITEM, "question_id": "q2_abs"}]))
    printed = capsys.readouterr().out
    assert "| kgmem | 1 | 100.0" in printed
    assert "| the evidence has the answer verbatim | 1 | 100.0" in printed


def test_the_reader_answers_from_recall_and_is_judged(tmp_path, capsys):
    def reply(path, headers, body):
        prompt = body["messages"][0]["content"]
        if body["model"] == "reader":
            text = "Orange." if "kayak orange" in prompt else "No idea."
        else:
            text = "Yes" if "Reply: Orange." in prompt and "cannot be answered" not in prompt else "No"
        return 200, {"choices": [{"message": {"content": text}}]}

    with answering(reply) as url:
        items = [ITEM, {**ITEM, "question_id": "q2_abs"}]
        longmemeval([*arguments(tmp_path, items), "--reader", "reader", "--url", url])
    assert "| all | 2 | 50.0" in capsys.readouterr().out
    first = (tmp_path / "work" / "hypotheses.jsonl").read_text().splitlines()[0]
    assert json.loads(first) == {"question_id": "q1", "hypothesis": "Orange."}


def test_locomo_leaves_out_what_has_no_evidence(tmp_path, capsys):
    turns = [{"speaker": "Ivo", "dia_id": "D1:1", "text": "I took up pottery."}]
    asked = [
        {"question": "What is Ivo's hobby?", "answer": "pottery", "evidence": [turn], "category": category}
        for turn, category in (("D1:1", 4), ("D1:1", 5), ("D9:9", 1))
    ]
    talk = {"session_1_date_time": "1:56 pm on 8 May, 2023", "session_1": turns}
    locomo(arguments(tmp_path, [{"sample_id": "c", "conversation": talk, "qa": asked}]))
    assert "| kgmem | 1 | 100.0" in capsys.readouterr().out
