"""Runs hugrun, and the peers that several benchmarks use, on one thread."""

import functools
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from timing import Sampler

BIN = Path(os.environ["HUGRUN_BIN"])
P = 0.001
NOISE = ["--noise", f"p_2q={P},p_meas={P},p_init={P}"]
SCRATCH = tempfile.TemporaryDirectory()

type Shot = list[tuple[str, Any]]


def hugrun(program: Path, shots: int, *flags: str, keep: bool = True, subcommand: str = "run") -> bytes:
    """Returns the command's output. Without `keep`, the output goes to /dev/null."""
    command = [str(BIN / "hugrun"), subcommand, str(program), f"--shots={shots}", "--threads=1", "--seed=1"]
    output = subprocess.PIPE if keep else subprocess.DEVNULL
    done = subprocess.run([*command, *flags], stdout=output, stderr=subprocess.PIPE)
    if done.returncode != 0:
        raise RuntimeError(f"{done.args} ended with status {done.returncode}: {done.stderr.decode()}")
    return done.stdout


def sampler(program: Path, *flags: str) -> Sampler:
    return lambda shots: hugrun(program, shots, *flags, keep=False)


def outcomes(program: Path, shots: int, *flags: str) -> list[tuple[int, Shot]]:
    """Returns each distinct outcome's count and outputs."""
    lines = hugrun(program, shots, *flags).splitlines()
    return [(int(count), json.loads(shot)) for count, shot in (line.split(maxsplit=1) for line in lines)]


def packed_bits(program: Path, shots: int, *flags: str) -> Any:
    """Returns a row of bytes for each shot."""
    return np.frombuffer(hugrun(program, shots, "--format", "b8", *flags), np.uint8).reshape(shots, -1)


def kept_and_wrong(program: Path, shots: int) -> tuple[int, int]:
    """Counts the shots that do not exit early, and those of them whose first observable is 1."""
    found = [(count, dict(shot)) for count, shot in outcomes(program, shots, "--tag", "observables")]
    kept = [(count, shot["observables"][0]) for count, shot in found if "observables" in shot]
    return sum(count for count, _ in kept), sum(count for count, is_wrong in kept if is_wrong)


def whole_command(program: Path) -> tuple[float, Shot]:
    """Times one shot from spawning the process to its exit, without the time that `subprocess` would add."""
    command = [str(BIN / "hugrun"), "run", str(program), "--threads=1"]
    reader, writer = os.pipe()
    actions = [(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, {}, file_actions=actions), 0)
    took = time.perf_counter() - start
    os.close(writer)
    with open(reader) as printed:
        assert status == 0, f"{command} failed"
        return took, json.loads(printed.read().removeprefix("1 "))


def cpp_benchmark(name: str, *arguments: str | Path) -> str:
    """Returns what the program that is built from NAME.cpp prints."""
    return subprocess.check_output([BIN / f"bench_{name}", *arguments], text=True)


def build_for_selene(program: Path) -> Any:
    import selene_sim

    return selene_sim.build(program.read_bytes(), build_dir=Path(tempfile.mkdtemp(dir=SCRATCH.name)))


built_for_selene = functools.cache(build_for_selene)


class Selene:
    """Samples on Stim with noise, or on QuEST without. It keeps its shots, so that they can be checked."""

    def __init__(self, program: Path, qubits: int, noisy: bool = True) -> None:
        import selene_sim

        self.instance = built_for_selene(program)
        self.simulator = selene_sim.Stim() if noisy else selene_sim.Quest()
        self.options: dict[str, Any] = {"n_qubits": qubits}
        if noisy:
            self.options["error_model"] = selene_sim.DepolarizingErrorModel(p_2q=P, p_meas=P, p_init=P)
        self.shots: list[Shot] = []

    def __call__(self, count: int) -> None:
        self.shots += map(list, self.instance.run_shots(self.simulator, n_shots=count, **self.options))

    def totals(self) -> list[float]:
        """Returns the sum of each shot's outputs."""
        return [sum(float(np.sum(value)) for _, value in shot) for shot in self.shots]


def xtim(circuit: str, postselect: bool = False) -> Callable[..., Any]:
    """Samples the circuit's error model. With `postselect`, any detector that fires discards the shot."""
    import xtim

    parsed = xtim.Circuit(circuit)
    model = xtim.XdemSampler(parsed.detector_error_model_text(format="xdem"))
    mask = np.ones(parsed.num_detectors, bool) if postselect else None
    return lambda shots, seed=1: model.sample(shots, seed=seed, postselect=mask, status=False, threads=1)


def clifft(circuit: str, postselect: bool = False) -> Callable[..., Any]:
    """Samples detectors and observables. With `postselect`, it counts the shots where no detector fires."""
    import clifft

    program = clifft.compile(circuit)
    if postselect:
        program = clifft.compile(circuit, postselection_mask=[1] * program.num_detectors)
        return lambda shots, seed=1: clifft.sample_survivors(program, shots, seed=seed)
    return lambda shots, seed=1: clifft.sample_detectors(
        program, shots, seed=seed, separate_observables=True, bit_packed=True
    )


def in_batches(sample: Callable[..., Any], batch: int = 2**15) -> Sampler:
    """A peer that returns arrays can be twice as fast in batches, because their memory is used again."""

    def run(shots: int) -> None:
        for first in range(0, shots, batch):
            sample(min(shots - first, batch), seed=first)

    return run
