"""The twin of urn.cpp, with a Guppy program that uses either. Running this file writes lottery.hugr."""

from pathlib import Path

from guppylang import guppy
from guppylang.std.builtins import array, nat, output, owned
from guppylang.std.lang import Copy, Drop

import hugrun

plugin = hugrun.Plugin(Path(__file__).with_name("urn.json"))
Urn = plugin.type("Urn")  # Each is a list.


@plugin.op
def fill[T: (Copy, Drop), n: nat](items: array[T, n] @ owned) -> Urn[T]:
    return items


@plugin.op
def draw[T: (Copy, Drop)](urn: Urn[T], *, context: hugrun.Context) -> T:
    if not urn:
        raise IndexError("the urn is empty")
    chosen = context.random() % len(urn)
    urn[chosen], urn[-1] = urn[-1], urn[chosen]
    return urn.pop()


@plugin.op
def close[T: (Copy, Drop)](urn: Urn[T] @ owned) -> int:
    return len(urn)


@guppy
def lottery() -> None:
    balls = fill(array(i + 1 for i in range(9)))
    prizes = fill(array((0.5, False), (20.0, True)))
    output("balls", array(draw(balls) for _ in range(3)))
    amount, is_jackpot = draw(prizes)
    output("amount", amount)
    output("jackpot", is_jackpot)
    output("left", close(balls) + close(prizes))


if __name__ == "__main__":
    Path("lottery.hugr").write_bytes(lottery.compile().to_bytes())
    for shot in hugrun.run(lottery, plugins=[plugin], shots=3, seed=1):
        print(shot)
