"""Selene's event hooks, fed from a shot's native operations."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeAlias

import selene_sim as selene

from hugrun import _core
from hugrun._selene.refusal import refuse

Operation: TypeAlias = tuple[str, list[int], list[float], int]
"""An operation's name, qubits, angles in radians, and outcome."""

# Each operation that a runtime passes on, by its name in the metrics and among the runtime's durations.
_PASSED_ON = {
    "Measure": "measure",
    "MeasureLeaked": "measure_leaked",
    "Reset": "reset",
    "Rxy": "rxy",
    "Rz": "rz",
    "Rzz": "rzz",
    "Rpp": "rpp",
}
_COUNTED = {
    "QAlloc": "qalloc",
    "QFree": "qfree",
    **_PASSED_ON,
    "Measure": "measure_request",
    "MeasureLeaked": "measure_leaked_request",
}


class Hooks:
    def __init__(
        self, hook: Any, runtime: Any, simulation: _core.Simulation, new_file: Callable[[], Path]
    ) -> None:
        self._hook = selene.NoEventHook() if hook is None else hook
        self._runtime = runtime
        self._new_file = new_file
        self._flags = set(self._hook.get_selene_flags())
        for flag in sorted(self._flags - {"provide_trace", "provide_metrics", "provide_measurement_log"}):
            refuse(f"the event hook's {flag}", "it provides traces, metrics and measurement logs")
        self._trace = _core.Trace(simulation) if self._flags else None

    def report(self, shot: int) -> None:
        self._hook.on_new_shot()
        operations = self._trace.take(shot) if self._trace else []
        if "provide_measurement_log" in self._flags:
            log = [
                [int(name == "MeasureLeaked"), qubits[0], outcome]
                for name, qubits, _, outcome in operations
                if name.startswith("Measure")
            ]
            self._hook.try_invoke("MEASUREMENTLOG", [field for row in log for field in row])
        if "provide_metrics" in self._flags:
            self._hook.try_invoke("METRICS:INT:emulator:shot_number", [shot])
            for name, value in self._metrics(operations):
                self._hook.try_invoke(f"METRICS:INT:{name}", [value])
        if "provide_trace" in self._flags:
            from selene_formats.trace_stream import write_trace_stream

            file = self._new_file()
            write_trace_stream(file, self._records(operations))
            self._hook.try_invoke("TRACE", [str(file)])

    @property
    def _runtime_passes_on(self) -> bool:
        """Any other runtime rewrites and batches gates, so what comes out of it is not known."""
        return type(self._runtime) is selene.SimpleRuntime

    def _duration(self, name: str) -> int:
        return int(getattr(self._runtime, f"duration_ns_{_PASSED_ON[name]}"))

    def _metrics(self, operations: list[Operation]) -> Iterator[tuple[str, int]]:
        counts = Counter(name for name, *_ in operations)
        for name, word in _COUNTED.items():
            yield f"user_program:{word}_count", counts[name]
        live = [0, *accumulate((name == "QAlloc") - (name == "QFree") for name, *_ in operations)]
        yield "user_program:max_allocated", max(live)
        yield "user_program:currently_allocated", live[-1]
        if self._runtime_passes_on:
            for name, word in (_PASSED_ON | {"Custom": "custom_op"}).items():
                yield f"post_runtime:{word}_batch_count", counts[name]
                yield f"post_runtime:{word}_individual_count", counts[name]
            yield (
                "post_runtime:total_duration_ns",
                sum(counts[name] * self._duration(name) for name in _PASSED_ON),
            )

    def _records(self, operations: list[Operation]) -> Iterator[Any]:
        from selene_formats.trace_stream import BatchStartRecord, TraceStreamEvent

        clock = 0
        for index, (name, qubits, angles, _) in enumerate(operations):
            event: dict[str, Any] = {"kind": "Gate", "gate_name": name, "qubits": qubits, "params": angles}
            if name == "Reset" or name.startswith("Measure"):
                event = {"kind": "Reset" if name == "Reset" else "Measurement", "qubit": qubits[0]}
            instruction = "MeasureLeakedRequest" if name == "MeasureLeaked" else None
            source = {"kind": "UserProgram", "index": index}
            yield TraceStreamEvent.model_validate(
                {"source": source, "event": event, "instruction": instruction}
            )
            if self._runtime_passes_on and name in _PASSED_ON:
                times = {"start_time": clock, "end_time": (clock := clock + self._duration(name))}
                yield BatchStartRecord.model_validate({"batch_start": times})
                yield TraceStreamEvent.model_validate(
                    {"source": {"kind": "Runtime", **times}, "event": event}
                )
