"""`hugrun circuit` on programs that are not Clifford. Clifft samples what it writes."""

import clifft
import numpy as np
import pytest
from runs import compiled, noise_flags
from test_stim_programs import SHOTS, assert_alike

import hugrun as package

SOURCE = """
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, control, dagger, output
from guppylang.std.qsystem import phased_x, zz_phase
from guppylang.std.quantum import *

@guppy
def main() -> None:
    a, b, c, d = qubit(), qubit(), qubit(), qubit()
    ry(a, angle(0.6))
    rx(b, angle(0.4))
    phased_x(c, angle(0.45), angle(0.2))
    h(d)
    t(d)
    crz(a, b, angle(0.7))
    toffoli(a, b, c)
    zz_phase(c, d, angle(0.3))
    with control(d):
        rx(a, angle(0.6))
        h(b)
    with control(a, b), dagger:
        ry(d, angle(0.3))
    h(a)
    flipped = measure(a).read()
    if flipped:
        x(d)
    tdg(d)
    v(d)
    h(b)
    output("d", array(flipped, not measure(b).read(), measure(c).read()))
    output("o", not measure(d).read())
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("dialect"), SOURCE)


@pytest.mark.parametrize("noise", [{"p_2q": 0}, {"p_2q": 0.01, "p_meas": 0.03, "p_init": 0.02}])
def test_the_circuit_gives_the_programs_outputs(hugrun, program, noise):
    done = hugrun("circuit", program, "--detectors", "d", "--observables", "o", *noise_flags(noise))
    assert "Stim cannot" in done.stderr
    theirs = clifft.sample(clifft.compile(done.stdout), SHOTS, seed=1)
    ours = package.run(program, shots=SHOTS, seed=1, noise=noise)
    assert_alike(
        np.column_stack([ours.column("d"), ours.column("o")]),
        np.hstack([theirs.detectors, theirs.observables]),
    )


def test_gates_keep_their_names_and_angles(hugrun, program):
    lines = hugrun("circuit", program).stdout.splitlines()
    assert {"R_Y(0.6) 0", "R_X(0.4) 1", "T 3", "T_DAG 3", "CCX 0 1 2"} <= set(lines)


def test_the_noise_of_a_conditional_pauli_is_refused(hugrun, program):
    assert "in some shots only" in hugrun("circuit", program, "--noise", "p_1q=0.01", status=1).stderr
