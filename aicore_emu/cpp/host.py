"""The user's host code, run in this process: built, loaded and guarded.

A crash, an uncaught exception and an endless loop each end the call with a report by line, and
`exit` ends it with a status. The hooks are in `include/aicore/host_hooks.h`.
"""

import ctypes
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from aicore_emu.cpp import instrument, libraries, plain_pointers
from aicore_emu.cpp.builds import digest_of_modules
from aicore_emu.cpp.source import Preprocessed
from aicore_emu.errors import EmulatorError, Fault, FaultKind, Severity, Site

FLAGS = ("-include", "aicore/host_hooks.h", "-DAICORE_HOST", "-D_GLIBCXX_ASSERTIONS")
"""With which to preprocess host code. A container's bad index then stops before it does harm."""

_REPLACED = {
    "@exit": "@aicore_host_exit",
    "@_exit": "@aicore_host_exit_at_once",
    "@_Exit": "@aicore_host_exit_at_once",
    "@quick_exit": "@aicore_host_exit_at_once",
    "@atexit": "@aicore_host_atexit",
    "@__cxa_atexit": "@aicore_host_at_exit",
    "@__cxa_thread_atexit": "@aicore_host_at_exit",
    "@__assert_fail": "@aicore_host_assert_fail",
    "@aicore_host_count_iteration": "@aicore_count_iteration",
}
_REPLACEABLE = re.compile(f"({'|'.join(_REPLACED)})(?=\\()")
REFUSED_CALLS = {
    r"@(pthread_create|_ZNSt6thread15_M_start_thread\w*)": "starts a thread",
    r"@v?fork": "forks",
    r"@_ZN6aicore5Issue\w*": "calls Ascend C outside a kernel",
}
_HOOKS = (
    *("@aicore_host_", "@aicore_at", "@aicore_caller", "@aicore_enter"),
    *("@aicore_arrays", "@aicore_list_array", "@aicore_unlist_arrays", "@aicore_touch"),
)
_ACCESS = re.compile(r"  (?:\S+ = load|store) .*, ptr (%[-\w$.]+), align")
_BYTE_MOVER = re.compile(
    r"  (?:\S+ = )?(?:call|invoke) [^@]*@(?:(?:llvm\.)?mem(?:cpy|move|set|cmp)[.\w]*|f?read|f?write"
    r"|_ZNS\w*(?:5write|4read|5sgetn|5sputn)E\w*)\((.*)"
)
_POINTER_ARGUMENT = re.compile(r"\bptr (?:[a-z][\w()]* |\d+ )*(%[-\w$.]+)")

Serve = Callable[[str, Any, Site | None], Sequence[int] | None]
"""Given a request, its words and its line, returns the words of the answer, or None to stop."""
SERVE = ctypes.CFUNCTYPE(
    ctypes.c_bool, ctypes.c_char_p, ctypes.POINTER(ctypes.c_int64), ctypes.c_char_p
)


class _HostCall(ctypes.Structure):
    """As in `include/aicore/host.h`."""

    _fields_ = (
        ("arguments", ctypes.c_void_p),
        ("serve", SERVE),
        ("seconds_limit", ctypes.c_double),
        ("started", ctypes.c_double),
        ("status", ctypes.c_int64),
        ("exited", ctypes.c_bool),
    )


@dataclass(frozen=True)
class Ending:
    """Neither is set where the entry returned, or `serve` stopped it."""

    status: int | None
    """What was given to `exit`."""
    crash: Fault | None


class HostLibrary:
    def __init__(self, source: Preprocessed, root: str) -> None:
        """`source` defines `aicore_host_entry`. `root` is the `file:line` to blame before any."""
        # The build depends on how this file rewrites it.
        flags = (f"-DAICORE_HOST_REWRITES={digest_of_modules(__file__)}",)
        label = f"the host code of {os.path.basename(source.path)}"
        if "ziglang" in source.toolchain.linker[0]:
            label += " (the first time, ziglang takes about a minute to build its C++ library)"
        prepare = partial(_prepare, source.user_files)
        path = libraries.build_library(source, flags, source.toolchain.linker, prepare, label)
        self._library = libraries.load_library(path, source)
        self._runtime = libraries.runtime(source.toolchain)
        run = ctypes.cast(self._library.aicore_host_run, ctypes.c_void_p)
        self._module = libraries.Module(run, None, libraries.Place(os.fsencode(root)))

    def call(self, arguments: int, serve: Serve, seconds: float) -> Ending:
        """Run the entry. It may take `seconds` of CPU time, besides what `serve` takes."""
        errors: list[BaseException] = []

        def answer(request: bytes, words: Any, chain: bytes) -> bool:
            try:
                results = serve(request.decode(), words, _site_of(os.fsdecode(chain)))
                sys.stdout.flush()
            except BaseException as error:  # it cannot pass through C++
                errors.append(error)
                return False
            for index, word in enumerate(results or ()):
                words[index] = word
            return results is not None

        call = _HostCall(arguments, SERVE(answer), seconds)
        sys.stdout.flush()
        self._runtime.aicore_catch_signals()
        reason = self._runtime.aicore_run(ctypes.addressof(self._module), ctypes.addressof(call))
        self._library.aicore_host_finish()
        if errors:
            raise errors[0]
        return Ending(call.status if call.exited else None, crash_fault(reason) if reason else None)


def _site_of(chain: str) -> Site | None:
    from aicore_emu.machine.faults import site_of  # here, since a tiling needs no machine

    return site_of(chain)


def crash_fault(reason: bytes) -> Fault:
    chain, _, message = os.fsdecode(reason).partition("\n")
    return Fault(
        kind=FaultKind.HOST_ERROR,
        severity=Severity.ERROR,
        message=message.removesuffix(", or one that has lost its __gm__"),
        site=_site_of(chain),
    )


def _prepare(user_files: Collection[str], module: instrument.Module) -> None:
    """Loading must run nothing, and the process's end must find nothing left to run."""
    constructors = [
        name for name in module.references("@llvm.global_ctors") if name in module.functions
    ]
    calls = [f"  call void {name}()" for name in dict.fromkeys(constructors)]
    instrument.define(module, "@aicore_construct_globals", "", calls)
    used = module.reachable(name for name in module.functions if name.startswith(_HOOKS))
    for pattern, deed in REFUSED_CALLS.items():
        if any(re.fullmatch(pattern, name) for name in used):
            raise EmulatorError(f"the host code {deed}, which is not emulated")
    module.globals = {name: line for name, line in module.globals.items() if name in used}
    module.functions = {name: body for name, body in module.functions.items() if name in used}
    for function in module.functions.values():
        # An `invoke` has its line number on a second line of text.
        text = re.sub(r"\n +(?=to label )", " ", "\n".join(function.lines))
        text = _REPLACEABLE.sub(lambda name: _REPLACED[name[1]], text)
        lines = text.split("\n")
        if function.name.startswith(_HOOKS):
            # A comdat bears its function's name, which may have changed.
            function.lines = [lines[0].replace(" comdat ", " "), *lines[1:]]
        else:
            function.lines = list(_hook_pointers(lines))
    plain_pointers.check_plain_pointers(module, user_files)


def _hook_pointers(lines: list[str]) -> Iterator[str]:
    """Being a call, the hook also gives a crash at that pointer its own line."""
    variables = {line.split()[0] for line in lines if " = alloca " in line}
    for line in lines:
        if access := _ACCESS.match(line):
            pointers = [access[1]]
        else:
            pointers = (
                _POINTER_ARGUMENT.findall(call[1]) if (call := _BYTE_MOVER.match(line)) else []
            )
        debug = instrument.debug_of(line) if pointers else ""
        for pointer in pointers:
            if debug and pointer not in variables:
                yield f"  call void @aicore_host_use(ptr {pointer}){debug}"
        yield line
