"""One kernel as it is being compiled: the routines that it has reached, and the calls between them."""

from typing import Any

from llvmlite import ir
from numba.core.registry import cpu_target

from tinysearch.native.backend.rules import numba_type
from tinysearch.native.loader import Target
from tinysearch.native.routines import Routine


class Program:
    """Collects the IR of one kernel. It stands in for numba's code library."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.symbols: dict[Routine, str] = {}
        self.pending: list[Routine] = []
        self.modules: list[Any] = []
        # Of the routine being lowered.
        self.checks = False
        self.routine: Any = None
        self.line = 0
        # What else numba expects of a library.
        self.codegen = cpu_target.target_context.codegen()
        self._reload_init: set[Any] = set()
        self.recorded_timings = None

    def create_ir_module(self, name: str) -> Any:
        return self.codegen._create_empty_module(name)

    def add_ir_module(self, module: Any) -> None:
        self.modules.append(module)

    def add_linking_library(self, library: Any) -> None:
        self.modules.append(library._get_module_for_linking())

    def call(self, builder: Any, routine: Any, arguments: Any) -> tuple[Any, Any]:
        """Emit a call; return its status and its result. The routine's body is lowered later."""
        if routine not in self.symbols:
            self.symbols[routine] = f"{routine.name}.{len(self.symbols)}"
            self.pending.append(routine)
        symbol, signature = self.symbols[routine], signature_of(routine)
        convention, module = cpu_target.target_context.call_conv, builder.module
        kind = convention.get_function_type(signature.return_type, signature.args)
        if routine is self.routine:  # It takes its symbol only once it is lowered.
            function = builder.function
        else:
            function = module.globals.get(symbol) or ir.Function(module, kind, symbol)
        status, result = convention.call_function(
            builder, function, signature.return_type, signature.args, arguments
        )
        return status, result


def program_of(context: Any) -> Program:
    program: Program = context.active_code_library
    return program


def signature_of(routine: Routine) -> Any:
    return numba_type(routine.result)(*map(numba_type, routine.parameters))


def leave_with(context: Any, builder: Any, code: Any) -> None:
    """Return from the routine with a failure's code."""
    context.call_conv._return_errcode_raw(builder, code)
