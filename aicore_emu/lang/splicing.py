"""Copies of Python bytecode in which values pass through filters on their way to an instruction."""

import dis
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from types import CodeType
from typing import Any

_JUMP_PREFIXES = 2
"""Every jump has room for 24 bits, so that no size depends on a distance."""
_LINE_ONLY, _NO_LINE = 13, 15


@dataclass(eq=False)
class Filter:
    """Replaces the value `depth` deep in the stack, where 1 is the top. At 0 it only runs."""

    depth: int
    function: Callable[[Any], Any]

    def __matmul__(self, value: Any) -> Any:
        """An operator, since the instructions of a call differ between versions of Python."""
        return self.function(value)


@dataclass
class _Step:
    opcode: int
    argument: int
    caches: int = 0
    line: int | None = None
    target: int | None = None
    """Of a jump, as an offset in the original."""

    @property
    def size(self) -> int:
        needed = max(self.argument.bit_length() - 1, 0) // 8
        return (needed if self.target is None else _JUMP_PREFIXES) + 1 + self.caches

    def encode(self) -> bytes:
        *high, low = self.argument.to_bytes(self.size - self.caches)
        prefixes = [byte for part in high for byte in (dis.EXTENDED_ARG, part)]
        return bytes([*prefixes, self.opcode, low]) + bytes(2 * self.caches)


def _steps(code: CodeType) -> Iterator[tuple[dis.Instruction, _Step]]:
    instructions = list(dis.get_instructions(code))
    ends = [*(instruction.offset for instruction in instructions[1:]), len(code.co_code)]
    for instruction, end in zip(instructions, ends, strict=True):
        caches = (end - instruction.offset) // 2 - 1
        line = instruction.positions and instruction.positions.lineno
        target = instruction.argval if instruction.opcode in dis.hasjrel else None
        yield instruction, _Step(instruction.opcode, instruction.arg or 0, caches, line, target)


_APPLY = next(
    step for at, step in _steps((lambda a, b: a @ b).__code__) if at.opname == "BINARY_OP"
)


def splice(code: CodeType, filters_for: Callable[[dis.Instruction], Iterable[Filter]]) -> CodeType:
    """The code, and the functions that it defines, with filters before each instruction."""
    constants = [splice(c, filters_for) if isinstance(c, CodeType) else c for c in code.co_consts]
    steps: list[_Step] = []
    first_step: dict[int, int] = {}
    for instruction, step in _steps(code):
        first_step[instruction.offset] = len(steps)
        if instruction.opcode != dis.EXTENDED_ARG:
            for each in filters_for(instruction):
                steps += _apply(each.depth, len(constants), step.line)
                constants.append(each)
            steps.append(step)
    first_step[len(code.co_code)] = len(steps)

    starts = [0, *accumulate(step.size for step in steps)]
    moved = {offset: starts[index] for offset, index in first_step.items()}
    for step, end in zip(steps, starts[1:], strict=True):
        if step.target is not None:
            step.argument = abs(moved[step.target] - end)
    return code.replace(
        co_code=b"".join(step.encode() for step in steps),
        co_consts=tuple(constants),
        co_stacksize=code.co_stacksize + 2,
        co_linetable=bytes(_line_table(steps, code.co_firstlineno)),
        co_exceptiontable=bytes(_exception_table(code, moved)),
    )


def is_spliced(code: CodeType) -> bool:
    return bool(code.co_consts) and isinstance(code.co_consts[-1], Filter)


def _apply(depth: int, constant: int, line: int | None) -> list[_Step]:
    def step(name: str, argument: int = 0) -> _Step:
        return _Step(dis.opmap[name], argument, line=line)

    load, apply = step("LOAD_CONST", constant), replace(_APPLY, line=line)
    if depth == 0:
        return [load, load, apply, step("POP_TOP")]
    swap = [step("SWAP", depth)] if depth > 1 else []
    return [*swap, load, step("SWAP", 2), apply, *swap]


def _sextets(number: int) -> list[int]:
    """The lowest first."""
    return [number >> shift & 63 for shift in range(0, max(number.bit_length(), 1), 6)]


def _chained(sextets: list[int]) -> list[int]:
    return [*(64 | sextet for sextet in sextets[:-1]), sextets[-1]]


def _line_table(steps: list[_Step], line: int) -> Iterator[int]:
    """In the format of CPython's `InternalDocs/code_objects.md`, without columns."""
    for step in steps:
        for start, stop in pairwise([*range(0, step.size, 8), step.size]):
            yield 128 | (_NO_LINE if step.line is None else _LINE_ONLY) << 3 | stop - start - 1
            if step.line is not None:
                change, line = step.line - line, step.line
                yield from _chained(_sextets(abs(change) << 1 | (change < 0)))


def _exception_table(code: CodeType, moved: dict[int, int]) -> Iterator[int]:
    """In the format of CPython's `InternalDocs/exception_handling.md`."""
    for entry in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        start = moved[entry.start]
        fields = (
            start,
            moved[entry.end] - start,
            moved[entry.target],
            entry.depth << 1 | entry.lasti,
        )
        first, *rest = (byte for field in fields for byte in _chained(_sextets(field)[::-1]))
        yield from (128 | first, *rest)
