"""The published memory experiment on the [[144,12,12]] code, which is known as the gross code.

As a script, it reads the circuit from the folder that HUGRUN_SHARED names, and writes a program and its
configurations into the given folder, for the GPU bundle.
"""

import csv
import os
import sys
from pathlib import Path
from typing import Any

import stim

import hugrun
from hugrun.decoding import DecoderConfig, program_from_stim, save_config

NAMES = {
    "bp-osd": "BP+OSD",
    "relay-bp": "Relay-BP, best of five solutions",
    "first-solution": "Relay-BP, first solution",
}


def relay(solutions: int) -> dict[str, Any]:
    legs = {"pre_iter": 80, "num_sets": 300, "stopping_criterion": "NConv", "stop_nconv": solutions}
    spread = [-0.22628432386414646, 0.6216020925981884]
    return dict(
        bp_method=3, composition=1, max_iterations=60, gamma0=0.15, gamma_dist=spread, srelay_config=legs
    )


SETTINGS = {
    "bp-osd": dict(bp_method=1, scale_factor=0, max_iterations=80, use_osd=True, osd_method=3, osd_order=10),
    "relay-bp": relay(5),
    "first-solution": relay(1),
}


def memory_basis_detectors(circuit: stim.Circuit) -> list[int]:
    """Returns the detectors that read Z measurements, which are the only ones that the decoders see."""
    is_z: list[bool] = []
    kept = []
    for instruction in circuit.flattened():
        is_z += [instruction.name == "M"] * instruction.num_measurements
        if instruction.name == "DETECTOR":
            kept.append(all(is_z[target.value] for target in instruction.targets_copy()))
    return [index for index, is_kept in enumerate(kept) if is_kept]


class Experiment:
    def __init__(self, p: float, circuits: Path) -> None:
        self.circuits = circuits
        self.name = f"gross-memory-z-p{p}.stim"
        self.circuit = stim.Circuit.from_file(self.circuits / self.name)
        self.program = program_from_stim(self.circuit)
        self.detectors = memory_basis_detectors(self.circuit)

    def config(self, decoder: str) -> DecoderConfig:
        settings: dict[str, Any] = SETTINGS[decoder]
        return DecoderConfig.from_stim(self.circuit, "nv-qldpc-decoder", detectors=self.detectors, **settings)

    def load(self, decoder: str) -> hugrun.Program:
        return hugrun.load(self.program, configs={"cudaq-qec": self.config(decoder)}, device="cpu")

    def published(self, decoder: str) -> tuple[int, int]:
        """Returns the published numbers of failures and of shots."""
        rows = csv.DictReader((self.circuits / "published.tsv").read_text().splitlines(), delimiter="\t")
        row = next(row for row in rows if (row["circuit"], row["decoder"]) == (self.name, decoder))
        return int(row["failures"]), int(row["shots"])

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / "memory.hugr").write_bytes(self.program)
        for decoder in SETTINGS:
            save_config(folder / f"{decoder}.yaml", self.config(decoder))


if __name__ == "__main__":
    Experiment(0.002, Path(os.environ["HUGRUN_SHARED"], "qec")).write(Path(sys.argv[1]))
