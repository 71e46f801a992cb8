"""Labels, kept by a hash of what was labelled, so that no outside text is stored and a changed output has no label."""

import csv
import hashlib
from collections.abc import Iterable
from pathlib import Path

FOLDER = Path(__file__).parent


def id_of(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:10]


def read_labels(name: str) -> dict[str, bool]:
    with (FOLDER / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return {row["id"]: row["label"] == "1" for row in csv.DictReader(file)}


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "0 of 0"


def judged(ids: Iterable[str], labels: dict[str, bool]) -> str:
    """The share that is right. What has no label counts as wrong, and is said."""
    marks = [labels.get(id) for id in ids]
    unlabelled = f"; {marks.count(None)} have no label and count as wrong" if None in marks else ""
    return share(marks.count(True), len(marks)) + unlabelled
