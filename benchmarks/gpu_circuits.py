"""Writes the 30-qubit circuits that state_vector.cpp and cuStateVec run, into the folder that it is given."""

import shutil
import sys
from pathlib import Path

from inputs import gate_list_program, workload_module

QUBITS = 30
NAMES = {"h": "H", "ry": "Ry", "rz": "Rz", "cz": "CZ", "crz": "CRz"}


def write(folder: Path) -> None:
    dense = workload_module("dense")
    for name, gates in ("qft", dense.qft(QUBITS)), ("random", dense.random_circuit(QUBITS)):
        shutil.copy(gate_list_program(name, QUBITS, gates), folder / f"{name}_{QUBITS}.hugr")
        lines = (" ".join(map(str, [NAMES[gate], *qubits, *turns])) for gate, qubits, turns in gates)
        (folder / f"{name}_{QUBITS}.gates").write_text("\n".join(lines))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
