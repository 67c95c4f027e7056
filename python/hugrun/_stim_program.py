"""From a Stim circuit to a HUGR program."""

from __future__ import annotations

import functools
import itertools
import json
from collections.abc import Callable, Container, Iterable, Sequence
from typing import TYPE_CHECKING

from hugrun import _checks, _core
from hugrun._source import StrPath
from hugrun._stim_circuit import annotations_of, circuit_of, instructions_of, position, text_of
from hugrun._stim_dialect import Added, added_by
from hugrun._stim_observables import observables_with_terms, with_measured_observables

if TYPE_CHECKING:
    import stim

Paulis = Sequence[tuple[int, str]]
"""Qubits, each with one of the letters I, X, Y and Z."""

_GATES = {name: name for name in ("X", "Y", "Z", "H", "S", "CX", "CY", "CZ")} | {
    "S_DAG": "Sdg",
    "SQRT_X": "V",
    "SQRT_X_DAG": "Vdg",
}
_TO_Z = {"X": ("H", "H"), "Y": ("V", "Vdg")}
"""The gate that turns a Pauli into Z, and its inverse."""
_ANNOTATIONS = {"TICK", "QUBIT_COORDS", "SHIFT_COORDS", "DETECTOR", "OBSERVABLE_INCLUDE"}
_IGNORED = {*_ANNOTATIONS, "I", "II", "I_ERROR", "II_ERROR"}
_EXCLUSIVE = {"PAULI_CHANNEL_2", "ELSE_CORRELATED_ERROR", "HERALDED_ERASE", "HERALDED_PAULI_CHANNEL_1"}
"""The channels whose errors are drawn one after another, each only if none before it has happened."""
_ADDED_GATES: dict[str, list[tuple[str, list[int], float | None]]] = {
    "T": [("T", [0], None)],
    "T_DAG": [("Tdg", [0], None)],
    "CH": [("Ry", [1], 0.25), ("CX", [0, 1], None), ("Ry", [1], -0.25)],
    "CS": [("T", [0], None), ("CRz", [0, 1], 0.5)],
    "CS_DAG": [("Tdg", [0], None), ("CRz", [0, 1], -0.5)],
    "CCX": [("Toffoli", [0, 1, 2], None)],
    "CCZ": [("H", [2], None), ("Toffoli", [0, 1, 2], None), ("H", [2], None)],
}
"""The dialect's gates that take no angle. Each step has a gate, the positions of its qubits and any angle."""
_WORD = 64


@functools.cache
def _steps(name: str) -> list[tuple[str, list[int]]]:
    """A Clifford gate as gates of `tket.quantum`, each with the positions of its qubits."""
    import stim

    tableau = stim.gate_data(name).tableau
    if name in _GATES:
        return [(_GATES[name], list(range(len(tableau))))]
    return [
        (_GATES[step.name], [target.value for target in group])
        for step in tableau.to_circuit()
        if step.name not in _IGNORED
        for group in step.target_groups()
    ]


class _Qubits:
    """Acts on qubits by number. A bit is a wire."""

    def __init__(self, program: _core.StraightLine) -> None:
        self.program = program
        self.real = functools.cache(program.real)
        self.boolean = functools.cache(program.boolean)
        self._rotation = functools.cache(
            lambda angle: program.op("tket.rotation.from_halfturns_unchecked", [self.real(angle)])[0]
        )
        self._wires: dict[int, int] = {}

    def apply(self, op: str, qubits: Sequence[int], *operands: int) -> list[int]:
        for qubit in qubits:
            if qubit not in self._wires:
                (self._wires[qubit],) = self.program.op("tket.quantum.QAlloc", [])
        outputs = self.program.op(op, [*(self._wires[qubit] for qubit in qubits), *operands])
        self._wires.update(zip(qubits, outputs, strict=False))
        return outputs[len(qubits) :]

    def gate(self, name: str, *qubits: int, angle: float | None = None) -> list[int]:
        """The angle is in half-turns."""
        return self.apply(f"tket.quantum.{name}", qubits, *([] if angle is None else [self._rotation(angle)]))

    def channel(self, name: str, qubits: Sequence[int], *probabilities: float) -> None:
        self.apply(f"hugrun.noise.{name}", qubits, *map(self.real, probabilities))

    def logic(self, name: str, *bits: int) -> int:
        return self.program.op(f"logic.{name}", bits)[0]

    def parity(self, bits: Sequence[int]) -> int:
        return functools.reduce(functools.partial(self.logic, "Xor"), bits) if bits else self.boolean(False)

    def coin(self, probability: float) -> int:
        """A spare qubit is flipped and measured. It stands for no real one, so a run's noise spares it."""
        if probability in (0, 1):
            return self.boolean(bool(probability))
        if -1 not in self._wires:
            self.apply("hugrun.noise.measure_ideal", [-1])  # This undoes any fault in its allocation.
        self.channel("pauli_channel", [-1], probability, 0, 0)
        return self.apply("hugrun.noise.measure_ideal", [-1])[0]

    def flip(self, paulis: Paulis, condition: int) -> None:
        for qubit, letter in paulis:
            if letter != "I":
                bits = (condition if letter in part else self.boolean(False) for part in ("XY", "YZ"))
                self.apply("hugrun.noise.fault", [qubit], *bits)

    def on_product(self, paulis: Paulis, *names: str, angle: float | None = None) -> list[int]:
        """Turns a product into Z on its first qubit, applies gates, and turns it back."""
        (first, _), *others = paulis
        turns = [(_TO_Z[letter], qubit) for qubit, letter in paulis if letter != "Z"]
        for (gate, _), qubit in turns:
            self.gate(gate, qubit)
        for qubit, _ in others:
            self.gate("CX", qubit, first)
        bits = [bit for name in names for bit in self.gate(name, first, angle=angle)]
        for qubit, _ in others:
            self.gate("CX", qubit, first)
        for (_, gate), qubit in turns:
            self.gate(gate, qubit)
        return bits

    def free(self) -> None:
        for wire in self._wires.values():
            self.program.op("tket.quantum.QFree", [wire])


def _product(targets: Sequence[stim.GateTarget], letters: Iterable[str]) -> tuple[Paulis, complex]:
    """With each qubit once, and the phase."""
    import stim

    places = {qubit: place for place, qubit in enumerate(dict.fromkeys(target.value for target in targets))}
    product = stim.PauliString(len(places))
    for target, letter in zip(targets, letters, strict=False):
        product *= stim.PauliString(f"{'-' * target.is_inverted_result_target}{letter}{places[target.value]}")
    return [
        (qubit, "IXYZ"[product[place]]) for qubit, place in places.items() if product[place]
    ], product.sign


def _hermitian(name: str, targets: Sequence[stim.GateTarget], letters: Iterable[str]) -> tuple[Paulis, bool]:
    paulis, sign = _product(targets, letters)
    if sign.imag:
        raise ValueError(f"the circuit has an {name} of a product that is not Hermitian")
    return paulis, sign == -1


def _is_noise(name: str) -> bool:
    return "ERROR" in name or "DEPOLARIZE" in name or "PAULI_CHANNEL" in name or name == "HERALDED_ERASE"


def has_exclusive_errors(circuit: stim.Circuit) -> bool:
    return any(instruction.name in _EXCLUSIVE for instruction in instructions_of(circuit))


class _Translator:
    def __init__(self, qubits: _Qubits) -> None:
        self.qubits = qubits
        self.record: list[int] = []
        self._chained = qubits.boolean(False)
        """Whether an error of the present chain of `E` and `ELSE_CORRELATED_ERROR` has happened."""

    def add(self, instruction: stim.CircuitInstruction) -> None:
        import stim

        name, args = instruction.name, instruction.gate_args_copy()
        if added := added_by(instruction):
            for group in added.groups(instruction):
                self._added(added, group)
        elif name in _IGNORED:
            return
        elif name in ("E", "ELSE_CORRELATED_ERROR"):
            self._correlated(name == "E", args[0], instruction.targets_copy())
        else:
            data = stim.gate_data(name)
            add = self._noise if _is_noise(name) else self._unitary if data.is_unitary else self._collapse
            for group in instruction.target_groups():
                add(name, args, group)

    def _added(self, added: Added, targets: list[stim.GateTarget]) -> None:
        name, args, qubits = added.name, added.arguments, [target.value for target in targets]
        if name in _ADDED_GATES:
            for gate, places, angle in _ADDED_GATES[name]:
                self.qubits.gate(gate, *(qubits[place] for place in places), angle=angle)
        elif name in ("R_X", "R_Y", "R_Z"):
            self.qubits.gate(f"R{name[-1].lower()}", *qubits, angle=args[0])
        elif name == "U3":
            for gate, angle in ("Rz", args[2]), ("Ry", args[0]), ("Rz", args[1]):
                self.qubits.gate(gate, *qubits, angle=angle)
        elif name in ("R_XX", "R_YY", "R_ZZ"):
            self.qubits.on_product([(qubit, name[-1]) for qubit in qubits], "Rz", angle=args[0])
        elif name in ("TPP", "TPP_DAG", "R_PAULI"):
            paulis, is_negative = _hermitian(name, targets, (target.pauli_type for target in targets))
            if paulis and args:
                self.qubits.on_product(paulis, "Rz", angle=-args[0] if is_negative else args[0])
            elif paulis:
                self.qubits.on_product(paulis, "T" if is_negative == (name == "TPP_DAG") else "Tdg")
        elif name == "READOUT_NOISE":
            self._misread(position(targets[0], len(self.record)), args[0], args[-1])
        else:
            self._one_of(qubits, [0, *(args if name == "PAULI_CHANNEL_3" else [args[0] / 63] * 63)])

    def _misread(self, index: int, of_zero: float, of_one: float) -> None:
        """Flips a recorded bit, with a probability that depends on its value."""
        logic, bit = self.qubits.logic, self.record[index]
        rises = logic("And", logic("Not", bit), self.qubits.coin(of_zero))
        self.record[index] = logic("Or", rises, logic("And", bit, logic("Not", self.qubits.coin(of_one))))

    def _unitary(self, name: str, args: list[float], targets: list[stim.GateTarget]) -> None:
        if name in ("SPP", "SPP_DAG"):
            paulis, is_negative = _hermitian(name, targets, (target.pauli_type for target in targets))
            if paulis:
                self.qubits.on_product(paulis, "S" if is_negative == (name == "SPP_DAG") else "Sdg")
        elif all(target.is_qubit_target for target in targets):
            for gate, places in _steps(name):
                self.qubits.gate(gate, *(targets[place].value for place in places))
        else:
            self._feedback(name, targets)

    def _feedback(self, name: str, targets: list[stim.GateTarget]) -> None:
        """A bit controls a Pauli. As in Stim's samplers, sweep bits are 0."""
        sides = sorted(zip(targets, name.rjust(3, "Z")[::2], strict=True), key=lambda s: s[0].is_qubit_target)
        (control, basis), (other, letter) = sides
        if basis != "Z" or not (other.is_qubit_target or letter == "Z"):
            raise ValueError(f"the circuit has a {name} that would change a recorded bit")
        if other.is_qubit_target and control.is_measurement_record_target:
            self.qubits.flip([(other.value, letter)], self.record[position(control, len(self.record))])

    def _collapse(self, name: str, args: list[float], targets: list[stim.GateTarget]) -> None:
        letters = name.lstrip("MR") or "Z"
        if name == "MPAD":
            paulis: Paulis = []
            is_negative = targets[0].value == 1
        elif name == "MPP":
            paulis, is_negative = _hermitian(name, targets, (target.pauli_type for target in targets))
        else:
            paulis = [(target.value, letter) for target, letter in zip(targets, letters, strict=True)]
            is_negative = sum(target.is_inverted_result_target for target in targets) % 2 == 1
        gates = [gate for mark, gate in (("M", "Measure"), ("R", "Reset")) if mark in name]
        bits = self.qubits.on_product(paulis, *gates) if paulis else []
        if "Measure" in gates:
            errors = [self.qubits.coin(probability) for probability in args if probability]
            bit = self.qubits.parity(bits + errors)
            self.record.append(self.qubits.logic("Not", bit) if is_negative else bit)

    def _noise(self, name: str, args: list[float], targets: list[stim.GateTarget]) -> None:
        qubits = [target.value for target in targets]
        if name.endswith("_ERROR"):
            self.qubits.channel("pauli_channel", qubits, *(args[0] * (name[0] == letter) for letter in "XYZ"))
        elif name == "PAULI_CHANNEL_1":
            self.qubits.channel("pauli_channel", qubits, *args)
        elif name.startswith("DEPOLARIZE"):
            self.qubits.channel(name.lower(), qubits, *args)
        elif name == "PAULI_CHANNEL_2":
            self._one_of(qubits, [0, *args])
        else:
            self.record.append(self._one_of(qubits, [args[0] / 4] * 4 if name == "HERALDED_ERASE" else args))

    def _one_of(self, qubits: list[int], probabilities: list[float]) -> int:
        """Applies at most one Pauli, from the identity on, and gives whether it did."""
        happened, rest = self.qubits.boolean(False), 1.0
        choices = itertools.product("IXYZ", repeat=len(qubits))
        for letters, probability in zip(choices, probabilities, strict=True):
            if probability:
                paulis = list(zip(qubits, letters, strict=True))
                happened = self._unless(happened, probability / rest if probability < rest else 1, paulis)
                rest -= probability
        return happened

    def _correlated(self, starts: bool, probability: float, targets: list[stim.GateTarget]) -> None:
        paulis = [(target.value, target.pauli_type) for target in targets if not target.is_combiner]
        earlier = self.qubits.boolean(False) if starts else self._chained
        self._chained = self._unless(earlier, probability, paulis)

    def _unless(self, earlier: int, probability: float, paulis: Paulis) -> int:
        """Gives whether this error or an earlier one happened."""
        happens = self.qubits.logic("And", self.qubits.coin(probability), self.qubits.logic("Not", earlier))
        self.qubits.flip(paulis, happens)
        return self.qubits.logic("Or", earlier, happens)


class _Parities:
    """Follows the detectors and observables, and ends a shot in which a post-selected detector fires."""

    def __init__(
        self,
        translator: _Translator,
        reference: Callable[[], Sequence[bool]],
        observables: int,
        postselected: Container[int],
    ) -> None:
        self._qubits, self._record = translator.qubits, translator.record
        self._reference, self._postselected = reference, postselected
        # A term is a measurement's index and its wire, which READOUT_NOISE may later replace in the record.
        self.detectors: list[set[tuple[int, int]]] = []
        self.observables: list[set[tuple[int, int]]] = [set() for _ in range(observables)]
        self._untested: list[int] = []
        self.flip = functools.cache(self._flip)

    def _flip(self, index: int, bit: int) -> int:
        """Returns whether a measurement differs from the reference."""
        return self._qubits.logic("Not", bit) if self._reference()[index] else bit

    def value(self, terms: set[tuple[int, int]]) -> int:
        return self._qubits.parity([self.flip(*term) for term in sorted(terms)])

    def add(self, instruction: stim.CircuitInstruction) -> None:
        if instruction.name == "DETECTOR":
            self.detectors.append(terms := set())
        elif instruction.name == "OBSERVABLE_INCLUDE":
            terms = self.observables[int(instruction.gate_args_copy()[0])]
        else:
            if instruction.name not in _ANNOTATIONS:
                self.test()
            return
        for target in instruction.targets_copy():
            index = position(target, len(self._record))
            terms ^= {(index, self._record[index])}
        if instruction.name == "DETECTOR" and len(self.detectors) - 1 in self._postselected:
            self._untested.append(self.value(terms))
            terms.clear()  # It is 0 in every shot that goes on.

    def test(self) -> None:
        """Detectors with no operation between them are tested together."""
        if self._untested:
            fired = functools.reduce(functools.partial(self._qubits.logic, "Or"), self._untested)
            self._qubits.program.exit_if(fired, "discarded")
            self._untested.clear()


def _postselected(postselect: bool | Iterable[int], count: int) -> Container[int]:
    if isinstance(postselect, bool):
        return range(count if postselect else 0)
    listed = _checks.several("postselect", postselect)
    indices = {_checks.whole("a detector in postselect", index, most=count - 1) for index in listed}
    if len(indices) < len(listed):
        raise ValueError("postselect names a detector twice; it takes the detectors' indices, and not a mask")
    return indices


def program_from_stim(
    circuit: stim.Circuit | StrPath,
    /,
    decoder: int | None = 0,
    *,
    measurements: bool = False,
    postselect: bool | Iterable[int] = False,
) -> bytes:
    """Turns a Stim circuit and its noise into a program, and returns the bytes of its HUGR file.

    The program enqueues every measurement, and outputs `logical`: for each observable, whether it is wrong
    after the decoder's correction. What it enqueues is relative to the circuit's `reference_sample()`, so
    that each detector is 0 without noise. The file also keeps the circuit itself, from which
    `qec.configure` takes the detectors, with their coordinates and tags.

    The circuit may have the instructions that Clifft and Tsim add to Stim's, such as `T` and `R_Z(0.1)`. It
    then has no reference sample, so its detectors and observables are plain parities, as in those tools.

    Args:
        circuit: A circuit, or its file.
        decoder: The id of the decoder to call. With None, the outputs are `detectors` and `observables`.
        measurements: Whether the program also outputs its raw measurements, with the tag `measurements`.
        postselect: The indices of the detectors that discard a shot, or True for all. The shot exits with
            the message "discarded" as soon as one fires, and outputs nothing.
    """
    circuit = circuit_of(circuit, dialect=True)
    postselected = _postselected(postselect, circuit.num_detectors)
    if decoder is not None:
        decoder = _checks.whole("decoder", decoder)
        if not 1 <= circuit.num_observables <= _WORD:
            raise ValueError(
                f"a decoder corrects from 1 to {_WORD} observables, but the circuit has "
                f"{circuit.num_observables}; with decoder=None, no decoder is called"
            )
    own_measurements = circuit.num_measurements
    annotations_of(circuit)  # This names a record that is read too early, before Stim meets it.
    if added := next(filter(None, map(added_by, instructions_of(circuit))), None):
        if observables_with_terms(circuit):
            raise ValueError(f"an observable cannot have Pauli terms in a circuit with {added.name}")
        source = None
    else:
        source = {"decoder": decoder, "circuit": text_of(circuit)}
        circuit = with_measured_observables(circuit)

    @functools.cache
    def reference() -> Sequence[bool]:
        """This is computed late, since the translator explains a wrong circuit better than Stim does."""
        try:
            return [False] * own_measurements if added else list(circuit.reference_sample())
        except IndexError as error:
            raise ValueError(str(error)) from None

    program = _core.StraightLine()
    qubits = _Qubits(program)
    translator = _Translator(qubits)
    parities = _Parities(translator, reference, circuit.num_observables, postselected)
    for instruction in instructions_of(circuit):
        parities.add(instruction)
        translator.add(instruction)
    parities.test()
    qubits.free()
    if measurements:
        program.output("measurements", translator.record[:own_measurements])
    flips = list(itertools.starmap(parities.flip, enumerate(translator.record)))
    logical = [parities.value(terms) for terms in parities.observables]
    if decoder is None:
        program.output("detectors", [parities.value(terms) for terms in parities.detectors])
        program.output("observables", logical)
    else:
        for tag, first in enumerate(range(0, own_measurements, _WORD)):
            program.enqueue(decoder, flips[first : min(first + _WORD, own_measurements)], tag)
        corrections = program.corrections(decoder, len(logical))
        program.output("logical", [qubits.parity(pair) for pair in zip(logical, corrections, strict=True)])
    return program.finish(json.dumps(source) if source else None)
