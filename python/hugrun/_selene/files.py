"""Where states and traces go, since Selene's readers take them as files."""

import atexit
import functools
import itertools
import os
import secrets
import shutil
import tempfile
from pathlib import Path


@functools.cache
def _scratch(process: int) -> Path:
    """Results outlive their instance and read their files late, so this lasts as long as the process."""
    folder = Path(tempfile.mkdtemp(prefix="hugrun-"))
    atexit.register(lambda: os.getpid() == process and shutil.rmtree(folder, ignore_errors=True))
    return folder


class Files:
    def __init__(self, build_dir: Path | None) -> None:
        self._folder = build_dir or _scratch(os.getpid())
        self._folder.mkdir(parents=True, exist_ok=True)
        self._stem = f"run-{secrets.token_hex(8)}-"
        self._numbers = itertools.count()

    def new(self) -> Path:
        return self._folder / f"{self._stem}{next(self._numbers)}"

    def delete(self) -> None:
        for file in self._folder.glob(f"{self._stem}*"):
            file.unlink(missing_ok=True)
