"""A lazy attribute has one value, and never makes a thread wait for another."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tinysearch.lazy import lazy


def test_threads_that_race_get_one_value_and_hold_no_lock_for_a_fork_to_inherit():
    both_inside = threading.Barrier(2)

    class Shared:
        @lazy
        def value(self):
            both_inside.wait(timeout=10)
            return object()

    shared = Shared()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: shared.value, range(2))
    assert first is second is shared.value
