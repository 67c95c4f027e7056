"""Waiting for a run, with an eye on the clock and on Ctrl-C."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from hugrun import _core
from hugrun._errors import Error
from hugrun._progress import Progress

_GLANCE = 0.05
"""Python handles signals only between waits, so each is at most this many seconds."""


@dataclass(frozen=True)
class Outcome:
    shots: _core.Shots
    summary: _core.Summary
    failure: Error | MemoryError | None
    """Other than a panic, which `shots` has."""
    interrupted: bool
    timed_out: bool


def execute(
    program: _core.Program,
    options: _core.RunOptions,
    *,
    tags: Sequence[str] | None = None,
    timeout: float = math.inf,
    progress: Progress | None = None,
) -> Outcome:
    start = time.monotonic()
    job = _core.Job(program, options, tags)
    interrupted = False
    try:
        while not job.wait(min(_GLANCE, max(timeout, 0))) and (seconds := time.monotonic() - start) < timeout:
            if progress:
                progress.show(job.delivered, seconds)
    except KeyboardInterrupt:
        interrupted = True
    finally:
        job.stop()
        if progress:
            progress.clear()
    # A second Ctrl-C gets out of this, as a GPU function that never returns requires.
    while not job.wait(_GLANCE):
        pass

    failure: Error | MemoryError | None = None
    try:
        job.raise_failure()
    except (Error, MemoryError) as error:
        failure = error
    cut_short = job.delivered < options.shots
    shots = job.take_shots()
    return Outcome(
        shots,
        job.summary(),
        failure,
        interrupted,
        cut_short and not (interrupted or failure or shots.panic()),
    )
