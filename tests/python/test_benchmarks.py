"""The benchmarks' runner, their saved rows and the page that shows them. Nothing here is timed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def script(build, name, *arguments):
    environment = os.environ | {"HUGRUN_BIN": str(build / "bin"), "HUGRUN_SHARED": "", "REHEARSE": ""}
    command = [sys.executable, ROOT / "benchmarks" / name, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def tables(folder):
    page = (folder / "performance.md").read_text()
    return dict(re.findall(r"<!-- rows of (\w+) -->(.*?)<!-- end of rows -->", page, re.DOTALL))


def test_each_benchmark_has_a_table(tmp_path):
    refusal = script(tmp_path, "run.py", "no_such_name").stderr
    assert set(refusal.split("Choose from:")[1].split()) == set(tables(ROOT / "docs"))


def test_a_failure_stops_nothing_else_and_a_rerun_replaces_only_its_own_rows(tmp_path):
    # The C++ program of the first benchmark is missing.
    first = script(tmp_path, "run.py", "registered_ops", "magic_circuits")
    assert first.returncode == 1 and first.stderr.endswith("These benchmarks failed: registered_ops\n")

    stand_in = tmp_path / "bin" / "bench_registered_ops"
    stand_in.parent.mkdir()
    stand_in.write_text("#!/bin/sh\necho op 1 3e-9 1e-9\nyes op 1 2e-6 5e-3 | head -7\n")
    stand_in.chmod(0o755)
    assert script(tmp_path, "run.py", "registered_ops").returncode == 0

    shutil.copy(ROOT / "docs" / "performance.md", tmp_path)
    assert script(tmp_path, "update_docs.py", tmp_path).returncode == 0
    old, new = tables(ROOT / "docs"), tables(tmp_path)
    assert "| 3 ns | Built-in `RandomInt` | 1 ns | 0.33× | 0.5× | **missed** |" in new["registered_ops"]
    assert "| 2 µs | Built-in `RandomInt` | 5 ms | 2,500× | 0.5× | met |" in new["registered_ops"]
    assert "failed" not in new["registered_ops"]
    assert "not measured: `HUGRUN_SHARED` is not set" in new["magic_circuits"]
    assert {name for name in old if old[name] != new[name]} == {"registered_ops", "magic_circuits"}
    assert "plain integers, one shot" in (tmp_path / "targets.svg").read_text()
