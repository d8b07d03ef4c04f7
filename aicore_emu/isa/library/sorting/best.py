"""TopK: each row is sorted in the scratch, and its first k records are taken apart.

The smallest are the largest of the negated row.
"""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.dma.copies import data_copy
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import MOST_REPEATS, Body, LibraryForm, library_call
from aicore_emu.isa.library.sorting.records import (
    INDICES_PATTERN,
    SCORES_PATTERN,
    records_of,
    run_merger,
)
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.isa.vector.arithmetic import muls
from aicore_emu.isa.vector.gather_mask import GatherMaskParams, gather_mask
from aicore_emu.isa.vector.indices import create_vec_index
from aicore_emu.isa.vector.moves import duplicate
from aicore_emu.isa.vector.sorting import INDEX_BYTES, PAIR_DTYPES, PAIR_GROUP, sort32
from aicore_emu.jit.words import value_class
from aicore_emu.library.sort_records import PAIR_BYTES
from aicore_emu.library.sorting import TopKMode, top_k_bytes
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import BLOCK, U16, Count, HardEvent, PipeID, Template
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import align_up


@value_class
class TopKInfo:
    """The source has `outter` rows of `inner` elements, of which `n` are not padding."""

    outter: U16
    inner: Count
    n: Count


@form_class
class TopK(LibraryForm):
    dst_value: Tensor
    dst_index: Tensor
    src: Tensor
    k: Count
    info: TopKInfo
    is_largest: bool = True
    src_index: Tensor = scratch.NOT_GIVEN
    finish: Tensor = scratch.NOT_GIVEN
    shared_tmp_buffer: Tensor = scratch.SPARE_UB
    mode: Template[TopKMode] = TopKMode.TOPK_NORMAL


def _check(core: Core, op: TopK) -> None:
    inner, is_small = op.info.inner, op.mode == TopKMode.TOPK_NSMALL
    if inner % PAIR_GROUP or (is_small and inner != PAIR_GROUP):
        core.fail(RAGGED_ROWS, inner)
    if not 1 <= op.k <= op.info.n <= inner:
        core.fail(NO_SUCH_K, op.k, op.info.n, inner)
    if is_small and op.finish:
        core.fail(SMALL_FINISH)


@routine
def _indices(op: TopK, room: Tensor, count: int) -> Tensor:
    """Those given, or else 0 to `inner` - 1, again and again."""
    if op.src_index:
        return op.src_index.reinterpret_cast(DType.uint32)
    made, done = room.reinterpret_cast(DType.int32), op.info.inner
    create_vec_index(made, 0, done)
    while done < count:
        pipe_barrier(PipeID.PIPE_V)
        data_copy(made[done:], made, min(done, count - done))
        done *= 2
    return made.reinterpret_cast(DType.uint32)


@routine
def _negate(dst: Tensor, src: Tensor, count: int) -> None:
    pipe_barrier(PipeID.PIPE_V)
    muls(dst, src, -1, count)


@routine
def _sort_groups(dst: Tensor, scores: Tensor, indices: Tensor, count: int) -> None:
    pipe_barrier(PipeID.PIPE_V)
    width, most = PAIR_BYTES // dst.dtype.sizeof(), MOST_REPEATS * PAIR_GROUP
    for done in range(0, count, most):
        repeats = min(count - done, most) // PAIR_GROUP
        sort32(dst[done * width :], scores[done:], indices[done:], repeats)


def _specialise(call: Call) -> Body:
    records = records_of(call, "dst_value", "src")
    if records.are_proposals:
        raise not_emulated(f"{call.name} on the 310P", "use concat, sort and extract")
    rules.require_operand(call, "dst_index", DType.int32)
    if call.op.finish.dtype.bits != 8:
        raise not_on_chip(call, f"run {call.name} with finish as {call.op.finish.dtype}")
    dtype, merge_all, on_950 = records.dtype, run_merger(records), call.family == Family.A950
    width, pattern, block = (
        PAIR_BYTES // dtype.sizeof(),
        SCORES_PATTERN[dtype],
        BLOCK // dtype.sizeof(),
    )
    is_small = call.op.mode == TopKMode.TOPK_NSMALL

    @routine
    def take_first(op: TopK, values: Tensor, indices: Tensor, best: Tensor, rows: int) -> None:
        """Of each of so many groups of records, packed."""
        pipe_barrier(PipeID.PIPE_V)
        params, pairs = GatherMaskParams(1, rows), best.reinterpret_cast(DType.int32)
        gather_mask(indices, pairs, INDICES_PATTERN, True, 2 * op.k, params)
        gather_mask(values, best, pattern, True, width * op.k, params)
        if not op.is_largest:
            _negate(values, values, rows * op.k)

    @routine
    def all_rows_at_once(op: TopK, tmp: Tensor, needed: int) -> None:
        count = op.info.outter * op.info.inner
        indices = _indices(op, tmp[needed - count * INDEX_BYTES :], count)
        best, scores = tmp.reinterpret_cast(dtype), op.src
        if not op.is_largest:
            # The 950's scratch has no room for the negated source.
            scores = op.src if on_950 else best[count * width :]
            _negate(scores, op.src, count)
        _sort_groups(best, scores, indices, count)
        if on_950 and not op.is_largest:
            _negate(op.src, op.src, count)
        take_first(op, op.dst_value, op.dst_index, best, op.info.outter)

    @routine
    def row_by_row(op: TopK, tmp: Tensor, needed: int) -> None:
        inner, first = op.info.inner, tmp.reinterpret_cast(dtype)
        indices, second = (
            _indices(op, tmp[needed - inner * INDEX_BYTES :], inner),
            first[inner * width :],
        )
        value_pitch, index_pitch = align_up(op.k, block), align_up(op.k, BLOCK // INDEX_BYTES)
        for row in range(op.info.outter):
            scores, found = op.src[row * inner :], op.dst_index[row * index_pitch :]
            if not op.is_largest:
                _negate(second, scores, inner)
                scores = second
            _sort_groups(first, scores, indices, inner)
            best = merge_all(first, second, inner)
            take_first(op, op.dst_value[row * value_pitch :], found, best, 1)
            if op.finish:
                order_pipes(HardEvent.V_S)
                is_finished = op.finish.reinterpret_cast(DType.uint8).get_int(row)
                order_pipes(HardEvent.S_V)
                if is_finished:
                    duplicate(found, op.info.n, op.k)

    work = all_rows_at_once if is_small else row_by_row

    def body(core: Core, op: TopK) -> None:
        _check(core, op)
        info, tmp = op.info, scratch.given_or_spare(op.shared_tmp_buffer)
        needed = top_k_bytes(
            info.inner, info.outter, bool(op.src_index), is_small, op.is_largest, on_950
        )
        scratch.require(core, tmp, needed)
        if info.outter:
            work(op, tmp.reinterpret_cast(DType.uint8), needed)
            scratch.discard(tmp, needed)

    return body


top_k = library_call(
    "top_k",
    "TopK",
    "The k largest or smallest elements of each row, in order, and their indices",
    TopK,
    specialise=_specialise,
    dtypes=PAIR_DTYPES,
)

RAGGED_ROWS = Check(
    FaultKind.FIELD_RANGE,
    "inner is {a}; it must be a multiple of 32, and in the small mode 32 itself",
    "pad each row with a value that loses to all others",
)
NO_SUCH_K = Check(
    FaultKind.FIELD_RANGE, "k is {a}, n is {b} and inner is {c}, but 1 <= k <= n <= inner must hold"
)
SMALL_FINISH = Check(FaultKind.NOT_ON_CHIP, "the small mode takes no finish", "use the normal mode")
