"""Runs the same commands with an installed wheel and with an ordinary build, which must print the same.

check-wheel.sh calls this. Each command goes through both the wheel's native program and its Python module.
"""

import argparse
import difflib
import os
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

ROOT = Path(__file__).parents[1]
WORK = "tests/data/workloads"
NOISE = "--noise p_1q=0.002,p_2q=0.01,p_meas=0.01,p_init=0.01"
EXAMPLE = "examples/repetition.hugr"

# The types and options of decoders, each of which replaces the table in repetition.yaml.
PRIORS = "error_rate_vec: [0.03, 0.05, 0.02, 0.011, 0.04, 0.013, 0.07, 0.017, 0.009]"
DECODERS = {
    "table": ("multi_error_lut", "lut_error_depth: 2"),
    "bp-osd": ("nv-qldpc-decoder", f"{PRIORS}, use_osd: true, max_iterations: 10"),
    "relay-bp": (
        "nv-qldpc-decoder",
        f"{PRIORS}, bp_method: 3, composition: 1, gamma0: 0.1, gamma_dist: [-0.2, 0.6], bp_seed: 1,"
        " max_iterations: 10, srelay_config: {pre_iter: 5, num_sets: 4, stopping_criterion: All}",
    ),
}


def shots(program: str, count: int, flags: str = "") -> str:
    return f"run {program} --shots {count} --seed 1 --format jsonl --threads 2 --device cpu {flags}"


def commands(scratch: Path) -> dict[str, tuple[str, int]]:
    """Returns each command by its name, with the exit status that it must have."""
    ising = f"{WORK}/ising_16_10.hugr"
    retries = f"{WORK}/repeat_until_success.hugr"
    succeeding = {
        "classical code": shots(f"{WORK}/classical.hugr", 1),
        "coin flips": shots(f"{WORK}/flag_memory.hugr", 3, "--simulator coinflip"),
        "stabilizer": shots(f"{WORK}/surface_d5.hugr", 3000, f"--simulator stabilizer {NOISE}"),
        "stabilizer, Helios's noise": shots(f"{WORK}/flag_memory.hugr", 300, "--noise-model helios"),
        "near-Clifford": shots(retries, 2000, f"--simulator near-clifford {NOISE}"),
        "state vector": shots(ising, 200, "--simulator statevector"),
        "state vector, single precision": shots(ising, 20, "--simulator statevector --precision single"),
        "state vector, noisy": shots(retries, 2000, f"--simulator statevector {NOISE}"),
        "matrix product state": shots(ising, 200, "--simulator mps"),
        "matrix product state, noisy": shots(f"{WORK}/ising_98_3.hugr", 20, f"--simulator mps {NOISE}"),
        "GPU module": shots(EXAMPLE, 1000),
        "GPU kernel": shots(EXAMPLE, 200, "--module decoder.cu=tests/data/wheel/block.json"),
        "trace": f"trace {EXAMPLE} --seed 1 --shot 7 --device cpu {NOISE}",
        "count": f"count {retries} --shots 100 --seed 1",
        "convert": f"convert {EXAMPLE} --to text --no-zstd -o -",
    }
    table = (ROOT / "tests/data/gpu/repetition.yaml").read_text()
    for name, (kind, options) in DECODERS.items():
        config = scratch / f"{name}.yaml"
        config.write_text(
            table.replace("single_error_lut", f"{kind}\n    decoder_custom_args: {{{options}}}")
        )
        flags = f"--config cudaq-qec={config} --noise p_2q=0.1,p_meas=0.1"
        succeeding[f"decoder, {name}"] = shots("tests/data/gpu/repetition.hugr", 2000, flags)
    failing = {
        f"GPU module, {fault}": shots(EXAMPLE, 20, f"--module decoder.cu=tests/data/wheel/{fault}.cu")
        for fault in ("crash", "overflow")
    }
    return {name: (command, int(name in failing)) for name, command in (succeeding | failing).items()}


def compare(reference: str, tried: dict[str, list[str]], command: str, status: int) -> str:
    """Returns how the programs' output differs from the reference's, which is empty if they all agree."""

    def run(*program: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([*program, *command.split()], cwd=ROOT, capture_output=True, text=True)

    expected = run(reference)
    if expected.returncode != status or not expected.stdout:
        return f"The reference ended with status {expected.returncode}:\n{expected.stderr}"
    for name, program in tried.items():
        found = run(*program)
        if found.returncode != status:
            return f"The {name} ended with status {found.returncode}:\n{found.stderr}"
        if found.stdout != expected.stdout:
            lines = difflib.unified_diff(expected.stdout.splitlines(), found.stdout.splitlines(), n=0)
            return "\n".join([f"The {name} printed something else:", *islice(lines, 2, 10)])
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", required=True, help="the command of an ordinary build")
    parser.add_argument("--site", required=True, help="the folder in which pip installed the wheel")
    parser.add_argument("--python", required=True, help="a Python for the wheel's processor")
    parser.add_argument("loader", nargs="+", help="the command that starts a program of that processor")
    arguments = parser.parse_args()

    python = [*arguments.loader, arguments.python]
    tried = {
        "wheel's command": [*arguments.loader, f"{arguments.site}/bin/hugrun"],
        "wheel's package": [*python, f"{arguments.site}/bin/hugrun-python"],
    }
    os.environ["PYTHONPATH"] = arguments.site
    subprocess.run([*python, ROOT / "tests/data/wheel/use_package.py"], cwd=ROOT, check=True)

    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        cases = commands(Path(scratch))
        for name, (command, status) in cases.items():
            difference = compare(arguments.reference, tried, command, status)
            print(
                f"{name}: hugrun {command}\n{difference}" if difference else f"{name}: the same", flush=True
            )
            failed += bool(difference)
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
