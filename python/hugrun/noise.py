"""Guppy functions for noise at places that a program chooses. Only hugrun runs them.

They act in addition to the run's own noise, which does not treat them as gates.
"""

from guppylang.std.quantum import qubit
from hugr.ext import Extension

from hugrun import _core, _guppy

__all__ = ["depolarize1", "depolarize2", "fault", "idle", "pauli_channel"]

_EXTENSION = Extension.from_json(_core.built_in_definition("hugrun.noise"))


@_guppy.quantum_op(_EXTENSION, "pauli_channel")
def pauli_channel(q: qubit, px: float, py: float, pz: float) -> None:
    """Applies X with probability `px`, Y with probability `py`, or Z with probability `pz`."""


@_guppy.quantum_op(_EXTENSION, "depolarize1")
def depolarize1(q: qubit, p: float) -> None:
    """With probability `p`, applies one of X, Y and Z."""


@_guppy.quantum_op(_EXTENSION, "depolarize2")
def depolarize2(a: qubit, b: qubit, p: float) -> None:
    """With probability `p`, applies one of the 15 pairs of Paulis that are not the identity."""


@_guppy.quantum_op(_EXTENSION, "idle")
def idle(q: qubit, duration: float, t1: float, t2: float) -> None:
    """Applies the decay of a qubit that waits for `duration`, approximated as a Pauli channel.

    `t1` and `t2` are the qubit's relaxation and dephasing times, in the same unit as `duration`.
    """


@_guppy.quantum_op(_EXTENSION, "fault")
def fault(q: qubit, x: bool, z: bool) -> None:
    """Applies X if `x` is true, and Z if `z` is true."""
