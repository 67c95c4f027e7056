"""Every use of a name that Guppy keeps private. Tested on Guppy 1.0.1 and 1.2.0."""

import inspect
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from guppylang.emulator import EmulatorInstance


def _python_function(function: Any) -> Any:
    """An `OptimizerInstance` wraps a definition, which wraps what was decorated. A circuit has none."""
    return getattr(getattr(function, "definition", function).wrapped, "python_func", None)


def folder_of(function: Any) -> Path:
    """The folder of a Guppy function's source, or the working folder for one from a notebook."""
    written = _python_function(function)
    file = written and inspect.unwrap(written).__globals__.get("__file__")
    return Path(file).absolute().parent if file else Path.cwd()


def parameters_of(function: Any) -> tuple[str, ...]:
    written = _python_function(function)
    return tuple(inspect.signature(written).parameters) if written else ()


def compile_with_lines(function: Any) -> Any:
    """Gives the graph that `compile_function()` gives, with source lines as metadata. Guppy 1.0 has none."""
    if "debug_mode" not in inspect.signature(function.compile_function).parameters:
        return function.compile_function()
    from hugrun._source_lines import optimise_keeping_lines

    chosen = function if hasattr(function, "definition") else function._with_default_opt()
    package = chosen.with_minimal_opt().compile_function(debug_mode=True)
    for module in package.modules if chosen.passes else ():
        optimise_keeping_lines(module, chosen.passes)
    return package


def has_pytket_gates(package: Any) -> bool:
    """Guppy lists the extensions that a module uses in its metadata."""
    return any(
        "TKET1" in str(module[module.module_root].metadata.get("core.used_extensions"))
        for module in package.modules
    )


def folder_being_emulated() -> Path | None:
    """Guppy gives a builder only a package, so the function is found as the `self` of a call in progress."""
    from guppylang.defs import GuppyFunctionDefinition

    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__") == GuppyFunctionDefinition.__module__ and isinstance(
            function := frame.f_locals.get("self"), GuppyFunctionDefinition
        ):
            return folder_of(function)
    return None


def build_options(builder: Any) -> dict[str, Any]:
    """What an `EmulatorBuilder` would pass to Selene's `build`, and has no property for."""
    names = "interface", "utilities", "planner", "progress_bar", "strict", "save_planner"
    return {name: getattr(builder, f"_{name}") for name in names}


def emulator_instance(runner: Any, n_qubits: int, arg_specs: Sequence[Any]) -> "EmulatorInstance":
    from guppylang.emulator import EmulatorInstance

    return EmulatorInstance(_instance=runner, _n_qubits=n_qubits, _arg_specs=tuple(arg_specs))


def quantum_op(extension: Any, name: str) -> Callable[[Callable[..., None]], Any]:
    """A decorator that makes a function stand for an op whose only effect is on its qubits."""
    from guppylang_internals.decorator import hugr_op
    from guppylang_internals.std._internal import util

    # Guppy 1.0 has no effects, and later releases require them.
    effects: dict[str, Any] = {"effects": ()} if "effects" in inspect.signature(hugr_op).parameters else {}
    return hugr_op(util.quantum_op(name, extension), **effects)
