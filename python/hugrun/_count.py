"""Counting what a program's shots would cost on the machine."""

import json
import logging
import math
import secrets
from dataclasses import dataclass, field
from typing import Any

from hugrun import _checks, _core, _options
from hugrun._errors import Interrupted, Timeout, having
from hugrun._program import Program
from hugrun._source import Source
from hugrun._study import OF_STUDY, loaded, study

_OF_COUNT = {
    **{keyword: _options.ROWS[keyword] for keyword in ("seed", "shot_offset", "group_size")},
    **OF_STUDY,
}


@dataclass(frozen=True)
class Usage:
    """How much of one thing the shots used."""

    mean: float
    """It is NaN for Pauli gates that depend on outcomes which could not be simulated."""
    min: int
    max: int


@dataclass(frozen=True)
class ResourceCounts:
    """What a program's shots use. `str` gives the table that the command prints."""

    shots: int
    is_sampled: bool
    """If this is false, no shot was simulated, because every shot is sure to perform the same operations."""
    qubits: Usage
    """The most that are allocated at once."""
    t_gates: Usage
    """T, Tdg and other rotations by odd multiples of pi/4."""
    rotations: Usage
    """Rotations by angles that are no multiple of pi/4."""
    two_qubit_gates: Usage
    two_qubit_depth: Usage
    measurements: Usage
    calls: Usage
    """Calls of modules, decoders and registered code."""
    ops: dict[str, Usage] = field(hash=False)
    native_gates: dict[str, Usage] = field(hash=False)
    functions: dict[str, Usage] = field(hash=False)
    """The calls, by the function that is called."""
    _text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._text


def _counts_of(counted: _core.ResourceCounts) -> ResourceCounts:
    def convert(members: dict[str, Any]) -> Usage | dict[str, Any]:
        if not isinstance(members.get("max"), int):
            return members
        return Usage(math.nan if members["mean"] is None else members["mean"], members["min"], members["max"])

    return ResourceCounts(**json.loads(counted.json(), object_hook=convert), _text=counted.text())


@_options.takes(_OF_COUNT, _options.OF_LOAD)
def count(program: Source | Program, /, *, shots: int = 1000, **options: Any) -> ResourceCounts:
    """Counts the qubits, gates, measurements and calls of some shots, along the branches that they take.

    A program that is too wide to simulate is counted if only Pauli gates depend on its outcomes. Raises
    `Error` if more does, or if a shot panics. If the run is stopped, the exception's `counts` has those of
    the shots that finished.

    Args:
        program: A Guppy function, a package, the bytes of an envelope, a path, or what `load` returned.
        shots: How many shots are counted.
    """
    program, keywords = loaded("count()", program, options, _OF_COUNT, with_lines=True)
    keywords = {"seed": secrets.randbits(63), **keywords, "shots": _checks.whole("shots", shots, 1)}
    counted, is_interrupted = study(program, _core.count_resources, keywords)
    for note in counted.notes:
        logging.getLogger("hugrun").warning("hugrun: %s", note)
    counts = _counts_of(counted)
    tally = f"with {counts.shots:,} of {shots:,} shots counted"
    if is_interrupted:
        raise having(Interrupted(f"interrupted, {tally}"), counts=counts)
    if counts.shots < keywords["shots"]:
        raise having(Timeout(f"timed out at {keywords['timeout']:g} s, {tally}"), counts=counts)
    return counts
