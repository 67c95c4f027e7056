"""The counts of one task."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

from hugrun import _checks

MASK_PREFIX = "obs_mistake_mask="
"""Starts sinter's key for a combination of wrong observables. An E or a _ follows for each observable."""


@dataclass(frozen=True)
class Stats:
    """The counts of one task, as `collect` returns them."""

    metadata: Any
    """The task's metadata."""
    decoder: str
    """The type of the decoder, or "configured" if the program brought its own, or "none"."""
    strong_id: str
    """A hash of everything that the rate depends on. It identifies the task in a file."""
    shots: int = 0
    """The number of shots, including those that were discarded."""
    failures: int = 0
    """How many shots failed."""
    discards: int = 0
    """How many shots were discarded."""
    seconds: float = 0
    """How long the shots took to run."""
    custom_counts: Counter[str] = field(default_factory=Counter, hash=False)
    """The failures by which observables were wrong, under sinter's keys.

    For example, "obs_mistake_mask=E_E" counts the shots in which just observables 0 and 2 were wrong.
    """

    @property
    def rate(self) -> float:
        """The fraction of shots that failed, among those that were not discarded."""
        return self.failures / (self.shots - self.discards) if self.shots > self.discards else math.nan

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Returns the ends of the Wilson confidence interval for the rate."""
        if not 0 < _checks.real("confidence", confidence) < 1:
            raise ValueError(f"confidence must be between 0 and 1, not {confidence}")
        kept = self.shots - self.discards
        if not kept:
            return 0, 1
        z = NormalDist().inv_cdf((1 + confidence) / 2)
        middle = self.failures + z * z / 2
        half = z * math.sqrt(self.failures * (1 - self.rate) + z * z / 4)
        low, high = (middle - half) / (kept + z * z), (middle + half) / (kept + z * z)
        return low if self.failures else 0, high if self.failures < kept else 1

    @property
    def observable_failures(self) -> list[int]:
        """For each observable, the number of shots in which it was wrong. It is empty if no shot failed.

        Raises `ValueError` if some failures were counted without saying which observables were wrong.
        """
        masks = {
            key.removeprefix(MASK_PREFIX): count
            for key, count in self.custom_counts.items()
            if key.startswith(MASK_PREFIX) and "E" in key
        }
        if (known := sum(masks.values())) != self.failures:
            raise ValueError(
                f"the task {self.metadata} has {self.failures:,} failures, but its custom_counts say which "
                f"observables were wrong in {known:,}"
            )
        counts = [0] * max(map(len, masks), default=0)
        for mask, count in masks.items():
            for index, mark in enumerate(mask):
                counts[index] += count * (mark == "E")
        return counts

    def observable(self, index: int, /) -> Stats:
        """Returns the counts in which a shot fails only if this observable is wrong."""
        counts = self.observable_failures
        index = _checks.whole("the observable's index", index, most=len(counts) - 1 if counts else 2**64 - 1)
        return replace(self, failures=counts[index] if counts else 0, custom_counts=Counter())

    def __str__(self) -> str:
        low, high = self.interval()
        discards = f", {self.discards:,} discarded" if self.discards else ""
        counts = f"{self.failures:,} failures in {self.shots:,} shots{discards}"
        return f"{json.dumps(self.metadata)}: {self.rate:.3g} ({low:.3g} to {high:.3g}), {counts}"


def total(parts: Sequence[Stats]) -> Stats:
    """Adds up counts of one task, under the first one's metadata and decoder."""
    custom_counts: Counter[str] = Counter()
    for part in parts:
        custom_counts.update(part.custom_counts)
    return replace(
        parts[0],
        shots=sum(part.shots for part in parts),
        failures=sum(part.failures for part in parts),
        discards=sum(part.discards for part in parts),
        seconds=sum(part.seconds for part in parts),
        custom_counts=custom_counts,
    )
