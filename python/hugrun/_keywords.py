"""The types of the package's keywords.

scripts/generate_options.py writes this file from the table in runtime/program/options.cpp.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

from hugrun._decoders import Config, SinterDecoder
from hugrun._device import Device
from hugrun._expectations import Observables
from hugrun._noise_model import NoiseModel
from hugrun._plugin import Definition, Plugin
from hugrun._source import StrPath

Simulator: TypeAlias = Literal["auto", "coinflip", "stabilizer", "near-clifford", "statevector", "mps"]
Precision: TypeAlias = Literal["double", "single"]
Platform: TypeAlias = Literal["helios", "sol"]


class LoadKeywords(TypedDict, total=False):
    entry: str | None
    """The function to run, if not the program's entry point."""
    modules: Mapping[str, object] | None
    """The file or the Python class (FILE.py:CLASS in a flag) for a GPU or WebAssembly module that the program
    names. In Python it may also be an object, which serves all shots in order."""
    module_paths: Iterable[StrPath] | None
    """Folders of GPU modules, beside the program's own."""
    configs: Mapping[str, Config] | None
    """The configuration file for a module, in place of the program's own. In Python, that of cudaq-qec may
    also be DecoderConfigs."""
    decoders: Mapping[str, SinterDecoder] | None
    """Sinter decoders, each by the type that a configuration gives it."""
    wasm_limits: Mapping[str, float] | None
    """For WebAssembly: the seconds of one call (10) and the bytes of one memory (256 MiB)."""
    resident: bool
    """Keeps GPU kernels running between calls, for the least latency."""
    device: Device
    """Where GPU modules, decoders and state vectors run, and on which card."""
    extensions: Iterable[Definition] | None
    """Extension definitions that the program does not carry: JSON files or, in Python,
    hugr.ext.Extensions."""
    plugins: Iterable[Plugin | StrPath] | None
    """Shared libraries or Python plugins that implement extensions."""


class ExperimentKeywords(TypedDict, total=False):
    args: Mapping[str, Any] | None
    """The program's arguments, by name. In Python, a NumPy array with one more axis gives each shot its
    own."""
    noise: Mapping[str, float] | None
    """The probabilities of depolarizing noise and leakage, such as p_2q and p_meas."""
    noise_model: NoiseModel | None
    """A model of the hardware's errors and times, in place of those probabilities: the preset helios, or the
    JSON of HeliosErrorParams or its file. In Python it may also be a dict or that object."""
    platform: Platform
    """Whose native gates the noise acts on."""


class RunKeywords(ExperimentKeywords, total=False):
    shots: int
    """How many times to run the program."""
    seed: int | None
    """Makes the results reproducible. By default one is drawn."""
    shot_offset: int
    """The first shot's index."""
    simulator: Simulator
    """What holds the qubits."""
    precision: Precision
    """The precision of a state vector's amplitudes."""
    max_bond: int | None
    """Truncates a matrix product state to this bond dimension. The run then reports its fidelity."""
    truncation_fidelity: float
    """The share of a matrix product state's weight that each truncation must keep."""
    tags: Iterable[str] | None
    """Keeps only the outputs with these tags."""
    expect: Mapping[str, Observables] | None
    """In place of each state output with the tag, outputs the expectation value of a sum of Paulis, such as
    0.5*Z0*Z1 - 2*X3."""
    logged_shots: Iterable[int] | None
    """Reports these shots' calls of decoders, and what the decoders found."""
    threads: int | None
    """How many threads run shots. By default there is one for each processor."""
    group_size: int | None
    """How many shots run together. By default the run finds the fastest number."""
    client: Any
    """A Dask client, whose workers then run the shots."""
    timeout: float | None
    """Stops the run after this many seconds."""
    progress: bool | None
    """Whether a long run reports on standard error. By default it does in terminals and notebooks."""


class Keywords(LoadKeywords, RunKeywords, total=False):
    pass
