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
    """The name of the function to run. By default that is the program's entry point."""
    modules: Mapping[str, object] | None
    """Supplies the GPU or WebAssembly module that the program calls by this name: a file, or a Python class
    as FILE.py:CLASS. In Python, give the class itself, or one object that then serves all shots in order."""
    module_paths: Iterable[StrPath] | None
    """Folders in which to look for modules, after the program's own folder."""
    configs: Mapping[str, Config] | None
    """The configuration file for the module with this name, in place of the one that the program names. In
    Python, cudaq-qec also takes DecoderConfig objects."""
    decoders: Mapping[str, SinterDecoder] | None
    """Adds sinter decoders. A decoder configuration selects one by giving its name as the type."""
    wasm_limits: Mapping[str, float] | None
    """Limits for WebAssembly modules: seconds for each call (10 by default), and bytes of memory (256 MiB by
    default)."""
    resident: bool
    """Keeps GPU kernels running between calls, which saves the time of launching them."""
    device: Device
    """Where GPU modules, decoders and state vectors run. With cuda:N, they run on the card with that
    index."""
    extensions: Iterable[Definition] | None
    """JSON files with the definitions of extensions that the program uses but does not carry. In Python they
    may also be hugr.ext.Extension objects."""
    plugins: Iterable[Plugin | StrPath] | None
    """Shared libraries or Python plugins that implement your own ops and types."""


class ExperimentKeywords(TypedDict, total=False):
    args: Mapping[str, Any] | None
    """The values of the program's arguments, by name. In Python, a NumPy array with one extra axis gives each
    shot its own value."""
    noise: Mapping[str, float] | None
    """Adds depolarizing noise and leakage with these probabilities, such as p_2q for two-qubit gates and
    p_meas for measurements."""
    noise_model: NoiseModel | None
    """A model of the hardware's errors and timing, in place of simple probabilities. Give helios for the
    preset, or a HeliosErrorParams as JSON text or a JSON file. In Python it may also be a dict or the object
    itself."""
    platform: Platform
    """The machine whose native gates the noise acts on."""


class RunKeywords(ExperimentKeywords, total=False):
    shots: int
    """How many times to run the program."""
    seed: int | None
    """The seed of all random choices. The same seed gives the same results. By default a new one is drawn."""
    shot_offset: int
    """The index of the first shot. Use it to split a run into parts, or to run one shot again."""
    simulator: Simulator
    """How the quantum state is simulated. With auto, hugrun chooses a simulator that suits the program."""
    precision: Precision
    """The floating-point precision of a state vector. Single precision takes half the memory."""
    max_bond: int | None
    """Truncates a matrix product state to this bond dimension. The run is then approximate, and reports its
    fidelity."""
    truncation_fidelity: float
    """Truncates a matrix product state, keeping at least this fraction of its weight each time."""
    tags: Iterable[str] | None
    """Keeps only the outputs with these tags."""
    expect: Mapping[str, Observables] | None
    """Replaces each state output that has this tag by the expectation value of a sum of Paulis, such as
    0.5*Z0*Z1 - 2*X3."""
    logged_shots: Iterable[int] | None
    """Logs the decoder calls of the shots with these indices, and what each decoder found."""
    threads: int | None
    """How many threads run shots, which never changes a result. By default there is one for each
    processor."""
    group_size: int | None
    """How many shots are simulated together as one group. By default hugrun finds the fastest number."""
    client: Any
    """A Dask client. Its workers then run the shots."""
    timeout: float | None
    """Stops the run after this many seconds, and keeps what has finished."""
    progress: bool | None
    """Whether a long run reports its progress on standard error. By default it does in terminals and
    notebooks."""


class Keywords(LoadKeywords, RunKeywords, total=False):
    pass
