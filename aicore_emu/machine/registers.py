"""The 950's registers, and the short path that instructions take inside a vector function.

There `issue_step` stands in for `issue`. A register instruction is a *step*: one compiled function,
with no ranges, plan or observers of its own. A register lies wherever its kernel keeps it, and a
step is given its host address.

In a dry run and under the full checks, each byte of a register also has a *code*. It is 0 if the
byte is sound, and otherwise says why not. A code is a fault only once its byte is put to use.
"""

import ctypes
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from aicore_emu.errors import FaultKind
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import call_native, cold, inlined
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.jit.words import WORD
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import REPEAT, PipeID
from aicore_emu.machine.issue import look_up
from aicore_emu.machine.runaway import spend
from aicore_emu.machine.state import MAX_ACCESSES, Core, Request
from aicore_emu.machine.variants import Decoded

WIDTH = REPEAT
"""The bytes of one register."""
MOST_REGISTERS = 512
"""That a Python kernel may have at one time."""
MOST_DEPTH = 32
STREAM_BITS = 8
_LINE = 64
_MOST_PLACES = 12
_MOST_WORDS = (2 * WIDTH + _LINE) // WORD
"""Of one transfer: two registers, and what an unaligned one adds."""

UNKNOWN = 1
"""The code of data that a dry run lacks. The checks give out the codes between this and UNSET."""
UNSET = 255
MIXED = 256

ACCESS_KINDS = 4
STORE, LOAD, SCALAR_STORE, SCALAR_LOAD = range(ACCESS_KINDS)
"""What a LocalMemBar orders."""


@struct
class Register(Struct):
    """Of any kind. A mask has a byte, 0 or 1, for each bit. `register_types.h` repeats this."""

    data: Annotated[list[int], WIDTH // WORD]
    code: int
    """The code of every byte, or MIXED, and only then do `codes` count."""
    after: int
    """The `RegisterFile.transfers` at the latest load that it depends on."""
    address: int
    held: int
    site: int
    source: int
    """Of an unaligned register: where in UB its stream has got to, how many bytes it has yet to
    store, and the line and the register that they came from."""
    unused: Annotated[list[int], 2]
    codes: Annotated[list[int], WIDTH // WORD]


REGISTER_SIZE = ctypes.sizeof(Register)


class Work(NamedTuple):
    """What a step adds to the time of its function. See `VectorFunctionFigures`."""

    plain: int = 0
    slow_casts: int = 0
    divisions: int = 0
    """Or whatever else takes four cycles of a unit."""
    stores: int = 0


@struct
class Used(Struct):
    """A buffer that the present function has used."""

    buffer: int
    written: bool


@struct
class Stream(Struct):
    """The buffer that one line last loaded from or stored to, and where."""

    site: int
    begun: int
    buffer: int
    generation: int
    low: int
    high: int
    start: int
    stride: int


@struct
class Transfer(Struct):
    """The bytes of UB that the present load or store reaches."""

    start: int
    stop: int
    low: int
    high: int
    """The part that lies in the buffer. A load may pass its ends."""
    buffer: int
    generation: int
    dtype: int
    write: bool
    probing: bool
    """The load asks only whether all is sound, and wants no codes."""
    register: int
    """0 for a scalar's access."""
    after: int
    code: int
    """As in `Register`. The arrays begin at `start`."""
    codes: Annotated[list[int], _MOST_WORDS]
    enabled: Annotated[list[int], _MOST_WORDS]


@struct
class Staging(Struct):
    """Bytes on their way between a register and scattered or unaligned places."""

    data: Annotated[list[int], _MOST_WORDS]
    codes: Annotated[list[int], _MOST_WORDS]
    offsets: Annotated[list[int], 4 * WIDTH // WORD]
    doubts: Annotated[list[int], WIDTH // WORD]
    """For each piece, an int32 and a code."""


@struct
class RegisterFile(Struct):
    """What a core holds once it has called a vector function."""

    follows: bool
    """Whether registers have codes."""
    checker: int
    check_state: int
    check_transfer: int
    """0, or the full checks' two states for this core, and their function."""
    nan_search: int
    search_for_nan: int
    """Likewise, for `trace_nan`."""
    find_buffer: int
    follow_transfer: int
    outer_issue: int
    pool: int
    """Where a Python kernel's registers lie."""
    taken: int
    depth: int
    taken_before: Annotated[list[int], MOST_DEPTH]
    site: int
    work: Annotated[list[int], len(Work._fields)]
    transfers: int
    """Counts loads, stores and barriers."""
    barriers: Annotated[list[int], ACCESS_KINDS * ACCESS_KINDS]
    """See `barrier`."""
    earlier_store_then_load: int
    """Its value at the last but one barrier from stores to loads."""
    latest: Annotated[list[int], ACCESS_KINDS]
    """Under the full checks, its value at the last access of each kind."""
    begun: int
    """Its value at the start of the present function."""
    open_stores: int
    open_site: int
    """The unaligned registers that hold bytes, and the line that last filled one."""
    squeezed: int
    squeezed_total: int
    squeezed_code: int
    """The bytes that the last Squeeze kept; the register AR, which sums them; and its code."""
    used_count: int
    used: Annotated[list[Used], MAX_ACCESSES]
    transfer: Transfer
    staging: Staging
    streams: Annotated[list[Stream], 1 << STREAM_BITS]


@inlined
def file_of(core: Core) -> RegisterFile:
    return RegisterFile.at(core.registers)


@inlined
def barrier(file: RegisterFile, earlier: int, later: int) -> int:
    """The `transfers` before which accesses of the one kind hold up new ones of the other."""
    return file.barriers[ACCESS_KINDS * earlier + later]


@struct
class _DecodedStep(Struct):
    run: int
    follow: int
    work: Annotated[list[int], len(Work._fields)]
    reads: Annotated[list[int], _MOST_PLACES]
    writes: Annotated[list[int], _MOST_PLACES]
    """From `place_of`, up to a -1. With a count, LLVM would vectorise the loops over them."""


def place_of(word: int, second: bool) -> int:
    """The word of the record that holds a register's address, and which of a pair is meant."""
    return 2 * word + second


_steps: dict[int, tuple[_DecodedStep, "Step", str]] = {}


class Step(NamedTuple):
    """What `decode` makes of a register instruction."""

    run: Callable[[Core], None]
    work: Work = Work()
    reads: tuple[int, ...] = ()
    writes: tuple[int, ...] = ()
    follow: Callable[[Core], None] | None = None
    """Sets the codes of `writes`, before `run`. It is compiled once one of `reads` has a code."""

    def compile(self, name: str) -> tuple[int, int]:
        """The `plan` and the `step` of its `Decoded`."""
        step = _DecodedStep(run=Native(self.run, Core, name).address)
        step.work[:] = self.work
        step.reads[: len(self.reads) + 1] = *self.reads, -1
        step.writes[: len(self.writes) + 1] = *self.writes, -1
        _steps[address_of(step)] = step, self, name
        return _outside_plan(), address_of(step)


def _refuse_outside(core: Core) -> None:
    core.fail(OUTSIDE_FUNCTION)


_plans: list[int] = []


def _outside_plan() -> int:
    if not _plans:
        _plans.append(Native(_refuse_outside, Core, "registers").address)
    return _plans[0]


def issue_step(core: Core) -> None:
    spend(core, 1)
    core.variant = look_up(core)
    variant, file = Decoded.at(core.variant), file_of(core)
    if not variant.step:
        _issue_other(core, variant)
        return
    step = _DecodedStep.at(variant.step)
    file.work[0] += step.work[0]
    file.work[1] += step.work[1]
    file.work[2] += step.work[2]
    file.work[3] += step.work[3]
    if not file.follows or _follow(core, step) != UNKNOWN:
        call_native(step.run, core)


@cold
def _issue_other(core: Core, variant: Decoded) -> None:
    if variant.pipe != PipeID.PIPE_S:
        core.pipe = variant.pipe
        core.fail(INSIDE_FUNCTION, other_site=file_of(core).site)
    file, access = file_of(core), core.accesses[0]
    core.access_count = 0
    call_native(file.outer_issue, core)
    core.pipe = PipeID.PIPE_V
    if file.checker and core.access_count and access.pipe == PipeID.PIPE_V:
        transfer = file.transfer
        transfer.start, transfer.stop = access.address, access.address + access.extent
        transfer.buffer, transfer.write, transfer.register = access.buffer, access.write, 0
        file.transfers += 1
        call_native(file.check_transfer, core)


@inlined
def register_at(core: Core, place: int) -> Register:
    return Register.at(core.operands[place >> 1], place & 1)


@inlined
def _follow(core: Core, step: _DecodedStep) -> int:
    """Returns the sources' codes, joined. What comes of unknown data need not be computed."""
    code = after = index = 0
    while step.reads[index] >= 0:
        source = register_at(core, step.reads[index])
        code, after, index = code | source.code, max(after, source.after), index + 1
    if code > UNKNOWN:
        if not step.follow:
            core.ask_host(Request.REGISTERS, address_of(step))
        call_native(step.follow, core)
    index = 0
    while step.writes[index] >= 0:
        result = register_at(core, step.writes[index])
        result.after, index = after, index + 1
        if code <= UNKNOWN:
            result.code = code
    return code


_spare: list[np.ndarray] = []
"""Never freed, so a register that a kernel has smuggled out of its launch harms nothing."""


class Registers:
    """The host's side of one core's `RegisterFile`."""

    def __init__(self, core: Core, observers: Sequence[object]) -> None:
        size = ctypes.sizeof(RegisterFile)
        try:
            self._memory = _spare.pop()
        except IndexError:
            self._memory = np.zeros(size + _LINE + MOST_REGISTERS * REGISTER_SIZE, np.uint8)
        self._memory[:size] = 0
        core.registers = self._memory.ctypes.data
        file = file_of(core)
        file.pool = core.registers + size + _LINE - 1 & -_LINE
        self._kept = [
            watch(core, file)
            for observer in observers
            if (watch := getattr(observer, "watch_registers", None))
        ]
        file.follows = core.dry or bool(self._kept)

    def serve(self, core: Core) -> None:
        step, described, name = _steps[core.request_value]
        assert described.follow
        step.follow = Native(described.follow, Core, name).address

    def release(self) -> None:
        _spare.append(self._memory)


OUTSIDE_FUNCTION = Check(
    FaultKind.NOT_ON_CHIP,
    "registers exist only inside a vector function",
    "move this call into a function that is marked @reg.vector_function",
)
INSIDE_FUNCTION = Check(
    FaultKind.NOT_ON_CHIP,
    "a vector function can hold only register instructions and scalar code",
    "move this call before or after the function",
)
