"""The bundle's steps that time hugrun, its floors and its peers.

Such a step passes if it measured something. Whether a target is met is a line of the summary.
"""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from jobs import HAS_GPU, SCRATCH, Failure, highlight, need_gpu, not_run
from runner import NOT_RUN

GROSS_CONFIG = Path("benchmarks/gross/first-solution.yaml")
TARGET_DECODES = 500_000


def stream(*command: str | Path) -> str:
    """Returns what a command prints, which goes into the summary at once in case time runs out."""
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            highlight(line.strip())
            lines.append(line)
    if process.returncode != 0:
        sys.exit(NOT_RUN if process.returncode == NOT_RUN else 1)
    return "".join(lines)


def benchmark(name: str, argument: str | Path) -> str:
    """Runs one of hugrun's benchmarks, unless an earlier step has, and returns what it printed."""
    kept: Path = SCRATCH / f"{name}.txt"
    if not kept.exists():
        kept.write_text(stream(f"bin/{name}", argument))
    printed = kept.read_text()
    if "NOT MEASURED" in printed:
        need_gpu()
        raise Failure(f"{name} could not use the GPU")
    return printed


def figures(pattern: str, printed: str) -> list[float]:
    if found := re.findall(pattern, printed):
        return [float(each) for each in found]
    raise Failure(f"nothing matches {pattern} in:\n{printed}")


def judge(subject: str, ratio: float, target: float) -> None:
    highlight(f"{subject}: {ratio:.2f}x  target {target:g}x {'met' if ratio >= target else 'MISSED'}")


def floors() -> None:
    need_gpu()
    if not Path("bin/gpu_floor").exists():
        not_run("the bundle was made without nvcc")
    stream("bin/gpu_floor")


def calls() -> None:
    benchmark("bench_gpu_call", "benchmarks")


def state_vectors() -> None:
    benchmark("bench_state_vector", "benchmarks")


def need_gross_code() -> None:
    if not GROSS_CONFIG.exists():
        not_run("the bundle was made without HUGRUN_SHARED, which has the gross code")


def decodes_each_second() -> float:
    return figures(r"CUDA +(\d+) decodes a second", benchmark("bench_decoder", GROSS_CONFIG))[0]


def decoder() -> None:
    need_gross_code()
    judge(f"hugrun beside {TARGET_DECODES:,} a second", decodes_each_second() / TARGET_DECODES, 1)


def unpack_peers() -> None:
    """Unpacks the wheels in peers/, where the peers' scripts will find them."""
    folder = SCRATCH / "peers"
    if not folder.exists():
        for wheel in Path("peers").glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(folder)
    os.environ["PYTHONPATH"] += f"{os.pathsep}{folder}"
    os.environ["LD_LIBRARY_PATH"] += f"{os.pathsep}{os.environ['CUDA_HOME']}/lib64"


def decoder_peer(name: str) -> None:
    need_gross_code()
    unpack_peers()
    printed = stream(
        sys.executable, "benchmarks/peers/gpu_decoders.py", name, GROSS_CONFIG, *["cpu"] * (not HAS_GPU)
    )
    judge(f"hugrun beside {name}", decodes_each_second() / max(figures(r"(\d+) a second", printed)), 2)


def custatevec() -> None:
    unpack_peers()
    peer = sys.executable, "benchmarks/peers/custatevec.py"
    if not HAS_GPU:
        stream(*peer)
    ours = figures(r"CUDA +([\d.]+) s,", benchmark("bench_state_vector", "benchmarks"))
    for name, seconds in zip(("qft_30", "random_30"), ours, strict=True):
        theirs = min(figures(r"([\d.]+) s,", stream(*peer, f"benchmarks/{name}.gates")))
        judge(f"hugrun beside cuStateVec on {name}", theirs / seconds, 1)
