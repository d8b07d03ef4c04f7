"""The list of Ascend C's basic API: its instructions, classes, parameter structs and enums.

What this module imports is in `asc`, in the manual and in C++'s `aicore::isa`.
"""

from aicore_emu.dtypes import DType
from aicore_emu.isa.common.addressing import BinaryRepeatParams, UnaryRepeatParams
from aicore_emu.isa.cube.backdoor import NzMatrix, preload, read_back
from aicore_emu.isa.cube.block_loads import LoadData2DParamsV2
from aicore_emu.isa.cube.fill import InitConstValueParams, fill
from aicore_emu.isa.cube.fixpipe import (
    FixpipeConfig,
    FixpipeParams,
    FixpipeParamsV220,
    Nz2NdParams,
    QuantParams,
    fixpipe,
)
from aicore_emu.isa.cube.image_to_column import LoadData3DParamsV2
from aicore_emu.isa.cube.loads import (
    LoadData2DParams,
    LoadData2dTransposeParams,
    load_data,
    load_data_with_transpose,
)
from aicore_emu.isa.cube.mmad import MmadParams, mmad
from aicore_emu.isa.cube.modes import set_hf32_mode, set_hf32_trans_mode, set_mm_layout_transform
from aicore_emu.isa.cube.quantisation import QuantModes
from aicore_emu.isa.cube.unit_flags import reset_unit_flags
from aicore_emu.isa.dma.copies import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    data_copy,
    data_copy_pad,
)
from aicore_emu.isa.dma.nd2nz import Nd2NzParams
from aicore_emu.isa.dma.nz2nd import Nz2NdParamsFull
from aicore_emu.isa.library.broadcast import broadcast
from aicore_emu.isa.library.global_fill import init_global_memory, init_output
from aicore_emu.isa.library.progression import arith_progression
from aicore_emu.isa.library.signals import (
    ib_set,
    ib_wait,
    init_determine_compute_workspace,
    notify_next_block,
    soft_sync_all,
    wait_pre_block,
)
from aicore_emu.isa.memory.pipe import TBuf, TPipe
from aicore_emu.isa.memory.placed import LocalMemAllocator, local_tensor, pop_stack_buffer
from aicore_emu.isa.memory.pools import TBufPool
from aicore_emu.isa.memory.queues import TQue, TQueBind
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.atomics import (
    set_atomic_add,
    set_atomic_max,
    set_atomic_min,
    set_atomic_none,
    set_atomic_type,
)
from aicore_emu.isa.scalar.data_cache import CacheLine, data_cache_clean_and_invalid
from aicore_emu.isa.scalar.l2_hint import CacheMode
from aicore_emu.isa.scalar.mask import reset_mask, set_mask_count, set_mask_norm, set_vector_mask
from aicore_emu.isa.scalar.modes import set_deq_scale, set_pad_value
from aicore_emu.isa.scalar.narrowing import f16, f32, i32, u32
from aicore_emu.isa.scalar.past_cache import read_gm_by_pass_dcache, write_gm_by_pass_dcache
from aicore_emu.isa.scalar.saturation import (
    SaturationMode,
    get_ctrl_spr,
    get_saturation_flag,
    set_ctrl_spr,
    set_overflow,
    set_saturation_flag,
)
from aicore_emu.isa.sync.cross_core import cross_core_set_flag, cross_core_wait_flag, sync_all
from aicore_emu.isa.sync.flags import (
    alloc_event_id,
    fetch_event_id,
    pipe_barrier,
    release_event_id,
    set_flag,
    wait_flag,
)
from aicore_emu.isa.sync.mutexes import alloc_mutex_id, mutex_lock, mutex_unlock, release_mutex_id
from aicore_emu.isa.sync.ordering import data_sync_barrier
from aicore_emu.isa.system import (
    get_block_idx,
    get_block_num,
    get_data_block_size_in_bytes,
    get_npu_arch,
    get_sub_block_idx,
    get_sub_block_num,
    get_task_ratio,
    get_tiling_key,
    is_cube_core,
    is_vector_core,
)
from aicore_emu.isa.vector.accumulator import get_acc_val
from aicore_emu.isa.vector.add_deq_relu import add_deq_relu
from aicore_emu.isa.vector.arithmetic import abs_ as abs
from aicore_emu.isa.vector.arithmetic import (
    add,
    add_relu,
    adds,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    div,
    divs,
    exp,
    leaky_relu,
    ln,
    maxs,
    mins,
    mul,
    muls,
    reciprocal,
    relu,
    rsqrt,
    sqrt,
    sub,
    sub_relu,
    subs,
)
from aicore_emu.isa.vector.arithmetic import max_ as max
from aicore_emu.isa.vector.arithmetic import min_ as min
from aicore_emu.isa.vector.cast import cast
from aicore_emu.isa.vector.cast_deq import cast_deq
from aicore_emu.isa.vector.compare import CMPMODE, compare, compare_scalar
from aicore_emu.isa.vector.compare_mask import get_cmp_mask, set_cmp_mask
from aicore_emu.isa.vector.extreme_register import get_reduce_max_min_count
from aicore_emu.isa.vector.fused_casts import add_relu_cast, mul_cast, sub_relu_cast
from aicore_emu.isa.vector.gather import gather
from aicore_emu.isa.vector.gather_blocks import GatherRepeatParams, gatherb
from aicore_emu.isa.vector.gather_mask import GatherMaskParams, gather_mask
from aicore_emu.isa.vector.group_reductions import (
    block_reduce_max,
    block_reduce_min,
    block_reduce_sum,
    pair_reduce_sum,
)
from aicore_emu.isa.vector.indices import create_vec_index
from aicore_emu.isa.vector.merging import (
    MrgSort4Info,
    MrgSortSrcList,
    get_mrg_sort_result,
    mrg_sort,
    mrg_sort4,
)
from aicore_emu.isa.vector.moves import BrcbRepeatParams, CopyRepeatParams, brcb, copy, duplicate
from aicore_emu.isa.vector.multiply_add import axpy, fused_mul_add, fused_mul_add_relu, mul_add_dst
from aicore_emu.isa.vector.proposals import proposal_concat, proposal_extract
from aicore_emu.isa.vector.reductions import reduce_max, reduce_min, reduce_sum
from aicore_emu.isa.vector.repeat_reductions import (
    ReduceOrder,
    whole_reduce_max,
    whole_reduce_min,
    whole_reduce_sum,
)
from aicore_emu.isa.vector.select import SelMode, select
from aicore_emu.isa.vector.shifts import shift_left, shift_right
from aicore_emu.isa.vector.sorting import rp_sort16, sort32
from aicore_emu.isa.vector.transpose import TransDataTo5HDParams, trans_data_to_5hd, transpose
from aicore_emu.isa.vector_functions import Per
from aicore_emu.machine.hardware import HardEvent, PipeID, TPosition
from aicore_emu.numerics.formats import RoundMode

# Both are `Tensor`: the names say which a parameter expects.
GlobalTensor = Tensor
LocalTensor = Tensor

# What pyasc, or a later Ascend C, calls them.
compares, mul_add_relu = compare_scalar, fused_mul_add_relu
cast_dequant, get_reduce_repeat_max_min_spr = cast_deq, get_reduce_max_min_count
disable_dma_atomic, get_reduce_repeat_sum_spr = set_atomic_none, get_acc_val
ascend_is_aic, ascend_is_aiv = is_cube_core, is_vector_core
broad_cast = broadcast  # its earlier name
init_const_value = fill  # its earlier name
