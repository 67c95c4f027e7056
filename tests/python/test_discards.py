"""A discard measures its qubit, unless nothing uses the qubits afterwards."""

from collections.abc import Callable

import pytest
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, output
from guppylang.std.quantum import cx, discard, discard_array, h, measure, qubit, rx, ry, rz
from runs import assert_distribution

import hugrun


@guppy
def discard_pair(depth: int) -> None:
    """Discards an entangled pair at the bottom of a recursion, which cannot be inlined away."""
    if depth > 0:
        discard_pair(depth - 1)
        return
    a, b = qubit(), qubit()
    ry(a, angle(1 / 3))
    cx(a, b)
    discard(a)
    discard(b)


@guppy
def toss() -> None:
    """Takes the place of a discarded qubit. It gives 1 a quarter of the time, if it starts in |0>."""
    q = qubit()
    ry(q, angle(1 / 3))
    output("toss", measure(q).read())


@guppy
def toss_below(depth: int) -> None:
    if depth > 0:
        toss_below(depth - 1)
    else:
        toss()


@guppy
def in_the_caller(depth: int) -> None:
    discard_pair(depth)
    toss()


@guppy
def in_a_later_call(depth: int) -> None:
    discard_pair(depth)
    toss_below(depth)


@guppy
def in_the_next_round(depth: int) -> None:
    for step in range(depth + 1):
        if step == depth:
            toss()
        discard_pair(0)


@guppy
def call_below(depth: int, function: Callable[[], None]) -> None:
    if depth > 0:
        call_below(depth - 1, function)
    else:
        discard_pair(0)
        function()


@guppy
def through_a_function_value(depth: int) -> None:
    call_below(depth, toss)


@pytest.mark.parametrize(
    "main",
    [in_the_caller, in_a_later_call, in_the_next_round, through_a_function_value],
    ids=lambda f: f.wrapped.name,
)
def test_a_qubit_that_is_used_again_starts_afresh(main):
    program = hugrun.load(main)
    for depth in 1, 5, 100:
        result = program.run(shots=2000, seed=1, args={"depth": depth}, simulator="statevector")
        assert_distribution(result.column("toss").tolist(), {False: 3 / 4, True: 1 / 4})


@guppy
def scrambled(measures: bool) -> None:
    qubits = array(qubit() for _ in range(40))
    first = qubit()
    h(first)
    output("first", measure(first).read())
    for layer in range(6):
        for i in range(40):
            rx(qubits[i], angle(0.1 + 0.01 * i))
            rz(qubits[i], angle(0.2 + 0.03 * layer))
            cx(qubits[i], qubits[(i + 7 * layer + 1) % 40])
    if measures:
        for q in qubits:
            output("rest", measure(q).read())
    else:
        discard_array(qubits)


def test_the_last_discards_need_no_simulation():
    program = hugrun.load(scrambled)
    options = {"seed": 1, "simulator": "near-clifford"}
    with pytest.raises(hugrun.Panic, match="40 entangled qubits carry magic"):
        program.run(args={"measures": True}, **options)
    result = program.run(shots=1000, args={"measures": False}, **options)
    assert_distribution(result.column("first").tolist(), {False: 1 / 2, True: 1 / 2})
