import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("HUGRUN_BIN", ROOT / "build" / "bin"))


@pytest.fixture(scope="session")
def hugrun(tmp_path_factory):
    """Runs the command, and checks its exit status."""
    cache = tmp_path_factory.mktemp("cache")

    def run(*arguments, status=0, env=None, text=True, **options):
        environment = {**os.environ, "XDG_CACHE_HOME": str(cache), **(env or {})}
        command = [BIN / "hugrun", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=text, env=environment, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data."""
    if "HUGRUN_SHARED" not in os.environ:
        pytest.skip("HUGRUN_SHARED does not name the outside data")
    return Path(os.environ["HUGRUN_SHARED"])
