"""What the phrases for numbers, lengths and times of day mean. None or a ValueError rejects a reading."""

import re
from dataclasses import replace
from typing import Literal, TypeVar

from kgmem.text.dates.spans import (
    CLOCK_UNITS,
    NOON,
    ONE_DAY,
    SECONDS,
    Date,
    Length,
    Scene,
    Span,
    TimeOfDay,
)

T = TypeVar("T")
_HOUR = SECONDS["hour"]


def same(_: Scene, it: T) -> T:
    return it


# Numbers and lengths


def digits(_: Scene, text: str) -> int:
    return int(text.lower().rstrip("stndrh"))


def decimal(_: Scene, text: str) -> float:
    return float(text)


def total(_: Scene, a: int, b: int = 0) -> int:
    return a + b


def and_a_half(_: Scene, number: int) -> float:
    return number + 0.5


def day_number(_: Scene, number: int) -> int | None:
    return number if 1 <= number <= 31 else None


def full_year(scene: Scene, year: int) -> int:
    """Two digits name a year at most ten years ahead."""
    latest = scene.now.year + 10
    return year if year >= 100 else latest - (latest - year) % 100


def short_year(scene: Scene, text: str) -> int:
    return full_year(scene, int(text[1:]))


def worded_year(_: Scene, hundreds: int, number: int = 0) -> int | None:
    return hundreds * 100 + number if number < 100 else None


def millennium_year(scene: Scene, number: int = 0) -> int | None:
    return worded_year(scene, 20, number)


def length(_: Scene, count: float, unit: str, rest: Length | None = None) -> Length | None:
    first = Length.of(count, unit)
    if rest is None:
        return first
    finer = rest.mean_seconds < first.mean_seconds and rest.unit != unit
    return Length(first.months + rest.months, first.seconds + rest.seconds, rest.unit) if finer else None


def length_and_a_half(_: Scene, count: float, unit: str) -> Length:
    return Length.of(count + 0.5, unit)


def duration(_: Scene, length: Length) -> Length:
    return length


def recurring(_: Scene) -> Literal["recurring"]:
    return "recurring"


# Times of day


def clock(
    scene: Scene, text: str = "", number: int = 0, meridiem: int | None = None, zone: int | None = None
) -> TimeOfDay | None:
    parts = [int(part) for part in re.split("[:.]", text)] if text else [number]
    hour, minute, second = [*parts, 0, 0][:3]
    if hour > (24 if meridiem is None else 12) or minute > 59 or second > 59:
        return None
    start = (hour if meridiem is None else hour % 12 + meridiem) * _HOUR + minute * 60 + second
    precision = CLOCK_UNITS[-len(parts)]
    unmarked = meridiem is None and zone is None
    time = TimeOfDay(
        start,
        start + SECONDS[precision],
        precision,
        loose=unmarked and 0 < hour < 12 and not text.startswith("0"),
        bare="clock" if unmarked and text else "",
    )
    return time if zone is None else time.later(scene.offset - zone * _HOUR)


def half_past(scene: Scene, number: int, meridiem: int | None = None) -> TimeOfDay | None:
    return clock(scene, f"{number}:30", meridiem=meridiem)


def quarter_past(scene: Scene, number: int, meridiem: int | None = None) -> TimeOfDay | None:
    return clock(scene, f"{number}:15", meridiem=meridiem)


def quarter_to(scene: Scene, number: int, meridiem: int | None = None) -> TimeOfDay | None:
    time = clock(scene, f"{number}:00", meridiem=meridiem)
    return time and replace(time.later(-900), loose=time.loose)


def daypart(_: Scene, daypart: list[int]) -> TimeOfDay:
    return TimeOfDay(daypart[0] * _HOUR, daypart[1] * _HOUR, "part of day")


def time_in_daypart(
    scene: Scene, daypart: list[int], time: TimeOfDay | None = None, number: int | None = None
) -> TimeOfDay | None:
    time = time if number is None else clock(scene, number=number)
    if time is None:
        return TimeOfDay(daypart[0] * _HOUR, daypart[1] * _HOUR, "part of day") if number is None else None
    return time.later(NOON if time.loose and daypart[0] >= 12 else 0)


def at_time(scene: Scene, date: Date, time: TimeOfDay) -> Span:
    return time.waking.on(scene.day_of(date))


def time_alone(scene: Scene, time: TimeOfDay) -> Span:
    day = scene.previous.start if scene.previous and scene.previous.precision == "day" else scene.today
    return replace(time.waking.on(day), bare=time.bare or "time")


def this_daypart(
    scene: Scene, daypart: list[int], time: TimeOfDay | None = None, number: int | None = None, days: int = 0
) -> Span | None:
    when = time_in_daypart(scene, daypart, time, number)
    return when.on(scene.today + days * ONE_DAY) if when else None


def tonight(scene: Scene, tonight: int, time: TimeOfDay | None = None, number: int | None = None) -> Span | None:
    return this_daypart(scene, [18, 24], time, number, tonight)


def hours(
    scene: Scene, last: TimeOfDay, first: TimeOfDay | None = None, number: int = 0, date: Date | None = None
) -> Span | None:
    first = first or clock(scene, number=number)
    if first is None:
        return None
    bare = "" if date else last.bare or "time"
    last = last.waking
    if first.loose and first.start + NOON < last.start:
        first = first.later(NOON)
    if last.start <= first.start:
        last = last.later(NOON if last.loose else 2 * NOON)
    day = scene.day_of(date) if date else scene.today
    start, end = first.on(day), last.on(day)
    return Span(start.start, end.start, start.precision, bare, True, (start, end)) if start.start < end.start else None
