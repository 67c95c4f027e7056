"""The valid packages that mutations start from."""

import json
from dataclasses import dataclass
from pathlib import Path

from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime, output, panic
from guppylang.std.quantum import cx, discard, h, measure, qubit, rz, x
from guppylang_internals.decorator import gpu, gpu_module
from hugr import cli, ops, tys, val
from hugr.build import Module
from hugr.package import Package
from hugr.std.collections.array import ArrayVal
from hugr.std.collections.list import ListVal
from hugr.std.float import FloatVal
from hugr.std.int import INT_OPS_EXTENSION, IntVal, int_t
from hugr.std.logic import Not
from hugr.std.prelude import StringVal

HEADER_SIZE = 10
GENERIC = Path(__file__).parents[2] / "data" / "validate" / "generic.hugr"


@dataclass(frozen=True)
class Seed:
    """One package as upstream writes it: the binary model, its definitions, and the legacy JSON."""

    name: str
    model: bytes
    definitions: bytes
    legacy: bytes

    @staticmethod
    def of(name, envelope):
        legacy = cli.convert(envelope, format="json")[HEADER_SIZE:]
        definitions = json.dumps(json.loads(legacy)["extensions"]).encode()
        return Seed(name, cli.convert(envelope, format="model")[HEADER_SIZE:], definitions, legacy)


@guppy
def teleport() -> None:
    source, middle, target = qubit(), qubit(), qubit()
    rz(source, angle(0.25))
    h(middle)
    cx(middle, target)
    cx(source, middle)
    if measure(middle).read():
        x(target)
    discard(source)
    output("target", measure(target).read())


@guppy
def search() -> None:
    table = comptime([3, 1, 4])
    pair = array(0.5, 1.5)
    n = 0
    while table[n] != 4:
        n += 1
    if n > 2:
        panic("not found")
    output("pair", pair)


@gpu_module("adder.cu", None)
class Adder:
    @gpu
    def add(self, amount: int) -> None: ...

    @gpu(1)
    def total(self) -> float: ...


@guppy
def offload() -> None:
    adder = Adder()
    adder.add(2)
    output("total", adder.total())
    adder.discard()


def non_local_edges():
    """A diamond in a loop, with a dead block, and values that skip blocks and levels."""
    module = Module()
    main = module.define_function("main", [tys.Bool, tys.Qubit], visibility="Public")
    flag, held = main.inputs()
    shared = module.add_const(val.TRUE)
    with main.add_cfg(held) as cfg:
        with cfg.add_entry() as entry:
            early = entry.add_op(Not, flag)
            entry.set_block_outputs(early, *entry.inputs())
        arms = [cfg.add_successor(entry[0]), cfg.add_successor(entry[1]), cfg.add_block(tys.Qubit)]
        for arm, value in zip(arms, (early, flag, flag), strict=True):
            arm.add_op(Not, value)
            arm.set_single_succ_outputs(*arm.inputs())
        with cfg.add_successor(arms[0][0]) as join:
            with join.add_nested() as inner:
                inner.set_outputs(inner.add_op(Not, join.add_op(Not, early)), inner.load(shared))
            join.set_block_outputs(inner[0], *join.inputs())
        for arm in arms[1:]:
            cfg.branch(arm[0], join)
        cfg.branch(join[0], entry)
        cfg.branch_exit(join[1])
    with main.add_tail_loop([], [flag, cfg[0]]) as loop:
        again, carried = loop.inputs()
        with loop.add_conditional(again, carried) as branch:
            for index in range(2):
                with branch.add_case(index) as case:
                    case.set_outputs(case.add_op(Not, flag), case.add_op(ops.Noop(), *case.inputs()))
        loop.set_loop_outputs(branch[0], again, branch[1])
    main.set_outputs(loop[1])
    return module


def constants():
    module = Module()
    main = module.define_function("main", [], visibility="Public")
    small = IntVal(5, 3)
    values = [
        val.Tuple(small, val.FALSE, FloatVal(0.5)),
        val.Some(StringVal("text")),
        val.Sum(2, tys.Sum([[], [tys.USize()], [int_t(3), tys.Bool]]), [small, val.TRUE]),
        val.UnitSum(2, 3),
        ListVal([small, IntVal(-100, 3)], int_t(3)),
    ]
    for value in values:
        main.load(value)
    widths = [tys.BoundedNatArg(3), tys.BoundedNatArg(5)]
    widen = INT_OPS_EXTENSION.get_op("iwiden_u").instantiate(widths, tys.FunctionType([int_t(3)], [int_t(5)]))
    main.add_op(ops.Tag(1, tys.Sum([[], [int_t(5)], [int_t(5)]])), main.add_op(widen, main.load(small)))
    main.set_outputs(main.load(ArrayVal([small, small], int_t(3))))
    return module


def make_seeds():
    envelopes = {
        "teleport": teleport.compile().to_bytes(),
        "teleport_minimal": teleport.with_minimal_opt().compile().to_bytes(),
        "search": search.compile().to_bytes(),
        "offload": offload.compile().to_bytes(),
        "non_local_edges": Package([non_local_edges().hugr]).to_bytes(),
        "constants": Package([constants().hugr]).to_bytes(),
        "generic": GENERIC.read_bytes(),
    }
    return [Seed.of(name, envelope) for name, envelope in envelopes.items()]
