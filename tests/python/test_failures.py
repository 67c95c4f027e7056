"""Runs that cannot finish stop cleanly, and keep what they have."""

import re
import resource
import signal
import subprocess

import pytest
from conftest import BIN
from guppylang import guppy
from guppylang.std.builtins import array, output
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import discard_array, h, qubit


@guppy
def stuck_at_one() -> None:
    output("shot", get_current_shot())
    while get_current_shot() == 1:
        pass


@guppy
def descend(n: int) -> int:
    return descend(n + 1) + 1


@guppy
def bottomless() -> None:
    output("before", 1)
    output("never", descend(0))


@guppy
def too_wide(count: int) -> None:
    output("before", 1)
    qubits = array(qubit() for _ in range(60))
    for i in range(count):
        h(qubits[i])
    discard_array(qubits)


@guppy
def takes(n: int, xs: array[bool, 2]) -> None:
    output("n", n)


@pytest.fixture
def compiled(tmp_path):
    def write(function):
        (tmp_path / "p.hugr").write_bytes(function.compile_function().to_bytes())
        return tmp_path / "p.hugr"

    return write


FIRST = '[["shot", 0]]\n'


def test_timeout(hugrun, compiled):
    done = hugrun("run", compiled(stuck_at_one), "--shots", 10, "--timeout", 1, "--format", "jsonl", status=1)
    assert done.stdout == FIRST
    assert "timed out at 1 s, with 1 of 10 shots finished" in done.stderr


def test_ctrl_c(compiled):
    command = [BIN / "hugrun", "run", compiled(stuck_at_one), "--shots", "10", "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        # A finished shot arrives although the next one never ends.
        assert process.stdout.readline() == FIRST
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "error: interrupted, with 1 of 10 shots finished\n")
    assert process.returncode == 1


def test_runaway_recursion(hugrun, compiled):
    done = hugrun("run", compiled(bottomless), status=1)
    assert done.stdout.startswith('1  [["before", 1], ["panic: stack overflow')
    assert "descend" in done.stderr and "bottomless" in done.stderr and len(done.stderr.splitlines()) < 10


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("count", "message"),
    [(26, "26 qubits in superposition need 1 GiB.*"), (60, ".*qubits in superposition need.*")],
)
def test_a_state_that_outgrows_the_memory(hugrun, compiled, count, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    command = "run", compiled(too_wide), "--threads", 1, "--simulator", "statevector", f"--arg=0={count}"
    done = hugrun(*command, status=1, preexec_fn=cap)
    assert re.fullmatch(rf'1  \[\["before", 1\], \["panic: {message}", 100001\]\]\n', done.stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["0=1"], "the argument 1 is missing; the program takes 0: int64, 1: borrow_array[2, bool]"),
        (["0=1", "1=[true, true]", "n=2"], "no argument named n"),
        (["0=1.5", "1=[true, true]"], "expected a whole number"),
        (["0=18446744073709551616", "1=[true, true]"], "expected a whole number"),
        (["0=1", "1=[true]"], "expected 2 items, found 1"),
        (["0=1", "1=[true, 1]"], "at $[1]: expected true or false"),
        (["0=1", "1=[true, true"], "the argument 1, at $[0]: expected true or false"),
    ],
)
def test_wrong_arguments(hugrun, compiled, arguments, message):
    assert message in hugrun("run", compiled(takes), *(f"--arg={a}" for a in arguments), status=1).stderr
