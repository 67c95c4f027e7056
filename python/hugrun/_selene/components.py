"""Selene's simulators, error models and runtimes, as hugrun's options."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any

import selene_sim as selene

from hugrun import _checks, _core
from hugrun._run_options import set_option
from hugrun._selene.refusal import refuse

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


def set_simulator(options: _core.RunOptions, simulator: Any) -> Script | None:
    # A subclass may name another library, so types are compared exactly.
    match type(simulator):
        case selene.Quest:
            set_option(options, "simulator", "auto")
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
            if set_simulator(options, simulator.simulator):
                refuse("QuantumReplay around another replay", "a shot follows one script")
            return Script(simulator.measurements, simulator.resume_with_measurement)
        case _:
            _unknown("simulator", simulator)
    return None


def set_noise(options: _core.RunOptions, error_model: Any, runtime: Any) -> None:
    if type(error_model) not in _NOISE:
        _unknown("error model", error_model)
    if type(runtime) not in (selene.SimpleRuntime, selene.SoftRZRuntime):
        _unknown("runtime", runtime)
    noise = {name: getattr(error_model, name) for name in _NOISE[type(error_model)]}
    if type(runtime) is selene.SoftRZRuntime:
        noise["p_rz"] = 0
    set_option(options, "noise", noise)


def seed_of(simulator: Any, error_model: Any, random_seed: int | None) -> int:
    """Each component has its own seed, else the run's, else none. hugrun's one seed depends on them all."""
    drawing = [simulator] if type(error_model) is selene.IdealErrorModel else [simulator, error_model]
    seeds = [random_seed if part.random_seed is None else part.random_seed for part in drawing]
    if None in seeds:
        return secrets.randbits(64)
    distinct = list(dict.fromkeys(_checks.whole("the seed", seed) for seed in seeds))
    if len(distinct) == 1:
        return distinct[0]
    return int.from_bytes(hashlib.blake2b(str(distinct).encode(), digest_size=8).digest())
