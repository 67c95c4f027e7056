"""Estimating the rare failure rates of a sweep's tasks."""

import dataclasses
import functools
import json
import math
import os
import secrets
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from hugrun import _checks, _options, _progress
from hugrun._cluster import Client, Cluster, require_unshared
from hugrun._errors import having
from hugrun._estimate import Estimate, Method, NotConverged, Request, json_of, members_of
from hugrun._qec.identity import Identifier
from hugrun._qec.task import Prepared, Task, prepare_all
from hugrun._source import StrPath


@dataclasses.dataclass(frozen=True)
class TaskEstimate(Estimate):
    """The estimate of one task. `plot` draws these as it does `Stats`."""

    metadata: Any
    """The task's metadata."""
    decoder: str
    """The type of the decoder, or "configured" if the program brought its own, or "none"."""
    strong_id: str
    """A hash of everything that the rate depends on. It identifies the task in a file."""

    def __str__(self) -> str:
        return f"{json.dumps(self.metadata)}: {super().__str__()}"


def read_estimates(path: StrPath, /) -> list[TaskEstimate]:
    """Returns the estimates in a file that `estimate` wrote, in the order in which they were first made."""
    data = Path(_checks.path("path", path)).read_bytes()
    try:
        return [TaskEstimate(**members_of(fields)) for fields in json.loads(data.strip() or b"[]")]
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{os.fspath(path)} is not a JSON list of estimates: {error}") from None


def _stored_in(path: str | None) -> dict[str, TaskEstimate]:
    return {each.strong_id: each for each in read_estimates(path)} if path and os.path.exists(path) else {}


def _store(path: str, estimates: Iterable[TaskEstimate]) -> None:
    """Replaces the file in one step, so that a sweep which is killed leaves it whole."""
    lines = ",\n".join(map(json_of, estimates))
    target = os.path.realpath(path)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target)) as folder:
        (new := Path(folder, "estimates.json")).write_text(f"[\n{lines}\n]\n")
        new.replace(target)


def _precision(estimate: Estimate) -> tuple[bool, float]:
    """Returns a key by which the better of two estimates is the smaller."""
    error = math.inf if estimate.relative_error is None else estimate.relative_error
    return not estimate.converged, error if estimate.converged else estimate.high - estimate.low


def _estimate_in(future: Future[tuple[Estimate, float]]) -> Estimate:
    return future.result()[0]


def _run_on_cluster(
    work: list[tuple[Prepared, Request]],
    cluster: Cluster,
    keep: Callable[[Prepared, Callable[[], Estimate]], None],
    line: _progress.Line | None,
) -> None:
    running: dict[Future[tuple[Estimate, float]], Prepared] = {}
    try:
        for task, request in work:
            require_unshared(task.subject.compiled)
            running[cluster.deliver(task.parcel(), request)(range(0))] = task
        while running:
            cluster.wait(running)
            for future in [each for each in running if each.done()]:
                keep(running.pop(future), functools.partial(_estimate_in, future))
            if line:
                line.write(f"hugrun: {len(work) - len(running)} of {len(work)} tasks")
    finally:
        for future in running:
            future.cancel()


def estimate(
    tasks: Iterable[Task],
    /,
    *,
    relative_error: float = 0.1,
    method: Method = "auto",
    max_shots: int | None = None,
    timeout: float | None = None,
    allow_unconverged: bool = False,
    file: StrPath | None = None,
    seed: int | None = None,
    threads: int | None = None,
    client: Client = None,
    progress: bool | None = None,
) -> list[TaskEstimate]:
    """Estimates each task's failure rate as `hugrun.estimate` does, and returns the estimates in order.

    If some have not converged, it raises `NotConverged` once all have been tried. Any exception has the
    estimates so far as `estimates`.

    Args:
        tasks: The tasks to run.
        relative_error: The standard error to reach, as a fraction of each rate.
        method: How to sample, as for `hugrun.estimate`.
        max_shots: Gives up on a task after this many shots.
        timeout: Gives up on a task after this many seconds.
        allow_unconverged: Whether to return the estimates even if some have not converged.
        file: A JSON file to which each estimate is saved as soon as it is made. A task that the file already
            has, to this relative error or better, is not run again.
        seed: The same seed gives the same estimates, wherever they are made. By default a new one is drawn.
        threads: How many threads run shots. The default is one for each processor or, on a cluster, one for
            each task.
        client: A Dask client. Each of its workers then takes one task at a time.
        progress: Whether to report progress on standard error. By default it does in terminals and notebooks.
    """
    limits = _options.checked("estimate()", {"timeout": timeout, "threads": threads}, _options.OF_RUN)
    common = Request([], [], relative_error, method, max_shots, {})
    seed = secrets.randbits(63) if seed is None else _checks.whole("seed", seed)
    cluster = None if client is None else Cluster(client)
    line = _progress.Line() if (_progress.is_watched() if progress is None else progress) else None
    path = None if file is None else _checks.path("file", file)
    stored = _stored_in(path)
    if path:
        # A file that cannot be written should be noticed before the work is done.
        _store(path, stored.values())

    identifier = Identifier(path)
    prepared: list[Prepared] = []
    found = {
        strong_id: each for strong_id, each in stored.items() if _precision(each) <= (False, relative_error)
    }

    def request_of(task: Prepared) -> Request:
        keywords = {
            **task.subject.keywords,
            "seed": task.seed(seed),
            "threads": 1 if cluster else None,
            **limits,
        }
        return dataclasses.replace(common, tags=task.observables, discards=task.discards, keywords=keywords)

    def keep(task: Prepared, make: Callable[[], Estimate]) -> None:
        label = task.nothing
        try:
            made = make()
        except Exception as error:
            error.add_note(f"in the task {label.metadata}")
            raise
        new = TaskEstimate(
            **vars(made), metadata=label.metadata, decoder=label.decoder, strong_id=label.strong_id
        )
        found[new.strong_id] = new
        if path:
            # Another sweep may have added to the file meanwhile.
            latest = _stored_in(path)
            latest[new.strong_id] = min(new, latest.get(new.strong_id, new), key=_precision)
            _store(path, latest.values())

    def in_order() -> list[TaskEstimate]:
        return [found[task.identity.strong_id] for task in prepared if task.identity.strong_id in found]

    try:
        prepared = prepare_all(tasks, identifier, line)
        work = [(task, request_of(task)) for task in prepared if task.identity.strong_id not in found]
        if cluster:
            _run_on_cluster(work, cluster, keep, line)
        else:
            if line:
                line.clear()
            for number, (task, request) in enumerate(work, 1):
                label = f"task {number} of {len(work)}, " if line else None
                keep(task, functools.partial(request.run, task.load(), label=label))
    except BaseException as error:
        having(error, estimates=in_order())
        raise
    finally:
        identifier.note_states_after_sweep()
        if line:
            line.clear()

    estimates = in_order()
    if (failed := [each for each in estimates if not each.converged]) and not allow_unconverged:
        reasons = "".join(f"\n  {each}, since {each.reason}" for each in failed)
        message = f"{len(failed)} of {len(estimates)} estimates have not converged:{reasons}"
        raise having(NotConverged(message), estimate=failed[0], estimates=estimates)
    return estimates
