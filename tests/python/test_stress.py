"""Programs of ten times the usual size, and runs in awkward surroundings."""

import os
import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import BIN, ROOT
from guppylang import guppy
from guppylang.std.builtins import array, output
from guppylang.std.quantum import collect_measurements, cx, h, measure_array, qubit
from runs import DATA

import hugrun

TELEPORT = DATA / "workloads" / "teleport.hugr"
EXAMPLE = ROOT / "examples" / "repetition.hugr"


@guppy
def long_array() -> None:
    squares = array(i * i for i in range(2_000_000))
    total = 0
    for square in squares:
        total += square
    output("total", total)


@guppy
def depth(n: int) -> int:
    return 0 if n == 0 else 1 + depth(n - 1)


@guppy
def deep_recursion() -> None:
    output("depth", depth(900_000))


@guppy
def wide_cat() -> None:
    qubits = array(qubit() for _ in range(10_000))
    h(qubits[0])
    for i in range(9_999):
        cx(qubits[i], qubits[i + 1])
    ones = 0
    for bit in collect_measurements(measure_array(qubits)):
        ones += int(bit)
    output("ones", ones)


@pytest.mark.parametrize(
    ("program", "shots", "values"),
    [
        (long_array, 3, {1_999_999 * 2_000_000 * 3_999_999 // 6}),
        (deep_recursion, 3, {900_000}),
        (wide_cat, 30, {0, 10_000}),
    ],
    ids=["array", "recursion", "qubits"],
)
def test_a_large_program(program, shots, values):
    assert {value for ((_, value),) in hugrun.run(program, shots=shots, seed=1)} == values


def test_a_closed_pipe_ends_an_endless_run_quietly():
    command = [BIN / "hugrun", "run", TELEPORT, "--shots", str(10**15), "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"[[")
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", -signal.SIGPIPE)


@pytest.mark.parametrize(
    "command", [("convert", "--to", "text"), ("draw",), ("circuit",)], ids=lambda c: c[0]
)
def test_a_file_that_does_not_fit_leaves_the_old_one(tmp_path, command):
    def cap():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (old := tmp_path / "café old.dot").write_text("old")
    arguments = [BIN / "hugrun", *command, DATA / "workloads" / "surface_d5.hugr", "-o", old]
    done = subprocess.run(arguments, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 1 and "café old.dot" in done.stderr and "too large" in done.stderr
    assert old.read_text() == "old" and os.listdir(tmp_path) == [old.name]


def test_runs_at_once_in_one_process_give_what_each_gives_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "an empty cache, é"))
    noise = {"p_2q": 0.01, "p_meas": 0.01}
    loaded = hugrun.load(DATA / "workloads" / "flag_memory.hugr")
    runs = 3 * [
        lambda seed: hugrun.run(EXAMPLE, shots=2000, seed=seed),
        lambda seed: hugrun.run(DATA / "gpu" / "repetition.hugr", shots=5000, seed=seed, noise=noise),
        lambda seed: hugrun.run(DATA / "workloads" / "repeat_until_success.hugr", shots=20_000, seed=seed),
        lambda seed: loaded.run(shots=3000, seed=seed, noise=noise),
    ]
    with ThreadPoolExecutor(len(runs)) as pool:
        together = list(pool.map(lambda run, seed: list(run(seed)), runs, range(len(runs))))
    assert together == [list(run(seed)) for seed, run in enumerate(runs)]
