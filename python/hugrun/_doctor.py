"""Checking a machine, or a program's device code."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from hugrun import _checks, _core, _options
from hugrun._device import Device, device_of
from hugrun._errors import Error
from hugrun._load import compile_envelope, recipe_of
from hugrun._program import Program
from hugrun._source import Source


@dataclass(frozen=True)
class Finding:
    """The result of one check that `doctor` made."""

    subject: str
    """The back end that was checked, or the module and the GPU architecture."""
    works: bool
    """Whether the check passed."""
    detail: str
    """What was found, or else why it does not work."""

    def __str__(self) -> str:
        return f"{'yes' if self.works else 'no':5}{self.subject}: {self.detail}"


def doctor(
    program: Source | Program | None = None,
    /,
    *,
    arch: str | int | Iterable[str | int] = (),
    device: Device = "cuda",
    **options: Any,
) -> list[Finding]:
    """Checks which back ends work on this machine, or whether a program compiles for a GPU.

    Checking a program needs no GPU, and runs nothing. There is a finding for each module and decoder on each
    architecture. Raises `Error` for a program that could not be loaded on any card.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
        arch: The GPU architectures to compile for, such as "sm_90". The default is the card's, or else sm_90.
        device: The card to check, such as "cuda:1".
        **options: The other keywords of `load`.
    """
    card = device_of(device).card
    options = _options.checked(doctor, options, _options.OF_LOAD)
    names = (
        _checks.several("arch", arch) if isinstance(arch, Iterable) and not isinstance(arch, str) else [arch]
    )
    try:
        architectures = _core.parse_architectures([_checks.printable(str(name)) for name in names])
    except Error as error:
        raise ValueError(error.diagnostics[0].message) from None
    if program is None:
        if architectures or options:
            raise ValueError(f"{min(options, default='arch')} needs a program, whose device code to compile")
        return [Finding(*row) for row in _core.examine_back_ends(card)]

    recipe = recipe_of(program, options)

    def load_on(dry_run: _core.Device) -> None:
        compile_envelope(recipe.envelope, {**recipe.keywords, "device": dry_run})

    return [Finding(*row) for row in _core.examine_program(architectures, card, load_on)]
