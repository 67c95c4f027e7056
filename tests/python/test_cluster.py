"""Runs and sweeps on a Dask cluster of two processes on loopback."""

import os
import shutil
import signal

import pytest
from conftest import ROOT
from distributed import Client, LocalCluster
from guppylang import guppy
from guppylang.std.builtins import output, panic
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import h, measure, qubit
from runs import DATA, imported

import hugrun
from hugrun import qec


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as connected:
        yield connected


def test_modules_and_configurations_travel_with_the_program(client, tmp_path, monkeypatch):
    # The workers cannot see this working folder, so relative paths mean nothing to them.
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "decoder.cu", "mine.cu")
    shutil.copy(DATA / "gpu" / "repetition.yaml", "mine.yaml")
    for file, given in (
        (ROOT / "examples" / "repetition.hugr", {"modules": {"decoder.cu": "mine.cu"}}),
        (DATA / "gpu" / "repetition.hugr", {"configs": {"cudaq-qec": "mine.yaml"}}),
    ):
        program = hugrun.load(file, device="cpu", **given)
        options = {"shots": 3000, "seed": 1, "shot_offset": 5, "noise": {"p_2q": 0.02}}
        there, here = program.run(client=client, **options), program.run(**options)
        assert list(there) == list(here) and there.decoders == here.decoders and len(here.counts()) > 1


def test_a_noise_model_travels_without_its_file(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.json").write_text('{"preset": "helios", "scale": 2}')
    file = DATA / "workloads" / "surface_d5.hugr"
    options = {"shots": 500, "seed": 1, "noise_model": "model.json"}
    there, here = hugrun.run(file, client=client, **options), hugrun.run(file, **options)
    assert list(there) == list(here) and there.duration == pytest.approx(here.duration)
    task = qec.Task(file, noise_model="model.json", observables="observable")
    there, here = (qec.collect([task], max_shots=500, seed=1, client=c)[0] for c in (client, None))
    assert there.failures == here.failures > 0


def test_a_sweep_counts_what_it_counts_locally(client):
    program = imported(ROOT / "examples" / "qec" / "repetition.py").memory(3).compile()
    tasks = [qec.Task(program, {"p_2q": p, "p_meas": p}, {"p": p}) for p in (0.01, 0.05)]
    there, here = (
        qec.collect(tasks, max_failures=300, max_shots=20_000, seed=1, client=c) for c in (client, None)
    )
    assert [(each.shots, each.failures) for each in there] == [(each.shots, each.failures) for each in here]


@guppy.declare
def visit(shot: int) -> int: ...


@guppy
def visiting(last: int) -> None:
    q = qubit()
    h(q)
    output("coin", measure(q).read())
    output("shot", visit(get_current_shot()))
    if get_current_shot() == last:
        panic("the last")


def fatal_plugin(trigger):
    """The first process to come to shot 500 while the file exists is killed."""

    def visit(shot):
        if shot == 500 and trigger.exists():
            trigger.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return shot

    plugin = hugrun.Plugin()
    plugin.function(visit)
    return plugin


def test_the_death_of_a_worker_changes_nothing(client, tmp_path):
    program = hugrun.load(visiting, plugins=[fatal_plugin(tmp_path / "trigger")])
    here = program.run(shots=2000, seed=1, args={"last": -1})
    (tmp_path / "trigger").touch()
    assert list(program.run(shots=2000, seed=1, args={"last": -1}, client=client)) == list(here)
    assert not (tmp_path / "trigger").exists()


def test_a_panic_comes_after_the_shots_before_it(client, tmp_path):
    with pytest.raises(hugrun.Panic, match="the last") as caught:
        hugrun.run(
            visiting, plugins=[fatal_plugin(tmp_path / "none")], shots=5000, args={"last": 700}, client=client
        )
    assert caught.value.result.column("shot").tolist() == list(range(700))


def test_estimates_are_the_same_on_a_cluster(client):
    program = imported(ROOT / "examples" / "qec" / "repetition.py").memory(3)
    tasks = [qec.Task(program, {"p_2q": p, "p_meas": p}, {"p": p}) for p in (0.001, 0.01)]
    assert qec.estimate(tasks, seed=1, client=client) == qec.estimate(tasks, seed=1)
    loaded, options = hugrun.load(DATA / "gpu" / "repetition.hugr"), {"noise": {"p_2q": 0.001}, "seed": 1}
    there = hugrun.estimate(loaded, "logical", client=client, **options)
    assert there == hugrun.estimate(loaded, "logical", **options)
