"""The Python examples in the manual."""

import re
import runpy

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    "name",
    [
        "python.md",
        "algorithms.md",
        "sweeps.md",
        "decoding.md",
        "counting.md",
        "debugging.md",
        "estimating.md",
        "hardware-noise.md",
    ],
)
def test_the_examples_print_what_their_comments_show(name, tmp_path, capsys):
    page = (ROOT / "docs" / name).read_text()
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    (tmp_path / "manual.py").write_text(script)
    runpy.run_path(tmp_path / "manual.py")
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", script, re.MULTILINE) != []
