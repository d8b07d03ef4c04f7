"""Copies of Python bytecode in which values pass through filters on their way to an instruction."""

import dis
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from types import CodeType
from typing import Any

_JUMP_PREFIXES = 2
"""`EXTENDED_ARG`s before every jump, so that its size does not depend on its distance."""

# CPython's line and exception tables hold integers in groups of six bits.
_GROUP_BITS = 6
_GROUP_MASK = (1 << _GROUP_BITS) - 1
_MORE_GROUPS = 0x40
_ENTRY_START = 0x80
# The first byte of a line table's entry has a code, and the number of code units less one.
_LINE_ONLY, _NO_LINE = 13 << 3, 15 << 3
_MAX_ENTRY_UNITS = 8


@dataclass(eq=False)
class Filter:
    """Replaces the value `depth` deep in the stack, where 1 is the top. At 0 it only runs."""

    depth: int
    function: Callable[[Any], Any]

    def __matmul__(self, value: Any) -> Any:
        """Applies the filter. The bytecode of a call varies with Python's version; `@` does not."""
        return self.function(value)


@dataclass
class _Op:
    """One bytecode instruction. `size` counts its prefixes and caches, in 2-byte code units."""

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


def _decode(code: CodeType) -> Iterator[tuple[dis.Instruction, _Op]]:
    instructions = list(dis.get_instructions(code))
    ends = [*(instruction.offset for instruction in instructions[1:]), len(code.co_code)]
    for instruction, end in zip(instructions, ends, strict=True):
        caches = (end - instruction.offset) // 2 - 1
        line = instruction.positions and instruction.positions.lineno
        target = instruction.argval if instruction.opcode in dis.hasjrel else None
        yield instruction, _Op(instruction.opcode, instruction.arg or 0, caches, line, target)


_MATMUL = next(op for at, op in _decode((lambda a, b: a @ b).__code__) if at.opname == "BINARY_OP")


def splice(code: CodeType, filters_for: Callable[[dis.Instruction], Iterable[Filter]]) -> CodeType:
    """The code, and the functions that it defines, with filters before each instruction."""
    constants = [splice(c, filters_for) if isinstance(c, CodeType) else c for c in code.co_consts]
    ops: list[_Op] = []
    first_op: dict[int, int] = {}
    for instruction, op in _decode(code):
        first_op[instruction.offset] = len(ops)
        if instruction.opcode != dis.EXTENDED_ARG:
            for each in filters_for(instruction):
                ops += _apply(each.depth, len(constants), op.line)
                constants.append(each)
            ops.append(op)
    first_op[len(code.co_code)] = len(ops)

    starts = [0, *accumulate(op.size for op in ops)]
    new_offsets = {offset: starts[index] for offset, index in first_op.items()}
    for op, end in zip(ops, starts[1:], strict=True):
        if op.target is not None:
            op.argument = abs(new_offsets[op.target] - end)
    return code.replace(
        co_code=b"".join(op.encode() for op in ops),
        co_consts=tuple(constants),
        co_stacksize=code.co_stacksize + 2,
        co_linetable=bytes(_line_table(ops, code.co_firstlineno)),
        co_exceptiontable=bytes(_exception_table(code, new_offsets)),
    )


def is_spliced(code: CodeType) -> bool:
    return bool(code.co_consts) and isinstance(code.co_consts[-1], Filter)


def _apply(depth: int, constant: int, line: int | None) -> list[_Op]:
    def op(name: str, argument: int = 0) -> _Op:
        return _Op(dis.opmap[name], argument, line=line)

    load, apply = op("LOAD_CONST", constant), replace(_MATMUL, line=line)
    if depth == 0:
        return [load, load, apply, op("POP_TOP")]
    swap = [op("SWAP", depth)] if depth > 1 else []
    return [*swap, load, op("SWAP", 2), apply, *swap]


def _six_bit_groups(number: int) -> list[int]:
    """The lowest first."""
    shifts = range(0, max(number.bit_length(), 1), _GROUP_BITS)
    return [number >> shift & _GROUP_MASK for shift in shifts]


def _varint(groups: list[int]) -> list[int]:
    return [*(_MORE_GROUPS | group for group in groups[:-1]), groups[-1]]


def _line_table(ops: list[_Op], line: int) -> Iterator[int]:
    """In the format of CPython's `InternalDocs/code_objects.md`, without columns."""
    for op in ops:
        for start, stop in pairwise([*range(0, op.size, _MAX_ENTRY_UNITS), op.size]):
            yield _ENTRY_START | (_NO_LINE if op.line is None else _LINE_ONLY) | (stop - start - 1)
            if op.line is not None:
                change, line = op.line - line, op.line
                sign_in_lowest_bit = abs(change) << 1 | (change < 0)
                yield from _varint(_six_bit_groups(sign_in_lowest_bit))


def _exception_table(code: CodeType, new_offsets: dict[int, int]) -> Iterator[int]:
    """In the format of CPython's `InternalDocs/exception_handling.md`."""
    for entry in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        start = new_offsets[entry.start]
        fields = (
            start,
            new_offsets[entry.end] - start,
            new_offsets[entry.target],
            entry.depth << 1 | entry.lasti,
        )
        first, *rest = (byte for field in fields for byte in _varint(_six_bit_groups(field)[::-1]))
        yield from (_ENTRY_START | first, *rest)
