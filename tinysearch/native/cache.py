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

import numpy as np

from tinysearch.native import loader
from tinysearch.native.kernel import Kernel, Routine

DIGEST_BYTES = hashlib.sha256().digest_size
LOGGER = "tinysearch.compile"  # Logs, at INFO, each kernel that it is about to compile.


def folders() -> list[Path]:
    """Where to look, in order; a new file goes to the first that takes it."""
    if chosen := os.environ.get("TINYSEARCH_CACHE_DIR"):
        return [Path(chosen)]
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    candidates = [Path(__file__).parent / "__pycache__", Path(user) / "tinysearch"]
    return [folder for folder in candidates if folder.is_absolute()]


def machine_code(kernel: Kernel) -> bytes:
    name = f"{kernel.name}.{fingerprint(kernel)}.o"
    paths = [folder / name for folder in folders()]
    for path in paths:
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            if hashlib.sha256(stored[DIGEST_BYTES:]).digest() == stored[:DIGEST_BYTES]:
                return stored[DIGEST_BYTES:]

    import logging

    logging.getLogger(LOGGER).info("Compiling %s", kernel.name)
    from tinysearch.native.backend.compiler import compile_kernel

    code = compile_kernel(kernel)
    gc.collect()  # numba leaves reference cycles that hold the caller's frames, and so its arrays.
    for path in paths:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(code).digest() + code)
            break
    return code


def fingerprint(kernel: Kernel) -> str:
    """A digest of the compiler, the processor, and every routine, struct and constant the kernel reaches."""
    digest = hashlib.sha256(_toolchain())
    for part in _describe(kernel, set()):
        digest.update(part.encode())
    return digest.hexdigest()[:24]


@functools.cache
def _toolchain() -> bytes:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(loader.PLATFORM.encode() + b"".join(map(Path.read_bytes, sources))).digest()


def _describe(value: Any, seen: set[int]) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {hashlib.sha256(value.data).hexdigest()}"
    elif not isinstance(value, Routine) and not hasattr(value, "layout"):
        yield getattr(value, "name", None) or getattr(value, "__name__", None) or repr(value)
        yield repr(getattr(value, "__metadata__", ""))
        for wrapper in ("element", "__origin__"):
            if hasattr(value, wrapper):
                yield from _describe(getattr(value, wrapper), seen)
    elif id(value) in seen:
        yield getattr(value, "__name__", None) or value.name
    elif isinstance(value, Routine):
        seen.add(id(value))
        code, scope = value.function.__code__, value.function.__globals__
        yield repr((value.name, value.inlined, code.co_code, code.co_consts, code.co_names))
        used = [scope[name] for name in code.co_names if name in scope]
        modules = [vars(part) for part in used if isinstance(part, ModuleType)]
        used += [module[name] for module in modules for name in code.co_names if name in module]
        for part in (*value.parameters, value.result, *used):
            yield from _describe(part, seen)
    else:
        seen.add(id(value))
        for name, kind in value.layout.items():
            yield name
            yield from _describe(kind, seen)
