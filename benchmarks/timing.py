"""How the benchmarks time hugrun and its peers. docs/performance.md describes the method."""

import gc
import math
import os
import statistics
import time
from collections.abc import Callable
from functools import partial

IS_REHEARSAL = bool(os.environ.get("REHEARSE"))

# Does some work, and returns the seconds that it took, or the seconds for each of its shots.
type Timer = Callable[[], float]
# Runs the given number of shots.
type Sampler = Callable[[int], object]


def size(real: int, rehearsal: int) -> int:
    return rehearsal if IS_REHEARSAL else real


def timed(work: Callable[[], object]) -> float:
    """Python's garbage collector is off meanwhile, so that no peer pays for the benchmark's own objects."""
    gc.disable()
    try:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start
    finally:
        gc.enable()


def rounds_of[T](*runs: Callable[[], T]) -> list[list[T]]:
    """Makes the runs take turns, and returns the results of each.

    There are five rounds, or three if any run takes over five seconds. Short rounds go on for two seconds.
    """
    results: list[list[T]] = [[] for _ in runs]
    start, longest = time.perf_counter(), 0.0
    while True:
        for run, found in zip(runs, results, strict=True):
            before = time.perf_counter()
            found.append(run())
            longest = max(longest, time.perf_counter() - before)
        if IS_REHEARSAL or (len(results[0]) >= (3 if longest > 5 else 5) and time.perf_counter() - start > 2):
            return results


def medians(*timers: Timer) -> list[float]:
    return [statistics.median(times) for times in rounds_of(*timers)]


def seconds_a_run(*works: Callable[[], object]) -> list[float]:
    return medians(*(partial(timed, work) for work in works))


def seconds_a_shot(*samplers: Sampler) -> list[float]:
    """The samplers take turns, each on enough shots to last a second. Shorter runs are not counted."""
    least = 0.005 if IS_REHEARSAL else 1.0

    def timer(sampler: Sampler) -> Timer:
        shots = 16

        def long_run() -> float:
            nonlocal shots
            while True:
                count, took = shots, timed(partial(sampler, shots))
                shots = math.ceil(count * min(30, 1.3 * least / took))
                if took >= least:
                    return took / count

        return long_run

    return medians(*map(timer, samplers))
