"""Checks hugrun's logical error rates against the published ones, on more shots than the tests can run."""

import csv
from functools import partial
from pathlib import Path

from checks import check_rate
from gross_code import NAMES, Experiment
from inputs import shared
from rows import Row, report
from runners import SCRATCH, kept_and_wrong
from scipy.stats import binomtest
from timing import size

from hugrun.decoding import program_from_stim

# Each circuit has its shots with post-selection and without it. Rates below 1e-7 get no shots.
CIRCUITS = {
    "msc_d3_inject_cultivate_p1e-3": ("Cultivation at distance 3", 300_000_000, 2_000_000),
    "msc_d5_inject_cultivate_p1e-3": ("Cultivation at distance 5", 0, 200_000),
    "distillation": ("Distillation on 85 qubits", 2_000_000, 2_000_000),
    "coherent_d3_r1": ("Coherent errors at distance 3, 1 round", 0, 2_000_000),
    "coherent_d3_r3": ("Coherent errors at distance 3, 3 rounds", 0, 2_000_000),
    "coherent_d5_r1": ("Coherent errors at distance 5, 1 round", 0, 200_000),
    "coherent_d5_r5": ("Coherent errors at distance 5, 5 rounds", 0, 2_000),
}


def gross_code(p: float, decoder: str) -> list[list[float]]:
    """The counts of failures must agree by a binomial test at 1%."""
    experiment, shots = Experiment(p, shared("qec")), size(100_000, 100)
    result = experiment.load(decoder).run(shots=shots, seed=1, progress=False)
    ours = int(result.column("logical").any(axis=1).sum())
    theirs, their_shots = experiment.published(decoder)
    chance = binomtest(ours, ours + theirs, shots / (shots + their_shots)).pvalue
    assert chance > 0.01, f"{ours} failures in {shots}, where {theirs} in {their_shots} are published"
    return [[ours / shots, theirs / their_shots]]


def magic_circuit(name: str, among: str, shots: int) -> list[list[float]]:
    circuit, program = shared(f"qec/magic/{name}.stim"), Path(SCRATCH.name, "circuit.hugr")
    lines = circuit.with_name("MANIFEST.tsv").read_text().splitlines()
    manifest = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    entry = next(entry for entry in manifest if entry["file"] == circuit.name)
    expected = float(entry[f"observable_0_among_{among}"].split()[0])
    program.write_bytes(program_from_stim(circuit, None, postselect=among == "kept"))
    kept, wrong = kept_and_wrong(program, size(shots, shots // 1000))
    check_rate(wrong, kept, expected, uncertainty=0.02 * min(expected, 0.1))
    return [[wrong / kept, expected]]


if __name__ == "__main__":
    for p in 0.002, 0.003:
        for decoder in "bp-osd", "relay-bp":
            work = f"Gross code at p = {p}, {NAMES[decoder]}"
            report(partial(gross_code, p, decoder), Row(work, "Published", unit="rate"))
    for name, (work, *counts) in CIRCUITS.items():
        for among, shots in zip(("kept", "all"), counts, strict=True):
            if shots:
                row = Row(f"{work}, among {among} shots", "The circuits' manifest", unit="rate")
                report(partial(magic_circuit, name, among, shots), row)
