"""Compiles a kernel, with every routine it reaches, to one object file.

numba types and lowers each routine once, and LLVM optimises them all together, once. Left to itself
numba would optimise and emit each routine again inside every caller, which takes several times as long.
"""

from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import compiler, compiler_machinery, typed_passes, types, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import typeof_impl

from tinysearch.native import loader
from tinysearch.native.backend import lowering, vectors  # noqa: F401 - they register their rules.
from tinysearch.native.backend.rules import callable_type, numba_type
from tinysearch.native.kernel import FAILED, Kernel, Routine

# mypy: disable-error-code="misc, untyped-decorator"

WORD = ir.IntType(64)


class Program:
    """Collects the IR of one kernel. It stands in for numba's code library."""

    def __init__(self) -> None:
        self.codegen = cpu_target.target_context.codegen()
        self.modules: list[Any] = []
        self.symbols: dict[Routine, str] = {}
        self.pending: list[Routine] = []
        self._reload_init: set[Any] = set()
        self.recorded_timings = None

    def create_ir_module(self, name: str) -> Any:
        return self.codegen._create_empty_module(name)

    def add_ir_module(self, module: Any) -> None:
        self.modules.append(module)

    def add_linking_library(self, library: Any) -> None:
        self.modules.append(library._get_module_for_linking())

    def declare(self, module: Any, routine: Routine) -> Any:
        """The routine's function, as seen from `module`. Its body is lowered later."""
        if routine not in self.symbols:
            self.symbols[routine] = f"{routine.name}.{len(self.symbols)}"
            self.pending.append(routine)
        signature = signature_of(routine)
        kind = cpu_target.target_context.call_conv.get_function_type(signature.return_type, signature.args)
        return module.globals.get(self.symbols[routine]) or ir.Function(module, kind, self.symbols[routine])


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
        passes.add_pass(typed_passes.NativeLowering)
        passes.finalize()
        return [passes]


def signature_of(routine: Routine) -> Any:
    return numba_type(routine.result)(*map(numba_type, routine.parameters))


def call(context: Any, builder: Any, program: Program, routine: Routine, arguments: Any) -> tuple[Any, Any]:
    """Emit a call; return its status and its result."""
    signature = signature_of(routine)
    function = program.declare(builder.module, routine)
    status, result = context.call_conv.call_function(
        builder, function, signature.return_type, signature.args, arguments
    )
    return status, result


@typeof_impl.register(Routine)
def _routine_type(routine: Routine, _: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        status, result = call(context, builder, context.active_code_library, routine, arguments)
        with builder.if_then(status.is_error, likely=False):
            context.call_conv._return_errcode_raw(builder, status.code)
        return result

    def check(*given: Any) -> Any:
        signature = signature_of(routine)
        fits = len(given) == len(signature.args) and all(map(_converts, given, signature.args))
        return (signature, emit) if fits else None

    return callable_type(routine, check)


def _converts(given: Any, declared: Any) -> bool:
    if isinstance(given, types.Float) and not isinstance(declared, types.Float):
        return False
    return cpu_target.typing_context.can_convert(given, declared) is not None


def lower(program: Program, routine: Routine) -> Any:
    """The routine as an LLVM module."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.error_model = "numpy"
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
    lowered.get_global(name).attributes.add("alwaysinline" if routine.inlined else "noinline")
    module = llvm.parse_assembly(str(lowered))
    module.get_function(name).name = program.symbols[routine]
    for dependency in dependencies:
        module.link_in(dependency, preserve=True)
    return module


def entry_point(program: Program, kernel: Kernel) -> Any:
    """A module with the C function that Python calls, which folds a failure into its result."""
    context = cpu_target.target_context
    signature = signature_of(kernel)
    module = program.create_ir_module(kernel.name)
    parameters = [context.get_argument_type(kind) for kind in signature.args]
    function = ir.Function(module, ir.FunctionType(WORD, parameters), kernel.name)
    builder = ir.IRBuilder(function.append_basic_block())
    arguments = context.get_arg_packer(signature.args).from_arguments(builder, function.args)
    status, result = call(context, builder, program, kernel, arguments)
    result = WORD(0) if kernel.result is None else builder.zext(result, WORD)
    failure = builder.sub(WORD(FAILED), builder.sext(status.code, WORD))
    builder.ret(builder.select(status.is_error, failure, result))
    return llvm.parse_assembly(str(module))


def optimise(module: Any, kernel: Kernel, machine: Any) -> None:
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


def compile_kernel(kernel: Kernel) -> bytes:
    with global_compiler_lock:
        cpu_target.target_context.refresh()
        program = Program()
        module = entry_point(program, kernel)
        while program.pending:
            module.link_in(lower(program, program.pending.pop()))
        module.verify()
        machine = loader.target_machine()
        optimise(module, kernel, machine)
        return bytes(machine.emit_object(module))
