"""Registers, vector functions, loads and stores."""

from aicore_emu.isa.registers.fills import (
    HighLowPart,
    MaskPattern,
    create_mask,
    duplicate,
    update_mask,
)
from aicore_emu.isa.registers.functions import (
    MaskReg,
    MemType,
    RegTensor,
    UnalignReg,
    local_mem_bar,
)
from aicore_emu.isa.registers.functions import enter as _enter
from aicore_emu.isa.registers.functions import leave as _leave
from aicore_emu.isa.registers.loads import LoadDist, MaskDist, load_align
from aicore_emu.isa.registers.operands import MaskMergeMode
from aicore_emu.isa.registers.scattered import (
    gather_blocks,
    gather_from,
    load_blocks,
    scatter,
    store_blocks,
)
from aicore_emu.isa.registers.squeezing import GatherMaskMode, clear_spr, get_spr, squeeze
from aicore_emu.isa.registers.stores import StoreDist, store_align
from aicore_emu.isa.registers.unaligned import (
    load,
    load_unalign,
    load_unalign_pre,
    store,
    store_unalign,
    store_unalign_post,
)
