import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hugrun._decoders import Problem

version: str
most_bytes: int

class Device(enum.Enum):
    auto = 0
    cpu = 1
    cuda = 2

class ModuleOptions:
    files: dict[str, str]
    configs: dict[str, str]
    folders: list[str]
    device: Device
    resident: bool
    are_loaded: bool

class CompileOptions:
    entry: str
    modules: ModuleOptions

class Simulator(enum.Enum):
    auto = 0
    statevector = 1
    stabilizer = 2
    coinflip = 3

class Precision(enum.Enum):
    double = 0
    single = 1

class Platform(enum.Enum):
    helios = 0
    sol = 1

class Noise:
    p_1q: float
    p_rz: float | None
    p_2q: float
    p_meas: float
    p_init: float
    p_leak: float
    leak_measurement_bias: float

class Simulation:
    simulator: Simulator
    precision: Precision
    device: Device
    platform: Platform
    noise: Noise
    coin_bias: float
    angle_tolerance: float
    qubit_limit: int | None
    def set_replay(self, outcomes: Sequence[bool], then_measure: bool, /) -> None: ...

class Trace:
    def __init__(self, simulation: Simulation, /) -> None: ...
    def take(self, shot: int, /) -> list[tuple[str, list[int], list[float], int]]: ...

class RunOptions:
    shots: int
    seed: int | None
    shot_offset: int
    threads: int
    arguments: dict[str, str]
    group_size: int
    logged_shots: list[int]
    tags: list[str]
    simulation: Simulation

class Program:
    @property
    def notes(self) -> list[str]: ...

class Shots:
    def __len__(self) -> int: ...
    def entries(self, index: int, for_selene: bool, /) -> list[tuple[str, Any]]: ...
    def panic(self) -> tuple[int, str, str, list[tuple[str, str, int, int]]] | None: ...
    def sites(self) -> list[tuple[str, str | None, int | None]]: ...
    def values(self, site: int, /) -> tuple[int, bytearray]: ...
    def owners(self, site: int, /) -> bytearray: ...
    def distinct(self, tags: Sequence[str] | None, /) -> list[tuple[int, int]]: ...

class Summary:
    @property
    def simulator(self) -> Simulator | None: ...
    def divergence(self) -> str: ...

class Job:
    def __init__(self, program: Program, options: RunOptions, tags: Sequence[str] | None, /) -> None: ...
    def stop(self) -> None: ...
    def wait(self, seconds: float, /) -> bool: ...
    @property
    def delivered(self) -> int: ...
    def take_shots(self) -> Shots: ...
    def summary(self) -> Summary: ...
    def raise_failure(self) -> None: ...

class StraightLine:
    def op(self, name: str, inputs: Sequence[int], /) -> list[int]: ...
    def real(self, value: float, /) -> int: ...
    def boolean(self, value: bool, /) -> int: ...
    def output(self, tag: str, bits: Sequence[int], /) -> None: ...
    def enqueue(self, decoder: int, bits: Sequence[int], tag: int, /) -> None: ...
    def corrections(self, decoder: int, count: int, /) -> list[int]: ...
    def finish(self) -> bytes: ...

def set_guests(options: ModuleOptions, config: str | None, make: Callable[..., object], /) -> None: ...
def read_decoders(
    path: str, /
) -> tuple[list[tuple[str, Problem, list[list[int]], int, dict[str, Any]]], list[str]]: ...
def read_error_model(text: str, splits: bool, /) -> Problem: ...
def replace_file(path: str, contents: bytes, /) -> None: ...
def decoder_counts(summary: Summary, /) -> list[tuple[int, int, int, int, int, int]]: ...
def decoder_log(
    summary: Summary, /
) -> list[tuple[int, str, list[int], int | None, tuple[Any, ...], str]]: ...
def decoder_warnings(counts: Sequence[int], /) -> list[str]: ...
def built_in_definition(name: str, /) -> str: ...
def write_states(simulation: Simulation, stem: str, /) -> None: ...
def validate(envelope: bytes, definitions: Mapping[str, str], /) -> list[tuple[str, str]]: ...
def compile(envelope: bytes, definitions: Mapping[str, str], options: CompileOptions, /) -> Program: ...
