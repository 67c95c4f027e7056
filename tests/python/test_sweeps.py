"""`hugrun.qec.collect`: counts, their file and their plot."""

import re
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import sinter
from conftest import ROOT
from runs import compiled
from scipy.stats import binomtest

import hugrun
from hugrun import qec

COINS = """
from guppylang import guppy
from guppylang.std.builtins import exit, output
from guppylang.std.quantum import measure, qubit

@guppy
def main() -> None:
    if measure(qubit()).read():
        exit("early", 1)
    output("veto", measure(qubit()).read())
    output("logical", measure(qubit()).read())
"""


@pytest.fixture(scope="module")
def coins(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("coins"), COINS)


def tasks_of(program, *rates):
    return [qec.Task(program, {"p_meas": p}, {"p": p}, discards="veto") for p in rates]


def counts_of(stats):
    return [(each.shots, each.failures, each.discards) for each in stats]


def test_it_stops_at_the_first_limit_with_the_right_rates(coins):
    rare, common = qec.collect(tasks_of(coins, 0.01, 0.3), max_shots=100_000, max_failures=5000, seed=1)
    assert (rare.shots, common.failures) == (100_000, 5000)
    for stats in rare, common:
        p, kept = stats.metadata["p"], stats.shots - stats.discards
        assert binomtest(kept, stats.shots, (1 - p) ** 2).pvalue > 1e-4
        test = binomtest(stats.failures, kept, p)
        assert test.pvalue > 1e-4 and stats.rate == test.statistic
        assert stats.interval(0.9) == pytest.approx(tuple(test.proportion_ci(0.9, "wilson")))


def test_sinter_reads_the_file_and_a_sweep_goes_on_from_sinters(coins, tmp_path):
    tasks, file = tasks_of(coins, 0.1, 0.2), tmp_path / "stats.csv"
    stats = qec.collect(tasks, max_shots=3000, csv=file, seed=1)
    theirs = sorted(sinter.read_stats_from_csv_files(file), key=lambda each: each.json_metadata["p"])
    assert [(each.shots, each.errors, each.discards) for each in theirs] == counts_of(stats)
    file.write_text("\n".join([sinter.CSV_HEADER, *(each.to_csv_line() for each in theirs)]))
    assert counts_of(qec.read_csv(file)) == counts_of(stats)
    more = qec.collect(tasks, max_shots=9000, csv=file, seed=1)
    assert (
        counts_of(more)
        == counts_of(qec.read_csv(file))
        == counts_of(qec.collect(tasks, max_shots=9000, seed=1))
    )


def test_a_killed_sweep_loses_and_repeats_no_shot(coins, tmp_path):
    file = tmp_path / "stats.csv"
    script = f"""if True:
        from hugrun import qec
        task = qec.Task({str(coins)!r}, {{"p_meas": 0.1}}, {{"p": 0.1}}, discards="veto")
        qec.collect([task], max_shots=10**15, csv={str(file)!r}, seed=1)"""
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        try:
            while process.poll() is None and (not file.exists() or file.read_text().count("\n") < 4):
                time.sleep(0.01)
            with pytest.raises(ValueError, match="another sweep is writing"):
                qec.collect(tasks_of(coins, 0.1), max_shots=1, csv=file)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL
    # As if the kill had come in the middle of the last line.
    file.write_bytes(file.read_bytes()[:-20])
    limit = qec.read_csv(file)[0].shots + 5000
    resumed = qec.collect(tasks_of(coins, 0.1), max_shots=limit, csv=file, seed=1)
    whole = qec.collect(tasks_of(coins, 0.1), max_shots=limit, seed=1)
    assert counts_of(resumed) == counts_of(qec.read_csv(file)) == counts_of(whole)


def test_a_task_that_has_changed_starts_afresh(coins, tmp_path):
    (task,), file = tasks_of(coins, 0.1), tmp_path / "stats.csv"
    for each in task, replace(task, noise={"p_meas": 0.2}), replace(task, discards=()), task:
        qec.collect([each], max_shots=100, csv=file)
    assert [each.shots for each in qec.read_csv(file)] == [100, 100, 100]


def test_a_file_of_something_else_is_left_alone(coins, tmp_path):
    (file := tmp_path / "notes.csv").write_text("name,age")
    with pytest.raises(ValueError, match="notes.csv:1: the header must have the columns shots"):
        qec.collect(tasks_of(coins, 0.1), max_shots=1, csv=file)
    assert file.read_text() == "name,age"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("8.5,0,0,1,none,ab,{}", "shots must be a whole number, not '8.5'"),
        ("8,0,0,n/a,none,ab,{}", "seconds must be a number"),
        ("8,0,0,1,none,,{}", "strong_id must be a task's hash"),
        ("8,0,0,1,none,ab,3", "an earlier line has this strong_id with other metadata"),
    ],
)
def test_a_spoilt_line_is_named(tmp_path, line, message):
    header = "shots,errors,discards,seconds,decoder,strong_id,json_metadata"
    (tmp_path / "stats.csv").write_text(f"{header}\n8,0,0,1,none,ab,{{}}\n{line}\n")
    with pytest.raises(ValueError, match=f"stats.csv:3: {message}"):
        qec.read_csv(tmp_path / "stats.csv")


def test_a_panic_keeps_the_counts_so_far(tmp_path):
    program = compiled(tmp_path, COINS.replace("exit", "panic").replace('"early", 1', '"early"'))
    with pytest.raises(hugrun.Panic, match="early") as caught:
        qec.collect(tasks_of(program, 0.001), max_shots=10**6, csv=tmp_path / "stats.csv", seed=1)
    assert counts_of(caught.value.stats) == counts_of(qec.read_csv(tmp_path / "stats.csv"))


def test_progress_goes_to_standard_error(coins, capsys):
    qec.collect(tasks_of(coins, 0.1), max_shots=10, progress=True)
    assert "task 1 of 1" in capsys.readouterr().err


def test_a_plot_has_a_curve_for_each_code():
    stats = [
        qec.Stats({"d": d, "p": p}, "none", "", 1000, int(p * 1000) // d)
        for d in (3, 5)
        for p in (0.03, 0.015)
    ]
    axes = qec.plot(stats)
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["d = 3", "d = 5"]
    assert axes.containers[1][0].get_xydata().tolist() == [[0.015, 0.003], [0.03, 0.006]]


def test_the_tutorial_finds_a_threshold(tmp_path):
    example = ROOT / "examples" / "qec" / "repetition.py"
    shown = re.search(r"```py\n(.*?)```", (ROOT / "docs" / "thresholds.md").read_text(), re.DOTALL)[1]
    assert shown == example.read_text() and shown.count("\n") < 40
    subprocess.run([sys.executable, example], cwd=tmp_path, check=True)
    rates = {
        (each.metadata["d"], each.metadata["p"]): each.rate
        for each in qec.read_csv(tmp_path / "repetition.csv")
    }
    assert rates[7, 0.01] < rates[5, 0.01] < rates[3, 0.01] and rates[7, 0.1] > rates[3, 0.1]
    assert "d = 7" in (tmp_path / "repetition.svg").read_text()


def test_arguments_for_a_decoder_that_is_not_derived_are_refused(coins):
    with pytest.raises(ValueError, match="decoder_args would have no effect"):
        qec.collect([qec.Task(coins, decoder_args={"osd_order": 2})], max_shots=10)
