"""The rules for pointers, structs and bits. In short emitters, `b` is the builder and `a` the arguments."""

import operator
from typing import Annotated, Any, get_origin

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from tinysearch.native.backend.rules import (
    ADDRESS,
    BIT,
    BYTE,
    HALF,
    INT,
    RULES,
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
from tinysearch.native.memory import StructType, i32, u8

# mypy: disable-error-code="misc, untyped-decorator"

DATA = "data"  # The kind of all memory but struct fields, each of which is a kind of its own.


def tagged(builder: Any, access: Any, kind: str) -> Any:
    """Promise LLVM that this access overlaps only others of its kind, so values can stay in registers."""
    module = builder.module
    node = module.add_metadata([kind, module.add_metadata(["tinysearch"]), WORD(0)])
    access.set_metadata("tbaa", module.add_metadata([node, node, WORD(0)]))
    return access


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
        b, advance(b, a[0], a[1], element), element, DATA
    )


@defines(operator.setitem, PointerType, 3)
def _set_item(memory: PointerType, index: Any, value: Any) -> Any:
    element = memory.element
    return types.none(memory, INT, numba_type(element)), lambda c, b, s, a: store(
        b, advance(b, a[0], a[1], element), narrow(b, a[2], stored_type(element)), DATA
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


def on_bits(name: str, *flags: Any) -> Rule:
    return lambda bits: (INT(INT), lambda c, b, s, a: call_llvm(b, f"llvm.{name}.i64", WORD, a[0], *flags))


RULES.update(
    popcount=on_bits("ctpop"),
    trailing_zeros=on_bits("cttz", BIT(0)),
    leading_zeros=on_bits("ctlz", BIT(0)),
    byte_swap=on_bits("bswap"),
    float_bits=lambda _: (INT(types.float64), lambda c, b, s, a: b.bitcast(a[0], WORD)),
    shift_right=lambda *_: (INT(INT, INT), lambda c, b, s, a: b.lshr(*a)),
    wrapping_add=lambda *_: (INT(INT, INT), lambda c, b, s, a: b.add(*a)),
)
