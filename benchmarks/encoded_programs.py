"""Programs on encoded qubits that branch on their measurements, and a wide algorithm with many T gates."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from checks import check_means, check_rate
from hugr import tys
from hugr.build import Dfg
from hugr.package import Package
from inputs import kept, shared
from rows import Row, report
from runners import NOISE, Selene, clifft, outcomes, sampler, whole_command
from timing import medians, seconds_a_shot


def exact_answer(name: str) -> Any:
    return json.loads(shared("workloads/magic/answers.json").read_text())[name]


def ten_steane_blocks() -> list[list[float]]:
    """Selene can run the Clifford program. The one with T gates is checked without noise."""
    clifford, with_t = (shared(f"corpus/guppyft/steane_{kind}10.hugr") for kind in "ct")
    assert outcomes(with_t, 10_000) == [(10_000, [["logical", False]] * 10)]
    selene = Selene(clifford, 80)
    selenes, ours, ours_with_t = seconds_a_shot(selene, sampler(clifford, *NOISE), sampler(with_t, *NOISE))
    counts, shots = zip(*outcomes(clifford, 100_000, *NOISE), strict=True)
    check_means(np.repeat([sum(value for _, value in shot) for shot in shots], counts), selene.totals())
    return [[ours, selenes], [ours_with_t, ours]]


def t_gates_with_retries() -> list[list[float]]:
    """No sampler can run this, so Clifft runs another circuit, and the check is against exact answers."""
    program, shots = shared("workloads/magic/steane_t_5.hugr"), 200_000
    found = outcomes(program, shots, "--tag", "logical")
    counts = {sum(bit << place for place, bit in enumerate(bits)): count for count, ((_, bits),) in found}
    for value, expected in enumerate(exact_answer("steane_t_5")["logical"]):
        check_rate(counts.get(value, 0), shots, expected)
    peer = clifft(shared("qec/magic/msc_d3_inject_cultivate_p1e-3.stim").read_text(), postselect=True)
    return [seconds_a_shot(sampler(program, *NOISE), peer)]


def empty_program() -> bytes:
    nothing = Dfg(*list[tys.Type]())
    nothing.set_outputs()
    return Package([nothing.hugr]).to_bytes()


def hidden_shift() -> list[list[float]]:
    program = shared("workloads/magic/hidden_shift_64.hugr")
    _, ((_, shift),) = whole_command(program)
    assert "".join(str(int(bit)) for bit in shift) == exact_answer("hidden_shift_64")["shift"]
    empty = kept("empty", Path(__file__), empty_program)
    return [medians(lambda: whole_command(program)[0], lambda: whole_command(empty)[0])]


if __name__ == "__main__":
    report(
        ten_steane_blocks,
        Row("Ten Steane blocks with Clifford gates, corrected from a table", "Selene on Stim", 3000),
        Row("Ten Steane blocks with two T gates", "hugrun, with Clifford gates only", 1 / 2),
    )
    report(
        t_gates_with_retries,
        Row(
            "Five Steane blocks with ten T gates, retrying each magic state",
            "Clifft, on distance-3 cultivation",
            1 / 40,
        ),
    )
    report(
        hidden_shift,
        Row("Hidden shift on 64 qubits, as a whole command", "hugrun, on an empty program", 1 / 4),
    )
