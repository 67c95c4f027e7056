"""`hugrun estimate` against the shots that direct sampling would need for the same relative error.

Further arguments, such as `9 0.0002`, are the distance and the noise of the surface code.
"""

import importlib
import sys
import time

from sampling import WORKLOADS

import hugrun
from hugrun import qec


def report(name: str, found: hugrun.Estimate, seconds: float, target: float | None = None) -> None:
    # The comparison is at the relative error that was asked for, although the estimate may have done better.
    gain = 100 / (found.rate * (1 - found.discard_rate)) / found.shots
    verdict = "" if target is None else f"  target {target:g}x {'met' if gain >= target else 'MISSED'}"
    print(
        f"{name}: {hugrun.Estimate.__str__(found)} in {seconds:.1f} s, {gain:,.0f}x fewer{verdict}",
        flush=True,
    )


def main(distance: int = 7, p: float = 0.0001) -> None:
    sys.path += [str(WORKLOADS.parents[2] / "examples" / "qec"), str(WORKLOADS)]
    distillation = importlib.import_module("distillation")
    program = hugrun.load(distillation.make(0.001))
    start = time.perf_counter()
    found = hugrun.estimate(program, "logical", seed=1)
    report("15-to-1 distillation", found, time.perf_counter() - start, target=1000)
    assert abs(found.rate / distillation.exact_rate(0.001) - 1) < 0.4

    memory = importlib.import_module("surface").memory(distance)
    task = qec.Task(memory, dict.fromkeys(["p_2q", "p_meas", "p_init"], p), observables="logical")
    start = time.perf_counter()
    (found,) = qec.estimate([task], seed=1)
    report(f"surface code with PyMatching, d = {distance}, p = {p:g}", found, time.perf_counter() - start)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2])) if len(sys.argv) > 1 else main()
