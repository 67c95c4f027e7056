"""The clocks of `noise_model`, and the noise that qubits take while they wait, against closed forms."""

import math

import pytest
from guppylang import guppy
from guppylang.std.builtins import output
from guppylang.std.quantum import h, measure, qubit, z
from guppylang_internals.decorator import gpu, gpu_module
from hardware_programs import readings, run, step
from runs import DATA, assert_distribution

import hugrun

LAYER, MEASUREMENT = 7.9e-3, 1.2e-3


def assert_phase_flips(between, model, probability, **options):
    """Qubit 0 is in superposition during the steps, and then reads 1 if it has had a Z."""
    steps = [step("rxy", 0, 0, 0.5), *between, step("rxy", 0, 0, -0.5), step("mr", 0)]
    rows = readings(steps, model, **{"width": 4, "shots": 10_000} | options)
    assert_distribution(rows[:, -1], {0: 1 - probability, 1: probability})


def either(p, q):
    return p * (1 - q) + q * (1 - p)


IDLE = step("zz", 0, 1, 0)
OTHERS = step("zz", 1, 2, 0)


def test_linear_dephasing_is_charged_at_each_op_for_the_time_since_the_last():
    model = {"p_idle_linear_rate": 5, "memory_scale": 4, "scale": 0.5}
    assert_phase_flips([IDLE, IDLE], model, either(10 * LAYER, 10 * LAYER))
    # Gates on other qubits overlap, unless the qubit must wait for them.
    assert_phase_flips([OTHERS] * 3, model, 0)
    assert_phase_flips([OTHERS] * 3 + [IDLE], model, either(30 * LAYER, 10 * LAYER))
    # 70 qubits are five batches.
    assert_phase_flips([IDLE], model, 50 * LAYER, width=70)
    assert_phase_flips([IDLE], model | {"two_qubit_seconds": 0.01, "qubits_per_batch": 2}, 0.2)


def test_quadratic_dephasing_adds_up_until_a_gate_that_does_not_commute():
    model = {"p_idle_quadratic_rate": 5, "memory_scale": 4}
    angle = math.pi * 10 * 2 * LAYER
    assert_phase_flips([IDLE, IDLE], model, math.sin(angle) ** 2)
    incoherent = model | {"coherent_dephasing": False}
    assert_phase_flips([IDLE, IDLE], incoherent, math.sin(1.5 * angle) ** 2, simulator="stabilizer")
    # An echo undoes only the coherent form.
    echo = [IDLE, step("rxy", 0, 0, 1), IDLE, step("rxy", 0, 0, 1)]
    assert_phase_flips(echo, model, 0)
    half = math.sin(angle / 2) ** 2
    assert_phase_flips(echo, incoherent | {"coherent_to_incoherent_factor": 1}, either(half, half))
    with pytest.raises(hugrun.Panic, match="unless coherent_dephasing is false"):
        assert_phase_flips([IDLE], model, 0, simulator="stabilizer")


def test_a_waiting_qubit_leaks():
    rows = readings([IDLE, step("ml", 0)], {"p_idle_leak_rate": 20}, width=4, shots=10_000)
    assert_distribution(rows[:, 0], {0: 1 - 20 * LAYER, 2: 20 * LAYER})


@pytest.mark.parametrize("is_coherent", [False, True])
def test_each_shot_waits_for_its_own_retries(is_coherent):
    model = {
        "p_idle_quadratic_rate": 60,
        "coherent_dephasing": is_coherent,
        "coherent_to_incoherent_factor": 1,
    }
    expected = sum(math.sin(math.pi * 60 * MEASUREMENT * n) ** 2 / 2**n for n in range(1, 60))
    assert_phase_flips([step("retry", 1)], model, expected)
    duration = run([step("retry", 1)], {}, width=4, shots=10_000).duration
    assert duration.shortest == MEASUREMENT and duration.longest > 10 * MEASUREMENT
    assert duration.mean == pytest.approx(2 * MEASUREMENT, rel=0.03)


def test_every_duration_is_a_parameter():
    steps = [step("rxy", 0, 0, 1), step("rz", 0, 0, 1), IDLE, step("ml", 0)]
    times = {"one_qubit_seconds": 1, "two_qubit_seconds": 10, "measure_seconds": 100, "reset_seconds": 1000}
    assert run(steps, times, width=4).duration == (1211, 1211, 1211)
    assert run(steps, None, width=4).duration is None


def test_crosstalk_counts_each_measurement_and_reset_or_each_batch():
    resets = [step("reset", 1), step("reset", 2)]
    model = {"p_prep_crosstalk": 0.1, "p_prep_crosstalk_scale": 1.5, "prep_scale": 2}
    assert_phase_flips(resets, model, either(0.15, 0.15))
    assert_phase_flips(resets, model | {"crosstalk_per_gate": False}, 0.15)
    assert_phase_flips([step("mr", 1)], model | {"p_meas_crosstalk": 0.2}, either(0.15, 0.1))


def test_the_command_reports_the_duration_and_measurements_overlap_until_they_are_read(hugrun):
    said = hugrun(
        "run", DATA / "workloads" / "surface_d5.hugr", "--noise-model", "helios", "--shots", 100
    ).stderr
    # Each of five rounds has four layers of four batches and a measurement, and the data are measured last.
    assert f"a shot would take {5 * (16 * LAYER + MEASUREMENT) + MEASUREMENT:.4g} s" in said


@gpu_module("oracle", None)
class Oracle:
    @gpu
    def ask(self, reading: int) -> int: ...


@guppy
def waits_for_an_answer() -> None:
    oracle, q = Oracle(), qubit()
    h(q)
    if oracle.ask(0) == 1:
        z(q)
    h(q)
    output("flipped", measure(q).read())
    oracle.discard()


class Answers:
    def ask(self, reading: int) -> int:
        return reading


def test_qubits_wait_for_the_declared_latency_of_a_function():
    program = hugrun.load(waits_for_an_answer.with_minimal_opt(), modules={"oracle": Answers})
    model = {"p_idle_linear_rate": 0.1, "function_latency": {"ask": 2}}
    result = program.run(noise_model=model, shots=2000, seed=1)
    assert_distribution(result.column("flipped").tolist(), {False: 0.8, True: 0.2})
    assert result.duration.mean == pytest.approx(2 + MEASUREMENT)
    with pytest.raises(ValueError, match="function tell, but the program calls ask"):
        program.run(noise_model={"function_latency": {"tell": 2}})
