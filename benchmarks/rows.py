"""Every benchmark reports through `report`, which prints its rows and saves them in the build folder."""

import json
import os
import platform
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

from timing import IS_REHEARSAL

FOLDER = Path(os.environ["HUGRUN_BIN"]).parent / "bench" / ("rehearsal" if IS_REHEARSAL else "rows")
# The word in a peer's name that identifies it, and the package whose version is recorded.
PACKAGES = {
    "Selene": "selene-sim",
    "hugr.cli": "hugr",
    "Stim's": "stim",
    "xtim": "xtim",
    "Clifft": "clifft",
    "qsim": "qsimcirq",
    "Aer": "qiskit-aer",
    "qulacs": "qulacs",
    "Lightning": "pennylane-lightning",
    "`ldpc`": "ldpc",
}
SCALES: dict[str, list[tuple[float, str]]] = {
    "seconds": [(1, " s"), (1e-3, " ms"), (1e-6, " µs"), (1e-9, " ns")],
    "bytes": [(2**20, " MiB")],
    "shots": [(1e9, " billion shots"), (1e6, " million shots"), (1, " shots")],
    "passes": [(1, " passes")],
    "rate": [(1, "")],
}


class NotMeasured(Exception):
    """A measurement raises this when the machine lacks what it needs. The message says what that is."""


def rounded(value: float, digits: int) -> str:
    value = float(f"{value:.{digits}g}")
    return f"{value:,.0f}" if value >= 1000 else f"{value:g}"


@dataclass(frozen=True)
class Row:
    work: str
    peer: str = ""
    wanted: float | None = None
    """The least ratio that meets the target."""
    unit: str = "seconds"
    ours: float | None = None
    theirs: float | None = None
    whole_command: float | None = None
    """The time of the `hugrun` command, where `ours` is that of a program that is already loaded."""
    lacks: str = ""
    failed: bool = False

    @property
    def ratio(self) -> float | None:
        return self.theirs / self.ours if self.ours and self.theirs and self.unit != "rate" else None

    @property
    def verdict(self) -> str:
        if self.failed or self.lacks:
            return "**failed**" if self.failed else f"not measured: {self.lacks}"
        if self.wanted is None or self.ratio is None:
            return ""
        return "met" if self.ratio >= self.wanted else "**missed**"

    def with_unit(self, value: float | None) -> str:
        if value is None:
            return ""
        scales = SCALES[self.unit]
        scale, name = next((each for each in scales if value >= 0.9995 * each[0]), scales[-1])
        return rounded(value / scale, 3) + name

    def cells(self) -> dict[str, str]:
        return {
            "Work": self.work,
            "hugrun": self.with_unit(self.ours),
            "Whole command": self.with_unit(self.whole_command),
            "Peer": self.peer,
            "Peer's figure": self.with_unit(self.theirs),
            "Ratio": f"{rounded(self.ratio, 2)}×" if self.ratio else "",
            "Wanted": f"{rounded(self.wanted, 2)}×" if self.wanted else "",
            "Verdict": self.verdict,
        }

    def __str__(self) -> str:
        labels = {"hugrun": "hugrun ", "Whole command": "whole command ", "Wanted": "wanted "}
        return " | ".join(labels.get(column, "") + text for column, text in self.cells().items() if text)


@dataclass
class Saved:
    machine: str
    versions: dict[str, str]
    rows: list[Row]


def this_machine() -> str:
    info = Path("/proc/cpuinfo").read_text()
    model = [*re.findall(r"model name\s*: (.*)", info), platform.machine()][0]
    vectors = " with AVX-512" if "avx512f" in info else " with AVX2" if "avx2" in info else ""
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{model}{vectors}, {os.cpu_count()} cores, {system}, Python {platform.python_version()}"


def path_of(benchmark: str) -> Path:
    return FOLDER / f"{benchmark}.json"


def forget(benchmark: str) -> None:
    path_of(benchmark).unlink(missing_ok=True)


def load(benchmark: str) -> Saved:
    if not path_of(benchmark).exists():
        return Saved(this_machine(), {}, [])
    saved = json.loads(path_of(benchmark).read_text())
    return Saved(saved["machine"], saved["versions"], [Row(**row) for row in saved["rows"]])


def add(benchmark: str, row: Row) -> None:
    """Prints the row and saves it, in place of any earlier one for the same work and peer."""
    print(f"  {row}", flush=True)
    saved = load(benchmark)
    saved.rows = [old for old in saved.rows if (old.work, old.peer) != (row.work, row.peer)] + [row]
    if row.theirs is not None:
        saved.versions |= {
            package: version(package) for word, package in PACKAGES.items() if word in row.peer
        }
    FOLDER.mkdir(parents=True, exist_ok=True)
    partial = FOLDER / f"{benchmark}.partial"
    partial.write_text(json.dumps(asdict(saved), indent=1))
    partial.replace(path_of(benchmark))


def report(measure: Callable[[], Sequence[Sequence[float]]], *rows: Row) -> None:
    """Makes one measurement and adds its rows. If it raises an exception, they are marked as failed.

    For each row, `measure` returns hugrun's figure, the peer's, and the whole command's. The last one or two
    may be left out.
    """
    try:
        done = [
            replace(row, **dict(zip(("ours", "theirs", "whole_command"), figures, strict=False)))  # type: ignore[arg-type]
            for row, figures in zip(rows, measure(), strict=True)
        ]
    except NotMeasured as reason:
        done = [replace(row, lacks=str(reason)) for row in rows]
    except Exception:
        traceback.print_exc()
        done = [replace(row, failed=True) for row in rows]
    for row in done:
        add(Path(sys.argv[0]).stem, row)
