"""Builds custatevec.cu and times it on a list of gates for 30 qubits: custatevec.py [FILE.gates]

cuStateVec comes from the wheel custatevec-cu13. With no file, the driver is only built. The exit status is 77
if nothing was timed because of that, or because the wheel or nvcc is missing.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

NOT_RUN = 77


def main(gates: str | None = None) -> int:
    homes = [Path(folder, "cuquantum").resolve() for folder in sys.path]
    home = next((home for home in homes if (home / "include" / "custatevecEx.h").exists()), None)
    if home is None or shutil.which("nvcc") is None:
        print("custatevec-cu13 is not installed" if home is None else "nvcc is not installed")
        return NOT_RUN
    with tempfile.TemporaryDirectory() as folder:
        source, driver = Path(__file__).with_suffix(".cu"), Path(folder, "custatevec")
        library = f"-I{home}/include", f"-L{home}/lib", "-l:libcustatevec.so.1", f"-Xlinker=-rpath={home}/lib"
        subprocess.run(["nvcc", "-O2", "-std=c++17", source, *library, "-o", driver], check=True)
        if gates is None:
            print("cuStateVec's driver builds, but timing it needs a GPU")
            return NOT_RUN
        return subprocess.run([driver, "30", gates]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
