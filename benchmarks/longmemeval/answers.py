"""Answering from `recall` with a reader model, and judging the answers, on any OpenAI-compatible endpoint."""

import argparse
import os
import time
import tomllib
from pathlib import Path

import httpx2

from benchmarks.longmemeval.cases import Case
from benchmarks.longmemeval.runner import Row, loaded

_PROMPTS = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text("utf-8"))


def answer(case: Case, options: argparse.Namespace) -> list[Row]:
    rows = []
    with loaded(case, options) as (memory, _):
        for question in case.questions:
            context = memory.recall(question.text, budget=options.budget, as_of=question.day).context
            asked = _PROMPTS["reader"].format(context=context, day=question.day, question=question.text)
            hypothesis = _complete(options.url, options.reader, asked)
            rules = _PROMPTS["rules"]
            rule = rules.get(question.kind, rules["other"]) if question.answerable else rules["unanswerable"]
            judged = _PROMPTS["judge"].format(
                rule=rule, question=question.text, answer=question.answer, hypothesis=hypothesis
            )
            correct = _complete(options.url, options.judge, judged).strip(" \n*\"'").lower().startswith("yes")
            rows.append({"id": question.id, "kind": question.kind, "hypothesis": hypothesis, "correct": float(correct)})
    return rows


def _complete(url: str, model: str, prompt: str) -> str:
    key = os.environ.get("OPENAI_API_KEY")
    for wait in (1, 5, 30, 0):
        reply = httpx2.post(
            f"{url.rstrip('/')}/chat/completions",
            json={"model": model, "messages": [{"role": "user", "content": prompt}], "temperature": 0},
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=120,
        )
        if reply.is_success:
            return str(reply.json()["choices"][0]["message"]["content"] or "")
        if reply.status_code != 429 and reply.status_code < 500:
            break
        time.sleep(wait)
    raise RuntimeError(f"{model} answered {reply.status_code}: {reply.text[:200]}")
