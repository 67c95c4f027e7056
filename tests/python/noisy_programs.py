"""Seeded Guppy programs with measurement feedback and loops, whose outcomes are random."""

import random

PRELUDE = """
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, output
from guppylang.std.qsystem import measure_and_reset, measure_leaked, zz_phase
from guppylang.std.quantum import *

@guppy
def main() -> None:
"""
START = """
    qs = array(qubit() for _ in range(4))
    a, b, n = False, False, 0
"""
ENDING = """
    output("a", a)
    output("b", b)
    output("odd", n % 2 == 1)
    for q in qs:
        output("q", measure(q).read())
"""
# Each is the identity.
ROUND_TRIPS = [
    "",
    "x(a); x(a)",
    "h(a); z(b); h(a)",
    "s(a); v(b); sdg(a); vdg(b)",
    "cx(a, b); cx(a, b)",
    "cy(a, b); cy(a, b)",
    "cz(a, b); cz(a, b)",
    "crz(a, b, angle(0.3)); crz(a, b, angle(-0.3))",
    "zz_phase(a, b, angle(0.3)); zz_phase(a, b, angle(-0.3))",
    "toffoli(a, b, c); toffoli(a, b, c)",
    "project_z(a).read(); measure_and_reset(b).read(); reset(c)",
]


def calibration(sees_leakage):
    """Each kind of gate in each basis, where any outcome but the usual one shows a fault."""
    turn = "h(a); h(b); h(c)"
    lines = []
    for gates in ROUND_TRIPS:
        for basis in "", turn:
            lines += ["a, b, c = qubit(), qubit(), qubit()", basis, gates, basis]
            lines += [f'output("q", measure({q}).read())' for q in "bc"]
            lines += [
                "last = measure_leaked(a)",
                'output("leaked", last.is_leaked())',
                "last.discard()",
            ] * sees_leakage
            lines += ['output("q", measure(a).read())'] * (not sees_leakage)
    return PRELUDE + "".join(f"    {line}\n" for line in lines)


def program(seed, is_clifford):
    rng = random.Random(seed)

    def qubits(count):
        offsets = rng.sample(range(4), count)
        by_value = rng.random() < 0.25
        return ", ".join(f"qs[(n + {i}) % 4]" if by_value else f"qs[{i}]" for i in offsets)

    def gate():
        # Most leave the outcomes certain, so that what noise does to them shows.
        choices = [
            f"{rng.choice(['x', 'y', 'z', 's', 'sdg', 'reset'])}({qubits(1)})",
            f"{rng.choice(['cx', 'cy', 'cz'])}({qubits(2)})",
            f"zz_phase({qubits(2)}, angle(0.5))",
            f"{rng.choice(['h', 'v', 'x', 'x'])}({qubits(1)})",
        ]
        others = [f"toffoli({qubits(3)})", f"ry({qubits(1)}, angle(0.2))", f"crz({qubits(2)}, angle(0.3))"]
        return rng.choice(choices if is_clifford else choices + others)

    def block(depth, length):
        lines = []
        for _ in range(length):
            flag = rng.choice("ab")
            read = f"{rng.choice(['measure_and_reset', 'project_z'])}({qubits(1)}).read()"
            match rng.randrange(9 if depth < 2 else 6):
                case 4 | 5:
                    lines += [f"{flag} = {read}", f"n += int({flag})"]
                case 6 | 7:
                    condition = rng.choice(["a", "not b", "a or b", "a and not b", "n % 3 == 1"])
                    lines += [f"if {condition}:", *block(depth + 1, 2), "else:", *block(depth + 1, 1)]
                case 8:
                    lines += ["for _ in range(3):", *block(depth + 1, 2), f"    if {read}:", "        break"]
                case _:
                    lines.append(gate())
        return ["    " + line for line in lines]

    return PRELUDE + START + "\n".join(block(0, 14)) + ENDING
