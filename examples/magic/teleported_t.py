"""T gates on a Steane block, by teleportation, with a GPU decoder in the loop.

Each T uses a magic state that is prepared until it passes its checks. The decoder reads the measurement
that teleports it, which decides on a logical S, and then locates errors in the block. After `count` T gates
on |+>, the logical X gives 1 with probability sin²(count π/8). The checks use bare ancillas, so they are not
fault tolerant.
"""

import math
from pathlib import Path

from guppylang import guppy
from guppylang.std.builtins import array, output, owned
from guppylang.std.quantum import (
    collect_measurements,
    cx,
    cz,
    discard_array,
    h,
    measure,
    measure_array,
    qubit,
    sdg,
    t,
    tdg,
    x,
    z,
)
from guppylang_internals.decorator import gpu, gpu_module

import hugrun


@gpu_module("steane.cu", None)
class Decoder:
    @gpu
    def locate(self, syndrome: int) -> int: ...

    @gpu
    def logical_value(self, bits: int) -> int: ...


@guppy
def is_checked(check: int, index: int) -> bool:
    return (index + 1) >> check & 1 == 1


@guppy
def hadamard(block: array[qubit, 7]) -> None:
    for i in range(7):
        h(block[i])


@guppy
def encode_plus() -> array[qubit, 7]:
    block = array(qubit() for _ in range(7))
    for check in range(3):
        first = (1 << check) - 1
        h(block[first])
        for i in range(first + 1, 7):
            if is_checked(check, i):
                cx(block[first], block[i])
    hadamard(block)
    return block


@guppy
def syndrome(block: array[qubit, 7], of_x_checks: bool) -> int:
    bits = 0
    for check in range(3):
        ancilla = qubit()
        h(ancilla)
        for i in range(7):
            if is_checked(check, i):
                if of_x_checks:
                    cx(ancilla, block[i])
                else:
                    cz(ancilla, block[i])
        h(ancilla)
        bits |= int(measure(ancilla).read()) << check
    return bits


@guppy
def magic_state() -> array[qubit, 7]:
    """Measures the logical (X + Y) / √2 on |+>, until that gives T|+> and no check fires."""
    while True:
        block, ancilla = encode_plus(), qubit()
        h(ancilla)
        for i in range(7):
            t(block[i])
            cx(ancilla, block[i])
            tdg(block[i])
        h(ancilla)
        if not measure(ancilla).read() and syndrome(block, True) | syndrome(block, False) == 0:
            return block
        discard_array(block)
        output("retry", True)


@guppy
def read_bits(block: array[qubit, 7] @ owned) -> int:
    outcomes = collect_measurements(measure_array(block))
    bits = 0
    for i in range(7):
        bits |= int(outcomes[i]) << i
    return bits


@guppy
def main(count: int) -> None:
    decoder = Decoder()
    block = encode_plus()
    for _ in range(count):
        magic = magic_state()
        for i in range(7):
            cx(block[i], magic[i])
        if decoder.logical_value(read_bits(magic)) == 1:
            for i in range(7):
                sdg(block[i])  # This is the logical S.
        flipped = decoder.locate(syndrome(block, False))
        if flipped >= 0:
            x(block[flipped])
        flipped = decoder.locate(syndrome(block, True))
        if flipped >= 0:
            z(block[flipped])
    hadamard(block)
    output("logical", decoder.logical_value(read_bits(block)) == 1)
    decoder.discard()


if __name__ == "__main__":
    program = hugrun.load(main, modules={"steane.cu": Path(__file__).with_name("steane.cu")})
    noise = {"p_2q": 0.001, "p_meas": 0.001, "p_init": 0.001}
    for count in range(1, 9):
        result = program.run(shots=100_000, seed=1, args={"count": count}, noise=noise, tags=["logical"])
        ideal = math.sin(count * math.pi / 8) ** 2
        print(f"{count} T: {result.column('logical').mean():.4f} with noise, {ideal:.4f} without")
