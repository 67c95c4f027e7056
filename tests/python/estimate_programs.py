"""One Guppy program in many forms, whose failure rates are known exactly."""

import math

from guppy_programs import COIN

SOURCE = f"""
from guppylang import guppy
from guppylang.std.builtins import exit, output, panic
from guppylang.std.quantum import *
from hugrun.noise import pauli_channel

{COIN}

@guppy
def flips(n: int, p: float) -> int:
    count = 0
    for _ in range(n):
        q = qubit()
        pauli_channel(q, p, 0.0, 0.0)
        count += int(measure(q).read())
    return count

@guppy
def main(form: int, p: float) -> None:
    failed, rejected = False, False
    if form == 0:
        failed = (flips(7, p) >= 3) & coin()
    elif form == 1:  # Faults cause retries, unless there are so many that they go unnoticed.
        count = flips(7, p)
        while 0 < count < 3:
            count = flips(7, p)
        failed = count >= 3 and coin()
    elif form == 2:  # Outcomes cause retries, and the faults of all attempts add up.
        count = flips(3, p)
        while coin():
            count += flips(3, p)
        failed = count >= 3
    elif form == 3:  # A fault leads to a path ten times as long, and only faults there do harm.
        if flips(2, p) > 0:
            count = flips(20, p)
            if count == 1:
                exit("rejected", 1)
            failed = count >= 2
    elif form == 4:  # A fault makes the later ones likelier. Half the shots are rejected.
        count = flips(2, p)
        count += flips(5, 3.0 * p if count > 0 else p)
        failed, rejected = count >= 3, coin()
    elif form == 5:
        failed = flips(27, p) >= 14
    elif form == 6:  # Channels that strike half the time are enough for a failure.
        failed = flips(3, p) >= 2 or flips(11, 0.5) == 11
    elif form == 7:
        flips(3, p)
        failed = coin() & coin()
    elif form == 8:
        flips(3, p)
    elif form == 9:
        if flips(3, p) == 2:
            panic("too many")
    elif form == 10:
        if flips(3, p) == 2:
            return
    elif form == 11:
        if flips(3, p) == 2:
            while flips(1, p) >= 0:
                pass
    elif form == 12:  # A majority corrects the common flips, but no phase flip.
        failed = flips(11, p) >= 6
        for _ in range(3):
            q = qubit()
            h(q)
            pauli_channel(q, p, 0.0, p**6 * 100.0)
            h(q)
            failed ^= measure(q).read()
    elif form == 13:  # A channel that is a coin also has a rare term, which is always harmful.
        q = qubit()
        pauli_channel(q, p / 1000.0, 0.0, 0.5)
        failed = measure(q).read() | (flips(5, p) >= 3)
    elif form == 14:  # One shot in 1024 takes a branch that has a rare, harmful fault.
        failed = flips(5, p) >= 3
        heads = 0
        for _ in range(10):
            heads += int(coin())
        if heads == 0:
            failed |= flips(1, p / 1000.0) > 0
    elif form == 15:  # A fault leads to a loop that has no noise in it.
        q = qubit()
        pauli_channel(q, p, 0.0, 0.0)
        if measure(q).read():
            count = 1
            while count != 0:
                count |= 2
    elif form == 16:
        failed = (flips(5, p) >= 3) | (flips(1, p / 1e7) > 0)
    output("failed", failed)
    output("rejected", rejected)
"""

FORMS = [
    "majority",
    "retry after faults",
    "retry after outcomes",
    "long branch",
    "changing noise",
    "many faults",
    "coins",
    "fails without noise",
    "never fails",
    "panics",
    "no output",
    "hangs",
    "biased noise",
    "coin with a rare term",
    "rare branch",
    "hangs without noise",
    "one harmful fault",
]


def exactly(k, n, p):
    return math.comb(n, k) * p**k * (1 - p) ** (n - k)


def at_least(k, n, p):
    return sum(exactly(i, n, p) for i in range(k, n + 1))


def exact_rate(form, p):
    """The probability of a failure, among the shots that are kept."""
    match form:
        case "majority":
            return at_least(3, 7, p) / 2
        case "retry after faults":
            return at_least(3, 7, p) / (at_least(3, 7, p) + exactly(0, 7, p)) / 2
        case "retry after outcomes":
            return sum(at_least(3, 3 * n, p) / 2**n for n in range(1, 80))
        case "long branch":
            return at_least(1, 2, p) * at_least(2, 20, p) / (1 - at_least(1, 2, p) * exactly(1, 20, p))
        case "changing noise":
            return sum(exactly(k, 2, p) * at_least(3 - k, 5, 3 * p if k else p) for k in range(3))
        case "many faults":
            return at_least(14, 27, p)
        case "coins":
            return 1 - (1 - at_least(2, 3, p)) * (1 - 2**-11)
        case "biased noise":
            return at_least(6, 11, p) + 300 * p**6
        case "coin with a rare term":
            return at_least(3, 5, p) + p / 1000
        case "rare branch":
            return at_least(3, 5, p) + p / 1000 / 1024
        case "one harmful fault":
            return at_least(3, 5, p) + p / 1e7
    raise ValueError(form)


def arguments(form, p):
    return {"form": FORMS.index(form), "p": p}
