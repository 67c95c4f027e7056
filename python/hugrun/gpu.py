"""Declaring, compiling and exporting the functions of GPU modules.

Each function here imports what it needs when it is called: Guppy 1.2, numba-cuda or Selene.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hugrun._device import Device
from hugrun._source import Source, StrPath

__all__ = ["compile_operator", "function", "selene_utility"]


def function(method_or_id: Callable[..., Any] | int, /) -> Any:
    """Declares a method of a GPU module that also passes bools, arrays, tuples or structs.

    Use it in place of Guppy's `@gpu` or `@gpu(id)`. The module gets a copy of each argument, so a borrowed
    argument is left as it was.
    """
    from hugrun._gpu_declaration import declare

    if isinstance(method_or_id, int):
        return lambda method: declare(method, method_or_id, sys._getframe(1))
    return declare(method_or_id, None, sys._getframe(1))


def compile_operator(
    operator: Callable[..., Any], /, inputs: Sequence[str], output: str, folder: StrPath
) -> list[Path]:
    """Compiles a Python function of scalars to a device function of the same name, with numba-cuda.

    Returns the two files that it writes, `NAME.cu` and `NAME.ltoir`, which a manifest can list as units.
    Compiling needs no GPU, but the function runs only on one.

    Args:
        operator: A function that numba can compile.
        inputs: The types of its parameters, as a manifest names them, such as `i64`.
        output: The type of its result.
        folder: The folder to write the files to.
    """
    from hugrun._gpu_operators import write_units

    return write_units(operator, inputs, output, Path(folder))


def selene_utility(
    program: Source,
    /,
    module: StrPath,
    *,
    config: StrPath | None = None,
    device: Device = "auto",
    resident: bool = False,
) -> Any:
    """Returns a utility that lets Selene run a program's GPU calls through hugrun.

    Pass it to Guppy's `EmulatorBuilder.link_utility`.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, or its path.
        module: The `.cu` file or manifest that has every function that the program calls.
        config: The module's configuration file, in place of any that the program names.
        device: Where the module runs.
        resident: Whether to keep its kernel running between calls.
    """
    from hugrun._gpu_selene import make_utility

    return make_utility(program, Path(module), config, device, resident)
