"""The instructions from register to register."""

from aicore_emu.isa.registers.arithmetic import abs_ as abs
from aicore_emu.isa.registers.arithmetic import (
    abs_sub,
    add,
    add_c,
    adds,
    axpy,
    div,
    exp,
    leaky_relu,
    ln,
    log2,
    log10,
    maxs,
    mins,
    mul,
    mul_add_dst,
    mul_dst_add,
    mull,
    muls,
    neg,
    prelu,
    relu,
    sqrt,
    sub,
    sub_c,
)
from aicore_emu.isa.registers.arithmetic import max_ as max
from aicore_emu.isa.registers.arithmetic import min_ as min
from aicore_emu.isa.registers.bit_masks import mask_gen_with_reg_tensor, move_mask
from aicore_emu.isa.registers.casts import (
    ByteFormat,
    RegLayout,
    SatMode,
    cast,
    exp_sub,
    muls_cast,
    truncate,
)
from aicore_emu.isa.registers.counting import (
    HistogramsBinType,
    HistogramsType,
    IndexOrder,
    arange,
    histograms,
    unsqueeze,
)
from aicore_emu.isa.registers.logic import (
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_xor,
    compare,
    compares,
    select,
    shift_left,
    shift_lefts,
    shift_right,
    shift_rights,
)
from aicore_emu.isa.registers.reductions import (
    ReduceType,
    pair_reduce_elem,
    reduce,
    reduce_data_block,
)
from aicore_emu.isa.registers.shuffles import de_interleave, interleave, move, pack, permute, unpack
