"""Fixed circuits with T gates or small rotations on encoded qubits, against Clifft and xtim."""

from functools import partial
from pathlib import Path

import numpy as np
from checks import check_counts
from inputs import shared
from rows import Row, report
from runners import P, clifft, in_batches, kept_and_wrong, outcomes, packed_bits, sampler, xtim
from timing import seconds_a_run, seconds_a_shot, size

CHECKED = 500_000


def cultivation(distance: int, shots: int | None = None) -> list[list[float]]:
    """A shot is discarded at the first detector that fires. With `shots`, every run has that many."""
    program = shared(f"qec/magic/cultivation_d{distance}.hugr")
    circuit = shared(f"qec/magic/msc_d{distance}_inject_cultivate_p1e-3.stim").read_text()
    on_clifft, on_xtim = clifft(circuit, postselect=True), xtim(circuit, postselect=True)
    kept, _ = kept_and_wrong(program, CHECKED)
    check_counts(kept, on_clifft(CHECKED).passed_shots)
    check_counts(kept, on_xtim(CHECKED)[-1]["passed"])
    samplers = sampler(program), on_clifft, in_batches(on_xtim)
    if shots:
        ours, *theirs = (took / shots for took in seconds_a_run(*(partial(each, shots) for each in samplers)))
    else:
        ours, *theirs = seconds_a_shot(*samplers)
    return [[ours, each] for each in theirs]


def time_every_shot(program: Path, circuit: str, *flags: str) -> list[list[float]]:
    """Each shot runs to its end, and gives its bits. Clifft gets the faster of one call and of batches."""
    peer = clifft(circuit)
    ours, *theirs = seconds_a_shot(sampler(program, "--format", "b8", *flags), peer, in_batches(peer, 2**18))
    return [[ours, min(theirs)]]


def published_circuit(name: str, circuit_name: str) -> list[list[float]]:
    program, circuit = shared(f"qec/magic/{name}.hugr"), shared(f"qec/magic/{circuit_name}.stim").read_text()
    for tag, expected in zip(("detectors", "observables"), clifft(circuit)(CHECKED), strict=True):
        found = packed_bits(program, CHECKED, "--tag", tag)
        check_counts(*(np.unpackbits(bits, axis=1).sum(axis=0) for bits in (found, expected)))
    return time_every_shot(program, circuit)


def injection() -> list[list[float]]:
    program = shared("workloads/magic/inject_t_d5.hugr")
    circuit, noise = program.with_suffix(".clifft").read_text(), ["--noise", f"p_2q={P},p_meas={P}"]
    found = outcomes(program, CHECKED, *noise)
    for tag, bits in zip(("discard", "logical"), clifft(circuit)(CHECKED), strict=True):
        check_counts(sum(count for count, shot in found if dict(shot)[tag]), bits.any(axis=1).sum())
    return time_every_shot(program, circuit, *noise)


if __name__ == "__main__":
    work = "Magic state cultivation at distance 3"
    report(partial(cultivation, 3), Row(work, "Clifft", 1), Row(work, "xtim", 1))
    work = "Magic state cultivation at distance 5, 10^8 shots"
    report(partial(cultivation, 5, size(10**8, 10**5)), Row(work, "Clifft", 1), Row(work, "xtim"))
    report(
        partial(published_circuit, "distillation_85", "distillation"),
        Row("Magic state distillation on 85 qubits", "Clifft", 1),
    )
    report(
        partial(published_circuit, "coherent_d3_r3", "coherent_d3_r3"),
        Row("Distance-3 surface code with coherent errors, 3 rounds", "Clifft", 1 / 3),
    )
    report(injection, Row("A T gate injected into a distance-5 surface code", "Clifft", 1))
