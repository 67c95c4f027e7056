"""Prints the seconds that `hugr.cli.validate` takes on a file, and the KiB of memory that it adds."""

import re
import sys
import time
from pathlib import Path

from hugr import cli


def status_kib(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


if __name__ == "__main__":
    envelope = Path(sys.argv[1]).read_bytes()
    before, start = status_kib("VmRSS"), time.perf_counter()
    cli.validate(envelope)
    print(time.perf_counter() - start, status_kib("VmHWM") - before)
