"""`hugrun.run`, `load` and `validate`, against the command, upstream's packages and plain Python."""

import json
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from collections import Counter

import numpy as np
import pytest
from conftest import BIN, ROOT
from guppylang import guppy
from guppylang.std.builtins import array, exit, nat, output, panic
from guppylang.std.debug import state_output
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import collect_measurements, cx, discard, h, measure, measure_array, qubit, s, x
from hugr import tys
from hugr.build import Module
from hugr.package import Package
from runs import DATA, assert_distribution, imported

import hugrun
from hugrun.noise import depolarize1, depolarize2, fault, idle, pauli_channel

TELEPORT = DATA / "workloads" / "teleport.hugr"


@guppy
def mixed() -> None:
    shot = get_current_shot()
    a, b = qubit(), qubit()
    h(a)
    cx(a, b)
    output("pair", array(measure(a).read(), measure(b).read()))
    for i in range(shot % 3):
        output("i", -i)
    if shot % 5 == 4:
        exit("fifth", 7)
    output("half", shot / 2)
    output("nats", array(nat(1), nat(shot)))


def mixed_shot(index, bit):
    ending = [("exit: fifth", 7)] if index % 5 == 4 else [("half", index / 2), ("nats", [1, index])]
    return [("pair", [bit, bit]), *(("i", -i) for i in range(index % 3)), *ending]


@guppy
def troubled(panic_at: int, hang_at: int) -> None:
    shot = get_current_shot()
    output("shot", shot)
    if shot == panic_at:
        panic("no further", 4)
    while shot == hang_at:
        shot = shot * shot // shot
    output("done", shot)


@pytest.fixture(scope="module")
def package():
    return mixed.compile()


@pytest.fixture(scope="module")
def result(package):
    return hugrun.run(package, shots=5000, seed=3)


@pytest.fixture(scope="module")
def trouble():
    return hugrun.load(troubled)


def finished(count):
    return [[("shot", i), ("done", i)] for i in range(count)]


def test_shots_have_every_output_in_order(result):
    bits = [shot[0][1][0] for shot in result]
    # As text, since 1 == 1.0 == True.
    assert str(list(result)) == str([mixed_shot(i, bit) for i, bit in enumerate(bits)])
    assert_distribution(bits, {False: 1 / 2, True: 1 / 2})
    assert result[-1] == result[4999] and result[10:0:-5] == [result[10], result[5]]
    assert result.tags == ["half", "i", "nats", "pair"]


def test_every_form_of_a_program_gives_what_the_command_prints(package, tmp_path):
    file = tmp_path / "mixed.hugr"
    file.write_bytes(package.to_bytes())
    flags = ["--format=jsonl", "--shots=50", "--seed=8", "--shot-offset=3"]
    printed = subprocess.check_output([BIN / "hugrun", "run", file, *flags], text=True).splitlines()
    for form in (
        mixed,
        package,
        package.modules[0],
        file.read_bytes(),
        memoryview(file.read_bytes()),
        file,
        str(file),
    ):
        assert hugrun.validate(form) == []
        assert list(map(json.dumps, hugrun.run(form, shots=50, seed=8, shot_offset=3))) == printed


def test_a_drawn_seed_gives_the_same_shots_again(package):
    program = hugrun.load(package)
    first, second = program.run(shots=100), program.run(shots=100)
    assert list(first) != list(second)
    assert list(first) == list(program.run(shots=100, seed=first.seed, threads=1))


@pytest.mark.parametrize(
    ("tag", "dtype"), [("pair", bool), ("i", np.int64), ("half", float), ("nats", np.int64)]
)
def test_columns(result, tag, dtype):
    rows = [(i, value) for i, shot in enumerate(result) for name, value in shot if name == tag]
    assert result.column(tag).dtype == dtype
    assert list(zip(result.column_shots(tag).tolist(), result.column(tag).tolist(), strict=True)) == rows


def test_outputs_that_make_no_column():
    @guppy
    def main() -> None:
        output("type", 1)
        output("type", 1.0)
        output("length", array(1))
        output("length", 1)

    result = hugrun.run(main)
    for tag, forms in ("type", "int64 and float64"), ("length", r"int64\[1\] and int64"):
        with pytest.raises(ValueError, match=f"'{tag}'.*{forms}"):
            result.column(tag)
    for ask in result.column, result.counts:
        with pytest.raises(KeyError, match="'typo'.*'length', 'type'"):
            ask("typo")


def test_counts_and_histograms(result):
    def frozen(shot):
        return tuple((tag, tuple(value) if isinstance(value, list) else value) for tag, value in shot)

    assert result.counts() == Counter(map(frozen, result))
    kept = Counter(frozen(entry for entry in shot if entry[0] in ("i", "pair")) for shot in result)
    assert result.counts("i", "pair") == kept

    ones = int(result.column("pair")[:, 0].sum())
    axes = result.histogram("pair")
    bars = {
        label.get_text(): bar.get_width()
        for label, bar in zip(axes.get_yticklabels(), axes.patches, strict=True)
    }
    assert bars == {"pair=11": ones, "pair=00": 5000 - ones}
    assert sum(bar.get_width() for bar in result.histogram(most=3).patches) == 5000
    assert sum(int(line.split()[0]) for line in str(result).splitlines()) == 5000


def test_tags_keep_only_those_outputs(package, result):
    kept = hugrun.run(package, shots=5000, seed=3, tags=["i"])
    assert list(kept) == [[entry for entry in shot if entry[0] in ("i", "exit: fifth")] for shot in result]


def test_simulators_and_noise_are_the_commands():
    options = {"platform": "sol", "noise": {"p_1q": 0.1, "p_rz": 0, "p_2q": 0.2, "p_meas": 0.05}}
    flags = ["--platform=sol", "--noise=p_1q=0.1,p_rz=0,p_2q=0.2,p_meas=0.05"]
    for simulator in "statevector", "coinflip":
        command = [BIN / "hugrun", "run", TELEPORT, "--format=jsonl", "--shots=300", "--seed=1", *flags]
        printed = subprocess.check_output([*command, "--simulator", simulator], text=True).splitlines()
        result = hugrun.run(TELEPORT, shots=300, seed=1, simulator=simulator, **options)
        assert list(map(json.dumps, result)) == printed and result.simulator == simulator
    with pytest.raises(hugrun.Panic, match="stabili[sz]er"):
        hugrun.run(TELEPORT, simulator="stabilizer")


def test_groups_change_no_result(package, result):
    alone, together = (hugrun.run(package, shots=5000, seed=3, group_size=size) for size in (1, 512))
    assert list(alone) == list(together) == list(result)
    for tag in result.tags:
        np.testing.assert_array_equal(alone.column(tag), together.column(tag))
    assert alone.counts() == together.counts() and together.simulator == "stabilizer"
    assert "mixed" in together.divergence and "mixed" not in alone.divergence


def test_noise_at_chosen_places():
    @guppy
    def main() -> None:
        qs = array(qubit() for _ in range(6))
        pauli_channel(qs[0], 0.1, 0.2, 0.4)
        depolarize1(qs[1], 0.3)
        depolarize2(qs[2], qs[3], 0.75)
        idle(qs[4], 1.0, 2.0, 3.0)
        fault(qs[5], get_current_shot() % 4 == 0, True)
        output("qs", collect_measurements(measure_array(qs)))

    flips = hugrun.run(main, shots=20_000, seed=1).column("qs").T.tolist()
    for bits, p in zip(flips, [0.3, 0.2, 0.4, 0.4, (1 - np.exp(-1 / 2)) / 2, 0.25], strict=True):
        assert_distribution(bits, {True: p, False: 1 - p})


def test_to_qsys(result):
    assert result.to_qsys()[4].entries[1:] == [("i", 0), ("exit: fifth", 7)]
    pairs = hugrun.run(TELEPORT, shots=100, seed=1)
    assert pairs.to_qsys().register_bitstrings() == {
        "bob": ["01"[bit] for bit in pairs.column("bob").tolist()]
    }


def test_a_state_is_an_array():
    @guppy
    def main() -> None:
        a, b = qubit(), qubit()
        x(a)
        h(b)
        s(b)
        state_output("ab", a, b)
        discard(a)
        discard(b)

    (((tag, ((probability, amplitudes),)),),) = pickle.loads(pickle.dumps(hugrun.run(main)))
    assert (tag, probability) == ("STATE:ab", pytest.approx(1))
    np.testing.assert_allclose(amplitudes, np.array([0, 0, 1, 1j]) / np.sqrt(2), atol=1e-12)


def test_arguments_go_by_name():
    @guppy
    def main(n: int, xs: array[float, 2], flag: bool) -> float:
        output("flag", flag)
        return n * xs[0] - xs[1]

    program = hugrun.load(main.with_minimal_opt())
    args = {"xs": np.array([1.5, 2]), "flag": np.True_, "n": -3}
    assert list(program.run(args=args)) == [[("flag", True), ("return", [-6.5, [1.5, 2.0]])]]
    for wrong, message in [
        ({"n": 1, "flag": True}, "argument xs is missing"),
        ({**args, "m": 1}, "no argument named m; it takes n: .* xs: .* flag: "),
        ({**args, "xs": [1.0]}, "argument xs.*expected 2 items, found 1"),
        ({**args, "n": 0.5}, "argument n"),
        ({**args, "n": 2**64}, "argument n"),
    ]:
        with pytest.raises(ValueError, match=message):
            program.run(args=wrong)
    for extreme in float("inf"), -float("inf"), float("nan"):
        ((_, (_, (_, (given, _)))),) = program.run(args={**args, "xs": [extreme, 0]})
        assert str(given) == str(extreme)


@pytest.mark.parametrize(
    "option",
    [
        {"shots": -1},
        {"shots": 1.5},
        {"seed": 2**64},
        {"shot_offset": "1"},
        {"threads": 0},
        {"timeout": 0},
        {"timeout": float("nan")},
        {"tags": [1]},
        {"args": [1]},
        {"entry": 1},
        {"device": "gpu"},
        {"module_paths": "."},
        {"modules": ["a"]},
        {"n_shots": 1},
        {"simulator": "quest"},
        {"platform": "h2"},
        {"noise": {"p_3q": 0.1}},
        {"noise": {"p_1q": 1.5}},
    ],
    ids=str,
)
def test_a_wrong_option_is_named(option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        hugrun.run(TELEPORT, **option)


def test_what_is_no_program(tmp_path):
    for thing in 3, None, lambda: None:
        with pytest.raises(TypeError, match="a Guppy function, a package, bytes or a path"):
            hugrun.load(thing)
    with pytest.raises(FileNotFoundError):
        hugrun.validate(tmp_path / "missing.hugr")
    with pytest.raises(hugrun.Error) as caught:
        hugrun.run(b"\xff not a program")
    assert [diagnostic.code for diagnostic in caught.value.diagnostics] == ["not-an-envelope"]


@pytest.mark.parametrize("action", [hugrun.validate, hugrun.load])
def test_an_invalid_program_has_the_diagnostics_of_the_command(action, tmp_path):
    module = Module()
    module.define_function("main", [tys.Qubit, tys.Qubit], []).set_outputs()
    file = tmp_path / "leaks.hugr"
    file.write_bytes(Package([module.hugr]).to_bytes())
    printed = subprocess.run([BIN / "hugrun", "validate", "--format=json", file], capture_output=True).stdout
    expected = json.loads(printed)["files"][0]["diagnostics"]

    with pytest.raises(hugrun.Error, match="linear-value-dropped") as caught:
        action(file)
    found = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert len(found) == 2
    assert [{key: getattr(diagnostic, key) for key in expected[0]} for diagnostic in found] == expected


def test_a_panic_keeps_the_finished_shots(trouble):
    with pytest.raises(hugrun.Panic, match="shot 3000 panicked.*no further\n  in .*troubled") as caught:
        trouble.run(shots=10_000, args={"panic_at": 3000, "hang_at": -1})
    panicked = pickle.loads(pickle.dumps(caught.value))
    assert (panicked.code, panicked.message, panicked.shot) == (1004, "no further", [("shot", 3000)])
    assert list(panicked.result) == finished(3000)
    assert len(panicked.result.column("shot")) == panicked.result.counts().total() == 3000


def test_a_timeout_keeps_the_finished_shots_and_other_threads_run_meanwhile(trouble):
    caught = []

    def run():
        with pytest.raises(hugrun.Timeout) as timeout:
            trouble.run(shots=9, args={"panic_at": -1, "hang_at": 5}, timeout=0.5)
        caught.append(timeout.value)

    thread = threading.Thread(target=run)
    thread.start()
    assert list(trouble.run(shots=2, args={"panic_at": -1, "hang_at": -1})) == finished(2)
    thread.join()
    assert list(caught[0].result) == finished(len(caught[0].result)) and len(caught[0].result) <= 5


INTERRUPTED = """
import sys, hugrun
try:
    hugrun.run(sys.argv[1], shots=10**9, tags=[], threads=1, progress=True)
except KeyboardInterrupt as stop:
    print(len(stop.result), "guppylang" in sys.modules, "selene_sim" in sys.modules, "hugr" in sys.modules)
"""


def test_progress_and_ctrl_c_in_a_process_without_guppy():
    command = [sys.executable, "-c", INTERRUPTED, DATA / "workloads" / "classical.hugr"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        shown = b""
        while b"to go" not in shown:
            shown += (more := process.stderr.read1())
            assert more, shown
        process.send_signal(signal.SIGINT)
        count, *imported = process.communicate()[0].split()
    assert b" of 1,000,000,000 shots in 0:00:" in shown
    assert int(count) > 0 and imported == [b"False"] * 3 and process.returncode == 0


def many_shots(program):
    return hugrun.run(program, shots=20_000, seed=1, threads=2)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_process_that_has_run_threads_can_fork_and_get_results_back(package):
    expected = list(many_shots(package))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert list(pool.apply_async(many_shots, [package.to_bytes()]).get(60)) == expected


def test_gpu_modules_are_found_as_the_command_finds_them(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    main = imported(ROOT / "examples" / "repetition.py").main
    file = ROOT / "examples" / "repetition.hugr"
    for program, options in [
        (main, {}),
        (file, {}),
        (file.read_bytes(), {"module_paths": [file.parent]}),
        (file.read_bytes(), {"modules": {"decoder.cu": file.with_name("decoder.cu")}}),
    ]:
        result = hugrun.run(program, shots=100, seed=1, device="cpu", **options)
        assert not result.column("data").any() and set(result.column("corrected")) == {0, 1, 2}
    with pytest.raises(hugrun.Error, match="module-not-found"):
        hugrun.load(file.read_bytes())
