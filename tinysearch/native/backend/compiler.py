"""Compiles a kernel, with every routine it reaches, to one object file.

numba types and lowers each routine once, and LLVM optimises them all together, once. Left to itself
numba would optimise and emit each routine again inside every caller, which takes several times as long.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import compiler, compiler_machinery, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.lowering import Lower
from numba.core.registry import cpu_target
from numba.extending import typeof_impl

from tinysearch.native.backend import bounds, checks, lowering, vectors  # noqa: F401 - two register rules.
from tinysearch.native.backend.program import Program, signature_of
from tinysearch.native.backend.rules import WORD, function_type
from tinysearch.native.failures import FAILED
from tinysearch.native.loader import Target
from tinysearch.native.routines import Routine

# mypy: disable-error-code="misc, untyped-decorator"


class LowerByLine(Lower):
    """Tells the program which line it is at, for the checked mode's reports."""

    def lower_inst(self, instruction: Any) -> None:
        self.library.line = instruction.loc.line
        super().lower_inst(instruction)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(typed_passes.NativeLowering):
    _name = "tinysearch_lowering"
    lowering_class = LowerByLine


class Pipeline(compiler.CompilerBase):
    """The few of numba's passes that plain loops over numbers and pointers need."""

    def define_pipelines(self) -> list[Any]:
        passes = compiler_machinery.PassManager(self.state.func_id.func_qualname)
        passes.add_pass(untyped_passes.TranslateByteCode)
        passes.add_pass(untyped_passes.FixupArgs)
        passes.add_pass(untyped_passes.IRProcessing)
        passes.add_pass(untyped_passes.ReconstructSSA)
        passes.add_pass(typed_passes.NopythonTypeInference)
        passes.add_pass(typed_passes.PreLowerStripPhis)
        passes.add_pass(Lowering)
        passes.finalize()
        return [passes]


@functools.cache
def routine_type(routine: Routine) -> Any:
    signature = signature_of(routine)

    def rule(*given: Any) -> Any:
        fits = len(given) == len(signature.args) and all(map(_converts, given, signature.args))
        return (signature, lambda c, b, s, a: checks.call(c, b, routine, a)) if fits else None

    return function_type(routine.name, routine.function.__code__.co_varnames[: len(signature.args)], rule)


typeof_impl.register(Routine)(lambda routine, _: routine_type(routine))


def _converts(given: Any, declared: Any) -> bool:
    if isinstance(given, types.Float) and not isinstance(declared, types.Float):
        return False
    return cpu_target.typing_context.can_convert(given, declared) is not None


def lower(program: Program, routine: Routine) -> Any:
    """The routine as an LLVM module."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.error_model = "numpy"
    program.routine = routine
    program.checks = program.target.checked and routine.function.__module__ != bounds.__name__
    signature = signature_of(routine)
    result = compiler.compile_extra(
        cpu_target.typing_context,
        cpu_target.target_context,
        routine.function,
        signature.args,
        signature.return_type,
        flags,
        locals={},
        library=program,
        pipeline_class=Pipeline,
    )
    *dependencies, lowered = program.modules
    program.modules.clear()
    name = result.fndesc.llvm_func_name
    inlined = routine.inlined and not program.checks  # Checks make a body too large to copy about.
    lowered.get_global(name).attributes.add("alwaysinline" if inlined else "noinline")
    module = llvm.parse_assembly(str(lowered))
    module.get_function(name).name = program.symbols[routine]
    for dependency in dependencies:
        module.link_in(dependency, preserve=True)
    return module


def entry_point(program: Program, kernel: Routine) -> Any:
    """A module with the C function that Python calls, which folds a failure into its result."""
    context = cpu_target.target_context
    signature = signature_of(kernel)
    module = program.create_ir_module(kernel.name)
    parameters = [context.get_argument_type(kind) for kind in signature.args]
    function = ir.Function(module, ir.FunctionType(WORD, parameters), kernel.name)
    builder = ir.IRBuilder(function.append_basic_block())
    arguments = context.get_arg_packer(signature.args).from_arguments(builder, function.args)
    status, result = program.call(builder, kernel, arguments)
    result = WORD(0) if kernel.result is None else builder.zext(result, WORD)
    failure = builder.sub(WORD(FAILED), builder.sext(status.code, WORD))
    builder.ret(builder.select(status.is_error, failure, result))
    return llvm.parse_assembly(str(module))


def optimise(module: Any, kernel: Routine, machine: Any) -> None:
    for function in module.functions:
        if not function.is_declaration and function.name != kernel.name:
            function.linkage = "internal"
    for variable in module.global_variables:
        if not variable.is_declaration:
            variable.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = True
    tuning.loop_interleaving = False  # Loops are short, so a wider body would seldom be entered.
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)


@contextlib.contextmanager
def jit_enabled() -> Iterator[None]:
    """People set NUMBA_DISABLE_JIT for their own code, but numba needs its JIT for `min` and the like."""
    disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = disabled


def compile_kernel(kernel: Routine, target: Target) -> bytes:
    with global_compiler_lock, jit_enabled():
        cpu_target.target_context.refresh()
        program = Program(target)
        module = entry_point(program, kernel)
        while program.pending:
            module.link_in(lower(program, program.pending.pop()))
        module.verify()
        machine = target.machine()
        optimise(module, kernel, machine)
        return bytes(machine.emit_object(module))
