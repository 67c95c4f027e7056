"""Checks that each folder includes only those below it. Usage: check_layers.py [ROOT]"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. A folder may include itself and those before it. The public headers in runtime/include
# come first, so that no folder can reach a higher one through them.
RUNTIME = [
    "include", "base", "cuda", "lanes", "bytecode", "gates", "states", "noise", "quantum",
    "modules", "gpu", "decoders", "vm", "lower", "plugins", "ops", "analysis", "program",
]  # fmt: skip
LAYERS = ["extension", "graph", *(f"runtime/{folder}" for folder in RUNTIME), "cli", "python"]
LIBRARIES = ["extension", "graph", "runtime"]

SUFFIXES = {".cpp", ".hpp", ".h", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*(?:include\s*|define\s+HWY_TARGET_INCLUDE\s+)["<]([^">]+)[">]')


def layer_of(file: Path) -> str:
    """Returns the layer of a file whose path is relative to the root."""
    return "/".join(file.parent.parts[: 2 if file.parts[0] == "runtime" else 1])


def find_header(root: Path, source: Path, name: str) -> Path | None:
    """Returns the project's file that an include names, wherever the compiler may find it."""
    for folder in [root / source.parent, root, *(root / library / "include" for library in LIBRARIES)]:
        header = (folder / name).resolve()
        if header.is_file() and header.is_relative_to(root):
            return header.relative_to(root)
    return None


def faults_in_file(root: Path, source: Path) -> Iterator[str]:
    layer = layer_of(source)
    if layer not in LAYERS:
        yield f"{source}: {layer}/ is not among the layers in scripts/check_layers.py"
        return
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for number, line in enumerate((root / source).read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        header = include and find_header(root, source, include[1])
        if header and layer_of(header) not in allowed:
            yield f"{source}:{number}: {layer}/ may not include {header}, which is not below it"


def faults(root: Path) -> Iterator[str]:
    for top in dict.fromkeys(layer.split("/")[0] for layer in LAYERS):
        for file in sorted((root / top).rglob("*")):
            if file.suffix in SUFFIXES:
                yield from faults_in_file(root, file.relative_to(root))
    for layer in LAYERS:
        if layer.startswith("runtime/") and layer != "runtime/include" and (root / layer).is_dir():
            opening = f"// {layer}: "
            if not any(header.read_text().startswith(opening) for header in (root / layer).glob("*.hpp")):
                yield f'{layer}/: no header opens with "{opening}" and what the folder does'


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1]
    found = list(faults(root.resolve()))
    sys.exit("\n".join(found) or None)
