"""Sums of a circuit's measurements, modulo 2."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


def _odd_ones(rows: Iterable[Iterable[int]]) -> tuple[int, ...]:
    """Returns the numbers that are in an odd number of the rows, in rising order."""
    odd: set[int] = set()
    for row in rows:
        odd.symmetric_difference_update(row)
    return tuple(sorted(odd))


@dataclass(frozen=True, slots=True)
class Parity:
    measurements: tuple[int, ...] = ()
    """The measurements' indices, in ascending order."""
    is_inverted: bool = False

    @staticmethod
    def of(measurements: Iterable[int], is_inverted: bool = False) -> Parity:
        return Parity(tuple(measurements), is_inverted)

    @staticmethod
    def sum(parities: Sequence[Parity]) -> Parity:
        if len(parities) == 1:
            return parities[0]
        inversions = sum(parity.is_inverted for parity in parities)
        return Parity(_odd_ones(parity.measurements for parity in parities), inversions % 2 == 1)

    def value(self, outcomes: Sequence[bool]) -> bool:
        return (sum(outcomes[index] for index in self.measurements) + self.is_inverted) % 2 == 1


class Span:
    """The sums of some parities, up to inversion."""

    def __init__(self, parities: Iterable[Parity] = ()) -> None:
        # By its last measurement, each parity of an echelon basis: its measurements, the index of the given
        # parity that it started as, and the basis parities that were added to that.
        self._by_last: dict[int, tuple[tuple[int, ...], int, tuple[int, ...]]] = {}
        self._count = 0
        for parity in parities:
            self.add(parity)

    def _reduce(self, parity: Parity) -> tuple[set[int], list[int]]:
        """Returns what is left of the parity, and the keys of the basis parities that were added to it."""
        rest, added = set(parity.measurements), []
        waiting = [-measurement for measurement in reversed(parity.measurements)]
        while waiting:
            last = -heapq.heappop(waiting)
            if last not in rest:
                continue
            if last not in self._by_last:
                break
            added.append(last)
            rest.symmetric_difference_update(measurements := self._by_last[last][0])
            for measurement in measurements[:-1]:
                heapq.heappush(waiting, -measurement)
        return rest, added

    def add(self, parity: Parity) -> bool:
        """Returns whether the parity is new: no sum of the earlier ones."""
        rest, added = self._reduce(parity)
        if rest:
            measurements = tuple(sorted(rest)) if added else parity.measurements
            self._by_last[measurements[-1]] = measurements, self._count, tuple(added)
        self._count += 1
        return bool(rest)

    def terms_of(self, parity: Parity) -> list[int] | None:
        """Returns the indices of the parities whose sum this is, or None if it is no such sum."""
        rest, added = self._reduce(parity)
        if rest:
            return None
        # A basis parity was made from earlier ones only, so the latest is always ready to be expanded.
        terms, odd = [], set(added)
        waiting = sorted((-self._by_last[last][1], last) for last in added)
        while waiting:
            _, last = heapq.heappop(waiting)
            if last in odd:
                _, index, earlier = self._by_last[last]
                terms.append(index)
                odd.symmetric_difference_update([last, *earlier])
                for each in earlier:
                    heapq.heappush(waiting, (-self._by_last[each][1], each))
        return terms[::-1]
