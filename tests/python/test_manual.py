"""The examples in the Python manual."""

import re
import runpy

from conftest import ROOT


def test_the_examples_print_what_their_comments_show(tmp_path, capsys):
    page = (ROOT / "docs" / "python.md").read_text()
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    (tmp_path / "manual.py").write_text(script)
    runpy.run_path(tmp_path / "manual.py")
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", script, re.MULTILINE) != []
