"""Beside T3: ops from a plugin against built-in ones. The work is in registered_ops.cpp."""

import os
import subprocess
from pathlib import Path

if __name__ == "__main__":
    subprocess.run([Path(os.environ["HUGRUN_BIN"]) / "bench_registered_ops"], check=True)
