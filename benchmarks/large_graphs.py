"""Makes large envelopes with upstream's own writer, in Guppy's default format."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path

from hugr import cli, model
from hugr._hugr import zstd
from inputs import kept


def compiled_sample() -> bytes:
    """A Guppy function with loops, branches, arrays, constants and results."""
    from guppylang import guppy
    from guppylang.std.angles import pi
    from guppylang.std.builtins import array, output
    from guppylang.std.quantum import cx, h, measure, qubit, rz, x

    def sample() -> None:
        bits = array(False, False, False)
        for i in range(3):
            a, b = qubit(), qubit()
            h(a)
            rz(a, pi)
            cx(a, b)
            if measure(a).read():
                x(b)
            bits[i] = measure(b).read()
        output("bits", bits)

    return guppy(sample).compile().to_bytes()


def functions(nodes: int, sample: bytes) -> list[model.Node]:
    """Private copies of the sample's function."""
    package = model.Package.from_bytes(cli.convert(sample, format="model")[10:])
    children = list(package.modules[0].root.children)
    for function in children:
        if isinstance(function.operation, model.DefineFunc):
            symbol = function.operation.symbol
            break
    modules = cli.describe(sample).modules
    assert modules[0] and modules[0].num_nodes
    for i in range(nodes // (modules[0].num_nodes - 1)):
        renamed = model.DefineFunc(dataclasses.replace(symbol, name=f"copy{i}"))
        children.append(model.Node(renamed, regions=function.regions))
    return children


def circuit(nodes: int, sample: bytes) -> list[model.Node]:
    """One function of H and CX gates on 100 qubits."""

    def on_qubits(count: int) -> model.Term:
        row = model.List([model.Apply("prelude.qubit")] * count)
        return model.Apply("core.fn", [row, row])

    gates = [
        (model.CustomOp(model.Apply(f"tket.quantum.{name}")), on_qubits(n), n)
        for name, n in (("H", 1), ("CX", 2))
    ]
    sources = [f"q{q}" for q in range(100)]
    wires = list(sources)
    children = []
    for i in range(nodes):
        op, signature, arity = gates[i % 2]
        qubits = [(i // 2 + 37 * k) % len(wires) for k in range(arity)]
        children.append(
            model.Node(op, [wires[q] for q in qubits], [f"w{i}_{q}" for q in qubits], signature=signature)
        )
        for q in qubits:
            wires[q] = f"w{i}_{q}"
    signature = on_qubits(len(wires))
    body = model.Region(sources=sources, targets=wires, children=children, signature=signature)
    return [model.Node(model.DefineFunc(model.Symbol("main", "Public", signature=signature)), regions=[body])]


def envelope(shape: Callable[[int, bytes], list[model.Node]], nodes: int) -> Path:
    def make() -> bytes:
        sample = kept("sample", Path(__file__), compiled_sample).read_bytes()
        definitions = json.loads(cli.convert(sample, format="json")[10:])["extensions"]
        root = model.Region(model.RegionKind.MODULE, children=shape(nodes, sample))
        payload = bytes(model.Package([model.Module(root)])) + json.dumps(definitions).encode()
        return b"HUGRiHJv\x02A" + bytes(zstd.compress(payload, 3))

    return Path(kept(f"{shape.__name__}_{nodes}", Path(__file__), make))
