"""Selene's simulators, error models and runtimes, as hugrun's options."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import selene_sim as selene
from selene_core import ErrorModel

from hugrun import _checks, _core
from hugrun._noise_model import is_model
from hugrun._run_options import set_option
from hugrun._selene.refusal import refuse

ExactSimulator: TypeAlias = Literal["auto", "near-clifford", "statevector", "mps"]

_NOISE = {
    selene.IdealErrorModel: (),
    selene.DepolarizingErrorModel: ("p_1q", "p_2q", "p_meas", "p_init"),
    selene.SimpleLeakageErrorModel: ("p_leak", "leak_measurement_bias"),
}


@dataclass(frozen=True)
class Script:
    """The outcomes to replay, a list per shot."""

    shots: list[list[bool]]
    then_measure: bool


def _unknown(kind: str, component: object) -> None:
    refuse(f"the {kind} {type(component).__name__}", "it stands in only for those that come with Selene")


def set_simulator(
    options: _core.RunOptions, simulator: Any, in_place_of_quest: ExactSimulator
) -> Script | None:
    if in_place_of_quest != "auto" and type(simulator) not in (selene.Quest, selene.QuantumReplay):
        raise ValueError(
            f"the builder's simulator and {type(simulator).__name__} are both set; give only one"
        )
    # A subclass may name another library, so types are compared exactly.
    match type(simulator):
        case selene.Quest:
            set_option(options, "simulator", in_place_of_quest)
        case selene.Stim:
            set_option(options, "simulator", "stabilizer")
            set_option(options, "angle_tolerance", simulator.angle_threshold)
        case selene.Coinflip:
            set_option(options, "simulator", "coinflip")
            set_option(options, "coin_bias", simulator.bias)
        case selene.ClassicalReplay:
            set_option(options, "simulator", "coinflip")
            return Script(simulator.measurements, then_measure=False)
        case selene.QuantumReplay:
            if set_simulator(options, simulator.simulator, in_place_of_quest):
                refuse("QuantumReplay around another replay", "a shot follows one script")
            return Script(simulator.measurements, simulator.resume_with_measurement)
        case _:
            _unknown("simulator", simulator)
    return None


def _set_plugin(options: _core.RunOptions, plugin: Any, runtime: Any) -> None:
    if type(runtime) is not selene.SimpleRuntime:
        refuse(
            f"{type(plugin).__name__} under {type(runtime).__name__}",
            "a plugin is given the gates of SimpleRuntime",
        )
    kinds = "reset", "measure", "measure_leaked", "rxy", "rz", "rzz", "rpp"
    durations = [int(getattr(runtime, f"duration_ns_{kind}")) for kind in kinds]
    options.simulation.set_error_model(str(plugin.library_file), list(plugin.get_init_args()), durations)
    # Selene gives each instance a process of its own, so a plugin need not be safe for threads.
    options.threads = 1


def set_noise(options: _core.RunOptions, error_model: Any, runtime: Any, noise_model: str | None) -> None:
    """`error_model` may be one of Selene's own, a plugin, or anything that `noise_model` takes."""
    if type(runtime) not in (selene.SimpleRuntime, selene.SoftRZRuntime):
        _unknown("runtime", runtime)
    if noise_model is not None and type(error_model) is not selene.IdealErrorModel:
        raise ValueError("the builder's noise_model and the error model are both set; give only one")
    if type(error_model) in _NOISE:
        noise = {name: getattr(error_model, name) for name in _NOISE[type(error_model)]}
        if type(runtime) is selene.SoftRZRuntime:
            noise["p_rz"] = 0
        set_option(options, "noise", noise)
        if noise_model is not None:
            set_option(options, "noise_model", noise_model)
    elif isinstance(error_model, ErrorModel):
        _set_plugin(options, error_model, runtime)
    elif is_model(error_model):
        set_option(options, "noise_model", error_model)
    else:
        _unknown("error model", error_model)


def seed_of(simulator: Any, error_model: Any, random_seed: int | None) -> int:
    """Each component has its own seed, else the run's, else none. hugrun's one seed depends on them all."""
    has_no_seed = type(error_model) is selene.IdealErrorModel or is_model(error_model)
    drawing = [simulator] if has_no_seed else [simulator, error_model]
    seeds = [random_seed if part.random_seed is None else part.random_seed for part in drawing]
    if None in seeds:
        return secrets.randbits(64)
    distinct = list(dict.fromkeys(_checks.whole("the seed", seed) for seed in seeds))
    if len(distinct) == 1:
        return distinct[0]
    return int.from_bytes(hashlib.blake2b(str(distinct).encode(), digest_size=8).digest())
