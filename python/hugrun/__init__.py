"""Load, validate and run HUGR programs.

`hugrun.run(main, shots=1000)` runs a Guppy function, a package, bytes or a file.
"""

from hugrun import _core
from hugrun._errors import Diagnostic, Error, Interrupted, Panic, RunError, Timeout
from hugrun._program import Program, load, run, validate
from hugrun._result import Result

__version__: str = _core.version

__all__ = [
    "Diagnostic",
    "Error",
    "Interrupted",
    "Panic",
    "Program",
    "Result",
    "RunError",
    "Timeout",
    "load",
    "run",
    "validate",
]

# Tracebacks and pickles give the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
