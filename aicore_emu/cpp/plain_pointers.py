"""Holds the user's ordinary pointers to the local arrays that they point into.

The sanitizer checks an index only where it sees the array. Through a pointer, an overrun would
destroy the stack, and the process with it. The hooks are in `include/aicore/pointer_hooks.h`. As
they are calls, they also give a wild pointer its line.
"""

import re
from collections.abc import Collection, Iterator

from aicore_emu.cpp.instrument import Module, debug_of, size_of, type_of

_HOLDER = re.compile(r'^(%(?!"\w+\.(?:AscendC|aicore)::).+) = type .*\[\d+ x ', re.MULTILINE)
_LOCAL = re.compile(r"  (%\S+) = alloca (.+), align (\d+)")
_STEP = re.compile(r"  (%\S+) = getelementptr .*?, ptr ([%@][^,]+), (i32 0, i32 \d+)?")
_ARITHMETIC = re.compile(r", ptr [%@][^,]+, i\d+ [^,]+(?:, !.*)?$")
"""A step with one index, which the sanitizer cannot always relate to an array."""
_LOAD = re.compile(r"  \S+ = load (?:volatile )?(.+?), ptr (%[^,]+), align")
_STORE = re.compile(r"  store (?:volatile )?(.+), ptr (%[^,]+), align")
_LIFETIME = re.compile(r"  call void @llvm\.lifetime\..* (%[^ )]+)\)")
_LANDING_PAD = re.compile(r"^  \S+ = landingpad .*(?:\n   .*)*", re.MULTILINE)
_NOTE = "[3 x ptr]"
"""Room for a `LocalArray`."""


def check_plain_pointers(module: Module, user_files: Collection[str]) -> None:
    holders = set(_HOLDER.findall(module.rest))  # the user's classes that have an array
    for function in module.functions.values():
        if function.file in user_files:
            function.lines = _list_arrays(list(_check_accesses(function.lines)), holders)
        function.lines = _forget_arrays_on_unwinding(function.lines)


def _forget_arrays_on_unwinding(lines: list[str]) -> list[str]:
    """An exception ends functions without a return, and their notes must not be read again."""
    forget = r"\g<0>\n  call void @aicore_unlist_arrays(ptr null)"
    return _LANDING_PAD.sub(forget, "\n".join(lines)).split("\n")


def _check_accesses(lines: list[str]) -> Iterator[str]:
    locals_ = {local[1] for local in map(_LOCAL.match, lines) if local}
    bases: dict[str, str] = {}
    fields = set()  # reached with no index, as a class's own members are
    shifted = set()
    for line in lines:
        if step := _STEP.match(line):
            bases[step[1]] = bases.get(step[2], step[2])
            if step[2] in shifted or _ARITHMETIC.search(line):
                shifted.add(step[1])
            if step[3] and (step[2] in fields or step[2] not in bases):
                fields.add(step[1])
        elif (access := _LOAD.match(line) or _STORE.match(line)) and (debug := debug_of(line)):
            pointer = access[2]
            base = bases.get(pointer, pointer)
            if pointer in shifted or (base not in locals_ and pointer not in fields):
                size = size_of(type_of(access[1]))
                yield f"  call void @aicore_touch(ptr {base}, ptr {pointer}, i64 {size}){debug}"
        yield line


def _list_arrays(lines: list[str], holders: Collection[str]) -> list[str]:
    """Each array is followed by a note of itself, which is listed until the function returns."""
    arrays = {
        local[1]: local[2]
        for local in map(_LOCAL.match, lines)
        if local and (re.fullmatch(r"\[.*\]", local[2]) or local[2] in holders)
    }
    if not arrays:
        return lines
    # With no line of their own, so that they are not taken for the user's calls.
    prologue = ["  %aicore.arrays = call ptr @aicore_arrays()"]
    prologue += (
        f"  call void @aicore_list_array(ptr {name}, i64 {size_of(kind)})"
        for name, kind in arrays.items()
    )
    body = []
    for line in lines[1:]:
        if (local := _LOCAL.match(line)) and local[1] in arrays:
            line = f"  {local[1]} = alloca {{ {local[2]}, {_NOTE} }}, align {max(int(local[3]), 8)}"
        elif (lifetime := _LIFETIME.match(line)) and lifetime[1] in arrays:
            continue
        elif line.startswith("  ret "):
            body.append("  call void @aicore_unlist_arrays(ptr %aicore.arrays)")
        body.append(line)
    start = next(index for index, line in enumerate(body) if " = alloca " not in line)
    return [lines[0], *body[:start], *prologue, *body[start:]]
