"""Uses an installed wheel from Python: arrays, calls back into Python, errors, and libhugrun_gpu.so."""

import ctypes
from pathlib import Path

import hugrun

EXAMPLE = "examples/repetition.hugr"


class Decoder:
    """Does what the example's decoder.cu does."""

    last = 0

    def decode(self, readings):
        syndrome, self.last = readings ^ self.last, readings
        return (-1, 0, 2, 1)[syndrome]


compiled = hugrun.run(EXAMPLE, shots=200, seed=1, device="cpu")
in_python = hugrun.run(EXAMPLE, shots=200, seed=1, modules={"decoder.cu": Decoder})
assert compiled.column("data").shape == (200, 3)
assert (compiled.column("data") == in_python.column("data")).all()

try:
    hugrun.run(b"This is not a HUGR envelope.")
except hugrun.Error:
    pass
else:
    raise AssertionError("the package ran a file that is not HUGR")

# The library has no settings file yet. Saying so takes an exception, through its own copy of the C++ library.
library = ctypes.CDLL(str(Path(hugrun.__file__).with_name("libhugrun_gpu.so")))
library.gpu_validate_api.restype = ctypes.c_bool
library.gpu_get_error.restype = ctypes.c_char_p
assert not library.gpu_validate_api(*map(ctypes.c_uint64, (0, 1, 0)))
assert b"libhugrun_gpu.so.json" in library.gpu_get_error()
