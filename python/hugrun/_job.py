"""Waiting for a run, with an eye on the clock and on Ctrl-C."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from hugrun import _core, _raised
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
    cause: BaseException | None
    """What a Python op or module raised, if that ended the run."""


class Waitable(Protocol):
    """Work that goes on in another thread."""

    @property
    def delivered(self) -> int: ...
    def wait(self, seconds: float, /) -> bool: ...
    def stop(self) -> None: ...


def wait_for(job: Waitable, timeout: float, progress: Progress | None) -> bool:
    """Returns whether Ctrl-C stopped the run."""
    start = time.monotonic()
    interrupted = False
    try:
        while not job.wait(min(_GLANCE, max(timeout, 0))) and (seconds := time.monotonic() - start) < timeout:
            # A panic stops the run too, and another shot may be stuck.
            _core.interrupt_calls(_raised.Stopped)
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
        _core.interrupt_calls(_raised.Stopped)
    return interrupted


def execute(
    program: _core.Program,
    options: _core.RunOptions,
    *,
    tags: Sequence[str] | None = None,
    timeout: float = math.inf,
    progress: Progress | None = None,
) -> Outcome:
    if program.is_serial:
        options.threads = 1
    with _raised.listening() as raised:
        job = _core.Job(program, options, tags)
        interrupted = wait_for(job, timeout, progress)

    failure: Error | MemoryError | None = None
    try:
        job.raise_failure()
    except (Error, MemoryError) as error:
        failure = error
    summary = job.summary()
    for note in summary.notes:
        logging.getLogger("hugrun").warning("hugrun: %s", note)
    cut_short = job.delivered < options.shots
    shots = job.take_shots()
    panic = shots.panic()
    return Outcome(
        shots,
        summary,
        failure,
        interrupted,
        cut_short and not (interrupted or failure or panic),
        _raised.cause_of(panic[1] if panic else str(failure or ""), raised),
    )
