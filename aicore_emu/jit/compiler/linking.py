"""Compiles an entry function, and links all that it calls into one optimised object file."""

import ctypes
import gc
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from aicore_emu.errors import Site, SourceError
from aicore_emu.jit import host
from aicore_emu.jit.compiler import callees, counting, pipeline, tracing, unwinding
from aicore_emu.jit.compiler.jit_types import Reference
from aicore_emu.jit.compiler.session import (
    Compiled,
    FunctionCache,
    Library,
    LoopHook,
    Options,
    Session,
)
from aicore_emu.jit.compiler_thread import stop_if_cancelled
from aicore_emu.jit.fingerprint import Fingerprint
from aicore_emu.jit.objects import TEXT_PREFIX, ObjectFile, text_symbol
from aicore_emu.jit.structs import Struct

_log = logging.getLogger("aicore_emu.assembly")
_compiled: FunctionCache = {}
_fingerprints: list[Fingerprint] = []
"""Of every entry that has added to `_compiled`."""


@global_compiler_lock
def compile_object(
    function: Any,
    state: type[Struct],
    symbol: str,
    fingerprint: Fingerprint,
    source_function: Any,
    skip_debugging: bool,
    each_iteration: Any,
    counted: bool,
) -> ObjectFile:
    loop_hook = LoopHook(each_iteration, Reference(state)) if each_iteration else None
    session = Session(Options(skip_debugging, loop_hook, counted), pipeline.run_passes, _compiled)
    _clear_caches_if_stale()
    _fingerprints.append(fingerprint)
    cpu_target.typing_context.refresh()
    cpu_target.target_context.refresh()

    try:
        with session.activated(), _gc_paused():
            compiled = session.compile(function, (Reference(state),))
    except BaseException:
        _clear_caches_if_stale()
        raise
    stop_if_cancelled()
    module = _link(_entry(compiled, symbol))
    texts = _leave_out_paths(module, fingerprint.paths)
    counters = _number_counters(module, fingerprint.paths, len(texts))
    _hide_all_but(module, symbol)
    machine = host.target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = True
    tuning.loop_unrolling = False  # loops here are either short or vectors already
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    _refuse_missing_symbols(module, source_function)
    stop_if_cancelled()
    if _log.isEnabledFor(logging.DEBUG):
        _log.debug("%s\n%s", function.__qualname__, machine.emit_assembly(module.clone()))
    return ObjectFile(bytes(machine.emit_object(module)), texts, counters)


def _clear_caches_if_stale() -> None:
    if not all(earlier.is_current() for earlier in _fingerprints):
        _compiled.clear()
        callees.signature_of.cache_clear()
        tracing.infer_type.cache_clear()
        _fingerprints.clear()


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Numba makes so many objects that looking for cycles would take a tenth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _entry(compiled: Compiled, symbol: str) -> Library:
    """A C function of the type `cache.Entry` that calls `compiled`."""
    library, context = Library(), unwinding.device_context()
    module = library.create_ir_module(symbol)
    entry = ir.Function(module, unwinding.ENTRY, symbol)
    builder = ir.IRBuilder(entry.append_basic_block())
    (state,) = entry.args  # passed twice: as the argument, and as the hidden one
    status, _ = context.call_internal_no_propagate(
        builder, compiled.descriptor, compiled.signature, [state, state]
    )
    builder.ret(unwinding.exit_reason(builder, status))
    library.add_ir_module(module)
    library.add_linking_library(compiled.library)
    return library


def _link(entry: Library) -> llvm.ModuleRef:
    libraries: list[Any] = [entry]
    for library in libraries:  # a worklist, which grows in the loop
        libraries += [
            each for each in getattr(library, "dependencies", ()) if each not in libraries
        ]
    module = entry._get_module_for_linking()
    for library in libraries[1:]:
        module.link_in(library._get_module_for_linking(), preserve=True)
    return module


def _hide_all_but(module: llvm.ModuleRef, symbol: str) -> None:
    for defined in (*module.functions, *module.global_variables):
        is_imported = defined.linkage == llvm.Linkage.available_externally
        if not (defined.is_declaration or is_imported or defined.name == symbol):
            defined.linkage = "internal"


def _leave_out_paths(module: llvm.ModuleRef, paths: Sequence[str]) -> list[tuple[int, str]]:
    """Turns each string that starts with one of `paths` into a symbol of `ObjectFile.texts`."""
    texts: list[tuple[int, str]] = []
    for variable in module.global_variables:
        text = unwinding.TEXTS.get(variable.name, "")
        index = next((at for at, path in enumerate(paths) if text.startswith(path)), None)
        if index is not None:
            variable.name, variable.linkage = text_symbol(len(texts)), "available_externally"
            texts.append((index, text.removeprefix(paths[index])))
    return texts


def _number_counters(
    module: llvm.ModuleRef, paths: Sequence[str], first: int
) -> list[tuple[int, str]]:
    """Turns each counter into a symbol of `ObjectFile.counters`."""
    counters: list[tuple[int, str]] = []
    for variable in module.global_variables:
        if place := counting.PLACES.get(variable.name):
            variable.name = text_symbol(first + len(counters))
            index = next(at for at, path in enumerate(paths) if place.startswith(path))
            counters.append((index, place.removeprefix(paths[index])))
    return counters


def _refuse_missing_symbols(module: llvm.ModuleRef, function: Any) -> None:
    """LLVM ends the process on a symbol that it cannot find, and the cache loads without Numba."""
    process = ctypes.CDLL(None)
    for needed in (*module.functions, *module.global_variables):
        if not needed.is_declaration or needed.name.startswith(("llvm.", TEXT_PREFIX)):
            continue
        if needed.name.startswith(("Py", "_Py")) or not hasattr(process, needed.name):
            code = function.__code__
            raise SourceError(
                f"this needs Python or a heap ({needed.name}), which compiled code lacks",
                Site.at(code.co_filename, code.co_firstlineno),
            )
