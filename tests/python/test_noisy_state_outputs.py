"""State outputs and expectation values under noise, against exact density matrices."""

import itertools
import math
from functools import reduce

import numpy as np
import pytest
import selene_sim as selene
from guppylang import guppy
from guppylang.emulator import EmulatorBuilder
from guppylang.std.angles import angle
from guppylang.std.debug import state_output
from guppylang.std.qsystem import zz_phase
from guppylang.std.quantum import discard, h, qubit
from hardware_programs import run, step

import hugrun

LAYER, MEASUREMENT = 7.9e-3, 1.2e-3
PAULIS = {"I": np.eye(2), "X": np.eye(2)[::-1], "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}
PAIRS = ["".join(pair) for pair in itertools.product(PAULIS, repeat=2)][1:]
SUMS = ["*".join(f"{letter}{i}" for i, letter in enumerate(pair) if letter != "I") for pair in PAIRS]
SIMULATORS = [name for name in hugrun._options.ROWS["simulator"].names if name != "coinflip"]


def matrix(letters):
    return reduce(np.kron, (PAULIS[letter] for letter in letters))


def on(letter, *qubits):
    return matrix(letter if q in qubits else "I" for q in range(3))


def rotation(axis, half_turns):
    return (
        math.cos(math.pi * half_turns / 2) * np.eye(len(axis))
        - 1j * math.sin(math.pi * half_turns / 2) * axis
    )


class Exact:
    """Three qubits, as a density matrix for each set of them that may have leaked. It follows the manual."""

    def __init__(self, model):
        self.model = model
        self.parts = {frozenset(): np.diag(np.eye(8)[0]).astype(complex)}
        self.ready, self.waiting_since, self.dephasing_since = [0.0] * 3, [0.0] * 3, [0.0] * 3
        self.measurements = [0] * 3
        self.controller = 0.0

    def apply(self, unitary, qubits=(), probability=1.0):
        for leaked, part in self.parts.items():
            if not leaked & set(qubits):
                self.parts[leaked] = (
                    1 - probability
                ) * part + probability * unitary @ part @ unitary.conj().T

    def leak(self, q, probability):
        if self.model.get("leak2depolar"):
            self.parts = {
                leaked: (1 - probability) * part
                + probability / 4 * sum(on(p, q) @ part @ on(p, q) for p in PAULIS)
                for leaked, part in self.parts.items()
            }
            return
        for leaked, part in list(self.parts.items()):
            if q not in leaked:
                self.parts[leaked] = (1 - probability) * part
                self.parts[leaked | {q}] = self.parts.get(leaked | {q}, 0) + probability * part

    def start(self, qubits, seconds, ends_dephasing):
        now = max(self.controller, *(self.ready[q] for q in qubits))
        rate = self.model.get
        for q in qubits:
            if ends_dephasing:
                half_turns = 2 * rate("p_idle_quadratic_rate", 0) * (now - self.dephasing_since[q])
                if rate("coherent_dephasing", True):
                    self.apply(rotation(on("Z", q), half_turns))
                else:
                    self.apply(on("Z", q), probability=math.sin(1.5 * math.pi * half_turns / 2) ** 2)
                undisturbed = (1 - rate("p_meas_crosstalk", 0)) ** self.measurements[q]
                self.apply(on("Z", q), probability=(1 - undisturbed) / 2)
                self.dephasing_since[q], self.measurements[q] = now, 0
            self.apply(on("Z", q), probability=rate("p_idle_linear_rate", 0) * (now - self.waiting_since[q]))
            self.leak(q, rate("p_idle_leak_rate", 0) * (now - self.waiting_since[q]))
            self.waiting_since[q], self.ready[q] = now, now + seconds

    def run(self, circuit):
        for kind, a, b, turn in circuit:
            if kind == "rxy":
                self.start([a], 0, True)
                self.apply(rotation(on("XY"[b // 2], a), turn))
            elif kind == "zz":
                self.start([a, b], LAYER, False)
                self.apply(rotation(on("Z", a, b), turn), (a, b))
            else:
                # A fourth qubit is measured, and the controller waits for it.
                self.controller += MEASUREMENT
                self.measurements = [count + 1 for count in self.measurements]
        for q in 0, 1:
            self.start([q], 0, True)
        return self

    def mean(self, pair, when_leaked):
        """Returns the mean of a product of Paulis on the first two qubits."""
        total = 0
        for leaked, part in self.parts.items():
            kept = ["I" if q in leaked else letter for q, letter in enumerate(pair)]
            factor = math.prod(when_leaked[letter] for q, letter in enumerate(pair) if q in leaked)
            total += factor * np.trace(matrix([*kept, "I"]) @ part).real
        return total


def circuit(turn):
    """The two qubits that are shown end at different times, and the first is entangled with a third."""
    return [
        *[("rxy", q, 2, 0.5) for q in range(3)],
        ("zz", 0, 2, turn),
        ("zz", 0, 1, 0.5),
        ("rxy", 0, 0, 0.5),
        ("zz", 0, 1, 0.5),
        ("zz", 1, 2, 0.5),
        ("zz", 0, 2, 1),
        ("zz", 1, 2, -0.5),
        *[("mr", 3, 0, 0)] * 3,
    ]


def steps_of(gates):
    return [*(step(*gate) for gate in gates), step("state", 0, 1)]


def values_of(steps, model, **options):
    result = run(steps, model, width=4, expect={"state": SUMS}, **options)
    return result.column("state").reshape(len(result), -1)


def assert_means(values, exact):
    assert np.all(np.abs(values.mean(axis=0) - exact) <= 5 * values.std(axis=0) / len(values) ** 0.5 + 1e-9)


INCOHERENT = {"p_idle_quadratic_rate": 4, "coherent_dephasing": False}
MODELS = {
    "linear": {"p_idle_linear_rate": 10},
    "coherent": {"p_idle_quadratic_rate": 7},
    "incoherent": INCOHERENT,
    "crosstalk": {"p_meas_crosstalk": 0.2},
    "leaks": {"p_idle_leak_rate": 10},
    "leaks as Paulis": {"p_idle_leak_rate": 10, "leak2depolar": True},
    "all": {
        "p_idle_linear_rate": 3,
        "p_idle_quadratic_rate": 7,
        "p_meas_crosstalk": 0.1,
        "p_idle_leak_rate": 5,
    },
}


def cases(name):
    """Yields each simulator with a circuit that it can run."""
    is_coherent = name in ("coherent", "all")
    for simulator in SIMULATORS:
        if simulator != "stabilizer" or not is_coherent:
            yield simulator, circuit(1 if simulator in ("auto", "stabilizer") else 0.3)


@pytest.mark.parametrize("name", MODELS)
def test_an_expectation_value_has_the_noise_that_its_qubits_have_gathered(name):
    # A leaked qubit reads 1 in any basis.
    when_leaked = {"I": 1, "X": -1, "Y": -1, "Z": -1}
    for simulator, gates in cases(name):
        state = Exact(MODELS[name]).run(gates)
        values = values_of(steps_of(gates), MODELS[name], shots=4000, simulator=simulator)
        assert_means(values, [state.mean(pair, when_leaked) for pair in PAIRS])


@pytest.mark.parametrize("name", MODELS)
def test_a_state_output_has_that_noise_and_shows_a_leaked_qubit_as_one(name):
    when_leaked = {"I": 1, "X": 0, "Y": 0, "Z": -1}
    observables = np.array([matrix(pair) for pair in PAIRS])
    for simulator, gates in cases(name):
        state = Exact(MODELS[name]).run(gates)
        result = run(steps_of(gates), MODELS[name], width=4, shots=1000, simulator=simulator)
        densities = [sum(p * np.outer(v, v.conj()) for p, v in shot[-1][1]) for shot in result]
        values = np.einsum("sij,pji->sp", densities, observables).real
        assert_means(values, [state.mean(pair, when_leaked) for pair in PAIRS])
        if name not in ("leaks", "all"):
            # Each shot's state also has that shot's expectation values.
            expected = values_of(steps_of(gates), MODELS[name], shots=1000, simulator=simulator)
            assert np.allclose(values, expected, atol=1e-7)


@pytest.mark.parametrize("model", [MODELS["all"], MODELS["all"] | INCOHERENT], ids=["coherent", "incoherent"])
def test_an_output_changes_nothing_that_follows_it_and_does_not_depend_on_the_group(model):
    def shots(between, **options):
        # The retries give each shot times of its own.
        steps = [*(step(*gate) for gate in circuit(0.3)), step("retry", 3), between, step("zz", 0, 1, 0.5)]
        steps += [
            between,
            between,
            *(step("rxy", q, 2, 0.5) for q in range(3)),
            *(step("ml", q) for q in range(3)),
        ]
        return run(steps, model | {"measure_seconds": 0.01}, width=4, shots=200, **options)

    unseen = shots(step("rz", 0))
    alone = shots(step("state", 0, 1), expect={"state": SUMS}, group_size=1).column("state")
    # Two outputs at one moment agree.
    by_output = alone.reshape(200, 3, -1)
    assert by_output[:, 1] == pytest.approx(by_output[:, 2]) and by_output[:, 0] != pytest.approx(
        by_output[:, 1]
    )
    for simulator in set(SIMULATORS) - {"stabilizer"}:
        for expect in {}, {"state": SUMS}:
            seen = shots(step("state", 0, 1), expect=expect, simulator=simulator, group_size=200)
            assert np.array_equal(seen.column("m"), unseen.column("m")) and seen.duration == pytest.approx(
                unseen.duration
            )
        assert seen.column("state") == pytest.approx(alone, abs=1e-7)


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_under_selenes_leakage_a_pauli_on_a_leaked_qubit_is_its_mean_reading(simulator):
    p, bias = 0.2, 0.9
    steps = [step("rxy", 0, 2, 0.5), step("rxy", 1, 0, 1), step("state", 0, 1)]
    noise = {"p_leak": p, "leak_measurement_bias": bias}
    values = values_of(steps, None, noise=noise, shots=4000, simulator=simulator)

    def mean(letter, ideal):
        return 1 if letter == "I" else (1 - p) * ideal.get(letter, 0) + p * (1 - 2 * bias)

    assert_means(values, [mean(a, {"X": 1}) * mean(b, {"Z": -1}) for a, b in PAIRS])


@guppy
def entangled() -> None:
    a, b = qubit(), qubit()
    h(a)
    h(b)
    zz_phase(a, b, angle(0.5))
    state_output("first", a)
    state_output("pair", a, b)
    discard(a)
    discard(b)


@pytest.fixture(scope="module")
def emulator():
    return entangled.with_minimal_opt().emulator(2, builder=hugrun.Builder()).with_seed(1)


def registers(emulator, shots=1):
    """Returns each shot's whole register, with the first qubit as the high bit."""
    states = emulator.with_shots(shots).run().partial_state_dicts()
    return [each["first"]._inner.state.reshape(2, 2).T.ravel() for each in states]


IDEAL = rotation(matrix("ZZ"), 0.5) @ np.full(4, 0.5)
FIRST_LEAKS = {"channels": [{"after": "ZZPhase", "paulis": {"LI": 1}}]}


def test_selenes_state_files_have_the_noise_of_the_whole_register(emulator):
    def under(model, shots=1):
        return registers(emulator.with_error_model(model), shots)

    turn = rotation(PAULIS["Z"], 2 * 7 * LAYER)
    for model, expected in [
        ({"p_idle_linear_rate": 1000}, matrix("ZZ") @ IDEAL),
        ({"p_idle_quadratic_rate": 7}, np.kron(turn, turn) @ IDEAL),
        ({"p_idle_leak_rate": 1000}, [0, 0, 0, 1]),
    ]:
        assert abs(np.vdot(under(model)[0], expected)) == pytest.approx(1)
    # The partner of a leaked qubit is left in one of the two states that make up its mixture.
    found = {round(np.vdot(v, matrix("ZY") @ v).real, 6) for v in under(FIRST_LEAKS, 20)}
    assert found == {1, -1}


def test_selenes_stabilizers_have_it_too(emulator):
    def vectors(model, shots=1):
        result = emulator.stabilizer_sim().with_error_model(model).with_shots(shots).run()
        states = [selene.Stim.extract_states_dict(shot.entries)["pair"] for shot in result.results]
        return [np.array(state.get_single_state()) for state in states]

    assert abs(np.vdot(vectors({"p_idle_linear_rate": 1000})[0], matrix("ZZ") @ IDEAL)) == pytest.approx(1)
    assert abs(vectors({"p_idle_leak_rate": 1000})[0][3]) == pytest.approx(1)
    assert {round(np.vdot(v, matrix("ZY") @ v).real, 6) for v in vectors(FIRST_LEAKS, 20)} == {1, -1}


def test_under_selenes_leakage_a_state_is_shown_as_selene_shows_it(emulator):
    leakage = selene.SimpleLeakageErrorModel(p_leak=1)
    on_selene = entangled.with_minimal_opt().emulator(2, builder=EmulatorBuilder()).with_seed(1)
    ours, theirs = (registers(each.with_error_model(leakage))[0] for each in (emulator, on_selene))
    assert abs(np.vdot(ours, theirs)) == pytest.approx(1) == abs(np.vdot(ours, IDEAL))
