"""The one list of all instructions. The manual, the refusals and the front ends follow it.

To add an instruction, define it in the folder of its unit, list it here, and export it from `lang`.
The library's calls are listed by topic instead, in `library/topics/`, and so is the register API.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from aicore_emu.dtypes import DType
from aicore_emu.isa import unemulated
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
from aicore_emu.isa.debugging import dump_tensor, fail_assertion, print_text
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
from aicore_emu.isa.dma.unaligned import copy_box, copy_compact
from aicore_emu.isa.library import topics
from aicore_emu.isa.library.broadcast import broadcast
from aicore_emu.isa.library.global_fill import init_global_memory, init_output
from aicore_emu.isa.library.progression import arith_progression
from aicore_emu.isa.library.scratch import discard, spare_ub
from aicore_emu.isa.library.signals import (
    ib_set,
    ib_wait,
    init_determine_compute_workspace,
    notify_next_block,
    soft_sync_all,
    wait_pre_block,
)
from aicore_emu.isa.memory.custom_pools import place_in_pool, pool_start
from aicore_emu.isa.memory.pipe import TBuf, TPipe
from aicore_emu.isa.memory.placed import LocalMemAllocator, local_tensor, pop_stack_buffer
from aicore_emu.isa.memory.pointers import (
    argument_name,
    count_iterations,
    element_address,
    global_at,
    size_never_given,
    step_pointer,
    tensor_at,
    tiling_data,
)
from aicore_emu.isa.memory.pools import TBufPool
from aicore_emu.isa.memory.queues import TQue, TQueBind
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.refusals import refuse
from aicore_emu.isa.registers import topics as register_topics
from aicore_emu.isa.scalar.atomics import (
    set_atomic_add,
    set_atomic_max,
    set_atomic_min,
    set_atomic_none,
    set_atomic_type,
)
from aicore_emu.isa.scalar.conversions import cast_bits
from aicore_emu.isa.scalar.data_cache import CacheLine, data_cache_clean_and_invalid
from aicore_emu.isa.scalar.elements import load_bits, store_bits
from aicore_emu.isa.scalar.l2_hint import CacheMode
from aicore_emu.isa.scalar.mask import reset_mask, set_mask_count, set_mask_norm, set_vector_mask
from aicore_emu.isa.scalar.modes import set_deq_scale, set_pad_value
from aicore_emu.isa.scalar.narrowing import i32, u32
from aicore_emu.isa.scalar.past_cache import read_gm_by_pass_dcache, write_gm_by_pass_dcache
from aicore_emu.isa.scalar.registers import read_register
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
from aicore_emu.isa.sync.ordering import data_sync_barrier, order_pipes
from aicore_emu.isa.system import (
    end,
    get_block_idx,
    get_block_num,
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
from aicore_emu.isa.vector.arithmetic import (
    abs_,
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
    max_,
    maxs,
    min_,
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
from aicore_emu.isa.vector.select import SelMode, select, select_by_address
from aicore_emu.isa.vector.shifts import shift_left, shift_right
from aicore_emu.isa.vector.sorting import rp_sort16, sort32
from aicore_emu.isa.vector.transpose import TransDataTo5HDParams, trans_data_to_5hd, transpose
from aicore_emu.isa.vector_functions import Per
from aicore_emu.jit import words
from aicore_emu.machine.forms import Form
from aicore_emu.machine.hardware import HardEvent, PipeID, TemplateArgument, TPosition
from aicore_emu.machine.instruction import Instruction
from aicore_emu.numerics.formats import RoundMode

FUNCTIONS: tuple[Instruction[Any], ...] = (
    # Cube.
    preload,
    read_back,
    fill,
    fixpipe,
    load_data,
    load_data_with_transpose,
    mmad,
    reset_unit_flags,
    set_hf32_mode,
    set_hf32_trans_mode,
    set_mm_layout_transform,
    # Copies.
    data_copy,
    data_copy_pad,
    # Library.
    arith_progression,
    broadcast,
    init_global_memory,
    init_output,
    # Memory.
    TQueBind,
    local_tensor,
    pop_stack_buffer,
    # Scalar.
    data_cache_clean_and_invalid,
    read_gm_by_pass_dcache,
    write_gm_by_pass_dcache,
    get_ctrl_spr,
    get_saturation_flag,
    reset_mask,
    set_atomic_add,
    set_atomic_max,
    set_atomic_min,
    set_atomic_none,
    set_atomic_type,
    set_ctrl_spr,
    set_deq_scale,
    set_mask_count,
    set_mask_norm,
    set_overflow,
    set_pad_value,
    set_saturation_flag,
    set_vector_mask,
    i32,
    u32,
    # Sync.
    cross_core_set_flag,
    cross_core_wait_flag,
    sync_all,
    soft_sync_all,
    ib_set,
    ib_wait,
    init_determine_compute_workspace,
    wait_pre_block,
    notify_next_block,
    data_sync_barrier,
    mutex_lock,
    mutex_unlock,
    alloc_mutex_id,
    release_mutex_id,
    alloc_event_id,
    fetch_event_id,
    pipe_barrier,
    release_event_id,
    set_flag,
    wait_flag,
    # System.
    get_block_idx,
    get_block_num,
    get_npu_arch,
    get_sub_block_idx,
    get_sub_block_num,
    get_task_ratio,
    get_tiling_key,
    is_cube_core,
    is_vector_core,
    # Vector.
    add_deq_relu,
    abs_,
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
    max_,
    min_,
    cast,
    cast_deq,
    add_relu_cast,
    sub_relu_cast,
    mul_cast,
    compare,
    compare_scalar,
    get_cmp_mask,
    set_cmp_mask,
    gather,
    gather_mask,
    gatherb,
    sort32,
    mrg_sort,
    get_mrg_sort_result,
    proposal_concat,
    proposal_extract,
    rp_sort16,
    mrg_sort4,
    block_reduce_max,
    block_reduce_min,
    block_reduce_sum,
    pair_reduce_sum,
    create_vec_index,
    brcb,
    copy,
    duplicate,
    axpy,
    fused_mul_add,
    fused_mul_add_relu,
    mul_add_dst,
    get_acc_val,
    get_reduce_max_min_count,
    reduce_max,
    reduce_min,
    reduce_sum,
    whole_reduce_max,
    whole_reduce_min,
    whole_reduce_sum,
    select,
    shift_left,
    shift_right,
    trans_data_to_5hd,
    transpose,
)

CLASSES: tuple[type, ...] = (LocalMemAllocator, TBuf, TBufPool, Tensor, TPipe, TQue)
"""Their instructions are their methods, and `create` is the constructor."""

INTERNAL: tuple[Instruction[Any], ...] = (
    end,
    spare_ub,
    discard,
    order_pipes,
    copy_box,
    copy_compact,
    count_iterations,
    load_bits,
    store_bits,
    tensor_at,
    global_at,
    pool_start,
    place_in_pool,
    read_register,
    select_by_address,
    step_pointer,
    element_address,
    size_never_given,
    argument_name,
    cast_bits,
    tiling_data,
    refuse,
    print_text,
    dump_tensor,
    fail_assertion,
)
"""Issued for a kernel, which cannot name them."""

STRUCTS: tuple[type, ...] = (
    BinaryRepeatParams,
    BrcbRepeatParams,
    CopyRepeatParams,
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    FixpipeParams,
    FixpipeParamsV220,
    GatherMaskParams,
    GatherRepeatParams,
    InitConstValueParams,
    LoadData2DParams,
    LoadData2dTransposeParams,
    LoadData2DParamsV2,
    LoadData3DParamsV2,
    MmadParams,
    MrgSort4Info,
    MrgSortSrcList,
    Nd2NzParams,
    Nz2NdParams,
    Nz2NdParamsFull,
    NzMatrix,
    QuantParams,
    TransDataTo5HDParams,
    UnaryRepeatParams,
)

ENUMS = (
    CacheLine,
    CacheMode,
    CMPMODE,
    DType,
    FixpipeConfig,
    HardEvent,
    Per,
    PipeID,
    QuantModes,
    ReduceOrder,
    RoundMode,
    SaturationMode,
    SelMode,
    TPosition,
)
"""Their values are the emulator's own, so another front end must go by the names."""


class SecondName(NamedTuple):
    """What pyasc, or another release of Ascend C, calls an instruction."""

    name: str
    ascend_c: str
    same_as: str


SECOND_NAMES = (
    SecondName("ascend_is_aic", "ASCEND_IS_AIC", "is_cube_core"),
    SecondName("ascend_is_aiv", "ASCEND_IS_AIV", "is_vector_core"),
    SecondName("broad_cast", "BroadCast", "broadcast"),
    SecondName("cast_dequant", "CastDequant", "cast_deq"),
    SecondName("compares", "Compares", "compare_scalar"),
    SecondName("disable_dma_atomic", "DisableDmaAtomic", "set_atomic_none"),
    SecondName(
        "get_reduce_repeat_max_min_spr", "GetReduceRepeatMaxMinSpr", "get_reduce_max_min_count"
    ),
    SecondName("get_reduce_repeat_sum_spr", "GetReduceRepeatSumSpr", "get_acc_val"),
    SecondName("init_const_value", "InitConstValue", "fill"),
    SecondName("mul_add_relu", "MulAddRelu", "fused_mul_add_relu"),
)

UNEMULATED = tuple(unemulated.listed())


def _with_methods(named: Mapping[str, Any]) -> dict[str, Instruction[Any]]:
    methods = {
        owner if name == "create" else f"{owner}.{name}": member
        for owner, cls in named.items()
        if isinstance(cls, type)
        for name, member in vars(cls).items()
    }
    return {name: one for name, one in {**named, **methods}.items() if isinstance(one, Instruction)}


INSTRUCTIONS = _with_methods(
    {one.name: one for one in FUNCTIONS} | {cls.__name__: cls for cls in CLASSES}
)
"""All that a kernel can call, by the name in `lang`, such as `add`, `TQue` or `TQue.enque`."""


def library_calls() -> dict[str, Instruction[Any]]:
    """By the name in `lang.adv`. One that starts with an underscore is for C++ alone."""
    return _with_methods(topics.listed())


def register_calls() -> dict[str, Instruction[Any]]:
    """By the name in `lang.reg`. One that starts with an underscore is for C++ alone."""
    return _with_methods(register_topics.listed())


def library_types() -> list[type]:
    """The enums and the parameter structs of `lang.adv`."""
    public = (one for name, one in topics.listed().items() if not name.startswith("_"))
    return [one for one in public if isinstance(one, type) and not _with_methods(vars(one))]


def template_arguments(form: Form) -> list[str]:
    """The fields that Ascend C takes between angle brackets."""
    fields = words.members(form.cls).items()
    return [name for name, annotation in fields if TemplateArgument() in get_args(annotation)]
