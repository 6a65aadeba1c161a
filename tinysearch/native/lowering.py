"""Teaches numba the types of `memory.py` and the operations of `primitives.py`.

Each rule takes the numba types of its operands, and returns a signature and a function that emits
LLVM instructions, or `None` if it does not apply.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import Annotated, Any, get_origin

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_constant, lower_getattr_generic, lower_setattr_generic
from numba.core.registry import cpu_target
from numba.core.types.misc import VarArg
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import models, register_model, typeof_impl

from tinysearch.native.loader import FEATURES
from tinysearch.native.memory import Ptr, Scalar, StructType, Vector, ctype_of, f64, i32, i64, u8, u32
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


# Memory


def tagged(builder: Any, access: Any, kind: str) -> Any:
    """Promise LLVM that this access overlaps only others of its kind, so values can stay in registers."""
    module = builder.module
    node = module.add_metadata([kind, module.add_metadata(["tinysearch"]), WORD(0)])
    access.set_metadata("tbaa", module.add_metadata([node, node, WORD(0)]))
    return access


def data_kind(element: Any) -> str:
    return "floats" if element == f64 else "integers"


def load(builder: Any, address: Any, element: Any, kind: str) -> Any:
    if isinstance(element, StructType) or get_origin(element) is Annotated:
        return address
    stored = stored_type(element)
    value = tagged(builder, builder.load(builder.bitcast(address, stored.as_pointer()), align=1), kind)
    if element is bool:
        return builder.trunc(value, BIT)
    if element == i32:
        return builder.sext(value, WORD)
    return builder.zext(value, WORD) if isinstance(stored, ir.IntType) else value


def narrow(builder: Any, value: Any, stored: Any) -> Any:
    if not isinstance(stored, ir.IntType):
        return value
    return builder.zext(value, stored) if value.type == BIT else builder.trunc(value, stored)


def store(builder: Any, address: Any, value: Any, kind: str) -> None:
    tagged(builder, builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1), kind)


def advance(builder: Any, address: Any, count: Any, element: Any) -> Any:
    return builder.gep(address, [builder.mul(count, WORD(size_of(element)))])


@infer_getattr
class StructFields(AttributeTemplate):
    key = PointerType

    def generic_resolve(self, struct: PointerType, name: str) -> Any:
        layout = getattr(struct.element, "layout", {})
        return numba_type(layout[name]) if name in layout else None


def field(builder: Any, struct: Any, address: Any, name: str) -> tuple[Any, Any, str]:
    """A field's address, annotation and alias kind."""
    place = builder.gep(address, [WORD(getattr(struct, name).offset)])
    return place, struct.layout[name], f"{struct.__name__}.{name}"


@lower_getattr_generic(PointerType)
def _get_field(context: Any, builder: Any, struct: PointerType, address: Any, name: str) -> Any:
    return load(builder, *field(builder, struct.element, address, name))


@lower_setattr_generic(PointerType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    place, annotation, kind = field(builder, signature.args[0].element, arguments[0], name)
    value = context.cast(builder, arguments[1], signature.args[1], numba_type(annotation))
    store(builder, place, narrow(builder, value, stored_type(annotation)), kind)


@defines(operator.getitem, PointerType, 2)
def _get_item(memory: PointerType, index: Any) -> Any:
    element = memory.element
    return numba_type(element)(memory, INT), lambda c, b, s, a: load(
        b, advance(b, a[0], a[1], element), element, data_kind(element)
    )


@defines(operator.setitem, PointerType, 3)
def _set_item(memory: PointerType, index: Any, value: Any) -> Any:
    element = memory.element
    return types.none(memory, INT, numba_type(element)), lambda c, b, s, a: store(
        b, advance(b, a[0], a[1], element), narrow(b, a[2], stored_type(element)), data_kind(element)
    )


@defines(operator.add, PointerType, 2)
@defines(operator.iadd, PointerType, 2)
def _add(memory: PointerType, count: Any) -> Any:
    return memory(memory, INT), lambda c, b, s, a: advance(b, a[0], a[1], memory.element)


@defines(operator.sub, PointerType, 2)
def _distance(end: PointerType, start: Any) -> Any:
    return INT(end, end), lambda c, b, s, a: b.sdiv(
        b.sub(b.ptrtoint(a[0], WORD), b.ptrtoint(a[1], WORD)), WORD(size_of(end.element))
    )


@defines(bool, PointerType, 1)
def _is_set(memory: PointerType) -> Any:
    return types.boolean(memory), lambda c, b, s, a: cgutils.is_not_null(b, a[0])


@defines(operator.not_, PointerType, 1)
def _is_null(memory: PointerType) -> Any:
    return types.boolean(memory), lambda c, b, s, a: cgutils.is_null(b, a[0])


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@primitive
def _cast(name: ElementType, memory: Any) -> Any:
    if isinstance(memory, types.Integer):
        return PointerType(name.element)(name, INT), lambda c, b, s, a: b.inttoptr(a[1], ADDRESS)
    if isinstance(memory, types.Array):  # A module's constant table.
        return PointerType(name.element)(name, memory), lambda c, b, s, a: b.bitcast(
            c.make_array(memory)(c, b, a[1]).data, ADDRESS
        )
    return PointerType(name.element)(name, memory), lambda c, b, s, a: a[1]


@primitive
def _size_of(name: ElementType) -> Any:
    return INT(name), lambda *_: WORD(size_of(name.element))


def allocate(builder: Any, size: int) -> Any:
    with builder.goto_entry_block():
        room = builder.alloca(ir.ArrayType(BYTE, size))
    room.align = VECTOR_BYTES
    return builder.bitcast(room, ADDRESS)


@primitive
def _stack(name: ElementType, count: Any) -> Any:
    size = size_of(name.element) * count.literal_value
    return PointerType(name.element)(name, count), lambda c, b, s, a: allocate(b, size)


@primitive
def _local(name: ElementType) -> Any:
    def emit(context: Any, builder: Any, *_: Any) -> Any:
        room = allocate(builder, size_of(name.element))
        cgutils.memset(builder, room, WORD(size_of(name.element)), 0)
        return room

    return PointerType(name.element)(name), emit


@primitive
def _copy(target: PointerType, source: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        cgutils.raw_memmove(builder, *arguments, size_of(target.element))

    return types.none(target, target, INT), emit


@primitive
def _fill(target: PointerType, byte: Any, count: Any) -> Any:
    return types.none(target, types.uint8, INT), lambda c, b, s, a: cgutils.memset(
        b, a[0], b.mul(a[2], WORD(size_of(target.element))), a[1]
    )


@primitive
def _reallocate(memory: PointerType, size: Any) -> Any:
    return PointerType(u8)(memory, INT), lambda c, b, s, a: call_llvm(b, "tinysearch_realloc", ADDRESS, *a)


@primitive
def _prefetch(memory: PointerType) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        for_reading, into_every_level, as_data = HALF(0), HALF(3), HALF(1)
        call_llvm(
            builder, "llvm.prefetch.p0", ir.VoidType(), *arguments, for_reading, into_every_level, as_data
        )

    return types.none(memory), emit


@primitive
def _fail(code: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        with builder.if_then(BIT(1)):
            context.call_conv._return_errcode_raw(builder, builder.trunc(arguments[0], HALF))

    return types.none(INT), emit


# Bits


def on_bits(name: str, *flags: Any) -> Rule:
    return lambda bits: (INT(INT), lambda c, b, s, a: call_llvm(b, f"llvm.{name}.i64", WORD, a[0], *flags))


RULES.update(
    popcount=on_bits("ctpop"),
    trailing_zeros=on_bits("cttz", BIT(0)),
    leading_zeros=on_bits("ctlz", BIT(0)),
    byte_swap=on_bits("bswap"),
    shift_right=lambda *_: (INT(INT, INT), lambda c, b, s, a: b.lshr(*a)),
    wrapping_add=lambda *_: (INT(INT, INT), lambda c, b, s, a: b.add(*a)),
)


# Vectors


def shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(HALF, len(order))(order))


def lanewise(operation: Any, instruction: str) -> None:
    """`instruction` is the name of a method of the IR builder, or the symbol of a comparison."""
    compares = not instruction.isidentifier()

    @defines(operation, VectorType, 2)
    def rule(left: VectorType, right: Any) -> Any:
        lanes = left.lanes

        def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            first, second = arguments
            if not isinstance(right, VectorType):
                second = builder.insert_element(lanes(None), narrow(builder, second, lanes.element), HALF(0))
                second = shuffle(builder, second, second, [0] * lanes.count)
            if not compares:
                return getattr(builder, instruction)(first, second)
            compare = {f64: builder.fcmp_ordered, i32: builder.icmp_signed, i64: builder.icmp_signed}
            flags = compare.get(left.element, builder.icmp_unsigned)(instruction, first, second)
            return builder.zext(builder.bitcast(flags, ir.IntType(lanes.count)), WORD)

        operand = left if isinstance(right, VectorType) else numba_type(left.element)
        return (INT if compares else left)(left, operand), emit


for _name in ("add", "sub", "mul", "and_", "or_", "xor"):
    lanewise(getattr(operator, _name), _name)
for _name, _instruction in {"lshift": "shl", "rshift": "lshr", "eq": "==", "lt": "<", "ge": ">="}.items():
    lanewise(getattr(operator, _name), _instruction)


@defines(operator.getitem, VectorType, 2)
def _get_lane(vector: VectorType, lane: Any) -> Any:
    return INT(vector, INT), lambda c, b, s, a: b.zext(b.extract_element(*a), WORD)


@primitive
def _load_vector(source: PointerType) -> Any:
    vector = VectorType(source.element)
    return vector(source), lambda c, b, s, a: tagged(
        b, b.load(b.bitcast(a[0], vector.lanes.as_pointer()), align=1), data_kind(source.element)
    )


@primitive
def _store_vector(target: PointerType, lanes: Any) -> Any:
    signature = types.none(target, VectorType(target.element))
    return signature, lambda c, b, s, a: store(b, a[0], a[1], data_kind(target.element))


@primitive
def _lane_numbers() -> Any:
    return VectorType(u32)(), lambda *_: VectorType(u32).lanes(list(range(8)))


@primitive
def _permute(vector: VectorType, order: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        # LLVM has no portable shuffle by variable indices.
        if "+avx2" in FEATURES:
            return call_llvm(builder, "llvm.x86.avx2.permd", vector.lanes, *arguments)
        result = vector.lanes(None)
        sources = builder.and_(arguments[1], vector.lanes([7] * 8))
        for lane in map(HALF, range(8)):
            value = builder.extract_element(arguments[0], builder.extract_element(sources, lane))
            result = builder.insert_element(result, value, lane)
        return result

    return vector(vector, vector), emit


@primitive
def _running_sum(vector: VectorType) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        # Index 8 is a zero. The first two steps stay within each half, where shuffles are cheapest.
        sums = arguments[0]
        for order in ([8, 0, 1, 2, 8, 4, 5, 6], [8, 8, 0, 1, 8, 8, 4, 5], [8, 8, 8, 8, 3, 3, 3, 3]):
            sums = builder.add(sums, shuffle(builder, sums, vector.lanes(None), order))
        return sums

    return vector(vector), emit
