"""`hugrun faults`: every single fault, in turn."""

import linecache

import pytest
import stim
from runs import DATA, compiled, imported

from hugrun import qec

WORKLOADS = DATA / "workloads"
# The workload's own first projection has no flags, and so is not fault tolerant.
FLAGGED_START = """
    start = 0
    for j in range(3):
        sign, is_spoilt = flagged_check(data, j, True)
        if is_spoilt:
            exit("the preparation failed", 1)
        start |= int(sign) << j
    if start != 0:
        z(data[start - 1])
"""
FLAG = (
    (WORKLOADS / "flag.py")
    .read_text()
    .replace("ROUNDS = 20", "ROUNDS = 2")
    .replace("comptime, output", "comptime, exit, output")
    .replace("\n    correct(data, False, -1)\n", FLAGGED_START)
)


def flag_protocol(folder, *replacements):
    source = FLAG
    for old, new in replacements:
        assert source.count(old) == 1
        source = source.replace(old, new)
    (folder / f"{folder.name}.py").write_text(source)
    return imported(folder / f"{folder.name}.py").flag_memory


def test_a_flagged_protocol_passes(tmp_path):
    report = qec.check_faults(flag_protocol(tmp_path), "failed")
    assert report.harmful == [] and report.faults > 1000 and report.paths > 1


def test_a_flag_that_was_removed_is_found(tmp_path):
    no_flag = "        if i == 1 or i == 3:\n            cx(ancilla, flag)\n", ""
    report = qec.check_faults(flag_protocol(tmp_path, no_flag), "failed")
    assert report.harmful
    for fault in report.harmful:
        (function, file, line), (caller, *_) = fault.stack[:2]
        assert function.endswith("couple") and caller.endswith("flagged_check")
        assert linecache.getline(file, line).strip() == "cx(ancilla, q)"
        assert f"{tmp_path.name}.py:{line}" in str(fault)


def test_it_finds_exactly_the_faults_that_stim_says_flip_the_output(hugrun, tmp_path):
    file = compiled(
        tmp_path,
        """
        from guppylang import guppy
        from guppylang.std.builtins import output
        from guppylang.std.quantum import cx, h, measure, qubit
        from hugrun.noise import depolarize1, depolarize2

        @guppy
        def main() -> None:
            a, b, c = qubit(), qubit(), qubit()
            h(a)
            cx(a, b)
            depolarize2(a, b, 0.1)
            cx(b, c)
            depolarize1(c, 0.1)
            cx(a, b)
            output("seen", measure(b).read())
            output("parity", measure(a).read() ^ measure(c).read())
        """,
    )

    def effects(pair, single):
        paulis = [f"{pauli} {q}" for q, pauli in enumerate(pair)]
        lines = ["H 0", "CX 0 1", *paulis, "CX 1 2", f"{single} 2", "CX 0 1", "M 1 0 2"]
        seen, a, c = stim.Circuit("\n".join(lines)).reference_sample()
        return seen, a != c

    faults = {a + b: effects(a + b, "I") for a in "IXYZ" for b in "IXYZ"} | {
        pauli: effects("II", pauli) for pauli in "XYZ"
    }
    report = qec.check_faults(file, "parity", noise={})
    assert report.faults == 18
    assert sorted(each.paulis for each in report.harmful) == sorted(p for p in faults if faults[p][1])
    report = qec.check_faults(file, "parity", discards="seen", noise={})
    assert [each.paulis for each in report.harmful] == [p for p in faults if faults[p] == (False, True)]
    assert {each.qubits for each in report.harmful} == {(2,)}

    done = hugrun("faults", file, "--tag", "parity", "--discard", "seen", "--noise", "p_2q=0", status=1)
    assert done.stdout == f"{report}\n"


def test_a_program_with_its_decoder_passes_only_if_the_code_is_large_enough():
    memory = imported(DATA.parents[1] / "examples" / "qec" / "repetition.py").memory
    noise = {"p_2q": 0.001, "p_meas": 0.001, "p_init": 0.001}
    for d in 2, 3:
        program = memory(d).with_minimal_opt()
        configs = {"cudaq-qec": qec.configure(program, noise=noise)}
        assert bool(qec.check_faults(program, "logical", noise=noise, configs=configs).harmful) == (d == 2)


def test_the_command_succeeds_if_no_fault_does_harm(hugrun, tmp_path):
    (tmp_path / "flag.hugr").write_bytes(flag_protocol(tmp_path).compile().to_bytes())
    assert hugrun("faults", tmp_path / "flag.hugr", "--tag", "failed").stdout.count("\n") == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tag", "fail"], "failed"),
        (["--tag", "failed", "--noise", "p_leak=0.1"], "only Pauli faults"),
        (["--tag", "failed", "--noise", "p_2q=0"], "no fault to check"),
    ],
)
def test_a_check_that_could_find_nothing_is_refused(hugrun, flags, message):
    assert message in hugrun("faults", WORKLOADS / "flag_memory.hugr", *flags, status=1).stderr


def test_outputs_that_are_random_without_faults_are_refused(tmp_path):
    source = """
        from guppylang import guppy
        from guppylang.std.builtins import output
        from guppylang.std.quantum import h, measure, qubit

        @guppy
        def main() -> None:
            q = qubit()
            h(q)
            output("coin", measure(q).read())
    """
    with pytest.raises(ValueError, match="must be the same in all fault-free shots"):
        qec.check_faults(compiled(tmp_path, source), "coin")
