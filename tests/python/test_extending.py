"""Plugins that are built outside the project, against the installed package."""

import os
import re
import subprocess
import sys

import pytest
from conftest import BIN, ROOT
from runs import imported, shots_of

import hugrun as package

EXAMPLE = ROOT / "examples" / "extension"


def shell(command, folder, prefix):
    path = os.pathsep.join([str(prefix / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "CMAKE_PREFIX_PATH": str(prefix)}
    done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BIN.parent, "--prefix", folder], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def urn(prefix, tmp_path_factory):
    """A folder with urn.so and lottery.hugr."""
    folder = tmp_path_factory.mktemp("urn")
    shell(f"cmake '{EXAMPLE}' && cmake --build . && python '{EXAMPLE}/urn.py'", folder, prefix)
    return folder


def test_the_tutorial_prints_what_it_shows(prefix, tmp_path):
    page = (ROOT / "docs" / "extending.md").read_text()
    blocks = re.findall(r'```(\w+)(?: title="(.*?)")?\n(.*?)```', page, re.DOTALL)
    assert [kind for kind, _, _ in blocks] == ["python", "console", "cpp", "cmake", "sh"]
    for _, file, text in blocks:
        if file:
            (tmp_path / file).write_text(text)
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            assert shell(command, tmp_path, prefix) == shown


def test_the_example_and_its_twin_draw_alike(hugrun, urn):
    native = shots_of(hugrun, urn / "lottery.hugr", "--plugin", urn / "urn.so", shots=300)
    twin = imported(EXAMPLE / "urn.py")
    for plugin in twin.plugin, urn / "urn.so":
        assert list(package.run(twin.lottery, plugins=[plugin], shots=300, seed=1)) == native
    shots = list(map(dict, native))
    assert all(len(set(shot["balls"])) == 3 and shot["left"] == 7 for shot in shots)
    assert {ball for shot in shots for ball in shot["balls"]} == set(range(1, 10))
    assert {(shot["amount"], shot["jackpot"]) for shot in shots} == {(0.5, False), (20.0, True)}
    assert all(len((EXAMPLE / name).read_text().splitlines()) < 60 for name in ("urn.cpp", "urn.py"))


def test_a_graph_loads_no_plugin_that_lies_beside_it(hugrun, urn):
    assert "cannot run the op urn.fill" in hugrun("run", "lottery.hugr", cwd=urn, status=1).stderr


def test_two_plugins_for_one_op_are_both_named(hugrun, urn, tmp_path):
    (tmp_path / "copy.so").write_bytes((urn / "urn.so").read_bytes())
    plugins = "--plugin", urn / "urn.so", "--plugin", tmp_path / "copy.so"
    message = hugrun("run", urn / "lottery.hugr", *plugins, status=1).stderr
    assert all(part in message for part in ("conflict", "urn.so", "copy.so"))


VERSION = "unsigned hugrun_plugin_version(void) { return HUGRUN_PLUGIN_VERSION %s; }\n"
SET_UP = "const char* hugrun_plugin_set_up(struct HugrunHost* host) { %s }"
BROKEN = {
    "int something;": "not a plugin",
    VERSION % "+ 1": "build it again",
    VERSION % "": "lacks hugrun_plugin_set_up",
    VERSION % "" + SET_UP % 'return "no licence";': "no licence",
    VERSION % "" + SET_UP % 'return host->define(host, (struct HugrunText){"{", 1});': "definition",
    "const char* absent(void);" + VERSION % "" + SET_UP % "return absent();": "undefined symbol: absent",
}


@pytest.mark.parametrize("source", BROKEN, ids=BROKEN.values())
def test_a_broken_plugin_is_refused(hugrun, prefix, urn, tmp_path, source):
    (tmp_path / "broken.c").write_text(f"#include <hugrun/extension/plugin_boundary.h>\n{source}")
    shell(f"cc -shared -fPIC -I'{prefix}/include' broken.c -o broken.so", tmp_path, prefix)
    message = hugrun("run", urn / "lottery.hugr", "--plugin", "broken.so", cwd=tmp_path, status=1).stderr
    assert BROKEN[source] in message and "broken.so" in message


@pytest.mark.parametrize(("size", "message"), [(0, "cannot load"), (20_000, "truncated")])
def test_a_plugin_that_was_cut_short_is_refused(hugrun, urn, tmp_path, size, message):
    (tmp_path / "cut.so").write_bytes((urn / "urn.so").read_bytes()[:size])
    assert message in hugrun("run", urn / "lottery.hugr", "--plugin", tmp_path / "cut.so", status=1).stderr


def test_the_installed_headers_and_libraries_make_a_program(prefix, tmp_path):
    headers = sorted(path.relative_to(prefix / "include") for path in (prefix / "include").rglob("*.h*"))
    assert {path.parts[1] for path in headers} == {"extension", "graph", "runtime"}
    (tmp_path / "main.cpp").write_text(
        "".join(f"#include <{header}>\n" for header in headers)
        + """int main(int, char** arguments) {
            const hugrun::Program program(hugrun::load_package(arguments[1]).modules.at(0));
            std::puts(to_json(program.run({.seed = 1}).at(0)).c_str());
        }"""
    )
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(user LANGUAGES CXX)
        find_package(hugrun REQUIRED)
        add_executable(user main.cpp)
        target_link_libraries(user hugrun::runtime)
    """)
    shell("cmake -B build && cmake --build build", tmp_path, prefix)
    file = ROOT / "tests" / "data" / "workloads" / "teleport.hugr"
    expected = shell(f"hugrun run '{file}' --seed 1 --format jsonl", tmp_path, prefix)
    assert shell(f"build/user '{file}'", tmp_path, prefix) == expected != ""
