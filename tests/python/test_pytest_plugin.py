"""A suite that was written for Selene, run with and without `-p hugrun.pytest_plugin`."""

import subprocess
import sys

SUITE = """
import subprocess
import sys

import pytest
from guppylang import guppy
from guppylang.std.builtins import output
from guppylang.std.quantum import measure, qubit, x
from hugr import tys
from hugr.build import Module
from hugr.package import Package
from hugr.qsystem.result import QsysResult
from selene_hugr_qis_compiler import HugrReadError, check_hugr
from selene_sim import Quest, build


@guppy
def flip() -> None:
    q = qubit()
    x(q)
    output("q", measure(q).read())


def test_emulator():
    assert flip.emulator(1).with_shots(3).run().register_counts() == {"q": {"1": 3}}


def test_selenes_own_calls():
    runner = build(flip.compile(), "flip")
    assert QsysResult(runner.run_shots(Quest(), 1, 2)).register_bitstrings() == {"q": ["1", "1"]}
    assert list(runner.run(Quest(), n_qubits=1)) == [("q", 1)]
    runner.delete_files()


def test_validation():
    check_hugr(flip.compile().to_bytes())
    module = Module()
    module.define_function("main", [tys.Qubit], []).set_outputs()
    with pytest.raises(HugrReadError) as caught:
        check_hugr(Package([module.hugr]).to_bytes())
    print(caught.value)


def test_what_only_hugrun_does_in_a_kernel():
    typed = b"import selene_sim; print(selene_sim.build.__module__)"
    assert b"hugrun" in subprocess.check_output([sys.executable, "-i"], input=typed)


def test_what_only_hugrun_runs():
    @guppy
    def main(a: float) -> None:
        output("floor", a // 2.0)

    assert main.emulator(1).run(a=7.0)[0].entries == [("floor", 3.0)]
"""


def test_the_plugin_takes_selenes_place(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)

    def report(*flags):
        command = [sys.executable, "-m", "pytest", "-s", "--tb=no", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    ours, theirs = report("-p", "hugrun.pytest_plugin"), report()
    assert "= 5 passed" in ours and "error[linear-value-dropped]" in ours and "in place of Selene" in ours
    assert (
        "= 2 failed, 3 passed" in theirs and theirs.count("FAILED test_suite.py::test_what_only_hugrun") == 2
    )
