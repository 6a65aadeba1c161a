"""Links machine code into this process. It needs LLVM, but not numba, which is slow to import."""

import ctypes
import functools
from typing import Any, NamedTuple

from llvmlite import binding as llvm

from tinysearch.native import checking

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
llvm.add_symbol("tinysearch_realloc", ctypes.cast(ctypes.pythonapi.PyMem_RawRealloc, ctypes.c_void_p).value)
llvm.add_symbol("tinysearch_bounds", checking.BOUNDS.ctypes.data)
llvm.add_symbol("tinysearch_trail", checking.TRAIL.ctypes.data)


class Target(NamedTuple):
    """What machine code is made for."""

    triple: str
    cpu: str
    features: str
    checked: bool = False

    def machine(self) -> Any:
        return _architecture(self.triple).create_target_machine(
            cpu=self.cpu, features=self.features, opt=2, codemodel="jitdefault", jit=True
        )


HOST = Target(
    llvm.get_process_triple(),
    llvm.get_host_cpu_name(),
    llvm.get_host_cpu_features().flatten(),
    checking.CHECKED,
)

# llvmlite's objects have finalizers in Python, which would swallow a Ctrl-C, so they are all kept.
_architecture = functools.cache(llvm.Target.from_triple)
_linked: list[Any] = []


def link(code: bytes, symbol: str) -> int:
    """Load an object file, and return the address of `symbol` in it."""
    module, machine, file = llvm.parse_assembly(""), HOST.machine(), llvm.ObjectFileRef.from_data(code)
    engine = llvm.create_mcjit_compiler(module, machine)  # It owns the memory that the code runs from.
    _linked.extend((module, machine, file, engine))
    engine.add_object_file(file)
    engine.finalize_object()
    return int(engine.get_function_address(symbol))
