"""The definitions in schemas/ must mean what upstream's do."""

import json
from pathlib import Path

import guppylang  # noqa: F401  Its internals cannot be imported first.
import hugr
import pytest
import tket_exts
from conftest import ROOT
from guppylang_internals.compiler.hugr_extension import EXTENSION

INSTALLED = [
    *(Path(hugr.__file__).parent / "std" / "_json_defs").rglob("*.json"),
    *(Path(tket_exts.__file__).parent / "data").rglob("*.json"),
]


def meaning(value):
    """Drops prose, version notes and the kinds recorded beside variables; unwraps row variables."""
    if isinstance(value, list):
        return [meaning(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("tya") == "List" and len(value["elems"]) == 1:
        (only,) = value["elems"]
        if only.get("cached_decl", {}).get("tp") == "List":
            return meaning(only)
    ignored = {"description", "misc", "extension_version", "cached_decl", "lower_funcs", "runtime_reqs"}
    if value.get("t") == "R":
        ignored.add("b")
    if value.get("t") == "G":
        ignored.add("t")  # Optional on a signature's body.
    return {k: meaning(v) for k, v in value.items() if k not in ignored and v is not None and v is not False}


def compare(path):
    theirs = json.loads(path.read_text())
    ours = ROOT / "schemas" / "extensions" / f"{theirs['name']}-{theirs['version']}.json"
    assert meaning(json.loads(ours.read_text())) == meaning(theirs)


def test_guppys_own_extension(tmp_path):
    (tmp_path / "guppylang.json").write_text(EXTENSION.to_json())
    compare(tmp_path / "guppylang.json")


def test_upstream_definitions_are_found():
    assert len(INSTALLED) >= 33


@pytest.mark.parametrize("path", INSTALLED, ids=lambda path: path.stem)
def test_installed_definition(path):
    compare(path)


@pytest.mark.parametrize(
    "name",
    [
        "tket.gpu-0.1.1",
        "tket.wasm-0.4.1",
        "tket.bool-0.2.0",
        "tket.quantum-0.2.1",
        "tket.qsystem-0.5.0",
        "collections.value_array-0.1.1",
    ],
)
def test_older_definition(shared, name):
    compare(shared / "corpus" / "extensions" / f"{name}.json")


@pytest.mark.parametrize("name", ["tket2.quantum", "tket2.qsystem"])
def test_definition_from_before_the_renaming(shared, tmp_path, name):
    package = json.loads((shared / "corpus/tket2/2_layers_4_qubits.hugr").read_bytes()[10:])
    (theirs,) = (extension for extension in package["extensions"] if extension["name"] == name)
    (tmp_path / "renamed.json").write_text(json.dumps(theirs).replace('"tket2.', '"tket.'))
    compare(tmp_path / "renamed.json")
