"""Cutting a run into ranges of shots, whose answers are taken in order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")

SECONDS_EACH = 1.0
"""How long a range should take: much longer than sending it, but not so long that the user waits."""

_FIRST_SIZE = 8
_FASTEST_GROWTH = 32


class Ranges(Generic[T]):
    """An answer comes with the seconds that it took, from which later ranges get their size."""

    def __init__(self, first: int, end: int, largest: int) -> None:
        self.next = first
        self._end = end
        self._largest = largest
        self._size = min(_FIRST_SIZE, largest)
        self._started: deque[tuple[range, Future[tuple[T, float]]]] = deque()

    @property
    def has_more(self) -> bool:
        return self.next < self._end

    @property
    def waiting(self) -> int:
        """How many ranges were started and not yet taken."""
        return len(self._started)

    def running(self) -> list[Future[tuple[T, float]]]:
        return [future for _, future in self._started if not future.done()]

    def start(self, submit: Callable[[range], Future[tuple[T, float]]], most: int | None = None) -> None:
        shots = range(self.next, min(self._end, self.next + min(self._size, most or self._size)))
        self._started.append((shots, submit(shots)))
        self.next = shots.stop

    def take(self) -> Iterator[tuple[range, T, float]]:
        """The finished ranges that no unfinished one comes before. Raises what their work raised."""
        while self._started and self._started[0][1].done():
            shots, future = self._started.popleft()
            answer, seconds = future.result()
            count = shots.stop - shots.start
            fitting = max(1, int(count * min(_FASTEST_GROWTH, SECONDS_EACH / max(seconds, 1e-9))))
            # A short range that was quick says nothing against a longer one.
            self._size = min(self._largest, fitting if seconds > SECONDS_EACH else max(fitting, self._size))
            yield shots, answer, seconds

    def abandon(self) -> None:
        self._end = self.next
        while self._started:
            self._started.pop()[1].cancel()
