"""The energy of a 16-qubit Heisenberg chain after 4 layers of Ry and CX, against qulacs and Lightning.

Each runner is given new angles and returns the energy, as inside an optimiser. All use one thread.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pennylane as qml
import qulacs
import runners
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime
from guppylang.std.debug import state_output
from guppylang.std.quantum import cx, discard_array, qubit, ry
from inputs import kept
from numpy.typing import NDArray
from rows import Row, report
from timing import seconds_a_shot

import hugrun

QUBITS, LAYERS = 16, 4
ANGLES = QUBITS * LAYERS
TERMS = [(letter, i) for i in range(QUBITS - 1) for letter in "XYZ"]
EXPECT = {"psi": " + ".join(f"{letter}{i}*{letter}{i + 1}" for letter, i in TERMS)}

type Angles = NDArray[np.float64]
type Energy = Callable[[Angles], float]


@guppy
def ansatz(angles: array[float, comptime(ANGLES)]) -> None:
    qs = array(qubit() for _ in range(comptime(QUBITS)))
    for layer in range(comptime(LAYERS)):
        for i in range(comptime(QUBITS)):
            ry(qs[i], angle(angles[layer * comptime(QUBITS) + i]))
        for i in range(comptime(QUBITS - 1)):
            cx(qs[i], qs[i + 1])
    state_output("psi", qs)
    discard_array(qs)


def on_qulacs() -> Energy:
    circuit = qulacs.ParametricQuantumCircuit(QUBITS)
    for _ in range(LAYERS):
        for i in range(QUBITS):
            circuit.add_parametric_RY_gate(i, 0)
        for i in range(QUBITS - 1):
            circuit.add_CNOT_gate(i, i + 1)
    observable = qulacs.Observable(QUBITS)
    for letter, i in TERMS:
        observable.add_operator(1, f"{letter} {i} {letter} {i + 1}")
    state = qulacs.QuantumState(QUBITS)

    def energy(angles: Angles) -> float:
        for index, half_turns in enumerate(angles):
            circuit.set_parameter(index, -np.pi * half_turns)
        state.set_zero_state()
        circuit.update_quantum_state(state)
        return float(observable.get_expectation_value(state))

    return energy


def on_lightning(sparse: bool) -> Energy:
    device = qml.device("lightning.qubit", wires=QUBITS)
    hamiltonian = qml.Hamiltonian(
        [1.0] * len(TERMS), [getattr(qml, letter)(i) @ getattr(qml, letter)(i + 1) for letter, i in TERMS]
    )
    if sparse:
        hamiltonian = qml.SparseHamiltonian(hamiltonian.sparse_matrix(range(QUBITS)), range(QUBITS))

    def energy(angles: Angles) -> float:
        gates = []
        for layer in np.pi * angles.reshape(LAYERS, QUBITS):
            gates += [qml.RY(layer[i], i) for i in range(QUBITS)]
            gates += [qml.CNOT([i, i + 1]) for i in range(QUBITS - 1)]
        # This is quicker than a QNode, which prepares for gradients.
        return float(device.execute(qml.tape.QuantumScript(gates, [qml.expval(hamiltonian)])))

    return energy


def measure() -> list[list[float]]:
    path = kept("ansatz", Path(__file__), lambda: ansatz.compile_function().to_bytes())
    program = hugrun.load(ansatz)

    def in_process(angles: Angles) -> float:
        return float(program.run(args={"angles": angles}, expect=EXPECT, threads=1).column("psi")[0])

    def whole_command(angles: Angles) -> float:
        # A compiled program knows its arguments only by their positions.
        flags = "--arg", f"0={json.dumps(angles.tolist())}", "--expect", f"psi={EXPECT['psi']}"
        return float(dict(runners.outcomes(path, 1, *flags)[0][1])["psi"])

    scan = np.random.default_rng(1).uniform(-1, 1, (4, ANGLES))
    energies = in_process, whole_command, on_qulacs(), on_lightning(sparse=False), on_lightning(sparse=True)
    found = np.array([list(map(energy, scan)) for energy in energies])
    assert np.allclose(found, found[-1], atol=1e-10, rtol=0), found

    def evaluate(energy: Energy, times: int) -> None:
        for i in range(times):
            energy(scan[i % len(scan)])

    ours, whole, *theirs = seconds_a_shot(*(partial(evaluate, energy) for energy in energies))
    return [[ours, each, whole] for each in theirs]


if __name__ == "__main__":
    peers = "qulacs", "Lightning, term by term", "Lightning, with a sparse matrix"
    report(measure, *(Row("The energy of a 16-qubit Heisenberg chain", peer, 5) for peer in peers))
