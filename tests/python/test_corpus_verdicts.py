"""The public corpus: each file gets its manifest's verdict, and upstream accepts what hugrun makes of it."""

import csv
import subprocess

import hugr.cli
import pytest
from conftest import BIN

# Upstream refuses the definitions that these carry, which hugrun passes on unchanged.
OUTDATED_DEFINITIONS = {"tket2/6cz.hugr", "tket2/example_gpu.hugr"}


@pytest.fixture(scope="module")
def manifest(shared):
    with open(shared / "corpus" / "MANIFEST.tsv", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {row["file"]: row for row in rows}


@pytest.fixture(scope="module")
def graphs(manifest):
    """The manifest's verdict on each envelope. It has none for those that only old releases read."""
    return {name: row["upstream_valid"] for name, row in manifest.items() if name.endswith(".hugr")}


def test_each_graph_gets_its_verdict(shared, graphs):
    done = subprocess.run(
        [BIN / "hugrun", "validate", *graphs], cwd=shared / "corpus", capture_output=True, text=True
    )
    valid = {line.removesuffix(": valid") for line in done.stdout.splitlines()}
    assert valid == {name for name, verdict in graphs.items() if verdict != "invalid"}


def test_files_in_pre_release_formats_are_told_so(hugrun, shared, manifest):
    old = {name for name, row in manifest.items() if row["model_version"] in ("none", "v3")}
    assert old
    for name in old:
        assert "pre-release" in hugrun("validate", shared / "corpus" / name, status=1).stderr


def test_each_definition_loads(hugrun, shared, manifest):
    flags = [f"--extension={shared / 'corpus' / name}" for name in manifest if name.endswith(".json")]
    assert flags
    hugrun("validate", shared / "corpus" / "formats" / "feedback-1.hugr", *flags)


def test_upstream_validates_each_graph_as_hugrun_writes_it(hugrun, shared, graphs):
    names = sorted({name for name, verdict in graphs.items() if verdict != "invalid"})
    refused = set()
    for index, name in enumerate(names):
        form = ("binary", "text")[index % 2]
        written = hugrun("convert", shared / "corpus" / name, "-o", "-", "--to", form, text=False).stdout
        try:
            hugr.cli.validate(written)
        except Exception:
            refused.add(name)
    assert refused == OUTDATED_DEFINITIONS
