"""The source of contexts.hugr; run it to compile that again."""

from pathlib import Path

from guppylang import guppy
from guppylang.std.builtins import nat, output
from guppylang.std.platform import exit
from guppylang.std.quantum import h, measure, qubit
from guppylang_internals.decorator import gpu, gpu_module


@gpu_module("tally.so", None)
class Tally:
    @gpu
    def add(self, amount: int) -> None: ...

    @gpu(2)
    def total(self) -> int: ...

    @gpu
    def scaled(self, factor: float, offset: nat) -> float: ...


@guppy
def coin() -> bool:
    q = qubit()
    h(q)
    return measure(q).read()


@guppy.struct
class Counter:
    tally: Tally
    step: int


@guppy
def count(counter: Counter, times: int) -> None:
    for _ in range(times):
        counter.tally.add(counter.step)


@guppy
def contexts() -> None:
    """Calls by name and by id, two live contexts, one of them in a struct, and an exit."""
    counter = Counter(Tally(), -7)
    other = Tally()
    count(counter, 3)
    other.add(100 + counter.tally.total())
    output("total", other.total())
    output("scaled", counter.tally.scaled(0.5, nat(2)))
    if coin():
        exit("heads", 2)
    counter.tally.discard()
    other.discard()


if __name__ == "__main__":
    Path(__file__).with_suffix(".hugr").write_bytes(contexts.compile().to_bytes())
