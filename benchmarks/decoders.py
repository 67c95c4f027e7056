"""BP+OSD and Relay-BP on the gross code, against `ldpc` and `relay-bp`.

hugrun's time is that of running the whole HUGR program, and a peer's that of decoding alone. Failures are too
rare to compare here, so the check is only that they stay rare. published_rates.py counts them.
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import runners
from gross_code import NAMES, Experiment
from inputs import shared
from ldpc.bposd_decoder import BpOsdDecoder
from rows import Row, report
from timing import rounds_of, size, timed

from hugrun.decoding import DecoderConfig

RELAY_VERSION = "0.2.1"
FOLDER = Path(runners.SCRATCH.name)

# Decodes syndromes, and returns the seconds that it took and each shot's observables.
type Peer = Callable[[DecoderConfig, Any], tuple[float, Any]]


def matrices(config: DecoderConfig) -> tuple[Any, Any]:
    matrix = np.zeros((len(config.H) + len(config.O), config.faults), np.uint8)
    for row, ones in zip(matrix, [*config.H, *config.O], strict=True):
        row[list(ones)] = 1
    return matrix[: len(config.H)], matrix[len(config.H) :]


def on_ldpc(config: DecoderConfig, syndromes: Any) -> tuple[float, Any]:
    checks, observables = matrices(config)
    decoder = BpOsdDecoder(
        checks,
        error_channel=config.args["error_rate_vec"],
        bp_method="minimum_sum",
        ms_scaling_factor=0.0,
        max_iter=config.args["max_iterations"],
        osd_method="osd_cs",
        osd_order=config.args["osd_order"],
    )
    start = time.perf_counter()
    faults = [decoder.decode(syndrome) for syndrome in syndromes]
    return time.perf_counter() - start, np.array(faults) @ observables.T % 2


def on_relay(config: DecoderConfig, syndromes: Any) -> tuple[float, Any]:
    checks, observables = matrices(config)
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        priors, settings = config.args["error_rate_vec"], json.dumps(config.args)
        np.savez(
            file.name,
            checks=checks,
            observables=observables,
            priors=priors,
            syndromes=syndromes,
            settings=settings,
        )
        uv = [sys.executable, "-m", "uv", "run", "--quiet", "--no-project", "--python", "3.11"]
        script = str(Path(__file__).parent / "peers" / "relay.py")
        command = [*uv, "--with", f"relay-bp=={RELAY_VERSION}", "--with", "scipy", script]
        seconds, flips = json.loads(subprocess.check_output([*command, file.name]))
    return seconds, np.array(flips)


@cache
def memory_experiment() -> Experiment:
    experiment = Experiment(0.002, shared("qec"))
    experiment.write(FOLDER)
    return experiment


def measure(decoder: str, peer: Peer, our_shots: int, their_shots: int) -> list[list[float]]:
    experiment = memory_experiment()
    config, program = experiment.config(decoder), experiment.load(decoder)
    stim, seeds = experiment.circuit.compile_detector_sampler(seed=1), itertools.count()
    our_shots, their_shots = size(our_shots, 50), size(their_shots, 10)

    def theirs() -> float:
        detectors, flips = stim.sample(their_shots, separate_observables=True)
        seconds, found = peer(config, np.ascontiguousarray(detectors[:, experiment.detectors], np.uint8))
        assert (found != flips).any(axis=1).sum() <= 3
        return seconds / their_shots

    def ours() -> float:
        start = time.perf_counter()
        result = program.run(shots=our_shots, seed=next(seeds), threads=1, progress=False)
        seconds = time.perf_counter() - start
        assert result.column("logical").any(axis=1).sum() <= 3 + our_shots / 1000
        return seconds / our_shots

    # A few hard shots take much of the time, so the mean of the runs is fairer than their median.
    times = list(map(statistics.fmean, rounds_of(ours, theirs)))
    flags = "--device", "cpu", "--config", f"cudaq-qec={FOLDER / decoder}.yaml"
    return [[*times, timed(partial(runners.sampler(FOLDER / "memory.hugr", *flags), our_shots)) / our_shots]]


if __name__ == "__main__":
    relay = f"`relay-bp` {RELAY_VERSION}"
    # The numbers of shots make each run last a few seconds.
    report(partial(measure, "bp-osd", on_ldpc, 6000, 100), Row(NAMES["bp-osd"], "`ldpc`", 10))
    report(partial(measure, "relay-bp", on_relay, 2000, 120), Row(NAMES["relay-bp"], relay, 10))
    report(partial(measure, "first-solution", on_relay, 8000, 400), Row(NAMES["first-solution"], relay))
