"""Pointers and structs: the memory that Python and kernels share."""

import ctypes
import inspect
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Self, TypeAlias, TypeVar, get_origin

import numpy as np
from numpy.typing import DTypeLike, NDArray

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

        def __getitem__(self, index: int) -> T: ...
        def __setitem__(self, index: int, value: T) -> None: ...
        def __add__(self, count: int) -> "Ptr[T]": ...
        def __sub__(self, other: "Ptr[T]") -> int: ...
        def __bool__(self) -> bool: ...

    class Vector(Generic[T]):
        """32 bytes of `T` lanes. A scalar operand fills every lane; a comparison gives a bit a lane."""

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


def pointer(memory: Any) -> Any:
    """The address of a struct or contiguous buffer (null for `None`), for a kernel or a struct's field."""
    if memory is None:
        return None
    if isinstance(memory, (ctypes.Structure, ctypes.Array)):
        address = Address(ctypes.addressof(memory))
    elif type(memory) is np.ndarray and memory.flags.writeable:
        address = Address(ctypes.addressof(NOTHING.from_buffer(memory)))  # The next way takes thrice as long.
    else:
        address = Address(np.frombuffer(memory, np.uint8).ctypes.data)
    address.owner = memory
    return address


if TYPE_CHECKING:
    StructType = type
    _Structure = ctypes.Structure
else:

    class StructType(type(ctypes.Structure)):
        """Lays a struct out from its annotations."""

        def __init__(cls, *args):
            super().__init__(*args)
            annotations = inspect.get_annotations(cls)
            cls.layout = {
                name: kind for name, kind in annotations.items() if get_origin(kind) is not ClassVar
            }
            if cls.layout:
                cls._fields_ = [(name, ctype_of(kind)) for name, kind in cls.layout.items()]
            cls.owned = vars(cls).get("owned") or [
                getattr(cls, name).offset + offset
                for name, kind in cls.layout.items()
                for offset in getattr(kind, "owned", ())
            ]

    class _Structure(ctypes.Structure, metaclass=StructType):
        pass


class Struct(_Structure):
    """A record that Python and kernels both read and write by attribute. It starts zeroed.

    A field is an `int`, `float`, `bool`, `u8`, `u16`, `u32`, a `Ptr[T]`, another struct (embedded),
    a `Ref[OtherStruct]` (by address), or `Annotated[Ptr[T], n]` (an embedded array of n).
    A kernel must not reach one field both by name and through a `cast`.
    Python sets a pointer field to `pointer(memory)`, which then lives as long as the struct.
    """

    layout: ClassVar[dict[str, Any]]
    owned: ClassVar[list[int]]  # The offsets of its embedded buffers.
    _free = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))
    _pointer_in = ctypes.c_void_p.from_buffer
    # No Python code may run here: ctypes would turn a Ctrl-C in it into an `ArgumentError`.
    _as_parameter_ = property(ctypes.addressof)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if type(value) is Address:
            root: Any = self
            while root._b_base_ is not None:
                root = root._b_base_
            vars(root)[f"{ctypes.addressof(self)}.{name}"] = value

    @classmethod
    def array(cls, count: int) -> "ctypes.Array[Self]":
        """`count` zeroed structs, side by side. They must not embed a `Buffer`, which nothing would free."""
        assert not cls.owned
        return (cls * count)()

    def __del__(self) -> None:
        for offset in self.owned if self._b_needsfree_ else ():
            self._free(self._pointer_in(self, offset).value)


class Buffer(Struct):
    """Bytes that a kernel grows as it needs. Python frees them with the struct that it created."""

    owned: ClassVar[list[int]] = [0]

    data: Ptr[u8]
    size: int
    capacity: int

    def view(self, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """The contents, valid until the buffer next grows or is freed."""
        address: Any = self.data or ctypes.addressof(self)  # Even an empty view may not start at null.
        return np.frombuffer(MEMORY.from_address(address), np.uint8, self.size).view(dtype)

    def release(self) -> None:
        self._free(self.data)
        self.data, self.size, self.capacity = pointer(None), 0, 0


# One type for views of any size, since ctypes keeps each type that it makes.
MEMORY: Any = ctypes.c_char * (1 << 46)
