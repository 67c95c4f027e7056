"""The energy of a 16-qubit Heisenberg chain after 4 layers of Ry and CX, against qulacs and Lightning.

Each runner is given new angles and returns the energy, as inside an optimiser. All use one thread.
"""

import importlib
import os
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime
from guppylang.std.debug import state_output
from guppylang.std.quantum import cx, discard_array, qubit, ry
from numpy.typing import NDArray
from sampling import RUNS

import hugrun

QUBITS, LAYERS = 16, 4
ANGLES = QUBITS * LAYERS
TERMS = [(letter, i) for i in range(QUBITS - 1) for letter in "XYZ"]
EXPECT = {"psi": " + ".join(f"{letter}{i}*{letter}{i + 1}" for letter, i in TERMS)}
TARGET = 5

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
    qulacs = importlib.import_module("qulacs")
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


def on_lightning() -> Energy:
    qml = importlib.import_module("pennylane")
    device = qml.device("lightning.qubit", wires=QUBITS)
    hamiltonian = qml.Hamiltonian(
        [1.0] * len(TERMS), [getattr(qml, letter)(i) @ getattr(qml, letter)(i + 1) for letter, i in TERMS]
    )

    def energy(angles: Angles) -> float:
        gates = []
        for layer in np.pi * angles.reshape(LAYERS, QUBITS):
            gates += [qml.RY(layer[i], i) for i in range(QUBITS)]
            gates += [qml.CNOT([i, i + 1]) for i in range(QUBITS - 1)]
        # This is quicker than a QNode, which prepares for gradients.
        return float(device.execute(qml.tape.QuantumScript(gates, [qml.expval(hamiltonian)])))

    return energy


def on_lightnings_kernels() -> Energy:
    """This goes around PennyLane, to the extension module inside Lightning, and sums each bond by hand."""
    ops = importlib.import_module("pennylane_lightning.lightning_qubit_ops")
    state = ops.StateVectorC128(QUBITS)
    # As one matrix, XX + YY + ZZ takes one pass over the state.
    bond = 2 * np.eye(4, dtype=complex)[[0, 2, 1, 3]] - np.eye(4)

    def energy(angles: Angles) -> float:
        state.resetStateVector()
        for layer in np.pi * angles.reshape(LAYERS, QUBITS):
            for i in range(QUBITS):
                state.RY([i], False, [layer[i]])
            for i in range(QUBITS - 1):
                state.CNOT([i, i + 1], False, [])
        measurements = ops.MeasurementsC128(state)
        return float(sum(measurements.expval(bond, [i, i + 1]) for i in range(QUBITS - 1)))

    return energy


def seconds(work: Callable[[], object]) -> float:
    """Returns the mean time of as many calls as take a second."""
    start, calls = time.perf_counter(), 0
    while (took := time.perf_counter() - start) < 1:
        work()
        calls += 1
    return took / calls


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = os.environ["QULACS_NUM_THREADS"] = "1"
    program = hugrun.load(ansatz)

    def energies(angles: Angles, threads: int | None = 1) -> Angles:
        return program.run(args={"angles": angles}, expect=EXPECT, threads=threads).column("psi")

    scan = np.random.default_rng(1).uniform(-1, 1, (2 * ANGLES, ANGLES))
    peers = {
        "qulacs": on_qulacs(),
        "Lightning": on_lightning(),
        "Lightning's kernels": on_lightnings_kernels(),
    }
    for peer in peers.values():
        assert np.allclose([peer(angles) for angles in scan[:4]], energies(scan)[:4], atol=1e-10, rtol=0)

    works: list[Callable[[], object]] = [
        lambda: energies(scan[0]),
        lambda: energies(scan),
        lambda: energies(scan, len(os.sched_getaffinity(0))),
        *(partial(peer, scan[0]) for peer in peers.values()),
    ]
    rounds = [[seconds(work) for work in works] for _ in range(RUNS)]
    ours, on_one, on_all, *theirs = map(median, zip(*rounds, strict=True))
    for name, time_of_peer in zip(peers, theirs, strict=True):
        ratio = time_of_peer / ours
        verdict = f"{ratio:.1f}x  target {TARGET}x {'met' if ratio >= TARGET else 'MISSED'}"
        print(f"Energy: hugrun {ours * 1e3:.2f} ms, {name} {time_of_peer * 1e3:.1f} ms, {verdict}")
    each = f"{on_one / len(scan) * 1e3:.2f} ms each on one thread, {on_all / len(scan) * 1e3:.2f} ms on all"
    print(f"  {len(scan)} sets of angles in one run: {each}")


if __name__ == "__main__":
    main()
