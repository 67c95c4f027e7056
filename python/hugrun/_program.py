"""Running a program that is loaded."""

import math
import secrets
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from hugrun import _checks, _core, _decoder_report, _progress
from hugrun._errors import Error, Interrupted, Panic, RunError, Timeout, having
from hugrun._job import execute
from hugrun._result import Result, shot_at

Device: TypeAlias = Literal["auto", "cpu", "cuda"]
Simulator: TypeAlias = Literal["auto", "statevector", "stabilizer", "coinflip"]
Precision: TypeAlias = Literal["double", "single"]
Platform: TypeAlias = Literal["helios", "sol"]

_NOISE = {name: name for name in vars(_core.Noise) if not name.startswith("_")}


class Program:
    """A program that is ready to run, from `load`. Several threads may run it at once."""

    def __init__(self, compiled: _core.Program, parameters: tuple[str, ...], device: Device) -> None:
        self._compiled = compiled
        self._parameters = parameters
        self._device = device

    def run(
        self,
        *,
        shots: int = 1,
        seed: int | None = None,
        shot_offset: int = 0,
        args: Mapping[str, Any] | None = None,
        simulator: Simulator = "auto",
        noise: Mapping[str, float] | None = None,
        platform: Platform = "helios",
        precision: Precision = "double",
        tags: Iterable[str] | None = None,
        threads: int | None = None,
        group_size: int | None = None,
        logged_shots: Iterable[int] = (),
        timeout: float | None = None,
        progress: bool | None = None,
    ) -> Result:
        """Runs the shots. If the run ends early, the `RunError` or `Interrupted` has those that finished.

        Args:
            shots: How many.
            seed: Makes the results reproducible. By default one is drawn.
            shot_offset: The first shot's index.
            args: The program's arguments, by name.
            simulator: By default, the stabilizer simulator for as long as it will do, then a state vector.
            noise: Probabilities by name: p_1q, p_rz, p_2q, p_meas, p_init, p_leak, leak_measurement_bias.
            platform: Whose native gates the noise acts on.
            precision: Of a state vector's amplitudes.
            tags: Keep only the outputs with these tags.
            threads: By default, one per processor. It never changes a result.
            group_size: How many shots run together, which never changes a result. By default it is tuned.
            logged_shots: The indices of the shots whose calls go into `Result.decoder_log`.
            timeout: In seconds.
            progress: Whether a long run reports on standard error. By default, in terminals and notebooks.
        """
        options = _core.RunOptions()
        options.shots = _checks.whole("shots", shots)
        options.seed = seed = secrets.randbits(63) if seed is None else _checks.whole("seed", seed)
        options.shot_offset = _checks.whole("shot_offset", shot_offset)
        options.threads = 0 if threads is None else _checks.whole("threads", threads, 1, 2**32 - 1)
        options.group_size = 0 if group_size is None else _checks.whole("group_size", group_size, 1, 8192)
        options.logged_shots = [
            _checks.whole("a logged shot", shot) for shot in _checks.several("logged_shots", logged_shots)
        ]
        options.arguments = self._arguments(_checks.by_name("args", args))
        options.simulation.simulator = _checks.one_of("simulator", simulator, _core.Simulator.__members__)
        options.simulation.platform = _checks.one_of("platform", platform, _core.Platform.__members__)
        options.simulation.precision = _checks.one_of("precision", precision, _core.Precision.__members__)
        options.simulation.device = _core.Device[self._device]
        for name, value in _checks.by_name("noise", noise).items():
            known = _checks.one_of("a name in noise", name, _NOISE)
            setattr(options.simulation.noise, known, _checks.probability(f"the noise {name}", value))
        if tags is not None:
            options.tags = tags = [_checks.text("a tag", tag) for tag in _checks.several("tags", tags)]
        seconds = math.inf if timeout is None else _checks.real("timeout", timeout)
        if not seconds > 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {timeout}")
        shown = _progress.is_watched() if progress is None else progress

        outcome = execute(
            self._compiled,
            options,
            tags=tags,
            timeout=seconds,
            progress=_progress.Progress(options.shots) if shown else None,
        )
        result = Result(outcome.shots, seed, outcome.summary)
        _decoder_report.warn(result.decoders)
        tally = f"with {len(result):,} of {options.shots:,} shots finished"
        if outcome.interrupted:
            raise having(Interrupted(f"interrupted, {tally}"), result=result)
        if outcome.timed_out:
            raise having(Timeout(f"timed out at {seconds:g} s, {tally}"), result=result)
        if panic := outcome.shots.panic():
            code, message, description, _ = panic
            shot = shot_at(outcome.shots, len(result))
            raise having(Panic(description), result=result, code=code, message=message, shot=shot)
        if isinstance(failure := outcome.failure, Error):
            if failure.diagnostics[0].code == "invalid-option":
                raise ValueError(self._with_names(failure.diagnostics[0].message))
            raise having(RunError(f"{failure}\n  {tally}"), result=result, diagnostics=failure.diagnostics)
        if failure:
            raise having(RunError(f"out of memory, {tally}"), result=result)
        return result

    def _arguments(self, args: Mapping[str, Any]) -> dict[str, str]:
        """HUGR knows an entry point's inputs only by position."""
        names = self._parameters
        if missing := [name for name in names if name not in args]:
            raise ValueError(f"the argument {missing[0]} is missing; the program takes {', '.join(names)}")
        return {
            str(names.index(name)) if name in names else str(name): _checks.argument(name, value)
            for name, value in args.items()
        }

    def _with_names(self, message: str) -> str:
        for position, name in reversed(list(enumerate(self._parameters))):
            for before, after in ("the argument ", ""), ("takes ", ":"), (", ", ":"):
                message = message.replace(f"{before}{position}{after}", f"{before}{name}{after}")
        return message
