"""T12 and T13: BP+OSD and Relay-BP on the gross code, against `ldpc` and `relay-bp`.

hugrun's time is that of running the whole HUGR program, and a peer's that of decoding alone. Failures are too
rare for the peers to count, so hugrun's counts are compared with the published ones, which those peers gave.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gross_code import FOLDER, SETTINGS, Experiment
from ldpc.bposd_decoder import BpOsdDecoder
from scipy.stats import binomtest

import hugrun
from hugrun.decoding import DecoderConfig

RUNS = 5
PEER_SHOTS = 200
OUR_SHOTS = 4000
COUNTED_SHOTS = 100_000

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
        command = [
            *uv,
            "--with",
            "relay-bp==0.2.1",
            "--with",
            "scipy",
            str(Path(__file__).with_name("relay_peer.py")),
        ]
        seconds, flips = json.loads(subprocess.check_output([*command, file.name]))
    return seconds, np.array(flips)


def load(experiment: Experiment, decoder: str) -> hugrun.Program:
    return hugrun.load(experiment.program, configs={"cudaq-qec": experiment.config(decoder)}, device="cpu")


def compare_speed(experiment: Experiment, decoder: str, name: str, peer: Peer, target: int | None) -> None:
    config, program = experiment.config(decoder), load(experiment, decoder)
    sampler = experiment.circuit.compile_detector_sampler(seed=1)
    theirs, ours, wrong = [], [], 0
    for seed in range(RUNS):
        detectors, flips = sampler.sample(PEER_SHOTS, separate_observables=True)
        seconds, found = peer(config, np.ascontiguousarray(detectors[:, experiment.detectors], np.uint8))
        theirs.append(seconds / PEER_SHOTS)
        wrong += (found != flips).any(axis=1).sum()
        start = time.perf_counter()
        program.run(shots=OUR_SHOTS, seed=seed, threads=1, progress=False)
        ours.append((time.perf_counter() - start) / OUR_SHOTS)
    assert wrong <= 3
    # A few hard shots take much of the time, so the mean of the runs is fairer than their median.
    slow, fast = statistics.fmean(theirs), statistics.fmean(ours)
    verdict = f"  target {target}x {'met' if slow / fast >= target else 'MISSED'}" if target else ""
    times = f"hugrun {fast * 1e3:.3f} ms a shot, {name} {slow * 1e3:.2f} ms"
    print(f"  {decoder}: {times}, {slow / fast:.1f}x{verdict}", flush=True)


def compare_failures(experiment: Experiment, decoder: str) -> None:
    result = load(experiment, decoder).run(shots=COUNTED_SHOTS, seed=1, progress=False)
    ours = int(result.column("logical").any(axis=1).sum())
    theirs, shots = experiment.published(decoder)
    chance = binomtest(ours, ours + theirs, COUNTED_SHOTS / (COUNTED_SHOTS + shots)).pvalue
    counts = f"{ours} in {COUNTED_SHOTS:,}, published {theirs} in {shots:,}"
    verdict = "agrees" if chance > 0.01 else "DIFFERS"
    print(f"  {decoder} on {experiment.name}: {counts}, p = {chance:.2f} {verdict}", flush=True)


def main() -> None:
    if not FOLDER.is_dir():
        return print(f"T12, T13 NOT MEASURED, since there is no {FOLDER}")
    experiment = Experiment(0.002)
    print("T12 one thread")
    compare_speed(experiment, "bp-osd", "ldpc", on_ldpc, 10)
    compare_speed(experiment, "relay-bp", "relay-bp", on_relay, 10)
    compare_speed(experiment, "first-solution", "relay-bp", on_relay, None)
    print("T12 failures")
    for each in experiment, Experiment(0.003):
        for decoder in "bp-osd", "relay-bp":
            compare_failures(each, decoder)
    with tempfile.TemporaryDirectory() as folder:
        experiment.write(Path(folder))
        for decoder in SETTINGS:
            target = ", whose target is 500000 a second on CUDA" if decoder == "first-solution" else ""
            print(f"T13 {decoder}{target}", flush=True)
            subprocess.run(
                [Path(os.environ["HUGRUN_BIN"]) / "bench_decoder", f"{folder}/{decoder}.yaml"], check=True
            )


if __name__ == "__main__":
    main()
