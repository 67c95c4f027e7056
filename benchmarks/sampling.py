"""What the benchmarks of shot rates share: timing hugrun and Selene on one thread, output included."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import selene_sim

BIN = Path(os.environ["HUGRUN_BIN"])
WORKLOADS = Path(__file__).parents[1] / "tests" / "data" / "workloads"
RUNS = 5
P = 0.001
NOISE = ["--noise", f"p_2q={P},p_meas={P},p_init={P}"]

type Shot = list[tuple[str, Any]]
type Runner = Callable[[int], object]


def hugrun(program: Path, shots: int, *flags: str, keep: bool = True) -> bytes:
    command = [str(BIN / "hugrun"), "run", str(program), "--shots", str(shots), "--threads", "1", *flags]
    output = subprocess.PIPE if keep else subprocess.DEVNULL
    return subprocess.run(command, stdout=output, stderr=subprocess.DEVNULL, check=True).stdout


class Selene:
    """Keeps every shot that it is timed on, for checking. Its build is not counted."""

    def __init__(self, instance: Any, qubits: int, noisy: bool) -> None:
        self.instance, self.qubits, self.noisy = instance, qubits, noisy
        self.shots: list[Shot] = []

    def __call__(self, count: int) -> None:
        simulator = selene_sim.Stim() if self.noisy else selene_sim.Quest()
        errors = (
            selene_sim.DepolarizingErrorModel(p_2q=P, p_meas=P, p_init=P)
            if self.noisy
            else selene_sim.IdealErrorModel()
        )
        shots = self.instance.run_shots(simulator, n_qubits=self.qubits, n_shots=count, error_model=errors)
        self.shots += [list(shot) for shot in shots]


@contextmanager
def selene(program: Path, qubits: int, noisy: bool) -> Iterator[Selene]:
    with tempfile.TemporaryDirectory() as folder:
        yield Selene(selene_sim.build(program.read_bytes(), build_dir=Path(folder)), qubits, noisy)


def xtim_sampler(circuit: str, postselect: bool = False) -> Callable[[int], Any]:
    """Samples the circuit's error model on one thread. With `postselect`, any detector discards a shot."""
    import numpy as np
    import xtim

    parsed = xtim.Circuit(circuit)
    sampler = xtim.XdemSampler(parsed.detector_error_model_text(format="xdem"))
    mask = np.ones(parsed.num_detectors, bool) if postselect else None
    return lambda shots: sampler.sample(shots, seed=1, postselect=mask, status=False, threads=1)


def seconds_a_shot(*runners: Runner) -> list[float]:
    """The runners take turns, each on enough shots to last a second."""

    def timed(runner: Runner, shots: int) -> float:
        start = time.perf_counter()
        runner(shots)
        return time.perf_counter() - start

    def enough(runner: Runner) -> int:
        shots = 4
        while (took := timed(runner, shots)) < 1:
            shots = int(shots * min(30, 1.3 / took))
        return shots

    counts = [enough(runner) for runner in runners]
    rounds = [[timed(runner, n) / n for runner, n in zip(runners, counts, strict=True)] for _ in range(RUNS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def check_means(ours: list[float], theirs: list[float]) -> None:
    error = statistics.pstdev(ours) * (1 / len(ours) + 1 / len(theirs)) ** 0.5
    assert abs(statistics.fmean(ours) - statistics.fmean(theirs)) <= 5 * error + 2 / len(theirs)


def report(name: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
    verdict = (
        "" if target is None else f"  target {target:.4g}x {'met' if theirs / ours >= target else 'MISSED'}"
    )
    times = f"hugrun {ours * 1e9:.1f} ns a shot, {peer} {theirs * 1e6:.3f} us"
    print(f"{name}: {times}, {theirs / ours:,.3f}x{verdict}", flush=True)
