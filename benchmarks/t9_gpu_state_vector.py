"""T9: dense circuits on 30 qubits and a GPU. The work is in state_vector.cpp, which the GPU bundle runs too.

Given a folder, this only writes the circuits there.
"""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

from sampling import BIN, WORKLOADS

QUBITS = 30
NAMES = {"h": "H", "ry": "Ry", "rz": "Rz", "cz": "CZ", "crz": "CRz"}


def write(folder: Path) -> None:
    sys.path.append(str(WORKLOADS))
    dense = importlib.import_module("dense")
    for name, gates in ("qft_30", dense.qft(QUBITS)), ("random_30", dense.random_circuit(QUBITS)):
        (folder / f"{name}.hugr").write_bytes(
            dense.program(QUBITS, gates).with_minimal_opt().compile().to_bytes()
        )
        lines = (" ".join(map(str, [NAMES[gate], *qubits, *turns])) for gate, qubits, turns in gates)
        (folder / f"{name}.gates").write_text("\n".join(lines))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder))
            subprocess.run([BIN / "bench_state_vector", folder], check=True)
