"""The parts of a core, by name."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

from aicore_emu.dtypes import DType, Named

BLOCK = 32
"""Bytes: the unit of alignment and of most strides."""
REPEAT = 256
"""Bytes of its widest operand that a vector instruction handles at a time."""
EVENT_IDS = 8


class CoreKind(Named):
    VECTOR = 1
    CUBE = 2
    UNIFIED = 3
    """The 310P's, which has both units."""


class Memory(Named):
    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BT = 6
    FB = 7


class PipeID(Named):
    PIPE_S = 0
    PIPE_V = 1
    PIPE_M = 2
    PIPE_MTE1 = 3
    PIPE_MTE2 = 4
    PIPE_MTE3 = 5
    PIPE_FIX = 6
    PIPE_ALL = 7


class HardEvent(Named):
    """`X_Y`: pipe Y waits for pipe X. The two octal digits of the value are those pipes."""

    S_V = 0o01
    S_MTE2 = 0o04
    S_MTE3 = 0o05
    V_S = 0o10
    V_V = 0o11
    V_M = 0o12
    V_MTE1 = 0o13
    V_MTE2 = 0o14
    V_MTE3 = 0o15
    M_S = 0o20
    M_V = 0o21
    M_MTE1 = 0o23
    M_MTE2 = 0o24
    M_FIX = 0o26
    MTE1_V = 0o31
    MTE1_M = 0o32
    MTE1_MTE2 = 0o34
    MTE1_MTE3 = 0o35
    MTE1_FIX = 0o36
    MTE2_S = 0o40
    MTE2_V = 0o41
    MTE2_M = 0o42
    MTE2_MTE1 = 0o43
    MTE2_MTE3 = 0o45
    MTE2_FIX = 0o46
    MTE3_S = 0o50
    MTE3_V = 0o51
    MTE3_MTE1 = 0o53
    MTE3_MTE2 = 0o54
    FIX_S = 0o60
    FIX_M = 0o62
    FIX_MTE1 = 0o63
    FIX_MTE2 = 0o64
    FIX_MTE3 = 0o65
    FIX_FIX = 0o66

    @property
    def pipes(self) -> tuple[PipeID, PipeID]:
        return PipeID(setting_pipe(self)), PipeID(waiting_pipe(self))


# Compiled code holds pipes, events and flags as plain numbers. A flag is an event with one id.
FLAG_COUNT = 64 * EVENT_IDS
"""Every flag's number is below this."""
MUTEX_IDS = 32


def event_between(setting: int, waiting: int) -> int:
    """The event by which the pipe `waiting` waits for the pipe `setting`."""
    return setting << 3 | waiting


def setting_pipe(event: int) -> int:
    return event >> 3


def waiting_pipe(event: int) -> int:
    return event & 7


def reverse_event(event: int) -> int:
    """V_MTE2 for MTE2_V."""
    return event_between(waiting_pipe(event), setting_pipe(event))


def flag_of(event: int, event_id: int) -> int:
    return event * EVENT_IDS + event_id


def flag_of_mutex(mutex: int) -> int:
    """Observers keep a mutex's last unlock under a flag of a pipe to itself, which is never set."""
    return flag_of(0o11 * (mutex // EVENT_IDS), mutex % EVENT_IDS)


def flag_event(flag: int) -> int:
    return flag >> 3


def flag_id(flag: int) -> int:
    return flag & 7


def flag_bit(flag: int) -> int:
    """The flag's bit, in a word that has one for each id of its event."""
    return 1 << flag_id(flag)


def flag_setting_pipe(flag: int) -> int:
    return setting_pipe(flag_event(flag))


def flag_waiting_pipe(flag: int) -> int:
    return waiting_pipe(flag_event(flag))


class TPosition(Named):
    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    C2PIPE2GM = 14


class Atomic(Named):
    NONE = 0
    ADD = 1
    MAX = 2
    MIN = 3


@dataclass(frozen=True)
class Range:
    """The values that a field of an instruction can hold, both ends included."""

    low: int
    high: int


@dataclass(frozen=True)
class TemplateArgument:
    """A note on a field that Ascend C takes between angle brackets."""


T = TypeVar("T")
Template = Annotated[T, TemplateArgument()]
U8 = Annotated[int, Range(0, 2**8 - 1)]
U16 = Annotated[int, Range(0, 2**16 - 1)]
U32 = Annotated[int, Range(0, 2**32 - 1)]
Count = Annotated[int, Range(0, 2**31 - 1)]
EventId = Annotated[int, Range(0, EVENT_IDS - 1)]


@dataclass(frozen=True)
class Operand:
    """A typed view of a buffer, as the machine sees a tensor."""

    buffer: int
    """An index into `Core.buffers`."""
    generation: int
    """The buffer's generation when the view was made. Freeing the buffer ends it."""
    start: int
    """In bits, for the sake of int4, from the start of the local memory or the GM tensor."""
    stop: int
    dtype: DType
    memory: Memory
