"""Compiles one Python function to LLVM IR, with only those of Numba's passes that we need."""

import dataclasses
import re
import warnings
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

from numba.core import (
    bytecode,
    errors,
    funcdesc,
    targetconfig,
    typed_passes,
    types,
    untyped_passes,
)
from numba.core import ir as nir
from numba.core.analysis import dead_branch_prune
from numba.core.compiler import Flags, StateDict
from numba.core.cpu_options import ParallelOptions
from numba.core.ir_utils import build_definitions
from numba.core.ssa import reconstruct_ssa

from aicore_emu.errors import EmulatorError, Site, SourceError
from aicore_emu.jit import words
from aicore_emu.jit.compiler import counting, operations, rewrites, unset, unwinding
from aicore_emu.jit.compiler.callees import custom_type_of, signature_of
from aicore_emu.jit.compiler.jit_types import TypingError, ValueType, without_literals
from aicore_emu.jit.compiler.lowering import Constant, Lowering
from aicore_emu.jit.compiler.session import Compiled, Library, current_session
from aicore_emu.jit.compiler_thread import stop_if_cancelled
from aicore_emu.jit.origins import EMULATOR, is_kernel_code, is_library

_FRONT_END = (
    untyped_passes.ExtractByteCode,
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
)
_SIMPLIFY = (untyped_passes.GenericRewrites, untyped_passes.RewriteDynamicRaises)
_CLEARER_MESSAGES = {
    r"Literal\[(\w+)\]\([^)]*\)": r"\1",
    r"^Cannot unify (.+) and (.+) for '(\w+)[.\d]*'.*": (
        r"in compiled code a variable keeps one type, but \3 is both \1 and \2"
    ),
    r"^Invalid use of none with .*": (
        "compiled code can call functions and frozen dataclasses, but no other class, nor None"
    ),
    r"^Unknown attribute ('\w+') of type (Uni)?Tuple.*": (
        r"in compiled code a list is a tuple, which has no \1"
    ),
    r"^The use of yield in a closure.*": "compiled code has no generators; write a for loop",
    r"^compiled code cannot do str\(.*": "compiled code cannot format text; give a constant string",
}


def run_passes(function: FunctionType, args: tuple[types.Type, ...]) -> Compiled:
    """`Session.compile` calls this for a function that is not in its cache."""
    stop_if_cancelled()
    try:
        with targetconfig.ConfigStack().enter(_flags()), warnings.catch_warnings():
            warnings.simplefilter("ignore", errors.NumbaWarning)
            return _lower(_infer(_translate(function, args)))
    except EmulatorError:
        raise
    except Exception as error:  # Numba refuses with errors of many classes
        raise _to_source_error(error, function) from error


def _flags() -> Flags:
    flags = Flags()
    flags.nrt = False
    flags.auto_parallel = ParallelOptions(False)
    return flags


def _identity(function: FunctionType) -> bytecode.FunctionIdentity:
    identity = bytecode.FunctionIdentity.from_function(function)
    identity.pysig = signature_of(function)
    identity.arg_names = list(identity.pysig.parameters)
    identity.arg_count = len(identity.arg_names)
    return identity


def _translate(function: FunctionType, args: tuple[types.Type, ...]) -> StateDict:
    context = unwinding.device_context()
    state = StateDict(
        typingctx=context.typing_context,
        targetctx=context,
        func_id=_identity(function),
        flags=_flags(),
        status=SimpleNamespace(can_fallback=False),
        args=args,
        locals={},
        metadata={},
        typemap=None,
        calltypes=None,
        return_type=None,
        parfor_diagnostics=SimpleNamespace(replaced_fns={}),
    )
    rewrites.refuse_handlers(function)
    for step in _FRONT_END:
        step().run_pass(state)
    if _is_in_kernel(function) and unset.has_deletions(state.func_ir):  # inlining drops `del`
        unset.guard_reads(state.func_ir)
    has_closures = any(isinstance(each, CodeType) for each in function.__code__.co_consts)
    if has_closures or _is_in_kernel(function):
        untyped_passes.IRProcessing().run_pass(state)
        untyped_passes.InlineClosureLikes().run_pass(state)
    rewrites.fold_constants(state.func_ir)
    rewrites.remove_debugging(state.func_ir, current_session().options.skip_debugging)
    if _is_in_kernel(function):
        unset.guard_reads(state.func_ir)
    state.func_ir._definitions = build_definitions(state.func_ir.blocks)
    dead_branch_prune(state.func_ir, args)
    for step in _SIMPLIFY:
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        step().run_pass(state)
    file = function.__code__.co_filename
    if current_session().options.counted and _is_in_kernel(function) and EMULATOR not in file:
        counting.add_counters(state.func_ir, file)
    # Here and for the phis, Numba's pass would also find every variable's lifetime again.
    state.func_ir = reconstruct_ssa(state.func_ir)
    state.func_ir._definitions = build_definitions(state.func_ir.blocks)
    return state


def _is_in_kernel(function: FunctionType) -> bool:
    return current_session().options.loop_hook is not None and is_kernel_code(function)


def _infer(state: StateDict) -> StateDict:
    if _is_in_kernel(state.func_id.func):
        operations.apply_rules(state.func_ir)
    for inst in rewrites.assignments(state.func_ir):
        if isinstance(inst.value, nir.Global | nir.FreeVar):
            inst.value = nir.Global(inst.value.name, _as_constant(inst.value), inst.loc)
    state.func_ir._definitions = build_definitions(state.func_ir.blocks)
    state.typemap, result, state.calltypes, _ = typed_passes.type_inference_stage(
        state.typingctx, state.targetctx, state.func_ir, state.args, None
    )
    stop_if_cancelled()
    _check_python_rules(state)
    state.return_type = without_literals(result)
    state.func_ir = typed_passes.PreLowerStripPhis()._strip_phi_nodes(state.func_ir)
    state.func_ir._definitions = build_definitions(state.func_ir.blocks)
    return state


def _check_python_rules(state: StateDict) -> None:
    """Refuses a float in `range`, which Numba truncates, and assignment to a frozen dataclass."""
    for inst in (inst for block in state.func_ir.blocks.values() for inst in block.body):
        if isinstance(inst, nir.SetAttr) and isinstance(state.typemap[inst.target.name], ValueType):
            raise TypingError(f"cannot assign to field {inst.attr!r}", loc=inst.loc)
        call = inst.value if isinstance(inst, nir.Assign) else None
        if not (isinstance(call, nir.Expr) and call.op == "call"):
            continue
        is_range = getattr(state.typemap[call.func.name], "typing_key", None) is range
        if is_range and any(isinstance(state.typemap[a.name], types.Float) for a in call.args):
            raise TypingError(words.mismatch("an argument of range", float, int), loc=inst.loc)


def _as_constant(source: nir.Global | nir.FreeVar) -> Any:
    value = source.value
    if isinstance(value, list):
        value = tuple(value)
    if numba_type := custom_type_of(value):
        return Constant(value, numba_type)
    if isinstance(value, type) and not is_library(value) and not issubclass(value, Exception):
        if dataclasses.is_dataclass(value) and not words.is_value_class(value):
            raise TypingError(
                f"a kernel can use {value.__name__} only if it is frozen", loc=source.loc
            )
        return None  # an enum or a struct, whose attributes are folded by now
    return value


def _lower(state: StateDict) -> Compiled:
    descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
        state.func_ir,
        state.typemap,
        state.return_type,
        state.calltypes,
        mangler=lambda name, *_, uid, **__: f"{name}.{uid}",
        inline=False,
        noalias=False,
        abi_tags=(),
    )
    # Numba would import the function's module by name, which may fail, or find another file.
    descriptor.modname, descriptor.global_dict = __name__, state.func_id.func.__globals__
    descriptor.args = (*descriptor.args, "state")
    descriptor.argtypes = (*descriptor.argtypes, types.voidptr)
    library = Library()
    with state.targetctx.push_code_library(library):
        Lowering(state.targetctx, library, descriptor, state.func_ir, state.metadata).lower()
    return Compiled(state.func_id.func, descriptor, library)


def _to_source_error(error: Exception, function: FunctionType) -> SourceError:
    """Cuts Numba's long report down to the line that says what is wrong."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    message = lines[0] if lines else type(error).__name__
    if not isinstance(error, errors.NumbaError | errors.UnsupportedBytecodeError):
        message = f"{function.__name__}() cannot be compiled ({type(error).__name__}: {message})"
    if message.startswith("No implementation of function"):
        reasons = [lines[i + 1] for i, line in enumerate(lines) if "specific error" in line]
        call = next(line for line in lines if line.startswith(">>>")).removeprefix(">>> ")
        our_reasons = [
            r.removeprefix("TypingError: ") for r in reasons if "jit/compiler" in str(error)
        ]
        message = our_reasons[0] if our_reasons else f"compiled code cannot do {call}"
    for pattern, replacement in _CLEARER_MESSAGES.items():
        message = re.sub(pattern, replacement, message)
    where = getattr(error, "loc", None)
    code = function.__code__
    file, line = (where.filename, where.line) if where else (code.co_filename, code.co_firstlineno)
    return SourceError(message, Site.at(file, line))
