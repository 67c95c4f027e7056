"""Runs calls on NVIDIA's cudaq-qec, in a process of its own: its libraries clash with Selene's.

Standard input is a JSON list of [configuration file, calls], where a call is a function's name and its
arguments. The file named by the first argument gets, for each, the list of what get_corrections returned.
"""

import ctypes
import json
import sys
from pathlib import Path

import cudaq_qec

library = ctypes.CDLL(
    str(Path(cudaq_qec.__file__).parent / "lib/libcudaq-qec-realtime-decoding-quantinuum.so")
)
library.get_corrections_ui64.restype = ctypes.c_uint64

answers = []
for config, calls in json.load(sys.stdin):
    assert cudaq_qec.configure_decoders_from_file(config) == 0
    answers.append([])
    for name, *arguments in calls:
        result = getattr(library, f"{name}_ui64")(*map(ctypes.c_uint64, arguments))
        if name == "get_corrections":
            answers[-1].append(result)
    cudaq_qec.finalize_decoders()
Path(sys.argv[1]).write_text(json.dumps(answers))
