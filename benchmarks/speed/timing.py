"""Timing calls, and running each measurement in a process of its own."""

import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

Figures = dict[str, Any]


def timed(call: Callable[[Any], object], arguments: Iterable[Any], warm: int = 3) -> dict[str, float]:
    """The median and the 99th percentile in milliseconds, after a few calls that are not counted."""
    times = []
    for argument in arguments:
        start = time.perf_counter()
        call(argument)
        times.append((time.perf_counter() - start) * 1000)
    times = sorted(times[warm:])
    return {"median": statistics.median(times), "p99": times[int(0.99 * (len(times) - 1) + 0.5)]}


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
