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
    """How much of one resource a shot uses, over the shots that were counted."""

    mean: float
    """The mean. It is NaN for Pauli gates that depend on outcomes which could not be simulated."""
    min: int
    """The least that any shot used."""
    max: int
    """The most that any shot used."""


@dataclass(frozen=True)
class ResourceCounts:
    """What a program's shots use, as `count` returns it. `str` gives the table that the command prints."""

    shots: int
    """How many shots were counted."""
    is_sampled: bool
    """Whether shots were simulated. They are not if every shot is sure to perform the same operations."""
    qubits: Usage
    """The most qubits that are allocated at once."""
    t_gates: Usage
    """T, Tdg and other rotations by odd multiples of pi/4, including those inside larger gates."""
    rotations: Usage
    """Rotations by angles that are not a multiple of pi/4."""
    two_qubit_gates: Usage
    """The platform's native two-qubit gates."""
    two_qubit_depth: Usage
    """The longest chain of native two-qubit gates in which each shares a qubit with the next."""
    measurements: Usage
    """Measurements, not counting resets and discards."""
    calls: Usage
    """Calls of GPU and WebAssembly modules, decoders and plugins."""
    ops: dict[str, Usage] = field(hash=False)
    """The uses of each quantum op, by its name."""
    native_gates: dict[str, Usage] = field(hash=False)
    """The uses of each native gate, by its name."""
    functions: dict[str, Usage] = field(hash=False)
    """The calls of each function, by its name."""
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
    """Counts the qubits, gates, measurements and calls that a program's shots use.

    It runs some shots, so the counts follow the branches that shots really take. A program that is too wide
    to simulate can still be counted, if nothing but Pauli gates depends on its measurements.

    Raises `Error` if the program cannot be counted, or if a shot panics. After a timeout or Ctrl-C, the
    exception's `counts` covers the shots that finished.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
        shots: How many shots to run and count.
    """
    program, keywords = loaded(count, program, options, _OF_COUNT, with_lines=True)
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
