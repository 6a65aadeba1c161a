"""Machine operations that only kernels can call. `backend/` defines them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from tinysearch.native.memory import Ptr, Vector, u8, u32

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

# mypy: disable-error-code="empty-body"


class Primitive:
    """Stands for an operation in a kernel's source."""

    def __init__(self, declaration: Callable[..., Any]) -> None:
        self.name = declaration.__name__


if TYPE_CHECKING:

    def primitive(declaration: F) -> F: ...
else:
    primitive = Primitive


@primitive
def cast(element: type[T], memory: Any) -> Ptr[T]:
    """See a pointer, or an integer address, as a pointer to `element`. No alignment is needed."""


@primitive
def size_of(element: type) -> int:
    """The bytes that one `element` takes."""


@primitive
def stack(element: type[T], count: int) -> Ptr[T]:
    """Room for a constant `count` of elements, not cleared, until the calling function returns."""


@primitive
def local(struct: type[T]) -> T:
    """A zeroed struct that lives until the calling function returns. It must not embed a `Buffer`."""


@primitive
def copy(target: Ptr[T], source: Ptr[T], count: int) -> None:
    """Copy `count` elements; the ranges may overlap."""


@primitive
def fill(target: Ptr[T], byte: int, count: int) -> None:
    """Set every byte of `count` elements."""


@primitive
def reallocate(memory: Ptr[u8], size: int) -> Ptr[u8]:
    """C's `realloc`."""


@primitive
def transcode(function: int, state: int, target: Ptr[u8], room: int, source: Ptr[u8], size: int) -> int:
    """Call the C function at an address with the other arguments. Compressors have this form."""


@primitive
def read_clock(function: int) -> int:
    """The time that the C function at an address writes to its first argument. Any second one is null."""


@primitive
def only(memory: Ptr[u8], size: int) -> Ptr[u8]:
    """The same pointer, which the checked mode then holds to these `size` bytes."""


@primitive
def prefetch(memory: Ptr[T]) -> None:
    """Start loading a cache line. Any address is safe."""


@primitive
def fail(code: int) -> NoReturn:
    """Leave the kernel, and raise the `Failure` with this code in Python."""


@primitive
def popcount(bits: int) -> int:
    """How many bits are set."""


@primitive
def trailing_zeros(bits: int) -> int:
    """The place of the lowest set bit; 64 if there is none."""


@primitive
def leading_zeros(bits: int) -> int:
    """The clear bits above the highest set one; 64 if there is none."""


@primitive
def byte_swap(bits: int) -> int:
    """The eight bytes in reverse order."""


@primitive
def float_bits(value: float) -> int:
    """A float's bits. For floats that are not negative, they order as the floats do."""


@primitive
def shift_right(bits: int, count: int) -> int:
    """Shift zeros in from the top, where `>>` copies the sign. `count` is below 64."""


@primitive
def wrapping_add(left: int, right: int) -> int:
    """Add modulo 2**64. Plain `+` must not overflow; plain `*` wraps."""


@primitive
def load_vector(source: Ptr[T]) -> Vector[T]:
    """The 32 bytes at `source`."""


@primitive
def store_vector(target: Ptr[T], lanes: Vector[T]) -> None:
    """Write 32 bytes at `target`."""


@primitive
def lane_numbers() -> Vector[u32]:
    """The lanes 0, 1, ... 7."""


@primitive
def permute(lanes: Vector[u32], order: Vector[u32]) -> Vector[u32]:
    """Lane i of the result is `lanes[order[i] % 8]`."""


@primitive
def running_sum(lanes: Vector[u32]) -> Vector[u32]:
    """Lane i of the result is the sum of lanes 0 to i."""
