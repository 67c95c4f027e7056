"""Calls, state vectors and decoding on a GPU. The GPU bundle runs the same C++ programs and peers."""

import functools
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import gpu_circuits
from gross_code import Experiment
from inputs import shared
from rows import NotMeasured, Row, report
from runners import SCRATCH, cpp_benchmark

HERE, FOLDER = Path(__file__).parent, Path(SCRATCH.name)
CIRCUITS = {"qft_30": "Fourier transform on 30 qubits", "random_30": "Random circuit on 30 qubits"}
CONFIG = FOLDER / "first-solution.yaml"
WANTED_DECODES = 500_000
NOT_INSTALLED = 77


@functools.cache
def calls() -> str:
    return str(cpp_benchmark("gpu_call", HERE))


@functools.cache
def state_vectors() -> str:
    gpu_circuits.write(FOLDER)
    return str(cpp_benchmark("state_vector", FOLDER))


@functools.cache
def seconds_a_decode() -> float:
    on_cuda(calls())
    Experiment(0.002, shared("qec")).write(FOLDER)
    return 1 / figures(r"CUDA +(\d+) decodes a second", on_cuda(cpp_benchmark("decoder", CONFIG)))[0][0]


def on_cuda(printed: str) -> str:
    if "CUDA  NOT MEASURED" in printed:
        raise NotMeasured("no GPU")
    return printed


def figures(pattern: str, printed: str, scale: float = 1) -> list[list[float]]:
    """Returns the numbers in the groups of each match."""
    return [[float(each) * scale for each in found.groups()] for found in re.finditer(pattern, printed)]


def peer_figures(pattern: str, script: str, *arguments: str | Path) -> list[float]:
    """Returns the figure for each of the settings that the peer's script tries."""
    done = subprocess.run(
        [sys.executable, HERE / "peers" / script, *arguments], stdout=subprocess.PIPE, text=True
    )
    if done.returncode == NOT_INSTALLED:
        raise NotMeasured(done.stdout.strip())
    done.check_returncode()
    return [each for (each,) in figures(pattern, done.stdout)]


def beside_bare_passes() -> list[list[float]]:
    printed = on_cuda(state_vectors())
    times = figures(r"CUDA +([\d.]+) s, a bare pass ([\d.]+) ms", printed)
    gates = figures(r"(\d+) gates", printed)
    return [[ours, count * one / 1e3] for (ours, one), (count,) in zip(times, gates, strict=True)]


def beside_custatevec() -> list[list[float]]:
    return [
        [ours, min(peer_figures(r"([\d.]+) s,", "custatevec.py", FOLDER / f"{name}.gates"))]
        for name, (ours, _) in zip(CIRCUITS, beside_bare_passes(), strict=True)
    ]


def beside_decoder(name: str) -> list[list[float]]:
    return [[seconds_a_decode(), 1 / max(peer_figures(r"(\d+) a second", "gpu_decoders.py", name, CONFIG))]]


if __name__ == "__main__":
    report(
        lambda: figures(r": ([\d.]+) us, \w+ floor ([\d.]+) us", on_cuda(calls()), 1e-6),
        Row("A call in one shot", "The launch floor", 1 / 1.15),
        Row("A call in one shot, with `--resident`", "The mailbox floor", 1 / 1.3),
        Row("A call across 100,000 shots", "The launch floor", 100),
    )
    report(
        lambda: figures(r"([\d.]+) us (?:in one shot|across)", calls(), 1e-6),
        Row("A call in one shot, on the host back end"),
        Row("A call across 100,000 shots, on the host back end"),
    )
    report(beside_bare_passes, *(Row(work, "A pass for each gate", 10) for work in CIRCUITS.values()))
    report(beside_custatevec, *(Row(work, "cuStateVec", 1) for work in CIRCUITS.values()))
    report(
        lambda: [found[::-1] for found in figures(r"(\d+) gates .* (\d+) passes", state_vectors())],
        *(Row(f"{work}, as planned", "A pass for each gate", unit="passes") for work in CIRCUITS.values()),
    )
    work = "First-solution Relay-BP on the gross code"
    report(
        lambda: [[seconds_a_decode(), 1 / WANTED_DECODES]], Row(work, f"{WANTED_DECODES:,} shots a second", 1)
    )
    report(partial(beside_decoder, "nv-qldpc"), Row(work, "NVIDIA's `nv-qldpc-decoder`", 2))
    report(partial(beside_decoder, "tridec"), Row(work, "tridec", 2))
