"""Pictures are checked as Graphviz reads them, against the graph as upstream reads it."""

import json
import re
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest
from conftest import ROOT
from hugr import ops, tys
from hugr.build import Module
from hugr.package import Package
from hugr.std.prelude import StringVal

DATA = ROOT / "tests" / "data"
TELEPORT = DATA / "workloads" / "teleport.hugr"
PROGRAMS = [TELEPORT, DATA / "workloads" / "repeat_until_success.hugr", DATA / "gpu" / "contexts.hugr"]
SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    '"]; evil -> evil; x [label="',
    "<b>x</b>><script>alert(1)</script>",
    '<img src="x"/>]]>-->',
    r"\N \G \l \n \\ \"",
    "ends in \\",
    "&amp; &#60; &lt &bogus; #35; #quot;",
    "%%{init: {}}%% direction LR",
    "`**a**` __b__ $$c$$ fa:fa-car",
    "{a|b} é 漢 😀",
]


def texts(svg):
    return [element.text or "" for element in ElementTree.fromstring(svg).iter(SVG + "text")]


def save(tmp_path, *modules):
    file = tmp_path / "graph.hugr"
    file.write_bytes(Package([module.hugr for module in modules]).to_bytes())
    return file


def named(name):
    """A module whose one function has this name, and returns it."""
    module = Module()
    function = module.define_function(name, [])
    function.set_outputs(function.load(StringVal(name)))
    return module


@pytest.mark.parametrize("file", PROGRAMS, ids=lambda file: file.stem)
def test_every_edge_and_region_is_drawn_as_its_kind(hugrun, file):
    graph = Package.from_bytes(file.read_bytes()).modules[0]
    expected = Counter()
    for source, _ in graph.links():
        kind = graph.port_kind(source)
        if isinstance(kind, tys.ValueKind):
            expected["linear" if kind.ty.type_bound() == tys.TypeBound.Linear else "copyable"] += 1
        elif not isinstance(kind, tys.ConstKind):
            expected[
                {tys.OrderKind: "order", tys.FunctionKind: "static", tys.CFKind: "control"}[type(kind)]
            ] += 1
    for _, data in graph.nodes():
        expected["control"] += {ops.Case: 2, ops.CFG: 1, ops.TailLoop: 1}.get(type(data.op), 0)

    dot = hugrun("draw", file, "-o", "-").stdout
    done = subprocess.run(["dot", "-Tjson0"], input=dot, capture_output=True, text=True, check=True)
    assert not done.stderr
    picture = json.loads(done.stdout)
    looks = {
        ("2.5", None): "linear",
        (None, None): "copyable",
        (None, "dashed"): "order",
        ("1.5", "dotted"): "static",
        ("1.5", None): "control",
    }
    drawn = Counter(
        looks[edge.get("penwidth") or None, edge.get("style") or None]
        for edge in picture["edges"]
        if edge.get("style") != "invis"
    )
    assert drawn == +expected
    regions = sum(bool(graph.children(node)) for node in graph) - 1
    assert picture["_subgraph_cnt"] == regions

    mermaid = hugrun("draw", file, "-o", "-", "--format", "mermaid").stdout
    arrows = {"==>": "linear", "-->": "copyable", "-.->": "order", "-.-o": "static", "--o": "control"}
    assert Counter(arrows[arrow] for arrow in re.findall(r"^  \w+ ([-=.]+[>o])", mermaid, re.M)) == +expected
    assert (
        len(re.findall(r"^ +subgraph ", mermaid, re.M))
        == len(re.findall(r"^ +end$", mermaid, re.M))
        == regions
    )


def test_labels_are_short_and_constants_are_folded(hugrun):
    words = texts(hugrun("draw", TELEPORT, "-o", "-", "--format", "svg").stdout)
    assert {"H", "CX", '"bob"', "qubit", " true", " false", "entry point"} <= set(words)
    assert not [word for word in words if word.startswith(("tket.quantum", "const"))]


def test_a_large_picture_keeps_its_branch_labels(hugrun):
    file = DATA / "workloads" / "classical.hugr"
    dot = hugrun("draw", file, "-o", "-").stdout
    words = texts(hugrun("draw", file, "-o", "-", "--format", "svg").stdout)
    assert words.count(" true") == dot.count("xlabel=< true>") > 0


def test_hostile_names_stay_text(hugrun, tmp_path):
    file = save(tmp_path, *map(named, [*HOSTILE, "", " ", "a\x00\n\u202eb"]))
    svg = hugrun("draw", file, "-o", "-", "--format", "svg").stdout
    assert {*HOSTILE, *(f'"{name}"' for name in HOSTILE), r"a\x00\x0a\u202eb"} <= set(texts(svg))
    tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(svg).iter()}
    assert tags <= {"svg", "g", "title", "path", "polygon", "polyline", "text"}

    mermaid = hugrun("draw", file, "-o", "-", "--format", "mermaid").stdout
    labels = [line for label in re.findall(r'"([^"]*)"', mermaid) for line in re.split("<br/>| · ", label)]
    assert all(
        re.fullmatch(r"([A-Za-z0-9 .,()]|#\d+;)+", label) and "direction " not in label for label in labels
    )
    assert {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels} >= set(HOSTILE)


def test_one_function_of_several_modules(hugrun, tmp_path):
    caller = Module()
    main = caller.define_function("pkg.main", [], [])
    helper = caller.define_function("helper", [], [])
    helper.load(StringVal("inside"))
    helper.set_outputs()
    main.call(helper.parent_node)
    main.set_outputs()
    file = save(tmp_path, named("other"), caller)

    def words(*flags):
        return set(texts(hugrun("draw", file, "-o", "-", "--format", "svg", *flags).stdout))

    everything = {"Module 0", "other", "Module 1", "pkg.main", "call helper", "helper", '"inside"'}
    assert everything <= words()
    assert everything - words("--function", "main") == {"Module 0", "other", '"inside"'}
    assert (
        "the functions are: other, pkg.main, helper"
        in hugrun("draw", file, "-o", "-", "--function", "absent", status=1).stderr
    )


def test_an_invalid_graph_is_drawn_with_its_fault(hugrun, tmp_path):
    module = Module()
    module.define_function("leak", [tys.Qubit], []).set_outputs()
    words = texts(hugrun("draw", save(tmp_path, module), "-o", "-", "--format", "svg").stdout)
    assert "node 2: linear-value-dropped" in words


@pytest.mark.parametrize(
    ("name", "flags", "start"),
    [
        ("a.dot", [], "digraph"),
        ("a.gv", [], "digraph"),
        ("a.mmd", [], "flowchart"),
        ("a.SVG", [], "<?xml"),
        ("a.svg", ["--format", "mermaid"], "flowchart"),
    ],
)
def test_the_format_follows_the_flag_or_the_ending(hugrun, tmp_path, name, flags, start):
    hugrun("draw", TELEPORT, "-o", tmp_path / name, *flags)
    assert (tmp_path / name).read_text().startswith(start)


def test_a_failure_leaves_the_old_file(hugrun, tmp_path):
    out = tmp_path / "old.svg"
    out.write_text("old")
    assert (
        "SVG needs Graphviz"
        in hugrun("draw", TELEPORT, "-o", out, status=1, env={"PATH": str(tmp_path)}).stderr
    )
    assert "--format" in hugrun("draw", TELEPORT, "-o", tmp_path / "a.png", status=2).stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("old.svg", "old")]
