"""The checker's findings, put into words."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from aicore_emu.checks.accesses import Use
from aicore_emu.checks.findings import (
    AccessLocation,
    CheckerFinding,
    InstructionRef,
    Origin,
    Problem,
    Stage,
)
from aicore_emu.checks.scans import UndefinedOutput
from aicore_emu.dtypes import DType
from aicore_emu.errors import Fault, FaultKind, Severity
from aicore_emu.jit.words import value_class
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.faults import describe_mask, name_of, site_at
from aicore_emu.machine.forms import FORMS
from aicore_emu.machine.hardware import Atomic, PipeID
from aicore_emu.machine.propagation import Overlap

_REACHED: dict[int, str] = {
    Problem.UNDEFINED_SCALAR: "the scalar that {name} takes from {region}",
    Problem.UNDEFINED_SUM: "the sum that {name} takes from the accumulator",
    Problem.UNDEFINED_CHOICE: "the choice of elements that {name} makes by {region}",
}


def _span(noun: str, first: int, last: int) -> str:
    return f"{noun} {first}" if first == last else f"{noun}s {first} to {last}"


@value_class
class Region:
    """Some bytes of a buffer or a tensor."""

    buffer: str
    start: int
    stop: int
    dtype: DType
    shape: Sequence[int] = ()

    @classmethod
    def of(cls, location: AccessLocation) -> "Region":
        buffer = name_of(location.buffer_name, location.buffer_site)
        return cls(buffer, location.start, location.stop, DType(location.dtype))

    @classmethod
    def within(cls, name: str, tensor: GlobalMemory, start: int, stop: int) -> "Region":
        return cls(name, start, stop, DType(tensor.dtype), tensor.shape)

    def __str__(self) -> str:
        first, last = 8 * self.start // self.dtype.bits, (8 * self.stop - 1) // self.dtype.bits
        measures = [_span("element", first, last), _span("byte", self.start, self.stop - 1)]
        if len(self.shape) > 1 and last < math.prod(self.shape):
            row = self.shape[-1]
            whole = first % row == 0 and (last + 1) % row == 0
            rows = _span("row", first // row, last // row)
            measures.insert(0 if whole else 1, rows if whole else f"in {rows}")
        return f"{measures[0]} of {self.buffer} ({', '.join(measures[1:])})"


def instruction_name(instruction: InstructionRef) -> str:
    return FORMS[instruction.form].name


def fault_of(
    kind: FaultKind,
    message: str,
    core: int,
    instruction: InstructionRef,
    region: Region,
    **more: Any,
) -> Fault:
    return Fault(
        kind=kind,
        severity=Severity.ERROR,
        message=message,
        core=core,
        instruction=instruction_name(instruction),
        pipe=str(PipeID(instruction.pipe)),
        site=site_at(instruction.site),
        buffer=region.buffer,
        byte_range=(region.start, region.stop),
        **{"cores": (core,), **more},
    )


def _describe(finding: CheckerFinding, region: Region) -> tuple[FaultKind, str, str]:
    name = instruction_name(finding.location.instruction)
    match finding.problem:
        case Problem.OVERLAP if finding.detail == Overlap.NONE:
            message = f"dst overwrites {region}, which {name} also reads; it allows no overlap"
            return FaultKind.OPERAND_OVERLAP, message, "give dst a place of its own"
        case Problem.OVERLAP:
            message = f"dst overwrites {region}, which {name} has yet to read"
            repair = "give dst a place of its own"
            if finding.detail == Overlap.WIDENING:
                repair += ", or move the source up until it ends no earlier than dst"
            return FaultKind.OPERAND_OVERLAP, message, repair
        case _:
            return FaultKind.UNDEFINED_DATA, *_atomic_on_undefined(
                finding.location.instruction, region
            )


def within_core(finding: CheckerFinding, core: int) -> Fault:
    region = Region.of(finding.location)
    if finding.problem in _REACHED:
        name = instruction_name(finding.location.instruction)
        reached = _REACHED[finding.problem].format(name=name, region=region)
        return _undefined_data(
            Origin.at(finding.detail), reached, finding.location.instruction, core, finding.count
        )
    kind, message, repair = _describe(finding, region)
    other = site_at(finding.other.site)
    instruction = finding.location.instruction
    return fault_of(
        kind,
        message,
        core,
        instruction,
        region,
        count=finding.count,
        other_site=other,
        repair=repair,
    )


def _atomic_on_undefined(writer: InstructionRef, region: Region) -> tuple[str, str]:
    """The message and the repair for an atomic write to bytes that hold nothing."""
    atomic = Atomic(writer.use - Use.WRITE)
    message = (
        f"the atomic {atomic.name.lower()} of {instruction_name(writer)} combines with {region},"
        " where nothing has been written"
    )
    start = "zeros" if atomic == Atomic.ADD else "its starting values"
    repair = (
        f"clear {region.buffer} first: copy {start} there from one core with atomics off, then"
        " sync_all; or fill it on the host and pass it as inout"
    )
    return message, repair


def _repair_for_reader(reader: InstructionRef) -> str:
    """The repair for a read of undefined bytes."""
    if reader.pipe == PipeID.PIPE_S:
        return "write that element first, or check the index"
    if reader.pipe == PipeID.PIPE_MTE2:
        return "write those elements first, or load and use only those that were written"
    if instruction_name(reader).startswith("compare"):  # whose count cannot be lowered
        return "give those elements a value first, or leave their lanes out of what uses the bits"
    return "lower the count or the mask to what was written, or give the rest a value first"


def _undefined_data(
    read: Origin, reached: str, user: InstructionRef, core: int, count: int = 1
) -> Fault:
    region, reader, details = Region.of(read.location), read.location.instruction, []
    message = f"{instruction_name(reader)} reads {region}, where nothing is defined"
    repair = _repair_for_reader(reader)
    filler = Origin.at(read.before) if read.before else read
    if read.stage == Stage.COMBINED:
        message, repair = _atomic_on_undefined(reader, region)
        if reader.pipe != PipeID.PIPE_S:
            details.append(f"the atomic mode was set at {site_at(read.mode_site)}")
    elif filler.stage == Stage.FILLER:
        instruction = filler.location.instruction
        where = f"{instruction_name(instruction)} at {site_at(instruction.site)}"
        details.append(f"left as filler or scratch by {where}")
        if instruction.pipe == PipeID.PIPE_MTE2:
            pitch = filler.location.stop - filler.location.start
            details.append(f"each burst fills whole 32 B blocks, here {pitch} B")
            repair = "address the rows at that pitch, mask off the filler, or give it a value"
        elif instruction.pipe == PipeID.PIPE_V:
            name = instruction_name(instruction)
            repair = f"copy what is needed elsewhere before {name}, or write it again"
    else:
        details += describe_mask(read.mask.counter_mode_site, read.mask.site)
    return fault_of(
        FaultKind.UNDEFINED_DATA,
        f"{message}, and that reaches {reached}",
        read.core,
        reader,
        region,
        cores=tuple(sorted({read.core, core})),
        count=count,
        other_site=site_at(user.site) if user.site != reader.site else None,
        details=tuple(details),
        repair=repair,
    )


def undefined_output(output: UndefinedOutput, name: str, tensor: GlobalMemory) -> Fault:
    stored = Origin.at(output.origin)
    reached = str(Region.within(name, tensor, output.start, output.stop))
    if output.size > output.stop - output.start:
        reached += f" and {output.size - (output.stop - output.start)} B more"
    return _undefined_data(
        Origin.at(stored.before), reached, stored.location.instruction, stored.core
    )


def unwritten(name: str, tensor: GlobalMemory, gaps: Sequence[int], missing: int) -> Fault:
    """`gaps` has the start and the stop of the first few."""
    first, *others = (Region.within(name, tensor, *gaps[i : i + 2]) for i in range(0, len(gaps), 2))

    def details() -> Iterator[str]:
        yield from (f"nor {region}" for region in others)
        yield f"{missing} of its {tensor.nbytes} B are left unwritten"

    return Fault(
        kind=FaultKind.OUTPUT_UNWRITTEN,
        severity=Severity.ERROR,
        message=f"no core writes {first}",
        buffer=name,
        byte_range=(first.start, first.stop),
        details=tuple(details()),
        repair="check that the cores' shares add up, tails included, and where each one starts",
    )
