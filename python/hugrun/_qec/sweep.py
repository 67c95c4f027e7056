"""Running tasks until each has enough failures or shots.

A task's ranges of shots are counted in order, and its last one only up to the failure that was wanted. So the
counts depend on nothing but the seed, and the number of shots in a file says where to go on.
"""

import contextlib
import hashlib
import io
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import TypeAlias

from hugrun import _checks, _decoder_report, _progress
from hugrun._cluster import Client, Cluster, require_unshared
from hugrun._errors import Error, Interrupted, having
from hugrun._load import compile_envelope
from hugrun._program import Program
from hugrun._qec.counting import Count, Tally
from hugrun._qec.table import Ledger, Stats, summed
from hugrun._qec.task import Prepared, Task, prepare
from hugrun._ranges import Ranges
from hugrun._source import Envelope, StrPath, envelope_of

Start: TypeAlias = Callable[[range], Future[tuple[Tally, float]]]

_LARGEST = 2**22
_NO_LIMIT = 2**62


def _here(prepared: Prepared, count: Count) -> Start:
    recipe = prepared.subject.recipe
    program = Program(compile_envelope(recipe.envelope, **recipe.keywords), recipe)

    def start(shots: range) -> Future[tuple[Tally, float]]:
        done: Future[tuple[Tally, float]] = Future()
        began = time.monotonic()
        done.set_result((count(program, shots, None), time.monotonic() - began))
        return done

    return start


class _Point:
    def __init__(
        self, stats: Stats, most_shots: int, most_failures: int, connect: Callable[[], Start]
    ) -> None:
        self.stats = stats
        self.decoders: list[_decoder_report.DecoderCounts] = []
        self._most_shots = most_shots
        self._most_failures = most_failures
        self._connect = connect
        self._start: Start | None = None
        self.ranges: Ranges[Tally] = Ranges(stats.shots, most_shots if self.share < 1 else 0, _LARGEST)

    @property
    def share(self) -> float:
        """Of its work that is done."""
        return min(1, max(self.stats.shots / self._most_shots, self.stats.failures / self._most_failures))

    @property
    def _wanted(self) -> int:
        """How many more shots to start, by the rate so far."""
        needed = 1.1 * self._most_failures * (self.stats.shots + 8) / (self.stats.failures + 1)
        return max(int(needed) - self.ranges.next, 0 if self.ranges.waiting else 64)

    def start(self) -> bool:
        """Returns whether there was a range to start."""
        if not (self.ranges.has_more and self._wanted):
            return False
        self._start = self._start or self._connect()
        self.ranges.start(self._start, self._wanted)
        return True

    def take(self, ledger: Ledger | None) -> None:
        for _, tally, seconds in self.ranges.take():
            lacking = self._most_failures - self.stats.failures
            failed = tally.failed[:lacking]
            shots = int(failed[-1]) + 1 if len(failed) == lacking else tally.finished
            discards = int(tally.discarded.searchsorted(shots))
            part = replace(self.stats, shots=shots, failures=len(failed), discards=discards, seconds=seconds)
            if ledger and shots:
                ledger.append(part)
            self.stats = summed(self.stats, part)
            self.decoders = _decoder_report.total([*self.decoders, *tally.decoders])
            if self.share == 1:
                self.ranges.abandon()
                self._start = None
            if tally.ending and (self.share < 1 or isinstance(tally.ending, Interrupted)):
                tally.ending.add_note(f"in the task {self.stats.metadata}")
                raise tally.ending


def _run(
    points: Sequence[_Point], cluster: Cluster | None, ledger: Ledger | None, line: _progress.Line | None
) -> None:
    began, before = time.monotonic(), sum(point.share for point in points)
    while busy := [point for point in points if point.ranges.has_more or point.ranges.waiting]:
        room = 2 * cluster.threads - sum(len(point.ranges.running()) for point in busy) if cluster else 1
        # Those that have had the least time go first, so a sweep that is cut short has something of each.
        for _ in range(room):
            any(point.start() for point in sorted(busy, key=lambda it: it.stats.seconds + it.ranges.waiting))
        if cluster:
            cluster.wait([future for point in busy for future in point.ranges.running()])
        for point in busy:
            point.take(ledger)
        if line and (seconds := time.monotonic() - began) >= _progress.PATIENCE:
            done = sum(point.share == 1 for point in points)
            share = (sum(point.share for point in points) - before) / (len(points) - before)
            shots = sum(point.stats.shots for point in points)
            line.write(
                f"hugrun: {done} of {len(points)} tasks, {shots:,} shots {_progress.times(seconds, share)}"
            )


def _prepare_all(tasks: Iterable[Task], line: _progress.Line | None) -> list[Prepared]:
    envelopes: dict[int, Envelope] = {}
    prepared: dict[str, Prepared] = {}
    listed = _checks.several("tasks", tasks)
    for task in listed:
        if not isinstance(task, Task):
            raise TypeError(f"expected a Task, not {task!r}")
        if line:
            line.write(f"hugrun: preparing task {len(prepared) + 1} of {len(listed)}")
        if id(task.program) not in envelopes:
            envelopes[id(task.program)] = envelope_of(task.program)
        try:
            ready = prepare(task, envelopes[id(task.program)])
        except (Error, TypeError, ValueError) as error:
            error.add_note(f"in the task {task.metadata}")
            raise
        if prepared.setdefault(ready.nothing.strong_id, ready) is not ready:
            raise ValueError(f"the task {task.metadata} is given twice")
    return list(prepared.values())


def collect(
    tasks: Iterable[Task],
    /,
    *,
    max_shots: int | None = None,
    max_failures: int | None = None,
    csv: StrPath | None = None,
    seed: int | None = None,
    threads: int | None = None,
    client: Client = None,
    progress: bool | None = None,
) -> list[Stats]:
    """Runs each task until it reaches either limit, and gives their counts in order.

    If that ends early, the exception has the counts so far as `stats`.

    Args:
        tasks: What to run.
        max_shots: For each task, discards included.
        max_failures: For each task.
        csv: A file in sinter's format, which is appended to about every second. What it has already counts.
        seed: Makes the counts reproducible, however the work is divided or resumed. By default one is drawn.
        threads: By default, one per processor, or on a cluster one for each range of shots.
        client: A Dask client, whose workers then run the shots.
        progress: Whether to report on standard error. By default, in terminals and notebooks.
    """
    if max_shots is None and max_failures is None:
        raise ValueError("give max_shots, max_failures or both")
    most_shots, most_failures = (
        _NO_LIMIT if limit is None else _checks.whole(name, limit, 1, _NO_LIMIT)
        for name, limit in (("max_shots", max_shots), ("max_failures", max_failures))
    )
    seed = secrets.randbits(63) if seed is None else _checks.whole("seed", seed)
    cluster = None if client is None else Cluster(client)
    line = _progress.Line() if (_progress.is_watched() if progress is None else progress) else None

    def point_of(ready: Prepared, ledger: Ledger | None) -> _Point:
        strong_id = ready.nothing.strong_id
        own_seed = int.from_bytes(hashlib.sha256(f"{seed} {strong_id}".encode()).digest()[:8])
        keywords = {
            **ready.subject.keywords,
            "seed": own_seed,
            "threads": 1 if cluster and threads is None else threads,
        }
        count = Count(keywords, ready.observables, ready.discards)
        stats = summed(ready.nothing, (ledger.totals if ledger else {}).get(strong_id, ready.nothing))
        if cluster:
            require_unshared(ready.subject.compiled)
        return _Point(
            stats,
            most_shots,
            most_failures,
            lambda: cluster.deliver(ready.parcel, count) if cluster else _here(ready, count),
        )

    points: list[_Point] = []
    with contextlib.ExitStack() as stack:
        try:
            ledger = None
            if csv is not None:
                ledger = Ledger(stack.enter_context(io.FileIO(_checks.path("csv", csv), "a+")), str(csv))
            points = [point_of(ready, ledger) for ready in _prepare_all(tasks, line)]
            _run(points, cluster, ledger, line)
        except BaseException as error:
            having(error, stats=[point.stats for point in points])
            raise
        finally:
            if line:
                line.clear()
            for point in points:
                point.ranges.abandon()
                _decoder_report.warn(point.decoders, f"in the task {point.stats.metadata}, ")
    return [point.stats for point in points]
