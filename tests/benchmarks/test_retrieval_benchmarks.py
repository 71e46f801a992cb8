import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import joins
from benchmarks.beam.cases import beam_case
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


def test_beam_scores_an_update_by_its_later_word(tmp_path):
    def batch(number, day, text):
        turn = {"role": "user", "id": number, "time_anchor": f"March-{day}-2024", "content": f"{text} ->-> 1,{number}"}
        return {"batch_number": number, "time_anchor": None, "turns": [[turn]]}

    cited = {"original_info": [1], "updated_info": [[2]]}
    asked = {"question": "How many stamps are in my album?", "source_chat_ids": cited, "rubric": ["should state: 52"]}
    chat = [batch(1, 20, "stamp album: 45 stamps so far"), batch(2, 10, "stamp album is up to 52 stamps")]
    item = {"name": "c", "chat": chat, "probing_questions": {"knowledge_update": [asked], "abstention": [{}]}}
    first, second = beam_case(item).messages
    assert (first.text, first.said < second.said) == ("stamp album: 45 stamps so far", True)
    command = [sys.executable, "-m", "benchmarks.beam", *arguments(tmp_path, [item]), "--parts"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert "| tuned on | 1 | 100.0 (21–100) | 100.0 (21–100) |  |  |" in printed


def test_joins_asks_through_the_middle_entity(tmp_path, capsys):
    rows = ["subject,relation,object", "Ada_Brill,isMarriedTo,Cy_Dorn", "Cy_Dorn,wasBornIn,Eastby"]
    (tmp_path / "facts.csv").write_text("\n".join(rows))
    (chain,), _ = joins.sample(tmp_path / "facts.csv", 5, 5)
    assert chain[0] == "Where was the spouse of Ada Brill born?"
    joins.main([str(tmp_path / "facts.csv"), "--work", str(tmp_path)])
    assert "| sentences, tuned on | 1 | 100.0" in capsys.readouterr().out
