"""Runs the examples on every page of the manual, as docs/contributing.md describes."""

import os
import re
import subprocess
import sys
import textwrap
import types
from pathlib import Path
from typing import NamedTuple

import pytest
from conftest import BIN, ROOT

FENCED = re.compile(r'^( *)```(\w*)(?: title="([^"]+)")?[^\n]*\n(.*?)^\1```$', re.DOTALL | re.MULTILINE)
SCRIPT = "manual.py"


class Block(NamedTuple):
    language: str
    file: str | None
    text: str


def blocks_of(page):
    """Returns the blocks that are run or saved, in the page's order."""
    found = FENCED.finditer(page)
    blocks = [Block(each[2], each[3], textwrap.dedent(each[4])) for each in found]
    return [block for block in blocks if block.file or block.language in ("python", "console")]


def check_output(printed, shown, source):
    """Compares the lines, without the spaces at their ends. A shown line `...` stands for any lines."""
    printed = "".join(line.rstrip() + "\n" for line in printed.splitlines())
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line.rstrip()) + "\n" for line in shown)
    if not re.fullmatch(pattern, printed):
        shown = "\n".join(shown)
        pytest.fail(f"{source}\n\nThe page shows:\n{shown}\n\nIt printed:\n{printed}", pytrace=False)


def run_commands(text):
    before, *commands = re.split(r"^\$ ", text, flags=re.MULTILINE)
    assert not before, f"A console block must start with `$ `:\n{text}"
    for entry in commands:
        # A backslash continues a command on the next line.
        command, *shown = re.split(r"(?<!\\)\n", entry.rstrip("\n"))
        done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, input="")
        # A command may fail only if the page shows what it says.
        if done.returncode and (done.stderr or not set(shown) - {"..."}):
            pytest.fail(f"$ {command}\n\nIts status was {done.returncode}:\n{done.stderr}", pytrace=False)
        check_output(done.stdout, shown, f"$ {command}")


def save(block):
    Path(block.file).parent.mkdir(parents=True, exist_ok=True)
    Path(block.file).write_text(block.text)


@pytest.fixture
def run_page(tmp_path, monkeypatch, capfd):
    """Runs a page's blocks in an empty folder. Python runs in this process, which imports Guppy once."""
    folder = tmp_path / "page"
    folder.mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(BIN), str(Path(sys.executable).parent), os.environ["PATH"]])
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    script = folder / SCRIPT
    main = types.ModuleType("__main__")
    main.__file__ = str(script)
    monkeypatch.setitem(sys.modules, "__main__", main)
    monkeypatch.setattr(sys, "argv", [SCRIPT])

    def run(page):
        blocks = blocks_of(page)
        # A file exists from the start. If the page shows it again, it changes at that point.
        for block in reversed(blocks):
            if block.file:
                save(block)
        # Guppy reads a function's source from its file.
        script.write_text("\n".join(b.text for b in blocks if b.language == "python" and not b.file))
        first_line = 0
        for block in blocks:
            if block.file:
                save(block)
            elif block.language == "console":
                run_commands(block.text)
            else:
                capfd.readouterr()
                exec(compile("\n" * first_line + block.text, script, "exec", dont_inherit=True), vars(main))
                first_line += block.text.count("\n") + 1
                shown = re.findall(r"^#(?: |$)(.*)", block.text, re.MULTILINE)
                check_output(capfd.readouterr().out, shown, block.text)

    yield run
    # Another page may save a different module under the same name.
    for saved in folder.glob("*.py"):
        if getattr(sys.modules.get(saved.stem), "__file__", None) == str(saved):
            del sys.modules[saved.stem]


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if blocks_of(page.read_text())
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_print_what_the_page_shows(page, run_page):
    run_page(page.read_text())


def test_files_scripts_and_commands_share_a_folder_and_run_in_order(run_page):
    run_page("""
```python
word = open("word.txt").read().strip()
print(word, file=open("copy.txt", "w"), flush=True)
```
```text title="word.txt"
first
```
```console
$ cat copy.txt \\
    word.txt; seq 3
first
...
3
```
```text title="word.txt"
second
```
```python
print(word, open("word.txt").read().strip())
# first second
```
""")


@pytest.mark.parametrize(
    "page",
    [
        "```python\nprint(1)\n# 2\n```",
        "```python\nprint(1)\n```",
        "```console\n$ seq 3\n1\n2\n```",
        "```console\n$ seq 3\n...\n2\n```",
        "```console\n$ false\n```",
        "```console\n$ echo 1; hugrun run missing.hugr\n1\n```",
        "- An item\n\n    ```console\n    $ echo 1\n    2\n    ```",
    ],
)
def test_a_wrong_example_fails(page, run_page):
    with pytest.raises(pytest.fail.Exception):
        run_page(page)
