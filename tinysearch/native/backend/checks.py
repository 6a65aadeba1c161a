"""Makes, moves and follows pointers: bare or, in the checked mode, through `bounds.py`."""

from typing import Any

from llvmlite import ir

from tinysearch.native.backend import bounds
from tinysearch.native.backend.program import leave_with, program_of
from tinysearch.native.backend.rules import ADDRESS, BYTE, WORD

NO_OFFSET = WORD(0)


def bounded(context: Any, builder: Any, address: Any, size: Any, kind: int = bounds.PIECE) -> Any:
    """A pointer that may reach only the `size` bytes at `address`."""
    if not program_of(context).checks:
        return address
    return _through(context, builder, bounds.bound, address, size, WORD(kind))


def offset_by(context: Any, builder: Any, pointer: Any, offset: Any) -> Any:
    if not program_of(context).checks:
        return builder.gep(pointer, [offset])
    return _through(context, builder, bounds.move, pointer, offset)


def reach(context: Any, builder: Any, pointer: Any, size: Any, offset: Any = NO_OFFSET) -> Any:
    """The address at which to read or write `size` bytes."""
    if not program_of(context).checks:
        return builder.gep(pointer, [offset])
    return _through(context, builder, bounds.access, pointer, offset, size)


def unchecked(context: Any, builder: Any, pointer: Any) -> Any:
    """The pointer's plain address."""
    if not program_of(context).checks:
        return pointer
    return builder.inttoptr(builder.and_(builder.ptrtoint(pointer, WORD), WORD(bounds.ADDRESS_MASK)), ADDRESS)


def call(context: Any, builder: Any, routine: Any, arguments: Any) -> Any:
    """Call a routine, and pass its failure on."""
    program = program_of(context)
    status, result = program.call(builder, routine, arguments)
    with builder.if_then(status.is_error, likely=False):
        if program.checks:
            place = context.insert_const_string(
                builder.module, f"{program.routine.name}, line {program.line}"
            )
            details = builder.sext(status.code, WORD), builder.ptrtoint(place, WORD)
            program.call(builder, bounds.leave_trail, [_symbol(builder, "tinysearch_trail"), *details])
        leave_with(context, builder, status.code)
    return result


def _through(context: Any, builder: Any, routine: Any, pointer: Any, *rest: Any) -> Any:
    arguments = [_symbol(builder, "tinysearch_bounds"), builder.ptrtoint(pointer, WORD), *rest]
    if routine is bounds.access:  # Only it can fail.
        return builder.inttoptr(call(context, builder, routine, arguments), ADDRESS)
    return builder.inttoptr(program_of(context).call(builder, routine, arguments)[1], ADDRESS)


def _symbol(builder: Any, name: str) -> Any:
    """The address of a table that the loader supplies."""
    table = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, ir.ArrayType(BYTE, 0), name)
    return builder.bitcast(table, ADDRESS)
