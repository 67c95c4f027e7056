"""NVRTC takes Ctrl-C over while it compiles, and must not end the Python session."""

import os
import shutil
import subprocess
import sys

from conftest import ROOT

SESSION = """
import os, signal, sys, threading, time
import hugrun

def interrupt_while_compiling():
    # NVRTC has opened the header by the time that this end of the pipe opens.
    with open("slow.h", "w"):
        os.replace("empty.h", "slow.h")
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.1)

threading.Thread(target=interrupt_while_compiling, daemon=True).start()
try:
    hugrun.doctor("repetition.hugr")
    time.sleep(60)
except KeyboardInterrupt:
    print("the session goes on")
"""


def test_ctrl_c_during_a_compilation_raises_in_python(tmp_path):
    shutil.copy(ROOT / "examples" / "repetition.hugr", tmp_path)
    source = (ROOT / "examples" / "decoder.cu").read_text()
    # A pipe as a header holds the compiler up. Only the preprocessor can follow a macro to it.
    (tmp_path / "decoder.cu").write_text(f'#define SLOW "{tmp_path}/slow.h"\n#include SLOW\n{source}')
    os.mkfifo(tmp_path / "slow.h")
    (tmp_path / "empty.h").touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-c", SESSION],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (0, "the session goes on\n"), done.stderr
