"""What a resumed sweep takes for the same task, and what for another."""

import itertools
import json
import os
import pathlib
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import sinter
import stim
from conftest import ROOT
from guppylang import guppy
from guppylang.std.builtins import output
from guppylang_internals.cfg.builder import tmp_vars
from guppylang_internals.decorator import gpu, gpu_module
from hugr import ext, ops, tys, val
from hugr.build import Dfg, Module
from hugr.package import Package
from runs import DATA, imported

import hugrun
from hugrun import qec
from hugrun._qec.fingerprint import fingerprint
from hugrun.decoding import DecoderConfig, program_from_stim

_module_numbers = itertools.count()


def module_of(folder, source):
    """Each has a name and a file of its own."""
    file = folder / f"identity_{next(_module_numbers)}.py"
    file.write_text(textwrap.dedent(source))
    return imported(file)


def id_of(program, **fields):
    return qec.collect([qec.Task(program, **fields)], max_shots=1)[0].strong_id


@pytest.fixture
def failures(tmp_path):
    """Runs a task for 20 shots in all, with one file for the whole test."""

    def run(program, **fields):
        task = qec.Task(program, **fields)
        return qec.collect([task], max_shots=20, csv=tmp_path / "stats.csv", seed=1)[0].failures

    return run


# The graph

LOOPS = """
from guppylang import guppy
from guppylang.std.builtins import array, comptime, output
from guppylang.std.quantum import cx, h, measure, qubit, x

@guppy
def helper(a: int, b: int) -> int:
    return a - b

@guppy
def main() -> None:
    table = comptime([3, 1, 4])
    low, high = 0, 1
    q, r = qubit(), qubit()
    for i in range(3):
        for j in range(2):
            low, high = (high, low + i) if table[i] > j and low < 9 else (low, high + j)
            for _ in range(helper(i, j)):
                cx(q, r)
    output("logical", array(measure(q).read(), measure(r).read(), low > high))
"""


@pytest.mark.parametrize("is_optimised", [False, True])
def test_names_lines_and_earlier_compilations_do_not_matter(tmp_path, is_optimised):
    def id_after(source, debug_mode=False):
        main = module_of(tmp_path, source).main
        return id_of(
            (main if is_optimised else main.with_minimal_opt()).compile_function(debug_mode=debug_mode)
        )

    expected = id_after(LOOPS)
    unused = "@guppy\ndef unused() -> None:\n    pass\n"
    assert (
        id_after("\n# Moved.\n" + LOOPS.replace("helper", "difference") + unused, debug_mode=True) == expected
    )
    # Guppy sorts a block's ports by the names of temporaries, whose order changes where they gain a digit.
    number = int(next(tmp_vars).removeprefix("%tmp"))
    for _ in range(10 ** len(str(number + 10)) - number - 3):
        next(tmp_vars)
    assert id_after(LOOPS) == expected


def test_each_change_of_the_program_matters(tmp_path):
    changes = [
        ("", ""),
        ("a - b", "b - a"),
        ("[3, 1, 4]", "[3, 1, 5]"),
        ("(high, low + i)", "(low + i, high)"),
        ("low, high = 0, 1", "high, low = 0, 1"),
        ("cx(q, r)", "cx(r, q)"),
        (" and ", " or "),
        ("helper(i, j)", "helper(j, i)"),
    ]
    programs = [module_of(tmp_path, LOOPS.replace(*change)).main.with_minimal_opt() for change in changes]
    assert len(set(map(id_of, programs))) == len(changes)


def test_the_hash_is_the_same_in_every_release_and_format(hugrun, tmp_path):
    """Users' files hold such hashes. If this one changes, all their counts are orphaned."""
    file = DATA / "release-0.1" / "sweeps" / "repetition.hugr"
    hugrun("convert", file, "-o", tmp_path / "program.txt")
    for program in file, tmp_path / "program.txt":
        found = id_of(program, noise={"p_2q": 0.05, "p_meas": 0.05}, metadata={"d": 3})
        assert found == "12e82cac5bd96704ba361787c1b68e54a6e1218bddf94ca3354eee3e951d8323"


def oracle(answer=None, description=""):
    """An extension whose op `fails` has a lowering that gives this answer, and a program that outputs it."""
    extension, lowerings = ext.Extension("oracle", ext.Version(0, 1, 0)), []
    if answer is not None:
        body = Dfg()
        body.set_outputs(body.load(val.bool_value(answer)))
        lowerings.append(ext.FixedHugr([], body.hugr))
    signature = ext.OpDefSig(tys.FunctionType([], [tys.Bool]))
    op = extension.add_op_def(ext.OpDef("fails", signature, description, lower_funcs=lowerings))
    module = Module()
    main = module.define_main([])
    result = tys.FunctionType([tys.Bool], [])
    main.add_op(
        ops.Custom("result_bool", result, "tket.result", [tys.StringArg("logical")]),
        main.add_op(op.instantiate()),
    )
    main.set_outputs()
    return extension, Package([module.hugr])


def test_a_lowering_matters_wherever_it_is_defined(failures, tmp_path):
    for answer in True, False:
        extension, package = oracle(answer)
        (tmp_path / "oracle.json").write_text(extension.to_json())
        assert failures(package, options={"extensions": [tmp_path / "oracle.json"]}) == 20 * answer
        assert failures(Package(package.modules, [extension])) == 20 * answer
    described, package = oracle(True, "In other words.")
    assert failures(package, options={"extensions": [described]}) == 20
    assert len(qec.read_csv(tmp_path / "stats.csv")) == 2


# Files


@gpu_module("m.cu", None)
class Answers:
    @gpu
    def f(self) -> int: ...


@guppy
def asks_module() -> None:
    m = Answers()
    output("logical", m.f() == 1)
    m.discard()


@pytest.fixture(scope="module")
def asking():
    return asks_module.compile()


@pytest.mark.parametrize("include", ['"../v.h"', '"{folder}/v.h"', "NAME", "<v.h>"])
def test_a_header_matters_however_it_is_found(failures, asking, tmp_path, monkeypatch, include):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if "<" in include:
        monkeypatch.setenv("CPATH", str(tmp_path))
    (module := tmp_path / "unit" / "M.CU").parent.mkdir()
    module.write_text(
        f'#define NAME "../v.h"\n#include {include.format(folder=tmp_path)}\n'
        "__device__ int64_t f() { return V; }"
    )
    for value in 1, 0, 1:
        (tmp_path / "v.h").write_text(f"#define V {value}\n")
        assert failures(asking, options={"modules": {"m.cu": module}, "device": "cpu"}) == 20 * value
    assert len(qec.read_csv(tmp_path / "stats.csv")) == 2


PLUGIN = """
#include <hugrun/extension/plugin_boundary.h>
int helper(void);
static const char* run(void* data, struct HugrunCall* call) {
    for (size_t row = 0; row < call->rows; ++row) call->out[row] = helper() * ANSWER;
    return 0;
}
static const char* bind(void* data, const struct HugrunUse* use, struct HugrunBound* bound) {
    if (!use->signature) return 0;
    bound->output_words = 1;
    bound->run = run;
    return 0;
}
static void destroy(void* data) {}
uint32_t hugrun_plugin_version(void) { return HUGRUN_PLUGIN_VERSION; }
const char* hugrun_plugin_set_up(struct HugrunHost* host) {
    return host->implement(host, kHugrunOp, (struct HugrunText){"oracle.fails", 12}, 0, destroy, bind);
}
"""


def test_a_library_matters_also_if_it_is_built_again_in_one_process(failures, tmp_path):
    def build(name, source, *flags):
        command = ["cc", "-shared", "-fPIC", f"-I{ROOT}/extension/include", "-xc", "-", "-o", tmp_path / name]
        subprocess.run([*command, *flags], input=source, text=True, check=True)

    extension, package = oracle()
    options = {"extensions": [extension], "plugins": [tmp_path / "plugin.so"]}
    build("libhelper.so", "int helper(void) { return 1; }")
    for answer in 1, 0:
        build("plugin.so", PLUGIN, f"-DANSWER={answer}", "-xnone", tmp_path / "libhelper.so")
        assert failures(package, options=options) == 20 * answer
    before = id_of(package, options=options)
    build("libhelper.so", "int helper(void) { return 0; }")
    assert id_of(package, options=options) != before


def test_an_error_model_matters_and_its_folder_does_not(tmp_path):
    circuit = stim.Circuit("M(0.1) 0\nDETECTOR rec[-1]\nOBSERVABLE_INCLUDE(0) rec[-1]")
    config = "decoders:\n  - id: 0\n    type: pymatching\n"
    config += "    stim_dem_path: >-\n      m.dem\n    D_sparse: [0, -1]\n"
    ids = []
    for name, model in ("a", "error(0.1) D0 L0"), ("b", "error(0.1) D0 L0"), ("a", "error(0.2) D0 L0"):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        (folder / "m.dem").write_text(model)
        (folder / "c.yaml").write_text(config)
        ids.append(id_of(program_from_stim(circuit), options={"configs": {"cudaq-qec": folder / "c.yaml"}}))
    assert ids[0] == ids[1] != ids[2]


# Python objects


class Constant(sinter.Decoder, sinter.CompiledDecoder):
    def __init__(self, flips):
        self.flips, self.batches = flips, 0

    def compile_decoder_for_dem(self, *, dem):
        return self

    def decode_shots_bit_packed(self, *, bit_packed_detection_event_data):
        self.batches += 1
        return np.full((len(bit_packed_detection_event_data), 1), self.flips, np.uint8)


QUIET = stim.Circuit("M(1e-12) 0\nDETECTOR rec[-1]\nOBSERVABLE_INCLUDE(0) rec[-1]")


def test_a_decoders_arguments_matter_and_what_its_runs_leave_in_it_does_not(failures, tmp_path):
    program, configs = program_from_stim(QUIET), {"cudaq-qec": DecoderConfig.from_stim(QUIET, "mine")}
    wrong, right = Constant(1), Constant(0)
    for decoders in {"mine": wrong}, {"mine": right}, {"mine": wrong, "unused": right}, {"mine": Constant(1)}:
        assert (
            failures(program, options={"configs": configs, "decoders": decoders})
            == 20 * decoders["mine"].flips
        )
    assert wrong.batches and len(qec.read_csv(tmp_path / "stats.csv")) == 2


def test_how_a_decoder_is_configured_matters():
    choices = [
        {},
        {"decoder": "nv-qldpc-decoder"},
        {"decoder": "nv-qldpc-decoder", "decoder_args": {"max_iterations": 2}},
        {"decoder": "nv-qldpc-decoder", "decompose": True},
        {"platform": "sol"},
    ]
    file = DATA / "release-0.1" / "sweeps" / "repetition.hugr"
    assert len({id_of(file, noise={"p_meas": 0.1}, **choice) for choice in choices}) == len(choices)


def test_the_coordinates_that_a_configured_decoder_sees_matter():
    programs = [
        program_from_stim(stim.Circuit(str(QUIET).replace("DETECTOR", f"DETECTOR({x})"))) for x in (1, 2)
    ]
    assert len({*map(id_of, programs), id_of(programs[0], coordinates=[[3]])}) == 3


def test_a_plugins_functions_matter(failures):
    extension, package = oracle()
    for answer in True, False:
        plugin = hugrun.Plugin(extension)
        plugin.op("fails")(lambda answer=answer: answer)
        assert failures(package, options={"plugins": [plugin]}) == 20 * answer


def test_state_that_cannot_be_read_is_never_resumed_without_a_version(failures, asking, tmp_path, caplog):
    class Draws:
        def __init__(self, answer):
            self.answers = (answer for _ in itertools.count())

        def f(self):
            return next(self.answers)

    for answer in 1, 0:
        assert failures(asking, options={"modules": {"m.cu": Draws(answer)}}) == 20 * answer
    assert "builtins.generator cannot be read; give the Task a code_version" in caplog.text
    for version, answer, expected in ("a", 1, 20), ("b", 0, 0), ("a", 0, 20):
        assert (
            failures(asking, options={"modules": {"m.cu": Draws(answer)}}, code_version=version) == expected
        )


# Each makes `it`, whose behaviour depends on V by another route.
ROUTES = {
    "a constant": "def it(): return V",
    "a default": "def it(a=V, *, b=1): return a",
    "a keyword's default": "def it(a=1, *, b=V): return b",
    "a global": "LIMIT = V\ndef it(): return [LIMIT for _ in 'a']",
    "a helper": "def helper(): return V\ndef it(): return helper() or it()",
    "a closure": "it = (lambda a: lambda: a)(V)",
    "a class within": "def it():\n class C:\n  a = V\n return C",
    "a base class": "class A:\n @staticmethod\n def f(): return V\nclass it(A): pass",
    "a class from exec": "made = {}\nexec('class A:\\n a = V', made)\nit = made['A']",
    "a class from a call": "it = types.new_class('A', (abc.ABC,), {}, lambda body: body.update(a=V))",
    "a property": "class A:\n @property\n def f(self): return V\nit = A()",
    "a cached property": "class A:\n @functools.cached_property\n def f(self): return V\nit = A()",
    "slots": "class A:\n __slots__ = 'a',\nit = A()\nit.a = V",
    "a dataclass": "@dataclasses.dataclass(frozen=True)\nclass A:\n a: int = 0\nit = A(V)",
    "an enum": "class A(enum.Enum):\n a = 0\n b = 1\nit = A(V)",
    "a named tuple": "it = collections.namedtuple('A', 'a')(V)",
    "an abstract class": "class it(abc.ABC, typing.Generic[typing.AnyStr]):\n def f(self): return V",
    "a bound method": "it = {'a': V}.get",
    "a partial": "it = functools.partial(max, V)",
    "a cache": "@functools.cache\ndef it(): return V",
    "a library's decorator": "@contextlib.contextmanager\ndef it(): yield V",
    "a library's function": "it = [math.sin, np.cos][V]",
    "a large array": "it = np.zeros(10_000)\nit[5000] = V",
    "a sparse matrix": "it = scipy.sparse.csr_matrix([[1, V]])",
    "a circuit": "it = stim.Circuit('H V')",
    "a set": "it = {'a', 'b', 'c', 'd', ('e', V)}",
    "a default dict": "it = collections.defaultdict(list, a=[V])",
    "a long chain": "it = [V]\nfor _ in range(5000): it = [it]",
    "a seed": "it = np.random.default_rng(V), random.random, np.random.rand",
    "locks and streams": "it = V, threading.Lock(), sys.stderr, logging.getLogger('a'), re.compile('a')",
    "one of the options": "options = argparse.Namespace(a=V, pid=os.getpid())\ndef it(): return options.a",
    "the environment": "os.environ['ROUTE'] = 'V'\ndef it(): return os.getenv('ROUTE')",
    "a variable's name": "KEY = 'KEYED'\nos.environ[KEY] = 'V'\ndef it(): return os.environ[KEY]",
    "a file": "it = here / 'absolute.txt'\nit.write_text('V')",
    "a file beside it": "(here / 'beside.txt').write_text('V')\ndef it(): return open(here / 'beside.txt')",
    "a module": "(here / 'one.py').write_text('def f(): return V')\nimport one\ndef it(): return one.f()",
    "a late import": "(here / 'two.py').write_text('A = V')\ndef it():\n from two import A\n return A",
}

FINGERPRINTS = """
import abc, argparse, collections, contextlib, dataclasses, enum, functools, json, logging, math, os, pathlib
import random, re, sys, threading, types, typing
import numpy as np, scipy.sparse, stim
from hugrun._qec.fingerprint import fingerprint

here, found = pathlib.Path(sys.argv[1]), {}
sys.path.insert(0, str(here))
for route, source in json.load(sys.stdin).items():
    module = sys.modules[here.name] = types.ModuleType(here.name)
    vars(module).update({name: it for name, it in globals().items() if name[0] != "_"})
    module.__file__ = f"{here}/a.py"
    exec(compile(source, module.__file__, "exec"), vars(module))
    found[route] = dataclasses.astuple(fingerprint(module.it))
print(json.dumps(found))
"""


@pytest.mark.parametrize(
    ("file", "expression"),
    [
        ("table_3.txt", 'f"table_{size}.txt"'),
        ("table_3_0.50.txt", 'f"table_{size}_{1 / 2:.2f}.txt"'),
        ("3.txt", 'f"{size}.txt"'),
        ("best.txt", 'word + ".txt"'),
        ("best.txt", '"{}.txt".format(word)'),
        ("data/t03.txt", '"data/t%02d.txt" % size'),
        ("weights", '"weights"'),
        ("data/deep/w.txt", 'os.path.join("data", "deep", "w.txt")'),
        ("data/a.npy", 'next(pathlib.Path("data").glob("*.npy"))'),
        ("home/w.txt", 'os.path.expanduser("~/w.txt")'),
    ],
)
def test_a_file_matters_however_its_name_is_put_together(tmp_path, monkeypatch, file, expression):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    known = {"__name__": "mine", "os": os, "pathlib": pathlib, "size": 3, "word": "best"}
    read = eval(f"lambda: pathlib.Path({expression}).read_text()", known)
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    found = []
    for text in "old", "new":
        (tmp_path / file).write_text(text)
        assert read() == text
        found.append(fingerprint(read))
    (tmp_path / "notes.txt").write_text("Nothing reads this.")
    assert found[0] != found[1] == fingerprint(read)


def test_python_objects_count_by_what_they_do_in_any_process(tmp_path):
    def in_process(name, value, blank_lines):
        (folder := tmp_path / name).mkdir()
        sources = {
            route: text.replace("V", value).replace("\n", "\n" * blank_lines)
            for route, text in ROUTES.items()
        }
        environment = os.environ | {"PYTHONHASHSEED": str(blank_lines)}
        command = [sys.executable, "-c", FINGERPRINTS, folder]
        return json.loads(
            subprocess.check_output(command, input=json.dumps(sources), text=True, env=environment)
        )

    first, moved, changed = (
        in_process("first", "0", 1),
        in_process("moved", "0", 3),
        in_process("changed", "1", 1),
    )
    assert {route: unreadable for route, (_, _, unreadable) in first.items() if unreadable} == {}
    assert [route for route in ROUTES if first[route] != moved[route]] == []
    assert [route for route in ROUTES if first[route] == changed[route]] == []
