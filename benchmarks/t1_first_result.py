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
PROGRAM = Path(__file__).parents[1] / "tests" / "data" / "workloads" / "teleport.hugr"
RUNS = 5


def selene() -> float:
    """Python's start and Selene's import are not counted."""
    envelope = PROGRAM.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        instance = selene_sim.build(envelope, build_dir=Path(folder))
        shot = list(instance.run(selene_sim.Quest(), n_qubits=3))
        took = time.perf_counter() - start
    assert shot in ([("bob", 0)], [("bob", 1)])
    return took


def in_process() -> float:
    seconds, shot = subprocess.check_output([BIN / "bench_first_result", PROGRAM], text=True).split(" ", 1)
    assert json.loads(shot) in ([["bob", False]], [["bob", True]])
    return float(seconds)


def whole_command() -> float:
    """From spawning the process to its exit, without the time that `subprocess` itself takes."""
    command = [str(BIN / "hugrun"), "run", str(PROGRAM)]
    reader, writer = os.pipe()
    start = time.perf_counter()
    child = os.posix_spawn(command[0], command, {}, file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)])
    _, status = os.waitpid(child, 0)
    took = time.perf_counter() - start
    os.close(writer)
    with open(reader) as printed:
        assert status == 0 and printed.read().startswith('1  [["bob", ')
    return took


def main() -> None:
    # The first round warms the caches, Selene's linker's among them.
    rounds = [(selene(), in_process(), whole_command()) for _ in range(RUNS + 1)][1:]
    peer, inside, whole = map(statistics.median, zip(*rounds, strict=True))
    print(f"T1 teleport: Selene builds and runs in {peer * 1e3:.0f} ms")
    for name, seconds, target in ("in process", inside, 100), ("whole command", whole, 50):
        verdict = "met" if peer / seconds >= target else "MISSED"
        print(f"  {name:14} {seconds * 1e3:6.2f} ms  {peer / seconds:4.0f}x  target {target}x {verdict}")


if __name__ == "__main__":
    main()
