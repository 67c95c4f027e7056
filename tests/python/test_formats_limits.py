"""Small files that ask for a great deal are refused within a cap on memory and on processor time."""

import resource
import struct

import pytest

pytestmark = pytest.mark.unsanitized

MIB = 1 << 20


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (512 * MIB, 512 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def zstd_frame(*parts):
    """A frame that does not state its size. A part is bytes, or a byte and how many MiB of it follow."""
    blocks = []
    for part in parts:
        if isinstance(part, bytes):
            blocks += [(len(part) << 3).to_bytes(3, "little") + part]
        else:
            blocks += [(MIB // 8 << 3 | 2).to_bytes(3, "little") + part[0]] * (8 * part[1])
    return b"\x28\xb5\x2f\xfd\x00\x58" + b"".join(blocks) + b"\x01\x00\x00"


def packed(*words):
    """Cap'n Proto's packing of pairs of 32-bit numbers."""
    result = b""
    for pair in words:
        word = struct.pack("<II", *pair)
        tag = sum(1 << i for i, byte in enumerate(word) if byte)
        result += bytes([tag]) + word.replace(b"\0", b"") + (b"\0" if tag in (0, 255) else b"")
    return result


def module(text):
    return b"HUGRiHJv(@(hugr 0) (mod) " + text.encode()


def calls_of(declaration, calls):
    main = f"(define-func public main (core.fn [] []) (dfg (signature (core.fn [] [])) {calls}))"
    return module(f"(declare-func public f {declaration}) {main}")


def generic_calls(count):
    """Each call makes a new signature with a tuple of a million types."""
    rows = "?row ... " * 1000
    calls = "".join(f"((core.call (f [(a.type {i}) {'prelude.usize ' * 999}])))" for i in range(count))
    return calls_of(f"(param ?row (core.list core.type)) (core.fn [] [(core.adt [[{rows}]])])", calls)


def wide_calls(count):
    """Each call has ten thousand ports."""
    return calls_of(f"(core.fn [] [{'prelude.usize ' * 10_000}])", "((core.call f))" * count)


def hollow_nodes(count):
    """A module whose table claims `count` nodes of no size."""
    package = [(0, 2 << 16), (1 | 1 << 2, 7 | 4 << 3), (5 << 2, 2), (1 << 2, 1 | 3 << 16)]
    tables = [(0, 0), (1 | 4 << 2, 7), (0, 0), (0, 0), (1, 1), (0, 0), (count << 2, 0)]
    return b"HUGRiHJv\x01@" + packed((0, 11), *package, *tables)


BOMBS = {
    "binary that expands to 4 GiB": (lambda: b"HUGRiHJv\x02A" + zstd_frame((b"\0", 4096)), "expands past"),
    "text that expands to 4 GiB": (
        lambda: b"HUGRiHJv(A" + zstd_frame(b"(hugr 0)", (b" ", 4096)),
        "expands past",
    ),
    "a message that unpacks to 2 GiB": (
        lambda: b"HUGRiHJv\x01@" + packed((0, 1 << 28)) + b"\x00\xff" * MIB,
        "unpacks to 2147483648 bytes",
    ),
    "a segment that is not there": (lambda: b"HUGRiHJv\x01@" + packed((0, 1 << 26)), "truncated"),
    "nodes of no size": (lambda: hollow_nodes(1 << 28), "corrupt-payload"),
    "nested nodes": (lambda: module("(dfg " * 4_000_000), "limit of 10000 levels"),
    "nested terms": (lambda: b"HUGRiHJv(A" + zstd_frame(b"(hugr 0) (mod) (meta ", (b"[", 32)), "nested more"),
    "nested JSON": (lambda: b"HUGRiHJv?A" + zstd_frame((b"[", 32)), "nested more"),
    "a long list": (lambda: module("(meta [" + "0 " * 2 * MIB), "more than 1048576 items"),
    "many modules": (lambda: module("(mod)" * MIB), "limit of 65536 modules"),
    "calls of a wide function": (lambda: wide_calls(100_000), "shared terms expand"),
    "calls of a wide generic function": (lambda: generic_calls(200), "shared terms expand"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused(hugrun, name):
    make, message = BOMBS[name]
    assert (
        message in hugrun("validate", "-", input=make(), text=False, status=1, preexec_fn=cap).stderr.decode()
    )


def test_an_endless_input_is_refused(hugrun):
    done = hugrun("validate", "/dev/zero", "--max-bytes", 64 * MIB, status=1, preexec_fn=cap)
    assert "larger than the limit" in done.stderr


def test_dense_json_is_refused(hugrun):
    file = b"HUGRiHJv?@[" + b"0," * 8 * MIB + b"0]"
    done = hugrun("validate", "-", "--max-bytes", 32 * MIB, input=file, text=False, status=1, preexec_fn=cap)
    assert b"JSON values" in done.stderr


@pytest.mark.parametrize(("flag", "needed"), [("--max-nodes", 7), ("--max-ports", 7), ("--max-nesting", 3)])
def test_a_flag_moves_its_limit(hugrun, flag, needed):
    empty = "(signature (core.fn [] []))"
    file = module(f"(define-func public main (core.fn [] []) (dfg {empty} (dfg {empty} (dfg {empty}))))")
    hugrun("validate", "-", flag, needed, input=file, text=False)
    assert (
        b"limit-exceeded"
        in hugrun("validate", "-", flag, needed - 1, input=file, text=False, status=1).stderr
    )
