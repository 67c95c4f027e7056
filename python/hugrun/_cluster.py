"""Doing work with a program on the workers of a Dask cluster."""

from __future__ import annotations

import functools
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from concurrent import futures
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVar, cast

from hugrun import _core
from hugrun._errors import Error
from hugrun._parcel import Parcel
from hugrun._progress import Progress

if TYPE_CHECKING:
    from hugrun._program import Program

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

Client: TypeAlias = Any
"""A `dask.distributed.Client`."""

_GLANCE = 0.05
_MOST_PROGRAMS_KEPT = 64


class Work(Protocol[T_co]):
    def __call__(self, program: Program, shots: range, progress: Progress | None) -> T_co: ...


class _Cancellation(Progress):
    """Dask cannot stop a task that has started, so the task looks whether it is still wanted."""

    def __init__(self, worker: Any) -> None:
        super().__init__(0)
        self._task = worker.state.tasks.get(worker.get_current_task())

    def show(self, finished: int, seconds: float) -> None:
        if self._task is not None and self._task.state == "cancelled":
            raise futures.CancelledError


class _Delivery(Generic[T]):
    """What is sent once to each worker."""

    def __init__(self, parcel: Parcel, work: Work[T]) -> None:
        self.parcel = parcel
        self.work = work
        self.name = uuid.uuid4().hex
        self.version = _core.version

    def __call__(self) -> _Delivery[T]:
        return self


_loading = threading.Lock()


@functools.lru_cache(_MOST_PROGRAMS_KEPT)
def _shelf(name: str) -> dict[str, Any]:
    """What this process has made of a delivery."""
    return {}


def _on_worker(delivery: _Delivery[T], first: int, end: int) -> tuple[T, float]:
    from distributed import get_worker

    from hugrun._load import compile_envelope
    from hugrun._program import Program

    worker = get_worker()
    if delivery.version != _core.version:
        raise Error(f"the worker {worker.address} has hugrun {_core.version}, not {delivery.version}")
    with _loading:
        shelf = _shelf(delivery.name)
        if "program" not in shelf:
            shelf["folder"] = tempfile.TemporaryDirectory(
                prefix="hugrun-", dir=worker.local_directory, ignore_cleanup_errors=True
            )
            recipe = delivery.parcel.unpack(Path(shelf["folder"].name))
            shelf["program"] = Program(compile_envelope(recipe.envelope, recipe.keywords), recipe)
    start = time.monotonic()
    answer = delivery.work(shelf["program"], range(first, end), _Cancellation(worker))
    return answer, time.monotonic() - start


def require_unshared(compiled: _core.Program) -> None:
    if compiled.is_serial:
        raise ValueError("an object that serves all shots as a module cannot go to a cluster; give its class")


class Cluster:
    def __init__(self, client: Client) -> None:
        if not hasattr(client, "get_executor") or client.asynchronous:
            raise TypeError(f"client must be a Dask client that is not asynchronous, not {client!r}")
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._threads = 1
        self._counted = -float("inf")

    @property
    def threads(self) -> int:
        """Workers may come and go."""
        if time.monotonic() - self._counted > 1:
            self._threads = max(1, sum(self._client.nthreads().values()))
            self._counted = time.monotonic()
        return self._threads

    def deliver(self, parcel: Parcel, work: Work[T]) -> Callable[[range], futures.Future[tuple[T, float]]]:
        """Gives a function that starts the work on a range. Its answer comes with the seconds it took."""
        # Data that is scattered is lost with its worker, but the scheduler can run a task again.
        delivery = _Delivery(parcel, work)
        delivered = self._client.submit(delivery, key=f"hugrun-program-{delivery.name}")

        def start(shots: range) -> futures.Future[tuple[T, float]]:
            key = f"hugrun-shots-{uuid.uuid4().hex}"
            started = self._executor.submit(_on_worker, delivered, shots.start, shots.stop, key=key)
            return cast("futures.Future[tuple[T, float]]", started)

        return start

    def wait(self, running: Iterable[futures.Future[Any]]) -> None:
        """Waits until one of the futures is done, or a moment has passed."""
        futures.wait(running, _GLANCE, futures.FIRST_COMPLETED)
        if self._client.status not in ("running", "connecting"):
            raise Error("the Dask client was closed")
