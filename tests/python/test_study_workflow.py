"""The steps of a study fit together: one `Program` serves all of them, and a mistake gets a useful answer."""

import re
import shutil

import pytest
from conftest import ROOT
from runs import compiled

import hugrun as package
from hugrun import qec

NOISE = {"p_2q": 0.1}

COPIES = """
from guppylang import guppy
from guppylang.std.builtins import comptime, output
from guppylang.std.quantum import cx, measure, qubit
from hugrun.noise import depolarize1

@guppy
def main() -> None:
    a, b = qubit(), qubit()
    cx(a, b)  # Once.
    for _ in range(2):
        cx(a, b)  # Twice.
    if comptime(False):
        depolarize1(a, 0.1)
    output("first", measure(a).read())
    output("logical", measure(b).read())
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("copies"), COPIES)


@pytest.fixture
def with_module(tmp_path, monkeypatch):
    """A program that was loaded with a relative path, from a folder that is no longer the working one."""
    shutil.copy(ROOT / "examples" / "decoder.cu", tmp_path / "mine.cu")
    data = (ROOT / "examples" / "repetition.hugr").read_bytes()
    monkeypatch.chdir(tmp_path)
    program = package.load(data, modules={"decoder.cu": "mine.cu"})
    monkeypatch.chdir(tmp_path.parent)
    return program


def counts_of(program, **fields):
    (stats,) = qec.collect([qec.Task(program, NOISE, **fields)], max_shots=500, seed=1)
    return stats.strong_id, stats.failures


@pytest.mark.parametrize(
    "analyse",
    [
        lambda program: list(package.run(program, shots=20, seed=1, noise=NOISE)),
        lambda program: qec.circuit(program, observables="logical", noise=NOISE),
        lambda program: qec.check_faults(program, "logical", noise=NOISE),
        lambda program: qec.estimate([qec.Task(program, NOISE)], seed=1)[0].rate,
        counts_of,
    ],
)
def test_a_loaded_program_gives_what_its_file_gives(file, analyse):
    assert analyse(package.load(file)) == analyse(file)


def test_a_loaded_program_keeps_its_keywords_unless_they_are_given_again(with_module):
    class Idle:
        def decode(self, readings: int) -> int:
            return -1

    beside_its_module = ROOT / "examples" / "repetition.hugr"
    assert counts_of(with_module, observables="data") == counts_of(beside_its_module, observables="data")
    assert package.count(with_module, seed=1, device="cpu").ops["X"].mean > 2
    assert len(package.run(with_module, shots=50, seed=1).column("corrected")) > 0
    idle = package.run(with_module, shots=50, seed=1, modules={"decoder.cu": Idle})
    assert {tag for shot in idle for tag, _ in shot} == {"data"}


def test_a_sweep_logs_a_note_once(caplog):
    """Without a GPU, each load notes that modules run on the host."""
    program = ROOT / "examples" / "repetition.hugr"
    package.load(program)
    of_one_load = caplog.messages
    caplog.clear()
    qec.collect([qec.Task(program, {"p_2q": p}, observables="data") for p in (0.1, 0.2, 0.3)], max_shots=10)
    assert caplog.messages == of_one_load


def test_one_tag_needs_no_list(file):
    assert list(package.run(file, tags="logical")) == [[("logical", False)]]


def test_harmful_faults_are_totalled_by_line(hugrun, file):
    """After each CX, 8 of the 15 Pauli pairs anticommute with the final measurement of `b`."""
    report = qec.check_faults(file, "logical", noise=NOISE)
    lines = file.with_suffix(".py").read_text().splitlines()
    found = re.findall(r"^note: (\d+) harmful faults in .*\.py:(\d+)", str(report), re.MULTILINE)
    assert [(int(count), lines[int(line) - 1].split("# ")[1]) for count, line in found] == [
        (16, "Twice."),
        (8, "Once."),
    ]
    assert hugrun("faults", file, "--tag", "logical", "--noise", "p_2q=0.1", status=1).stdout == f"{report}\n"


def test_none_for_the_noise_leaves_the_default_faults(file):
    assert qec.check_faults(file, "logical", noise=None) == qec.check_faults(file, "logical")


@pytest.mark.parametrize("noise", [None, {"p_2q": 0, "leak_measurement_bias": 1}])
def test_an_estimate_without_noise_is_refused_before_any_shot(file, noise):
    # With one shot allowed, sampling first would end in `NotConverged`.
    with pytest.raises(ValueError, match="the program has no noise"):
        package.estimate(file, "logical", noise=noise, max_shots=1)


@pytest.mark.parametrize("latency", [0.01, {"0": 0.01}])
@pytest.mark.parametrize("has_module", [False, True])
@pytest.mark.parametrize("function", [package.run, package.estimate, qec.check_faults])
def test_a_decoder_latency_that_nothing_would_wait_for_is_refused(file, function, has_module, latency):
    program, tag = (ROOT / "examples" / "repetition.hugr", "data") if has_module else (file, "logical")
    tags = [] if function is package.run else [tag]
    with pytest.raises(ValueError, match="for a module of your own, use function_latency"):
        function(program, *tags, noise_model={"preset": "helios", "decoder_latency": latency})


@pytest.mark.parametrize("function", [package.estimate, qec.check_faults])
def test_a_misspelt_keyword_is_answered_with_the_right_one(file, function):
    with pytest.raises(TypeError, match=rf"{function.__name__}\(\) .* \(did you mean 'discards'\?\)"):
        function(file, "logical", discard="first")


@pytest.mark.parametrize("noise", ["helios", {"p2": 0.1}])
def test_a_hardware_model_given_as_noise_is_sent_to_its_keyword(file, noise):
    with pytest.raises((TypeError, ValueError), match="goes in noise_model"):
        package.run(file, noise=noise)


@pytest.mark.parametrize(
    ("places", "scale"),
    [
        ([1e-4, 1e-3], "log"),
        ([10, 100, 1000], "log"),
        ([3, 5, 7], "linear"),
        ([0, 0.001, 0.01, 1], "symlog"),
        ([0, 0.1, 0.2], "linear"),
        ([-0.5, 0.001, 0.5], "linear"),
    ],
)
def test_a_plot_shows_every_point(places, scale):
    from matplotlib.figure import Figure

    axes = Figure().subplots()
    # The second call must keep the first one's point in view.
    for part in places[:1], places[1:]:
        qec.plot([qec.Stats({"x": x}, "none", "", 100, 10) for x in part], x="x", axes=axes)
    least, most = axes.get_xlim()
    assert axes.get_xscale() == scale and least < min(places) and max(places) < most
