"""The shots that `hugrun estimate` needs, against those that direct sampling needs for the same precision."""

from inputs import compiled, workload_module
from rows import Row, report

import hugrun

P = 0.001
RELATIVE_ERROR = 0.1


def measure() -> list[list[float]]:
    program = hugrun.load(compiled(f"distillation_{P}", "distillation", lambda module: module.make(P)))
    found = hugrun.estimate(program, "logical", relative_error=RELATIVE_ERROR, seed=1)
    exact = workload_module("distillation").exact_rate(P)
    assert found.converged and abs(found.rate / exact - 1) < 4 * RELATIVE_ERROR, f"{found}, not {exact}"
    return [[found.shots, (1 - exact) / exact / RELATIVE_ERROR**2]]


if __name__ == "__main__":
    report(measure, Row("The error rate of 15-to-1 distillation, to 10%", "Direct sampling", 1000, "shots"))
