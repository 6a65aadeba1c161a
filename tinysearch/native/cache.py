"""Keeps compiled kernels on disk.

A file is named by a digest of all that went into it, so stale code is never found, and opens with a
digest of its contents, so a damaged one is a miss. Where nothing is writable, each process compiles.
"""

import contextlib
import functools
import gc
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import numpy as np

from tinysearch.native.loader import Target
from tinysearch.native.memory import StructType
from tinysearch.native.routines import Routine

DIGEST_BYTES = hashlib.sha256().digest_size
LOGGER = "tinysearch.compile"  # Logs, at INFO, each kernel that it is about to compile.


def folders() -> list[Path]:
    """Where to look, in order; a new file goes to the first that takes it."""
    if chosen := os.environ.get("TINYSEARCH_CACHE_DIR"):
        return [Path(chosen)]
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    candidates = [Path(__file__).parent / "__pycache__", Path(user) / "tinysearch"]
    return [folder for folder in candidates if folder.is_absolute()]


def machine_code(kernel: Routine, target: Target) -> bytes:
    name = f"{kernel.name}.{fingerprint(kernel, target)}.o"
    paths = [folder / name for folder in folders()]
    for path in paths:
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            if hashlib.sha256(stored[DIGEST_BYTES:]).digest() == stored[:DIGEST_BYTES]:
                return stored[DIGEST_BYTES:]

    import logging

    logging.getLogger(LOGGER).info("Compiling %s", kernel.name)
    from tinysearch.native.backend.compiler import compile_kernel

    code = compile_kernel(kernel, target)
    gc.collect()  # numba leaves reference cycles that hold the caller's frames, and so its arrays.
    for path in paths:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(code).digest() + code)
            break
    return code


def fingerprint(kernel: Routine, target: Target) -> str:
    """A digest of the compiler, the target, and every routine, struct and constant the kernel reaches."""
    digest, reached = hashlib.sha256(_toolchain() + repr(target).encode()), dict[Any, None]()
    for part in _describe(kernel, reached):
        digest.update(part.encode())
    if target.checked:  # Its code names the line of each access.
        codes = [part.function.__code__ for part in reached if isinstance(part, Routine)]
        digest.update(repr([(code.co_firstlineno, code.co_linetable) for code in codes]).encode())
    return digest.hexdigest()[:24]


@functools.cache
def _toolchain() -> bytes:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(llvmlite.__version__.encode() + b"".join(map(Path.read_bytes, sources))).digest()


def _describe(value: Any, reached: dict[Any, None]) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {hashlib.sha256(value.data).hexdigest()}"
    elif not isinstance(value, Routine | StructType):
        yield getattr(value, "name", None) or getattr(value, "__name__", None) or repr(value)
        yield repr(getattr(value, "__metadata__", ""))
        for part in [value.element] if hasattr(value, "element") else getattr(value, "__args__", []):
            yield from _describe(part, reached)
    elif value in reached:
        yield value.name if isinstance(value, Routine) else value.__name__
    elif isinstance(value, Routine):
        reached[value] = None
        code = value.function.__code__
        yield repr((value.name, value.inlined, code.co_code, code.co_consts, code.co_names))
        for part in (*value.parameters, value.result, *_named(code.co_names, value.function.__globals__)):
            yield from _describe(part, reached)
    else:
        reached[value] = None
        for name, kind in value.layout.items():
            yield name
            yield from _describe(kind, reached)


def _named(names: tuple[str, ...], scope: dict[str, Any]) -> list[Any]:
    """What these names can stand for in a scope, also as attributes of the modules among them."""
    values = [scope[name] for name in names if name in scope]
    for value in values:  # It grows, as far as `package.module.name` goes.
        if isinstance(value, ModuleType):
            seen = [known for known in values if isinstance(known, ModuleType)]
            inner = [vars(value)[name] for name in names if name in vars(value)]
            values += [part for part in inner if not (isinstance(part, ModuleType) and part in seen)]
    return values
