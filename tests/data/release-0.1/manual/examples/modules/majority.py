"""Five rounds of four random checks, and a majority vote on each check by a module of three kernels."""

from guppylang import guppy
from guppylang.std.builtins import array, output
from guppylang.std.quantum import h, measure, qubit
from guppylang_internals.decorator import gpu_module

import hugrun.gpu


@gpu_module("majority.json", None)
class Voter:
    @hugrun.gpu.function
    def majority(self, rounds: array[array[bool, 4], 5]) -> tuple[array[bool, 4], int]: ...


@guppy
def coin() -> bool:
    q = qubit()
    h(q)
    return measure(q).read()


@guppy
def main() -> None:
    rounds = array(array(coin() for _ in range(4)) for _ in range(5))
    voter = Voter()
    fired, events = voter.majority(rounds)
    voter.discard()
    for i in range(5):
        output("round", rounds[i])
    output("fired", fired)
    output("events", events)


if __name__ == "__main__":
    print(hugrun.run(main, seed=1)[0])
