"""The checker's findings, put into words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from aicore_emu.checks.scans import Spill
from aicore_emu.checks.state import Mention, Note, Origin, Party, Problem, Stage, Use
from aicore_emu.dtypes import DType
from aicore_emu.errors import Fault, FaultKind, Severity
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.faults import describe_mask, name_of, site_at
from aicore_emu.machine.forms import FORMS
from aicore_emu.machine.hardware import Atomic, PipeID
from aicore_emu.machine.propagation import Overlap

_REACHED: dict[int, str] = {
    Problem.UNDEFINED_SCALAR: "the scalar that {name} takes from {stretch}",
    Problem.UNDEFINED_SUM: "the sum that {name} takes from the accumulator",
    Problem.UNDEFINED_CHOICE: "the choice of elements that {name} makes by {stretch}",
}


def _span(noun: str, first: int, last: int) -> str:
    return f"{noun} {first}" if first == last else f"{noun}s {first} to {last}"


@dataclass(frozen=True)
class Stretch:
    """Some bytes of a buffer or a tensor."""

    buffer: str
    start: int
    stop: int
    dtype: DType
    shape: Sequence[int] = ()

    @classmethod
    def of(cls, mention: Mention) -> "Stretch":
        buffer = name_of(mention.buffer_name, mention.buffer_site)
        return cls(buffer, mention.start, mention.stop, DType(mention.dtype))

    @classmethod
    def within(cls, name: str, tensor: GlobalMemory, start: int, stop: int) -> "Stretch":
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


def instruction_of(party: Party) -> str:
    return FORMS[party.form].name


def fault_of(
    kind: FaultKind, message: str, core: int, party: Party, stretch: Stretch, **more: Any
) -> Fault:
    return Fault(
        kind=kind,
        severity=Severity.ERROR,
        message=message,
        core=core,
        instruction=instruction_of(party),
        pipe=str(PipeID(party.pipe)),
        site=site_at(party.site),
        buffer=stretch.buffer,
        byte_range=(stretch.start, stretch.stop),
        **{"cores": (core,), **more},
    )


def _verdict(note: Note, stretch: Stretch) -> tuple[FaultKind, str, str]:
    name = instruction_of(note.mention.party)
    match note.problem:
        case Problem.OVERLAP if note.detail == Overlap.NONE:
            message = f"dst overwrites {stretch}, which {name} also reads; it allows no overlap"
            return FaultKind.OPERAND_OVERLAP, message, "give dst a place of its own"
        case Problem.OVERLAP:
            message = f"dst overwrites {stretch}, which {name} has yet to read"
            repair = "give dst a place of its own"
            if note.detail == Overlap.WIDENING:
                repair += ", or move the source up until it ends no earlier than dst"
            return FaultKind.OPERAND_OVERLAP, message, repair
        case _:
            return FaultKind.UNDEFINED_DATA, *_uncleared(note.mention.party, stretch)


def within_core(note: Note, core: int) -> Fault:
    stretch = Stretch.of(note.mention)
    if note.problem in _REACHED:
        name = instruction_of(note.mention.party)
        reached = _REACHED[note.problem].format(name=name, stretch=stretch)
        return _junk(Origin.at(note.detail), reached, note.mention.party, core, note.count)
    kind, message, repair = _verdict(note, stretch)
    other = site_at(note.other.site)
    party = note.mention.party
    return fault_of(
        kind, message, core, party, stretch, count=note.count, other_site=other, repair=repair
    )


def _uncleared(writer: Party, stretch: Stretch) -> tuple[str, str]:
    """The message and the repair for an atomic write to bytes that hold nothing."""
    atomic = Atomic(writer.use - Use.WRITE)
    message = (
        f"the atomic {atomic.name.lower()} of {instruction_of(writer)} combines with {stretch},"
        " where nothing has been written"
    )
    start = "zeros" if atomic == Atomic.ADD else "its starting values"
    repair = (
        f"clear {stretch.buffer} first: copy {start} there from one core with atomics off, then"
        " sync_all; or fill it on the host and pass it as inout"
    )
    return message, repair


def _defining(reader: Party) -> str:
    """The repair for a read of undefined bytes."""
    if reader.pipe == PipeID.PIPE_S:
        return "write that element first, or check the index"
    if reader.pipe == PipeID.PIPE_MTE2:
        return "write those elements first, or load and use only those that were written"
    if instruction_of(reader).startswith("compare"):  # whose count cannot be lowered
        return "give those elements a value first, or leave their lanes out of what uses the bits"
    return "lower the count or the mask to what was written, or give the rest a value first"


def _junk(read: Origin, reached: str, taker: Party, core: int, count: int = 1) -> Fault:
    stretch, reader, details = Stretch.of(read.mention), read.mention.party, []
    message = f"{instruction_of(reader)} reads {stretch}, where nothing is defined"
    repair = _defining(reader)
    left = Origin.at(read.before) if read.before else read
    if read.stage == Stage.COMBINED:
        message, repair = _uncleared(reader, stretch)
        details.append(f"the atomic mode was set at {site_at(read.mode_site)}")
    elif left.stage == Stage.LEFT:
        party = left.mention.party
        where = f"{instruction_of(party)} at {site_at(party.site)}"
        details.append(f"left as filler or scratch by {where}")
        if party.pipe == PipeID.PIPE_MTE2:
            pitch = left.mention.stop - left.mention.start
            details.append(f"each burst fills whole 32 B blocks, here {pitch} B")
            repair = "address the rows at that pitch, mask off the filler, or give it a value"
        elif party.pipe == PipeID.PIPE_V:
            repair = (
                f"copy what is needed elsewhere before {instruction_of(party)}, or write it again"
            )
    else:
        details += describe_mask(read.mask.counter_mode_site, read.mask.site)
    return fault_of(
        FaultKind.UNDEFINED_DATA,
        f"{message}, and that reaches {reached}",
        read.core,
        reader,
        stretch,
        cores=tuple(sorted({read.core, core})),
        count=count,
        other_site=site_at(taker.site) if taker.site != reader.site else None,
        details=tuple(details),
        repair=repair,
    )


def spilt(spill: Spill, name: str, tensor: GlobalMemory) -> Fault:
    stored = Origin.at(spill.origin)
    reached = str(Stretch.within(name, tensor, spill.start, spill.stop))
    if spill.size > spill.stop - spill.start:
        reached += f" and {spill.size - (spill.stop - spill.start)} B more"
    return _junk(Origin.at(stored.before), reached, stored.mention.party, stored.core)


def unwritten(name: str, tensor: GlobalMemory, gaps: Sequence[int], missing: int) -> Fault:
    """`gaps` has the start and the stop of the first few."""
    first, *others = (
        Stretch.within(name, tensor, *gaps[i : i + 2]) for i in range(0, len(gaps), 2)
    )

    def details() -> Iterator[str]:
        yield from (f"nor {stretch}" for stretch in others)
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
