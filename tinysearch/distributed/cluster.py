"""Reaching a Dask cluster, or starting one on this machine, and running tasks on it."""

import contextlib
import logging
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from multiprocessing import resource_tracker
from typing import Any, TypeVar

import dask
from dask.system import CPU_COUNT
from dask.utils import parse_timedelta
from distributed import Client, LocalCluster, SchedulerPlugin, WorkerPlugin, get_client

from tinysearch.errors import SchemaError, StorageError, missing_extra
from tinysearch.parameters import check_setting

# mypy: disable-error-code="no-untyped-call"

T = TypeVar("T")

LOOPBACK = "127.0.0.1"
POLL_SECONDS = 0.5
FAILED = ("error", "cancelled")
PATIENCE = "distributed.comm.timeouts.connect"  # A setting of Dask's.

log = logging.getLogger("tinysearch.cluster")


class NoDashboard(SchedulerPlugin, WorkerPlugin):  # type: ignore[misc]
    """Closes the HTTP port that every Dask process opens, even with the dashboard turned off."""

    async def start(self, scheduler: Any) -> None:
        scheduler.http_server.stop()

    def setup(self, worker: Any) -> None:
        worker.http_server.stop()


@contextlib.contextmanager
def connect(address: str | None = None, *, workers: int | None = None) -> Iterator[Client]:
    """A client of the scheduler at `address`, or else of a local cluster that stops with the block.

    The local one has a process for each core, or `workers` if that is fewer.
    """
    with contextlib.ExitStack() as stack:
        with contextlib.nullcontext() if address else _holding_ctrl_c():
            target = address or stack.enter_context(_local_cluster(workers))
        try:
            client = stack.enter_context(Client(target))
        except OSError as error:
            raise StorageError(
                f"No Dask scheduler answers at {address}. Check that it is running."
            ) from error
        except ValueError as error:
            raise SchemaError(
                f"{address!r} is not a scheduler's address, such as tcp://host:8786."
            ) from error
        yield client


@contextlib.contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A terminal sends Ctrl-C to the workers too. Those started here ignore it, and wait to be stopped."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # Starting it would unblock the signal.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _local_cluster(workers: int | None) -> LocalCluster:
    if workers is not None:
        check_setting("workers", workers, 1, whole=True)
    try:
        return LocalCluster(
            n_workers=min(workers or CPU_COUNT, CPU_COUNT),
            threads_per_worker=1,
            memory_limit=0,  # Dask counts mapped pages as a worker's own, and would kill it.
            host=LOOPBACK,
            security=True,  # Throwaway TLS keys: otherwise any user of this machine could run code on it.
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False, "plugins": [NoDashboard()]},
            plugins=[NoDashboard()],
            silence_logs=logging.CRITICAL,  # A task's error reaches the caller, and need not be logged too.
        )
    except ImportError as error:
        raise missing_extra("A local cluster", "dask", "cryptography") from error


@contextlib.contextmanager
def client_or_default(client: Client | None, workers: int | None) -> Iterator[Client]:
    """The client given, or Dask's current one, or that of a local cluster for the length of the block."""
    with contextlib.ExitStack() as stack:
        if client is None:
            try:
                client = get_client()
            except ValueError:
                client = stack.enter_context(connect(workers=workers))
        yield client


def submit(client: Client, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Start a task. Dask would otherwise take it for an earlier one that looks the same."""
    return client.submit(function, *arguments, key=f"tinysearch-{name}-{os.urandom(16).hex()}")


def gather(
    client: Client, futures: list[Any], poll: Callable[[], object] = lambda: None, every: float = POLL_SECONDS
) -> list[Any]:
    """The futures' results, with a call of `poll` `every` so often. If one fails, the rest are cancelled."""
    try:
        idle_since = None
        while not _wait(futures, every):
            poll()
            idle_since = None if client.nthreads() else _bear_with_no_workers(client, idle_since)
        poll()
        return list(client.gather(futures))
    except BaseException:
        client.cancel(futures)
        raise


def _wait(futures: list[Any], seconds: float) -> bool:
    """Whether, after a moment, all are done or one has failed."""
    deadline = time.monotonic() + seconds
    with contextlib.suppress(TimeoutError):
        for future in futures:  # Dask's own `wait` works only for the default client.
            if not future.done() and future.exception(timeout=max(deadline - time.monotonic(), 0.001)):
                break
    return all(future.done() for future in futures) or any(future.status in FAILED for future in futures)


def _bear_with_no_workers(client: Client, since: float | None) -> float:
    """Workers may be on their way. They get as long as Dask gives any connection."""
    patience, address = parse_timedelta(dask.config.get(PATIENCE)), client.scheduler.address
    if since is None:
        log.warning("The cluster at %s has no workers. Waiting up to %g s for one.", address, patience)
        return time.monotonic()
    if time.monotonic() - since > patience:
        raise StorageError(
            f"The cluster at {address} has had no workers for {patience:g} s.",
            advice=f"Start some with `dask worker {address}`, and try again.",
        )
    return since


def run_each(
    client: Client,
    name: str,
    function: Callable[[Any], T],
    items: Iterable[Any],
    poll: Callable[[], object] = lambda: None,
) -> list[T]:
    """`function(item)` for each item, on the workers."""
    # Bound first, because Dask looks through arguments, and reads a string there as the name of a task.
    return gather(client, [submit(client, name, partial(function, item)) for item in items], poll)
