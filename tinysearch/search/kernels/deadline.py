"""The moment at which a search gives up. Every loop of a kernel that can run long checks it."""

from tinysearch.deadlines import overdue
from tinysearch.native import Failure, Struct, fail, inline, read_clock, routine

timed_out = Failure(overdue, code=10)
TIMED_OUT = timed_out.code


class Deadline(Struct):
    clock: int
    at: int  # In nanoseconds.


@routine
def fail_if_passed(deadline: Deadline) -> None:
    if read_clock(deadline.clock) >= deadline.at:
        fail(TIMED_OUT)


@inline
def check_time(deadline: Deadline) -> None:
    """The deadline is null if there is none."""
    if deadline:
        fail_if_passed(deadline)
