"""Error correction in another style than surface.py and flag.py, and a program whose shots all diverge."""

from guppylang import guppy
from guppylang.std.builtins import array, comptime, output, owned
from guppylang.std.qsystem import measure_and_reset
from guppylang.std.quantum import cx, cy, cz, discard, h, measure, qubit, s, x, y, z

ROUNDS = 20

# The five-qubit code. Check k is X Z Z X from qubit k on.
X_PARTS = [1 << k | 1 << (k + 3) % 5 for k in range(4)]
Z_PARTS = [1 << (k + 1) % 5 | 1 << (k + 2) % 5 for k in range(4)]


def syndrome_of(q: int, pauli: int) -> int:
    """Bit 0 of `pauli` is its X part, and bit 1 its Z part."""
    return sum(((Z_PARTS[k] >> q & pauli) ^ (X_PARTS[k] >> q & pauli >> 1)) % 2 << k for k in range(4))


ERRORS = {syndrome_of(q, pauli): 4 * q + pauli for q in range(5) for pauli in (1, 2, 3)}
TABLE = [ERRORS.get(syndrome, 0) for syndrome in range(16)]


@guppy.struct
class Block:
    data: array[qubit, 5]
    helper: qubit

    @guppy
    def check(self: "Block", k: int) -> bool:
        h(self.helper)
        cx(self.helper, self.data[k])
        cz(self.helper, self.data[(k + 1) % 5])
        cz(self.helper, self.data[(k + 2) % 5])
        cx(self.helper, self.data[(k + 3) % 5])
        h(self.helper)
        return measure_and_reset(self.helper).read()

    @guppy
    def syndrome(self: "Block") -> int:
        packed = 0
        k = 4
        while k > 0:
            k -= 1
            packed = 2 * packed + int(self.check(k))
        return packed

    @guppy
    def correct(self: "Block", syndrome: int) -> None:
        error = comptime(TABLE)[syndrome]
        if error % 4 == 1:
            x(self.data[error // 4])
        elif error % 4 == 2:
            z(self.data[error // 4])
        elif error % 4 == 3:
            y(self.data[error // 4])

    @guppy
    def agreed_syndrome(self: "Block") -> int:
        """Shor's rule: measure until two syndromes in a row are equal. Gives up with -1."""
        last = self.syndrome()
        if last == 0:
            return 0
        for _ in range(3):
            now = self.syndrome()
            if now == last:
                return now
            last = now
        return -1


@guppy
def encode() -> Block:
    block = Block(array(qubit() for _ in range(5)), qubit())
    first = block.syndrome()
    # Z errors leave the logical value alone, and some product of them has each syndrome.
    fixes = comptime(
        [
            next(
                m for m in range(16) if all((m & X_PARTS[k]).bit_count() % 2 == t >> k & 1 for k in range(4))
            )
            for t in range(16)
        ]
    )
    for q in range(4):
        if fixes[first] >> q & 1 == 1:
            z(block.data[q])
    return block


@guppy
def read_out(block: Block @ owned) -> bool:
    discard(block.helper)
    parity = False
    for q in block.data:
        if measure(q).read():
            parity = not parity
    return parity


@guppy
def lookup_memory() -> None:
    """Each round packs its syndrome into an integer, and corrects from a table."""
    block = encode()
    for _ in range(ROUNDS):
        syndrome = block.syndrome()
        block.correct(syndrome)
    output("failed", read_out(block))


@guppy
def repeated_memory() -> None:
    """Each round repeats its syndrome as needed, and a round that finds no agreement ends the experiment."""
    block = encode()
    rounds = 0
    while rounds < ROUNDS:
        syndrome = block.agreed_syndrome()
        if syndrome < 0:
            output("gave up", rounds)
            break
        block.correct(syndrome)
        rounds += 1
    output("failed", read_out(block))


@guppy
def scramble() -> None:
    """Coins choose the gates, so no two shots stay in the same state."""
    qs = array(qubit() for _ in range(6))
    for step in range(120):
        coin = qubit()
        h(coin)
        if measure(coin).read():
            h(qs[step % 6])
            cx(qs[step % 6], qs[(step + 1) % 6])
        else:
            s(qs[step % 6])
            cy(qs[(step + 2) % 6], qs[step % 6])
    parity = False
    for q in qs:
        parity ^= measure(q).read()
    output("parity", parity)
