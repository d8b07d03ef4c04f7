"""A core's place in the launch, meeting the other cores, checked integers, and the kernel's end."""

from dataclasses import dataclass

from aicore_emu.errors import FaultKind
from aicore_emu.isa import buffers, flags, modes
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import CoreKind, PipeID
from aicore_emu.machine.instruction import Call, Cost, Instruction, Variant, When
from aicore_emu.machine.state import Core, Request, SyncKind
from aicore_emu.machine.variants import constant
from aicore_emu.native import words


@dataclass(frozen=True)
class Query:
    def plan(self, core: Core) -> None:
        facts = (
            core.block * core.task_ratio + core.sub_block,
            core.block_dim,
            core.sub_block,
            core.task_ratio,
            core.tiling_key,
        )
        words.write(core.result_address, facts[constant(core, 0)])


def _query(fact: int, name: str, ascend_c: str, summary: str) -> Instruction[int]:
    variant = Variant(constants=(fact,))
    return Instruction(name, ascend_c, summary, Query, decode=lambda _: variant, returns=int)


get_block_idx = _query(0, "get_block_idx", "GetBlockIdx", "This core's index among its kind")
get_block_num = _query(1, "get_block_num", "GetBlockNum", "The block dim")
get_sub_block_idx = _query(2, "get_sub_block_idx", "GetSubBlockIdx", "Which vector core of a block")
get_task_ratio = _query(3, "get_task_ratio", "GetTaskRation", "Cores of this kind in a block")
get_tiling_key = _query(4, "get_tiling_key", "TILING_KEY_VAR", "The tiling key")


@dataclass(frozen=True)
class SyncAll:
    is_aiv_only: bool = True

    def plan(self, core: Core) -> None:
        if core.block_dim > core.physical_blocks:
            core.fail(TOO_MANY_BLOCKS, core.block_dim, core.physical_blocks)
        core.cross.met = True
        core.sync(SyncKind.BARRIER, PipeID.PIPE_ALL)
        core.sync(SyncKind.MEET, constant(core, 0))


def _meet(core: Core) -> None:
    core.ask_host(Request.SYNC_ALL, constant(core, 0))


def _decode_sync_all(call: Call) -> Variant:
    with_cube = not call.op.is_aiv_only and (call.mixed or call.kind == CoreKind.CUBE)
    ignored = call.kind == CoreKind.CUBE and not with_cube
    return Variant(loop=_meet, when=When.ALWAYS, constants=(with_cube,), ignored=ignored)


sync_all: Instruction[None] = Instruction(
    "sync_all",
    "SyncAll",
    "Drain every pipe, and wait for all cores",
    SyncAll,
    decode=_decode_sync_all,
)


@dataclass(frozen=True)
class Narrowed:
    value: int

    def plan(self, core: Core) -> None:
        low, high = constant(core, 0), constant(core, 1)
        if self.value < low or self.value > high:
            core.fail(WRAPS, self.value, low, high, (self.value - low & high - low) + low)
        words.write(core.result_address, self.value)


def _checked(name: str, ascend_c: str, low: int, high: int) -> Instruction[int]:
    variant = Variant(cost=Cost.NONE, constants=(low, high))
    summary = f"The value itself, or a fault where a {ascend_c} would wrap"
    return Instruction(name, ascend_c, summary, Narrowed, decode=lambda _: variant, returns=int)


u32 = _checked("u32", "uint32_t", 0, 2**32 - 1)
i32 = _checked("i32", "int32_t", -(2**31), 2**31 - 1)


@dataclass(frozen=True)
class Subscript:
    index: int
    length: int

    def plan(self, core: Core) -> None:
        if self.index < 0 or self.index >= self.length:
            core.fail(OUTSIDE_ARRAY, self.index, self.length)


check_index: Instruction[None] = Instruction(
    "a tiling array", "", "", Subscript, decode=lambda _: Variant(cost=Cost.NONE)
)


@dataclass(frozen=True)
class End:
    def plan(self, core: Core) -> None:
        buffers.rewind(core)
        flags.report_flags_left_set(core)
        modes.report_modes_left_set(core)
        core.sync(SyncKind.BARRIER, PipeID.PIPE_ALL)
        core.sync(SyncKind.END, 0)


end: Instruction[None] = Instruction("the end of the kernel", "", "", End)

TOO_MANY_BLOCKS = Check(
    FaultKind.DEADLOCK,
    "sync_all waits for {a} blocks, but the chip runs only {b} at a time, so it would never end",
    "lower the block dim to {b}",
)
WRAPS = Check(
    FaultKind.INTEGER_WRAP,
    "{a} does not fit 32 bits ({b} to {c}); on a chip it wraps to {d}",
    "hold the quantity in 64 bits, or correct what it is computed from",
)
OUTSIDE_ARRAY = Check(FaultKind.GM_OVERRUN, "element {a} is read of a tiling array of {b}")
