"""How fast must a decoder be? The logical failure rate of two surface codes against its latency.

The first patch is measured, and its decoded bit decides a logical Z on the second, as in a teleported gate.
The second patch sits idle until the decoder answers, and meanwhile dephases and leaks.
"""

import runpy
from pathlib import Path

from guppylang import guppy
from guppylang.std.builtins import array, comptime, output, owned
from guppylang.std.quantum import collect_measurements, h, measure_array, qubit, z

from hugrun import qec
from hugrun.cudaq import CudaQDecoder

surface = runpy.run_path(str(Path(__file__).parents[1] / "qec" / "surface.py"))


def two_patches(d: int) -> object:
    """Both patches hold |+>, so only their X checks are decoded."""
    kinds, partners = surface["layout"](d)
    n, m = d * d, len(kinds)
    measure_checks = surface["syndrome_round"](d)

    @guppy
    def prepare() -> array[qubit, comptime(n)]:
        data = array(qubit() for _ in range(comptime(n)))
        for j in range(comptime(n)):
            h(data[j])
        return data

    @guppy
    def extract(data: array[qubit, comptime(n)], last: array[bool, comptime(m)]) -> array[bool, comptime(m)]:
        """Runs a round, and returns which X checks have changed since the last."""
        is_x = comptime(kinds)
        changes = measure_checks(data)
        for i in range(comptime(m)):
            changes[i] = (changes[i] ^ last[i]) & is_x[i]
            last[i] ^= changes[i]
        return changes

    @guppy
    def read_out(
        data: array[qubit, comptime(n)] @ owned,
        last: array[bool, comptime(m)],
        decoder: CudaQDecoder,
        id: int,
    ) -> bool:
        """Measures the logical X, and waits for its correction."""
        is_x, partner = comptime(kinds), comptime(partners)
        for j in range(comptime(n)):
            h(data[j])
        bits = collect_measurements(measure_array(data))
        for k in range(comptime(4 * m)):
            if partner[k] >= 0 and is_x[k // 4]:
                last[k // 4] ^= bits[partner[k]]
        decoder.enqueue(id, last)
        logical = decoder.corrections(id, 1)[0]
        for row in range(comptime(d)):
            logical ^= bits[row * comptime(d)]
        return logical

    @guppy
    def main() -> None:
        decoder = CudaQDecoder()
        first, second = prepare(), prepare()
        of_first = array(False for _ in range(comptime(m)))
        of_second = array(False for _ in range(comptime(m)))
        for _ in range(comptime(d)):
            decoder.enqueue(0, extract(first, of_first))
            decoder.enqueue(1, extract(second, of_second))
        bit = read_out(first, of_first, decoder, 0)
        output("logical", bit)
        for j in range(comptime(d)):
            if bit:
                z(second[j])
        decoder.enqueue(1, extract(second, of_second))
        output("logical", read_out(second, of_second, decoder, 1) ^ bit)
        decoder.discard()

    return main


def tasks(distances: list[int], latencies: list[float]) -> list[qec.Task]:
    """Each task's decoders are configured for its own latency."""
    return [
        qec.Task(
            program,
            metadata={"d": d, "latency (s)": seconds},
            noise_model={"preset": "helios", "decoder_latency": seconds},
        )
        for d, program in ((d, two_patches(d)) for d in distances)
        for seconds in latencies
    ]


if __name__ == "__main__":
    stats = qec.collect(tasks([3, 5], [0.001, 0.01, 0.1, 0.3, 1, 2]), max_failures=300, max_shots=300_000)
    qec.plot(stats, x="latency (s)").figure.savefig("latency.svg")
