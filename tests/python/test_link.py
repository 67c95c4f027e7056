"""Packages of several modules must run as they do once upstream has linked them."""

import json
import random

import pytest
from hugr import ops, tys
from hugr._hugr.linking import HugrLinkingError
from hugr.build import Module
from hugr.package import Package
from hugr.std.int import INT_OPS_EXTENSION, IntVal, int_t

NAMES = ["f", "g", "h"]
INT = int_t(6)
ADD = ops.ExtOp(INT_OPS_EXTENSION.get_op("iadd"), tys.FunctionType([INT, INT], [INT]), [tys.BoundedNatArg(6)])


def define(module, name, visibility, number, callees):
    """Adds a function that returns `number` plus the results of its callees."""
    function = module.define_function(name, [], [INT], visibility=visibility)
    total = function.load(IntVal(number, 6))
    for callee in callees:
        total = function.add_op(ADD, total, function.call(callee))
    function.set_outputs(total)
    return function.parent_node


def random_package(seed):
    """Each name is mostly defined once and declared elsewhere. A function calls only earlier names."""
    rng = random.Random(seed)
    homes = {name: rng.randrange(3) for name in NAMES}
    modules = []
    for index in range(3):
        module, callees = Module(), []
        for name in NAMES:
            is_defined = (homes[name] == index) != (rng.random() < 0.04)
            if is_defined or rng.random() < 0.2:
                visibility = "Public" if is_defined else "Private"
                callees.append(define(module, name, visibility, rng.randrange(10**6), callees))
            elif rng.random() < 0.04:
                module.declare_function(name, tys.PolyFuncType([], tys.FunctionType([INT], [])))
            else:
                callees.append(
                    module.declare_function(name, tys.PolyFuncType([], tys.FunctionType([], [INT])))
                )
        if index == seed % 3 or rng.random() < 0.06:
            module.hugr.entrypoint = define(module, f"start{index}", "Public", 0, callees)
        modules.append(module.hugr)
    return Package(modules)


def test_verdicts_and_results_equal_upstreams(hugrun, tmp_path):
    refusals = {
        "Conflicting signatures": "signature-mismatch",
        "same public name": "duplicate-name",
        "entrypoints": "invalid-entry-point",
    }
    apart, joined = tmp_path / "apart.hugr", tmp_path / "joined.hugr"
    seen = set()
    for seed in range(60):
        package = random_package(seed)
        apart.write_bytes(package.to_bytes())
        codes = [
            fault["code"]
            for fault in json.loads(hugrun("describe", apart, "--format", "json").stdout)["obstacles"]
        ]
        try:
            joined.write_bytes(package.link().to_bytes())
        except HugrLinkingError as error:
            (code,) = (code for words, code in refusals.items() if words in str(error))
            assert code in codes, seed
            assert f"error[{code}]" in hugrun("run", apart, status=1).stderr
            seen.add(code)
            continue
        assert set(codes) <= {"undefined-function"}, seed
        ours, theirs = (
            hugrun("run", file, "--format", "jsonl", status=1 if codes else 0) for file in (apart, joined)
        )
        assert ours.stdout == theirs.stdout, seed
        seen.add(codes[0] if codes else json.loads(ours.stdout)[0][0])
    assert seen == {*refusals.values(), "undefined-function", "return"}


@pytest.mark.parametrize(("entry", "result"), [("first", 1), ("second", 2)])
def test_naming_the_entry_settles_two_entry_points(hugrun, tmp_path, entry, result):
    modules = [Module(), Module()]
    for module, name, number in zip(modules, ["first", "second"], [1, 2], strict=True):
        module.hugr.entrypoint = define(module, name, "Public", number, [])
    file = tmp_path / "two.hugr"
    file.write_bytes(Package([module.hugr for module in modules]).to_bytes())
    assert "module 0 already has an entry point" in hugrun("run", file, status=1).stderr
    assert json.loads(hugrun("run", file, "--entry", entry, "--format", "jsonl").stdout) == [
        ["return", [result]]
    ]
