"""A mirror benchmark on 98 qubits under the Helios preset.

Each circuit is layers of random one-qubit Cliffords and of RZZ gates on random pairs, and then their inverse.
The share of shots that return the right bits falls by a constant factor with each layer, its fidelity.
"""

import numpy as np
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime, output, owned
from guppylang.std.qsystem import phased_x, rz, zz_phase
from guppylang.std.quantum import collect_measurements, measure_array, qubit, x, y, z
from numpy.typing import NDArray

import hugrun

QUBITS, MOST_LAYERS = 98, 6
SIZE = QUBITS * MOST_LAYERS


@guppy
def mirror(
    layers: int,
    pairs: array[int, comptime(SIZE)] @ owned,
    tilts: array[float, comptime(SIZE)] @ owned,
    axes: array[float, comptime(SIZE)] @ owned,
    turns: array[float, comptime(SIZE)] @ owned,
    twirls: array[bool, comptime(SIZE)] @ owned,
    target: array[bool, comptime(QUBITS)] @ owned,
) -> None:
    n = comptime(QUBITS)
    qs = array(qubit() for _ in range(comptime(QUBITS)))
    for layer in range(layers):
        at = layer * n
        for i in range(n):
            phased_x(qs[i], angle(tilts[at + i]), angle(axes[at + i]))
            rz(qs[i], angle(turns[at + i]))
        for i in range(0, n, 2):
            zz_phase(qs[pairs[at + i]], qs[pairs[at + i + 1]], angle(0.5))
    for layer in range(layers):
        at = (layers - 1 - layer) * n
        for i in range(0, n, 2):
            a, b = pairs[at + i], pairs[at + i + 1]
            # Without a Pauli twirl, the gates that a leaked qubit loses in the two halves would cancel.
            if twirls[at + i]:
                x(qs[a])
            zz_phase(qs[a], qs[b], angle(-0.5))
            if twirls[at + i]:
                y(qs[a])
                z(qs[b])
        for i in range(n):
            rz(qs[i], angle(-turns[at + i]))
            phased_x(qs[i], angle(-tilts[at + i]), angle(axes[at + i]))
    for i in range(n):
        if target[i]:
            x(qs[i])
    output("bits", collect_measurements(measure_array(qs)))


def survival(program: hugrun.Program, depth: int, circuits: int, shots: int, seed: int) -> float:
    """Returns the share of right shots in random circuits with so many layers of RZZ in all."""
    random = np.random.default_rng([seed, depth])
    right = 0
    for _ in range(circuits):
        target = random.random(QUBITS) < 0.5
        args = {
            "layers": depth // 2,
            "pairs": np.concatenate([random.permutation(QUBITS) for _ in range(MOST_LAYERS)]).tolist(),
            # With these angles, in half-turns, each of the 24 Cliffords is equally likely.
            "tilts": random.choice([0, 0.5, 1], SIZE, p=[1 / 6, 2 / 3, 1 / 6]).tolist(),
            "axes": (random.integers(4, size=SIZE) / 2).tolist(),
            "turns": (random.integers(4, size=SIZE) / 2).tolist(),
            "twirls": (random.random(SIZE) < 0.5).tolist(),
            "target": target.tolist(),
        }
        result = program.run(args=args, noise_model="helios", shots=shots, seed=int(random.integers(2**63)))
        right += int((result.column("bits") == target).all(axis=1).sum())
    return right / (circuits * shots)


def benchmark(
    depths: list[int], circuits: int = 10, shots: int = 2000, seed: int = 1
) -> tuple[list[float], NDArray[np.float64]]:
    """Returns the survival at each depth, and the fitted fidelity per layer and survival at depth 0."""
    program = hugrun.load(mirror)
    shares = [survival(program, depth, circuits, shots, seed) for depth in depths]
    return shares, np.exp(np.polyfit(depths, np.log(shares), 1))


if __name__ == "__main__":
    from matplotlib import pyplot

    depths = [2, 4, 8, 12]
    shares, (fidelity, start) = benchmark(depths)
    print(f"fidelity per layer: {fidelity:.3f}")
    figure, plot = pyplot.subplots(layout="constrained")
    plot.plot(depths, shares, "o", label="the preset")
    plot.plot(depths, start * fidelity ** np.array(depths), label=f"fit: {fidelity:.3f} per layer")
    plot.plot(depths, start * 0.885 ** np.array(depths), "--", label="published: 0.885 per layer")
    plot.set(xlabel="layers of 49 RZZ gates", ylabel="share of right shots", yscale="log")
    plot.legend()
    figure.savefig("mirror.svg")
