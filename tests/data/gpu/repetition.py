"""The source of repetition.hugr, which calls the cudaq-qec module."""

from pathlib import Path

from guppylang import guppy
from guppylang.std.builtins import array, output
from guppylang.std.quantum import collect_measurements, cx, h, measure, measure_array, qubit, x
from guppylang_internals.decorator import gpu, gpu_module


@guppy
def coin() -> bool:
    q = qubit()
    h(q)
    return measure(q).read()


@gpu_module("cudaq-qec", "repetition.yaml")
class Decoder:
    @gpu(3644577968)
    def enqueue(self, decoder: int, size: int, bits: int, tag: int) -> None: ...

    @gpu(3961730203)
    def corrections(self, decoder: int, size: int, reset: int) -> int: ...

    @gpu(228606885)
    def reset(self, decoder: int) -> None: ...


@guppy
def repetition() -> None:
    """Flips one data qubit or none, then decodes a round of checks and the final readout."""
    decoder = Decoder()
    decoder.reset(0)
    data = array(qubit() for _ in range(3))
    victim = int(coin()) + 2 * int(coin())
    if victim < 3:
        x(data[victim])

    syndrome = 0
    for i in range(2):
        ancilla = qubit()
        cx(data[i], ancilla)
        cx(data[i + 1], ancilla)
        syndrome |= int(measure(ancilla).read()) << i
    decoder.enqueue(0, 2, syndrome, 0)

    bits = collect_measurements(measure_array(data))
    decoder.enqueue(0, 3, int(bits[0]) | int(bits[1]) << 1 | int(bits[2]) << 2, 1)
    flip = decoder.corrections(0, 1, 1)
    decoder.discard()
    output("victim", victim)
    output("flip", flip)
    output("logical", int(bits[0]) ^ flip)


if __name__ == "__main__":
    Path(__file__).with_suffix(".hugr").write_bytes(repetition.compile().to_bytes())
