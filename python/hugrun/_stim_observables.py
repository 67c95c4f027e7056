"""Turns the Pauli terms of a Stim circuit's observables into measurements, which a program can make.

Stim reads such a term off the errors that it tracks, without disturbing the qubit. Here an observable gets a
probe qubit in |+>, which controls each of its terms. An error that anticommutes with the observable then
flips the phase of the probe, and the probe is measured at the end.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hugrun._stim_circuit import instructions_of

if TYPE_CHECKING:
    import stim


def _random_observables(circuit: stim.Circuit, with_terms: set[int]) -> tuple[set[int], dict[int, list[int]]]:
    """Finds what is certain about the observables with Pauli terms, when there is no noise.

    Returns those that are fair coins, independent of the rest. For each of the others it returns the
    observables, itself included, whose sum is certain. A dependence is wrongly found once in 2^128.
    """
    import numpy as np

    sampler = circuit.without_noise().compile_detector_sampler(seed=0)
    _, flips = sampler.sample(circuit.num_observables + 128, separate_observables=True)
    coins, sums = set(), {}
    basis: dict[int, tuple[int, set[int]]] = {}
    for index in sorted(range(circuit.num_observables), key=with_terms.__contains__):
        rest, terms = int.from_bytes(np.packbits(flips[:, index]).tobytes()), {index}
        while known := basis.get(rest.bit_length()):
            rest, terms = rest ^ known[0], terms ^ known[1]
        if rest:
            basis[rest.bit_length()] = rest, terms
            coins.add(index)
        elif index in with_terms:
            sums[index] = sorted(terms)
    return coins & with_terms, sums


def _probed(
    circuit: stim.Circuit, probes: Mapping[int, int], sums: Mapping[int, Sequence[int]]
) -> stim.Circuit:
    """Makes each probe control the terms of its sum. The records of a coin move to the sums that it is in."""
    import stim

    included_in = {index: [own for own, terms in sums.items() if index in terms] for index in probes}
    result = stim.Circuit()
    for instruction in instructions_of(circuit):
        if (
            instruction.name != "OBSERVABLE_INCLUDE"
            or (index := int(instruction.gate_args_copy()[0])) not in probes
        ):
            result.append(instruction)
            continue
        for own in included_in[index]:
            for target in instruction.targets_copy():
                if target.is_measurement_record_target:
                    result.append("OBSERVABLE_INCLUDE", [target], own)
                else:
                    result.append(f"C{target.pauli_type}", [probes[own], target.value])
    return result


def _disentangling(
    circuit: stim.Circuit, probes: Mapping[int, int], sums: Mapping[int, Sequence[int]]
) -> stim.Circuit:
    """Returns the gates that undo the phases that anticommuting terms leave between the probes.

    X on a probe at the start does nothing. It shows such a phase by flipping a certain sum all the same.
    """
    import stim

    simulator = stim.FlipSimulator(batch_size=len(sums), disable_stabilizer_randomization=True)
    for instance, index in enumerate(sums):
        simulator.set_pauli_flip("X", qubit_index=probes[index], instance_index=instance)
    simulator.do(circuit.without_noise())
    flips = simulator.get_observable_flips()
    gates = stim.Circuit()
    for index, terms in sums.items():
        # The observable already has the terms of the coins in its sum.
        rows = [term for term in terms if term == index or term not in probes]
        for other, is_flipped in zip(sums, flips[rows].sum(axis=0) % 2, strict=True):
            if is_flipped and other == index:
                gates.append("S", [probes[index]])
            elif is_flipped and other < index:
                gates.append("CZ", [probes[other], probes[index]])
    return gates


def observables_with_terms(circuit: stim.Circuit) -> set[int]:
    """Returns the indices of the observables that have Pauli terms."""
    return {
        int(instruction.gate_args_copy()[0])
        for instruction in instructions_of(circuit)
        if instruction.name == "OBSERVABLE_INCLUDE"
        and not all(target.is_measurement_record_target for target in instruction.targets_copy())
    }


def with_measured_observables(circuit: stim.Circuit) -> stim.Circuit:
    """Returns a circuit whose observables flip in the same way, but are parities of measurements alone.

    The measurements that it adds come after all of the circuit's own.
    """
    import stim

    if not (with_terms := observables_with_terms(circuit)):
        return circuit
    coins, sums = _random_observables(circuit, with_terms)
    probes = {index: circuit.num_qubits + number for number, index in enumerate(sorted(with_terms))}
    body = _probed(circuit, probes, sums)

    # The probe of a coin controls nothing and is measured in Z. Each sum with the coin takes it out again.
    ending = stim.Circuit()
    for index, probe in probes.items():
        ending.append("M" if index in coins else "MX", [probe])
        for own in [index, *(own for own, terms in sums.items() if index in coins and index in terms)]:
            ending.append("OBSERVABLE_INCLUDE", [stim.target_rec(-1)], own)
    start = stim.Circuit()
    start.append("H", list(probes.values()))
    gates = _disentangling(body + ending, probes, sums) if sums else stim.Circuit()
    return start + body + gates + ending
