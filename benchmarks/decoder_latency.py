"""The time of a single decode on the CPU, on the gross code. decoder.cpp does the work."""

import re
from functools import partial
from pathlib import Path

from gross_code import NAMES, Experiment
from inputs import shared
from rows import Row, report
from runners import SCRATCH, cpp_benchmark


def measure(decoder: str) -> list[list[float]]:
    Experiment(0.002, shared("qec")).write(Path(SCRATCH.name))
    printed = cpp_benchmark("decoder", Path(SCRATCH.name, f"{decoder}.yaml"))
    (times,) = re.findall(r"host .* one takes (\d+) us, or (\d+) us", printed)
    return [[float(each) / 1e6] for each in times]


if __name__ == "__main__":
    for decoder, name in NAMES.items():
        report(partial(measure, decoder), Row(f"{name}: median"), Row(f"{name}: 99th percentile"))
