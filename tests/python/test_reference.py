"""The generated reference is complete and up to date, and the site refuses broken links."""

import importlib
import json
import re
import shutil

import pytest
from conftest import ROOT
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort
from runs import imported

REFERENCE = ROOT / "docs" / "reference"


def sections_of(page):
    parts = re.split(r"^## (.*)\n", (REFERENCE / page).read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("script", sorted(ROOT.glob("scripts/generate_*.py")), ids=lambda script: script.stem)
def test_the_generated_files_are_up_to_date(script):
    for path, text in imported(script).generated_files().items():
        assert path.read_text() == text, f"{path} is stale: run `make generate`"


def test_the_reference_has_each_flag_that_the_help_prints(hugrun):
    sections = sections_of("command.md")
    common = sections.pop("Flags of every command")
    names = re.findall(r"^  ([a-z]+)  ", hugrun("--help").stdout, re.MULTILINE)
    assert [f"hugrun {name}" for name in names] == list(sections)
    for name in names:
        printed = re.findall(r"^ +(?:-\w, *)?(--[\w-]+)", hugrun(name, "--help").stdout, re.MULTILINE)
        listed = re.findall(
            r"(?:^\| |\[)`(?:-\w, )?(--[\w-]+)", sections[f"hugrun {name}"] + common, re.MULTILINE
        )
        assert set(listed) == set(printed) - {"--help"}, name


def test_the_reference_has_each_name_that_python_exports():
    headings = re.findall(r"^#+ `(.*)`", (REFERENCE / "python.md").read_text(), re.MULTILINE)
    # Importing the pytest plugin would replace Selene in this process.
    modules = {file.stem for file in ROOT.glob("python/hugrun/[a-z]*.py")} - {"pytest_plugin"}
    for module in "hugrun", *(f"hugrun.{name}" for name in modules):
        assert {f"{module}.{name}" for name in importlib.import_module(module).__all__} <= set(headings)


def test_the_reference_has_each_op_and_type_of_the_definitions():
    sections = sections_of("ops.md")
    for file in ROOT.glob("schemas/extensions/*.json"):
        definition = json.loads(file.read_text())
        for name, member in (definition["types"] | definition["operations"]).items():
            description = re.escape(member["description"].split("|")[0])
            assert re.search(
                rf"^\| `{name}` \|.*\| {description}", sections[definition["name"]], re.MULTILINE
            )
    assert re.findall(r"^\| `(\w+)`.* No \|$", "".join(sections.values()), re.MULTILINE) == ["unsupported"]


@pytest.fixture
def build_site(tmp_path):
    """Builds a tiny repository's site with the project's own settings, after adding a line to one page."""

    def run(page, line):
        files = {
            "README.md": "# Read me\n\n[Manual](docs/index.md#the-manual)\n",
            "CHANGELOG.md": "# Changes\n\n## 0.2.0: `a` & b\n",
            "docs/index.md": "# The manual\n\n[Changes](../CHANGELOG.md#020-a--b), [all](../examples/)\n",
            "examples/module.cu": "int a = 1 < 2;\n",
            "mkdocs.yml": (ROOT / "mkdocs.yml").read_text().partition("\nnav:")[0],
        }
        files[page] += line
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        (tmp_path / "scripts").mkdir()
        shutil.copy(ROOT / "scripts" / "site_hooks.py", tmp_path / "scripts")
        build(load_config(str(tmp_path / "mkdocs.yml")))
        return tmp_path / "build" / "site"

    return run


def test_the_site_shows_the_files_that_pages_link_to_and_needs_no_other_host(build_site):
    site = build_site("docs/index.md", "[The module](../examples/module.cu)")
    index = (site / "index.html").read_text()
    assert 'href="examples/module.cu.html"' in index and 'href="CHANGELOG.html#020-a--b"' in index
    assert "int a = 1 &lt; 2;" in re.sub("<.*?>", "", (site / "examples" / "module.cu.html").read_text())
    assert not re.findall(r'<(?:link|script|img)[^>]*="(?:https?:)?//', index)


@pytest.mark.parametrize(
    "page, target",
    [
        ("docs/index.md", "missing.md"),
        ("docs/index.md", "#missing"),
        ("docs/index.md", "../examples/missing.py"),
        ("docs/index.md", "../README.md#missing"),
        ("README.md", "docs/index.md#missing"),
        ("CHANGELOG.md", "docs/missing"),
    ],
)
def test_a_broken_link_fails_the_build(build_site, page, target, caplog):
    with pytest.raises(Abort):
        build_site(page, f"[Broken]({target})")
    assert f"'{target}'" in caplog.text
