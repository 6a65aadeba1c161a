"""The rules for pointers, structs and bits. In short emitters, `b` is the builder and `a` the arguments."""

import operator
from typing import Annotated, Any, get_origin

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic

from tinysearch.native.backend.bounds import EMBEDDED, GROWING
from tinysearch.native.backend.checks import bounded, offset_by, reach, unchecked
from tinysearch.native.backend.program import leave_with, program_of
from tinysearch.native.backend.rules import (
    ADDRESS,
    BIT,
    BYTE,
    HALF,
    INT,
    PRIMITIVES,
    VECTOR_BYTES,
    WORD,
    ElementType,
    PointerType,
    Rule,
    defines,
    numba_type,
    primitive,
    size_of,
    stored_type,
)
from tinysearch.native.memory import Buffer, StructType, has_buffers, i32, u8

# mypy: disable-error-code="misc, untyped-decorator"

DATA = "data"  # The kind of all memory but struct fields, each of which is a kind of its own.


def with_kind(builder: Any, access: Any, kind: str) -> Any:
    """Promise LLVM that this access overlaps only others of its kind, so values can stay in registers."""
    module = builder.module
    node = module.add_metadata([kind, module.add_metadata(["tinysearch"]), WORD(0)])
    access.set_metadata("tbaa", module.add_metadata([node, node, WORD(0)]))
    return access


def load(context: Any, builder: Any, pointer: Any, offset: Any, element: Any, kind: str) -> Any:
    size = WORD(size_of(element))
    if isinstance(element, StructType):
        return offset_by(context, builder, pointer, offset)
    address = reach(context, builder, pointer, size, offset)
    if get_origin(element) is Annotated:
        return bounded(context, builder, address, size, EMBEDDED)
    stored = stored_type(element)
    value = with_kind(builder, builder.load(builder.bitcast(address, stored.as_pointer()), align=1), kind)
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
    with_kind(builder, builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1), kind)


def assign(
    context: Any, builder: Any, pointer: Any, offset: Any, element: Any, kind: str, value: Any
) -> None:
    address = reach(context, builder, pointer, WORD(size_of(element)), offset)
    store(builder, address, narrow(builder, value, stored_type(element)), kind)


def bytes_of(builder: Any, count: Any, element: Any) -> Any:
    return builder.mul(count, WORD(size_of(element)))


def advance(context: Any, builder: Any, address: Any, count: Any, element: Any) -> Any:
    return offset_by(context, builder, address, bytes_of(builder, count, element))


@infer_getattr
class StructFields(AttributeTemplate):
    key = PointerType

    def generic_resolve(self, struct: PointerType, name: str) -> Any:
        layout = getattr(struct.element, "layout", {})
        return numba_type(layout[name]) if name in layout else None


def field(struct: Any, name: str) -> tuple[Any, Any, str]:
    """A field's offset, annotation and alias kind."""
    return WORD(getattr(struct, name).offset), struct.layout[name], f"{struct.__name__}.{name}"


@lower_getattr_generic(PointerType)
def _get_field(context: Any, builder: Any, struct: PointerType, address: Any, name: str) -> Any:
    value = load(context, builder, address, *field(struct.element, name))
    if struct.element is Buffer and name == "data" and program_of(context).checks:
        capacity = _get_field(context, builder, struct, address, "capacity")
        return bounded(context, builder, value, capacity, GROWING)
    return value


@lower_setattr_generic(PointerType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    offset, annotation, kind = field(signature.args[0].element, name)
    value = context.cast(builder, arguments[1], signature.args[1], numba_type(annotation))
    assign(context, builder, arguments[0], offset, annotation, kind, value)


@defines(operator.getitem, PointerType)
def _get_item(memory: PointerType, index: Any) -> Any:
    element = memory.element
    return numba_type(element)(memory, INT), lambda c, b, s, a: load(
        c, b, a[0], bytes_of(b, a[1], element), element, DATA
    )


@defines(operator.setitem, PointerType)
def _set_item(memory: PointerType, index: Any, value: Any) -> Any:
    element = memory.element
    return types.none(memory, INT, numba_type(element)), lambda c, b, s, a: assign(
        c, b, a[0], bytes_of(b, a[1], element), element, DATA, a[2]
    )


@defines(operator.add, PointerType)
@defines(operator.iadd, PointerType)
def _add(memory: PointerType, count: Any) -> Any:
    return memory(memory, INT), lambda c, b, s, a: advance(c, b, a[0], a[1], memory.element)


@defines(operator.sub, PointerType)
@defines(operator.isub, PointerType)
def _subtract(end: PointerType, other: Any) -> Any:
    def distance(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        addresses = [builder.ptrtoint(unchecked(context, builder, each), WORD) for each in arguments]
        return builder.sdiv(builder.sub(*addresses), WORD(size_of(end.element)))

    if isinstance(other, PointerType):
        return INT(end, end), distance
    return end(end, INT), lambda c, b, s, a: advance(c, b, a[0], b.neg(a[1]), end.element)


@defines(bool, PointerType)
def _is_set(memory: PointerType) -> Any:
    return types.boolean(memory), lambda c, b, s, a: cgutils.is_not_null(b, a[0])


@defines(operator.not_, PointerType)
def _is_null(memory: PointerType) -> Any:
    return types.boolean(memory), lambda c, b, s, a: cgutils.is_null(b, a[0])


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def constant_table(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = context.make_array(signature.args[1])(context, builder, arguments[1])
    return bounded(
        context, builder, builder.bitcast(table.data, ADDRESS), builder.mul(table.nitems, table.itemsize)
    )


@primitive
def _cast(name: ElementType, memory: Any) -> Any:
    if isinstance(memory, types.Integer):
        return PointerType(name.element)(name, INT), lambda c, b, s, a: b.inttoptr(a[1], ADDRESS)
    if isinstance(memory, types.Array):
        return PointerType(name.element)(name, memory), constant_table
    return PointerType(name.element)(name, memory), lambda c, b, s, a: a[1]


@primitive
def _size_of(name: ElementType) -> Any:
    return INT(name), lambda *_: WORD(size_of(name.element))


@primitive
def _only(memory: PointerType, size: Any) -> Any:
    return memory(memory, INT), lambda c, b, s, a: bounded(c, b, a[0], a[1])


def allocate(context: Any, builder: Any, size: int) -> Any:
    with builder.goto_entry_block():
        room = builder.alloca(ir.ArrayType(BYTE, size))
    room.align = VECTOR_BYTES
    return bounded(context, builder, builder.bitcast(room, ADDRESS), WORD(size))


@primitive
def _stack(name: ElementType, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral) or has_buffers(name.element):
        return None
    size = size_of(name.element) * count.literal_value
    return PointerType(name.element)(name, count), lambda c, b, s, a: allocate(c, b, size)


@primitive
def _local(name: ElementType) -> Any:
    def emit(context: Any, builder: Any, *_: Any) -> Any:
        room = allocate(context, builder, size_of(name.element))
        cgutils.memset(builder, unchecked(context, builder, room), WORD(size_of(name.element)), 0)
        return room

    return None if has_buffers(name.element) else (PointerType(name.element)(name), emit)


@primitive
def _copy(target: PointerType, source: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        size = bytes_of(builder, arguments[2], target.element)
        to, start = (reach(context, builder, each, size) for each in arguments[:2])
        cgutils.raw_memmove(builder, to, start, size, 1)

    return types.none(target, target, INT), emit


@primitive
def _fill(target: PointerType, byte: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        size = bytes_of(builder, arguments[2], target.element)
        cgutils.memset(builder, reach(context, builder, arguments[0], size), size, arguments[1])

    return types.none(target, types.uint8, INT), emit


@primitive
def _reallocate(memory: PointerType, size: Any) -> Any:
    return PointerType(u8)(memory, INT), lambda c, b, s, a: call_llvm(b, "tinysearch_realloc", ADDRESS, *a)


@primitive
def _transcode(function: Any, state: Any, target: Any, room: Any, source: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        function, state, target, room, source, size = arguments
        target, source = reach(context, builder, target, room), reach(context, builder, source, size)
        given = [builder.inttoptr(state, ADDRESS), target, room, source, size]
        kind = ir.FunctionType(WORD, [argument.type for argument in given])
        return builder.call(builder.inttoptr(function, kind.as_pointer()), given)

    return INT(INT, INT, PointerType(u8), INT, PointerType(u8), INT), emit


@primitive
def _read_clock(function: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        now = cgutils.alloca_once(builder, WORD)
        kind = ir.FunctionType(HALF, [now.type, ADDRESS])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), [now, ADDRESS(None)])
        return builder.load(now)

    return INT(INT), emit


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
            leave_with(context, builder, builder.trunc(arguments[0], HALF))

    return types.none(INT), emit


def on_bits(name: str, *flags: Any) -> Rule:
    return lambda bits: (INT(INT), lambda c, b, s, a: call_llvm(b, f"llvm.{name}.i64", WORD, a[0], *flags))


PRIMITIVES.update(
    popcount=on_bits("ctpop"),
    trailing_zeros=on_bits("cttz", BIT(0)),
    leading_zeros=on_bits("ctlz", BIT(0)),
    byte_swap=on_bits("bswap"),
    float_bits=lambda value: (INT(types.float64), lambda c, b, s, a: b.bitcast(a[0], WORD)),
    shift_right=lambda bits, count: (INT(INT, INT), lambda c, b, s, a: b.lshr(*a)),
    wrapping_add=lambda left, right: (INT(INT, INT), lambda c, b, s, a: b.add(*a)),
)
