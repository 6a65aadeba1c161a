"""Teaches numba the types of `memory.py`, and takes rules for the operations on them.

A rule takes the numba types of its operands, and returns a signature and a function that emits LLVM
instructions, or `None` if it does not apply. Emitters take numba's context, builder, signature and arguments.
"""

import ctypes
from collections.abc import Callable
from typing import Annotated, Any, get_origin

from llvmlite import ir
from numba.core import types
from numba.core.imputils import lower_builtin, lower_constant
from numba.core.registry import cpu_target
from numba.core.types.misc import VarArg
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import models, register_model, typeof_impl

from tinysearch.native.memory import Ptr, Scalar, StructType, Vector, ctype_of, f64, i64
from tinysearch.native.primitives import Primitive

# mypy: disable-error-code="misc, untyped-decorator"

Rule = Callable[..., Any]
BIT, BYTE, HALF, WORD = ir.IntType(1), ir.IntType(8), ir.IntType(32), ir.IntType(64)
ADDRESS = BYTE.as_pointer()
VECTOR_BYTES = 32
INT = types.int64
RULES: dict[str, Rule] = {}


class OfElement(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = {int: i64, float: f64}.get(element, element)
        super().__init__(f"{type(self).__name__}[{getattr(self.element, 'name', self.element)}]")

    @property
    def key(self) -> Any:
        return self.element


class PointerType(OfElement):
    """A `Ptr[element]`. A struct is a pointer to itself."""


class VectorType(OfElement):
    @property
    def lanes(self) -> Any:
        return ir.VectorType(stored_type(self.element), VECTOR_BYTES // size_of(self.element))


class ElementType(OfElement):
    """The name of a type, such as `u32`, used as a value."""


register_model(PointerType)(models.OpaqueModel)
register_model(ElementType)(models.OpaqueModel)
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.lanes))
lower_constant(ElementType)(lambda context, *_: context.get_dummy_value())
typeof_impl.register(Scalar)(lambda value, _: ElementType(value))
typeof_impl.register(StructType)(lambda value, _: ElementType(value))
typeof_impl.register(Primitive)(lambda value, _: callable_type(value, RULES[value.name]))


def size_of(element: Any) -> int:
    return ctypes.sizeof(ctype_of(element))


def numba_type(annotation: Any) -> Any:
    """The type that a value so annotated has inside a kernel."""
    kind: Any = annotation.__origin__ if get_origin(annotation) is Annotated else annotation
    if isinstance(annotation, StructType):
        return PointerType(annotation)
    wrappers: dict[Any, Any] = {Ptr: PointerType, Vector: VectorType}
    if type(kind) in wrappers:
        return wrappers[type(kind)](kind.element)
    return {None: types.none, bool: types.boolean, float: types.float64, f64: types.float64}.get(kind, INT)


def stored_type(element: Any) -> Any:
    if isinstance(element, Ptr):
        return ADDRESS
    return ir.DoubleType() if element in (float, f64) else ir.IntType(8 * size_of(element))


def template_for(key: Any, rule: Rule, *operands: Any) -> Any:
    """Register the rule as the meaning of calling `key`, and return numba's typing template for it."""

    def generic(_: Any, given: Any, keywords: Any) -> Any:
        found = None if keywords else rule(*given)
        return found and found[0]

    @lower_builtin(key, *operands)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = rule(*signature.args)[1](context, builder, signature, arguments)
        return context.get_dummy_value() if result is None else result

    return type("Template", (AbstractTemplate,), {"key": key, "generic": generic, "prefer_literal": True})


_callables: dict[Any, Any] = {}


def callable_type(key: Any, rule: Rule) -> Any:
    if key not in _callables:
        _callables[key] = types.Function(template_for(key, rule, VarArg(types.Any)))
        cpu_target.target_context.refresh()
    return _callables[key]


def defines(operation: Any, owner: type, operands: int) -> Callable[[Rule], Rule]:
    """Make a rule the meaning of a Python operator whose first operand is of type `owner`."""

    def register(rule: Rule) -> Rule:
        def guarded(*given: Any) -> Any:
            return rule(*given) if len(given) == operands and isinstance(given[0], owner) else None

        template = template_for(operation, guarded, owner, *[types.Any] * (operands - 1))
        infer_global(operation, types.Function(template))
        return rule

    return register


def primitive(rule: Rule) -> Rule:
    RULES[rule.__name__.removeprefix("_")] = rule
    return rule
