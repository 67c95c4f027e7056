import enum
from collections.abc import Mapping, Sequence
from typing import Any

version: str
most_bytes: int

class Device(enum.Enum):
    auto = 0
    cpu = 1
    cuda = 2

class ModuleOptions:
    files: dict[str, str]
    folders: list[str]
    device: Device

class CompileOptions:
    entry: str
    modules: ModuleOptions

class RunOptions:
    shots: int
    seed: int | None
    shot_offset: int
    threads: int
    arguments: dict[str, str]

class Program:
    @property
    def notes(self) -> list[str]: ...

class Shots:
    def __len__(self) -> int: ...
    def entries(self, index: int, for_selene: bool, /) -> list[tuple[str, Any]]: ...
    def panic(self) -> tuple[int, str, str, list[tuple[str, str, int, int]]] | None: ...
    def tags(self) -> list[str]: ...
    def column(self, tag: str, /) -> tuple[str, int | None, bytearray, bytearray]: ...
    def distinct(self) -> list[tuple[int, int]]: ...

class Job:
    def __init__(self, program: Program, options: RunOptions, tags: Sequence[str] | None, /) -> None: ...
    def stop(self) -> None: ...
    def wait(self, seconds: float, /) -> bool: ...
    @property
    def delivered(self) -> int: ...
    def take_shots(self) -> Shots: ...
    def raise_failure(self) -> None: ...

def validate(envelope: bytes, definitions: Mapping[str, str], /) -> list[tuple[str, str]]: ...
def compile(envelope: bytes, definitions: Mapping[str, str], options: CompileOptions, /) -> Program: ...
