"""Modifiers, Pauli exponentials and state outputs, against dense linear algebra."""

import random
from functools import reduce

import numpy as np
import pytest
import tket_exts
from hugr import ops, tys
from hugr.build import Module
from hugr.package import Package
from hugr.std.collections.array import EXTENSION as ARRAYS
from hugr.std.collections.array import Array
from hugr.std.float import FloatVal
from hugr.std.int import IntVal
from runs import shots_of
from scipy.linalg import block_diag, expm

Q = tys.Qubit
PAULIS = [np.eye(2), np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([1, -1])]
FIXED = {
    "H": (PAULIS[1] + PAULIS[3]) / np.sqrt(2),
    "Y": PAULIS[2],
    "T": np.diag([1, np.exp(1j * np.pi / 4)]),
    "V": np.exp(1j * np.pi / 4) * expm(-1j * np.pi / 4 * PAULIS[1]),
}


def kron(factors):
    return reduce(np.kron, factors, np.eye(1))


def row(types):
    return tys.ListArg([t.type_arg() for t in types])


def array_op(name, n):
    signature = tys.FunctionType([Q] * n, [Array(Q, n)])
    arguments = [tys.BoundedNatArg(n), Q.type_arg()]
    return ARRAYS.get_op(name).instantiate(arguments, signature if name == "new_array" else signature.flip())


def angle(body, half_turns):
    return body.add_op(tket_exts.rotation.from_halfturns_unchecked, body.load(FloatVal(half_turns)))


def random_step(module, body, qubits, rng, depth):
    """Adds one step on all the qubits, whose wires it replaces, and returns the step's matrix."""
    n = len(qubits)
    kind = rng.choice(["gate", "pauli", "pauli", "phase", "swap"] + ["control", "dagger", "power"] * depth)
    turns = rng.uniform(-2, 2)
    if kind == "gate":
        name, q = rng.choice(list(FIXED)), rng.randrange(n)
        qubits[q] = body.add_op(tket_exts.quantum().get_op(name).instantiate(), qubits[q])[0]
        return kron(FIXED[name] if i == q else np.eye(2) for i in range(n))
    if kind == "pauli":
        string = [rng.randrange(4) for _ in range(n)]
        qubits[:] = body.add_op(tket_exts.pauli_exp.pauli_exp(n, string), *qubits, angle(body, turns))[:n]
        return expm(-1j * np.pi * turns / 2 * kron(PAULIS[p] for p in string))
    if kind == "phase":
        body.add_op(tket_exts.global_phase().get_op("global_phase").instantiate(), angle(body, turns))
        return np.exp(1j * np.pi * turns) * np.eye(2**n)
    if kind == "swap":
        order = rng.sample(range(n), n)
        qubits[:] = [qubits[i] for i in order]
        return np.eye(2**n).reshape([2] * n + [2**n]).transpose([*order, n]).reshape(2**n, 2**n)

    controls = rng.randrange(n) if kind == "control" else 0
    inner, matrix = random_function(module, n - controls, rng, depth - 1)
    plain = tys.FunctionType.endo([Q] * (n - controls))
    rows = [row(plain.input), row([])]
    function = body.load_function(inner)
    modifier = tket_exts.modifier().get_op(f"{kind.title()}Modifier")
    if kind == "control":
        controlled = tys.FunctionType.endo([Array(Q, controls), *plain.input])
        op = modifier.instantiate(
            [tys.BoundedNatArg(controls), *rows], tys.FunctionType([plain], [controlled])
        )
        packed = body.add_op(array_op("new_array", controls), *qubits[:controls])
        call = body.add_op(ops.CallIndirect(), body.add_op(op, function), packed, *qubits[controls:])
        unpacked = body.add_op(array_op("unpack", controls), call[0])
        qubits[:] = [unpacked[i] for i in range(controls)] + [call[1 + i] for i in range(n - controls)]
        return block_diag(np.eye(2**n - len(matrix)), matrix)
    power = -1 if kind == "dagger" else rng.randrange(-2, 4)
    extra = [] if kind == "dagger" else [IntVal(power, 6)]
    op = modifier.instantiate(
        rows, tys.FunctionType([plain, *(v.to_value().type_() for v in extra)], [plain])
    )
    qubits[:] = body.add_op(ops.CallIndirect(), body.add_op(op, function, *map(body.load, extra)), *qubits)[
        :n
    ]
    return np.linalg.matrix_power(matrix, power)


def random_function(module, n, rng, depth):
    body = module.define_function("f", [Q] * n, [Q] * n, visibility="Private")
    qubits, matrix = list(body.inputs()), np.eye(2**n)
    for _ in range(4):
        matrix = random_step(module, body, qubits, rng, depth) @ matrix
    body.set_outputs(*qubits)
    return body, matrix


@pytest.mark.parametrize("seed", range(40))
def test_nested_modifiers_give_the_state_that_their_matrices_do(hugrun, tmp_path, seed):
    rng, n, module = random.Random(seed), 4, Module()
    function, matrix = random_function(module, n, rng, depth=3)
    main = module.define_main([])
    quantum = tket_exts.quantum
    qubits = [main.add_op(quantum.H, main.add_op(quantum.qAlloc)) for _ in range(n)]
    qubits = list(main.call(function, *qubits)[:n])
    shown = rng.randint(1, n)
    output = (
        tket_exts.debug()
        .get_op("StateResult")
        .instantiate([tys.StringArg("s"), tys.BoundedNatArg(shown)], tys.FunctionType.endo([Array(Q, shown)]))
    )
    array = main.add_op(output, main.add_op(array_op("new_array", shown), *qubits[:shown]))
    main.set_outputs(array, *qubits[shown:])
    (tmp_path / "p.hugr").write_bytes(Package([module.hugr]).to_bytes())

    mixture = dict(shots_of(hugrun, tmp_path / "p.hugr")[0])["STATE:s"]
    weights = np.array([probability for probability, _ in mixture])
    vectors = np.array([amplitudes for _, amplitudes in mixture]) @ [1, 1j]
    state = (matrix @ np.full(2**n, 2 ** (-n / 2))).reshape(2**shown, -1)
    assert np.allclose((vectors.T * weights) @ vectors.conj(), state @ state.conj().T, atol=1e-10, rtol=0)
    assert np.allclose(vectors @ vectors.conj().T, np.eye(len(weights)), atol=1e-9, rtol=0)
    assert list(weights) == sorted(weights, reverse=True)
