"""A memory in the [[72,12,6]] bivariate bicycle code of Bravyi et al., arXiv:2308.07915, decoded by BP+OSD.

The program enqueues the detectors of its Z checks, so it need not output them.
"""

from guppylang import guppy
from guppylang.std.builtins import array, comptime, output
from guppylang.std.quantum import collect_measurements, cx, h, measure, measure_array, qubit

from hugrun import qec
from hugrun.cudaq import CudaQDecoder

ROUNDS = 6
# Checks and each half of the data lie on a torus of 6 by 6. A check meets the qubits at these offsets.
A, B = [(3, 0), (0, 1), (0, 2)], [(0, 3), (1, 0), (2, 0)]


def checks(left: list[tuple[int, int]], right: list[tuple[int, int]], sign: int) -> list[list[int]]:
    offsets = [(half, sign * x, sign * y) for half, terms in enumerate((left, right)) for x, y in terms]
    return [[36 * half + (i // 6 + x) % 6 * 6 + (i + y) % 6 for half, x, y in offsets] for i in range(36)]


X_CHECKS, Z_CHECKS = checks(A, B, 1), checks(B, A, -1)


def logicals() -> list[bool]:
    """Twelve rows of 72: Z operators that commute with the X checks, and are no product of Z checks."""
    basis: dict[int, int] = {}

    def add(vector: int) -> int:
        while vector.bit_length() in basis:
            vector ^= basis[vector.bit_length()]
        if vector:
            basis[vector.bit_length()] = vector
        return vector

    for check in Z_CHECKS:
        add(sum(1 << q for q in check))
    # Above each qubit's own bit stand the X checks that it upsets, and elimination clears those where it can.
    reduced = [
        add(sum(1 << 72 + i for i, check in enumerate(X_CHECKS) if q in check) | 1 << q) for q in range(72)
    ]
    return [bool(vector >> q & 1) for vector in reduced if 0 < vector < 1 << 72 for q in range(72)]


X_QUBITS, Z_QUBITS, LOGICALS = sum(X_CHECKS, []), sum(Z_CHECKS, []), logicals()


@guppy
def extract(data: array[qubit, 72]) -> array[bool, 36]:
    x_qubits, z_qubits = comptime(X_QUBITS), comptime(Z_QUBITS)
    for i in range(36):
        check = qubit()
        h(check)
        for k in range(6):
            cx(check, data[x_qubits[6 * i + k]])
        h(check)
        measure(check)
    z_checks = array(qubit() for _ in range(36))
    for k in range(6):
        for i in range(36):
            cx(data[z_qubits[6 * i + k]], z_checks[i])
    return collect_measurements(measure_array(z_checks))


@guppy
def memory() -> None:
    z_qubits, is_logical = comptime(Z_QUBITS), comptime(LOGICALS)
    decoder = CudaQDecoder()
    data = array(qubit() for _ in range(72))
    last = array(False for _ in range(36))
    for _ in range(ROUNDS):
        now = extract(data)
        decoder.enqueue(0, array(now[i] ^ last[i] for i in range(36)))
        last = now
    bits = collect_measurements(measure_array(data))
    for k in range(6 * 36):
        last[k // 6] ^= bits[z_qubits[k]]
    decoder.enqueue(0, last)
    logical = decoder.corrections(0, 12)
    decoder.discard()
    for k in range(12 * 72):
        logical[k // 72] ^= is_logical[k] and bits[k % 72]
    output("logical", logical)


BP_OSD = {"bp_method": 1, "scale_factor": 0, "use_osd": True, "osd_method": 3, "osd_order": 7}

if __name__ == "__main__":
    tasks = [
        qec.Task(
            memory,
            {"p_2q": p, "p_meas": p, "p_init": p},
            {"p": p},
            decoder="nv-qldpc-decoder",
            decoder_args=BP_OSD,
        )
        for p in (0.001, 0.002, 0.004)
    ]
    print(*qec.collect(tasks, max_failures=50, max_shots=20_000), sep="\n")
