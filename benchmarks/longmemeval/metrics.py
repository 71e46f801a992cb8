"""Scores of one ranked list, and tables of their means."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from benchmarks.longmemeval.cases import Question
from kgmem import Hit, Message

Scores = Mapping[str, float]


def score(question: Question, ranked: Sequence[Hit] | Sequence[Message]) -> dict[str, float]:
    """A session or a turn ranks where it first appears. A level at which the question has no gold is left out."""
    levels = {
        "session": (question.sessions, [item.session for item in ranked]),
        "turn": (question.turns, [item.source for item in ranked]),
    }
    scores = {}
    for level, (gold, listed) in levels.items():
        for k in (5, 10) if gold else ():
            places = [at for at, name in enumerate(list(dict.fromkeys(listed))[:k]) if name in gold]
            scores[f"{level} recall_all@{k}"] = float(len(places) == len(gold))
            scores[f"{level} recall_any@{k}"] = float(bool(places))
            scores[f"{level} share@{k}"] = len(places) / len(gold)
            scores[f"{level} nDCG@{k}"] = _gain(places) / _gain(range(min(k, len(gold))))
    return scores


def summary(values: Sequence[float]) -> str:
    """A mean in percent, and its 95% interval: Wilson's for hits and misses, else a bootstrap over the questions."""
    if not values:
        return ""
    count, mean = len(values), float(np.mean(values))
    if set(values) <= {0, 1}:
        pull = 1.96**2 / count
        reach = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
        low, high = ((mean + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    else:
        low, high = np.percentile(np.random.default_rng(0).choice(values, (2000, count)).mean(axis=1), [2.5, 97.5])
    return f"{100 * mean:.1f} ({100 * abs(low):.0f}–{100 * high:.0f})"


def table(title: str, groups: Mapping[str, Sequence[Scores]], columns: Sequence[str]) -> str:
    """Markdown, with a line for each group of questions."""
    lines = [f"| {title} | n | {' | '.join(columns)} |", "|---" * (len(columns) + 2) + "|"]
    for name, group in groups.items():
        cells = (summary([scores[column] for scores in group if column in scores]) for column in columns)
        lines.append(f"| {name} | {len(group)} | {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def _gain(places: Iterable[int]) -> float:
    return sum(1 / math.log2(place + 2) for place in places)
