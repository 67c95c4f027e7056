"""Load, validate and run HUGR programs.

`hugrun.run(main, shots=1000)` runs a Guppy function, a HUGR package, or a HUGR file or its bytes.
`main.emulator(n_qubits, builder=hugrun.Builder())` makes Guppy's own emulator run on hugrun.
"""

from typing import TYPE_CHECKING

from hugrun import _core
from hugrun._core import Context
from hugrun._count import ResourceCounts, Usage, count
from hugrun._doctor import Finding, doctor
from hugrun._errors import Diagnostic, Error, Interrupted, Panic, RunError, Timeout
from hugrun._estimate import Estimate, NotConverged, estimate
from hugrun._load import load, run, validate
from hugrun._plugin import Plugin
from hugrun._program import Program
from hugrun._result import Result
from hugrun._trace import Event, Trace, trace

__version__: str = _core.version

# `Builder` is left out, so that `import *` needs no Guppy.
__all__ = [
    "Context",
    "Diagnostic",
    "Error",
    "Event",
    "Estimate",
    "Finding",
    "Interrupted",
    "NotConverged",
    "Panic",
    "Plugin",
    "Program",
    "ResourceCounts",
    "Result",
    "RunError",
    "Timeout",
    "Trace",
    "Usage",
    "count",
    "doctor",
    "estimate",
    "load",
    "run",
    "trace",
    "validate",
]

if TYPE_CHECKING:
    from hugrun._selene.builder import Builder as Builder
else:

    def __getattr__(name: str) -> object:
        if name != "Builder":
            raise AttributeError(f"module 'hugrun' has no attribute {name!r}")
        from hugrun._selene.builder import Builder

        return Builder


# Tracebacks and pickles give the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
