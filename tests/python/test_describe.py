import json
import shutil
from collections import Counter

import pytest
from conftest import ROOT
from hugr import ext, ops, tys
from hugr.build import Module
from hugr.package import Package
from semver import Version

DATA = ROOT / "tests" / "data"
TELEPORT = DATA / "workloads" / "teleport.hugr"
CONTEXTS = DATA / "gpu" / "contexts.hugr"


@pytest.fixture
def describe(hugrun):
    return lambda *arguments, **options: json.loads(
        hugrun("describe", *arguments, "--format", "json", **options).stdout
    )


def codes(description):
    return [obstacle["code"] for obstacle in description["obstacles"]]


def op_name(op):
    if isinstance(op, ops.ExtOp):
        return op.op_def().qualified_name()
    return f"{op.extension}.{op.op_name}" if isinstance(op, ops.Custom) else type(op).__name__


@pytest.mark.parametrize(
    "file", [TELEPORT, CONTEXTS, DATA / "workloads" / "classical.hugr"], ids=lambda file: file.stem
)
def test_contents_equal_what_upstream_reads(describe, file):
    package = Package.from_bytes(file.read_bytes())
    graph = package.modules[0]
    description = describe(file)
    (module,) = description["modules"]

    generator = graph[graph.module_root].metadata["core.generator"]
    assert (module["generator"], module["generator_version"]) == (generator["name"], generator["version"])
    assert module["entry_point"] == graph[graph.entrypoint].op.f_name
    functions = [
        graph[node].op for node in graph.children(graph.module_root) if hasattr(graph[node].op, "f_name")
    ]
    assert [(f["name"], f["public"], len(f["inputs"]), len(f["outputs"])) for f in module["functions"]] == [
        (f.f_name, f.visibility == "Public", len(f.inputs), len(f.outputs)) for f in functions
    ]
    counts = Counter(op_name(data.op) for _, data in graph.nodes())
    for name in [name for name in counts if "." in name] + ["Conditional", "CFG", "Call"]:
        assert description["ops"].get(name, 0) == counts[name], name
    assert sum(description["ops"].values()) == module["nodes"]

    extensions = description["extensions"]
    assert {(e["name"], e["version"]) for e in extensions if e["bundled"]} == {
        (e.name, str(e.version)) for e in package.extensions
    }
    assert {e["name"] for e in extensions if e["used"]} >= {
        name.rpartition(".")[0] for name in counts if "." in name
    }


@pytest.mark.parametrize(
    ("target", "number", "words"), [("binary", 2, "binary with"), ("text", 41, "text with")]
)
def test_format_is_the_headers(hugrun, describe, tmp_path, target, number, words):
    file = tmp_path / "converted.hugr"
    hugrun("convert", TELEPORT, "-o", file, "--to", target)
    description = describe(file)
    assert (description["format"], description["compressed"]) == (number, file.read_bytes()[9] == 0x41)
    text = hugrun("describe", "-", input=file.read_bytes(), text=False).stdout.decode()
    assert text.startswith(f"Format:      {number} ({words} extensions)")
    assert text.endswith("Runnable: yes\n")


def test_gpu_needs_are_listed_and_the_module_is_never_compiled(hugrun, describe, tmp_path):
    file = shutil.copy(CONTEXTS, tmp_path)
    description = describe(file)
    (module,) = description["gpu_modules"]
    assert (module["name"], module["file"], module["configs"]) == ("tally.so", None, [])
    assert {
        f["name"] or f["id"]: (f["inputs"], f["outputs"], f["prototype"]) for f in module["functions"]
    } == {
        "add": (["int64"], [], "void(int64_t)"),
        2: ([], ["int64"], "int64_t()"),
        "scaled": (["float64", "int64"], ["float64"], "double(double, int64_t)"),
    }
    assert codes(description) == ["module-not-found"]
    assert description["obstacles"][0]["message"] in hugrun("run", file, status=1).stderr

    source = tmp_path / "broken.cu"
    source.write_text("#error this must not be compiled\n")
    cache = tmp_path / "cache"
    description = describe(file, "--module", f"tally.so={source}", env={"XDG_CACHE_HOME": str(cache)})
    assert description["runnable"]
    assert description["gpu_modules"][0]["file"] == str(source)
    assert not cache.exists()


def test_gpu_needs_are_listed_without_an_entry_point(describe):
    def needs(description):
        return {
            (m["name"], f["name"], f["id"], f["prototype"], f["certain"])
            for m in description["gpu_modules"]
            for f in m["functions"]
        }

    description = describe(CONTEXTS, "--entry", "absent")
    assert codes(description)[0] == "invalid-entry-point"
    assert needs(description) == needs(describe(CONTEXTS))


def test_every_obstacle_is_named_with_where_its_extension_is(hugrun, describe, tmp_path):
    extension = ext.Extension("games", Version(1, 2, 3))
    roll = extension.add_op_def(ext.OpDef("roll", ext.OpDefSig(tys.FunctionType([], []))))
    module = Module()
    main = module.define_function("main", [], [])
    main.add_op(ops.ExtOp(roll, tys.FunctionType([], [])))
    main.call(module.declare_function("later\n\x1b[2J", tys.PolyFuncType([], tys.FunctionType([], []))))
    main.set_outputs()
    bundled, bare, definition = (tmp_path / name for name in ["bundled.hugr", "bare.hugr", "games.json"])
    bundled.write_bytes(Package([module.hugr], [extension]).to_bytes())
    hugrun("convert", bundled, "-o", bare, "--to", 1)
    definition.write_text(extension.to_json())

    for arguments, origin, obstacles in [
        ([bundled], ["bundled"], ["unsupported", "undefined-function"]),
        ([bare, "--extension", definition], ["supplied"], ["unsupported", "undefined-function"]),
        ([bare], [], ["unknown-extension"]),
    ]:
        description = describe(*arguments)
        (games,) = (e for e in description["extensions"] if e["name"] == "games")
        assert [key for key in ["bundled", "built_in", "supplied"] if games[key]] == origin
        assert (description["runnable"], codes(description)) == (False, obstacles)
    assert "later\n\x1b[2J" in [f["name"] for f in description["modules"][0]["functions"]]
    text = hugrun("describe", bundled).stdout
    assert "Runnable: no" in text
    assert "\x1b" not in text


def test_the_arguments_of_a_run_are_listed(hugrun, describe, tmp_path):
    module = Module()
    main = module.define_function("main", [tys.Bool])
    main.set_outputs(*main.inputs())
    file = tmp_path / "echo.hugr"
    file.write_bytes(Package([module.hugr]).to_bytes())
    description = describe(file)
    assert (description["runnable"], description["arguments"]) == (True, [{"name": "0", "type": "bool"}])
    assert "true" in hugrun("run", file, "--arg", "0=true").stdout


def test_an_unreadable_file_fails(hugrun):
    done = hugrun("describe", "-", input="hello", status=1)
    assert "not-an-envelope" in done.stderr
    assert not done.stdout
