"""The Stim circuit that a program performs."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

from hugrun import _core
from hugrun._qec.subject import Subject, Tags, tags_of
from hugrun._source import Source, envelope_of

if TYPE_CHECKING:
    import stim


def circuit(
    program: Source, /, *, detectors: Tags = (), observables: Tags = (), **options: Any
) -> stim.Circuit:
    """What a Clifford program does, as `hugrun circuit` writes it. Raises `Error` if it is no circuit.

    Args:
        program: A Guppy function, a package, the bytes of an envelope, or a path.
        detectors: Tags. Each bool that is output with one becomes a detector, in order.
        observables: Likewise.
        **options: `noise`, `args` and `platform` as for `Program.run`, and the keywords of `load`.
    """
    import stim

    tags = tags_of("detectors", detectors), tags_of("observables", observables)
    text, notes, *_ = Subject.of(envelope_of(program), options).ask(_core.trace_circuit, *tags, False)
    for note in notes:
        logging.getLogger("hugrun").warning("hugrun: %s", note)
    return stim.Circuit(text)
