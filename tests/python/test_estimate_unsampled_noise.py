"""`hugrun estimate` under coherent dephasing and Kraus operators, and on each simulator."""

import math

import pytest
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, output
from guppylang.std.qsystem import zz_phase
from guppylang.std.quantum import cx, discard, h, measure, qubit, ry, toffoli, z

import hugrun
from hugrun.noise import pauli_channel

LAYER = 7.9e-3
TURN = 0.2


@guppy
def vote(p: float) -> None:
    """Three qubits wait in |-> for one layer, and should then read 1. It fails if two of them do not."""
    qs, partners = array(qubit() for _ in range(3)), array(qubit() for _ in range(3))
    for i in range(3):
        h(qs[i])
        z(qs[i])
        zz_phase(qs[i], partners[i], angle(0.0))
        pauli_channel(qs[i], 0.0, 0.0, p)
        h(qs[i])
    wrong = 0
    for q in qs:
        wrong += int(not measure(q).read())
    for partner in partners:
        discard(partner)
    output("failed", wrong >= 2)


@guppy
def corrected(p: float) -> None:
    """A state with magic goes through the repetition code, and a Toffoli gate corrects it."""
    a, b, c = qubit(), qubit(), qubit()
    ry(a, angle(0.2))
    cx(a, b)
    cx(a, c)
    pauli_channel(a, p, 0.0, 0.0)
    pauli_channel(b, p, 0.0, 0.0)
    pauli_channel(c, p, 0.0, 0.0)
    cx(a, b)
    cx(a, c)
    toffoli(b, c, a)
    ry(a, angle(-0.2))
    output("failed", measure(a).read())
    discard(b)
    discard(c)


@pytest.fixture(scope="module")
def programs():
    return {each: hugrun.load(globals()[each].with_minimal_opt()) for each in ("vote", "corrected")}


def majority(p):
    return 3 * p**2 - 2 * p**3


def either(p, q):
    return p * (1 - q) + q * (1 - p)


def coherent(flip):
    """Returns the model whose rotation alone spoils a reading with this probability."""
    return {"p_idle_quadratic_rate": math.asin(math.sqrt(flip)) / (math.pi * LAYER)}


def damping(decay):
    operators = [[[1, 0], [0, math.sqrt(1 - decay)]], [[0, math.sqrt(decay)], [0, 0]]]
    return {"channels": [{"before": "measure", "kraus": operators}]}


def estimate(program, p, **options):
    return hugrun.estimate(program, "failed", args={"p": p}, **{"seed": 1, "threads": 1} | options)


def assert_near(found, exact):
    assert found.converged and abs(found.rate / exact - 1) < 4 * found.relative_error


@pytest.mark.parametrize("simulator", ["auto", "statevector", "mps"])
@pytest.mark.parametrize("method", ["direct", "fault-count"])
def test_failures_with_and_without_faults_both_count(programs, method, simulator):
    p, other = 0.01, 0.02
    for model, wrong in (coherent(other), either(p, other)), (damping(other), 1 - (1 - p) * (1 - other)):
        found = estimate(
            programs["vote"], p, noise_model=model, method=method, simulator=simulator, relative_error=0.15
        )
        assert_near(found, majority(wrong))
        assert (found.method, found.fewest_faults) == (method, 0)


@pytest.mark.parametrize("model", [coherent, damping])
def test_rare_failures_that_need_no_fault_are_found_or_allowed_for(programs, model):
    p = 1e-7
    assert_near(estimate(programs["vote"], p, noise_model=model(4e-3), relative_error=0.25), majority(4e-3))
    # The shots that fail with a fault are only a five-hundredth of all that do.
    with pytest.raises(hugrun.NotConverged) as stopped:
        estimate(programs["vote"], p, noise_model=model(1e-4), max_shots=300_000)
    assert stopped.value.estimate.low < majority(1e-4) < stopped.value.estimate.high
    with pytest.raises(ValueError, match="splitting would miss the shots that fail without faults"):
        estimate(programs["vote"], p, noise_model=model(1e-4), method="splitting")


@pytest.mark.parametrize("simulator", ["near-clifford", "statevector", "mps"])
@pytest.mark.parametrize("method", ["fault-count", "splitting"])
def test_an_entangled_state_gives_the_same_rate_on_each_simulator(programs, method, simulator):
    found = estimate(programs["corrected"], 1e-4, method=method, simulator=simulator)
    # Two flips leave X on the state, which keeps its component along X.
    assert_near(found, majority(1e-4) * math.cos(math.pi * TURN) ** 2)
    assert found.method == method and found.shots < 1e6


def test_a_truncation_that_makes_shots_fail_is_not_taken_for_noise(programs):
    with pytest.raises(ValueError, match="the program fails without noise"):
        estimate(programs["corrected"], 1e-4, max_bond=1)
