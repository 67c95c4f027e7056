"""`tket.wasm` modules, on wasmtime, which is imported only when a program calls one."""

from __future__ import annotations

import functools
import importlib.util
import math
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hugrun import _checks
from hugrun._raised import Refusal

if TYPE_CHECKING:
    from hugrun._modules import Lookup

_SET_UP = "init", "shot_reinit"
"""Each new instance is given these calls, if it exports them."""

_INTEGERS = "bool", "usize", "int1", "int2", "int4", "int8", "int16", "int32", "int64"


@dataclass(frozen=True)
class Limits:
    seconds: float = 10
    """The longest that one call may take."""
    bytes: int = 1 << 28
    """The largest size of one instance's memory, and also of its tables."""


def limits_of(given: Mapping[str, float] | None) -> Limits:
    given = _checks.by_name("wasm_limits", given)
    for name in given:
        _checks.one_of("a name in wasm_limits", name, Limits.__annotations__)
    seconds = _checks.real("the limit of seconds", given.get("seconds", Limits.seconds))
    if not seconds > 0:
        raise ValueError(f"the limit of seconds must be positive, not {seconds}")
    return Limits(seconds, _checks.whole("the limit of bytes", given.get("bytes", Limits.bytes), 0, 2**62))


def _engine() -> Any:
    import wasmtime

    config = wasmtime.Config()
    config.epoch_interruption = True
    # The limit of bytes does not cover what these allocate.
    config.wasm_threads = config.wasm_gc = False
    # Results are then the same on every processor.
    config.cranelift_nan_canonicalization = config.wasm_relaxed_simd_deterministic = True
    # A pool of threads would not survive a fork.
    config.parallel_compilation = False
    return wasmtime.Engine(config)


def _one_line(error: Exception) -> str:
    """wasmtime gives a backtrace and then a chain of causes."""
    text = str(error)
    return " ".join((text.partition("Caused by:")[2] or text).split())


@dataclass(frozen=True)
class _Function:
    name: str
    narrow_inputs: Sequence[int] = ()
    """The indices of the inputs that are an i32."""


class Module:
    # An instance takes longer to make than most shots take to run, and the limit of bytes holds for each.
    most_lanes = 1
    runs_python = False

    def __init__(self, limits: Limits, path: bytes, lookups: Sequence[Lookup]) -> None:
        self.limits = limits
        self._path = os.fsdecode(path)
        if not importlib.util.find_spec("wasmtime"):
            raise Refusal("unsupported", f"{self._path} needs wasmtime; pip install 'hugrun[wasm]' brings it")
        import wasmtime

        try:
            code = Path(self._path).read_bytes().removeprefix(b"\xef\xbb\xbf")
            module = wasmtime.Module(_engine(), code)
        except OSError as error:
            raise Refusal("unreadable-file", f"cannot read {self._path}: {error.strerror}") from None
        except wasmtime.WasmtimeError as error:
            message = f"{self._path} is not a WebAssembly module: {_one_line(error)}"
            raise Refusal("module-does-not-compile", message) from None
        if names := [f"{wanted.module}.{wanted.name}" for wanted in module.imports]:
            message = f"{self._path} imports {', '.join(names)}, but a module is given no imports"
            raise Refusal("unsupported", message)

        self._exports = {export.name: export.type for export in module.exports}
        self.functions = [self._find(*lookup) for lookup in lookups]
        self.set_up = [self._find(name, [], []) for name in _SET_UP if self._is_set_up(name)]
        self.compiled = module.serialize()

    def _is_set_up(self, name: str) -> bool:
        """One with parameters or results is for the program to call."""
        export = self._exports.get(name)
        return getattr(export, "params", None) == [] and getattr(export, "results", None) == []

    def _find(self, key: str | int, inputs: list[str], outputs: list[str]) -> _Function:
        import wasmtime

        # An id is a position among all exports, functions or not.
        name = key if isinstance(key, str) else dict(enumerate(self._exports)).get(key, "")
        export = self._exports.get(name)
        if not isinstance(export, wasmtime.FuncType) or (not name and key != ""):
            wanted = f"named {key!r}" if isinstance(key, str) else f"at position {key}"
            known = ", ".join(f"{position}: {name!r}" for position, name in enumerate(self._exports))
            message = f"{self._path} exports no function {wanted}; its exports are {known or 'none'}"
            raise Refusal("undefined-function", message)

        def fits(ours: list[str], theirs: list[str]) -> bool:
            return len(ours) == len(theirs) and all(
                (a, b) == ("float64", "f64") or (a in _INTEGERS and b in ("i32", "i64"))
                for a, b in zip(ours, theirs, strict=True)
            )

        parameters, results = (list(map(str, row)) for row in (export.params, export.results))
        if not fits(inputs, parameters) or not fits(outputs, results):
            rows = (", ".join(row) for row in (inputs, outputs, parameters, results))
            message = "the program calls {} as ({}) -> ({}), but {path} has ({}) -> ({})"
            raise Refusal("wrong-prototype", message.format(name, *rows, path=self._path))
        return _Function(name, [i for i, parameter in enumerate(parameters) if parameter == "i32"])

    def open(self, is_stopped: Callable[[], bool]) -> _Session:
        return _Session(self, is_stopped)


class _Session:
    """Advancing an engine's epoch interrupts all that it runs, so each session has its own."""

    def __init__(self, module: Module, is_stopped: Callable[[], bool]) -> None:
        import wasmtime

        self._module = module
        self._engine = _engine()
        self._code = wasmtime.Module.deserialize(self._engine, module.compiled)
        self._lock = threading.Lock()
        self._started = math.inf
        self._interruption = ""
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, args=[is_stopped], daemon=True)
        self._watcher.start()

    def _watch(self, is_stopped: Callable[[], bool]) -> None:
        limit = self._module.limits.seconds
        while not self._closed.wait(0.02):
            with self._lock:
                taken = time.monotonic() - self._started
                if taken > limit:
                    self._interruption = f"it passed the limit of {limit:g} s, which `wasm_limits` can raise"
                elif taken > 0.25 and is_stopped():
                    self._interruption = "it was still running when the run was stopped"
                else:
                    continue
                self._engine.increment_epoch()

    def _run(self, store: Any, code: Callable[..., Any], *arguments: Any, doing: str = "") -> Any:
        import wasmtime

        with self._lock:
            store.set_epoch_deadline(1)
            self._started, self._interruption = time.monotonic(), ""
        try:
            return code(store, *arguments)
        except (wasmtime.Trap, wasmtime.WasmtimeError) as error:
            raise Refusal("op-failed", doing + (self._interruption or _one_line(error))) from None
        finally:
            self._started = math.inf

    def start(self) -> Sequence[Callable[..., Any]]:
        import wasmtime

        store = wasmtime.Store(self._engine)
        most = self._module.limits.bytes
        store.set_limits(memory_size=most, memories=1, table_elements=most // 64, tables=8)
        exports = self._run(store, wasmtime.Instance, self._code, [], doing="starting it: ").exports(store)
        for function in self._module.set_up:
            self._run(store, exports[function.name], doing=f"in {function.name}: ")
        return [
            functools.partial(self._call, store, exports[function.name], function.narrow_inputs)
            for function in self._module.functions
        ]

    def _call(self, store: Any, function: Any, narrow_inputs: Sequence[int], *arguments: Any) -> Any:
        for i in narrow_inputs:
            if not -(2**31) <= arguments[i] < 2**32:
                raise Refusal("op-failed", f"argument {i} is {arguments[i]}, which an i32 cannot hold")
        return self._run(store, function, *arguments)

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
