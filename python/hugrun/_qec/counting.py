"""Running a range of a task's shots, here or on a worker."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hugrun._decoder_report import DecoderCounts
from hugrun._errors import Error, Interrupted
from hugrun._job import execute
from hugrun._program import Program
from hugrun._progress import Progress
from hugrun._qec.stats import MASK_PREFIX
from hugrun._result import Result
from hugrun._run_options import run_options

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_HAS, _IS_SET, _EXITED = 1, 2, 4
"""The bits of `Shots.flags`."""


@dataclass(frozen=True)
class Tally:
    finished: int
    failed: NDArray[np.int32]
    """Positions in the range, ascending."""
    masks: list[str]
    """The distinct combinations of wrong observables, with an E or a _ for each observable."""
    mask_of_failure: NDArray[np.int32]
    """For each of `failed`, an index into `masks`. Both are empty if they were not asked for."""
    discarded: NDArray[np.int32]
    decoders: list[DecoderCounts]
    ending: BaseException | None
    """Why the rest did not finish."""

    def custom_counts(self, failures: slice) -> Counter[str]:
        """Counts each combination of wrong observables among some of the failures, under sinter's keys."""
        import numpy as np

        indices, counts = np.unique(self.mask_of_failure[failures], return_counts=True)
        return Counter({MASK_PREFIX + self.masks[i]: int(n) for i, n in zip(indices, counts, strict=True)})


@dataclass(frozen=True)
class Count:
    keywords: Mapping[str, Any]
    """The keywords of `run_options`, with the seed."""
    observables: list[str]
    discards: list[str]
    counts_masks: bool

    def __call__(self, program: Program, shots: range, progress: Progress | None) -> Tally:
        import numpy as np

        tags = self.observables + self.discards
        options = run_options(
            program._recipe, **self.keywords, shots=len(shots), shot_offset=shots.start, tags=tags
        )
        outcome = execute(program._compiled, options, tags=tags, progress=progress)
        result = Result(outcome.shots, self.keywords["seed"], outcome.summary)
        ending: BaseException | None = None
        try:
            program._raise_for(outcome, result, len(shots), math.inf)
        except (Error, Interrupted) as error:
            ending = error
        observed, vetoed = (
            np.frombuffer(outcome.shots.flags(each), np.uint8) for each in (self.observables, self.discards)
        )
        is_kept = vetoed & (_IS_SET | _EXITED) == 0
        finished = len(result)
        if len(silent := np.flatnonzero(is_kept & (observed & _HAS == 0))):
            finished = int(silent[0])
            ending = Error(f"shot {shots[finished]} has no output tagged {' or '.join(self.observables)}")
        failed, discarded = (
            np.flatnonzero(mask[:finished]).astype(np.int32)
            for mask in (is_kept & (observed & _IS_SET != 0), ~is_kept)
        )
        masks, indices = outcome.shots.masks(self.observables, failed.tobytes() if self.counts_masks else b"")
        return Tally(
            finished, failed, masks, np.frombuffer(indices, np.int32), discarded, result.decoders, ending
        )
