"""Rewrites the IR of one host file, so that it is guarded. The hooks are in `library/hooks.cpp`."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from aicore_emu.cpp import instrument, plain_pointers
from aicore_emu.cpp.libraries import debugging

_REPLACED = {
    **dict.fromkeys(("exit", "_exit", "_Exit", "quick_exit"), "aicore_host_quit"),
    **dict.fromkeys(("_Znwm", "_Znam"), "aicore_host_new"),
    **dict.fromkeys(("_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm"), "aicore_host_delete"),
    **dict.fromkeys(("pthread_mutex_lock", "pthread_mutex_unlock"), "aicore_host_skip_lock"),
    **dict.fromkeys(("__cxa_atexit", "__cxa_thread_atexit"), "aicore_host_at_exit"),
    "__assert_fail": "aicore_host_assert_fail",
    "atexit": "aicore_host_atexit",
    "printf": "aicore_host_printf",
    "fprintf": "aicore_host_fprintf",
}
_REPLACED_CALL = re.compile(rf"@({'|'.join(_REPLACED)})\(")
_REPLACED_DECLARATION = re.compile(rf"^declare .*{_REPLACED_CALL.pattern}.*$", re.MULTILINE)
_HOOKS = """
declare ptr @aicore_caller()
declare ptr @aicore_enter(ptr, i64)
declare void @aicore_at(ptr, i64)
declare void @aicore_count_iteration()
declare ptr @aicore_arrays()
declare void @aicore_list_array(ptr, i64)
declare void @aicore_unlist_arrays(ptr)
declare void @aicore_touch(ptr, ptr, i64)
declare void @aicore_host_leave_unset(ptr, i64)
"""
_CLEARED_BLOCK = re.compile(r"  call void @llvm\.memset\S*\(ptr [^%]*(%\S+), i8 0, (i64 \S+), i1")
_CLEARED_NUMBER = re.compile(r"  store (i(?:8|16|32|64)|float|double) \S+, ptr (%\S+), align")
_NAMED_TYPE = r'%(?:[-\w$.]+|"[^"]*")'
_TYPE_DEFINITION = re.compile(rf"^({_NAMED_TYPE}) = type (.*)$", re.MULTILINE)
_VARIABLE = re.compile(r"\S+ = (?:(?!private|external|appending|thread_local)\w+ )*global (.*)")
_FIELD_LIST = '%"class.optiling::TilingDef"'
"""Its pointers never change once the struct is constructed."""
_ENTRY = "{ ptr, i64, ptr, i64 }"
# The standard library's own, whose names start with _ZSt, stay as they are.
_THREAD_LOCAL = re.compile(r"^(@(?!_ZSt)\S+ = (?:\w+ )*?)thread_local(?:\(\w+\))? ", re.MULTILINE)
_THREAD_LOCAL_ADDRESS = re.compile(
    r"call [\w ]*ptr @llvm\.threadlocal\.address\.p0\(ptr [\w ]*(@(?!_ZSt)[^)]+)\)"
)
_BYTES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8}


def rewrite(code: str, user_files: Collection[str]) -> instrument.Module:
    module = instrument.Module.parse(_without_thread_locals(_with_hooks_for_calls(code)))
    module.rest += _HOOKS
    own = {name: each for name, each in module.functions.items() if each.file in user_files}
    for function in own.values():
        # An `invoke` has its line number on a second line of text.
        function.lines = re.sub(r"\n +(?=to label )", " ", "\n".join(function.lines)).split("\n")
    plain_pointers.check_plain_pointers(module, user_files)
    instrument.add_hooks(replace(module, functions=own), user_files)
    for function in own.values():
        function.lines = list(_leave_locals_unset(function.lines))
    _list_globals(module)
    _defer_constructors(module)
    if not debugging():  # the back end drops debug information of an unknown version
        module.rest = module.rest.replace('Info Version", i32 3', 'Info Version", i32 0')
    return module


def _with_hooks_for_calls(code: str) -> str:
    declared = {
        _REPLACED[found[1]]: found[0] for found in _REPLACED_DECLARATION.finditer(code)
    }.values()
    code = "\n".join([_REPLACED_DECLARATION.sub("", code), *declared])
    return _REPLACED_CALL.sub(lambda call: f"@{_REPLACED[call[1]]}(", code)


def _leave_locals_unset(lines: list[str]) -> Iterator[str]:
    """The compiler clears each new local, and marks where. A trial call fills it instead."""
    for line in lines:
        if "!annotation" not in line:
            yield line
        elif block := _CLEARED_BLOCK.match(line):
            yield f"  call void @aicore_host_leave_unset(ptr {block[1]}, {block[2]})"
        elif number := _CLEARED_NUMBER.match(line):
            yield f"  call void @aicore_host_leave_unset(ptr {number[2]}, i64 {_BYTES[number[1]]})"
        else:
            yield line


def _without_thread_locals(code: str) -> str:
    """One thread at a time runs the code, and each should find the same."""
    code = _THREAD_LOCAL.sub(r"\1", code)
    return _THREAD_LOCAL_ADDRESS.sub(r"getelementptr i8, ptr \1, i64 0", code)


def _list_globals(module: instrument.Module) -> None:
    """As `library/globals.cpp` reads them."""
    types = dict(_TYPE_DEFINITION.findall(module.rest))

    def has_pointers(text: str) -> bool:
        inner = set(re.findall(_NAMED_TYPE, text)) - {_FIELD_LIST}
        own = re.search(r"\bptr\b", re.sub(_NAMED_TYPE, "", text))
        return bool(own) or any(has_pointers(types.get(name, "ptr")) for name in inner)

    entries = []
    for name, line in module.globals.items():
        if variable := _VARIABLE.match(line):
            kind, guard = instrument.type_of(variable[1]), f"@_ZGV{name[3:]}"
            entries.append(
                f"{_ENTRY} {{ ptr {name}, i64 {instrument.size_of(kind)}, "
                f"ptr {guard if guard in module.globals else 'null'}, i64 {has_pointers(kind):d} }}"
            )
    if entries:
        table = f"[{len(entries)} x {_ENTRY}] [{', '.join(entries)}]"
        module.globals["@aicore.globals"] = (
            f'@aicore.globals = internal global {table}, section "aicore_globals", align 8'
        )


def _defer_constructors(module: instrument.Module) -> None:
    """Loading runs nothing. The first call runs them, where a crash is caught."""
    names = [
        name for name in module.references(instrument.CONSTRUCTORS) if name in module.functions
    ]
    if not names:
        return
    for name in names:
        # The linker keeps one file's copy of an inline variable, and would drop this with the rest.
        lines = module.functions[name].lines
        lines[0] = re.sub(r" comdat\(.*?\)", "", lines[0])
    table = f"[{len(names)} x ptr] [{', '.join(f'ptr {name}' for name in names)}]"
    module.globals[instrument.CONSTRUCTORS] = (
        f'@aicore.constructors = internal global {table}, section "aicore_constructors", align 8'
    )
