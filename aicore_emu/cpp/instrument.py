"""Rewrites clang's unoptimised IR, so that the emulator sees what C++ does between its calls.

- Each call in the user's code first notes its line, which gives reports their chain of calls.
- Each load and store through a `__gm__` or `__ubuf__` pointer becomes a checked access.
- Each turn of a loop is counted, so that one which never ends is stopped.
- Each global becomes thread-local, and is listed, so that every core can have its own.

Hooks are in `call_hooks.h` and `core_hooks.h`. The optimiser runs afterwards, so no line is lost.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

_SYMBOL = r'@(?:[-\w$.]+|"[^"]*")'
_REFERENCE = re.compile(_SYMBOL)
_FUNCTION = re.compile(rf"^define [^@\n]*({_SYMBOL})\(.*?^}}$", re.MULTILINE | re.DOTALL)
_GLOBAL = re.compile(rf"^({_SYMBOL}) = .*$", re.MULTILINE)
_DEFINITION = re.compile(
    r"(?P<head>\S+ = (?:\w+ )*?)(?:(?:local_)?unnamed_addr )?(?P<kind>global|constant) "
    r'(?P<value>.*?)(?P<tail>(?:, (?:comdat(?:\(\S+\))?|section "[^"]*"|align \d+|!\w+ !\d+))*)$'
)
_METADATA = re.compile(r"^!(\d+) = (?:distinct )?!(DI\w+)\((.*)\)$", re.MULTILINE)
_TEMPLATE_POINTER = re.compile(rf"value: ptr ({_SYMBOL})")
_DEBUG = re.compile(r"!dbg !(\d+)")
LABEL = re.compile(r'([-\w$.]+|"[^"]*"):')
TARGET = re.compile(r'label %([-\w$.]+|"[^"]*")')
_CALL = re.compile(r"  (?:\S+ = )?(?:tail |musttail |notail )?(?:call|invoke) ")
_POINTER = r"ptr addrspace\((?P<space>\d+)\) (?P<pointer>[^,(]+(?:\(.*\))?)"
_LOAD = re.compile(rf"  (?P<name>\S+) = load (?:volatile )?(?P<type>.+?), {_POINTER}, align")
_STORE = re.compile(rf"  store (?:volatile )?(?P<value>.+), {_POINTER}, align")
_LOCAL_STEP = re.compile(r"  (%\S+) = getelementptr .*?, ptr addrspace\([2-8]\) (%[^,]+),")
_BLOCK_MOVE = re.compile(r"  call void @llvm\.mem(?:cpy|move|set)(?:\.inline)?[.p0]*\.p[1-9]")
_FLOATS = ("half", "bfloat", "float", "double")
CONSTRUCTORS = "@llvm.global_ctors"
_HOOK_PREFIX = "@aicore_"
_VECTOR_FUNCTION = ' section ".text.aicore_vector_function"'


@dataclass
class Function:
    name: str
    lines: list[str]
    file: str
    """Where it is defined, or empty for one that the compiler wrote."""


@dataclass
class Module:
    """The IR of one translation unit, as text."""

    functions: dict[str, Function]
    globals: dict[str, str]
    rest: str
    """Types, declarations, attributes and metadata."""
    _nodes: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "Module":
        nodes = {number: fields for number, _, fields in _METADATA.findall(text)}
        bodies = {match[1]: match[0] for match in _FUNCTION.finditer(text)}
        text = _FUNCTION.sub("", text)
        variables = {match[1]: match[0] for match in _GLOBAL.finditer(text)}
        module = cls({}, variables, _GLOBAL.sub("", text), nodes)
        for name, body in bodies.items():
            lines = body.split("\n")
            scope = _DEBUG.search(lines[0])
            module.functions[name] = Function(name, lines, module._file(scope[1]) if scope else "")
        return module

    def site(self, instruction: str) -> str:
        """`file:line`, or empty where the compiler gives none."""
        if not (location := _DEBUG.search(instruction)):
            return ""
        line, scope = self._field(location[1], "line"), self._field(location[1], "scope")
        return f"{self._file(scope)}:{line}" if line not in ("", "0") else ""

    def _field(self, node: str, name: str) -> str:
        found = re.search(rf'\b{name}: (?:!?(\d+)|"([^"]*)")', self._nodes.get(node, ""))
        return found[1] or found[2] if found else ""

    def _file(self, scope: str) -> str:
        file = self._field(scope, "file")
        path = os.path.join(self._field(file, "directory"), self._field(file, "filename"))
        raw = re.sub(rb"\\(\\|\w\w)", _unescape, os.fsencode(path))
        return os.path.normpath(os.fsdecode(raw)) if raw else ""

    def references(self, name: str) -> list[str]:
        own = self.functions[name].lines if name in self.functions else [self.globals.get(name, "")]
        return _REFERENCE.findall("\n".join(own))

    def reachable(self, roots: Iterable[str]) -> set[str]:
        found, pending = set(), list(roots)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += self.references(name)
        return found

    def __str__(self) -> str:
        bodies = ("\n".join(function.lines) for function in self.functions.values())
        return "\n".join([self.rest, *self.globals.values(), *bodies, ""])


def _unescape(escape: re.Match[bytes]) -> bytes:
    return b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())


def isolate_cores(module: Module) -> None:
    """Keep only what the exported functions reach, and give each core its own globals.

    A file may hold host code too, which a core neither runs nor links to.
    """
    initialisers = [
        name
        for constructor in module.references(CONSTRUCTORS)[1:]
        for name in module.references(constructor)
        if name.startswith("@__cxx_global_var_init")
    ]
    roots = [name for name in module.functions if name.startswith(_HOOK_PREFIX)]
    used = module.reachable(roots)
    variables = {name for name in used if _is_variable(module.globals.get(name, ""))}
    constructors = [
        name
        for name in dict.fromkeys(initialisers)
        if not variables.isdisjoint(module.reachable([name]))
    ]
    used = module.reachable([*roots, *constructors])
    module.functions = {name: body for name, body in module.functions.items() if name in used}
    module.globals = {name: line for name, line in module.globals.items() if name in used}
    # The debug information names what a template's arguments point to, even where no code does.
    module.rest = _TEMPLATE_POINTER.sub(
        lambda found: found[0] if found[1] in used else "value: ptr null", module.rest
    )
    own = {name for name, line in module.globals.items() if _is_variable(line)}
    pointing = _pointing_at(module, own)
    visits, setup = [], []
    for name in sorted(own | pointing):
        parts = _DEFINITION.match(module.globals[name])
        assert parts is not None
        value, kind = parts["value"], type_of(parts["value"])
        if name in pointing:  # an address that is known only once the core runs
            setup.append(f"  store {value}, ptr {name}, align 1")
            value = f"{kind} zeroinitializer"
        module.globals[name] = f"{parts['head']}thread_local global {value}{parts['tail']}"
        visits.append(f"  call void %visit(ptr {name}, i64 {size_of(kind)})")
    setup += (f"  call void {constructor}()" for constructor in constructors)
    define(module, "@aicore_visit_globals", "ptr %visit", visits)
    define(module, "@aicore_construct_globals", "", setup)


def _is_variable(line: str) -> bool:
    parts = _DEFINITION.match(line)
    if parts is None or parts["kind"] == "constant":
        return False
    # Private ones are the sanitizer's notes.
    return not re.search(r" (private|external|appending) ", parts["head"])


def _pointing_at(module: Module, variables: set[str]) -> set[str]:
    """The globals, constants too, whose first value leads to one of the variables."""
    found: set[str] = set()
    targets = {
        name: set(_REFERENCE.findall(re.sub(r' c"[^"]*"', "", line))[1:])  # not a string's text
        for name, line in module.globals.items()
    }
    while more := {name for name in targets.keys() - found if targets[name] & (variables | found)}:
        found |= more
    return found


def define(module: Module, name: str, parameters: str, body: list[str]) -> None:
    module.rest = re.sub(rf"(?m)^declare .*{name}\(.*$", "", module.rest)
    lines = [f"define hidden void {name}({parameters}) {{", *body, "  ret void", "}"]
    module.functions[name] = Function(name, lines, "")


def type_of(typed_value: str) -> str:
    """The type at the start of `i32 5`, `[2 x i8] c"a"` or `ptr addrspace(1) null`."""
    depth = 0
    for token in re.finditer(r'"[^"]*"|[\[\]{}<>]| (?!addrspace)', typed_value):
        depth += (token[0] in "[{<") - (token[0] in "]}>")
        if token[0] == " " and not depth:
            return typed_value[: token.start()]
    return typed_value


def size_of(kind: str) -> str:
    return f"ptrtoint (ptr getelementptr ({kind}, ptr null, i32 1) to i64)"


def add_hooks(module: Module, user_files: Collection[str]) -> None:
    """Lines are noted only in `user_files`, so that a library's fault is its caller's."""
    for number, function in enumerate(list(module.functions.values())):
        if function.name.startswith(_HOOK_PREFIX):
            continue
        lines = list(_hook_accesses(_hook_loops(function.lines)))
        if function.file in user_files:
            lines = _hook_calls(module, lines, f"@aicore.sites.{number}")
        function.lines = lines


def enclose_vector_functions(module: Module) -> None:
    """A `__simd_vf__` function is one job however it is called. Its mark is a section's name."""
    for function in module.functions.values():
        head, *body = function.lines
        if _VECTOR_FUNCTION in head:
            start = next(index for index, line in enumerate(body) if " = alloca " not in line)
            body.insert(start, "  call void @aicore_begin_function()")
            leave = "  call void @aicore_end_function()"
            ends = ([leave, line] if line.startswith("  ret ") else [line] for line in body)
            function.lines = [head.replace(_VECTOR_FUNCTION, ""), *chain.from_iterable(ends)]


def debug_of(line: str) -> str:
    location = _DEBUG.search(line)
    return f", {location[0]}" if location else ""


def _hook_loops(lines: Iterable[str]) -> Iterator[str]:
    labels = set()
    for line in lines:
        if label := LABEL.match(line):
            labels.add(label[1])
        elif line.startswith("  br ") and not labels.isdisjoint(TARGET.findall(line)):
            yield f"  call void @aicore_count_iteration(){debug_of(line)}"
        yield line


def _hook_accesses(lines: Iterable[str]) -> Iterator[str]:
    bases: dict[str, str] = {}  # for each indexed local address, the pointer that it starts from
    for number, line in enumerate(lines):
        if "addrspace(" not in line:
            yield line
            continue
        debug, own = debug_of(line), f"%aicore.{number}"
        if step := _LOCAL_STEP.match(line):
            bases[step[1]] = bases.get(step[2], step[2])
        if access := _LOAD.match(line) or _STORE.match(line):
            space, pointer = access["space"], access["pointer"]
            yield f"  {own}.address = ptrtoint ptr addrspace({space}) {pointer} to i64"
            where = f"i64 {space}, i64 {own}.address"
            if pointer in bases:
                yield f"  {own}.base = ptrtoint ptr addrspace({space}) {bases[pointer]} to i64"
                yield f"  call void @aicore_step({where}, i64 {own}.base){debug}"
            if access.re is _LOAD:
                kind = access["type"]
                what = f"i64 {size_of(kind)}, i64 {int(kind in _FLOATS)}"
                yield f"  {own} = call ptr @aicore_load({where}, {what}){debug}"
                yield f"  {access['name']} = load {kind}, ptr {own}, align 1{debug}"
            else:
                size = size_of(type_of(access["value"]))
                yield f"  {own} = call ptr @aicore_stored_value(i64 {size}){debug}"
                yield f"  store {access['value']}, ptr {own}, align 1{debug}"
                yield f"  call void @aicore_store({where}, i64 {size}){debug}"
        elif _BLOCK_MOVE.match(line):
            yield from _hook_block_move(line, own, debug)
        else:
            yield line


def _hook_block_move(line: str, own: str, debug: str) -> Iterator[str]:
    """A struct is copied or cleared."""
    operands = line.partition("(")[2].partition(", i1 ")[0]
    target, source, size = re.split(r", (?![^()]*\))", operands)
    sides = []
    for side, operand in (("target", target), ("source", source)):
        pointer = re.fullmatch(r"(ptr(?: addrspace\((\d+)\))?) (?:align \d+ )?(.*)", operand)
        if pointer:
            yield f"  {own}.{side} = ptrtoint {pointer[1]} {pointer[3]} to i64"
            sides.append(f"i64 {pointer[2] or 0}, i64 {own}.{side}")
        else:
            sides.append(operand)
    hook = "@aicore_fill" if "@llvm.memset" in line else "@aicore_copy"
    yield f"  call void {hook}({', '.join(sides)}, {size}){debug}"


def _hook_calls(module: Module, lines: list[str], table: str) -> list[str]:
    sites: list[str] = []
    body = []
    for line in lines[1:]:
        if _CALL.match(line) and "@llvm." not in line and (site := module.site(line)):
            # Each call has a place of its own, under which its callee's places hang.
            place = f"ptr %aicore.frame, i64 {len(sites)}"
            body.append(f"  call void @aicore_at({place}){debug_of(line)}")
            sites.append(site)
        elif line.startswith("  ret "):
            body.append(f"  call void @aicore_at(ptr %aicore.caller, i64 0){debug_of(line)}")
        body.append(line)
    if not sites:
        return lines
    text = os.fsencode("".join(f"{site}\0" for site in sites))
    escaped = "".join(f"\\{byte:02X}" for byte in text)
    module.globals[table] = f'{table} = private constant [{len(text)} x i8] c"{escaped}"'
    debug = debug_of(next(line for line in body if "@aicore_at" in line))
    prologue = [
        f"  %aicore.caller = call ptr @aicore_caller(){debug}",
        f"  %aicore.frame = call ptr @aicore_enter(ptr {table}, i64 {len(sites)}){debug}",
    ]
    # After the locals, which must stay at the start to be kept in registers.
    start = next(index for index, line in enumerate(body) if " = alloca " not in line)
    return [lines[0], *body[:start], *prologue, *body[start:]]
