"""`hugrun run`, as a user meets it."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import BIN, ROOT
from hugr import tys
from hugr.build import Module
from hugr.package import Package
from runs import DATA, assert_distribution, shots_of
from tket_exts import gpu

TELEPORT = DATA / "workloads" / "teleport.hugr"
CONTEXTS = DATA / "gpu" / "contexts.hugr"
TALLY = DATA / "gpu" / "tally.cu"


def test_teleport(hugrun):
    shots = shots_of(hugrun, TELEPORT, shots=20_000)
    assert_distribution(map(tuple, shots), {(("bob", True),): 1 / 4, (("bob", False),): 3 / 4})


def test_repeat_until_success(hugrun):
    shots = map(dict, shots_of(hugrun, DATA / "workloads" / "repeat_until_success.hugr", shots=20_000))
    tries = {1: 3 / 4, 2: 3 / 16, 3: 1 / 16}
    expected = {(n, q): p * (2 / 3 if q else 1 / 3) for n, p in tries.items() for q in (False, True)}
    assert_distribution(((min(shot["tries"], 3), shot["q"]) for shot in shots), expected)


def test_classical_agrees_with_python(hugrun):
    twin = subprocess.check_output([sys.executable, DATA / "workloads" / "classical_python.py"], text=True)
    expected = [(tag, int(value)) for tag, value in map(str.split, twin.splitlines())]
    assert shots_of(hugrun, DATA / "workloads" / "classical.hugr") == [expected]


def test_contexts(hugrun):
    shots = shots_of(hugrun, CONTEXTS, "--module", f"tally.so={TALLY}", shots=2000)
    tallies = (("total", 79), ("scaled", -8.5))
    assert_distribution(map(tuple, shots), {tallies: 1 / 2, (*tallies, ("exit: heads", 2)): 1 / 2})


def test_the_example_compiles_and_corrects_every_error(hugrun, tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / 'an "é" folder; $(x)')
    (folder / "repetition.hugr").unlink()
    subprocess.run([sys.executable, folder / "repetition.py"], check=True)
    shots = shots_of(hugrun, folder / "repetition.hugr", shots=4000)
    assert shots == shots_of(hugrun, ROOT / "examples" / "repetition.hugr", shots=4000)
    assert {str(shot[-1]) for shot in shots} == {"('data', [False, False, False])"}
    for victim in range(3):
        assert_distribution((("corrected", victim) in shot for shot in shots), {True: 1 / 4, False: 3 / 4})


def test_the_readme_quotes_the_example():
    readme = (ROOT / "README.md").read_text()
    for language, name in ("py", "repetition.py"), ("cuda", "decoder.cu"):
        quoted = readme.split(f"```{language}\n")[-1].split("```")[0]
        assert quoted in (ROOT / "examples" / name).read_text()


def test_counts_add_up_the_lines(hugrun):
    lines = hugrun("run", TELEPORT, "--shots", 500, "--seed", 4, "--format", "jsonl").stdout.splitlines()
    with TELEPORT.open() as file:
        counts = hugrun("run", "-", "--shots", 500, "--seed", 4, stdin=file).stdout.splitlines()
    expected = [f'[["bob", {value}]]' for value in ("false", "true")]
    assert counts == [f"{lines.count(line)}  {line}" for line in expected]


def test_the_host_back_end_says_so_and_cuda_never_falls_back(hugrun):
    command = "run", ROOT / "examples" / "repetition.hugr"
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "run on the host back end" in hugrun(*command, env=hidden).stderr
    assert "back end" not in hugrun(*command, "--device", "cpu").stderr
    assert "device-unavailable" in hugrun(*command, "--device", "cuda", env=hidden, status=1).stderr


def test_modules_are_compiled_once(hugrun, tmp_path):
    compiler = tmp_path / "compiler"
    compiler.write_text('#!/bin/sh\necho >> "$0.calls"\nexec c++ "$@"\n')
    compiler.chmod(0o755)
    calls = []
    for _ in range(2):
        flags = "--module", f"tally.so={TALLY}", "--device", "cpu"
        hugrun("run", CONTEXTS, *flags, env={"HUGRUN_CXX": str(compiler)})
        calls.append((tmp_path / "compiler.calls").read_text())
    assert calls[0] == calls[1] != ""


def test_a_compiler_without_the_flag_for_endless_loops_serves(hugrun, tmp_path):
    """GCC 8 and 9 refuse that flag."""
    compiler = tmp_path / "compiler"
    compiler.write_text('#!/bin/sh\ncase "$*" in *finite-loops*) exit 1;; esac\nexec c++ "$@"\n')
    compiler.chmod(0o755)
    command = "run", CONTEXTS, "--module", f"tally.so={TALLY}", "--device", "cpu", "--seed", 1
    assert hugrun(*command, env={"HUGRUN_CXX": str(compiler)}).stdout == hugrun(*command).stdout


def test_a_cache_that_cannot_be_written_is_no_fault(hugrun):
    done = hugrun("run", CONTEXTS, "--module", f"tally.so={TALLY}", env={"XDG_CACHE_HOME": "/dev/null"})
    assert '["total", 79]' in done.stdout


@pytest.mark.parametrize("kept", [3, 9, 10, 40, 2000, -1])
def test_a_truncated_file(hugrun, tmp_path, kept):
    (tmp_path / "cut.hugr").write_bytes(TELEPORT.read_bytes()[:kept])
    done = hugrun("run", tmp_path / "cut.hugr", status=1)
    assert "cut.hugr" in done.stderr and "truncated" in done.stderr and done.stdout == ""


def test_a_missing_module(hugrun):
    assert "supply it with --module tally.so=FILE" in hugrun("run", CONTEXTS, status=1).stderr
    assert "no.cu, given for" in hugrun("run", CONTEXTS, "--module", "tally.so=no.cu", status=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("+= amount", "+= amout", "amout"),
        (
            "int64_t amount",
            "double amount",
            "declares add as void(Tally&, double), but the program calls it as void(int64_t)",
        ),
    ],
    ids=["does not compile", "wrong prototype"],
)
def test_a_faulty_module(hugrun, tmp_path, old, new, message):
    (tmp_path / "tally.cu").write_text(TALLY.read_text().replace(old, new))
    done = hugrun(
        "run", CONTEXTS, "--module", f"tally.so={tmp_path / 'tally.cu'}", "--device", "cpu", status=1
    )
    assert message in done.stderr and done.stdout == ""


def test_a_leaked_context(hugrun, tmp_path):
    module = Module()
    main = module.define_main([tys.USize()])
    with main.add_conditional(main.add_op(gpu.get_context, *main.inputs())) as cases:
        for tag in range(2):
            cases.add_case(tag).set_outputs()
    main.set_outputs()
    (tmp_path / "leak.hugr").write_bytes(Package([module.hugr], [gpu()]).to_bytes())
    done = hugrun("run", tmp_path / "leak.hugr", status=1)
    assert "linear-value-dropped" in done.stderr and "tket.gpu.dispose_context" in done.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--shots", "-1"],
        ["--shots", "1.5"],
        ["--seed", ""],
        ["--module", "x"],
        ["--device", "tpu"],
        ["--what"],
    ],
    ids=" ".join,
)
def test_wrong_usage(hugrun, flags):
    assert flags[0] in hugrun("run", TELEPORT, *flags, status=2).stderr


def test_a_full_disk_is_reported():
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [BIN / "hugrun", "run", TELEPORT], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1 and "No space left" in done.stderr


@pytest.mark.unsanitized
def test_the_command_starts_with_no_shared_library_but_the_c_ones():
    needed = re.findall(
        r"NEEDED.*\[(\w+)", subprocess.check_output(["readelf", "-d", BIN / "hugrun"], text=True)
    )
    assert "libc" in needed and set(needed) <= {"libc", "libm", "ld"}
