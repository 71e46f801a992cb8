"""How well and how fast `find_dates` reads dates, beside dateparser alone.

python benchmarks/dates.py DateTimeModel.json locomo10.json
"""

import argparse
import csv
import json
import lzma
import random
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from dateparser.date import DateDataParser
from dateparser.search import search_dates

from kgmem import find_dates

LABELS = Path(__file__).parent / "dates_labels.csv"
# The other two conversations of the five were read while tuning.
SAMPLED_CONVERSATIONS = ("conv-43", "conv-47", "conv-49")


class Hit(NamedTuple):
    start: int
    end: int
    period: tuple[datetime, datetime]


class Turn(NamedTuple):
    id: str
    text: str
    said: datetime


Reader = Callable[[str, datetime], list[Hit]]


def located(text: str, found: list[tuple[str, tuple[datetime, datetime]]]) -> list[Hit]:
    hits, end = [], 0
    for words, period in found:
        start = max(text.find(words, end), 0)
        end = start + len(words)
        hits.append(Hit(start, end, period))
    return hits


def kgmem(text: str, said: datetime) -> list[Hit]:
    dates = find_dates(text, said)
    return located(text, [(d.text, (d.start.replace(tzinfo=None), d.end.replace(tzinfo=None))) for d in dates])


def dateparser(text: str, said: datetime) -> list[Hit]:
    settings = {"RELATIVE_BASE": said}
    parser = DateDataParser(languages=["en"], settings=settings)
    found = search_dates(text, languages=["en"], settings=settings) or []
    return located(text, [(words, unit_of(when, parser.get_date_data(words).period)) for words, when in found])


READERS = (kgmem, dateparser)


def unit_of(when: datetime, unit: str) -> tuple[datetime, datetime]:
    """The year, month or otherwise day that holds a time."""
    if unit == "year":
        return datetime(when.year, 1, 1), datetime(min(when.year + 1, 9999), 1, 1)
    if unit == "month":
        start = datetime(when.year, when.month, 1)
        return start, (start + timedelta(days=31)).replace(day=1)
    start = datetime(when.year, when.month, when.day)
    return start, start + timedelta(days=1)


def whole_days(hit: Hit) -> tuple[datetime, datetime]:
    """The data lists a day apart from its clock time, so a clock time stands for its day."""
    start, end = hit.period
    return unit_of(start, "day") if end - start < timedelta(days=1) else hit.period


def load(path: Path) -> Any:
    raw = path.read_bytes()
    return json.loads((lzma.decompress(raw) if path.suffix == ".xz" else raw).decode("utf-8-sig"))


def single_readings(result: dict[str, Any]) -> Iterator[tuple[datetime, datetime]]:
    """The listed readings that are one day, calendar month or year, and not a range between two dates."""
    for value in (result.get("Resolution") or {}).get("values", ()):
        try:
            if value["type"] == "date":
                yield unit_of(datetime.fromisoformat(value["value"]), "day")
            elif value["type"] == "daterange" and not value["timex"].startswith("("):
                period = datetime.fromisoformat(value["start"]), datetime.fromisoformat(value["end"])
                if period in (unit_of(period[0], "month"), unit_of(period[0], "year")):
                    yield period
        except (KeyError, ValueError):
            continue  # An open range, or a date that is listed as not resolved.


def resolution(cases: list[dict[str, Any]], reader: Reader) -> list[tuple[str, str, bool]]:
    """Each single date, its sentence, and whether a hit on its words has the start and the end of a listed reading."""
    marks = []
    for case in cases:
        said = datetime.fromisoformat(case.get("Context", {}).get("ReferenceDateTime", "2016-11-07")[:19])
        hits = reader(case["Input"], said)
        for result in case["Results"]:
            if readings := set(single_readings(result)):
                on_it = [hit for hit in hits if hit.start <= result["End"] and result["Start"] < hit.end]
                marks.append((result["Text"], case["Input"], any(whole_days(hit) in readings for hit in on_it)))
    return marks


def turns_of(samples: list[dict[str, Any]]) -> Iterator[Turn]:
    for sample in samples:
        conversation = sample["conversation"]
        for name, session in conversation.items():
            if isinstance(session, list):
                said = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
                yield from (Turn(f"{sample['sample_id']}/{turn['dia_id']}", turn["text"], said) for turn in session)


def precision(turns: list[Turn], reader: Reader, size: int, show: bool) -> str:
    with LABELS.open(encoding="utf-8") as stream:
        labels = {
            (row["turn"], int(row["start"]), int(row["end"])): row["date"] == "1" for row in csv.DictReader(stream)
        }
    hits = [(turn, hit) for turn in turns for hit in reader(turn.text, turn.said)]
    # Each hit draws its own lot, so a change to a reader leaves most of its sample, and the labels, as they were.
    sample = sorted(hits, key=lambda found: random.Random(f"{found[0].id}:{found[1].start}").random())[:size]
    marks = [labels.get((turn.id, hit.start, hit.end)) for turn, hit in sample]
    for (turn, (start, end, _)), mark in zip(sample, marks, strict=True):
        if show and mark is None:
            around = f"{turn.text[max(start - 40, 0) : start]}[{turn.text[start:end]}]{turn.text[end : end + 25]}"
            print(f"{turn.id},{start},{end}\t{around!r}")
    return f"{share([bool(mark) for mark in marks])} of {len(hits)} hits; {marks.count(None)} unlabelled count as wrong"


def share(marks: list[bool]) -> str:
    return f"{sum(marks) / len(marks):.1%} ({sum(marks)}/{len(marks)})"


def seconds(reader: Reader, turns: list[Turn]) -> float:
    start = time.process_time()
    for turn in turns:
        reader(turn.text, turn.said)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dates", type=Path, help="Specs/DateTime/English/DateTimeModel.json of Recognizers-Text")
    parser.add_argument("locomo", type=Path, help="LoCoMo's conversations")
    parser.add_argument("--sample", type=int, default=200, help="hits to judge for each reader")
    parser.add_argument("--show", action="store_true", help="print the hits that have no label")
    arguments = parser.parse_args()
    cases = load(arguments.dates)
    turns = [turn for turn in turns_of(load(arguments.locomo)) if turn.id.startswith(SAMPLED_CONVERSATIONS)]
    for reader in READERS:
        print(f"{reader.__name__}\n  resolved right: {share([right for *_, right in resolution(cases, reader)])}")
        print(f"  really dates: {precision(turns, reader, arguments.sample, arguments.show)}")
        print(f"  CPU time a turn: {seconds(reader, turns) / len(turns) * 1e6:,.0f} µs")
    prose, said = " ".join(turn.text for turn in turns) * 10, turns[0].said
    small, large = (seconds(kgmem, [Turn("", prose[:size], said)]) for size in (100_000, 1_000_000))
    print(f"kgmem on one text: {small:.2f} s for 100 kB, {large:.2f} s for 1 MB")


if __name__ == "__main__":
    main()
