"""What compiled code records of a fault, for Python to put into words."""

import ctypes
from enum import IntEnum

from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.state import Access, Core


class Problem(IntEnum):
    """The kinds of `CheckerFinding`."""

    RACE = 0
    OVERLAP = 1
    UNDEFINED_SCALAR = 2
    ATOMIC_ON_UNDEFINED = 3
    UNFLUSHED = 4
    STALE = 5
    STALE_STORE = 6
    """A scalar store in a line that a copy has changed."""
    COPY_IN_DIRTY_LINE = 7
    """A copy beside a scalar store that is still in the cache."""
    UNDEFINED_SUM = 16
    UNDEFINED_CHOICE = 17


@struct
class InstructionRef(Struct):
    """An instruction as a report names it: its line, form and pipe, and its `Use` of the bytes."""

    site: int
    form: int
    pipe: int
    use: int
    atomic_site: int


@struct
class AccessLocation(Struct):
    """An instruction and the bytes that it accessed, counted from the start of their buffer."""

    instruction: InstructionRef
    buffer_name: int
    buffer_site: int
    dtype: int
    start: int
    stop: int

    def point_at(self, core: Core, access: Access, start: int, stop: int) -> None:
        """Name the core's present instruction, and these addresses of one of its accesses."""
        buffer = core.buffers[access.buffer]
        self.instruction.site, self.instruction.form = core.site, core.form
        self.instruction.pipe, self.instruction.use = access.pipe, access.write
        self.buffer_name, self.buffer_site, self.dtype = buffer.name, buffer.site, access.dtype
        self.start, self.stop = start - buffer.start, stop - buffer.start


class Stage(IntEnum):
    """What last happened to some undefined bytes on their way to a result."""

    FILLER = 0
    """An instruction left them as filler or scratch."""
    READ = 1
    STORED = 2
    """They were stored to GM."""
    COMBINED = 3
    """An atomic write combined with them, in a workspace."""


@struct
class InheritedMask(Struct):
    """The lines that set a mask under which a later instruction wrote to a buffer."""

    buffer: int
    site: int
    counter_mode_site: int


@struct
class Origin(Struct):
    """One step in the history of some undefined bytes."""

    stage: int
    before: int
    """The address of the origin that it had until then, or 0."""
    core: int
    location: AccessLocation
    mode_site: int
    """Where the atomic mode was set, if one was."""
    mask: InheritedMask


@struct
class CheckerFinding(Struct):
    """A fault found within one core. `messages` or `race_messages` turns it into a `Fault`."""

    problem: int
    count: int
    location: AccessLocation
    other: InstructionRef
    detail: int
    """The `Overlap` rule, the `Poll` of a race, or the address of an `Origin`, by `problem`."""


FINDING_SIZE, ORIGIN_SIZE = ctypes.sizeof(CheckerFinding), ctypes.sizeof(Origin)
