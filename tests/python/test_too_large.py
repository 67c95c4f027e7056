"""What is too large for the time or the memory is refused with advice, and what is not still runs."""

import random
import resource
import subprocess
import sys

import pytest
from guppylang import guppy
from guppylang.std.quantum import discard, project_z, qubit, z
from runs import DATA

import hugrun as package
from hugrun.decoding import program_from_stim


def random_circuit(folder, width, layers, pairs="neighbours"):
    """Returns a program whose layers rotate every qubit and entangle pairs, and which then measures all."""
    rng, lines = random.Random(1), []
    for layer in range(layers):
        lines += [f"{gate}({rng.uniform(0, 2)}) {q}" for q in range(width) for gate in ("R_Z", "R_Y")]
        order = (
            range(layer % 2, width - layer % 2) if pairs == "neighbours" else rng.sample(range(width), width)
        )
        lines.append(f"CZ {' '.join(map(str, order))}")
    lines.append(f"M {' '.join(map(str, range(width)))}")
    (file := folder / "random.stim").write_text("\n".join(lines))
    return program_from_stim(file, None, measurements=True)


def capped(megabytes, cap=resource.RLIMIT_AS):
    return {"preexec_fn": lambda: resource.setrlimit(cap, (megabytes << 20,) * 2)}


def test_hours_of_work_are_refused_with_advice_that_works(tmp_path):
    program = package.load(random_circuit(tmp_path, 98, 20))
    with pytest.raises(
        package.Panic, match=r"5000 shots would take about \d+ hours.*max-bond.*near-clifford"
    ):
        program.run(shots=5000, seed=1, threads=1)
    assert len(program.run(shots=5000, seed=1, threads=1, max_bond=8)) == 5000
    with pytest.raises(package.Timeout):
        program.run(shots=5000, seed=1, threads=1, simulator="near-clifford", timeout=0.5)


def test_a_few_slow_shots_still_run(tmp_path):
    result = package.run(random_circuit(tmp_path, 98, 18), seed=1, threads=1)
    assert 20 < result.column("measurements").sum() < 78


def test_distant_gates_on_many_qubits_are_refused_while_the_bonds_are_small(tmp_path):
    with pytest.raises(package.Panic, match=r"bond dimension of at least (64|128);"):
        package.run(random_circuit(tmp_path, 1000, 20, pairs="any"), seed=1, threads=1)


@pytest.mark.unsanitized
def test_a_cap_on_memory_counts_as_the_machines_memory(hugrun, tmp_path):
    (file := tmp_path / "random.hugr").write_bytes(random_circuit(tmp_path, 26, 6))
    flags = "run", file, "--threads", 1, "--device", "cpu", "--seed", 1
    refused = hugrun(*flags, "--simulator", "statevector", status=1, **capped(512))
    assert "26 qubits in superposition need 1 GiB, but there are only 0.3 GiB" in refused.stderr
    assert hugrun(*flags, **capped(512)).stdout == hugrun(*flags, "--simulator", "mps").stdout


@pytest.mark.unsanitized
def test_an_endless_noise_model_is_refused_at_its_own_limit(hugrun):
    done = hugrun(
        "run", DATA / "workloads" / "teleport.hugr", "--noise-model", "/dev/zero", status=2, **capped(256)
    )
    assert "larger than the limit of 16777216 bytes" in done.stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("cap", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_more_threads_than_a_cap_allows_give_the_same_shots(hugrun, cap):
    flags = "run", DATA / "workloads" / "repeat_until_success.hugr", "--shots", 3_000_000, "--seed", 1
    done = hugrun(*flags, "--threads", 64, **capped(300, cap))
    assert done.stdout == hugrun(*flags, "--threads", 1).stdout


@pytest.mark.unsanitized
def test_an_endless_trace_ends_before_the_memory_does(hugrun, tmp_path):
    @guppy
    def main() -> None:
        q = qubit()
        while not project_z(q).read():
            z(q)
        discard(q)

    (file := tmp_path / "endless.hugr").write_bytes(main.compile().to_bytes())
    done = hugrun("trace", file, "--seed", 1, "--format", "jsonl", status=1, **capped(256))
    assert "the trace is full" in done.stderr
    assert len(done.stdout.splitlines()) == (256 << 20) // 5 * 3 // 1000


@pytest.mark.unsanitized
def test_a_cap_that_is_set_after_the_import_counts(tmp_path):
    (file := tmp_path / "random.hugr").write_bytes(random_circuit(tmp_path, 28, 6))
    script = """
import resource, sys, hugrun
program = hugrun.load(sys.argv[1], device="cpu")
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30,) * 2)
program.run(seed=1, threads=1, simulator="statevector")
"""
    done = subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True, check=False)
    assert "but there are only 1.2 GiB" in done.stderr
