"""Concat, Sort and Extract: from scores and indices to sorted records, and back."""

from collections.abc import Callable

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.dma.copies import data_copy
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import Body, LibraryForm, library_call
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector import proposals
from aicore_emu.isa.vector.gather_mask import GatherMaskParams, gather_mask
from aicore_emu.isa.vector.merging import LISTS, MrgSort4Info, MrgSortSrcList, mrg_sort, mrg_sort4
from aicore_emu.isa.vector.sorting import (
    PAIR_GROUP,
    PROPOSAL_GROUP,
    SCORE_FIELD,
    Records,
    rp_sort16,
    sort32,
)
from aicore_emu.jit import words
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import U8, U16, Count, PipeID, Template
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant

_DTYPES = rules.everywhere(rules.FLOATS)
SCORES_PATTERN = {DType.float16: 3, DType.float32: 1}
INDICES_PATTERN = 2
"""The patterns of `gather_mask` that take each from records."""


def records_of(call: Call, *names: str) -> Records:
    return Records(rules.shared_dtype(call, _DTYPES, *names), call.family == Family.P310)


def run_merger(records: Records) -> Callable[[Tensor, Tensor, int], Tensor]:
    """A function that merges sorted groups into one list, to and fro between two tensors."""
    merge = mrg_sort4 if records.are_proposals else mrg_sort
    group = PROPOSAL_GROUP if records.are_proposals else PAIR_GROUP
    width = records.size // records.dtype.sizeof()

    @routine
    def merge_runs(dst: Tensor, src: Tensor, run: int, count: int, times: int) -> None:
        """Merge `count` records in runs of `run`, and do so `times` times."""
        lengths = (
            run,
            min(run, count - run),
            min(run, max(count - 2 * run, 0)),
            max(count - 3 * run, 0),
        )
        step, valid = run * width, (1 << (count + run - 1) // run) - 1
        lists = MrgSortSrcList(src, src[step:], src[2 * step :], src[3 * step :])
        merge(dst, lists, MrgSort4Info(lengths, False, valid, times))

    @routine
    def merge_all(src: Tensor, spare: Tensor, count: int) -> Tensor:
        """Returns the tensor that holds the list."""
        run = group
        while run < count:
            pipe_barrier(PipeID.PIPE_V)
            times, rest = count // (LISTS * run), count % (LISTS * run)
            done = (count - rest) * width
            if times:
                merge_runs(spare, src, run, LISTS * run, times)
            if rest > run:
                merge_runs(spare[done:], src[done:], run, rest, 1)
            elif rest:
                data_copy(spare[done:], src[done:], rest * width)
            src, spare, run = spare, src, LISTS * run
        return src

    return merge_all


@form_class
class Concat(LibraryForm):
    src: Tensor
    tmp: Tensor
    repeat_times: Count


def _concat(call: Call) -> Body:
    if not records_of(call).are_proposals:
        return lambda _, op: op.src

    def body(core: Core, op: Concat) -> Tensor:
        proposals.proposal_concat(op.tmp, op.src, op.repeat_times, SCORE_FIELD)
        return op.tmp

    return body


concat = library_call(
    "concat",
    "Concat",
    "The scores as `sort` takes them: src itself, or on the 310P proposals in tmp, 16 a repeat",
    Concat,
    specialise=_concat,
    dtypes=_DTYPES,
    returns=Tensor,
)


@form_class
class Sort(LibraryForm):
    dst: Tensor
    concat: Tensor
    index: Tensor
    tmp: Tensor
    repeat_times: U8
    is_full_sort: Template[bool] = True


def _sort(call: Call) -> Body:
    records = records_of(call, "dst", "concat", "tmp")
    rules.require_operand(call, "index", DType.uint32)
    merge_all, are_proposals, size = run_merger(records), records.are_proposals, records.size
    group, width = PROPOSAL_GROUP if are_proposals else PAIR_GROUP, size // records.dtype.sizeof()

    def body(core: Core, op: Sort) -> None:
        if are_proposals:
            proposals.concat_indices(op.concat, op.index, op.repeat_times, 0)
            pipe_barrier(PipeID.PIPE_V)
            rp_sort16(op.dst, op.concat, op.repeat_times)
        else:
            sort32(op.dst, op.concat, op.index, op.repeat_times)
        count = op.repeat_times * group
        if op.is_full_sort and count > group:
            scratch.require(core, op.tmp, count * size)
            if merge_all(op.dst, op.tmp, count).start != op.dst.start:
                pipe_barrier(PipeID.PIPE_V)
                data_copy(op.dst, op.tmp, count * width)
            scratch.discard(op.tmp, count * size)

    return body


sort = library_call(
    "sort",
    "Sort",
    "Sort into records by falling score: all, or each repeat's 32 (16 on the 310P) by themselves",
    Sort,
    specialise=_sort,
    dtypes=_DTYPES,
)


@form_class
class Extract(LibraryForm):
    dst_value: Tensor
    dst_index: Tensor
    sorted: Tensor
    repeat_times: U16


def _extract(call: Call) -> Body:
    records = records_of(call, "dst_value", "sorted")
    rules.require_operand(call, "dst_index", DType.uint32)
    pattern = SCORES_PATTERN[records.dtype]

    def from_proposals(core: Core, op: Extract) -> None:
        proposals.proposal_extract(op.dst_value, op.sorted, op.repeat_times, SCORE_FIELD)
        proposals.extract_indices(op.dst_index, op.sorted, op.repeat_times, 0)

    def from_pairs(core: Core, op: Extract) -> None:
        params, pairs = (
            GatherMaskParams(1, op.repeat_times),
            op.sorted.reinterpret_cast(DType.uint32),
        )
        # Either result may take the place of the records, and must then come last.
        indices_last = op.dst_index.start == op.sorted.start
        if not indices_last:
            gather_mask(op.dst_index, pairs, INDICES_PATTERN, False, 0, params)
        if op.dst_value.start == op.sorted.start:
            pipe_barrier(PipeID.PIPE_V)
        gather_mask(op.dst_value, op.sorted, pattern, False, 0, params)
        if indices_last:
            pipe_barrier(PipeID.PIPE_V)
            gather_mask(op.dst_index, pairs, INDICES_PATTERN, False, 0, params)

    return from_proposals if records.are_proposals else from_pairs


extract = library_call(
    "extract",
    "Extract",
    "The scores and the indices of 32 records a repeat, or on the 310P of 16",
    Extract,
    specialise=_extract,
    dtypes=_DTYPES,
)


@form_class
class RecordElements:
    count: int
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        words.write(core.result_address, self.count * constant(core, 0))


def _decode_elements(call: Call) -> Variant:
    dtype = rules.require_dtype(call, call.op.dtype, _DTYPES)
    width = Records(dtype, call.family == Family.P310).size // dtype.sizeof()
    return Variant(cost=Cost.NONE, constants=(width,))


def _in_elements(name: str, ascend_c: str, summary: str) -> Instruction[int]:
    return Instruction(
        name, ascend_c, summary, RecordElements, decode=_decode_elements, returns=int
    )


get_sort_len = _in_elements("get_sort_len", "GetSortLen", "The elements that so many records fill")
get_sort_offset = _in_elements(
    "get_sort_offset", "GetSortOffset", "The element at which that record starts"
)
