"""A rotated surface code whose logical bit, once it is decoded, drives a gate on another qubit.

The program enqueues raw measurements, and says what its detectors are by outputting them.
"""

from typing import Any

from guppylang import guppy
from guppylang.std.builtins import array, comptime, output
from guppylang.std.quantum import collect_measurements, cx, h, measure, measure_array, qubit, x

import hugrun
from hugrun import qec
from hugrun.cudaq import CudaQDecoder


def layout(d: int) -> tuple[list[bool], list[int]]:
    """For each check, whether it measures X, and the data qubit that it meets in each layer, or -1."""
    kinds, partners = [], []
    for row in range(d + 1):
        for column in range(d + 1):
            is_x = (row + column) % 2 == 0
            if 0 < (column if is_x else row) < d:
                kinds.append(is_x)
                # This order keeps a fault on a check from spreading along a logical operator.
                for corner in (0, 1, 2, 3) if is_x else (0, 2, 1, 3):
                    r, c = row - 1 + corner // 2, column - 1 + corner % 2
                    partners.append(r * d + c if 0 <= r < d and 0 <= c < d else -1)
    return kinds, partners


def syndrome_round(d: int) -> Any:
    """Returns a Guppy function that measures every check once."""
    kinds, partners = layout(d)
    n, m = d * d, len(kinds)

    @guppy
    def extract(data: array[qubit, comptime(n)]) -> array[bool, comptime(m)]:
        is_x, partner = comptime(kinds), comptime(partners)
        checks = array(qubit() for _ in range(comptime(m)))
        for layer in range(4):
            for i in range(comptime(m)):
                j = partner[4 * i + layer]
                if is_x[i] and layer == 0:
                    h(checks[i])
                if j >= 0 and is_x[i]:
                    cx(checks[i], data[j])
                elif j >= 0:
                    cx(data[j], checks[i])
                if is_x[i] and layer == 3:
                    h(checks[i])
        return collect_measurements(measure_array(checks))

    return extract


def memory(d: int) -> object:
    kinds, partners = layout(d)
    n, m = d * d, len(kinds)
    extract = syndrome_round(d)

    @guppy
    def main() -> None:
        is_x, partner = comptime(kinds), comptime(partners)
        decoder = CudaQDecoder()
        data = array(qubit() for _ in range(comptime(n)))
        last = array(False for _ in range(comptime(m)))
        for round in range(comptime(d)):
            now = extract(data)
            decoder.enqueue(0, now)
            # The X checks start at random.
            changes = array((now[i] ^ last[i]) & ((round > 0) | (not is_x[i])) for i in range(comptime(m)))
            output("detectors", changes)
            last = now
        bits = collect_measurements(measure_array(data))
        decoder.enqueue(0, bits)
        for k in range(comptime(4 * m)):
            if partner[k] >= 0:
                last[k // 4] ^= bits[partner[k]]
        output("detectors", array(last[i] & (not is_x[i]) for i in range(comptime(m))))

        logical = decoder.corrections(0, 1)[0]
        decoder.discard()
        for j in range(comptime(d)):
            logical ^= bits[j]
        output("logical", logical)
        target = qubit()
        if logical:
            x(target)
        output("target", measure(target).read())

    return main


if __name__ == "__main__":
    program, noise = memory(5), {"p_2q": 0.005, "p_meas": 0.005, "p_init": 0.005}
    configs = {"cudaq-qec": qec.configure(program, noise=noise)}
    print(hugrun.run(program, configs=configs, noise=noise, shots=10_000, tags=["logical", "target"]))
