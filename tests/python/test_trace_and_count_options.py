"""`trace` and `count` with leakage, wide state outputs and arguments that differ by shot."""

import functools
import json

import numpy as np
import pytest
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, output
from guppylang.std.debug import state_output
from guppylang.std.qsystem import measure_leaked
from guppylang.std.quantum import cx, discard, discard_array, measure, qubit, ry, t

import hugrun as package


@guppy
def reacts_to_leaks() -> None:
    a, b = qubit(), qubit()
    cx(a, b)
    result = measure_leaked(a)
    has_leaked = result.is_leaked()
    result.discard()
    if has_leaked:
        t(b)
    output("leaked", has_leaked)
    discard(b)


@guppy
def wide_state(turn: float) -> bool:
    qs = array(qubit() for _ in range(60))
    for i in range(59):
        ry(qs[i], angle(turn))
        cx(qs[i], qs[i + 1])
    helper = qubit()
    cx(qs[0], helper)
    outcome = measure(helper).read()
    if outcome:
        t(qs[3])
    state_output("psi", qs)
    discard_array(qs)
    return outcome


@guppy
def only_a_state(turn: float) -> None:
    wide_state(turn)


@guppy
def state_and_bit(turn: float) -> None:
    output("bit", wide_state(turn))


@functools.cache
def loaded(name):
    return package.load(globals()[name])


WIDE = {"args": {"turn": 0.4}, "seed": 1}


@pytest.mark.parametrize("noise", [{"noise": {"p_leak": 0.1}}, {"noise_model": "helios"}])
def test_a_count_follows_the_branches_that_leaks_take(noise):
    program = loaded("reacts_to_leaks")
    leaked = program.run(shots=100_000, seed=1, **noise).column("leaked").mean()
    assert package.count(program, shots=100_000, seed=1, **noise).t_gates.mean == pytest.approx(leaked)
    assert leaked > 0
    assert not package.count(program, noise={"p_2q": 0.1}).is_sampled


@pytest.mark.parametrize("name", ["only_a_state", "state_and_bit"])
def test_a_count_writes_no_state_out(name):
    bits = loaded("state_and_bit").run(shots=20, tags=["bit"], **WIDE).column("bit")
    assert 0 < bits.mean() < 1
    assert package.count(loaded(name), shots=20, **WIDE).t_gates.mean == pytest.approx(bits.mean())


def test_a_trace_takes_expectation_values(hugrun, tmp_path):
    expect = {"psi": "Z5 + X6*X7"}
    value = loaded("only_a_state").run(shots=3, expect=expect, **WIDE).column("psi")[2]
    assert package.trace(loaded("only_a_state"), shot=2, expect=expect, **WIDE).outputs == [
        ("psi", pytest.approx(value))
    ]
    file = tmp_path / "wide.hugr"
    file.write_bytes(only_a_state.compile_function().to_bytes())
    flags = "--seed", 1, "--shot", 2, "--arg", "0=0.4", "--expect", f"psi={expect['psi']}"
    lines = hugrun("trace", file, *flags, "--format", "jsonl").stdout.splitlines()
    events = map(json.loads, lines)
    assert [event["value"] for event in events if event["kind"] == "output"] == [pytest.approx(value)]


def test_a_state_that_is_too_wide_to_list_is_refused_with_advice():
    end = package.trace(loaded("only_a_state"), **WIDE)[-1]
    assert end.name == "panic" and "at most 24 qubits, and this one has 60; --expect" in end.message


@pytest.mark.parametrize("function", [package.trace, package.count])
def test_arguments_by_shot_are_for_runs(function):
    with pytest.raises(ValueError, match="only a run takes arguments that differ by shot"):
        function(loaded("only_a_state"), seed=1, args={"turn": np.array([0.1, 0.2])})
