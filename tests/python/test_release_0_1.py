"""What users wrote or stored with release 0.1 still works. See tests/data/release-0.1/README.md."""

import ctypes
import json
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sinter
import stim
from conftest import BIN, ROOT
from test_manual import run_page  # noqa: F401

import hugrun as package
from hugrun import qec
from hugrun.decoding import load_config, program_from_stim, save_config

OLD = ROOT / "tests" / "data" / "release-0.1"
RESULTS = json.loads((OLD / "results.json").read_text())


def files(pattern):
    """Returns the names of the matching files. There must be some, or a test would silently not run."""
    names = sorted(str(file.relative_to(OLD)) for file in OLD.glob(pattern))
    assert names
    return names


@pytest.mark.parametrize("page", files("manual/*.md"))
def test_the_manuals_examples_print_what_they_did(page, run_page, tmp_path, monkeypatch):  # noqa: F811
    Path("examples").unlink()
    shutil.copytree(OLD / "manual" / "examples", "examples")
    shutil.copy(OLD / "sweeps" / "repetition.hugr", "memory.hugr")
    text = (OLD / page).read_text()
    if "cmake" in text:
        subprocess.run(["cmake", "--install", BIN.parent, "--prefix", tmp_path / "prefix"], check=True)
        monkeypatch.setenv("CMAKE_PREFIX_PATH", str(tmp_path / "prefix"))
    run_page(text)


@pytest.mark.parametrize(
    ("pattern", "form", "text"),
    [
        ("nodes-*", 40, "nodes-40-no-zstd.hugr"),
        ("constants-*", 40, "constants-40.hugr"),
        ("noisy*", 41, "noisy-41.hugr"),
    ],
)
def test_each_form_of_an_envelope_holds_all_that_its_text_did(hugrun, pattern, form, text):
    expected = (OLD / "envelopes" / text).read_text()
    for name in files(f"envelopes/{pattern}"):
        assert hugrun("convert", OLD / name, "-o", "-", "--to", form).stdout == expected, name


@pytest.mark.parametrize("name", [name for name in RESULTS if name.endswith(".hugr")])
def test_programs_and_manifests_give_the_results_that_they_gave(hugrun, name):
    assert json.loads(hugrun("run", OLD / name, "--format", "jsonl").stdout) == RESULTS[name]


def test_the_gpu_library_reads_the_settings_that_were_written_for_selene(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shutil.copytree(OLD / "modules", tmp_path / "modules")
    library = ctypes.CDLL(shutil.copy(BIN / "libhugrun_gpu.so", tmp_path / "modules"))
    library.gpu_get_error.restype = ctypes.c_char_p

    def call(name, *arguments):
        function = getattr(library, f"gpu_{name}")
        function.restype = ctypes.c_bool
        words = [ctypes.c_uint64(each) if isinstance(each, int) else each for each in arguments]
        assert function(*words), library.gpu_get_error()

    context, add, scaled = ctypes.c_uint64(), ctypes.c_uint64(), ctypes.c_uint64()
    total, product = ctypes.c_int64(), ctypes.c_double()
    call("init", 0, ctypes.byref(context))
    call("get_function_id", b"add", ctypes.byref(add))
    call("get_function_id", b"scaled", ctypes.byref(scaled))
    call("call", context, add, 8, struct.pack("=q", 7), b"i:v")
    call("call", context, 2, 0, b"", b":i")
    call("get_result", context, 8, ctypes.byref(total))
    call("call", context, scaled, 16, struct.pack("=dq", 0.5, 2), b"fi:f")
    call("get_result", context, 8, ctypes.byref(product))
    call("discard", context)
    assert (total.value, product.value) == (7, 5.5)


def corrections(config):
    """Returns the correction that the file's last decoder gives for each word of 7 bits."""
    circuit = stim.Circuit("M(0.5) 0\n" * 7 + "OBSERVABLE_INCLUDE(0)")
    program = program_from_stim(circuit, load_config(config)[-1].id, measurements=True)
    result = package.run(program, configs={"cudaq-qec": config}, shots=4096, seed=1)
    words = result.column("measurements") @ (1 << np.arange(7))
    found = dict(zip(words.tolist(), result.column("logical")[:, 0].tolist(), strict=True))
    return "".join(str(int(found[word])) for word in range(128))


@pytest.mark.parametrize("name", files("decoders/*.yaml"))
def test_configurations_give_the_corrections_that_they_gave(name, tmp_path, caplog):
    save_config(tmp_path / "again.yaml", load_config(OLD / name))
    assert corrections(OLD / name) == corrections(tmp_path / "again.yaml") == RESULTS[name]
    assert ("decodes as plain matching" in caplog.text) == ("correlated" in name)


def totals(file):
    names = "strong_id", "metadata", "decoder", "shots", "failures", "discards", "seconds"
    return [[getattr(stats, name) for name in names] for stats in qec.read_csv(file)]


def repetition_task(p):
    """Returns one of the two tasks that repetition.csv has counts of."""
    return qec.Task(OLD / "sweeps" / "repetition.hugr", {"p_2q": p, "p_meas": p}, {"d": 3, "p": p})


@pytest.mark.parametrize("name", files("sweeps/*.csv"))
def test_sweep_files_keep_their_totals_when_a_sweep_adds_to_them(name, tmp_path):
    file = shutil.copyfile(OLD / name, tmp_path / "sweep.csv")
    expected = [[*row[:-1], pytest.approx(row[-1])] for row in RESULTS[name]]
    assert totals(file) == expected

    (added,) = qec.collect([repetition_task(0.1)], max_shots=100, csv=file, seed=1)
    *kept, last = totals(file)
    assert kept == expected and last[3:5] == [100, added.failures]
    assert [(each.strong_id, each.shots, each.errors) for each in sinter.read_stats_from_csv_files(file)] == [
        (row[0], row[3], row[4]) for row in [*kept, last]
    ]


def test_sinters_custom_counts_are_read_beside_lines_that_have_none():
    theirs, ours = qec.read_csv(OLD / "sweeps" / "sinter.csv")
    assert theirs.observable_failures == [5, 1] and not ours.custom_counts


def test_old_counts_are_plotted_apart_from_new_ones(tmp_path, caplog):
    file = shutil.copyfile(OLD / "sweeps" / "repetition.csv", tmp_path / "sweep.csv")
    old = qec.read_csv(file)
    new = qec.collect(map(repetition_task, (0.05, 0.1)), max_shots=500, csv=file, seed=1)
    for before, now in zip(old, new, strict=True):
        assert f"replace {before.strong_id} with {now.strong_id}" in caplog.text

    axes = qec.plot(qec.read_csv(file))
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    rates = [list(curve.lines[0].get_ydata()) for curve in axes.containers]
    assert dict(zip(labels, rates, strict=True)) == {
        "d = 3": [each.rate for each in new],
        "d = 3 (earlier)": [each.rate for each in old],
    }


@pytest.mark.parametrize("new_shots", [0, 100])
def test_the_changelogs_script_makes_old_counts_count_again(new_shots, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = qec.read_csv(shutil.copyfile(OLD / "sweeps" / "repetition.csv", "sweep.csv"))
    tasks = [repetition_task(0.05), repetition_task(0.1)]
    if new_shots:
        qec.collect(tasks, max_shots=new_shots, csv="sweep.csv")
    (script,) = re.findall(
        r"```py\n(.*?continued\.csv.*?)```", (ROOT / "CHANGELOG.md").read_text(), re.DOTALL
    )
    exec(script, {"qec": qec, "tasks": tasks})

    resumed = qec.collect(tasks, max_shots=1, csv="continued.csv")
    assert [each.shots for each in resumed] == [each.shots + new_shots for each in old]
    assert all(now.failures >= before.failures for before, now in zip(old, resumed, strict=True))
