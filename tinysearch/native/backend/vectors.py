"""The rules for vectors. In short emitters, `b` is the builder and `a` the arguments."""

import operator
from typing import Any

from llvmlite import ir
from numba import types

from tinysearch.native.backend.checks import reach
from tinysearch.native.backend.lowering import DATA, call_llvm, narrow, store, with_kind
from tinysearch.native.backend.program import program_of
from tinysearch.native.backend.rules import (
    HALF,
    INT,
    VECTOR_BYTES,
    WORD,
    PointerType,
    VectorType,
    defines,
    numba_type,
    primitive,
)
from tinysearch.native.memory import f64, i32, i64, u32

# mypy: disable-error-code="misc, untyped-decorator"


def shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(HALF, len(order))(order))


def lanewise(operation: Any, instruction: str) -> None:
    """`instruction` is the name of a method of the IR builder, or the symbol of a comparison."""
    compares = not instruction.isidentifier()

    @defines(operation, VectorType)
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


@defines(operator.getitem, VectorType)
def _get_lane(vector: VectorType, lane: Any) -> Any:
    return INT(vector, INT), lambda c, b, s, a: b.zext(b.extract_element(*a), WORD)


@primitive
def _load_vector(source: PointerType) -> Any:
    vector = VectorType(source.element)
    return vector(source), lambda c, b, s, a: with_kind(
        b, b.load(b.bitcast(reach(c, b, a[0], WORD(VECTOR_BYTES)), vector.lanes.as_pointer()), align=1), DATA
    )


@primitive
def _store_vector(target: PointerType, lanes: Any) -> Any:
    signature = types.none(target, VectorType(target.element))
    return signature, lambda c, b, s, a: store(b, reach(c, b, a[0], WORD(VECTOR_BYTES)), a[1], DATA)


@primitive
def _lane_numbers() -> Any:
    return VectorType(u32)(), lambda *_: VectorType(u32).lanes(list(range(8)))


@primitive
def _permute(vector: VectorType, order: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        # LLVM has no portable shuffle by variable indices.
        if "+avx2" in program_of(context).target.features:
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
