from guppylang import guppy
from guppylang.std.builtins import array, comptime, output
from guppylang.std.quantum import collect_measurements, cx, measure_array, qubit

from hugrun import qec
from hugrun.cudaq import CudaQDecoder


def memory(d: int) -> object:
    @guppy
    def main() -> None:
        decoder = CudaQDecoder()
        data = array(qubit() for _ in range(comptime(d)))
        last = array(False for _ in range(comptime(d - 1)))
        for _ in range(comptime(d)):
            checks = array(qubit() for _ in range(comptime(d - 1)))
            for i in range(comptime(d - 1)):
                cx(data[i], checks[i])
                cx(data[i + 1], checks[i])
            now = collect_measurements(measure_array(checks))
            decoder.enqueue(0, array(now[i] ^ last[i] for i in range(comptime(d - 1))))
            last = now
        bits = collect_measurements(measure_array(data))
        decoder.enqueue(0, array(bits[i] ^ bits[i + 1] ^ last[i] for i in range(comptime(d - 1))))
        output("logical", bits[0] ^ decoder.corrections(0, 1)[0])
        decoder.discard()

    return main


if __name__ == "__main__":
    tasks = [
        qec.Task(program, {"p_2q": p, "p_meas": p, "p_init": p}, {"d": d, "p": p})
        for d, program in ((d, memory(d)) for d in (3, 5, 7))
        for p in (0.01, 0.02, 0.035, 0.05, 0.07, 0.1)
    ]
    stats = qec.collect(tasks, max_failures=500, max_shots=500_000, csv="repetition.csv")
    qec.plot(stats).figure.savefig("repetition.svg")
