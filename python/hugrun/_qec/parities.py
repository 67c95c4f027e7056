"""Sums of a circuit's measurements, modulo 2."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


def ones_of(mask: int) -> list[int]:
    ones = []
    while mask:
        ones.append(top := mask.bit_length() - 1)
        mask ^= 1 << top
    return ones[::-1]


@dataclass(frozen=True)
class Parity:
    measurements: int = 0
    """A bit for each."""
    is_inverted: bool = False

    @staticmethod
    def of(measurements: Iterable[int], is_inverted: bool) -> Parity:
        return Parity(sum(1 << measurement for measurement in measurements), is_inverted)

    def __xor__(self, other: Parity) -> Parity:
        return Parity(self.measurements ^ other.measurements, self.is_inverted != other.is_inverted)

    def value(self, outcomes: int) -> bool:
        return bool((self.measurements & outcomes).bit_count() & 1) != self.is_inverted


class Span:
    """The sums of some parities, up to inversion."""

    def __init__(self, parities: Sequence[Parity]) -> None:
        self._by_top: dict[int, tuple[int, int]] = {}
        for index, parity in enumerate(parities):
            rest, terms = self._reduce(parity.measurements)
            if rest:
                self._by_top[rest.bit_length()] = rest, terms | 1 << index

    def _reduce(self, rest: int) -> tuple[int, int]:
        terms = 0
        while known := self._by_top.get(rest.bit_length()):
            rest, terms = rest ^ known[0], terms ^ known[1]
        return rest, terms

    def terms_of(self, parity: Parity) -> list[int] | None:
        """The indices of those whose sum it is, if there are such."""
        rest, terms = self._reduce(parity.measurements)
        return None if rest else ones_of(terms)
