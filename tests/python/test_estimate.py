"""`hugrun estimate`, against exact answers and direct sampling."""

import json
import statistics

import pytest
import stim
from estimate_programs import FORMS, SOURCE, arguments, exact_rate
from runs import DATA, compiled, imported

import hugrun as package
from hugrun import qec
from hugrun._estimate import json_of
from hugrun.decoding import DecoderConfig, program_from_stim

ADAPTIVE = FORMS[:5]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("estimates"), SOURCE)


@pytest.fixture(scope="module")
def program(file):
    return package.load(file)


def estimate(program, form, p, **options):
    args = dict(zip("01", arguments(form, p).values(), strict=True))
    return package.estimate(
        program, "failed", discards="rejected", args=args, **{"seed": 1, "threads": 1, **options}
    )


def flags(file, form, p):
    return (
        "estimate",
        file,
        "--tag",
        "failed",
        "--arg",
        f"0={FORMS.index(form)}",
        "--arg",
        f"1={p}",
        "--seed",
        1,
    )


def assert_near(found, exact):
    assert found.converged and found.low < found.rate < found.high
    assert abs(found.rate / exact - 1) < 4 * found.relative_error + 1e-3


@pytest.mark.parametrize(("method", "seeds"), [("fault-count", 40), ("splitting", 8)])
def test_the_interval_holds_the_answer_about_95_times_in_100(program, method, seeds):
    held, deviations, p = [], [], 0.03
    for form in ADAPTIVE:
        exact = exact_rate(form, p)
        found = [
            estimate(program, form, p, method=method, seed=seed, relative_error=0.2) for seed in range(seeds)
        ]
        assert all(each.method == method and each.relative_error <= 0.2 for each in found)
        # The mean of many estimates shows a small bias in the weights.
        ratios = [each.rate / exact for each in found]
        assert abs(statistics.fmean(ratios) - 1) < 4 * statistics.stdev(ratios) / seeds**0.5, form
        held += [each.low <= exact <= each.high for each in found]
        deviations += [(each.rate - exact) / (each.rate * each.relative_error) for each in found]
    assert statistics.fmean(held) > 0.95 - 3 * (0.95 * 0.05 / len(held)) ** 0.5
    # Intervals that were too wide would pass so far.
    assert 0.7 < statistics.pstdev(deviations) < 1.35


@pytest.mark.parametrize("form", ADAPTIVE)
def test_rates_far_beyond_sampling(program, form):
    found = estimate(program, form, 1e-5)
    assert_near(found, exact_rate(form, 1e-5))
    assert found.shots < 1e7 and found.high / found.low < 1.7
    assert found.discard_rate == pytest.approx(0.5 if form == "changing noise" else 0, abs=0.02)


@pytest.mark.parametrize(
    ("form", "p", "method", "fewest_faults"),
    [
        ("majority", 0.1, "direct", 0),
        ("majority", 1e-5, "fault-count", 3),
        ("many faults", 1e-3, "splitting", 1),
        ("coins", 1e-3, "fault-count", 0),
    ],
)
def test_the_method_suits_the_program(program, form, p, method, fewest_faults):
    found = estimate(program, form, p)
    assert (found.method, found.fewest_faults) == (method, fewest_faults)
    assert_near(found, exact_rate(form, p))


@pytest.mark.parametrize("method", ["auto", "splitting"])
def test_a_fault_that_is_too_rare_to_be_sampled_still_counts(program, method):
    """Two fifths of the failures come from faults that are 10^13 times rarer than the rest."""
    found = estimate(program, "biased noise", 1e-3, method=method, relative_error=0.05)
    assert_near(found, exact_rate("biased noise", 1e-3))
    assert [name for _, name in found.example.faults] == ["Z"]


@pytest.mark.parametrize("form", ["coin with a rare term", "rare branch", "one harmful fault"])
def test_a_harmful_single_fault_is_found_wherever_it_is(program, form):
    found = estimate(program, form, 1e-5, relative_error=0.25)
    assert_near(found, exact_rate(form, 1e-5))
    assert found.fewest_faults == 1


def test_a_smaller_relative_error_is_reached(program):
    found = estimate(program, "long branch", 0.01, relative_error=0.01)
    assert found.relative_error <= 0.01
    assert_near(found, exact_rate("long branch", 0.01))


@pytest.mark.parametrize("method", ["direct", "fault-count", "splitting"])
def test_threads_and_groups_change_nothing(program, method):
    def run(**options):
        return estimate(program, "retry after outcomes", 0.04, method=method, relative_error=0.25, **options)

    assert run() == run(threads=3, group_size=100) != run(seed=2)


@pytest.mark.parametrize("method", ["fault-count", "splitting"])
def test_a_decoded_surface_code_agrees_with_direct_sampling(method):
    p = 0.001
    circuit = stim.Circuit.generated(
        "surface_code:rotated_memory_z",
        distance=3,
        rounds=3,
        after_clifford_depolarization=p,
        before_measure_flip_probability=p,
    )
    configs = {"cudaq-qec": DecoderConfig.from_stim(circuit, "pymatching")}
    loaded = package.load(program_from_stim(circuit), configs=configs)
    found = package.estimate(loaded, "logical", method=method, seed=1, relative_error=0.05)
    shots = 2_000_000
    failures = loaded.run(shots=shots, seed=1, tags=["logical"]).column("logical").sum()
    assert abs(found.rate * shots / failures - 1) < 4 * (found.relative_error**2 + 1 / failures) ** 0.5


@pytest.mark.parametrize("method", ["fault-count", "splitting"])
def test_the_noise_of_helios_agrees_with_direct_sampling(method):
    """Its leaks and lost gates split the shots, and its idle noise depends on their paths."""
    loaded, options = package.load(DATA / "gpu" / "repetition.hugr"), {"noise_model": "helios", "seed": 1}
    found = package.estimate(loaded, "logical", method=method, relative_error=0.03, **options)
    shots = 500_000
    failures = (loaded.run(shots=shots, tags=["logical"], **options).column("logical") != 0).sum()
    assert abs(found.rate * shots / failures - 1) < 4 * (found.relative_error**2 + 1 / failures) ** 0.5


def test_the_command_gives_what_python_does(hugrun, file, program):
    given = *flags(file, "changing noise", 0.01), "--discard", "rejected"
    printed = json.loads(hugrun(*given, "--format", "json", "--relative-error", "10%").stdout)
    found = estimate(program, "changing noise", 0.01)
    assert printed == json.loads(json_of(found))
    assert hugrun(*given).stdout.splitlines()[0] == f"rate: {found}"


def test_the_example_fails_when_it_is_traced(hugrun, file, program, tmp_path):
    found = estimate(program, "retry after faults", 1e-3)
    args = {"0": FORMS.index("retry after faults"), "1": 1e-3}
    shot = package.trace(
        program, seed=found.seed, shot=found.example.shot, faults=found.example.faults, args=args
    )
    assert len(shot.faults) == 3 and dict(shot.outputs)["failed"]

    given = flags(file, "retry after faults", 1e-3)
    advice = hugrun(*given, "--example", tmp_path / "faults.jsonl").stderr
    replay = advice[advice.index("--seed") :].split()
    lines = hugrun("trace", file, *given[4:8], *replay, "--format", "jsonl").stdout
    assert [each["value"] for each in map(json.loads, lines.splitlines()) if each["name"] == "failed"] == [
        True
    ]


def test_distillation_takes_a_thousandth_of_the_shots_that_sampling_does():
    distillation = imported(DATA / "workloads" / "distillation.py")
    found = package.estimate(distillation.make(0.001), "logical", seed=1)
    assert_near(found, distillation.exact_rate(0.001))
    assert found.shots < 100 / found.rate / 1000


def test_an_estimate_that_has_not_converged_fails_and_keeps_an_honest_interval(hugrun, file, program):
    done = hugrun(*flags(file, "majority", 1e-4), "--max-shots", 30_000, "--format", "json", status=1)
    assert "has not converged: it would need more than the limit of 30000 shots" in done.stderr
    printed = json.loads(done.stdout)
    assert not printed["converged"] and printed["shots"] <= 30_000
    # Shots with one fault have been too few to rule out that they fail.
    assert printed["low"] <= exact_rate("majority", 1e-4) < printed["high"] / 100

    with pytest.raises(package.NotConverged, match="no shot has failed") as caught:
        estimate(program, "never fails", 1e-3, max_shots=200_000)
    found = caught.value.estimate
    assert (found.rate, found.low, found.relative_error, found.example) == (0, 0, None, None)
    assert 0 < found.high < 1e-5


def test_a_timeout_ends_an_estimate_that_reports_its_progress(hugrun, file, program):
    done = hugrun(
        *flags(file, "never fails", 1e-3), "--max-shots", 1e15, "--timeout", 1.5, "--threads", 1, status=1
    )
    assert done.stderr.startswith("after ") and "has not converged: timed out" in done.stderr
    assert done.stdout.startswith("rate: below ")
    with pytest.raises(package.NotConverged, match="timed out"):
        estimate(program, "never fails", 1e-3, max_shots=1e15, timeout=0.05)


@pytest.mark.parametrize(
    ("form", "p", "more", "message"),
    [
        ("fails without noise", 0.01, [], "the program fails without noise: with no faults, shot"),
        ("majority", 0, [], "the program has no noise"),
        ("majority", 0.01, ["--tag", "faild"], "no output tagged faild; its tags are: failed, rejected"),
        ("majority", 0.01, ["--discard", "failed"], "cannot both make a shot fail and discard it"),
        ("panics", 1e-6, [], "with 2 faults, shot"),
        ("no output", 1e-6, [], "a shot with 2 faults is not discarded, but has no output tagged failed"),
        ("hangs", 1e-6, ["--threads", 8, "--timeout", 120], "does not seem to end"),
        ("hangs without noise", 1e-6, ["--threads", 1, "--timeout", 120], "does not seem to end"),
    ],
)
def test_a_bad_program_is_named(hugrun, file, form, p, more, message):
    done = hugrun(*flags(file, form, p), *more, status=1)
    assert message in done.stderr and not done.stdout


@pytest.mark.parametrize("error", ["0", "-1", "nan", "10", "tenth"])
def test_a_bad_relative_error_is_refused(hugrun, file, program, error):
    assert (
        "from 0.001 to 1"
        in hugrun(*flags(file, "majority", 0.01), f"--relative-error={error}", status=2).stderr
    )
    with pytest.raises((TypeError, ValueError), match="relative_error"):
        estimate(program, "majority", 0.01, relative_error=error if error == "tenth" else float(error))


def tasks_of(file, points):
    return [
        qec.Task(
            file, metadata={"form": form, "p": p}, observables="failed", args={"0": FORMS.index(form), "1": p}
        )
        for form, p in points
    ]


def test_a_sweep_is_stored_resumed_and_plotted(file, tmp_path):
    points = [("majority", 0.001), ("majority", 0.01), ("never fails", 0.01)]
    tasks, stored = tasks_of(file, points), tmp_path / "rates.json"
    with pytest.raises(package.NotConverged, match="1 of 3 estimates") as caught:
        qec.estimate(tasks, seed=1, file=stored, max_shots=600_000)
    first = caught.value.estimates
    assert qec.read_estimates(stored) == first
    for found, point in zip(first[:2], points, strict=False):
        assert_near(found, exact_rate(*point))
    # Only the task that had not converged is run again, and the file keeps its tighter bound.
    second = qec.estimate(tasks, seed=2, file=stored, max_shots=50_000, allow_unconverged=True)
    assert second[:2] == first[:2] and second[2].shots <= 50_000 and qec.read_estimates(stored) == first
    assert qec.estimate(tasks[1:2], seed=1, file=stored, relative_error=0.02)[0].relative_error <= 0.02

    axes = qec.plot(first)
    curve, _, (bars,) = axes.containers[0]
    assert curve.get_xydata().tolist() == [[each.metadata["p"], each.rate] for each in first[:2]]
    assert bars.get_segments()[0][:, 1] == pytest.approx([first[0].low, first[0].high], rel=1e-9, abs=0)
    assert [line.get_xydata().tolist() for line in axes.lines if line.get_marker() == "v"] == [
        [[0.01, first[2].high]]
    ]

    stored.write_text("shots,errors\n")
    with pytest.raises(ValueError, match="is not a JSON list of estimates"):
        qec.estimate(tasks, file=stored)
    assert stored.read_text() == "shots,errors\n"
