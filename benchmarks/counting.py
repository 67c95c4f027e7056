"""`hugrun count` against sampling the same noisy shots, on programs whose shots take different branches."""

import functools
import subprocess
from pathlib import Path

from sampling import BIN, NOISE, WORKLOADS, hugrun, report, seconds_a_shot

FLAGS = ["--seed", "1", *NOISE]


def count(program: Path, shots: int) -> None:
    command = [str(BIN / "hugrun"), "count", str(program), "--shots", str(shots), "--threads", "1", *FLAGS]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def sample(program: Path, shots: int) -> None:
    hugrun(program, shots, *FLAGS, keep=False)


def main() -> None:
    for name in "teleport", "repeat_until_success", "flag_memory":
        program = WORKLOADS / f"{name}.hugr"
        counting, sampling = seconds_a_shot(
            functools.partial(count, program), functools.partial(sample, program)
        )
        report(f"count {name}", counting, "sampling", sampling)


if __name__ == "__main__":
    main()
