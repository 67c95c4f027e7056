"""The cache of built modules notices all that a compiler read, and nothing else."""

import json
import os

import pytest
from module_programs import number_from, number_program, results_of

import hugrun as package
from hugrun import _core

RETURNS_V = "\n__device__ int64_t f(int64_t) { return V; }"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


class Compiler:
    """A script in the compiler's place, which counts its runs."""

    def __init__(self, folder):
        self.script, self._log = folder / "bin" / "cxx", folder / "log"
        self.pass_on("")

    def pass_on(self, flags):
        write(self.script, f"#!/bin/sh\necho >> '{self._log}'\nexec c++ {flags} \"$@\"\n").chmod(0o755)

    def has_run(self):
        """Since this was last asked."""
        existed = self._log.exists()
        self._log.unlink(missing_ok=True)
        return existed


@pytest.fixture(autouse=True)
def compiler(tmp_path, monkeypatch):
    made = Compiler(tmp_path / "compiler")
    monkeypatch.setenv("HUGRUN_CXX", str(made.script))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # tests/runtime/cuda has the same cases for NVRTC.
    monkeypatch.setenv("HUGRUN_HOST_ONLY", "1")
    return made


@pytest.fixture
def folder(tmp_path):
    """Its name has all that a compiler escapes when it lists files."""
    (tmp_path / "a b#$c").mkdir()
    return tmp_path / "a b#$c"


@pytest.mark.parametrize("variable", ["CPATH", "CPLUS_INCLUDE_PATH"])
def test_headers_of_the_environment(tmp_path, folder, monkeypatch, compiler, variable):
    source = "#define NAME <sub/v.h>\n#include NAME" + RETURNS_V
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(variable, "first:second")
    header = write(tmp_path / "second/sub/v.h", "#define V 1")
    assert number_from(folder, source) == 1 and compiler.has_run()

    # An edit may keep a file's size and time. A touch, or a new file that is not a header, changes nothing.
    before = header.stat()
    os.utime(write(header, "#define V 2"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert number_from(folder, source) == 2 and compiler.has_run()
    header.touch()
    write(folder / "results.csv", "")
    assert number_from(folder, source) == 2 and not compiler.has_run()

    write(tmp_path / "first/sub/v.h", "#define V 3")
    assert number_from(folder, source) == 3
    write(tmp_path / "other/first/sub/v.h", "#define V 4")
    monkeypatch.chdir(tmp_path / "other")
    assert number_from(folder, source) == 4


def test_a_new_header_hides_an_old_one(folder):
    source = '#include "parts/a.h"' + RETURNS_V
    write(folder / "parts/a.h", '#include "v.h"')
    write(folder / "v.h", "#define V 1")
    assert number_from(folder, source) == 1
    nearer = write(folder / "parts/v.h", "#define V 2")
    assert number_from(folder, source) == 2
    nearer.unlink()
    assert number_from(folder, source) == 1
    (folder / "v.h").unlink()
    with pytest.raises(package.Error, match=r"v\.h"):
        number_from(folder, source)


@pytest.mark.parametrize("name", ['"optional.h"', "NAME"])
def test_a_header_that_was_only_asked_about(folder, name):
    source = f'#define NAME "optional.h"\n#if __has_include({name})\n#define V 2\n#else\n#define V 1\n#endif'
    assert number_from(folder, source + RETURNS_V) == 1
    write(folder / "optional.h", "")
    assert number_from(folder, source + RETURNS_V) == 2


def test_the_compiler_itself(tmp_path, folder, monkeypatch, compiler):
    for value in 1, 2:
        compiler.pass_on(f"-DV={value}")
        assert number_from(folder, RETURNS_V) == value
    earlier = Compiler(tmp_path / "earlier")
    earlier.script.unlink()
    monkeypatch.setenv("PATH", f"{earlier.script.parent}:{compiler.script.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HUGRUN_CXX", "cxx")
    assert number_from(folder, RETURNS_V) == 2
    earlier.pass_on("-DV=3")
    assert number_from(folder, RETURNS_V) == 3


def test_a_header_that_is_edited_during_the_build(folder, compiler):
    header = write(folder / "v.h", "#define V 1")
    edit = f"case \"$*\" in *' -c '*) sleep 0.02; echo '#define V 2' > '{header}';; esac"
    compiler.script.write_text(f'#!/bin/sh\nc++ "$@" || exit\n{edit}\n')
    assert [number_from(folder, '#include "v.h"' + RETURNS_V) for _ in range(2)] == [1, 2]


def test_a_function_may_be_in_a_header_that_a_macro_names(folder, compiler):
    write(folder / "code.h", "#define V 7" + RETURNS_V)
    source = '#define NAME "code.h"\n#include NAME'
    assert number_from(folder, source) == 7 and compiler.has_run()
    assert number_from(folder, source) == 7 and not compiler.has_run()

    write(folder / "first.cu", "#define WANTS_F")
    write(folder / "second.cu", '#ifdef WANTS_F\n#include "code.h"\n#endif')
    manifest = {
        "units": ["first.cu", "second.cu"],
        "functions": {"f": {"kind": "public", "unit": "second.cu"}},
    }
    assert results_of(number_program(), write(folder / "m.json", json.dumps(manifest))) == [7]

    write(folder / "code.h", "")
    with pytest.raises(package.Error, match="defines no function named f"):
        number_from(folder, source)


def test_the_sources_of_a_module_are_the_users_files_on_either_back_end(tmp_path, folder, monkeypatch):
    monkeypatch.setenv("CPATH", str(tmp_path / "shared"))
    includes = '#include <cuda_fp16.h>\n#include <lib/v.h>\n#ifdef __CUDA_ARCH__\n#include "gpu.h"\n#endif\n'
    manifest = write(folder / "m.json", json.dumps({"units": ["m.cu", "c.cpp"], "functions": {}}))
    units = [write(folder / "m.cu", includes), write(folder / "c.cpp", '#include <map>\n#include "cpu.h"')]
    found = write(tmp_path / "shared/lib/v.h", "")
    headers = [write(folder / name, "") for name in ("gpu.h", "cpu.h")]
    write(folder / "unused.h", "")
    expected = [
        (str(file), "lib/v.h" if file == found else None) for file in (manifest, *units, found, *headers)
    ]
    assert _core.module_sources(str(manifest)) == expected

    # With no compiler for the host, NVRTC is asked.
    monkeypatch.setenv("HUGRUN_CXX", str(tmp_path / "missing"))
    assert set(_core.module_sources(str(units[0]))) == {expected[1], expected[3], expected[4]}
