"""Ops, types, declarations and GPU modules that are written in Python, and ops that have lowerings."""

import copy
import json
import traceback

import pytest
from guppylang import guppy
from guppylang.std.builtins import array, exit, output, owned
from guppylang.std.option import Option
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import measure, qubit
from guppylang_internals.decorator import gpu, gpu_module
from hugr import ext, ops, tys, val
from hugr.build import Dfg, Function
from hugr.package import Package
from hugr.std.collections.borrow_array import BorrowArray
from hugr.std.float import FLOAT_T
from hugr.std.int import INT_OPS_EXTENSION, IntVal, int_t
from runs import assert_distribution

import hugrun

INT, QUBIT = int_t(6), tys.Qubit


def define(extension, name, inputs, outputs, *lowerings):
    signature = ext.OpDefSig(tys.FunctionType(inputs, outputs))
    fixed = [ext.FixedHugr([], lowering) for lowering in lowerings]
    return extension.add_op_def(ext.OpDef(name, signature, lower_funcs=fixed))


lab = ext.Extension("lab", ext.Version(0, 1, 0))
TANK = lab.add_type_def(ext.TypeDef("Tank", "", [], ext.ExplicitBound(tys.TypeBound.Linear))).instantiate([])
define(lab, "fill", [INT], [TANK])
define(lab, "pour", [TANK, INT], [TANK])
define(lab, "drain", [TANK], [INT])
define(lab, "halve", [INT], [tys.Option(INT), FLOAT_T])
define(lab, "sort", [BorrowArray(INT, 3)], [BorrowArray(INT, 3)])
define(lab, "count", [], [INT])
define(lab, "entangle", [QUBIT, QUBIT], [QUBIT, QUBIT])
define(lab, "invert", [INT], [INT])

plugin = hugrun.Plugin(lab, tags=["shot"])
cleaned = []
Tank = plugin.type("Tank", clean_up=cleaned.append)


@plugin.op
def fill(level: int) -> Tank:
    return [level]


@plugin.op
def pour(tank: Tank, more: int) -> None:
    tank[0] += more


@plugin.op
def drain(tank: Tank @ owned) -> int:
    return tank[0]


@plugin.op
def halve(n: int) -> tuple[Option[int], float]:
    return None if n % 2 else n // 2, n / 2


@plugin.op("sort")
def put_in_order(items: array[int, 3]) -> None:
    items.sort()


@plugin.op
def count(*, context: hugrun.Context) -> int:
    context.output("shot", context.shot)
    context.state["calls"] = context.state.get("calls", 0) + 1
    return context.state["calls"]


@plugin.op
def entangle(a: qubit, b: qubit, *, context: hugrun.Context) -> None:
    context.gate("Ry", a, angles=[1 / 3])
    context.gate("CX", a, b)


@plugin.op
def invert(n: int) -> int:
    return "much" if n < 0 else 60 // n


def shots_of(program, shots, **options):
    """They must not depend on groups or threads."""
    loaded = hugrun.load(program, **{"plugins": [plugin], **options})
    found = list(loaded.run(shots=shots, seed=1, group_size=1, threads=1))
    assert list(loaded.run(shots=shots, seed=1, group_size=64, threads=2)) == found
    return found


def test_values_arrive_as_pythons_own():
    @guppy
    def main() -> None:
        whole, real = halve(get_current_shot() - 3)
        output("whole", whole.unwrap() if whole.is_some() else 99)
        output("real", real)
        items = array(2, get_current_shot(), 1)
        put_in_order(items)
        output("items", items)

    for i, shot in enumerate(shots_of(main, 100)):
        assert dict(shot) == {
            "whole": (i - 3) // 2 if i % 2 else 99,
            "real": (i - 3) / 2,
            "items": sorted([2, i, 1]),
        }


def test_a_linear_value_is_cleaned_up_only_if_the_program_leaves_it():
    @guppy
    def main() -> None:
        tank = fill(get_current_shot())
        pour(tank, 10)
        if get_current_shot() % 2 == 1:
            exit("odd", 1)
        output("level", drain(tank))

    cleaned.clear()
    result = hugrun.run(main, plugins=[plugin], shots=6)
    assert result.column("level").tolist() == [10, 12, 14] and sorted(cleaned) == [[11], [13], [15]]


def test_each_shot_has_its_own_state_and_outputs():
    @guppy
    def main() -> None:
        count()
        output("calls", count())

    assert shots_of(main, 100) == [[("shot", i), ("shot", i), ("calls", 2)] for i in range(100)]


def test_an_op_applies_gates():
    @guppy
    def main() -> None:
        a, b = qubit(), qubit()
        entangle(a, b)
        output("a", measure(a).read())
        output("b", measure(b).read())

    outcomes = [(a, b) for (_, a), (_, b) in shots_of(main, 2000)]
    assert_distribution(outcomes, {(False, False): 0.75, (True, True): 0.25})


@guppy
def countdown(start: int) -> None:
    output("n", invert(start - get_current_shot()))


def test_an_exception_arrives_with_its_traceback_after_the_shots_before_it():
    with pytest.raises(hugrun.Panic, match="lab.invert.*ZeroDivisionError") as caught:
        hugrun.run(countdown, plugins=[plugin], args={"start": 3}, shots=4)
    assert caught.value.result.column("n").tolist() == [20, 30, 60]
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "invert"


def test_a_result_of_the_wrong_type_is_named():
    with pytest.raises(hugrun.Panic, match="it gave 'much' where HUGR has int64"):
        hugrun.run(countdown, plugins=[plugin], args={"start": -1})


def test_faulty_registrations_are_refused():
    other = hugrun.Plugin(lab)
    with pytest.raises(TypeError, match="has 1 input"):
        other.op("invert")(lambda a, b: a)
    with pytest.raises(ValueError, match="invert"):
        other.op("inverse")(lambda a: a)
    other.op("invert")(lambda a: a)
    with pytest.raises(ValueError, match=r"registered at .*line \d+, and again at .*line \d+"):
        other.op("invert")(lambda a: a)
    with pytest.raises(hugrun.Error, match=r"line \d+: it registers the op lab.invert, which .*line \d+ has"):
        hugrun.load(countdown, plugins=[plugin, other])


def returning(build, *extensions):
    """A package whose `main` returns the wires that `build` gives."""
    main = Function("main", [])
    main.set_outputs(*build(main))
    return Package([main.hugr], list(extensions))


def test_declarations_symbols_and_constants_are_bound():
    bindings = hugrun.Plugin()
    bindings.function("triple")(lambda n: 3 * n)
    bindings.symbol("answer")(lambda: 42)
    bindings.constant("Roman")(lambda payload: {"V": 5}[payload["numeral"]])

    @guppy.declare
    def triple(n: int) -> int: ...

    @guppy
    def main() -> None:
        output("n", triple(get_current_shot()))

    assert shots_of(main, 5, plugins=[bindings])[4] == [("n", 12)]
    symbol = {"symbol": "answer", "typ": INT._to_serial_root().model_dump(mode="json"), "constant": True}
    constants = (
        val.Extension("ConstExternalSymbol", INT, symbol),
        val.Extension("Roman", INT, {"numeral": "V"}),
    )
    package = returning(lambda body: map(body.load, constants))
    assert hugrun.run(package, plugins=[bindings])[0] == [("return", [42, 5])]
    with pytest.raises(hugrun.Error, match="external symbol answer is not defined"):
        hugrun.load(package)


def integer_op(name):
    return ops.ExtOp(
        INT_OPS_EXTENSION.get_op(name), tys.FunctionType([INT, INT], [INT]), [tys.BoundedNatArg(6)]
    )


def powers():
    """`fourth` is lowered to `square`, and that to a product."""
    # Upstream cannot write an extension whose lowerings use its own ops.
    squares, extension = (ext.Extension(name, ext.Version(0, 1, 0)) for name in ("squares", "powers"))
    body = Dfg(INT)
    body.set_outputs(body.add_op(integer_op("imul"), *body.inputs(), *body.inputs()))
    square = define(squares, "square", [INT], [INT], body.hugr).instantiate()
    body = Dfg(INT)
    body.set_outputs(body.add_op(square, body.add_op(square, *body.inputs())))
    return squares, extension, define(extension, "fourth", [INT], [INT], body.hugr).instantiate()


def test_lowerings_run_with_no_native_code_unless_a_plugin_goes_first():
    squares, extension, fourth = powers()
    for carried, given in ([extension], []), ([], [extension]):
        package = returning(lambda body: [body.add_op(fourth, body.load(IntVal(3, 6)))], *carried)
        assert hugrun.run(package, extensions=given)[0] == [("return", [81])]
    instead = hugrun.Plugin(squares)
    instead.op("square")(lambda n: n + 1)
    assert hugrun.run(package, extensions=given, plugins=[instead])[0] == [("return", [5])]


def test_each_fault_of_a_definition_has_its_json_path():
    squares, definition = (json.loads(extension.to_json()) for extension in powers()[:2])
    definition["operations"]["square"] = squares["operations"]["square"] | {"extension": "powers"}
    definition["operations"] = dict(sorted(definition["operations"].items(), reverse=True))
    assert hugrun.validate(json.dumps(definition).encode()) == []
    flip = copy.deepcopy(definition["operations"]["square"])
    square, fourth = (definition["operations"][name]["signature"]["body"] for name in ("square", "fourth"))
    square["input"][0]["t"] = "Opaq"
    fourth["output"][0]["id"] = "integer"
    definition["operations"]["flip"] = flip | {"name": "flip"}
    definition["operations"]["flip"]["signature"]["body"]["output"] = []
    with pytest.raises(hugrun.Error) as caught:
        hugrun.validate(json.dumps(definition).encode())
    paths = "square.signature.body.input[0].t", "fourth.signature.body.output[0]", "flip.lower_funcs[0].hugr"
    for path, diagnostic in zip(paths, caught.value.diagnostics, strict=True):
        assert f"operations.{path}" in diagnostic.message


@gpu_module("tally", None)
class TallyModule:
    @gpu
    def add(self, n: int) -> int: ...

    @gpu(7)
    def mean(self) -> float: ...


@guppy
def tallying() -> None:
    tally = TallyModule()
    tally.add(get_current_shot())
    output("total", tally.add(10))
    output("mean", tally.mean())
    tally.discard()


class Tally:
    function_ids = {7: "average"}

    def __init__(self):
        self.seen = []

    def add(self, n):
        self.seen.append(n)
        return sum(self.seen)

    def average(self):
        return sum(self.seen) / len(self.seen)


def test_a_class_serves_each_context_of_a_gpu_module_and_an_object_all():
    expected = [[("total", i + 10), ("mean", (i + 10) / 2)] for i in range(100)]
    assert shots_of(tallying, 100, modules={"tally": Tally}) == expected
    hugrun.run(tallying, modules={"tally": (tally := Tally())}, shots=100)
    assert tally.seen == [n for i in range(100) for n in (i, 10)]


def test_a_module_that_lacks_a_function_is_refused_before_the_first_shot():
    class Partial(Tally):
        function_ids = {}

    with pytest.raises(hugrun.Error, match="function 7 of tally"):
        hugrun.load(tallying, modules={"tally": Partial})
