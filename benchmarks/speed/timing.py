"""Timing calls, and running each measurement in a process of its own."""

import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

TURN = 25

Call = Callable[[Any], object]
Figures = dict[str, Any]


def timed(call: Call, arguments: Iterable[Any], warm: int = 3) -> dict[str, float]:
    """The median and the 99th percentile in milliseconds, after a few calls that are not counted."""
    return in_turns({"": call}, list(arguments), warm)[""]


def in_turns(calls: Mapping[str, Call], arguments: Sequence[Any], warm: int = 3) -> Figures:
    """As `timed`, with the calls taking turns, so that a slow spell of the machine falls on all of them."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for first in range(0, len(arguments), TURN):
        for name, call in calls.items():
            times[name] += (seconds(partial(call, argument)) * 1000 for argument in arguments[first : first + TURN])
    counted = {name: sorted(each[warm:]) for name, each in times.items()}
    return {
        name: {"median": statistics.median(each), "p99": each[round(0.99 * (len(each) - 1))]}
        for name, each in counted.items()
    }


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def apart(measure: Callable[..., Figures], *arguments: object) -> Figures:
    """Measure in a new process, and add its peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, measure, arguments).result()


def _with_peak(measure: Callable[..., Figures], arguments: tuple[object, ...]) -> Figures:
    figures = measure(*arguments)
    return {"peak": peak(), **figures}


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
