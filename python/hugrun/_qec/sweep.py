"""Running tasks until each has enough failures or shots.

A task's ranges of shots are counted in order, and its last one only up to the failure that was wanted. So the
counts depend on nothing but the seed, and the number of shots in a file says where to go on.
"""

import contextlib
import io
import itertools
import logging
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import TypeAlias

from hugrun import _checks, _decoder_report, _progress
from hugrun._cluster import Client, Cluster, require_unshared
from hugrun._errors import Interrupted, having
from hugrun._qec.counting import Count, Tally
from hugrun._qec.identity import Identifier
from hugrun._qec.stats import MASK_PREFIX, Stats, total
from hugrun._qec.table import Ledger
from hugrun._qec.task import Prepared, Task, prepare_all
from hugrun._ranges import Ranges
from hugrun._source import StrPath

Start: TypeAlias = Callable[[range], Future[tuple[Tally, float]]]

_LARGEST = 2**22
_NO_LIMIT = 2**62
_MOST_CUSTOM_COUNTS_BYTES = 120_000
"""Sinter reads files with Python's csv module, which refuses a field of over 131,072 bytes."""


def _here(prepared: Prepared, count: Count) -> Start:
    program = prepared.load()

    def start(shots: range) -> Future[tuple[Tally, float]]:
        done: Future[tuple[Tally, float]] = Future()
        began = time.monotonic()
        done.set_result((count(program, shots, None), time.monotonic() - began))
        return done

    return start


def _parts_of(tally: Tally, most_failures: int, seconds: float, task: Stats) -> list[Stats]:
    """Returns the counts of a range up to the last failure that is wanted, with a part for each line."""
    failed = tally.failed[:most_failures]
    shots = int(failed[-1]) + 1 if len(failed) == most_failures else tally.finished
    if not shots:
        return []
    entry_bytes = len(f'"{MASK_PREFIX}{max(tally.masks, key=len, default="")}":{len(failed)},')
    most_masks = max(1, _MOST_CUSTOM_COUNTS_BYTES // entry_bytes)
    # A range with too many distinct masks for one line is cut just before some of its failures.
    cuts = [0, *(failed[most_masks::most_masks].tolist() if len(tally.masks) > most_masks else ()), shots]
    parts = []
    for cut in itertools.pairwise(cuts):
        failures, discards = (
            slice(*places.searchsorted(cut).tolist()) for places in (failed, tally.discarded)
        )
        parts.append(
            replace(
                task,
                shots=cut[1] - cut[0],
                failures=failures.stop - failures.start,
                discards=discards.stop - discards.start,
                seconds=seconds * (cut[1] - cut[0]) / shots,
                custom_counts=tally.custom_counts(failures),
            )
        )
    return parts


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
        """The fraction of the task's work that is done."""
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
            parts = _parts_of(tally, self._most_failures - self.stats.failures, seconds, self.stats)
            if ledger:
                for part in parts:
                    ledger.append(part)
            self.stats = total([self.stats, *parts])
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
        if line and (seconds := time.monotonic() - began) >= _progress.SECONDS_BEFORE_PROGRESS:
            done = sum(point.share == 1 for point in points)
            share = (sum(point.share for point in points) - before) / (len(points) - before)
            shots = sum(point.stats.shots for point in points)
            line.write(
                f"hugrun: {done} of {len(points)} tasks, {shots:,} shots {_progress.times(seconds, share)}"
            )


def _warn_of_fresh_starts(tasks: Sequence[Prepared], ledger: Ledger) -> None:
    """Tells the user of each task that does not go on from lines that look like its own."""
    warn = logging.getLogger("hugrun").warning
    in_use = {task.identity.strong_id for task in tasks}
    unused = [stats for stats in ledger.totals.values() if stats.strong_id not in in_use]
    for task in tasks:
        metadata, strong_id = task.nothing.metadata, task.identity.strong_id
        alike = [it for it in unused if (it.metadata, it.decoder) == (metadata, task.nothing.decoder)]
        if task.identity.unreadable:
            warn(
                f"hugrun: the task {metadata} starts afresh each time, since the state of its "
                f"{task.identity.unreadable[0]} cannot be read; give the Task a code_version to resume it"
            )
        elif alike and strong_id not in ledger.totals:
            warn(
                f"hugrun: the task {metadata} starts afresh. {ledger.path} has {alike[-1].shots:,} shots "
                "with its metadata, but from before a change to it, or from hugrun 0.1. They are kept and "
                f"not counted; if they are of this very task, replace {alike[-1].strong_id} with {strong_id}"
            )


def collect(
    tasks: Iterable[Task],
    /,
    *,
    max_shots: int | None = None,
    max_failures: int | None = None,
    csv: StrPath | None = None,
    seed: int | None = None,
    count_observable_error_combos: bool = True,
    threads: int | None = None,
    client: Client = None,
    progress: bool | None = None,
) -> list[Stats]:
    """Runs each task until it reaches `max_shots` or `max_failures`, and returns their counts in order.

    If the sweep ends early, the exception has the counts so far as `stats`.

    Args:
        tasks: The tasks to run.
        max_shots: Stops a task after this many shots, including those that are discarded.
        max_failures: Stops a task after this many failures.
        csv: A file in sinter's format, to which counts are appended about every second. The counts that it
            already has are included, so a sweep that was stopped carries on where it left off.
        seed: The same seed gives the same counts, however the work is divided or resumed. By default a new
            one is drawn.
        count_observable_error_combos: Whether `Stats.custom_counts` records which observables were wrong.
        threads: How many threads run shots. The default is one for each processor or, on a cluster, one for
            each range of shots.
        client: A Dask client. Its workers then run the shots.
        progress: Whether to report progress on standard error. By default it does in terminals and notebooks.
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
        keywords = {
            **ready.subject.keywords,
            "seed": ready.seed(seed),
            "threads": 1 if cluster and threads is None else threads,
        }
        count = Count(keywords, ready.observables, ready.discards, count_observable_error_combos)
        stats = total([ready.nothing, (ledger.totals if ledger else {}).get(strong_id, ready.nothing)])
        if cluster:
            require_unshared(ready.subject.compiled)
        return _Point(
            stats,
            most_shots,
            most_failures,
            lambda: cluster.deliver(ready.parcel(), count) if cluster else _here(ready, count),
        )

    path = None if csv is None else _checks.path("csv", csv)
    identifier = Identifier(path)
    points: list[_Point] = []
    with contextlib.ExitStack() as stack:
        try:
            ledger = Ledger(stack.enter_context(io.FileIO(path, "a+")), str(csv)) if path else None
            prepared = prepare_all(tasks, identifier, line)
            if ledger:
                if line:
                    line.clear()
                _warn_of_fresh_starts(prepared, ledger)
            points = [point_of(ready, ledger) for ready in prepared]
            stack.callback(identifier.note_states_after_sweep)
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
