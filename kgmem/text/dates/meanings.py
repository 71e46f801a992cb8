"""What each phrase of phrases.toml means. None, or a ValueError, says that the words are no date after all."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal, TypeVar

from kgmem.errors import KgmemError
from kgmem.periods import clamped_datetime, period_of
from kgmem.text.dates.spans import (
    MONTHS,
    ONE_DAY,
    SECONDS,
    Cycle,
    Date,
    Length,
    Scene,
    Span,
    TimeOfDay,
    day_at,
    shift,
    unit_at,
    weekday_from,
    weekend_from,
)

T = TypeVar("T")
_HOUR = SECONDS["hour"]
_NOON = 12 * _HOUR
_CLOCK_UNITS = ("second", "minute", "hour")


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


def _full_year(scene: Scene, year: int) -> int:
    """Two digits name a year at most ten years ahead."""
    latest = scene.now.year + 10
    return year if year >= 100 else latest - (latest - year) % 100


def short_year(scene: Scene, text: str) -> int:
    return _full_year(scene, int(text[1:]))


def worded_year(_: Scene, hundreds: int, number: int) -> int | None:
    return hundreds + number if number < 100 else None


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
    precision = _CLOCK_UNITS[-len(parts)]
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
    return time.later(_NOON if time.loose and daypart[0] >= 12 else 0)


def _waking(time: TimeOfDay) -> TimeOfDay:
    """With nothing to tell, "at 3" is in the afternoon and "at 9" in the morning."""
    return time.later(_NOON) if time.loose and time.start < 7 * _HOUR else time


def _day_of(scene: Scene, date: Date) -> datetime:
    span = scene.settle(date)
    if span.end - span.start != ONE_DAY:
        raise ValueError("not a day")
    return span.start


def at_time(scene: Scene, date: Date, time: TimeOfDay) -> Span:
    return _waking(time).on(_day_of(scene, date))


def time_alone(scene: Scene, time: TimeOfDay) -> Span:
    day = scene.previous.start if scene.previous and scene.previous.precision == "day" else scene.today
    return replace(_waking(time).on(day), bare=time.bare or "time")


def this_daypart(
    scene: Scene, daypart: list[int], time: TimeOfDay | None = None, number: int | None = None, days: int = 0
) -> Span | None:
    when = time_in_daypart(scene, daypart, time, number)
    return when.on(scene.today + days * ONE_DAY) if when else None


def tonight(scene: Scene, tonight: int, time: TimeOfDay | None = None, number: int | None = None) -> Span | None:
    return this_daypart(scene, [18, 24], time, number, tonight)


# What comes round


def month(_: Scene, month: int) -> Cycle:
    return Cycle("year", lambda year: unit_at(year.replace(month=month), "month"), "month")


def month_day(_: Scene, month: int, day: int) -> Cycle:
    return Cycle("year", lambda year: day_at(year.year, month, day), "month and day")


def weekday(_: Scene, weekday: int) -> Cycle:
    return Cycle("week", lambda monday: unit_at(monday + weekday * ONE_DAY, "day"), "weekday")


def weekend(_: Scene) -> Cycle:
    return Cycle("week", lambda monday: weekend_from(monday + 5 * ONE_DAY), "weekend")


def day_of_month(_: Scene, ordinal: int) -> Cycle | None:
    return Cycle("month", lambda month: day_at(month.year, month.month, ordinal), "ordinal") if ordinal < 32 else None


def season(_: Scene, season: int) -> Cycle:
    def within(year: datetime) -> Span:
        start = year.replace(month=season)
        return Span(start, shift(start, "month", 3), "season")

    return Cycle("year", within, "season")


def holiday(_: Scene, holiday: dict[str, int]) -> Cycle:
    def within(year: datetime) -> Span:
        if "day" in holiday:
            day = year.replace(month=holiday["month"], day=holiday["day"])
        elif "nth" in holiday:
            day = _nth_weekday(
                unit_at(year.replace(month=holiday["month"]), "month"), holiday["weekday"], holiday["nth"]
            )
        else:
            from dateutil.easter import easter

            day = datetime.combine(easter(year.year), year.time())
        return unit_at(day + holiday.get("plus", 0) * ONE_DAY, "day")

    return Cycle("year", within, "holiday")


def quarter(_: Scene, quarter: int) -> Cycle:
    return Cycle("year", lambda year: unit_at(year.replace(month=3 * quarter - 2), "quarter"), "term")


def half(_: Scene, half: int) -> Cycle:
    return Cycle("year", lambda year: unit_at(year.replace(month=6 * half - 5), "half"), "code")


def week_number(_: Scene, number: int) -> Cycle:
    return Cycle("year", lambda year: unit_at(datetime.fromisocalendar(year.year, number, 1), "week"), "term")


def numeric(scene: Scene, text: str) -> Date | None:
    """The month comes first, unless it cannot or the parts are set off by dots."""
    parts = re.split("[/.-]", text)
    a, b, *rest = map(int, parts)
    if len(parts[0]) == 4:
        return day_at(a, b, rest[0]) if rest else unit_at(datetime(a, b, 1), "month")
    if len(parts[1]) == 4:
        return unit_at(datetime(b, a, 1), "month") if 1900 <= b < 2200 else None
    if a > 12 or ("." in text and b <= 12):
        a, b = b, a
    if not rest:
        return replace(month_day(scene, a, b), bare="fraction") if a <= 12 and b <= 31 else None
    if len(parts[2]) != 4 and (len(parts[2]) != 2 or ("." in text and len(text) < 8)):
        return None
    return day_at(_full_year(scene, rest[0]), a, b)


def stepped(scene: Scene, step: int, cycle: Date) -> Span | None:
    if isinstance(cycle, Span) or cycle.bare == "ordinal":
        return None
    if step < 0:
        return cycle.ended(scene.now)
    if cycle.every == "week" and (step or not scene.tense):
        return cycle.within(shift(unit_at(scene.now, "week").start, "week", step))
    if step:
        return cycle.ahead(scene.now)
    if scene.tense:
        return cycle.begun(scene.now) if scene.tense == "past" else cycle.unfinished(scene.now)
    begun = cycle.begun(scene.now)
    return begun if begun.end > scene.now else cycle.within(unit_at(scene.now, cycle.every).start)


def cycles_ago(scene: Scene, count: float, cycle: Date) -> Span | None:
    if isinstance(cycle, Span) or count < 1:
        return None
    return cycle.nearest(shift(cycle.ended(scene.now).start, cycle.every, 1 - int(count)))


def cycles_ahead(scene: Scene, count: float, cycle: Date) -> Span | None:
    if isinstance(cycle, Span) or count < 1:
        return None
    return cycle.nearest(shift(cycle.ahead(scene.now).start, cycle.every, int(count) - 1))


def latest(scene: Scene, cycle: Date) -> Span | None:
    return cycles_ago(scene, 1, cycle)


def before_last(scene: Scene, cycle: Date) -> Span | None:
    return cycles_ago(scene, 2, cycle)


def coming(scene: Scene, cycle: Date) -> Span | None:
    return cycles_ahead(scene, 1, cycle)


def after_next(scene: Scene, cycle: Date) -> Span | None:
    return cycles_ahead(scene, 2, cycle)


def cycle_after(scene: Scene, cycle: Date, date: Date) -> Span | None:
    return cycle.ahead(scene.settle(date).start) if isinstance(cycle, Cycle) else None


def cycle_before(scene: Scene, cycle: Date, date: Date) -> Span | None:
    return cycle.ended(scene.settle(date).start) if isinstance(cycle, Cycle) else None


# Dates of the calendar


def year(_: Scene, year: int) -> Span:
    return replace(unit_at(datetime(year, 1, 1), "year"), bare="year")


def month_of_year(_: Scene, month: int, year: int) -> Span:
    return unit_at(datetime(year, month, 1), "month")


def month_short_year(scene: Scene, month: int, year: int) -> Span | None:
    return month_of_year(scene, month, _full_year(scene, year)) if 31 < year < 100 else None


def day_month_year(scene: Scene, day: int, month: int, year: int) -> Span:
    return day_at(_full_year(scene, year), month, day)


def decade(scene: Scene, text: str) -> Span:
    number = int(text.strip("'’sS"))
    span = unit_at(datetime(_full_year(scene, number), 1, 1), "decade")
    return span if number >= 100 else replace(span, bare="decade")


def century(_: Scene, ordinal: int) -> Span:
    return unit_at(datetime(ordinal * 100 - 100, 1, 1), "century")


def stamp(scene: Scene, text: str) -> Span:
    try:
        period = period_of(text)
    except KgmemError as error:
        raise ValueError(text) from error
    offset = scene.offset if re.search("[Zz+-]", text[11:]) else 0
    start, end = (clamped_datetime(edge, offset).replace(tzinfo=None) for edge in (period.start, period.end))
    return Span(start, end, period.precision)


def placed(_: Scene, cycle: Date, frame: Span) -> Span | None:
    return cycle.within(frame.start) if isinstance(cycle, Cycle) and cycle.every == frame.precision else None


def on_weekday(scene: Scene, weekday: int, date: Date) -> Date | None:
    """A weekday picks among the occurrences of a date, and yields where none has it."""
    if isinstance(date, Span) or date.every == "year":
        day = _day_of(scene, date)
        if isinstance(date, Cycle) and day.weekday() != weekday:
            days = (date.begun(scene.now), date.unfinished(scene.now))
            day = next((other.start for other in days if other.start.weekday() == weekday), day)
        return unit_at(day, "day")

    def within(month: datetime) -> Span:
        span = date.within(month)
        if span.start.weekday() != weekday:
            raise ValueError("another weekday")
        return span

    return Cycle("month", within) if date.every == "month" else None


def weekday_number(scene: Scene, weekday: int, day: int) -> Date | None:
    date = day_of_month(scene, day)
    found = date and on_weekday(scene, weekday, date)
    return found and replace(found, bare="weekday and number")


# Dates counted from now, or from another date


def present(scene: Scene) -> Span:
    return unit_at(scene.now, "day")


def near_day(scene: Scene, near_day: int) -> Span:
    return unit_at(scene.now + near_day * ONE_DAY, "day")


def recent_day(scene: Scene) -> Span:
    return Span(scene.today - 7 * ONE_DAY, scene.today, "week")


def unit_from_now(scene: Scene, unit: str, step: int = 0) -> Span | None:
    """Seldom is "last minute" or "last day" a date."""
    if unit in ("second", "minute", "day") and (step or unit != "day"):
        return None
    return unit_at(shift(scene.now, unit, step), unit)


def unit_after_next(scene: Scene, unit: str) -> Span | None:
    return unit_from_now(scene, unit, 2)


def unit_before_last(scene: Scene, unit: str) -> Span | None:
    return unit_from_now(scene, unit, -2)


def coming_unit(scene: Scene, unit: str) -> Span | None:
    return unit_from_now(scene, unit, 1)


def _counted(scene: Scene, length: Length, sign: int) -> Span:
    """A count back is as vague as its unit. People count weeks ahead to the day."""
    to_the_day = scene.exact or (sign > 0 and length.unit in ("week", "fortnight"))
    unit = {"fortnight": "week", "decade": "year", "century": "year"}.get(length.unit, length.unit)
    if unit == "hour" and (scene.exact or length.seconds % _HOUR):
        unit = "minute"
    return unit_at(length.added_to(scene.now, sign), "day" if to_the_day and unit not in _CLOCK_UNITS else unit)


def ago(scene: Scene, length: Length) -> Span:
    return _counted(scene, length, -1)


def ahead(scene: Scene, length: Length) -> Span | None:
    """In the past tense, "in two days" tells how long something took."""
    return None if scene.tense == "past" else _counted(scene, length, 1)


def _moved(span: Span, length: Length | None, unit: str, sign: int) -> Span:
    if length is None:
        edge = span.start if sign < 0 else span.end - timedelta(seconds=1)
        return unit_at(shift(edge, unit, sign), unit)
    if span.end - span.start > ONE_DAY:
        return Span(length.added_to(span.start, sign), length.added_to(span.end, sign), span.precision)
    return unit_at(length.added_to(span.start, sign), length.unit if length.unit in _CLOCK_UNITS else "day")


def after(scene: Scene, date: Date, length: Length | None = None, unit: str = "") -> Span | None:
    return None if date.bare == "ordinal" else _moved(scene.settle(date), length, unit, 1)


def before(scene: Scene, date: Date, length: Length | None = None, unit: str = "") -> Span | None:
    return None if date.bare == "ordinal" else _moved(scene.settle(date), length, unit, -1)


def afterwards(scene: Scene, length: Length | None = None, unit: str = "") -> Span | None:
    """In a story of the past, it counts from a date that the story has named, never from now."""
    if scene.previous is None and scene.tense == "past":
        return None
    return replace(_moved(scene.previous or present(scene), length, unit, 1), bare="sequel")


def beforehand(scene: Scene, length: Length | None = None, unit: str = "") -> Span:
    return replace(_moved(scene.previous or present(scene), length, unit, -1), bare="sequel")


def same_unit(scene: Scene, unit: str) -> Span | None:
    named = scene.previous
    span = named and unit_at(named.start, unit)
    return span if named and span and named.end <= span.end else None


# Parts of a period


def _days(span: Span, first: float, last: float) -> Span:
    """The whole days, or whole months of a year or more, between two shares of a span."""
    days = (span.end - span.start).days
    if days >= 365:
        months = round(days / 365.25 * MONTHS["year"])
        start, end = (shift(span.start, "month", round(months * share)) for share in (first, last))
    else:
        start, end = (span.start + round(days * share) * ONE_DAY for share in (first, last))
    return Span(start, end, f"part of {span.precision}") if days > 2 else replace(span, bare="")


def third(_: Scene, third: int, date: Date) -> Date | None:
    if date.bare in ("ordinal", "fraction"):
        return None
    if isinstance(date, Cycle):
        return Cycle(date.every, lambda frame: _days(date.within(frame), third / 3, (third + 1) / 3))
    return _days(date, third / 3, (third + 1) / 3)


def nth_half(scene: Scene, ordinal: int, date: Date) -> Span | None:
    return _days(scene.settle(date), (ordinal - 1) / 2, ordinal / 2) if ordinal <= 2 else None


def earlier_in(scene: Scene, date: Date) -> Span:
    span = scene.settle(date)
    return Span(span.start, min(span.end, present(scene).end), span.precision) if span.start <= scene.now else span


def later_in(scene: Scene, date: Date) -> Span:
    span = scene.settle(date)
    return Span(max(span.start, scene.today), span.end, span.precision) if span.end > scene.now else span


def nth_unit(scene: Scene, ordinal: int, unit: str, date: Date) -> Span | None:
    span = scene.settle(date)
    start = shift(span.start, unit, ordinal - 1)
    end = shift(start, unit, 1)
    inside = ordinal > 0 and start < span.end and end - start < span.end - span.start
    return Span(start, min(end, span.end), unit) if inside else None


def last_unit(scene: Scene, unit: str, date: Date) -> Span | None:
    span = scene.settle(date)
    start = shift(span.end, unit, -1)
    return Span(start, span.end, unit) if start > span.start else None


def _nth_weekday(span: Span, weekday: int, nth: int) -> datetime:
    day = weekday_from(span.start + (nth - 1) * 7 * ONE_DAY if nth > 0 else span.end - 7 * ONE_DAY, weekday)
    if not span.start <= day < span.end:
        raise ValueError("not that many weeks")
    return day


def nth_weekday(scene: Scene, date: Date, weekday: int, ordinal: int = -1) -> Span:
    return unit_at(_nth_weekday(scene.settle(date), weekday, ordinal), "day")


def nth_weekend(scene: Scene, date: Date, ordinal: int = -1) -> Span:
    return weekend_from(_nth_weekday(scene.settle(date), 5, ordinal))


def week_of(scene: Scene, date: Date) -> Span:
    return unit_at(_day_of(scene, date), "week")


def weekend_of(scene: Scene, date: Date) -> Span:
    """The nearest weekend, with the Friday or Monday that makes it a long one."""
    day = _day_of(scene, date)
    span = weekend_from(weekday_from(day - 3 * ONE_DAY, 5))
    if day.weekday() not in (0, 4):
        return span
    return Span(min(span.start, day), max(span.end, day + ONE_DAY), "weekend")


# Ranges


def last_stretch(scene: Scene, length: Length) -> Span:
    unit = length.unit if length.unit in _CLOCK_UNITS else "day"
    now = unit_at(scene.now, unit)
    return Span(length.added_to(now.start, -1), now.end, unit, is_range=True)


def next_stretch(scene: Scene, length: Length) -> Span:
    unit = length.unit if length.unit in _CLOCK_UNITS else "day"
    now = unit_at(scene.now, unit)
    return Span(now.start, length.added_to(now.end), unit, is_range=True)


def trailing(scene: Scene, unit: str) -> Span | None:
    return None if unit in ("second", "minute", "day") else last_stretch(scene, Length.of(1, unit))


def lasting(scene: Scene, length: Length, date: Date) -> Span:
    span = scene.settle(date)
    return Span(span.start, length.added_to(span.start), span.precision, is_range=True)


def between(scene: Scene, first: Date, last: Date) -> Span | None:
    """An end that lacks its year takes it from the other."""
    if isinstance(first, Cycle):
        start = first.begun(last.start) if isinstance(last, Span) else scene.settle(first)
    else:
        start = first
    end = last.unfinished(start.start) if isinstance(last, Cycle) else last
    if end.end <= start.end:
        return None
    finer = min(start, end, key=lambda span: span.end - span.start)
    bare = first.bare if first.bare == last.bare and first.bare in ("year", "ordinal", "fraction", "clock") else ""
    return Span(start.start, end.end, finer.precision, bare, True, (start, end))


def days_from(scene: Scene, first: Date, day: int, frame: Span | None = None) -> Span | None:
    start = placed(scene, first, frame) if frame else scene.settle(first)
    if start is None or first.bare not in ("", "month and day"):
        return None
    return between(scene, replace(start, bare=""), unit_at(_day_of(scene, start).replace(day=day), "day"))


def days_to(scene: Scene, day: int, last: Date) -> Span | None:
    if last.bare not in ("", "month and day"):
        return None
    end = _day_of(scene, last)
    return between(scene, unit_at(end.replace(day=day), "day"), unit_at(end, "day"))


def hours(
    scene: Scene, last: TimeOfDay, first: TimeOfDay | None = None, number: int = 0, date: Date | None = None
) -> Span | None:
    first = first or clock(scene, number=number)
    if first is None:
        return None
    bare = "" if date else last.bare or "time"
    last = _waking(last)
    if first.loose and first.start + _NOON < last.start:
        first = first.later(_NOON)
    if last.start <= first.start:
        last = last.later(_NOON if last.loose else 2 * _NOON)
    day = _day_of(scene, date) if date else scene.today
    start, end = first.on(day), last.on(day)
    return Span(start.start, end.start, start.precision, bare, True, (start, end)) if start.start < end.start else None
