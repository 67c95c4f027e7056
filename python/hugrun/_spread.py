"""One run, spread over a cluster."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hugrun import _core
from hugrun._cluster import Client, Cluster, require_unshared
from hugrun._errors import Error
from hugrun._job import Outcome, execute
from hugrun._parcel import pack
from hugrun._progress import Progress
from hugrun._ranges import Ranges
from hugrun._recipe import Recipe
from hugrun._run_options import run_options
from hugrun._shot_arguments import of_shots

if TYPE_CHECKING:
    from hugrun._program import Program

_AHEAD = 2
"""Ranges in flight for each thread, so that none waits for its next."""
_LARGEST = 2**20


@dataclass(frozen=True)
class _Part:
    shots: _core.Shots
    summary: bytes
    failure: Error | MemoryError | None
    cause: BaseException | None


@dataclass(frozen=True)
class _Run:
    keywords: Mapping[str, Any]

    def __call__(self, program: Program, shots: range, progress: Progress | None) -> _Part:
        first = self.keywords.get("shot_offset", 0)
        args = of_shots(self.keywords.get("args", {}), shots.start - first, shots.stop - first)
        ranged = {"shots": shots.stop - shots.start, "shot_offset": shots.start, "args": args}
        options = run_options(program._recipe, **{**self.keywords, **ranged})
        options.threads = options.threads or 1
        outcome = execute(program._compiled, options, tags=self.keywords.get("tags"), progress=progress)
        return _Part(outcome.shots, _core.save_summary(outcome.summary), outcome.failure, outcome.cause)


def spread(
    client: Client,
    recipe: Recipe,
    compiled: _core.Program,
    keywords: Mapping[str, Any],
    options: _core.RunOptions,
    timeout: float,
    progress: Progress | None,
) -> Outcome:
    """Does what `execute` does. `options` was made from the keywords, which must have a seed."""
    began = time.monotonic()
    cluster = Cluster(client)
    require_unshared(compiled)
    first, count = options.shot_offset, options.shots
    start = cluster.deliver(pack(recipe, compiled), _Run(keywords))
    ranges: Ranges[_Part] = Ranges(first, first + count, _LARGEST)
    shots, summaries = _core.Shots(), []
    failure: Error | MemoryError | None = None
    cause: BaseException | None = None
    interrupted = timed_out = False
    try:
        while ranges.has_more or ranges.waiting:
            if timed_out := (seconds := time.monotonic() - began) >= timeout:
                break
            if progress:
                progress.show(len(shots), seconds)
            in_flight = _AHEAD * cluster.threads
            while ranges.has_more and len(ranges.running()) < in_flight:
                ranges.start(start, most=-(-count // in_flight))
            cluster.wait(ranges.running())
            for _, part, _ in ranges.take():
                shots.append(part.shots)
                summaries.append(part.summary)
                if (failure := part.failure) or shots.panic():
                    cause = part.cause
                    ranges.abandon()
    except KeyboardInterrupt:
        interrupted = True
    except Error as error:
        failure = error
    except Exception as error:
        failure = Error(f"the cluster failed: {type(error).__name__}: {error}")
        cause = error
    finally:
        ranges.abandon()
        if progress:
            progress.clear()
    return Outcome(shots, _core.join_summaries(summaries), failure, interrupted, timed_out, cause)
