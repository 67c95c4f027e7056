"""The coordinates and tags of detectors."""

from __future__ import annotations

import math
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, TypeAlias

from hugrun import _checks
from hugrun._stim_circuit import instructions_of

if TYPE_CHECKING:
    import stim

Coordinates: TypeAlias = Iterable[Iterable[float]]
"""A list of coordinates for each detector."""


def _in_parentheses(index: int, point: Iterable[float]) -> str:
    numbers = _checks.several(f"coordinates[{index}]", point)
    if not all(isinstance(number, Real) and math.isfinite(number) for number in numbers):
        raise ValueError(f"coordinates[{index}] must be finite numbers, not {point!r}")
    return f"({', '.join(repr(float(number)) for number in numbers)})" if numbers else ""


def detector_labels(count: int, coordinates: Coordinates | None, source: stim.Circuit | None) -> list[str]:
    """Returns what follows the word DETECTOR in Stim's text, such as `[tag](1, 2)`, for each detector.

    `source` is the circuit that has these detectors, if the program was made from one.
    """
    import stim

    tags = [""] * count
    if source is not None:
        found = (each.tag for each in instructions_of(source) if each.name == "DETECTOR")
        # Stim escapes the tag.
        tags = [str(stim.CircuitInstruction("DETECTOR", tag=tag)).removeprefix("DETECTOR") for tag in found]
    if coordinates is None:
        points = [()] * count if source is None else list(source.get_detector_coordinates().values())
    elif len(points := _checks.several("coordinates", coordinates)) != count:
        raise ValueError(f"the program has {count} detectors, but there are coordinates for {len(points)}")
    return [tag + _in_parentheses(index, points[index]) for index, tag in enumerate(tags)]
