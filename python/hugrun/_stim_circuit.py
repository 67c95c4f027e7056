"""Reading a Stim circuit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hugrun import _checks
from hugrun._source import StrPath
from hugrun._stim_dialect import as_stim

if TYPE_CHECKING:
    import stim

_MOST_TARGETS = 2_000_000
_MOST_QUBITS = 65_536
_MOST_NESTED_LOOPS = 100
_TAG_OR_COMMENT = re.compile(r"\[[^\]]*\]?|#.*")


def parsed(text: str) -> stim.Circuit:
    """Parses a circuit with Stim, which names no line for a mistake, and crashes on some."""
    import stim

    lines = text.split("\n")
    depth = 0
    for number, line in enumerate(lines, 1):
        for brace in re.findall("[{}]", _TAG_OR_COMMENT.sub("", line)) if "{" in line or "}" in line else ():
            depth += 1 if brace == "{" else -1
            if depth > _MOST_NESTED_LOOPS:
                raise ValueError(f"line {number}: loops are nested more than {_MOST_NESTED_LOOPS} deep")
    try:
        # Without a last line break, Stim reads an unclosed tag until the memory is full.
        return stim.Circuit(text + "\n")
    except ValueError:
        for number, line in enumerate(lines, 1):
            try:
                if not re.search("[{}]", _TAG_OR_COMMENT.sub("", line)):
                    stim.Circuit(line + "\n")
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from None
        raise


def circuit_of(circuit: stim.Circuit | StrPath, *, dialect: bool = False) -> stim.Circuit:
    """Reads a circuit that is small enough to unroll, and numbers its qubits without gaps.

    With `dialect`, a file may have the instructions of `_stim_dialect`.
    """
    import stim

    if not isinstance(circuit, stim.Circuit):
        path = Path(_checks.path("a circuit that is no stim.Circuit", circuit))
        try:
            text = path.read_text("utf-8-sig")
            circuit = parsed(as_stim(text) if dialect else text)
            if not len(circuit):
                raise ValueError("it has no instructions")
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    if (size := _size(circuit)) > _MOST_TARGETS:
        raise ValueError(f"unrolled, the circuit has {size:,} targets, and the limit is {_MOST_TARGETS:,}")
    if circuit.num_observables > _MOST_TARGETS:
        raise ValueError(
            f"the circuit has {circuit.num_observables:,} observables, and the limit is {_MOST_TARGETS:,}"
        )
    # Stim's simulators take memory for every index up to the highest, and its square.
    qubits = sorted(set(_qubits_of(circuit)))
    if len(qubits) > _MOST_QUBITS:
        raise ValueError(f"the circuit uses {len(qubits):,} qubits, and the limit is {_MOST_QUBITS:,}")
    if len(qubits) == circuit.num_qubits:
        return circuit
    return _renumbered(circuit, {qubit: number for number, qubit in enumerate(qubits)})


def _qubits_of(circuit: stim.Circuit) -> Iterator[int]:
    for item in circuit:
        if item.name == "REPEAT":
            yield from _qubits_of(item.body_copy())
        elif item.name != "MPAD":  # Its targets are bits.
            yield from (target.value for target in item.targets_copy() if target.qubit_value is not None)


def _renumbered(circuit: stim.Circuit, numbers: Mapping[int, int]) -> stim.Circuit:
    import stim

    def moved(target: stim.GateTarget) -> stim.GateTarget:
        if target.qubit_value is None:
            return target
        return stim.target_pauli(numbers[target.value], target.pauli_type, target.is_inverted_result_target)

    result = stim.Circuit()
    for item in circuit:
        if item.name == "REPEAT":
            body = _renumbered(item.body_copy(), numbers)
            item = stim.CircuitRepeatBlock(item.repeat_count, body, tag=item.tag)
        elif item.name != "MPAD":
            targets = [moved(target) for target in item.targets_copy()]
            item = stim.CircuitInstruction(item.name, targets, item.gate_args_copy(), tag=item.tag)
        result.append(item)
    return result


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


def text_of(circuit: stim.Circuit) -> str:
    """Writes a circuit with every digit of its arguments, where `str` keeps six."""
    lines = []
    for item in circuit:
        if item.name == "REPEAT":
            lines += [f"REPEAT {item.repeat_count} {{", text_of(item.body_copy()), "}"]
        elif args := item.gate_args_copy():
            # Only the arguments have the line's last parentheses, though a tag before them may have some.
            before, _, rest = str(item).rpartition("(")
            lines.append(f"{before}({', '.join(map(repr, args))}){rest.partition(')')[2]}")
        else:
            lines.append(str(item))
    return "\n".join(lines)


def position(target: stim.GateTarget, measured: int) -> int:
    """Of the measurement that a `rec[-k]` stands for."""
    if target.value == 0:
        raise ValueError("the circuit reads rec[-0], but the latest measurement is rec[-1]")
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
