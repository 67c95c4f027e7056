"""Arguments that differ by shot."""

import numpy as np
import pytest
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, nat, output
from guppylang.std.debug import state_output
from guppylang.std.quantum import cx, measure, qubit, ry

import hugrun


@guppy
def main(turns: array[float, 2], n: int, flag: bool, scale: float, counts: array[nat, 1]) -> None:
    a, b = qubit(), qubit()
    ry(a, angle(scale * turns[0]))
    ry(b, angle(turns[1]))
    if flag:
        cx(a, b)
    state_output("psi", a, b)
    output("bits", array(measure(a).read(), measure(b).read()))
    output("n", n)
    output("count", counts[0])


@pytest.fixture(scope="module")
def program():
    return hugrun.load(main)


def scan(shots):
    random = np.random.default_rng(shots)
    return {
        "turns": random.choice([0, 0.5, 1, *random.uniform(-1, 1, shots // 4)], (shots, 2)),
        "n": random.integers(-(2**63), 2**63, shots),
        "flag": random.random(shots) < 0.5,
        "scale": 1,
        "counts": random.integers(0, 2**63, (shots, 1), np.uint64),
    }


OPTIONS = {"seed": 1, "expect": {"psi": "Z1"}}


@pytest.mark.parametrize("options", [{}, {"threads": 3, "group_size": 100}, {"group_size": 1}], ids=str)
def test_each_shot_gets_its_row(program, options):
    args = scan(5000)
    result = program.run(args=args, shot_offset=77, **OPTIONS, **options)
    first, second = np.cos(np.pi * args["turns"].T)
    assert np.allclose(result.column("psi"), np.where(args["flag"], first, 1) * second)
    assert (result.column("n") == args["n"]).all() and (result.column("count") == args["counts"][:, 0]).all()
    for row in range(0, 5000, 100):
        own = {name: value[row] if np.ndim(value) else value for name, value in args.items()}
        assert program.run(args=own, shot_offset=77 + row, **OPTIONS)[0][1:] == result[row][1:]


def test_arrays_of_any_type_and_order(program):
    args = scan(6) | {"turns": np.arange(12.0).reshape(6, 2), "n": np.arange(6), "scale": np.full(6, 0.25)}
    others = {
        "turns": np.asfortranarray(args["turns"]).astype(">i2"),
        "n": np.arange(6.0)[::-1].copy()[::-1],
        "scale": args["scale"].astype(np.float32),
        "counts": args["counts"].astype(object),
    }
    assert list(program.run(args=args | others, shots=6, **OPTIONS)) == list(
        program.run(args=args, **OPTIONS)
    )
    assert len(program.run(args=scan(0))) == 0


@pytest.mark.parametrize(
    ("args", "options", "message"),
    [
        ({}, {"shots": 8}, "turns has values for 4 shots, but the run has 8"),
        ({"n": np.arange(3)}, {}, "n has values for 3 shots, but the run has 4"),
        ({"turns": np.zeros((4, 3))}, {}, r"turns has the shape \(4, 3\).* \(2,\).* \(shots, 2\)"),
        ({"n": np.zeros((4, 1))}, {}, r"n has the shape \(4, 1\)"),
        ({"n": np.array([1, 2, 2.5, 3])}, {}, "argument n, in row 2: expected a whole number"),
        ({"flag": np.arange(4)}, {}, "argument flag, in row 0: expected true or false"),
        ({"scale": np.ones(4, complex)}, {}, "argument scale must"),
        ({"scale": np.ma.masked_equal([1, 2, 3, 4], 2)}, {}, "argument scale must"),
        ({"scale": [1, 2, 3, 4]}, {}, "argument scale: expected a number"),
    ],
)
def test_wrong_rows_are_named(program, args, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        program.run(args=scan(4) | args, **options)


def test_a_scan_starts_with_single_shots_and_repeated_rows_share_a_group(program):
    """One wide group would keep a state for each row at once, and would leave the other threads idle."""
    args = scan(4) | {"scale": np.arange(4) / 7}
    assert program.run(args=args).divergence.startswith("1 shot ran together")
    repeated = {name: np.repeat(value, 128, 0) if np.ndim(value) else value for name, value in args.items()}
    assert int(program.run(args=repeated).divergence.split()[0]) >= 128


def test_on_a_cluster(program):
    from distributed import Client

    options = {"args": scan(50), "shot_offset": 5, **OPTIONS}
    with Client(processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None) as client:
        spread = program.run(**options, client=client)
    assert [shot[1:] for shot in spread] == [shot[1:] for shot in program.run(**options)]


def test_guppys_run_per_shot():
    @guppy
    def echo(x: float, n: int, flags: array[bool, 2]) -> None:
        output("x", x)
        output("n", n)
        output("flags", flags)

    records = [{"x": 3 if i == 150 else i / 7, "n": -i, "flags": [i % 2 == 0, i > 9]} for i in range(300)]
    result = echo.emulator(n_qubits=1, builder=hugrun.Builder()).run_per_shot(records)
    assert [dict(shot.entries) for shot in result] == records
