"""Noise means what it means in Selene and in Stim. HUGRUN_PROGRAMS sets how many random programs run."""

import functools
import os

import numpy as np
import pytest
import selene_sim
from noisy_programs import calibration, program
from runs import DATA, bits_of, imported, noise_flags, worst_deviation

DEPOLARIZING = {"p_1q": 0.01, "p_2q": 0.04, "p_meas": 0.03, "p_init": 0.05}
LEAKAGE = {"p_leak": 0.01, "leak_measurement_bias": 0.8}
CASES = {
    "depolarizing": ("helios", DEPOLARIZING, {}),
    "sol": ("sol", DEPOLARIZING, {}),
    "soft rz": ("helios", DEPOLARIZING, {"p_rz": 0}),
    "leakage": ("helios", LEAKAGE, {}),
    "leakage, soft rz": ("helios", LEAKAGE, {"p_rz": 0}),
}
SHOTS = 3000


@pytest.fixture(scope="module")
def on_selene(tmp_path_factory):
    @functools.cache
    def run(source, case):
        folder = tmp_path_factory.mktemp("selene")
        (folder / f"{folder.name}.py").write_text(source)
        # Guppy's optimiser would cancel gates, and their noise with them.
        envelope = imported(folder / f"{folder.name}.py").main.with_minimal_opt().compile().to_bytes()
        (folder / "p.hugr").write_bytes(envelope)
        platform, noise, soft = CASES[case]
        kind = selene_sim.SimpleLeakageErrorModel if "p_leak" in noise else selene_sim.DepolarizingErrorModel
        instance = selene_sim.build(envelope, build_dir=folder / "build", platform=platform)
        shots = instance.run_shots(
            selene_sim.Quest(),
            n_qubits=5,
            n_shots=SHOTS,
            error_model=kind(**noise),
            runtime=selene_sim.SoftRZRuntime() if soft else selene_sim.SimpleRuntime(),
            random_seed=1,
        )
        return folder / "p.hugr", np.array([[value for _, value in shot] for shot in shots])

    return run


def compare(hugrun, on_selene, source, case, planted=()):
    platform, noise, soft = CASES[case]
    file, theirs = on_selene(source, case)
    options = "--platform", platform, *noise_flags(noise | soft | dict(planted))
    ours = bits_of(hugrun, file, theirs.shape[1], 30_000, *options)
    for other in ("--group-size", 1), ("--simulator", "statevector"):
        assert (bits_of(hugrun, file, theirs.shape[1], 1000, *options, *other) == ours[:1000]).all()
    return worst_deviation(ours, theirs)


@pytest.mark.parametrize("seed", range(int(os.environ.get("HUGRUN_PROGRAMS", 2))))
def test_random_programs_agree_with_selene(hugrun, on_selene, seed):
    source = program(seed, is_clifford=seed % 2 == 0)
    assert compare(hugrun, on_selene, source, list(CASES)[seed % len(CASES)]) < 4.5


@pytest.mark.parametrize("case", CASES)
def test_each_gate_has_selenes_faults(hugrun, on_selene, case):
    # Selene's SoftRZRuntime has no leakage-aware measurement.
    assert compare(hugrun, on_selene, calibration(case == "leakage"), case) < 4.5


@pytest.mark.parametrize("planted", [{name: 2 * p} for name, p in DEPOLARIZING.items()] + [{"p_rz": 0}])
def test_the_comparison_with_selene_sees_a_wrong_rate(hugrun, on_selene, planted):
    assert compare(hugrun, on_selene, calibration(False), "depolarizing", planted) > 4.5


@pytest.fixture(scope="module")
def on_stim():
    circuit = imported(DATA / "workloads" / "surface.py").stim_memory(5, 0.01)
    return circuit.compile_detector_sampler(seed=1).sample(200_000, append_observables=True)


@pytest.mark.parametrize("planted", [{}, {"p_2q": 0.0105}, {"p_meas": 0.011}, {"p_init": 0.012}])
def test_a_surface_code_has_stims_detector_rates_and_correlations(hugrun, on_stim, planted):
    noise = {"p_2q": 0.01, "p_meas": 0.01, "p_init": 0.01} | planted
    ours = bits_of(
        hugrun, DATA / "workloads" / "surface_d5.hugr", on_stim.shape[1], 200_000, *noise_flags(noise)
    )
    assert (worst_deviation(ours, on_stim) > 5) == bool(planted)
    if not planted:
        # With the rates right, faults that are wrongly grouped would still show here.
        shuffled = np.random.default_rng(1).permuted(ours, axis=0)
        assert worst_deviation(shuffled, on_stim) > 5


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("p_2q=1.5", "from 0 to 1 for p_2q"),
        ("p_2q=nan", "from 0 to 1 for p_2q"),
        ("p_2q=1%", "from 0 to 1 for p_2q"),
        ("p_2q=", "from 0 to 1 for p_2q"),
        ("p_2q=0,001", 'but has "001"'),
        ("p2q=0.1", "the names are p_1q"),
        ("p_2q=0.1,p_2q=0.2", "p_2q twice"),
    ],
)
def test_bad_noise_is_refused(hugrun, setting, message):
    assert message in hugrun("run", DATA / "workloads" / "teleport.hugr", "--noise", setting, status=2).stderr
