"""Finds the benchmarks' programs, and keeps those that take time to make in the build folder."""

import hashlib
import importlib
import os
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rows import FOLDER, NotMeasured

WORKLOADS = Path(__file__).resolve().parents[1] / "tests" / "data" / "workloads"


def shared(path: str) -> Path:
    """Returns a file of published circuits and programs, which are not part of the repository."""
    if not os.environ.get("HUGRUN_SHARED"):
        raise NotMeasured("`HUGRUN_SHARED` is not set")
    return Path(os.environ["HUGRUN_SHARED"], path)


def workload_module(name: str) -> Any:
    sys.path.append(str(WORKLOADS))
    return importlib.import_module(name)


def kept(name: str, source: Path, make: Callable[[], bytes]) -> Path:
    """Returns a file of what `make` gives. It is made again only if `source` or Guppy has changed."""
    digest = hashlib.sha256(source.read_bytes() + version("guppylang").encode()).hexdigest()[:12]
    path: Path = FOLDER.parent / "inputs" / f"{name}-{digest}.hugr"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".partial").write_bytes(make())
        path.with_suffix(".partial").replace(path)
    return path


def compiled(name: str, module: str, function_in: Callable[[Any], Any]) -> Path:
    """Compiles the Guppy function that `function_in` takes from one of the workloads' modules."""
    source = WORKLOADS / f"{module}.py"
    return kept(name, source, lambda: function_in(workload_module(module)).compile().to_bytes())


def gate_list_program(name: str, qubits: int, gates: list[Any]) -> Path:
    """Compiles a list of gates from dense.py as it is, so that the peers can run the very same gates."""
    return compiled(
        f"{name}_{qubits}", "dense", lambda dense: dense.program(qubits, gates).with_minimal_opt()
    )
