"""Python functions as device code."""

import importlib.util
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy

# For each scalar: its C type, then the C and numba types in which it crosses. Narrow ones cross as whole
# words, since nothing checks that two units agree on how to extend them.
_SCALARS = {
    "bool": ("bool", "int64_t", "int64"),
    **{f"i{bits}": (f"int{bits}_t", "int64_t", "int64") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": (f"uint{bits}_t", "uint64_t", "uint64") for bits in (8, 16, 32, 64)},
    "f32": ("float", "float", "float32"),
    "f64": ("double", "double", "float64"),
}

# The oldest that CUDA 13 knows. Its LTO-IR links for every later GPU.
_COMPUTE_CAPABILITY = (7, 5)


def _replace(path: Path, contents: bytes) -> Path:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        Path(folder, path.name).write_bytes(contents)
        os.replace(Path(folder, path.name), path)
    return path


def write_units(operator: Callable[..., Any], inputs: Sequence[str], output: str, folder: Path) -> list[Path]:
    name = operator.__name__
    if not (name.isascii() and name.isidentifier()):
        raise ValueError(f"an operator's name must be a C identifier, not {name!r}")
    if unknown := [scalar for scalar in (*inputs, output) if scalar not in _SCALARS]:
        raise ValueError(f"there is no scalar type {unknown[0]!r}, only {', '.join(_SCALARS)}")
    if importlib.util.find_spec("numba_cuda") is None:
        raise ImportError("compiling a Python operator needs numba-cuda: pip install 'hugrun[operators]'")
    # numba-cuda 0.30 names this alias, which NumPy 2.5 has dropped.
    vars(numpy).setdefault("row_stack", numpy.vstack)
    numba_cuda = importlib.import_module("numba.cuda")

    (result, wide_result, numba_result), parameters = _SCALARS[output], [_SCALARS[each] for each in inputs]
    symbol = f"hugrun_python_{name}"
    code, _ = numba_cuda.compile(
        operator,
        f"{numba_result}({', '.join(each[2] for each in parameters)})",
        device=True,
        abi="c",
        abi_info={"abi_name": symbol},
        cc=_COMPUTE_CAPABILITY,
        output="ltoir",
    )
    declared = ", ".join(f"{each[0]} x{i}" for i, each in enumerate(parameters))
    passed = ", ".join(f"x{i}" for i in range(len(parameters)))
    source = (
        f"// Made by hugrun.gpu.compile_operator. The function itself is in {name}.ltoir.\n"
        f'extern "C" __device__ {wide_result} {symbol}({", ".join(each[1] for each in parameters)});\n'
        f"__device__ inline {result} {name}({declared}) {{ return {symbol}({passed}); }}\n"
    )
    folder.mkdir(parents=True, exist_ok=True)
    return [_replace(folder / f"{name}.cu", source.encode()), _replace(folder / f"{name}.ltoir", bytes(code))]
