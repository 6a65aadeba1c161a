"""The kernel language: failures, buffers, and the memory that Python and kernels share."""

import gc
import sys
import tracemalloc
import weakref

import numpy as np
import pytest

from tinysearch.native import (
    Buffer,
    Failure,
    Ptr,
    Ref,
    Struct,
    Vector,
    append,
    fail,
    inline,
    kernel,
    pointer,
    reserve,
    routine,
    u8,
    u32,
)
from tinysearch.native.checking import CHECKED


class Holder(Struct):
    values: Ptr[u32]
    small: u8
    ratio: float
    out: Buffer


@inline
def refuse_negative(value: int, code: int) -> None:
    if value < 0:
        fail(code)


@routine
def checked(value: int, code: int) -> int:
    refuse_negative(value, code)
    return value


@kernel
def negated(value: int, code: int) -> int:
    return -checked(value, code)


@kernel
def count_up(holder: Holder, count: int, room: int) -> None:
    reserve(holder.out, room)
    for i in range(count):
        append(holder.out, i)


@kernel
def subtract(holder: Holder) -> int:
    holder.ratio = holder.values[0] / holder.small
    return holder.small - holder.values[0]


def test_a_failure_deep_in_a_kernel_raises_its_own_exception():
    first, second = Failure(lambda: KeyError("first")), Failure(lambda: ValueError("second"))
    with pytest.raises(KeyError, match="first"):
        negated(-1, first.code)
    with pytest.raises(ValueError, match="second"):
        negated(-1, second.code)
    assert negated(2**62 - 1, first.code) == 1 - 2**62


def test_a_buffer_keeps_its_contents_as_it_grows_and_when_memory_runs_out():
    holder = Holder()
    count_up(holder, 100_000, 0)
    with pytest.raises(MemoryError):
        count_up(holder, 1, 1 << 60)
    assert holder.out.view().tolist() == [n % 256 for n in range(100_000)]


def test_narrow_unsigned_values_are_signed_64_bit_in_arithmetic():
    holder = Holder(pointer(np.array([2**32 - 1], np.uint32)), 255)
    assert (subtract(holder), holder.ratio) == (256 - 2**32, (2**32 - 1) / 255)


def test_a_struct_keeps_alive_what_it_points_to_and_no_longer():
    values = np.zeros(4, np.uint32)
    holder, watched = Holder(pointer(values)), weakref.ref(values)
    del values
    gc.collect()
    assert watched() is not None
    del holder
    assert watched() is None


@pytest.mark.skipif(CHECKED, reason="the checked mode tags arguments in Python")
def test_passing_a_struct_runs_no_python_code_where_ctypes_would_hide_a_ctrl_c():
    holder, entered = Holder(), []
    count_up(holder, 0, 0)
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    count_up(holder, 0, 0)
    sys.setprofile(None)
    assert entered == ["__call__"]


@pytest.mark.parametrize("fate", ["dies", "grows", "is released"])
def test_a_view_keeps_its_memory_whatever_happens_to_the_buffer(fate):
    holder = Holder()
    count_up(holder, 1000, 0)
    views = [holder.out.view(), holder.out.view()[500:]]
    if fate == "dies":
        del holder
    elif fate == "grows":
        count_up(holder, 1, 1 << 20)
        assert holder.out.view().tolist() == [n % 256 for n in range(1000)] + [0]
    else:
        holder.out.release()
    litter = [b"x" * size for size in range(1000, 2100)]  # Takes the place of memory that was freed.
    assert litter and views[0].tolist() == [n % 256 for n in range(1000)]
    del views[0]
    assert views[0].tolist() == [n % 256 for n in range(500, 1000)]


@pytest.mark.parametrize("viewed", [False, True])
def test_a_buffers_memory_is_freed_with_the_last_that_has_it(viewed):
    count_up(Holder(), 0, 0)
    gc.disable()
    tracemalloc.start()
    try:
        for _ in range(3):
            holder = Holder()
            for room in (1 << 20, 4 << 20):
                count_up(holder, 1, room)
                view = holder.out.view() if viewed else None
            assert tracemalloc.get_traced_memory()[0] > 4 << 20
            del holder, view
        assert tracemalloc.get_traced_memory()[0] < 1 << 20
    finally:
        tracemalloc.stop()
        gc.enable()


def test_freeing_runs_no_python_code_which_would_swallow_a_ctrl_c():
    viewed, plain, entered = Holder(), Holder(), []
    count_up(viewed, 1, 0)
    count_up(plain, 1, 0)
    doomed = [viewed, viewed.out, viewed.out.view(), plain, Failure(KeyError)]
    del viewed, plain
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    doomed.clear()
    sys.setprofile(None)
    assert entered == []


class Tree(Struct):
    value: int
    left: Ref["Tree"]
    others: Ref["Forest"]


class Forest(Struct):
    trees: Ptr[Tree]
    count: int


@routine
def weigh_forest(forest: Forest) -> tuple[int, int]:
    total = 0
    for i in range(forest.count):
        total += weigh_tree(forest.trees[i])
    return total, forest.count


@kernel
def weigh_tree(tree: Tree) -> int:
    total, count = weigh_forest(tree.others) if tree.others else (0, 0)
    return tree.value + total + 1000 * count + (weigh_tree(tree.left) if tree.left else 0)


def test_structs_and_routines_may_refer_to_each_other():
    leaves = Tree.array(2)
    leaves[0].value, leaves[1].value = 1, 2
    assert weigh_tree(Tree(4, pointer(Tree(8)), pointer(Forest(pointer(leaves), 2)))) == 2015


def test_routines_may_call_each_other_across_modules_that_import_each_other(tmp_path, monkeypatch):
    source = """
import parity_{other} as other
from tinysearch.native import kernel

@kernel
def holds(n: int) -> bool:
    return other.holds(n - 1) if n else {at_zero}
"""
    (tmp_path / "parity_even.py").write_text(source.format(other="odd", at_zero=True))
    (tmp_path / "parity_odd.py").write_text(source.format(other="even", at_zero=False))
    monkeypatch.syspath_prepend(tmp_path)
    import parity_even

    assert [parity_even.holds(n) for n in range(4)] == [1, 0, 1, 0]


@pytest.mark.parametrize("annotation", [str, "int", np.int32, list[int], Ptr[str], Ptr, int | None])
def test_an_unknown_annotation_is_an_error(annotation):
    def takes(value: annotation) -> int: ...

    def gives(value: int) -> annotation: ...

    for function, name in [(takes, "value"), (gives, "return")]:
        with pytest.raises(TypeError, match=f"{function.__name__} cannot have the annotation .* for {name}"):
            routine(function)
    with pytest.raises(TypeError, match=r"Odd cannot have the annotation .* for value"):

        class Odd(Struct):
            value: annotation


def test_what_has_no_annotation_or_cannot_cross_to_python_is_an_error():
    def bare(value: int): ...

    def fraction(value: int) -> float: ...

    def lanes(value: Vector[u32]) -> int: ...

    for function in (bare, fraction, lanes):
        with pytest.raises(TypeError, match=function.__name__):
            kernel(function)
