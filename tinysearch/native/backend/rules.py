"""Teaches numba the types of `memory.py`, and takes rules for the operations on them.

A rule takes the numba types of its operands, and returns a signature and a function that emits LLVM
instructions, or `None` if it does not apply. Emitters take numba's context, builder, signature and arguments.
"""

import ctypes
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core.imputils import lower_constant
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable, typeof_impl

from tinysearch.native.memory import Ptr, Scalar, StructType, Vector, ctype_of, f64, i64
from tinysearch.native.primitives import Primitive

# mypy: disable-error-code="misc, untyped-decorator"

Rule = Callable[..., Any]
BIT, BYTE, HALF, WORD = ir.IntType(1), ir.IntType(8), ir.IntType(32), ir.IntType(64)
ADDRESS = BYTE.as_pointer()
VECTOR_BYTES = 32
INT = types.int64
PRIMITIVES: dict[str, Rule] = {}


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


def size_of(element: Any) -> int:
    return ctypes.sizeof(ctype_of(element))


def numba_type(annotation: Any) -> Any:
    """The type that a value so annotated has inside a kernel."""
    if get_origin(annotation) is Annotated:
        return numba_type(annotation.__origin__)
    if get_origin(annotation) is tuple:
        return types.Tuple([numba_type(part) for part in get_args(annotation)])
    if isinstance(annotation, StructType):
        return PointerType(annotation)
    if isinstance(annotation, Ptr | Vector):
        return (PointerType if isinstance(annotation, Ptr) else VectorType)(annotation.element)
    if isinstance(annotation, Scalar):
        return types.float64 if annotation.ctype is ctypes.c_double else INT
    return {None: types.none, bool: types.boolean, int: INT, float: types.float64}[annotation]


def stored_type(element: Any) -> Any:
    if isinstance(element, Ptr):
        return ADDRESS
    return ir.DoubleType() if element in (float, f64) else ir.IntType(8 * size_of(element))


def function_type(name: str, parameters: Iterable[str], rule: Rule) -> Any:
    """The type of a function, which kernels can call, that means the rule."""

    def define(context: Any, *operands: Any) -> Any:
        return rule(*operands)

    declared = [
        inspect.Parameter(each, inspect.Parameter.POSITIONAL_ONLY) for each in ("_typing", *parameters)
    ]
    define.__name__, vars(define)["__signature__"] = name, inspect.Signature(declared)
    function = intrinsic(prefer_literal=True)(define)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(function)


@functools.cache
def _primitive_type(name: str) -> Any:
    return function_type(name, inspect.signature(PRIMITIVES[name]).parameters, PRIMITIVES[name])


typeof_impl.register(Primitive)(lambda value, _: _primitive_type(value.name))


def primitive(rule: Rule) -> Rule:
    """Make a rule the meaning of the primitive with its name."""
    PRIMITIVES[rule.__name__.removeprefix("_")] = rule
    return rule


def defines(operation: Any, owner: type) -> Callable[[Rule], Rule]:
    """Make a rule the meaning of a Python operator whose first operand is of type `owner`."""

    def register(rule: Rule) -> Rule:
        @functools.wraps(rule)
        def signature(*operands: Any) -> Any:
            found = isinstance(operands[0], owner) and rule(*operands)
            return found[0] if found else None

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return rule(*signature.args)[1](context, builder, signature, arguments)

        type_callable(operation)(lambda context: signature)
        lower_builtin(operation, owner, *[types.Any] * (len(inspect.signature(rule).parameters) - 1))(emit)
        return rule

    return register
