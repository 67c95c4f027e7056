"""Validating, loading and running."""

import logging
import math
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from hugrun import _checks, _core, _progress
from hugrun._errors import (
    Diagnostic,
    Error,
    Interrupted,
    Panic,
    RunError,
    Timeout,
    diagnostics_of,
    error_of,
    having,
)
from hugrun._job import execute
from hugrun._result import Result, shot_at
from hugrun._source import Envelope, Source, StrPath, envelope_of

Device: TypeAlias = Literal["auto", "cpu", "cuda"]
Simulator: TypeAlias = Literal["auto", "statevector", "stabilizer", "coinflip"]
Precision: TypeAlias = Literal["double", "single"]
Platform: TypeAlias = Literal["helios", "sol"]

_NOISE = {name: name for name in vars(_core.Noise) if not name.startswith("_")}


class Program:
    """A program that is ready to run, from `load`. Several threads may run it at once."""

    def __init__(self, compiled: _core.Program, parameters: tuple[str, ...]) -> None:
        self._compiled = compiled
        self._parameters = parameters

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
            timeout: In seconds.
            progress: Whether a long run reports on standard error. By default, in terminals and notebooks.
        """
        options = _core.RunOptions()
        options.shots = _checks.whole("shots", shots)
        options.seed = seed = secrets.randbits(63) if seed is None else _checks.whole("seed", seed)
        options.shot_offset = _checks.whole("shot_offset", shot_offset)
        options.threads = 0 if threads is None else _checks.whole("threads", threads, 1, 2**32 - 1)
        options.group_size = 0 if group_size is None else _checks.whole("group_size", group_size, 1, 8192)
        options.arguments = self._arguments(_checks.by_name("args", args))
        options.simulation.simulator = _checks.one_of("simulator", simulator, _core.Simulator.__members__)
        options.simulation.platform = _checks.one_of("platform", platform, _core.Platform.__members__)
        options.simulation.precision = _checks.one_of("precision", precision, _core.Precision.__members__)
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


def _definitions(paths: Iterable[StrPath]) -> dict[str, str]:
    return {str(path): Path(path).read_text("utf-8-sig") for path in _checks.several("extensions", paths)}


def validate(program: Source, /, *, extensions: Iterable[StrPath] = ()) -> list[Diagnostic]:
    """Raises `Error`, with every independent fault, unless the program is valid. Returns its warnings.

    Args:
        program: A Guppy function, a package, the bytes of an envelope, or a path.
        extensions: JSON files of extension definitions that the program does not carry.
    """
    rows = _core.validate(envelope_of(program).data, _definitions(extensions))
    diagnostics = diagnostics_of(rows)
    if any(diagnostic.severity == "error" for diagnostic in diagnostics):
        raise error_of(rows)
    return diagnostics


def compile_envelope(
    envelope: Envelope,
    *,
    entry: str | None = None,
    modules: Mapping[str, StrPath] | None = None,
    module_paths: Iterable[StrPath] = (),
    device: Device = "auto",
    resident: bool = False,
    extensions: Iterable[StrPath] = (),
) -> _core.Program:
    options = _core.CompileOptions()
    options.entry = "" if entry is None else _checks.text("entry", entry)
    options.modules.files = {
        _checks.text("a module's name", name): _checks.path(f"the module {name}", file)
        for name, file in _checks.by_name("modules", modules).items()
    }
    folders = [*filter(None, [envelope.folder]), *_checks.several("module_paths", module_paths)]
    options.modules.folders = [_checks.path("a module path", folder) for folder in folders]
    options.modules.device = _checks.one_of("device", device, _core.Device.__members__)
    options.modules.resident = resident
    compiled = _core.compile(envelope.data, _definitions(extensions), options)
    for note in compiled.notes:
        logging.getLogger("hugrun").warning("hugrun: %s", note)
    return compiled


def load(
    program: Source,
    /,
    *,
    entry: str | None = None,
    modules: Mapping[str, StrPath] | None = None,
    module_paths: Iterable[StrPath] = (),
    device: Device = "auto",
    resident: bool = False,
    extensions: Iterable[StrPath] = (),
) -> Program:
    """Validates and compiles a program, to be run any number of times. Raises `Error` if it cannot run.

    Args:
        program: A Guppy function, a package, the bytes of an envelope, or a path.
        entry: The function to run, if not the program's entry point.
        modules: The file for each GPU module, by the name that the program gives it.
        module_paths: Folders of GPU modules, beside the program's own.
        device: Where GPU modules run.
        resident: Whether to keep their kernels running between calls, for the least latency.
        extensions: JSON files of extension definitions that the program does not carry.
    """
    envelope = envelope_of(program)
    compiled = compile_envelope(
        envelope,
        entry=entry,
        modules=modules,
        module_paths=module_paths,
        device=device,
        resident=resident,
        extensions=extensions,
    )
    return Program(compiled, envelope.parameters if entry is None else ())


class Options(TypedDict, total=False):
    """The keywords of `load`, then those of `Program.run`."""

    entry: str | None
    modules: Mapping[str, StrPath] | None
    module_paths: Iterable[StrPath]
    device: Device
    resident: bool
    extensions: Iterable[StrPath]

    shots: int
    seed: int | None
    shot_offset: int
    args: Mapping[str, Any] | None
    simulator: Simulator
    noise: Mapping[str, float] | None
    platform: Platform
    precision: Precision
    tags: Iterable[str] | None
    threads: int | None
    group_size: int | None
    timeout: float | None
    progress: bool | None


def run(program: Source, /, **options: Unpack[Options]) -> Result:
    """`load` and `Program.run` in one, with the keywords of both."""
    given: dict[str, Any] = dict(options)
    if unknown := given.keys() - Options.__annotations__:
        raise TypeError(f"run() has no option {min(unknown)!r}; it has {', '.join(Options.__annotations__)}")
    to_load = {name: given.pop(name) for name in load.__kwdefaults__ or () if name in given}
    return load(program, **to_load).run(**given)
