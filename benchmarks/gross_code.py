"""The published memory experiment on the [[144,12,12]] code, from the folder that HUGRUN_SHARED names.

As a script, it writes a program and its configurations into a folder, for the GPU bundle.
"""

import csv
import os
import sys
from pathlib import Path
from typing import Any

import stim

from hugrun.decoding import DecoderConfig, program_from_stim, save_config

FOLDER = Path(os.environ.get("HUGRUN_SHARED", "../shared")) / "qec"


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
    def __init__(self, p: float) -> None:
        self.name = f"gross-memory-z-p{p}.stim"
        self.circuit = stim.Circuit.from_file(FOLDER / self.name)
        self.program = program_from_stim(self.circuit)
        self.detectors = memory_basis_detectors(self.circuit)

    def config(self, decoder: str) -> DecoderConfig:
        settings: dict[str, Any] = SETTINGS[decoder]
        return DecoderConfig.from_stim(self.circuit, "nv-qldpc-decoder", detectors=self.detectors, **settings)

    def published(self, decoder: str) -> tuple[int, int]:
        """Failures and shots."""
        rows = csv.DictReader((FOLDER / "published.tsv").read_text().splitlines(), delimiter="\t")
        row = next(row for row in rows if (row["circuit"], row["decoder"]) == (self.name, decoder))
        return int(row["failures"]), int(row["shots"])

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / "memory.hugr").write_bytes(self.program)
        for decoder in SETTINGS:
            save_config(folder / f"{decoder}.yaml", self.config(decoder))


if __name__ == "__main__":
    Experiment(0.002).write(Path(sys.argv[1]))
