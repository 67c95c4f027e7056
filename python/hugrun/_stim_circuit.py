"""Reading a Stim circuit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hugrun import _checks
from hugrun._source import StrPath

if TYPE_CHECKING:
    import stim

_MOST_TARGETS = 2_000_000


def circuit_of(circuit: stim.Circuit | StrPath) -> stim.Circuit:
    """One that is small enough to unroll."""
    import stim

    if not isinstance(circuit, stim.Circuit):
        path = Path(_checks.path("a circuit that is no stim.Circuit", circuit))
        try:
            circuit = stim.Circuit(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    if (size := _size(circuit)) > _MOST_TARGETS:
        raise ValueError(f"unrolled, the circuit has {size:,} targets, and the limit is {_MOST_TARGETS:,}")
    return circuit


def _size(circuit: stim.Circuit) -> int:
    return sum(
        item.repeat_count * max(_size(item.body_copy()), 1)
        if item.name == "REPEAT"
        else max(len(item.targets_copy()), 1)
        for item in circuit
    )


def instructions_of(circuit: stim.Circuit) -> Iterator[stim.CircuitInstruction]:
    for item in circuit:
        if item.name != "REPEAT":
            yield item
            continue
        body = list(instructions_of(item.body_copy()))
        for _ in range(item.repeat_count):
            yield from body


def position(target: stim.GateTarget, measured: int) -> int:
    """Of the measurement that a `rec[-k]` stands for."""
    if measured + target.value < 0:
        raise ValueError(f"the circuit reads rec[{target.value}] after only {measured} measurements")
    return int(measured + target.value)


def annotations_of(circuit: stim.Circuit) -> tuple[list[list[int]], list[list[int]]]:
    """The measurements whose parity each detector is, and each observable."""
    detectors: list[set[int]] = []
    observables: list[set[int]] = [set() for _ in range(circuit.num_observables)]
    measured = 0
    for instruction in instructions_of(circuit):
        measured += instruction.num_measurements
        if instruction.name == "DETECTOR":
            detectors.append(parity := set())
        elif instruction.name == "OBSERVABLE_INCLUDE":
            parity = observables[int(instruction.gate_args_copy()[0])]
        else:
            continue
        for target in instruction.targets_copy():
            if target.is_measurement_record_target:
                parity ^= {position(target, measured)}
    return [sorted(row) for row in detectors], [sorted(row) for row in observables]


def with_detectors(circuit: stim.Circuit, indices: Sequence[int]) -> stim.Circuit:
    import stim

    kept = {_checks.whole("a detector", index, most=circuit.num_detectors - 1) for index in indices}
    narrowed = stim.Circuit()
    index = -1
    for instruction in instructions_of(circuit):
        if instruction.name != "DETECTOR" or (index := index + 1) in kept:
            narrowed.append(instruction)
    return narrowed
