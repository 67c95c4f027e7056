"""T2: loading and validating 100,000 and 1,000,000 nodes, against `hugr.cli.validate`.

Each run is a fresh process that times only the call, on an envelope that is already in memory. hugrun's
memory is its whole process's peak; the peer's is what the call adds to Python's. Upstream writes the inputs,
in Guppy's default format, and they are kept beside the build.
"""

import dataclasses
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from hugr import cli, model
from hugr._hugr import zstd

BIN = Path(os.environ.get("HUGRUN_BIN", Path(__file__).parents[1] / "build" / "bin"))
SIZES = (100_000, 1_000_000)
RUNS = 5
LONG_RUN_SECONDS = 60
TARGET = 10


@dataclasses.dataclass(frozen=True)
class Run:
    nodes: int
    seconds: float
    cpu_seconds: float
    peak_kib: float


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


def workload(shape: Callable[[int, bytes], list[model.Node]], nodes: int) -> Path:
    path = BIN.parent / "t2" / f"{shape.__name__}-{nodes}.hugr"
    if not path.exists():
        sample = compiled_sample()
        definitions = json.loads(cli.convert(sample, format="json")[10:])["extensions"]
        root = model.Region(model.RegionKind.MODULE, children=shape(nodes, sample))
        payload = bytes(model.Package([model.Module(root)])) + json.dumps(definitions).encode()
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"HUGRiHJv\x02A" + zstd.compress(payload, 3))
    return path


def status_kib(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def run_peer(path: Path) -> Run:
    envelope = path.read_bytes()
    before = status_kib("VmRSS")
    start, cpu_start = time.perf_counter(), time.process_time()
    cli.validate(envelope)
    return Run(0, time.perf_counter() - start, time.process_time() - cpu_start, status_kib("VmHWM") - before)


def measure(*command: str | Path) -> Run:
    return Run(**json.loads(subprocess.run(command, capture_output=True, check=True).stdout))


def median(runs: list[Run]) -> Run:
    return Run(
        runs[0].nodes, *map(statistics.median, list(zip(*map(dataclasses.astuple, runs), strict=True))[1:])
    )


def compare(path: Path) -> tuple[Run, Run]:
    """The peer's run and hugrun's. Either fails unless it finds the file valid."""
    peer: list[Run] = []
    ours: list[Run] = []
    for _ in range(RUNS):
        if not peer or peer[0].seconds < LONG_RUN_SECONDS:
            peer.append(measure(sys.executable, __file__, path))
        ours.append(measure(BIN / "bench_t2_load", path))
    return median(peer), median(ours)


def main() -> None:
    print(f"T2: load and validate; the target is {TARGET}x, in less memory, with linear growth")
    print("workload       nodes   peer s  hugrun s  ratio  by CPU  peer MiB  hugrun MiB")
    for shape in circuit, functions:
        results = [compare(workload(shape, nodes)) for nodes in SIZES]
        for peer, ours in results:
            ratio = peer.seconds / ours.seconds
            print(
                f"{shape.__name__:10} {ours.nodes:9,} {peer.seconds:8.3f} {ours.seconds:9.4f}",
                f"{ratio:6.1f} {peer.cpu_seconds / ours.cpu_seconds:7.1f}",
                f"{peer.peak_kib / 1024:9.0f} {ours.peak_kib / 1024:11.0f}",
                "met" if ratio >= TARGET and ours.peak_kib < peer.peak_kib else "MISSED",
            )
        (_, small), (_, large) = results
        print(
            f"{'':10} {large.nodes / small.nodes:.1f}x the nodes take",
            f"{large.seconds / small.seconds:.1f}x the time",
            f"and {large.peak_kib / small.peak_kib:.1f}x the memory",
        )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(dataclasses.asdict(run_peer(Path(sys.argv[1])))))
    else:
        main()
