"""Seeded random Guppy programs. Their measurements are random, but what they output is not."""

import random

COIN = """\
@guppy
def coin() -> bool:
    q = qubit()
    h(q)
    return measure(q).read()
"""

HEADER = """\
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, output
from guppylang.std.platform import exit
from guppylang.std.quantum import (
    collect_measurements, cx, cy, cz, h, measure, measure_array, project_z, qubit, reset, rx, ry, rz, s, sdg,
    t, tdg, toffoli, v, vdg, x, y, z,
)


@guppy.struct(frozen=True)
class Pair:
    n: int
    flag: bool


@guppy
def teleport(q: qubit) -> None:
    a, b = qubit(), qubit()
    h(a)
    cx(a, b)
    cx(q, a)
    h(q)
    if measure(a).read():
        x(b)
    if project_z(q).read():
        z(b)
    reset(q)
    cx(b, q)
    cx(q, b)
    measure(b).read()
"""

COMPARISONS = ["<", "<=", "==", "!=", ">"]
LOGIC = ["and", "or", "^", "=="]
INVERSES = {"h": "h", "s": "sdg", "t": "tdg", "v": "vdg", "y": "y"}


class Generator:
    """Every function has the integers i, j and k, the bool b, the float f, the array xs and the struct p."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.functions = 0
        self.loops = 0
        self.has_qubits = False

    def pick(self, *makers):
        return self.rng.choice(makers)()

    def integer(self, depth=2):
        rng = self.rng
        if depth == 0:
            return rng.choice(
                ["i", "j", "k", "p.n", "int(b)", f"({rng.randint(-9, 9)})", f"({rng.getrandbits(62)})"]
            )
        a, b = self.integer(depth - 1), self.integer(depth - 1)
        return self.pick(
            lambda: f"({a} {rng.choice('+-*&|^')} {b})",
            lambda: f"({a} {rng.choice('+-*')} {b})",
            lambda: f"({a} {rng.choice(['//', '%'])} {rng.choice([f'({b} % 7 + 1)', '2', '8', '3'])})",
            lambda: f"({a} {rng.choice(['<<', '>>'])} ({b} % 64))",
            lambda: f"xs[{a} % 4]",
            lambda: f"({a} if {self.boolean(depth - 1)} else {b})",
            lambda: f"(-{a})",
            lambda: a,
        )

    def boolean(self, depth=2):
        if depth == 0:
            return self.rng.choice(["b", "p.flag", "(i % 2 == 0)", "(f < 1.5)"])
        return self.pick(
            lambda: f"({self.integer(depth - 1)} {self.rng.choice(COMPARISONS)} {self.integer(0)})",
            lambda: f"({self.boolean(depth - 1)} {self.rng.choice(LOGIC)} {self.boolean(depth - 1)})",
            lambda: f"(not {self.boolean(depth - 1)})",
        )

    def quantum(self):
        """Takes basis states to basis states, by way of superpositions."""
        rng = self.rng
        a, b, c = (f"qs[{q}]" for q in rng.sample(range(3), 3))
        gate, turn = rng.choice(list(INVERSES)), rng.choice(["rx", "ry", "rz"])
        return self.pick(
            lambda: [f"x(qs[{self.integer(1)} % 3])"],
            lambda: [f"toffoli({a}, {b}, {c})", f"cy({c}, {a})"],
            lambda: [f"h({a})", f"cz({a}, {b})", f"h({a})"],
            lambda: [f"h({a})", f"{gate}({a})", f"teleport({a})", f"{INVERSES[gate]}({a})", f"h({a})"],
            lambda: [f"{turn}({a}, angle(0.3))", f"teleport({a})", f"{turn}({a}, angle(0.7))"],
            lambda: [f"h({a})", f"if project_z({a}).read() != {self.boolean(1)}:", f"    x({a})"],
            lambda: [f"b = project_z({a}).read()"],
        )

    def loop(self, depth):
        self.loops += 1
        n, step = f"n{self.loops}", self.rng.choice([-2, -1, 2, "(k % 3 + 1)"])
        head = self.pick(
            lambda: [f"for {n} in range({self.rng.randint(0, 4)}):"],
            lambda: [f"for {n} in range({self.integer(0)} % 5, {self.rng.randint(-2, 6)}, {step}):"],
            lambda: [f"for {n} in xs.copy():"],
            lambda: [f"{n} = 0", f"while {n} < 3 and {self.boolean(1)}:", f"    {n} += 1"],
        )
        leave = [f"    if {self.boolean(1)}:", "        " + self.rng.choice(["break", "continue"])]
        return [*head, f"    k += {n}", *leave[: self.rng.choice([0, 2])], *self.block(depth - 1)]

    def statement(self, depth):
        rng, target = self.rng, self.rng.choice("ijk")
        makers = [
            lambda: [f"{target} = {self.integer()}"],
            lambda: [f"b = {self.boolean()}"],
            lambda: [f"f = f * {rng.uniform(-1, 1):.3f} + float({self.integer(1)} % 100) / 8.0"],
            lambda: [f"xs[{self.integer(0)} % 4] {rng.choice(['=', '+=', '^='])} {self.integer(1)}"],
            lambda: [f"p = Pair({self.integer(1)}, {self.boolean(1)})"],
            lambda: ["i, j, k = j, k, i"],
            lambda: [
                f"xs = array(e * {rng.randint(-3, 3)} + 1 for e in xs)" if self.has_qubits else "j, i = i, j"
            ],
            lambda: [
                f'output("{rng.choice("uv")}", {rng.choice([self.integer(1), self.boolean(1), "f", "xs"])})'
            ],
        ]
        if self.functions:
            makers.append(
                lambda: [f"{target}, p = g{rng.randrange(self.functions)}({self.integer(1)}, xs, p)"]
            )
        if self.has_qubits:
            makers += [self.quantum] * 3
        if depth > 0:
            makers += [
                lambda: [f"if {self.boolean()}:", *self.block(depth - 1)],
                lambda: [f"if {self.boolean(1)}:", *self.block(depth - 1), "else:", *self.block(depth - 1)],
                lambda: self.loop(depth),
                lambda: self.loop(depth),
            ]
        return self.pick(*makers)

    def block(self, depth, length=None):
        count = length or self.rng.randint(1, 3)
        return ["    " + line for _ in range(count) for line in self.statement(depth)]

    def program(self):
        lines = [HEADER]
        for number in range(2):
            lines += ["@guppy", f"def g{number}(i: int, xs: array[int, 4], p: Pair) -> tuple[int, Pair]:"]
            lines += ["    j, k, b, f = i + 1, 5, False, 0.5", *self.block(1)]
            lines += [
                f"    if {self.boolean(1)}:",
                "        return k, p",
                *self.block(0),
                "    return i ^ j, p",
                "",
            ]
            self.functions += 1
        self.has_qubits = True
        lines += [
            "@guppy",
            "def main() -> None:",
            "    qs = array(qubit() for _ in range(3))",
            "    x(qs[1])",
        ]
        # The compilers cannot see through a measurement, so they cannot fold the program away.
        lines += ["    i = int(project_z(qs[1]).read())", "    j, k, b, f = 3 * i, -7, i > 0, 1.25"]
        lines += ["    xs, p = array(i, 2, -3, 4), Pair(j, False)", *self.block(2, length=7)]
        lines += ['    output("qs", collect_measurements(measure_array(qs)))']
        lines += [f"    if {self.boolean(1)} and i % 4 == 1:", '        exit("early", 3)']
        lines += [
            f'    output("{name}", {name})' for name in ("i", "j", "k", "b", "f", "xs", "p.n", "p.flag")
        ]
        return "\n".join(lines) + "\n"
