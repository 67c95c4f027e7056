"""`hugrun doctor`, and where the CUDA libraries are found."""

import re
import shutil
import subprocess
from pathlib import Path

from conftest import BIN


def findings(text):
    return {
        subject: (verdict, detail) for verdict, subject, detail in re.findall(r"(\w+) +(.*?): (.*)", text)
    }


def test_it_tries_each_back_end(hugrun):
    found = findings(hugrun("doctor").stdout)
    assert found["GPU modules on the host"][0] == found["SVG"][0] == "yes"
    has_gpu = shutil.which("nvidia-smi") is not None
    for subject in "CUDA device", "GPU modules and decoders on CUDA", "State vector on CUDA":
        assert found[subject][0] == "yes" if has_gpu else "libcuda.so.1" in found[subject][1]


def test_it_says_what_is_missing(hugrun):
    found = findings(hugrun("doctor", env={"PATH": "/nowhere", "HUGRUN_CXX": "absent-compiler"}).stdout)
    assert found["GPU modules on the host"][0] == found["SVG"][0] == "no"
    assert "absent-compiler cannot be started" in found["GPU modules on the host"][1]


def test_nvidias_wheels_in_the_same_environment_are_found(tmp_path):
    folder = tmp_path / "lib" / "python3.12" / "site-packages" / "nvidia" / "cu13" / "lib"
    folder.mkdir(parents=True)
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", folder / "libnvrtc.so.13"], check=True)
    (tmp_path / "bin").mkdir()
    command = Path(shutil.copy(BIN / "hugrun", tmp_path / "bin"))
    printed = subprocess.check_output([command, "doctor"], env={}, text=True)
    assert findings(printed)["NVRTC"] == ("no", "NVRTC is too old to have nvrtcGetErrorString")
