"""`hugrun count` and `hugrun.count`, against Selene's metrics, exact means and traces."""

import functools
import json
import math
import statistics
from collections import Counter, defaultdict
from dataclasses import astuple

import pytest
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime, control, exit, output, owned, panic
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import (
    crz,
    cx,
    cz,
    discard,
    h,
    measure,
    project_z,
    qubit,
    reset,
    rx,
    ry,
    rz,
    t,
    tdg,
    toffoli,
    x,
)
from guppylang_internals.decorator import hugr_op
from guppylang_internals.std._internal.util import quantum_op
from runs import DATA

import hugrun as package

NOISE = {"p_2q": 0.02, "p_meas": 0.02, "p_init": 0.02}
WIDE = 120
SIMULATORS = ["statevector", "near-clifford", "mps"]


@hugr_op(quantum_op("Measure"), effects=())
def measure_and_keep(q: qubit @ owned) -> tuple[qubit, bool]: ...


@guppy
def by_shot() -> None:
    """Its outcomes decide nothing, so Selene's shots do the same as ours."""
    a, b, c = qubit(), qubit(), qubit()
    for _ in range(get_current_shot() % 3):
        h(a)
        toffoli(a, b, c)
        reset(b)
    if get_current_shot() % 4 == 1:
        extra = qubit()
        x(extra)
        cz(c, extra)
        extra, _ = measure_and_keep(extra)
        if project_z(extra).read():
            crz(a, extra, angle(0.3))
        discard(extra)
    discard(b)
    output("a", measure(a).read())
    output("c", measure(c).read())


@guppy
def angles() -> None:
    a, b, c = qubit(), qubit(), qubit()
    t(a)
    tdg(b)
    rz(a, angle(0.75))
    rx(b, angle(-1.25))
    rz(a, angle(0.5))
    ry(b, angle(1.0))
    ry(a, angle(0.1))
    rz(c, angle(0.125))
    toffoli(a, b, c)
    with control(a):
        x(b)
    discard(a)
    discard(b)
    discard(c)


@guppy
def retries() -> None:
    kept = qubit()
    while True:
        a, b = qubit(), qubit()
        h(a)
        t(a)
        cx(a, b)
        cx(b, kept)
        h(b)
        discard(a)
        if measure(b).read():
            break
    h(kept)
    kept, _ = measure_and_keep(kept)
    if measure(kept).read():
        exit("early", 1)
    last = qubit()
    t(last)
    discard(last)


def too_wide(adapts):
    @guppy
    def main() -> None:
        qubits = array(qubit() for _ in range(comptime(WIDE)))
        for i in range(comptime(WIDE)):
            ry(qubits[i], angle(0.3))
        for i in range(comptime(WIDE - 1)):
            cx(qubits[i], qubits[i + 1])
        if project_z(qubits[0]).read() and comptime(adapts):
            t(qubits[1])
        ones = 0
        for q in qubits:
            ones += int(measure(q).read())
        for _ in range(ones):
            output("one", True)

    return main


@guppy
def panics() -> None:
    q = qubit()
    h(q)
    if measure(q).read():
        panic("it was one")


@functools.cache
def loaded(name):
    return package.load(globals()[name].with_minimal_opt())


def usage_of(counts):
    return pytest.approx((statistics.fmean(counts), min(counts), max(counts)))


@pytest.mark.parametrize("platform", ["helios", "sol"])
def test_counts_agree_with_selenes_metrics(platform):
    emulator = by_shot.with_minimal_opt().emulator(4, platform=platform)
    shots = [shot["user_program"] for shot in emulator.with_shots(12).with_metrics().run().metrics()]
    counts = package.count(loaded("by_shot"), shots=12, platform=platform)
    entangler = "Rzz" if platform == "helios" else "Rpp"
    pairs = {
        "max_allocated": counts.qubits,
        "measure_request_count": counts.measurements,
        # Selene has no metric for Sol's two-qubit gate.
        **({"rzz_count": counts.two_qubit_gates} if platform == "helios" else {}),
        **{f"{name.lower()}_count": counts.native_gates[name] for name in ("Rxy", "Rz", "Reset")},
    }
    for name, usage in pairs.items():
        assert astuple(usage) == usage_of([shot[name] for shot in shots]), name
    assert counts.native_gates[entangler] == counts.two_qubit_gates


@pytest.mark.parametrize("platform", ["helios", "sol"])
def test_rotations_are_told_apart_by_their_angles(platform):
    counts = package.count(loaded("angles"), platform=platform)
    assert not counts.is_sampled
    assert (astuple(counts.t_gates), astuple(counts.rotations)) == ((4 + 7, 11, 11), (2, 2, 2))
    assert {name: usage.max for name, usage in counts.ops.items()} == {
        **{"QAlloc": 3, "QFree": 3, "T": 1, "Tdg": 1, "Rz": 3, "Rx": 1, "Ry": 2, "Toffoli": 1, "CX": 1}
    }


@pytest.mark.parametrize("name", ["retries", "flag_memory"])
def test_counts_are_those_of_each_shots_trace_however_shots_are_grouped(name):
    program = loaded("retries") if name == "retries" else package.load(DATA / "workloads" / f"{name}.hugr")
    shots = []
    for shot in range(70):
        counts, depths = Counter(), defaultdict(int)
        for event in package.trace(program, seed=4, shot=shot, noise=NOISE):
            is_op = event.kind in ("allocate", "gate", "measure", "reset", "free") and event.cause is None
            counts[event.name] += is_op
            counts["qubits"] = max([counts["qubits"], *(qubit + 1 for qubit in event.qubits)])
            if event.kind == "gate" and len(event.qubits) == 2:
                depths |= dict.fromkeys(event.qubits, max(depths[qubit] for qubit in event.qubits) + 1)
        shots.append(counts + Counter(depth=max(depths.values())))

    found = package.count(program, shots=70, seed=4, noise=NOISE)
    rows = {**found.ops, "qubits": found.qubits, "depth": found.two_qubit_depth}
    assert set(rows) == set().union(*shots)
    for row, usage in rows.items():
        assert astuple(usage) == usage_of([shot[row] for shot in shots]), row
    assert found.two_qubit_depth.min < found.two_qubit_depth.max
    for options in (
        {"group_size": 1},
        {"group_size": 9, "threads": 3},
        *({"simulator": name} for name in SIMULATORS),
    ):
        assert package.count(program, shots=70, seed=4, noise=NOISE, **options) == found


def test_means_are_exact_for_a_geometric_number_of_tries():
    counts = package.count(loaded("retries"), shots=20_000, seed=1)
    # A try succeeds with probability 1/2, and half of the shots exit before the last T.
    assert counts.t_gates.mean == pytest.approx(2.5, abs=5 * math.sqrt(2.25 / 20_000))
    assert counts.t_gates.min == 1


def test_a_program_that_is_too_wide_is_counted_if_its_gates_are_fixed(caplog):
    counts = package.count(too_wide(False).with_minimal_opt(), simulator="statevector")
    assert not counts.is_sampled
    assert counts.qubits.min == counts.rotations.min == WIDE
    assert (counts.two_qubit_depth.max, counts.measurements.max) == (WIDE - 1, WIDE + 1)
    assert (counts.ops["X"].min, counts.ops["X"].max) == (0, 1) and math.isnan(counts.ops["X"].mean)
    assert "have bounds and no mean" in caplog.text
    with pytest.raises(
        package.Error, match=r"(?s)cannot be simulated.*only some outcomes lead to this operation"
    ):
        package.count(too_wide(True).with_minimal_opt(), simulator="statevector")


def test_means_of_teleported_t_gates_are_the_exact_ones(shared):
    shots, t_states, passes = 20_000, 10, math.cos(math.pi / 8) ** 2
    counts = package.count(shared / "workloads" / "magic" / "steane_t_5.hugr", shots=shots, seed=1)
    tries = counts.t_gates.mean / 14
    assert tries == pytest.approx(
        t_states / passes, abs=5 * math.sqrt(t_states * (1 - passes) / shots) / passes
    )
    # A try takes 16 two-qubit gates and a measurement. Each logical T then takes 55 and 19 more.
    assert counts.two_qubit_gates.mean == pytest.approx(16 * tries + 55 * t_states + 5 * 9 + 4 * 7)
    assert counts.measurements.mean == pytest.approx(tries + 19 * t_states + 35)
    assert counts.ops["Sdg"].mean == pytest.approx(35, abs=0.4)
    assert (counts.qubits.max, counts.t_gates.min, counts.rotations.max) == (43, 140, 0)


def test_a_panic_is_an_error():
    with pytest.raises(package.Error, match="panicked with code 1001: it was one"):
        package.count(loaded("panics"), seed=1)


def test_a_run_that_is_stopped_keeps_its_counts():
    with pytest.raises(package.Timeout, match="shots counted") as raised:
        package.count(loaded("retries"), shots=10**15, timeout=0.05)
    assert raised.value.counts.shots < 10**15


def test_the_command_counts_calls(hugrun):
    file, flags = (
        DATA / "gpu" / "contexts.hugr",
        ["--module", f"tally.so={DATA / 'gpu' / 'tally.cu'}", "--seed", 1],
    )
    calls = []
    for shot in range(3):
        lines = hugrun("trace", file, *flags, "--shot", shot).stdout.splitlines()
        calls.append(sum(line.startswith("call") for line in lines))
    counts = json.loads(hugrun("count", file, *flags, "--shots", 3, "--format", "json").stdout)
    assert tuple(counts["calls"].values()) == usage_of(calls) and min(calls) > 0
    assert sum(usage["mean"] for usage in counts["functions"].values()) == pytest.approx(
        counts["calls"]["mean"]
    )
    assert "  tally.so:scaled " in hugrun("count", file, *flags, "--shots", 3).stdout
    assert "at least one shot" in hugrun("count", file, *flags, "--shots", 0, status=1).stderr
