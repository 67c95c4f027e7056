"""Searches for the ground state of an Ising chain in a transverse field, and plots how the energy falls.

Each step of SciPy's optimiser is one run. Its first shot gives the energy, and the others give the gradient.
"""

import numpy as np
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime
from guppylang.std.debug import state_output
from guppylang.std.quantum import cx, discard_array, qubit, ry
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.optimize import minimize

import hugrun

SPINS, LAYERS, FIELD = 8, 4, 1.0
ANGLES = SPINS * LAYERS
HAMILTONIAN = " ".join(
    [*(f"- Z{i}*Z{i + 1}" for i in range(SPINS - 1)), *(f"- {FIELD}*X{i}" for i in range(SPINS))]
)

type Angles = NDArray[np.float64]


@guppy
def ansatz(angles: array[float, comptime(ANGLES)]) -> None:
    qs = array(qubit() for _ in range(comptime(SPINS)))
    for layer in range(comptime(LAYERS)):
        if layer > 0:
            for i in range(comptime(SPINS - 1)):
                cx(qs[i], qs[i + 1])
        for i in range(comptime(SPINS)):
            ry(qs[i], angle(angles[layer * comptime(SPINS) + i]))
    state_output("energy", qs)
    discard_array(qs)


def energy_and_gradient(program: hugrun.Program, angles: Angles) -> tuple[float, Angles]:
    """By the parameter-shift rule, a slope follows exactly from the energies a quarter turn to each side."""
    shifts = np.vstack([np.zeros(ANGLES), 0.5 * np.eye(ANGLES), -0.5 * np.eye(ANGLES)])
    energies = program.run(args={"angles": angles + shifts}, expect={"energy": HAMILTONIAN}).column("energy")
    above, below = energies[1:].reshape(2, ANGLES)
    return energies[0], np.pi * (above - below) / 2


def search(steps: int = 200) -> list[float]:
    """Returns the energy after each step."""
    program = hugrun.load(ansatz)
    # The search starts near the state in which every spin points along the field.
    start = np.random.default_rng(1).normal(0, 0.02, ANGLES)
    start[:SPINS] += 0.5
    energies: list[float] = []
    minimize(
        lambda angles: energy_and_gradient(program, angles),
        start,
        jac=True,
        method="BFGS",
        callback=lambda intermediate_result: energies.append(intermediate_result.fun),
        options={"maxiter": steps},
    )
    return energies


def exact_energy() -> float:
    """The chain is a system of free fermions, whose energies are the singular values of this matrix."""
    couplings = FIELD * np.eye(SPINS) + np.eye(SPINS, k=1)
    return float(-np.linalg.svd(couplings, compute_uv=False).sum())


if __name__ == "__main__":
    energies, exact = search(), exact_energy()
    print(f"After {len(energies)} steps the energy is {energies[-1]:.4f}. The ground state's is {exact:.4f}.")
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.semilogy(range(1, len(energies) + 1), np.array(energies) - exact)
    axes.set(xlabel="step of the optimiser", ylabel="energy above the ground state")
    figure.savefig("ground_state.svg")
