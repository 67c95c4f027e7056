"""What takes the place of a `SeleneInstance`."""

import math
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeAlias

import selene_sim as selene
from selene_sim.exceptions import SelenePanicError
from selene_sim.timeout import Timeout

from hugrun import _checks, _core, _decoder_report
from hugrun._job import execute
from hugrun._run_options import set_option
from hugrun._selene import components
from hugrun._selene.arguments import Arguments
from hugrun._selene.failures import RUNTIME_PANIC, failure_of
from hugrun._selene.files import Files
from hugrun._selene.hooks import Hooks
from hugrun._selene.refusal import refuse

Entries: TypeAlias = Iterator[tuple[str, Any]]

# Shots run in parts, so that results stream and a reader that stops early stops the work.
_LARGEST_PART = 1 << 17
_SECONDS_PER_PART = 0.25


def _seconds(limit: timedelta | None) -> float:
    return math.inf if limit is None else limit.total_seconds()


def _then_raise(entries: list[tuple[str, Any]], failure: Exception) -> Entries:
    """Guppy catches only what a shot's own iterator raises."""
    yield from entries
    raise failure


@dataclass
class _Run:
    program: _core.Program
    options: _core.RunOptions
    indices: range
    script: components.Script | None
    hooks: Hooks
    limits: Any
    verbose: bool
    decoders: list[_decoder_report.DecoderCounts] = field(default_factory=list)

    def shots(self) -> Iterator[Entries]:
        arguments = Arguments()
        deadline = time.monotonic() + _seconds(self.limits.overall)
        is_alike = self.indices.step == 1 and not self.script and self.limits.per_shot is None
        left, size = self.indices, 1
        while left:
            part = arguments.give(self.options, left[: size if is_alike else 1])
            start = time.monotonic()
            if not (yield from self._part(part, min(deadline - start, _seconds(self.limits.per_shot)))):
                return
            left = left[len(part) :]
            if (seconds := time.monotonic() - start) < _SECONDS_PER_PART:
                size = min(size * int(min(_SECONDS_PER_PART / seconds, 64) + 1), _LARGEST_PART)

    def _part(self, part: range, seconds: float) -> Generator[Entries, None, bool]:
        """Returns whether every shot finished."""
        self.options.shot_offset, self.options.shots = part[0], len(part)
        if self.script:
            if part[0] >= len(self.script.shots):
                message = f"the replay has no list of measurements for shot {part[0]}"
                yield self._shot(part[0], [], SelenePanicError(message, RUNTIME_PANIC))
                return False
            self.options.simulation.set_replay(self.script.shots[part[0]], self.script.then_measure)
        outcome = execute(self.program, self.options, timeout=seconds)
        shots, failure = outcome.shots, failure_of(outcome)
        self.decoders = _decoder_report.total([*self.decoders, *_decoder_report.counts_of(outcome.summary)])
        # A reader may stop at the last shot, without asking for another.
        if failure or part[-1] == self.indices[-1]:
            _decoder_report.warn(self.decoders)
        for position in range(len(shots)):
            yield self._shot(part[position], shots.entries(position, True))
        if failure:
            yield self._shot(
                part[0] + len(shots), shots.entries(len(shots), True) if shots.panic() else [], failure
            )
        return not failure

    def _shot(self, index: int, entries: list[tuple[str, Any]], failure: Exception | None = None) -> Entries:
        if self.verbose:
            print(f"Processing shot {index}")
        self.hooks.report(index)
        return _then_raise(entries, failure) if failure else iter(entries)


class Instance:
    def __init__(
        self,
        program: _core.Program,
        platform: str,
        device: str,
        build_dir: Path | None,
        noise_model: str | None,
        in_place_of_quest: components.ExactSimulator,
    ) -> None:
        self._in_place_of_quest = in_place_of_quest
        self._noise_model = noise_model
        self._program = program
        self._platform = platform
        self._device = device
        self._files = Files(build_dir)

    def run_shots(
        self,
        simulator: Any,
        n_qubits: int,
        n_shots: int = 1,
        error_model: Any = None,
        runtime: Any = None,
        event_hook: Any = None,
        verbose: bool = False,
        timeout: Any = None,
        results_logfile: Path | None = None,
        random_seed: int | None = None,
        shot_offset: int = 0,
        shot_increment: int = 1,
        n_processes: int = 1,
        parse_results: bool = True,
        seed_mode: str = "default",
    ) -> Iterator[Entries]:
        if results_logfile is not None:
            refuse("results_logfile", "it is a copy of Selene's own result stream")
        if not parse_results:
            refuse("parse_results=False", "it asks for Selene's own result stream")
        if seed_mode != "default":
            refuse(f"seed_mode={seed_mode!r}", "no mode gives Selene's draws")
        limits = Timeout.resolve_input(timeout)
        if limits.per_result is not None:
            refuse("the timeout per_result", "it delivers whole shots")
        error_model = selene.IdealErrorModel() if error_model is None else error_model
        runtime = selene.SimpleRuntime() if runtime is None else runtime

        options = _core.RunOptions()
        set_option(options, "platform", self._platform)
        set_option(options, "device", self._device)
        set_option(options, "qubit_limit", _checks.whole("n_qubits", n_qubits, most=2**32 - 1))
        script = components.set_simulator(options, simulator, self._in_place_of_quest)
        set_option(options, "seed", components.seed_of(simulator, error_model, random_seed))
        # One process is the default and not a choice, so it leaves hugrun every processor.
        options.threads = _checks.whole("n_processes", n_processes, most=1024) if n_processes > 1 else 0
        components.set_noise(options, error_model, runtime, self._noise_model)

        first = _checks.whole("shot_offset", shot_offset)
        step = _checks.whole("shot_increment", shot_increment, least=1)
        indices = range(first, first + step * _checks.whole("n_shots", n_shots), step)
        if indices:
            _checks.whole("the last shot's index", indices[-1])
        _core.write_states(options.simulation, str(self._files.new()))
        hooks = Hooks(event_hook, runtime, options.simulation, self._files.new)
        return _Run(self._program, options, indices, script, hooks, limits, verbose).shots()

    def run(
        self,
        simulator: Any,
        n_qubits: int,
        runtime: Any = None,
        error_model: Any = None,
        *rest: Any,
        **named: Any,
    ) -> Entries:
        return next(self.run_shots(simulator, n_qubits, 1, error_model, runtime, *rest, **named))

    def delete_files(self) -> None:
        self._files.delete()

    delete_run_directories = delete_files
