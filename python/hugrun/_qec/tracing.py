"""The Stim circuit that a program performs."""

from __future__ import annotations

import logging
import re
from typing import TYPE_CHECKING, Any

from hugrun import _checks, _core
from hugrun._program import Program
from hugrun._qec.coordinates import Coordinates, detector_labels
from hugrun._qec.subject import Subject, Tags, stim_source_of
from hugrun._source import Source
from hugrun._study import opened

if TYPE_CHECKING:
    import stim


def circuit(
    program: Source | Program,
    /,
    *,
    detectors: Tags = (),
    observables: Tags = (),
    coordinates: Coordinates | None = None,
    **options: Any,
) -> stim.Circuit:
    """Returns the Stim circuit that a Clifford program performs, as `hugrun circuit` writes it.

    Raises `Error` if the program does something that a circuit cannot express.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
        detectors: Each bit that is output with one of these tags becomes a detector, in order.
        observables: Each bit that is output with one of these tags becomes an observable, in order.
        coordinates: A list of coordinates for each detector, in order.
        **options: `noise`, `noise_model`, `args` and `platform` as for `Program.run`, and the keywords of
            `load`.
    """
    import stim

    tags = _checks.tags("detectors", detectors), _checks.tags("observables", observables)
    subject = Subject.of(*opened(circuit, program, options))
    text, notes, found, *_ = subject.ask(_core.trace_circuit, *tags, False)
    for note in notes:
        logging.getLogger("hugrun").warning("hugrun: %s", note)
    source = stim_source_of(subject) if tags[0] == ["detectors"] else None
    labels = iter(detector_labels(len(found), coordinates, source and source.circuit))
    return stim.Circuit(re.sub("^DETECTOR", lambda _: "DETECTOR" + next(labels), text, flags=re.MULTILINE))
