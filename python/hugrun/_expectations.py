"""The `expect` keyword: from sums of Paulis and pytket's operators to the text that the runtime reads."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from hugrun import _checks


class PauliOperator(Protocol):
    """pytket's `QubitPauliOperator`, `QubitPauliString` or `QubitPauliTensor`."""

    def to_sparse_matrix(self) -> Any: ...


Observable: TypeAlias = str | PauliOperator
Observables: TypeAlias = Observable | Sequence[Observable]


def _terms_of(operator: Any, where: str) -> Mapping[Any, Any]:
    """Returns each `QubitPauliString` with its coefficient."""
    if any(kind.__module__.startswith("pytket.") for kind in type(operator).__mro__):
        from pytket.pauli import QubitPauliString, QubitPauliTensor
        from pytket.utils.operators import QubitPauliOperator

        if isinstance(operator, QubitPauliOperator):
            return operator.get_dict()
        if isinstance(operator, QubitPauliTensor):
            return {operator.string: operator.coeff}
        if isinstance(operator, QubitPauliString):
            return {operator: 1}
    raise TypeError(
        f"{where} must be a sum such as '0.5*Z0*Z1 - 2*X3', a pytket operator or a list of those, "
        f"not {operator!r}"
    )


def _text_of(observable: Observable, where: str) -> str:
    if isinstance(observable, str):
        return _checks.printable(observable)
    terms = []
    registers: set[str] = set()
    for string, coefficient in _terms_of(observable, where).items():
        try:
            factors = [f"({complex(coefficient)})"]
        except TypeError:
            raise ValueError(
                f"{where} has the coefficient {coefficient}; give its symbols values first"
            ) from None
        for qubit, pauli in string.map.items():
            if pauli.name == "I":
                continue
            registers.add(qubit.reg_name)
            if len(registers) > 1 or len(index := qubit.index) != 1:
                raise ValueError(
                    f"{where} acts on {qubit}, but its qubits must be of one register, each with its index "
                    "in the state output"
                )
            factors.append(f"{pauli.name}{index[0]}")
        terms.append("*".join(factors))
    return " + ".join(terms) or "0"


def as_texts(expect: Mapping[str, Observables]) -> list[tuple[str, str]]:
    """Returns a tag and a sum for each value that is to be output."""
    pairs = []
    for tag, given in expect.items():
        where = f"expect[{_checks.text('a tag in expect', tag)!r}]"
        observables: Any = given if isinstance(given, list | tuple) else [given]
        if not observables:
            raise ValueError(f"{where} is an empty list")
        pairs += [(tag, _text_of(observable, where)) for observable in observables]
    return pairs
