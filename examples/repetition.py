"""A three-qubit repetition code with its decoder on the GPU. Run this to compile repetition.hugr."""

from pathlib import Path

from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, output
from guppylang.std.quantum import (
    collect_measurements,
    cx,
    discard_array,
    measure_array,
    project_z,
    qubit,
    rx,
    x,
)
from guppylang_internals.decorator import gpu, gpu_module


@gpu_module("decoder.cu", None)
class Decoder:
    @gpu
    def decode(self, readings: int) -> int: ...


@guppy
def main() -> None:
    decoder = Decoder()
    data, checks = array(qubit() for _ in range(3)), array(qubit(), qubit())
    for victim in range(3):
        rx(data[victim], angle(1 / 3))  # An error, one time in four.
        readings = 0
        for i in range(2):
            cx(data[i], checks[i])
            cx(data[i + 1], checks[i])
            readings |= int(project_z(checks[i]).read()) << i
        culprit = decoder.decode(readings)
        if culprit >= 0:
            x(data[culprit])
            output("corrected", culprit)
    output("data", collect_measurements(measure_array(data)))
    discard_array(checks)
    decoder.discard()


if __name__ == "__main__":
    Path(__file__).with_suffix(".hugr").write_bytes(main.compile().to_bytes())
