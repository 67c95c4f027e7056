"""The lint's check of which folder may include which."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check_layers.py"
TREE = {
    "extension/term.hpp": "#include <vector>\n",
    "graph/graph.hpp": '#include "extension/term.hpp"\n',
    "runtime/include/hugrun/runtime/shot.hpp": '#include "graph/graph.hpp"\n',
    "runtime/base/word.hpp": '// runtime/base: words.\n#include "hugrun/runtime/shot.hpp"\n',
    "runtime/vm/group.hpp": '// runtime/vm: groups.\n#include "runtime/base/word.hpp"\n',
    "cli/command.hpp": '#include "runtime/vm/group.hpp"\n',
    "python/core/module.hpp": '#include "cli/command.hpp"\n',
    "tests/support.hpp": "",
}


def check(root, changes):
    for name, text in (TREE | changes).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True, check=False)


def test_a_tree_in_order_passes(tmp_path):
    done = check(tmp_path, {})
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        (
            "runtime/base/a.cpp",
            '#include "runtime/vm/group.hpp"',
            "a.cpp:1: runtime/base/ may not include runtime/vm/",
        ),
        (
            "runtime/base/a.cpp",
            '\n#include "../vm/group.hpp"',
            "a.cpp:2: runtime/base/ may not include runtime/vm/",
        ),
        (
            "runtime/base/deep/a.cuh",
            "# include <runtime/vm/group.hpp>",
            "may not include runtime/vm/group.hpp",
        ),
        (
            "runtime/include/hugrun/runtime/shot.hpp",
            '#include "runtime/vm/group.hpp"',
            "runtime/include/ may not",
        ),
        ("graph/a.cpp", '#include "hugrun/runtime/shot.hpp"', "graph/ may not include runtime/include/"),
        ("extension/a.cpp", '#include "graph/graph.hpp"', "extension/ may not include graph/"),
        ("runtime/vm/a.cpp", '#include "cli/command.hpp"', "runtime/vm/ may not include cli/"),
        ("cli/a.cpp", '#include "python/core/module.hpp"', "cli/ may not include python/"),
        ("cli/a.cpp", '#include "tests/support.hpp"', "cli/ may not include tests/"),
        ("runtime/new/a.hpp", "// runtime/new: new.", "runtime/new/ is not among the layers"),
        ("runtime/loose.cpp", "", "runtime/ is not among the layers"),
        ("runtime/lanes/mask.hpp", "#pragma once", 'no header opens with "// runtime/lanes: "'),
    ],
)
def test_a_fault_is_named(tmp_path, file, text, message):
    done = check(tmp_path, {file: text})
    assert done.returncode == 1
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
