"""Links machine code into this process. It needs LLVM, but not numba, which is slow to import."""

import ctypes
from typing import Any

import llvmlite
from llvmlite import binding as llvm

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
llvm.add_symbol("tinysearch_realloc", ctypes.cast(ctypes.pythonapi.PyMem_RawRealloc, ctypes.c_void_p).value)

CPU = llvm.get_host_cpu_name()
FEATURES = llvm.get_host_cpu_features().flatten()
PLATFORM = f"{llvmlite.__version__} {llvm.get_process_triple()} {CPU} {FEATURES}"

_engines: list[Any] = []  # Each owns the memory that its code runs from.


def target_machine() -> Any:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu=CPU, features=FEATURES, opt=2, codemodel="jitdefault", jit=True)


def link(code: bytes, symbol: str) -> int:
    """Load an object file, and return the address of `symbol` in it."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return int(engine.get_function_address(symbol))
