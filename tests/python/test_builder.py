"""`hugrun.Builder` behind Guppy's emulator API, next to Selene behind the same calls."""

import itertools
import math
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
import selene_sim as selene
from conftest import ROOT
from guppylang import guppy
from guppylang.emulator import EmulatorBuilder, EmulatorError, EmulatorInstance, EmulatorResult
from guppylang.library import GuppyLibrary, link_name
from guppylang.std.angles import angle
from guppylang.std.builtins import array, dagger, exit, output, panic
from guppylang.std.debug import state_output
from guppylang.std.qsystem import measure_leaked, phased_x, zz_phase
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import (
    collect_measurements,
    crz,
    cx,
    cy,
    cz,
    discard,
    h,
    measure,
    measure_array,
    project_z,
    qubit,
    reset,
    rx,
    ry,
    rz,
    s,
    sdg,
    t,
    tdg,
    toffoli,
    v,
    vdg,
    x,
    y,
    z,
)
from runs import assert_distribution, imported
from selene_sim.exceptions import SelenePanicError, SeleneTimeoutError

import hugrun

only_current = pytest.mark.current_guppy


def both(main, n_qubits, platform="helios", **options):
    """On hugrun, then on Selene."""
    builders = hugrun.Builder(), EmulatorBuilder()
    return [main.emulator(n_qubits, builder=each.with_platform(platform), **options) for each in builders]


def told(run):
    """As text, since 1 == 1.0 == True."""
    try:
        return str(run().results)
    except EmulatorError as error:
        cause = error.underlying_exception
        assert isinstance(cause, SelenePanicError)
        words = cause.message if cause.code < 100_000 else ""
        return str((error.completed_shots.results, error.failing_shot, cause.code, words))


@guppy
def counting(last: int, scale: float, flags: array[bool, 2]) -> None:
    shot = get_current_shot()
    output("n", shot)
    output("n", array(shot, -last))
    if shot == last:
        panic("the last", 3)
    if shot % 4 == 1:
        exit("odd one", 2)
    q = qubit()
    if flags[shot % 2]:
        x(q)
    output("c[1]", measure(q).read())
    output("flags", flags)
    output("x", shot * scale)


@pytest.fixture(scope="module")
def counters():
    return both(counting, 1)


ARGS = {"last": -1, "scale": 0.5, "flags": [True, False]}
USES = {
    "one shot": lambda e: e.run(**ARGS),
    "many shots": lambda e: e.with_shots(300).with_seed(1).run(**ARGS),
    "offset": lambda e: e.with_shots(5).with_shot_offset(2**40).run(**ARGS),
    "increment": lambda e: e.with_shots(7).with_shot_offset(2).with_shot_increment(3).run(**ARGS),
    "processes": lambda e: e.with_shots(9).with_n_processes(2).run(**ARGS),
    "an int for a float": lambda e: e.with_shots(3).run(**ARGS | {"scale": 2}),
    "infinity": lambda e: e.with_shots(3).with_shot_offset(1).run(**ARGS | {"scale": -math.inf}),
    "panic": lambda e: e.with_shots(200).run(**ARGS | {"last": 70}),
    "per shot": lambda e: e.run_per_shot([ARGS | {"scale": i / 3, "flags": [i > 2] * 2} for i in range(6)]),
    "panic per shot": lambda e: e.run_per_shot([ARGS | {"last": 4 - i} for i in range(6)]),
    "too few qubits": lambda e: e.with_n_qubits(0).coinflip_sim().run(**ARGS),
    "stabilizer": lambda e: e.stabilizer_sim().with_shots(4).run(**ARGS),
    "biased coin": lambda e: e.with_simulator(selene.Coinflip(bias=1)).with_shots(4).run(**ARGS),
    "misread": lambda e: (
        e.with_error_model(selene.DepolarizingErrorModel(p_meas=1)).with_shots(4).run(**ARGS)
    ),
    "badly reset": lambda e: (
        e.with_error_model(selene.DepolarizingErrorModel(p_init=1)).with_shots(4).run(**ARGS)
    ),
}


@pytest.mark.parametrize("use", USES)
def test_the_same_results_as_selene(counters, use):
    ours, theirs = (told(lambda emulator=emulator: USES[use](emulator)) for emulator in counters)
    assert ours == theirs


def test_the_objects_are_guppys(counters):
    result = counters[0].run(**ARGS)
    assert (type(counters[0]), type(result)) == (EmulatorInstance, EmulatorResult)


@guppy
def bell() -> None:
    a, b = qubit(), qubit()
    h(a)
    cx(a, b)
    output("a", measure(a).read())
    # The second measurement depends on the first, which fixes their order.
    c = qubit()
    if measure(b).read():
        x(c)
    output("c", measure_leaked(c).to_result().unwrap())


@pytest.fixture(scope="module")
def bells():
    return both(bell.with_minimal_opt(), 3)


def test_seeds(bells):
    def shots(seed, offset=0, simulator_seed=None):
        emulator = bells[0].statevector_sim().with_seed(seed).with_shots(80 - offset).with_shot_offset(offset)
        if simulator_seed is not None:
            emulator = emulator.with_simulator(selene.Quest(random_seed=simulator_seed))
        return [shot.entries for shot in emulator.run()]

    assert shots(1) == shots(1) == shots(2, simulator_seed=1) != shots(2)
    assert shots(None) != shots(None)
    assert shots(1)[30:] == shots(1, offset=30) == hugrun.run(bell.with_minimal_opt(), shots=80, seed=1)[30:]


def test_an_error_model_has_its_own_seed(bells):
    def shots(seed):
        noise = selene.DepolarizingErrorModel(p_meas=0.3, random_seed=seed)
        return (
            bells[0].with_simulator(selene.Quest(random_seed=1)).with_error_model(noise).with_shots(80).run()
        )

    assert shots(5) == shots(5) != shots(6)
    assert shots(None) != shots(None)


def test_a_coin_has_its_bias(bells):
    shots = bells[0].with_simulator(selene.Coinflip(bias=0.2)).with_seed(1).with_shots(4000).run()
    assert_distribution((shot.as_dict()["a"] for shot in shots), {0: 0.8, 1: 0.2})


@guppy
def turned() -> None:
    q = qubit()
    rz(q, angle(1.001))
    output("q", measure_leaked(q).to_result().is_nothing())


@pytest.mark.parametrize(
    "configure",
    [
        lambda e: e.with_simulator(selene.Stim()),
        lambda e: e.with_simulator(selene.Stim(angle_threshold=0.01)),
        lambda e: e.with_error_model(selene.SimpleLeakageErrorModel(p_leak=1)),
    ],
    ids=["not Clifford", "nearly Clifford", "leak"],
)
def test_tolerances_and_leaks(turns, configure):
    ours, theirs = (told(configure(emulator).run) for emulator in turns)
    assert ours == theirs


@pytest.fixture(scope="module")
def turns():
    return both(turned.with_minimal_opt(), 1)


def test_a_soft_rz_has_no_noise():
    @guppy
    def main() -> None:
        q = qubit()
        t(q)
        output("q", measure(q).read())

    for emulator in both(main.with_minimal_opt(), 1):
        noisy = (
            emulator.with_error_model(selene.DepolarizingErrorModel(p_1q=0.75)).with_seed(1).with_shots(400)
        )
        assert_distribution(noisy.run().register_bitstrings()["q"], {"0": 1 / 2, "1": 1 / 2})
        assert noisy.with_runtime(selene.SoftRZRuntime()).run().register_counts() == {"q": {"0": 400}}


T, F = True, False
REPLAYS = {
    "classical": (lambda: selene.ClassicalReplay(measurements=[[T, T, F], [F, F, T], [T, T, T]]), 1, 2),
    "no list for a shot": (lambda: selene.ClassicalReplay(measurements=[[T, T, F]]), 0, 2),
    "too few": (lambda: selene.ClassicalReplay(measurements=[[T]]), 0, 1),
    "too many": (lambda: selene.ClassicalReplay(measurements=[[T] * 4]), 0, 1),
    "quantum": (
        lambda: selene.QuantumReplay(simulator=selene.Quest(), measurements=[[T], [F], [T]] * 5),
        1,
        9,
    ),
    "impossible": (lambda: selene.QuantumReplay(simulator=selene.Quest(), measurements=[[T, F]]), 0, 1),
    "no resuming": (
        lambda: selene.QuantumReplay(
            simulator=selene.Quest(), measurements=[[T]], resume_with_measurement=False
        ),
        0,
        1,
    ),
}


@pytest.mark.parametrize("name", REPLAYS)
def test_replay(bells, name):
    simulator, offset, shots = REPLAYS[name]

    def outcome(emulator):
        try:
            return (
                emulator.with_simulator(simulator()).with_shot_offset(offset).with_shots(shots).run().results
            )
        except EmulatorError as error:
            return error.completed_shots.results, error.underlying_exception.code

    assert outcome(bells[0]) == outcome(bells[1])


def test_a_replay_passes_over_leaked_qubits():
    @guppy
    def main() -> None:
        a, b = qubit(), qubit()
        x(a)
        output("leaked", measure(a).read())
        output("untouched", measure(b).read())

    leaks = selene.SimpleLeakageErrorModel(p_leak=1.0, leak_measurement_bias=0.0)
    for emulator in both(main.with_minimal_opt(), 2):
        replay = emulator.with_simulator(selene.ClassicalReplay(measurements=[[T]])).with_error_model(leaks)
        assert replay.run().results[0].entries == [("leaked", 0), ("untouched", 1)]


@pytest.mark.parametrize("simulator", ["auto", "near-clifford", "statevector", "mps"])
def test_state_outputs(simulator):
    @guppy
    def main() -> None:
        a, b, c = qubit(), qubit(), qubit()
        ry(a, angle(0.3 + get_current_shot()))
        cx(a, b)
        s(b)
        x(c)
        state_output("all", c, a, b)
        state_output("mixed", b, c)
        discard(a)
        discard(b)
        discard(c)

    def density(state):
        return sum(
            each.probability * np.outer(each.state, each.state.conj()) for each in state.state_distribution()
        )

    emulators = main.emulator(5, builder=hugrun.Builder(simulator=simulator)), main.emulator(5)
    ours, theirs = (emulator.with_shots(3).run().partial_state_dicts() for emulator in emulators)
    for mine, expected in zip(ours, theirs, strict=True):
        assert list(mine) == ["all", "mixed"] and mine["all"].total_qubits == 5
        for tag in mine:
            np.testing.assert_allclose(density(mine[tag]), density(expected[tag]), atol=1e-9)
        if simulator in ("auto", "statevector"):
            np.testing.assert_allclose(
                mine["all"].as_single_state(), expected["all"].as_single_state(), atol=1e-9
            )


def test_the_builder_names_a_simulator():
    @guppy
    def main() -> None:
        qubits = array(qubit() for _ in range(60))
        for i in range(60):
            ry(qubits[i], angle(0.3))
        output("bits", collect_measurements(measure_array(qubits)))

    def emulator(simulator):
        return main.emulator(60, builder=hugrun.Builder(simulator=simulator)).with_seed(1)

    bits = [shot.entries[0][1] for shot in emulator("mps").with_shots(100).run().results]
    assert np.mean(bits) == pytest.approx(math.sin(0.15 * math.pi) ** 2, abs=0.02)
    with pytest.raises(ValueError, match="simulator and StimPlugin are both set"):
        emulator("mps").stabilizer_sim().run()
    with pytest.raises(
        ValueError, match="must be one of auto, near-clifford, statevector, mps, not 'coinflip'"
    ):
        emulator("coinflip")


@pytest.mark.parametrize("platform", ["helios", "sol"])
def test_a_state_file_has_selenes_amplitudes_and_phase(platform):
    """Libraries build unitaries from these, column by column."""

    @guppy
    def main(bits: array[bool, 3]) -> None:
        qs = array(qubit() for _ in range(3))
        for i in range(3):
            if bits[i]:
                x(qs[i])
        state_output("prepared", qs)
        y(qs[0])
        z(qs[1])
        s(qs[2])
        t(qs[0])
        cy(qs[0], qs[1])
        cz(qs[1], qs[2])
        toffoli(qs[0], qs[1], qs[2])
        state_output("classical", qs)
        project_z(qs[0]).read()
        reset(qs[1])
        state_output("measured", qs)
        h(qs[0])
        v(qs[1])
        cx(qs[0], qs[2])
        sdg(qs[0])
        tdg(qs[1])
        vdg(qs[2])
        rx(qs[0], angle(2.7))
        ry(qs[1], angle(-1.2))
        rz(qs[2], angle(3.0))
        crz(qs[0], qs[1], angle(2.3))
        zz_phase(qs[1], qs[2], angle(0.4))
        phased_x(qs[0], angle(0.6), angle(0.2))
        toffoli(qs[2], qs[0], qs[1])
        state_output("spread", qs)
        a, b, c = qs
        discard(c)
        state_output("with one freed", a, b)
        discard(a)
        discard(b)

    def amplitudes(state):
        """The listed qubits first, since the two may number them differently."""
        order = [*state.specified_qubits, *sorted({0, 1, 2} - set(state.specified_qubits))]
        return state.state.reshape(2, 2, 2).transpose([2 - q for q in order]).ravel()

    records = [{"bits": list(bits)} for bits in itertools.product((False, True), repeat=3)]
    ours, theirs = (emulator.run_per_shot(records) for emulator in both(main.with_minimal_opt(), 3, platform))
    for mine, expected in zip(ours, theirs, strict=True):
        mine, expected = (selene.Quest.extract_states_dict(shot.entries) for shot in (mine, expected))
        assert len(expected) == 5
        for tag, state in expected.items():
            np.testing.assert_allclose(amplitudes(mine[tag]), amplitudes(state), atol=1e-9, err_msg=tag)


def test_a_freed_qubit_is_measured_when_it_is_used_again():
    @guppy
    def main() -> None:
        a, b = qubit(), qubit()
        ry(a, angle(1 / 3))
        cx(a, b)
        discard(b)
        state_output("before", a)
        c = qubit()
        state_output("after", a, c)
        discard(a)
        discard(c)

    emulator = main.with_minimal_opt().emulator(2, builder=hugrun.Builder())
    shots = emulator.with_seed(1).with_shots(300).run().partial_state_dicts()
    mixture = sorted(each.probability for each in shots[0]["before"].state_distribution())
    assert mixture == pytest.approx([1 / 4, 3 / 4])
    after = (tuple(abs(shot["after"].as_single_state()).round(9)) for shot in shots)
    assert_distribution(after, {(1, 0, 0, 0): 3 / 4, (0, 0, 1, 0): 1 / 4})


@only_current
def test_a_daggered_variant_may_reset_and_free():
    @guppy.unitary
    class custom:
        @guppy
        def __call__(a: qubit, b: qubit) -> None:
            pass

        @guppy
        def daggered(a: qubit, b: qubit) -> None:
            reset(a)
            x(a)
            work = qubit()
            ry(work, angle(1 / 3))
            cx(work, b)
            discard(work)

    @guppy
    def main() -> None:
        a, b = qubit(), qubit()
        h(a)
        with dagger:
            x(a)
            custom(a, b)
            custom(a, b)
        output("ab", array(measure(a).read(), measure(b).read()))

    # Selene needs Guppy's passes to resolve the dagger first.
    for emulator in main.with_minimal_opt().emulator(4, builder=hugrun.Builder()), main.emulator(4):
        bits = emulator.with_seed(1).with_shots(1000).run().register_bitstrings()["ab"]
        assert_distribution(bits, {"00": 5 / 8, "01": 3 / 8})


def test_linked_libraries():
    @guppy
    @link_name("add_ten")
    def definition(n: int) -> int:
        return n + 10

    @guppy.declare
    @link_name("add_ten")
    def declared(n: int) -> int: ...

    @guppy
    def main() -> None:
        output("sum", declared(5))

    library = GuppyLibrary.from_members(definition).compile()
    assert main.emulator(1, builder=hugrun.Builder(), libs=[library]).run()[0].entries == [("sum", 15)]
    with pytest.raises(
        RuntimeError, match="add_ten is declared but not defined(?s:.*)symbol: __hugr__.add_ten"
    ):
        main.emulator(1, builder=hugrun.Builder())


def test_a_timeout_keeps_the_finished_shots():
    @guppy
    def main() -> None:
        shot = get_current_shot()
        while shot == 3:
            shot = shot * shot // shot
        output("shot", shot)

    with pytest.raises(EmulatorError) as caught:
        main.emulator(1, builder=hugrun.Builder()).with_shots(9).with_timeout(timedelta(seconds=0.5)).run()
    assert isinstance(caught.value.underlying_exception, SeleneTimeoutError)
    completed = [shot.entries for shot in caught.value.completed_shots]
    assert completed == [[("shot", i)] for i in range(len(completed))] and len(completed) <= 3


def test_shots_stream():
    """A reader that stops early does not wait for the rest."""
    from hugrun._selene.build import build

    shots = build(bell.compile()).run_shots(selene.Quest(), 3, n_shots=10**15)
    assert [tag for tag, _ in next(shots)] == ["a", "c"]


@only_current
def test_gpu_modules_are_found_beside_the_function(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    main = imported(ROOT / "examples" / "repetition.py").main
    result = main.emulator(5, builder=hugrun.Builder(device="cpu")).with_shots(50).run()
    assert [shot.as_dict()["data"] for shot in result] == [[0, 0, 0]] * 50


class Unknown(selene.Quest):
    pass


class Curious(selene.NoEventHook):
    def get_selene_flags(self):
        return ["provide_secrets"]


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("Unknown", lambda e: e.with_simulator(Unknown())),
        ("Unknown", lambda e: e.with_error_model(Unknown())),
        ("Unknown", lambda e: e.with_runtime(Unknown())),
        ("provide_secrets", lambda e: e.with_event_hook(Curious())),
        ("Unknown", lambda _: bell.emulator(3, builder=hugrun.Builder().link_utility(Unknown()))),
        ("emit_ir", lambda _: bell.emulator(3, builder=hugrun.Builder().with_build_arg("emit_ir", True))),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(bells, name, use):
    with pytest.raises(NotImplementedError, match=name):
        use(bells[0]).run()


@only_current
def test_the_legacy_seed_mode_is_refused(bells):
    with pytest.raises(NotImplementedError, match="legacy"):
        bells[0].statevector_sim().with_seed(1, mode="legacy").run()


@only_current
def test_a_panic_in_debug_mode_shows_the_same_traceback():
    def traceback(emulator):
        with pytest.raises(EmulatorError, match="Guppy traceback(?s:.*)the last") as caught:
            emulator.run(**ARGS | {"last": 0})
        return str(caught.value).split("-----")[0].strip()

    ours, theirs = map(traceback, both(counting.with_minimal_opt(), 1, debug_mode=True))
    assert ours == theirs


@guppy
def chain() -> None:
    """Each gate shares a qubit with the one before, so there is only one order."""
    a = qubit()
    h(a)
    t(a)
    reset(a)
    x(a)
    b, c = qubit(), qubit()
    cx(a, b)
    cy(b, c)
    crz(c, a, angle(0.3))
    toffoli(a, b, c)
    output("bits", array(measure(a).read(), measure(b).read(), measure(c).read()))


@only_current
@pytest.mark.parametrize("platform", ["helios", "sol"])
def test_traces_metrics_and_measurement_logs(platform):
    def observe(emulator):
        log = selene.MeasurementExtractor()
        runtime = selene.SimpleRuntime(duration_ns_rxy=3, duration_ns_rzz=50, duration_ns_measure=700)
        result = (
            emulator.with_runtime(runtime)
            .with_trace()
            .with_metrics()
            .with_event_hook(log)
            .with_shots(2)
            .run()
        )
        return result, log

    def gates(trace, source):
        """By qubit, since Selene allocates late."""
        events = [
            each.event for each in trace.events if each.source.kind == source and each.event.kind == "Gate"
        ]
        qubits = {q for event in events for q in event.qubits}
        return sorted(
            [(e.gate_name, np.round(e.params, 9).tolist()) for e in events if q in e.qubits] for q in qubits
        )

    (ours, our_log), (theirs, their_log) = map(observe, both(chain.with_minimal_opt(), 3, platform))
    assert ours.results == theirs.results
    for shot in range(2):
        for source in "UserProgram", "Runtime":
            assert gates(ours.traces()[shot], source) == gates(theirs.traces()[shot], source) != []
        assert sorted(each.result_value for each in our_log[shot]) == sorted(
            each.result_value for each in their_log[shot]
        )
        for group in "emulator", "user_program", "post_runtime":
            mine, expected = ours.metrics()[shot][group], theirs.metrics()[shot][group]
            shared = expected.keys() - {"measure_read_count", "global_barrier_count", "local_barrier_count"}
            if shot > 0:
                shared -= {"total_duration_ns"}  # Selene's clock runs on from the shot before.
            assert {key: mine[key] for key in shared} == {key: expected[key] for key in shared}
    if platform == "helios":
        assert ours.circuits()[0].n_gates == theirs.circuits()[0].n_gates


@only_current
def test_the_oldest_guppy():
    oldest = Path(sys.prefix, "oldest-guppy")
    environment = os.environ | {"PYTHONPATH": str(oldest)}
    version = "from importlib.metadata import version; print(version('guppylang'))"
    assert subprocess.check_output([sys.executable, "-c", version], env=environment) == b"1.0.1\n"
    package = Path(__file__).with_name("test_package.py")
    tests = [__file__, f"{package}::test_arguments_go_by_name", f"{package}::test_noise_at_chosen_places"]
    command = [sys.executable, "-m", "pytest", "-q", "-m", "not current_guppy", *tests]
    subprocess.run(command, env=environment, check=True)
