"""T7: noisy adaptive programs against Selene on Stim, and the worst case against single shots."""

import importlib
import sys
import tempfile
from pathlib import Path

from feedback import compare
from sampling import NOISE, WORKLOADS, hugrun, report, seconds_a_shot


def main() -> None:
    compare("T7 flag_memory", WORKLOADS / "flag_memory.hugr", 9, noisy=True, target=5000)
    sys.path.append(str(WORKLOADS))
    styles = importlib.import_module("styles")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.hugr"
        for name in "lookup_memory", "repeated_memory":
            program.write_bytes(getattr(styles, name).compile().to_bytes())
            compare(f"   {name}", program, 6, noisy=True)

        program.write_bytes(styles.scramble.compile().to_bytes())
        grouped, single = ["--seed", "1", *NOISE], ["--seed", "1", "--group-size", "1", *NOISE]
        assert hugrun(program, 5000, *grouped) == hugrun(program, 5000, *single)
        times = seconds_a_shot(lambda n: hugrun(program, n, *grouped), lambda n: hugrun(program, n, *single))
        report("   scramble", times[0], "shot by shot", times[1], round(1 / 1.5, 2))


if __name__ == "__main__":
    main()
