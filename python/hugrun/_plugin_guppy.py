"""Guppy's declarations of a plugin's types and ops. They rest on Guppy's internals, as of 1.0.1 and 1.2."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from types import FrameType
from typing import Any

from guppylang.defs import GuppyFunctionDefinition
from guppylang_internals import tys as guppy_types
from guppylang_internals.checker.func_checker import check_signature
from guppylang_internals.compiler.expr_compiler import unpack_wire
from guppylang_internals.decorator import custom_type, hugr_op
from guppylang_internals.definition.common import DefId
from guppylang_internals.definition.custom import CustomFunctionDef, OpCompiler, RawCustomFunctionDef
from guppylang_internals.definition.function import parse_py_func
from guppylang_internals.definition.value import CallReturnWires
from guppylang_internals.engine import DEF_STORE
from guppylang_internals.tys.builtin import nat_type
from guppylang_internals.tys.param import ConstParam, Parameter, TypeParam
from guppylang_internals.tys.ty import BoundTypeVar, NoneType, TupleType, type_to_row
from hugr import Wire, tys
from hugr.ext import Extension

_parsed = functools.lru_cache(Extension.from_json)


def declare_type(json: str, name: str) -> Any:
    """Guppy has no type whose parameters are other than types and nats."""
    definition = _parsed(json).get_type(name)
    parameters: list[Parameter] = []
    for i, kind in enumerate(definition.params):
        if isinstance(kind, tys.TypeTypeParam):
            is_plain = kind.bound == tys.TypeBound.Copyable
            parameters.append(TypeParam(i, f"T{i}", is_plain, is_plain))
        elif isinstance(kind, tys.BoundedNatParam):
            parameters.append(ConstParam(i, f"n{i}", nat_type()))
        else:
            return None
    bound = getattr(definition.bound, "bound", None)
    may_copy = bound != tys.TypeBound.Linear

    def to_hugr(arguments: Any, context: Any) -> tys.Type:
        return definition.instantiate([argument.to_hugr(context) for argument in arguments])

    return custom_type(to_hugr, name, may_copy, may_copy, bound, parameters)(type(name, (), {}))


def _empty() -> None: ...


class _VariableResult(OpCompiler):
    """Guppy spreads a result that is a tuple over several wires, but a variable stands for just one."""

    def compile_with_inouts(self, args: list[Wire]) -> CallReturnWires:
        assert self.func is not None
        result = self.func.ty.output
        if not isinstance(result, TupleType | NoneType):
            return super().compile_with_inouts(args)
        count = len(type_to_row(result))
        self.ty = tys.FunctionType(
            self.ty.input, [tys.Tuple(*self.ty.output[:count]), *self.ty.output[count:]]
        )
        first, rest = super().compile_with_inouts(args)
        whole, *borrowed = *first, *rest
        return CallReturnWires(unpack_wire(whole, result, self.builder, self.ctx), borrowed)


class _Definition(RawCustomFunctionDef):
    """Guppy wants a custom function to have no body, and would not know its `context`."""

    def parse(self, globals: Any, sources: Any) -> CustomFunctionDef:
        node, _ = parse_py_func(self.python_func, sources)
        node.args.kwonlyargs, node.args.kw_defaults = [], []
        signature = check_signature(node, globals, self.id)
        compiler: Any = self.call_compiler
        if isinstance(signature.output, BoundTypeVar):
            compiler = _VariableResult(compiler.op)
        bodiless = dataclasses.replace(self, python_func=_empty, signature=signature, call_compiler=compiler)
        return dataclasses.replace(RawCustomFunctionDef.parse(bodiless, globals, sources), defined_at=node)


def declare_op(json: str, name: str, function: Callable[..., Any], frame: FrameType) -> Any:
    """The names in the function's annotations are those of `frame`, and its type parameters are the op's."""
    op = _parsed(json).get_op(name)

    def to_hugr(signature: tys.FunctionType, arguments: Any, context: Any) -> Any:
        return op.instantiate([argument.to_hugr(context) for argument in arguments], signature)

    # Guppy 1.0 has no effects, and later releases require them.
    has_effects = "effects" in inspect.signature(hugr_op).parameters
    effects: dict[str, Any] = {"effects": [guppy_types.Effect.ANY]} if has_effects else {}
    declared: Any = hugr_op(to_hugr, name=name, **effects)(_empty).wrapped
    fields = {
        field.name: getattr(declared, field.name) for field in dataclasses.fields(declared) if field.init
    }
    definition = _Definition(**{**fields, "id": DefId.fresh(), "python_func": function})
    DEF_STORE.register_def(definition, frame)
    return GuppyFunctionDefinition(definition)
