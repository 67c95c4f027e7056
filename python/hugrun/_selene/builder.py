"""`hugrun.Builder`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from guppylang.emulator import EmulatorBuilder, EmulatorInstance

from hugrun import _guppy, _options
from hugrun._noise_model import NoiseModel
from hugrun._selene.build import build
from hugrun._selene.components import ExactSimulator
from hugrun._selene.fields import LoadFields
from hugrun._source import Package


@dataclass(frozen=True, kw_only=True)
class Builder(LoadFields, EmulatorBuilder):
    """Makes Guppy's emulator run on hugrun, as in `main.emulator(n_qubits=5, builder=hugrun.Builder())`.

    It takes the keywords of `load`, and those of Guppy's `EmulatorBuilder`.
    """

    __module__ = "hugrun"

    noise_model: NoiseModel | None = None
    """A model of the hardware, as for `Program.run`. It takes the place of the emulator's error model."""
    simulator: ExactSimulator = "auto"
    """Takes the place of Quest, the emulator's default simulator: auto, near-clifford, statevector or mps."""

    def build(
        self, package: Package | bytes, n_qubits: int, arg_specs: Sequence[Any] = ()
    ) -> EmulatorInstance:
        """Compiles a package and returns its emulator. Guppy's `emulator` method calls this."""
        instance = build(
            package,
            self.name,
            build_dir=self.build_dir,
            verbose=self.verbose,
            platform=self.platform,
            noise_model=self.noise_model,
            simulator=self.simulator,
            **_options.only(vars(self), _options.OF_LOAD),
            **_guppy.build_options(self),
            **(self.custom_args or {}),
        )
        return _guppy.emulator_instance(instance, n_qubits, arg_specs)
