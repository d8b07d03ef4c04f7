"""A core's place in the launch, and the end of its kernel."""

from aicore_emu.chips import Family
from aicore_emu.isa.dma import loop_mode
from aicore_emu.isa.memory import buffers
from aicore_emu.isa.scalar import modes
from aicore_emu.isa.sync import flags, mutexes
from aicore_emu.jit import words
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import BLOCK, CoreKind, PipeID
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.queueing import flush
from aicore_emu.machine.state import Core, SyncKind
from aicore_emu.machine.variants import constant

_FACT = _ANSWER = 0
"""The one constant of a `Query`, and that of a `KindQuery`."""


@form_class
class Query:
    def plan(self, core: Core) -> None:
        facts = (
            core.block * core.task_ratio + core.sub_block,
            core.block_dim,
            core.sub_block,
            core.task_ratio,
            core.tiling_key,
        )
        words.write(core.result_address, facts[constant(core, _FACT)])


def _query(fact: int, name: str, ascend_c: str, summary: str) -> Instruction[int]:
    variant = Variant(constants=(fact,), stateless=True)
    return Instruction(name, ascend_c, summary, Query, decode=lambda _: variant, returns=int)


get_block_idx = _query(0, "get_block_idx", "GetBlockIdx", "This core's index among its kind")
get_block_num = _query(1, "get_block_num", "GetBlockNum", "The block dim")
get_sub_block_idx = _query(2, "get_sub_block_idx", "GetSubBlockIdx", "Which vector core of a block")
get_task_ratio = _query(3, "get_task_ratio", "GetTaskRatio", "Cores of this kind in a block")
get_sub_block_num = _query(3, "get_sub_block_num", "GetSubBlockNum", "As `get_task_ratio`")
get_tiling_key = _query(4, "get_tiling_key", "TILING_KEY_VAR", "The tiling key")


@form_class
class KindQuery:
    def plan(self, core: Core) -> None:
        words.write(core.result_address, constant(core, _ANSWER))


def _has_unit(unit: CoreKind, ascend_c: str) -> Instruction[bool]:
    def decode(call: Call) -> Variant:
        return Variant(cost=Cost.NONE, constants=(call.kind in (unit, CoreKind.UNIFIED),))

    name = unit.name.lower()
    summary = f"Whether this core has a {name} unit"
    return Instruction(f"is_{name}_core", ascend_c, summary, KindQuery, decode=decode, returns=bool)


is_cube_core = _has_unit(CoreKind.CUBE, "ASCEND_IS_AIC")
is_vector_core = _has_unit(CoreKind.VECTOR, "ASCEND_IS_AIV")

_ARCHITECTURES = {Family.P310: 2002, Family.A2: 2201, Family.A950: 3510}
get_npu_arch: Instruction[int] = Instruction(
    "get_npu_arch",
    "__NPU_ARCH__",
    "2002 on the 310P, 2201 on A2 and 3510 on the 950",
    KindQuery,
    decode=lambda call: Variant(cost=Cost.NONE, constants=(_ARCHITECTURES[call.family],)),
    returns=int,
)


def get_data_block_size_in_bytes() -> int:
    return BLOCK


@form_class
class End:
    def plan(self, core: Core) -> None:
        if not core.when_stalled:  # or else the kernel never ends, which is all there is to say
            buffers.rewind(core)
            flags.report_flags_left_set(core)
            mutexes.report_left_locked(core)
            modes.report_modes_left_set(core)
            loop_mode.report_left_set(core)
        core.ending = True
        flush(core)
        core.sync(SyncKind.BARRIER, PipeID.PIPE_ALL)
        core.sync(SyncKind.END, 0)


end: Instruction[None] = Instruction("the end of the kernel", "", "", End)
