"""`--expect` and `expect=`, against dense algebra, Stim and pytket."""

import json
from functools import reduce

import numpy as np
import pytest
import stim
import sympy
from conftest import ROOT
from pytket.circuit import Circuit, Qubit
from pytket.pauli import Pauli, QubitPauliString, QubitPauliTensor
from pytket.utils import QubitPauliOperator
from runs import compiled, imported, shots_of

import hugrun as package
from hugrun._options import ROWS

SOURCE = """
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, output
from guppylang.std.debug import state_output
from guppylang.std.quantum import crz, cx, discard_array, h, project_z, qubit, rx, ry, s, t, x

@guppy
def main(n: int, turn: float) -> None:
    "Qubit 0 is measured, the first n are entangled, qubit 11 is 1, and the others are 0."
    qs = array(qubit() for _ in range(12))
    for layer in range(3):
        for i in range(n):
            ry(qs[i], angle(turn * (i + layer + 1)))
            rx(qs[i], angle(turn * (2 * i - layer)))
        for i in range(n - 1):
            cx(qs[i], qs[i + 1])
        if layer == 1 and project_z(qs[0]).read():
            s(qs[1])
    x(qs[11])
    state_output("psi", qs)
    state_output("pair", qs[2], qs[0])
    output("after", n)
    discard_array(qs)

@guppy
def wide(with_t: bool) -> None:
    qs = array(qubit() for _ in range(200))
    h(qs[0])
    for i in range(199):
        cx(qs[i], qs[i + 1])
    if with_t:
        t(qs[100])
    state_output("psi", qs)
    discard_array(qs)

@guppy
def chain(n: int) -> None:
    qs = array(qubit() for _ in range(98))
    for _ in range(2):
        for i in range(n):
            rx(qs[i], angle(0.3))
        for i in range(n - 1):
            crz(qs[i], qs[i + 1], angle(0.4))
    state_output("psi", qs)
    discard_array(qs)
"""
MATRICES = {"I": np.eye(2), "X": np.eye(2)[::-1], "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}
WITH_STATES = [name for name in ROWS["simulator"].names if name != "coinflip"]
SMALL = {"n": 3, "turn": 0.13}
FLAGS = "--arg=0=3", "--arg=1=0.13"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("expectations"), SOURCE)


@pytest.fixture(scope="module")
def module(file):
    return imported(file.with_suffix(".py"))


@pytest.fixture(scope="module")
def program(module):
    return package.load(module.main.with_minimal_opt())


def dense(state, letters):
    acted = state.reshape([2] * len(letters))
    for qubit, letter in enumerate(letters):
        if letter != "I":
            acted = np.moveaxis(np.tensordot(MATRICES[letter], acted, (1, qubit)), 0, qubit)
    return np.vdot(state, acted).real


def text_of(letters):
    return "*".join(f"{letter}{qubit}" for qubit, letter in enumerate(letters))


def random_paulis(n):
    """Some are long and some short, and some flip the same qubits."""
    random = np.random.default_rng(n)
    shares = [0.25] * 4, [0.8, 0.05, 0.05, 0.1], [0.5, 0, 0, 0.5], [0, 0.5, 0.5, 0]
    heads = ["".join(random.choice(list("IXYZ"), n, p=p)) for p in shares for _ in range(5)]
    return [head + "".join(random.choice(list("IZ"), 12 - n)) for head in heads] + ["I" * 11 + "X"]


@pytest.mark.parametrize("simulator", WITH_STATES)
@pytest.mark.parametrize("n", [0, 1, 2, 5, 11])
def test_each_noisy_shots_value_is_that_of_its_state(program, simulator, n):
    turn = 0.5 if simulator == "stabilizer" else 0.13 if n < 11 or simulator != "near-clifford" else 0.25
    options = {"args": {"n": n, "turn": turn}, "shots": 3, "seed": 1, "noise": {"p_1q": 0.05, "p_2q": 0.1}}
    states = [
        shot[0][1][0][1] for shot in program.run(**options, simulator="statevector", tags=["STATE:psi"])
    ]
    paulis = random_paulis(n)
    weights = np.linspace(-1, 2, len(paulis))
    whole = " + ".join(
        f"{weight}*{text_of(letters)}" for weight, letters in zip(weights, paulis, strict=True)
    )
    options |= {"simulator": simulator, "expect": {"psi": [*map(text_of, paulis), whole]}, "tags": ["psi"]}
    values = program.run(**options).column("psi").reshape(3, -1)
    wanted = np.array([[dense(state, letters) for letters in paulis] for state in states])
    assert np.allclose(values, np.c_[wanted, wanted @ weights], atol=1e-9, rtol=0)
    assert np.allclose(program.run(**options, precision="single").column("psi"), values.ravel(), atol=1e-4)
    assert np.allclose(program.run(**options, group_size=1).column("psi"), values.ravel(), atol=1e-12)


def test_a_state_that_is_too_wide_to_write_out(module):
    program = package.load(module.wide)
    simulator = stim.TableauSimulator()
    simulator.do(stim.Circuit("H 0\n" + "\n".join(f"CX {i} {i + 1}" for i in range(199))))
    paulis = ["X" * 200, "YY" + "X" * 198, "Y" + "X" * 199, "Z" + "I" * 198 + "Z", "Z"]
    expect = {"psi": list(map(text_of, paulis))}
    values = program.run(args={"with_t": False}, expect=expect).column("psi")
    assert list(values) == [simulator.peek_observable_expectation(stim.PauliString(each)) for each in paulis]
    for simulator in "auto", "near-clifford", "mps":
        values = program.run(args={"with_t": True}, expect=expect, simulator=simulator).column("psi")
        assert values == pytest.approx([0.5**0.5, -(0.5**0.5), 0.5**0.5, 1, 0])


def test_a_wide_chain_agrees_with_the_light_cone_of_each_term(module):
    program = package.load(module.chain)
    short = Circuit(6)
    for _ in range(2):
        for i in range(6):
            short.Rx(0.3, i)
        for i in range(5):
            short.CRz(0.4, i, i + 1)
    middle = dense(short.get_statevector(), "IIXYII")

    def mean(n, **options):
        terms = " + ".join(f"X{i}*Y{i + 1}/{n - 5}" for i in range(2, n - 3))
        return program.run(args={"n": n}, expect={"psi": terms}, **options).column("psi")[0]

    assert abs(middle) > 0.01 and mean(98) == pytest.approx(middle, abs=1e-7)
    # Threads share the sums over a vector of this size.
    assert mean(17, simulator="statevector", threads=3) == mean(17, simulator="statevector", threads=1)
    assert mean(17, simulator="statevector") == pytest.approx(middle)


def test_the_command(hugrun, file, program):
    flags = *FLAGS, "--expect", "psi=0.5*Z0*Z1 - 2*X2", "--expect=pair=X0", "--expect", "STATE:pair=Z1"
    ((state, *_),) = program.run(args=SMALL, seed=1)
    values = [dense(state[1][0][1], letters.ljust(12, "I")) for letters in ("ZZ", "IIX", "Z")]
    wanted = [
        ("psi", 0.5 * values[0] - 2 * values[1]),
        ("pair", values[1]),
        ("pair", values[2]),
        ("after", 3),
    ]
    (shot,) = shots_of(hugrun, file, *flags)
    assert shot == [(tag, pytest.approx(value)) for tag, value in wanted]
    assert shots_of(hugrun, file, *flags, "--tag=psi") == [shot[:1]]
    assert [tag for tag, _ in shots_of(hugrun, file, *FLAGS, "--expect=psi=1", "--tag=STATE:pair")[0]] == [
        "STATE:pair"
    ]
    assert json.loads(hugrun("run", file, *FLAGS, "--expect=psi=-X11", "--tag=psi").stdout[1:]) == [
        ["psi", 0]
    ]
    assert "takes TAG=SUM" in hugrun("run", file, *FLAGS, "--expect=Z0", status=2).stderr
    done = hugrun("run", file, *FLAGS, "--expect=psi=Z0", "--simulator=coinflip", status=1)
    assert "has no state" in done.stderr


def test_the_ways_of_writing_a_sum(program):
    q = [Qubit(i) for i in range(3)]
    zz, x = QubitPauliString(q, [Pauli.Z, Pauli.Z, Pauli.I]), QubitPauliString(q[2], Pauli.X)
    sums = [
        "0.5*Z0*Z1 - 2*X2 + 1",
        "0.5 Z0 Z1 + -2 X2 + I",
        "\ufeff0.5 Z0 Z1\r\n- 2 X2\r\n+ 1\r\n",
        " +.5z0z1\r\n\t-2.0E0x2+1*I5 ",
        "Z_1 * Z_{0} / 2 + X(2) * -2 + X[3]@X[3]",
        "1/2 Z0⊗Z1\u00a0− 2·X2 + 1",
        "0.5 (Z0 Z1 - 4 X2 + 2)",
        "(1+0j) [] +\n(0.5+1e-17j) [Z0 Z1] +\n-2 [X2]",
        "(Z0 + Z1)*(Z0 + Z1)/4 + 2j*Y2*Z2 + 0.5",
        QubitPauliOperator({zz: sympy.Rational(1, 2), x: -2, QubitPauliString(): 1}),
    ]
    others = [zz, QubitPauliTensor(x, -2), QubitPauliOperator()]
    *values, of_zz, of_x, nothing = program.run(args=SMALL, seed=1, expect={"psi": sums + others}).column(
        "psi"
    )
    assert values == pytest.approx([0.5 * of_zz + of_x + 1] * len(sums))
    assert abs(of_zz) > 0.01 and abs(of_x) > 0.01 and nothing == 0


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ({"phi": "Z0"}, "no state output tagged phi; .* pair, psi"),
        ({"after": "Z0"}, "no state output tagged after"),
        ({"pair": "Z0 + Z2"}, "for pair: the state has 2 qubits.* at character 6, 'Z2'"),
        ({"psi": "Z99999999999999999999"}, "index is too high"),
        ({"psi": "ZZI"}, "index of a qubit"),
        ({"psi": "Z 0"}, "index of a qubit"),
        ({"psi": "Z-1"}, "index of a qubit"),
        ({"psi": "0,5*Z0"}, "decimal point"),
        ({"psi": "1 000*Z0"}, "character 3"),
        ({"psi": "Z0.5"}, "character 3"),
        ({"psi": "2i*Z0"}, "ends with j"),
        ({"psi": "i*Z0"}, "1j for the imaginary unit"),
        ({"psi": "0.5 Z0 Z1\r\n  X2"}, "a new line may be a new term"),
        ({"psi": "(0.5+0j) [Z0]\n(2+0j) [X2]"}, "a new line may be a new term"),
        ({"psi": "Z0 +"}, "at its end"),
        ({"psi": ""}, "at its end"),
        ({"psi": "(Z0"}, r"expected \+, -, \* or \)"),
        ({"psi": "nan*Z0"}, "expected a number"),
        ({"psi": "Z0/0"}, "not finite"),
        ({"psi": "X0*Y0"}, "not Hermitian, since Z0"),
        ({"psi": "(" * 100_000}, "nested too deeply"),
        ({"psi": "(X0+Z1)" * 40}, "too many terms"),
        ({"psi": []}, "empty list"),
        ({"psi": 1}, "must be a sum"),
        ("psi=Z0", "must be a dict"),
        ({"psi": QubitPauliOperator({QubitPauliString(): sympy.Symbol("a")})}, "give its symbols values"),
        ({"psi": QubitPauliString([Qubit("a", 0), Qubit("b", 0)], [Pauli.X] * 2)}, "of one register"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_sum_is_refused_before_the_first_shot(program, expect, message):
    with pytest.raises((ValueError, TypeError), match=message):
        program.run(args=SMALL, expect=expect)


def test_the_example_finds_the_ground_state():
    example = imported(ROOT / "examples" / "ground_state.py")
    n = example.SPINS

    def term(letters, first):
        return reduce(np.kron, [MATRICES[each] for each in ("I" * first + letters).ljust(n, "I")])

    hamiltonian = sum(term("ZZ", i) for i in range(n - 1)) + example.FIELD * sum(
        term("X", i) for i in range(n)
    )
    exact = np.linalg.eigvalsh(-hamiltonian)[0]
    assert example.exact_energy() == pytest.approx(exact)
    assert exact < example.search(steps=15)[-1] < 0.998 * exact
