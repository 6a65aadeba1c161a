"""Pointers and structs: the memory that Python and kernels share."""

import ctypes
import functools
import inspect
import operator
import sys
from dataclasses import dataclass
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeAlias,
    TypeVar,
    get_origin,
    overload,
)

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tinysearch.native import checking

T = TypeVar("T")


@dataclass(frozen=True)
class Scalar:
    """A number as it lies in memory."""

    name: str
    ctype: Any


if TYPE_CHECKING:
    u8: TypeAlias = int
    u16: TypeAlias = int
    u32: TypeAlias = int
    i32: TypeAlias = int
    i64: TypeAlias = int
    f64: TypeAlias = float

    class Ptr(Generic[T]):
        """The address of consecutive `T`s. Indexing structs gives a reference to one, not a copy."""

        element: Any

        def __getitem__(self, index: int) -> T: ...
        def __setitem__(self, index: int, value: T) -> None: ...
        def __add__(self, count: int) -> "Ptr[T]": ...
        @overload
        def __sub__(self, other: "Ptr[T]") -> int: ...
        @overload
        def __sub__(self, other: int) -> "Ptr[T]": ...
        def __sub__(self, other: Any) -> Any: ...
        def __bool__(self) -> bool: ...

    class Vector(Generic[T]):
        """32 bytes of `T` lanes. A scalar operand fills every lane; a comparison gives a bit a lane."""

        element: Any

        def __getitem__(self, lane: int) -> T: ...
        def __add__(self, other: "Vector[T] | T") -> "Vector[T]": ...
        def __sub__(self, other: "Vector[T] | T") -> "Vector[T]": ...
        def __mul__(self, other: "Vector[T] | T") -> "Vector[T]": ...
        def __and__(self, other: "Vector[T] | T") -> "Vector[T]": ...
        def __or__(self, other: "Vector[T] | T") -> "Vector[T]": ...
        def __xor__(self, other: "Vector[T] | T") -> "Vector[T]": ...
        def __lshift__(self, other: "Vector[T] | T") -> "Vector[T]": ...
        def __rshift__(self, other: "Vector[T] | T") -> "Vector[T]": ...
        def __eq__(self, other: "Vector[T] | T") -> int: ...  # type: ignore[override]
        def __lt__(self, other: "Vector[T] | T") -> int: ...
        def __ge__(self, other: "Vector[T] | T") -> int: ...

    Ref: TypeAlias = Annotated[T, "held by address"]
else:
    u8 = Scalar("u8", ctypes.c_uint8)
    u16 = Scalar("u16", ctypes.c_uint16)
    u32 = Scalar("u32", ctypes.c_uint32)
    i32 = Scalar("i32", ctypes.c_int32)
    i64 = Scalar("i64", ctypes.c_int64)
    f64 = Scalar("f64", ctypes.c_double)

    @dataclass(frozen=True)
    class _Of:
        element: Any

        def __class_getitem__(cls, element):
            return cls(element)

    class Ptr(_Of):
        pass

    class Vector(_Of):
        pass

    Ref = Ptr

PLAIN_TYPES: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}


def is_element(annotation: Any) -> bool:
    """Whether memory can hold what is so annotated."""
    if isinstance(annotation, Ptr):
        return is_element(annotation.element)
    return isinstance(annotation, Scalar | StructType) or annotation in (int, float, bool)


def ctype_of(annotation: Any) -> Any:
    """The ctypes type that holds a struct field of this annotation."""
    if get_origin(annotation) is Annotated:
        return ctype_of(annotation.__origin__.element) * annotation.__metadata__[0]
    if isinstance(annotation, Scalar):
        return annotation.ctype
    if isinstance(annotation, Ptr):
        return ctypes.c_void_p
    return PLAIN_TYPES.get(annotation, annotation)


NOTHING: Any = ctypes.c_char * 0


def trim_heap() -> None:
    """Give freed memory back to the system. glibc keeps it in a heap for each thread."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Address(int):
    """An address that keeps the memory's owner alive."""

    owner: object


def pointer(memory: Any, padding: int = 0) -> Any:
    """The address of a struct or contiguous buffer (null for `None`), for a kernel or a struct's field.

    If it is a part of something larger, such as a mapped file, kernels may read `padding` bytes past it.
    """
    if memory is None:
        return None
    if checking.CHECKED:
        start, end = checking.extent_of(memory)
        tag = checking.Tag(start, min(end + padding, checking.extent_of(checking.whole_of(memory))[1]))
        address, memory = Address(start | tag.bits), (memory, tag)
    elif isinstance(memory, (ctypes.Structure, ctypes.Array)):
        address = Address(ctypes.addressof(memory))
    elif type(memory) is np.ndarray and memory.flags.writeable:
        address = Address(ctypes.addressof(NOTHING.from_buffer(memory)))  # The next way takes thrice as long.
    else:
        address = Address(np.frombuffer(memory, np.uint8).ctypes.data)
    address.owner = memory
    return address


# Python drops an exception that is raised in a finalizer, and a Ctrl-C is raised in whatever Python code runs
# next. So no finalizer here is Python code: each `__del__` is a property that gives a chain of C functions.
_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


class Allocation(ctypes.c_void_p):
    """Frees the memory that it points to when it dies."""

    __del__ = property(functools.partial(functools.partial, _free))


def _start_owning(struct: Any, *values: Any, **named: Any) -> None:
    """The `__init__` of a struct that embeds buffers."""
    ctypes.Structure.__init__(struct, *values, **named)
    start = ctypes.addressof(struct)
    allocations = [ctypes.c_void_p.from_address(start + offset) for offset in struct._allocations]
    vars(struct)["_free_buffers"] = functools.partial(list, map(_free, allocations))


if TYPE_CHECKING:

    class StructType(type):
        layout: dict[str, Any]

    _Structure = ctypes.Structure
else:

    class StructType(type(ctypes.Structure)):
        """Lays a struct out from its annotations."""

        def __init__(cls, *args):
            super().__init__(*args)
            annotations = inspect.get_annotations(cls)
            fields = {name: kind for name, kind in annotations.items() if get_origin(kind) is not ClassVar}
            for name, kind in fields.items():
                if not _is_field(kind):
                    raise TypeError(f"{cls.__name__} cannot have the annotation {kind!r} for {name}.")
            if fields:
                cls._fields_ = [(name, ctype_of(kind)) for name, kind in fields.items()]
            cls._annotations = fields
            cls._allocations = [
                getattr(cls, name).offset + offset
                for name, kind in fields.items()
                for offset in _allocations_in(kind)
            ] or [getattr(cls, name).offset for name in vars(cls).get("_owns", ())]
            if cls._allocations:
                cls.__init__, cls.__del__ = _start_owning, property(operator.attrgetter("_free_buffers"))

        @property
        def layout(cls):
            """Each field's annotation, with the structs that were named in quotes looked up."""
            names = {cls.__name__: cls}
            return {
                name: Ptr(names.get(kind.element) or getattr(sys.modules[cls.__module__], kind.element))
                if _is_forward(kind)
                else kind
                for name, kind in cls._annotations.items()
            }

    def _is_forward(kind):
        return isinstance(kind, Ptr) and isinstance(kind.element, str)

    def _is_field(kind):
        if get_origin(kind) is Annotated:
            return isinstance(kind.__origin__, Ptr) and is_element(kind.__origin__)
        return is_element(kind) or _is_forward(kind)

    def _allocations_in(kind):
        """The offsets in a field of the pointers that must be freed."""
        if get_origin(kind) is not Annotated:
            return getattr(kind, "_allocations", [])
        element, count = kind.__origin__.element, kind.__metadata__[0]
        offsets = _allocations_in(element)
        return [offset + i * ctypes.sizeof(element) for offset in offsets for i in range(count)]

    class _Structure(ctypes.Structure, metaclass=StructType):
        pass


def has_buffers(element: Any) -> bool:
    return bool(getattr(element, "_allocations", None))


class Struct(_Structure):
    """A record that Python and kernels both read and write by attribute. It starts zeroed.

    A field is an `int`, `float`, `bool`, `u8`, `u16`, `u32`, a `Ptr[T]`, another struct (embedded),
    a `Ref[OtherStruct]` (by address), or `Annotated[Ptr[T], n]` (an embedded array of n).
    `Ref["Name"]` and `Ptr["Name"]` name this struct, or a later one of its module.
    A kernel must not reach one field both by name and through a `cast`.
    Python sets a pointer field to `pointer(memory)`, which then lives as long as the struct.
    """

    layout: ClassVar[dict[str, Any]]
    _free_buffers = tuple  # Does nothing, for a struct that is a part of another.
    # No Python code may run here: ctypes would turn a Ctrl-C in it into an `ArgumentError`.
    _as_parameter_ = property(ctypes.addressof)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if type(value) is Address:
            self._kept()[ctypes.addressof(self), name] = value

    def _kept(self) -> dict[Any, Any]:
        """What lives as long as the outermost struct or array that this one is a part of."""
        root: Any = self
        while root._b_base_ is not None:
            root = root._b_base_
        kept: dict[Any, Any] = vars(root)
        return kept

    @classmethod
    def array(cls, count: int) -> "ctypes.Array[Self]":
        """`count` zeroed structs, side by side. They must not embed a `Buffer`, which nothing would free."""
        assert not has_buffers(cls)
        return (cls * count)()


class Buffer(Struct):
    """Bytes that a kernel grows as it needs. They are freed with the struct that Python created."""

    _owns = ("allocation",)

    data: Ptr[u8]
    size: int
    capacity: int
    allocation: Ptr[u8]  # The same as `data`, or null once a view shares it.

    def view(self, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """The contents, in place. If the buffer grows, is released or dies, the view keeps the old memory."""
        address: Any = self.data
        if not address:
            return np.empty(0, dtype)
        # The buffer and its views now share an `Allocation`. Threads that race here all get the same one.
        shared = self._kept().setdefault((ctypes.addressof(self), "views"), {})
        allocation = shared.setdefault(address, Allocation())
        self.allocation = pointer(None)
        allocation.value = address
        for outgrown in shared.keys() - {address}:
            shared.pop(outgrown, None)
        memory = MEMORY.from_address(address)
        memory.allocation = allocation
        return np.frombuffer(memory, np.uint8, self.size).view(dtype)

    def contents(self) -> bytes:
        """A copy, which for a few bytes is quicker than a view."""
        return ctypes.string_at(self.data, self.size)  # type: ignore[arg-type]

    def release(self) -> None:
        """Empty the buffer, and free its memory unless a view has it."""
        allocation = self.allocation
        ctypes.memset(ctypes.addressof(self), 0, ctypes.sizeof(self))
        self._kept().pop((ctypes.addressof(self), "views"), None)
        _free(allocation)


# One type for views of any size, since ctypes keeps each type that it makes.
MEMORY: Any = ctypes.c_char * (1 << 46)
