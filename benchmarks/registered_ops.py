"""Ops from a plugin against built-in ones. registered_ops.cpp does the work and checks the results."""

from rows import Row, report
from runners import cpp_benchmark

# These are in the order in which the program prints them.
OPS = [
    ("A random number generator on plain integers", "Built-in `RandomInt`", 1 / 2),
    ("A random number generator in a linear object", "Built-in `RandomInt`", 1 / 2),
    ("An integer power as a formula", "Built-in `ipow`", None),
    ("An integer power as a function", "Built-in `ipow`", None),
]


def measure() -> list[list[float]]:
    return [list(map(float, line.split()[-2:])) for line in cpp_benchmark("registered_ops").splitlines()]


if __name__ == "__main__":
    shots = "one shot", "10,000 shots"
    report(measure, *(Row(f"{work}, {many}", peer, wanted) for many in shots for work, peer, wanted in OPS))
