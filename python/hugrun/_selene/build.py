"""What takes the place of `selene_sim.build`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from selene_argreader_plugin import ArgReaderPlugin
from selene_helios_qis_plugin import HeliosInterface
from selene_sol_qis_plugin import SolInterface

from hugrun import _guppy, _options
from hugrun._errors import Error, having
from hugrun._load import compile_envelope
from hugrun._noise_model import NoiseModel, json_of
from hugrun._selene.components import ExactSimulator
from hugrun._selene.instance import Instance
from hugrun._selene.refusal import refuse
from hugrun._source import Source, StrPath, envelope_of

_PLATFORMS: dict[type, str] = {HeliosInterface: "helios", SolInterface: "sol"}
_UNDEFINED = " is declared but not defined"


def build(
    src: Source,
    name: str | None = None,
    *,
    build_dir: StrPath | None = None,
    interface: object = None,
    utilities: Sequence[object] | None = None,
    platform: str = "helios",
    noise_model: NoiseModel | None = None,
    simulator: ExactSimulator = "auto",
    planner: object = None,
    save_planner: bool = False,
    # These hold with nothing to do: there are no steps to report, a program is always validated, and a
    # panic always has the source lines that the package has.
    verbose: bool = False,
    progress_bar: bool = False,
    strict: bool = False,
    debug: bool = False,
    **others: Any,
) -> Instance:
    """Takes the arguments of Selene's `build`, the keywords of `load`, `noise_model` and `simulator`."""
    for option in others:
        if option not in _options.OF_LOAD:
            refuse(f"the build argument {option}", "it configures Selene's compiler")
    to_load = _options.checked("build()", others, _options.OF_LOAD)
    if planner is not None or save_planner:
        refuse("save_planner" if save_planner else "planner", "it has no build steps to plan")
    for utility in utilities or ():
        if type(utility) is not ArgReaderPlugin:
            refuse(f"the utility {type(utility).__name__}", "it is a library for Selene's executable")
    if interface is not None:
        if type(interface) not in _PLATFORMS:
            refuse(f"the interface {type(interface).__name__}", "it knows Helios and Sol")
        platform = _PLATFORMS[type(interface)]
    platform = _options.checked_value(_options.ROWS["platform"], platform)
    if simulator not in (allowed := get_args(ExactSimulator)):
        raise ValueError(
            f"the builder's simulator must be one of {', '.join(allowed)}, not {simulator!r}; "
            "the emulator's stabilizer_sim() and coinflip_sim() choose the others"
        )
    model = None if noise_model is None else json_of(noise_model)

    envelope = envelope_of(src)
    envelope = replace(envelope, folder=envelope.folder or _guppy.folder_being_emulated())
    try:
        program = compile_envelope(envelope, to_load)
    except Error as error:
        raise _with_link_errors(error) from error.__cause__
    folder = None if build_dir is None else Path(build_dir).absolute()
    return Instance(program, platform, to_load.get("device", "auto"), folder, model, simulator)


def _with_link_errors(error: Error) -> Error:
    """Code that was written for Selene recognises a missing library by the words of its linker."""
    missing = (
        d.message.removesuffix(_UNDEFINED) for d in error.diagnostics if d.code == "undefined-function"
    )
    lines = [str(error), *(f"undefined symbol: __hugr__.{name}" for name in dict.fromkeys(missing))]
    return having(Error("\n".join(lines)), diagnostics=error.diagnostics)
