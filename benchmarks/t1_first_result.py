"""T1: from a program's bytes to its first result, against Selene's build and run."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import selene_sim

BIN = Path(os.environ["HUGRUN_BIN"])
WORKLOADS = Path(__file__).parents[1] / "tests" / "data" / "workloads"
RUNS = 5


def selene(program: Path, simulator: object, qubits: int) -> tuple[float, list[str]]:
    """Each of these three gives its time and the shot's tags. Python's start and imports are not counted."""
    envelope = program.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        instance = selene_sim.build(envelope, build_dir=Path(folder))
        shot = list(instance.run(simulator, n_qubits=qubits))
        return time.perf_counter() - start, [tag for tag, _ in shot]


def in_process(program: Path) -> tuple[float, list[str]]:
    seconds, shot = subprocess.check_output([BIN / "bench_first_result", program], text=True).split(" ", 1)
    return float(seconds), [tag for tag, _ in json.loads(shot)]


def whole_command(program: Path) -> tuple[float, list[str]]:
    """From spawning the process to its exit, without the time that `subprocess` itself takes."""
    command = [str(BIN / "hugrun"), "run", str(program)]
    reader, writer = os.pipe()
    actions = [(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    os.waitpid(os.posix_spawn(command[0], command, {}, file_actions=actions), 0)
    took = time.perf_counter() - start
    os.close(writer)
    with open(reader) as printed:
        return took, [tag for tag, _ in json.loads(printed.read().removeprefix("1 "))]


def measure(name: str, simulator: object, qubits: int) -> None:
    program = WORKLOADS / f"{name}.hugr"
    # The first round warms the caches, Selene's linker's among them.
    rounds = [
        (selene(program, simulator, qubits), in_process(program), whole_command(program))
        for _ in range(RUNS + 1)
    ][1:]
    assert all(tags == runs[0][1] for runs in rounds for _, tags in runs)
    peer, inside, whole = (statistics.median(took for took, _ in runs) for runs in zip(*rounds, strict=True))
    print(f"T1 {name}: Selene builds and runs in {peer * 1e3:.0f} ms")
    for label, seconds, target in ("in process", inside, 100), ("whole command", whole, 50):
        verdict = "met" if peer / seconds >= target else "MISSED"
        print(f"  {label:14} {seconds * 1e3:6.2f} ms  {peer / seconds:4.0f}x  target {target}x {verdict}")


if __name__ == "__main__":
    measure("teleport", selene_sim.Quest(), 3)
    measure("surface_d11", selene_sim.Stim(), 241)
