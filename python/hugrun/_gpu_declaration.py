"""A GPU method of Guppy whose arguments are any plain data. It rests on Guppy's internals, as of 1.2."""

from collections.abc import Callable
from types import FrameType
from typing import Any

from guppylang.defs import GuppyFunctionDefinition
from guppylang_internals.compiler.builder import pure
from guppylang_internals.definition.common import DefId
from guppylang_internals.definition.custom import (
    CustomFunctionDef,
    CustomInoutCallCompiler,
    DefaultCallChecker,
    RawCustomFunctionDef,
)
from guppylang_internals.definition.gpu import ConstGpuModule, gpu_module_info
from guppylang_internals.definition.value import CallReturnWires
from guppylang_internals.engine import DEF_STORE
from guppylang_internals.error import GuppyError
from guppylang_internals.std._internal.compiler.array import array_clone, array_new, array_unpack
from guppylang_internals.std._internal.gpu import FirstArgNotModule
from guppylang_internals.tys import Effect
from guppylang_internals.tys.ty import InputFlags, NoneType
from hugr import Wire, ops, tys
from hugr.std.collections.borrow_array import BorrowArray
from tket_exts import gpu


class _Definition(RawCustomFunctionDef):
    def parse(self, globals: Any, sources: Any) -> CustomFunctionDef:
        parsed = super().parse(globals, sources)
        first = parsed.ty.inputs[0] if parsed.ty.inputs else None
        if first is None or first.flags != InputFlags.Inout or gpu_module_info(first.ty) is None:
            raise GuppyError(FirstArgNotModule(parsed.defined_at, first.ty if first else NoneType()))
        return parsed


class _Compiler(CustomInoutCallCompiler):
    def __init__(self, key: str | int) -> None:
        self.key = key

    def duplicate(self, wire: Wire, ty: tys.Type) -> tuple[Wire, Wire]:
        """A call consumes its arrays, and Guppy wants borrowed ones back."""
        if ty.type_bound() == tys.TypeBound.Copyable:
            return wire, wire
        if isinstance(ty, tys.ExtType) and ty.type_def.qualified_name() == _ARRAY:
            length, element = ty.args
            assert isinstance(length, tys.BoundedNatArg) and isinstance(element, tys.TypeTypeArg)
            if element.ty.type_bound() == tys.TypeBound.Copyable:
                kept, sent = self.builder.add_op(array_clone(element.ty, length), wire)
                return kept, sent
            parts = [element.ty] * length.n
            unpack, pack = array_unpack(element.ty, length.n), array_new(element.ty, length.n)
        elif isinstance(ty, tys.Sum) and len(ty.variant_rows) == 1:
            parts = list(ty.variant_rows[0])
            unpack, pack = pure(ops.UnpackTuple(parts)), pure(ops.MakeTuple(parts))
        else:
            raise TypeError(f"the GPU function {self.func.name} takes {ty}, which is not plain data")
        pairs = map(self.duplicate, self.builder.add_op(unpack, wire), parts)
        kept, sent = (self.builder.add_op(pack, *side)[0] for side in zip(*pairs, strict=True))
        return kept, sent

    def compile_with_inouts(self, args: list[Wire]) -> CallReturnWires:
        context, *arguments = args
        inputs = self.ty.input[1:]
        borrowed: list[Wire] = []
        for i, declared in enumerate(self.func.ty.inputs[1:]):
            if InputFlags.Inout in declared.flags:
                kept, arguments[i] = self.duplicate(arguments[i], inputs[i])
                borrowed.append(kept)
        outputs = self.ty.output[: -1 - len(borrowed)]

        def add(
            definition: Any, parameters: list[tys.TypeArg], signature: tys.FunctionType, *wires: Wire
        ) -> Any:
            return self.builder.add_op(pure(definition.instantiate(parameters, signature)), *wires)

        rows: list[tys.TypeArg] = [tys.ListArg([ty.type_arg() for ty in row]) for row in (inputs, outputs)]
        func, result = gpu.func(inputs, outputs), gpu.result(outputs)
        files = gpu_module_info(self.func.ty.inputs[0].ty)
        assert files is not None
        module = self.builder.load(self.builder.add_const(ConstGpuModule(*files)))
        lookup, key = (
            (gpu.lookup_by_name_def, tys.StringArg(self.key))
            if isinstance(self.key, str)
            else (gpu.lookup_by_id_def, tys.BoundedNatArg(self.key))
        )
        found = add(lookup, [key, *rows], tys.FunctionType([gpu.module], [func]), module)
        pending = add(
            gpu.call_def,
            rows,
            tys.FunctionType([gpu.context, func, *inputs], [result]),
            context,
            found,
            *arguments,
        )
        context, *results = add(
            gpu.read_result_def, rows[1:], tys.FunctionType([result], [gpu.context, *outputs]), pending
        )
        return CallReturnWires(regular_returns=results, inout_returns=[context, *borrowed])


_ARRAY = BorrowArray(tys.Bool, 1).type_def.qualified_name()


def declare(method: Callable[..., Any], id: int | None, frame: FrameType) -> Any:
    """The names in the method's annotations are those of `frame`."""
    definition = _Definition(
        DefId.fresh(),
        method.__name__,
        None,
        method,
        DefaultCallChecker(),
        _Compiler(method.__name__ if id is None else id),
        True,
        effects=[Effect.PANIC],
        signature=None,
    )
    DEF_STORE.register_def(definition, frame)
    return GuppyFunctionDefinition(definition)
