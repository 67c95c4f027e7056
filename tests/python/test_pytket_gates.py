"""pytket's gates and boxes, as Guppy loads them, against pytket's own unitaries."""

import json
import sys
import types

import numpy as np
import pytest
import stim
import sympy
from guppylang import enable_experimental_features, guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import control, nat, output, power
from guppylang.std.debug import state_output
from guppylang.std.quantum import discard, h, qubit
from pytket import circuit as tk
from pytket.circuit import Circuit, Op, OpType
from pytket.pauli import Pauli
from runs import imported
from scipy.stats import unitary_group

import hugrun
from hugrun import qec

WIDTH = 4
RANDOM = np.random.default_rng(1)
A, B = sympy.symbols("a b")
X, Y, Z = Pauli.X, Pauli.Y, Pauli.Z


def holding(op, qubits=None):
    return Circuit(WIDTH).add_gate(op, [2, 0, 3, 1][: op.n_qubits if qubits is None else qubits])


def gate_of(kind, angles=None):
    """Finds the gate's numbers of angles and qubits by trial, so that a new type cannot be overlooked."""
    for count in range(4):
        for qubits in [2, 0, 3, 1], [2, 0, 3], [2, 0], [2], []:
            try:
                given = RANDOM.uniform(-2, 4, count) if angles is None else angles[:count]
                circuit = Circuit(WIDTH).add_gate(kind, list(given), qubits)
                circuit.get_unitary()
                return circuit
            except (RuntimeError, ValueError, IndexError):
                continue
    return None


def is_gate(kind):
    others = "Input Output Create Discard Barrier Label Branch Goto Stop Measure Reset Collapse Conditional"
    classical = ("Cl", "WASM", "RNG", "Job", "Explicit", "Range", "MultiBit", "SetBits", "CopyBits")
    return not (kind in others.split() or kind.startswith(classical) or kind.endswith(("Box", "CustomGate")))


def boxes():
    def unitary(qubits):
        return unitary_group.rvs(2**qubits, random_state=RANDOM)

    inner = Circuit(3).H(0).V(1).CH(0, 1).SWAP(0, 1).SWAP(1, 2).U1(sympy.sqrt(2) / sympy.pi, 2).add_phase(0.2)
    inner.replace_SWAPs()
    definition = Circuit(2).Rx(-(A**2) / 3 + sympy.sin(B), 0).CU1(2 ** (A - B), 0, 1).add_phase(B)
    u3, ry = Op.create(OpType.U3, [0.3, 0.8, 1.4]), Op.create(OpType.Ry, 0.7)
    hermitian = RANDOM.normal(size=(4, 4)) + 1j * RANDOM.normal(size=(4, 4))
    bits = [[bool(i >> j & 1) for j in range(3)] for i in range(8)]
    ch, iswap = Op.create(OpType.CH), Op.create(OpType.ISWAP, 0.3)
    return {
        "circuit": tk.QControlBox(tk.CircBox(inner), 1, [False]),
        "custom": tk.CustomGate(tk.CustomGateDef.define("mine", definition, [A, B]), [0.3, -1.1]),
        "unitary 1": tk.Unitary1qBox(unitary(1)),
        "antidiagonal": tk.Unitary1qBox(np.array([[0, 1j], [-1, 0]])),
        "unitary 2": tk.Unitary2qBox(unitary(2)),
        "unitary 3": tk.Unitary3qBox(unitary(3)),
        "sparse unitary": tk.Unitary3qBox(1j * np.eye(8)[RANDOM.permutation(8)]),
        "exponential": tk.ExpBox(hermitian + hermitian.conj().T, 1.7),
        "diagonal": tk.DiagonalBox(np.exp(1j * RANDOM.uniform(0, 7, 16))),
        "state": tk.StatePreparationBox(unitary(3)[0]),
        "sparse state": tk.StatePreparationBox(np.array([0, 1j, -1, 0, 0, 0, 1, -1j]) / 2),
        "inverse state": tk.StatePreparationBox(unitary(2)[0], is_inverse=True),
        "paulis": tk.PauliExpBox([X, Pauli.I, Y, Z], 0.3),
        "identities": tk.PauliExpBox([Pauli.I], 0.3),
        "pauli pair": tk.PauliExpPairBox([X, Y], 0.3, [Z, Y], 0.9),
        "commuting paulis": tk.PauliExpCommutingSetBox([([X, X], 0.2), ([Y, Y], 0.7)]),
        "controlled": tk.QControlBox(u3, 3, [True, False, False]),
        "multiplexor": tk.MultiplexorBox([([False, True], ch), ([True, True], iswap)]),
        "rotations": tk.MultiplexedRotationBox([0.1, 0.2, 0.4, 0.9], OpType.Rx),
        "multiplexed u2": tk.MultiplexedU2Box([([False, True], u3), ([False, False], ry)]),
        "conjugation": tk.ConjugationBox(iswap, ch),
        "permutation": tk.ToffoliBox([(bits[i], bits[j]) for i, j in enumerate(RANDOM.permutation(8))]),
    }


GATES = {name: gate_of(kind) for name, kind in OpType.__members__.items() if is_gate(name)}
# Guppy turns these into its own V, which has the phase of SX. Inside a box they keep pytket's.
GATES |= {
    name: holding(tk.ConjugationBox(Op.create(OpType.H), Op.create(OpType[name]))) for name in ("V", "Vdg")
}
CIRCUITS = GATES | {name: holding(box) for name, box in boxes().items()}
CIRCUITS["all"] = Circuit(WIDTH)
for each in list(CIRCUITS.values())[:-1]:
    CIRCUITS["all"].append(each)
CLIFFORD = "SX SXdg U1 U2 U3 TK1 GPI GPI2 XXPhase YYPhase ZZMax TK2 AAMS ECR SWAP ISWAPMax BRIDGE PhaseGadget"
CIRCUITS["Clifford"] = (
    Circuit(WIDTH).ISWAP(1, 0, 1).CU1(1, 1, 2).CRy(1, 2, 3).CU3(1, 0, 1, 3, 0).FSim(0.5, 1, 0, 2)
)
for name in CLIFFORD.split():
    CIRCUITS["Clifford"].append(gate_of(OpType[name], [0.5, 1.5, 1]))

CASES = [(name, "control(c)") for name in CIRCUITS if name != "Clifford"]
CASES += [(name, "") for name in ("all", "Clifford")] + [("all", "dagger"), ("all", "control(c), dagger")]

HARNESS = """
from guppylang import guppy
from guppylang.std.builtins import control, dagger
from guppylang.std.debug import state_output
from guppylang.std.quantum import cx, discard, h, qubit
from pytket_circuits import *

@guppy
def apply(case: int, c: qubit, q0: qubit, q1: qubit, q2: qubit, q3: qubit) -> None:
CASES

@guppy
def main(case: int) -> None:
    c, q0, q1, q2, q3 = qubit(), qubit(), qubit(), qubit(), qubit()
    r0, r1, r2, r3 = qubit(), qubit(), qubit(), qubit()
    h(c); h(r0); h(r1); h(r2); h(r3)
    cx(r0, q0); cx(r1, q1); cx(r2, q2); cx(r3, q3)
    apply(case, c, q0, q1, q2, q3)
    state_output("choi", c, q0, q1, q2, q3, r0, r1, r2, r3)
    discard(c); discard(q0); discard(q1); discard(q2); discard(q3)
    discard(r0); discard(r1); discard(r2); discard(r3)
"""


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    """A program that applies the circuit of one of `CASES` to halves of Bell pairs."""
    circuits = sys.modules["pytket_circuits"] = types.ModuleType("pytket_circuits")
    for index, circuit in enumerate(CIRCUITS.values()):
        setattr(circuits, f"circuit{index}", guppy.load_pytket(f"circuit{index}", circuit, use_arrays=False))
    cases = "".join(
        f"    if case == {case}:\n        {f'with {modifiers}: ' if modifiers else ''}"
        f"circuit{list(CIRCUITS).index(name)}(q0, q1, q2, q3)\n"
        for case, (name, modifiers) in enumerate(CASES)
    )
    file = tmp_path_factory.mktemp("pytket") / "pytket_harness.py"
    file.write_text(HARNESS.replace("CASES", cases))
    return hugrun.load(imported(file).main.with_minimal_opt())


def state_of(result):
    ((probability, amplitudes),) = result[0][0][1]
    assert probability == pytest.approx(1)
    return amplitudes


def assert_same_state(ours, theirs):
    overlap = np.vdot(theirs, ours)
    assert np.allclose(ours, theirs * overlap / abs(overlap), atol=1e-9, rtol=0)


def choi_state(name, modifiers):
    unitary = CIRCUITS[name].get_unitary()
    unitary = unitary.conj().T if "dagger" in modifiers else unitary
    return np.ravel([np.eye(2**WIDTH) if "control" in modifiers else unitary, unitary]) / 2 ** (
        WIDTH / 2 + 0.5
    )


@pytest.mark.parametrize(("name", "modifiers"), CASES)
def test_the_unitary_with_its_phase(harness, name, modifiers):
    args = {"case": CASES.index((name, modifiers))}
    assert_same_state(state_of(harness.run(args=args)), choi_state(name, modifiers))
    # Noise, however weak, makes the run break each gate into those of the hardware.
    for platform in "helios", "sol":
        noisy = harness.run(args=args, noise={"p_1q": 1e-15, "p_2q": 1e-15}, platform=platform, seed=1)
        assert_same_state(state_of(noisy), choi_state(name, modifiers))


def test_clifford_gates_run_on_the_stabilizer_simulator(harness):
    result = harness.run(args={"case": CASES.index(("Clifford", ""))}, simulator="stabilizer")
    assert_same_state(state_of(result), choi_state("Clifford", ""))


def test_a_power_keeps_the_phase():
    circuit = Circuit(2).U3(0.3, 0.4, 0.7, 0).FSim(0.2, 0.3, 0, 1).add_phase(0.1)
    loaded = guppy.load_pytket("loaded", circuit, use_arrays=False)

    @guppy
    def main(exponent: nat) -> None:
        c, a, b = qubit(), qubit(), qubit()
        h(c)
        with control(c), power(exponent):
            loaded(a, b)
        state_output("psi", c, a, b)
        discard(c)
        discard(a)
        discard(b)

    enable_experimental_features()
    program = hugrun.load(main.with_minimal_opt())
    for exponent in 0, 1, 3:
        column = np.linalg.matrix_power(circuit.get_unitary(), exponent)[:, 0]
        ours = state_of(program.run(args={"exponent": exponent}))
        assert_same_state(ours, np.ravel([np.eye(4)[0], column]) / np.sqrt(2))


def on_zeros(circuit, *angles):
    """Returns a program that outputs the state of the circuit's first two qubits, and then its bits."""
    loaded = guppy.load_pytket("loaded", circuit, use_arrays=False)

    @guppy.comptime
    def main() -> None:
        qubits = [qubit() for _ in range(circuit.n_qubits)]
        bits = loaded(*qubits, *map(angle, angles))
        state_output("psi", qubits[0], qubits[1])
        for bit in bits or ():
            output("bits", bit)
        for each in qubits:
            discard(each)

    return main


def run_on_zeros(circuit, *angles, **options):
    return hugrun.run(on_zeros(circuit, *angles).with_minimal_opt(), seed=1, **options)


@pytest.mark.parametrize("minimal", [True, False])
def test_angles_that_are_computed(minimal):
    circuit = (
        Circuit(2).U3(A, B, A * B, 0).Ry(sympy.sqrt(2) * A, 1).FSim(A + 0.5, -B, 0, 1).CU3(B, A, 0.2, 1, 0)
    )
    program = on_zeros(circuit, 0.3, 0.7)
    ours = state_of(hugrun.run(program.with_minimal_opt() if minimal else program))
    circuit.symbol_substitution({A: 0.3, B: 0.7})
    assert_same_state(ours, circuit.get_statevector())


@pytest.mark.parametrize(
    ("entanglers", "names"),
    [
        (1, "CH CV CSX CS CRx CRy CU1 XXPhase YYPhase AAMS ECR"),
        (2, "CU3 ISWAP ISWAPMax PhasedISWAP"),
        (3, "SWAP ESWAP TK2 FSim Sycamore"),
    ],
)
def test_a_gate_takes_the_noise_of_its_two_qubit_gates(entanglers, names):
    """Depolarizing noise on both qubits commutes with every gate, and shrinks each Pauli by 16p/15."""
    circuit, count = Circuit(2).Ry(0.3, 0).Rx(0.6, 1), entanglers * len(names.split())
    for name in names.split():
        circuit.add_gate(GATES[name].get_commands()[0].op, [0, 1])
    state = circuit.get_statevector()
    observable = {"X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": [[1, 0], [0, -1]]}
    exact = {
        f"{a}0*{b}1": np.vdot(state, np.kron(p, q) @ state).real
        for a, p in observable.items()
        for b, q in observable.items()
    }
    aligned = " + ".join(f"{value}*{paulis}" for paulis, value in exact.items())
    p = 1 / count
    values = run_on_zeros(circuit, expect={"psi": aligned}, noise={"p_2q": p}, shots=40_000).column("psi")
    shrunk = values.mean() / sum(value**2 for value in exact.values())
    assert np.log(shrunk) / np.log(1 - 16 * p / 15) == pytest.approx(count, abs=0.7)


def test_the_stim_circuit_of_clifford_gates():
    circuit = (
        Circuit(2)
        .U2(0, 1, 0)
        .ISWAPMax(0, 1)
        .ECR(1, 0)
        .SX(1)
        .add_gate(tk.QControlBox(Op.create(OpType.Y)), [0, 1])
    )
    simulator = stim.TableauSimulator()
    simulator.do(qec.circuit(on_zeros(circuit).with_minimal_opt()))
    assert abs(np.vdot(simulator.state_vector(endian="big"), circuit.get_statevector())) == pytest.approx(1)


def test_conditions_measurements_and_resets():
    circuit = Circuit(3, 3).H(0).H(1).Measure(0, 0).Measure(1, 1)
    condition = {"condition_bits": [0, 1], "condition_value": 2}
    circuit.U3(1, 0, 0, 2, **condition).Measure(2, 2, **condition).Reset(1, **condition)
    for (_, [(_, state)]), (_, low), (_, high), (_, copied) in run_on_zeros(circuit, shots=40):
        assert copied == (high and not low) and abs(state[2 * low + (high and not copied)]) == 1


def test_what_cannot_run_is_named_before_the_first_shot():
    circuit = Circuit(2, 2).Rz(sympy.sin(A), 0).U1(A, 1).add_c_not(0, 1)
    circuit.add_gate(tk.MultiplexedU2Box([([True], Op.create(OpType.H))], impl_diag=False), [0, 1]).add_gate(
        tk.PauliExpBox([X], A), [0]
    )
    with pytest.raises(hugrun.Error) as caught:
        run_on_zeros(circuit, 0.3)
    for words in (
        "the angle sin(a) has no value",
        "ExplicitPredicate: it is not a gate",
        "MultiplexedU2Box: without impl_diag",
        "PauliExpBox: the angle a has no value",
    ):
        assert words in str(caught.value)


def nested(depth, wrap):
    op = {"type": "noop"}
    for _ in range(depth):
        op = wrap(op)
    return op


def box_of(kind, **fields):
    return {"type": kind, "box": fields}


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ({"type": "CX"}, "this acts on 2 qubits, not 1"),
        ({"type": "U3", "params": ["1"]}, "U3 takes 3 angles, not 1"),
        ({"type": "Rx", "params": ["1/0"]}, "not a finite number"),
        ({"type": "Rx", "params": ["(" * 10_000]}, "nested too deeply"),
        (box_of("Unitary1qBox", matrix=[[[1, 0], [1, 0]]] * 2), "not unitary"),
        (box_of("UnitaryTableauBox"), "a box that pytket's DecomposeBoxes"),
        (box_of("DiagonalBox", diagonal=[[[1, 0]]]), "expected 2 items, found 1"),
        (box_of("QControlBox", n_controls=2, op={"type": "X"}), "fewer qubits"),
        (box_of("ToffoliBox", permutation=[[[False], [True]]]), "no permutation"),
        (nested(200, lambda op: box_of("QControlBox", n_controls=0, op=op)), "nested more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_operation_is_refused(op, message):
    text = on_zeros(Circuit(2).SX(0)).with_minimal_opt().compile_function().to_str()
    original = json.dumps('{"type":"SX","signature":["Q"]}')[1:-1]
    assert original in text
    with pytest.raises(hugrun.Error, match=message):
        hugrun.load(text.replace(original, json.dumps(json.dumps(op))[1:-1]).encode())
