"""T10 and T11: GPU calls against their floors. The work is in gpu_call.cpp, which the GPU bundle runs too."""

import os
import subprocess
from pathlib import Path

if __name__ == "__main__":
    subprocess.run([Path(os.environ["HUGRUN_BIN"]) / "bench_gpu_call", Path(__file__).parent], check=True)
