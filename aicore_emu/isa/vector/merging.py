"""Merging up to four sorted lists of records: MrgSort, and the 310P's MrgSort4.

A merge that stops with the first empty list writes as much as the scores decide, so its plan admits
the lists and goes through them once.
"""

from collections.abc import Callable

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import iterate_unmasked
from aicore_emu.isa.vector.sorting import PAIR_DTYPES, PROPOSAL_DTYPES, Records, load_keys
from aicore_emu.jit import words
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import move_bytes
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, When, form_class
from aicore_emu.machine.hardware import BLOCK, U8, U16, Memory, Operand
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.issue import admit
from aicore_emu.machine.propagation import copies, depends
from aicore_emu.machine.state import ABSENT, NOWHERE, Access, Core
from aicore_emu.machine.variants import constant

LISTS = 4
LONGEST_LIST = 4095
_UNUSED = Operand(NOWHERE, ABSENT, 0, 0, DType.uint8, Memory.UB)
_RECORD_BYTES, _SCORE_AT = 0, 1
"""Which constants hold them."""
_RECORDS_A_GATHER = 8
"""The clock counts so many records as one repeat of Gather."""
_LOWEST = -(2**40)


@value_class
class MrgSortSrcList:
    src1: Operand
    src2: Operand
    src3: Operand = _UNUSED
    src4: Operand = _UNUSED


@value_class
class MrgSort4Info:
    """The lengths count records, and `valid_bit` has a bit for each list that takes part."""

    element_lengths: tuple[U16, U16, U16, U16]
    if_exhausted_suspension: bool = False
    valid_bit: U16 = 0b1111
    repeat_times: U8 = 1


@form_class
class Merge:
    dst: Operand
    src: MrgSortSrcList
    params: MrgSort4Info

    def plan(self, core: Core) -> None:
        """Declares dst, then each list that has records, with a row for each repeat."""
        lists, params, size = self.src, self.params, constant(core, _RECORD_BYTES)
        if params.valid_bit != 0b11 and params.valid_bit != 0b111 and params.valid_bit != 0b1111:
            core.fail(VALID_BITS, params.valid_bit)
        repeats = params.repeat_times
        if repeats > 1 and not _can_repeat(self, size):
            core.report(NO_REPEATS, repeats)
            repeats = 1
        if not iterate_unmasked(core, repeats, DType.float32):
            return
        dst, total = core.touch(self.dst, True, 1, size if size == 16 else BLOCK), 0
        for number, source in enumerate((lists.src1, lists.src2, lists.src3, lists.src4)):
            length = params.element_lengths[number] if params.valid_bit >> number & 1 else 0
            core.figures.merge.access_of[number] = core.access_count if length else 0
            if length > LONGEST_LIST:
                core.fail(TOO_LONG, number, length)
            if length:
                if source.buffer != NOWHERE and not _is_like(source, self.dst):
                    core.fail(UNLIKE_DST, number + 1, self.dst.dtype)
                core.touch(source, False, length * size, size)
                total += length
        dst.length = total * size
        for index in range(1, core.access_count):
            core.accesses[index].in_rows(repeats, total * size)
        if params.if_exhausted_suspension and total:
            dst.length = _length_until_exhausted(core)
        dst.extent = dst.last_length = dst.length
        dst.in_rows(repeats, dst.length)
        core.iteration.repeats *= (dst.length // size + _RECORDS_A_GATHER - 1) // _RECORDS_A_GATHER
        core.merged_set = True
        if not total:
            core.access_count = 0
            _start(core)
            _keep_counts(core)


def _is_like(source: Operand, dst: Operand) -> bool:
    return source.dtype == dst.dtype and source.memory == dst.memory


def _can_repeat(op: Merge, size: int) -> bool:
    lists, lengths = op.src, op.params.element_lengths
    able = op.params.valid_bit == 0b1111 and not op.params.if_exhausted_suspension
    for number, source in enumerate((lists.src1, lists.src2, lists.src3, lists.src4)):
        able &= lengths[number] == lengths[0]
        able &= source.start == lists.src1.start + 8 * number * lengths[0] * size
    return able


@traced
def _half_key(address: Lanes) -> Lanes:
    return load_keys(address, DType.float16).astype(np.int64)


@traced
def _single_key(address: Lanes) -> Lanes:
    return load_keys(address, DType.float32).astype(np.int64)


def _look_at_head(core: Core, index: int, repeat: int) -> None:
    merge, source = core.figures.merge, core.accesses[index]
    score = (
        source.host + repeat * source.row_stride + merge.taken[index] + constant(core, _SCORE_AT)
    )
    if merge.taken[index] == source.length:
        merge.heads[index] = _LOWEST
    elif source.dtype == DType.float16:
        merge.heads[index] = _half_key(score)
    else:
        merge.heads[index] = _single_key(score)


def _start(core: Core, repeat: int = 0) -> None:
    for index in range(LISTS + 1):
        core.figures.merge.taken[index], core.figures.merge.heads[index] = 0, _LOWEST
    for index in range(1, core.access_count):
        _look_at_head(core, index, repeat)


def _next_list(core: Core) -> int:
    """The access whose first record comes next. Of equal scores, the earlier list's does."""
    heads, best = core.figures.merge.heads, 1
    for index in range(2, LISTS + 1):
        if heads[index] > heads[best]:
            best = index
    return best


def _take(core: Core, index: int, repeat: int) -> None:
    core.figures.merge.taken[index] += constant(core, _RECORD_BYTES)
    _look_at_head(core, index, repeat)


def _length_until_exhausted(core: Core) -> int:
    """In bytes. A dry run knows only the least that it can be."""
    shortest = core.accesses[1].length
    for index in range(1, core.access_count):
        admit(core, core.accesses[index])
        shortest = min(shortest, core.accesses[index].length)
    if core.dry:
        return shortest
    _start(core)
    length, exhausted = 0, False
    while not exhausted:
        index = _next_list(core)
        _take(core, index, 0)
        length += constant(core, _RECORD_BYTES)
        exhausted = core.figures.merge.heads[index] == _LOWEST
    return length


def _keep_counts(core: Core) -> None:
    merge = core.figures.merge
    for number in range(LISTS):
        core.merged[number] = merge.taken[merge.access_of[number]] // constant(core, _RECORD_BYTES)


def _each_record(
    size: int, action: Callable[[Core, int, Access, int], None]
) -> Callable[..., None]:
    """`action` gets an offset in dst, and the list and the offset that its record comes from."""

    def visit(core: Core) -> None:
        dst = core.accesses[0]
        for repeat in range(dst.rows):
            _start(core, repeat)
            for target in range(repeat * dst.length, (repeat + 1) * dst.length, size):
                index = _next_list(core)
                source = core.accesses[index]
                action(core, target, source, repeat * dst.length + core.figures.merge.taken[index])
                _take(core, index, repeat)

    return visit


def _record_propagation(core: Core, target: int, source: Access, offset: int) -> None:
    """A record is undefined too where a score that it was compared with is."""
    dst, size = core.accesses[0], constant(core, _RECORD_BYTES)
    copies(core, dst, target, source, offset, size)
    for index in range(1, core.access_count):
        rival, taken = core.accesses[index], core.figures.merge.taken[index]
        if taken < rival.length:
            score = target - target % dst.length + taken + constant(core, _SCORE_AT)
            depends(core, dst, target, size, rival, score, rival.element_size)


def _merger(name: str, ascend_c: str, summary: str, dtypes: rules.DTypes) -> Instruction[None]:
    def decode(call: Call) -> Variant:
        records = Records(rules.shared_dtype(call, dtypes), dtypes is PROPOSAL_DTYPES)
        size = records.size

        def move(core: Core, target: int, source: Access, offset: int) -> None:
            move_bytes(core.accesses[0].host + target, source.host + offset, size)

        merge = _each_record(size, move)

        def loop(core: Core) -> None:
            merge(core)
            _keep_counts(core)

        return Variant(
            loop=loop,
            cost=Cost.GATHER,
            constants=(size, records.score_at),
            propagation=_each_record(size, _record_propagation),
        )

    return rules.vector_instruction(name, ascend_c, summary, Merge, decode=decode, dtypes=dtypes)


mrg_sort = _merger("mrg_sort", "MrgSort", "Merge two to four sorted lists of records", PAIR_DTYPES)
mrg_sort4 = _merger("mrg_sort4", "MrgSort4", "The same, of region proposals", PROPOSAL_DTYPES)


@form_class
class MergedCounts:
    def plan(self, core: Core) -> None:
        if not core.merged_set:
            core.fail(NO_MERGE)
        if core.dry:
            core.fail(NO_SCORES)


def _read_counts(core: Core) -> None:
    merged = core.merged
    words.write(core.result_address, (merged[0], merged[1], merged[2], merged[3]))


get_mrg_sort_result: Instruction[tuple[int, int, int, int]] = Instruction(
    "get_mrg_sort_result",
    "GetMrgSortResult",
    "How many records the last merge took from each of its four lists",
    MergedCounts,
    decode=lambda _: Variant(loop=_read_counts, when=When.ALWAYS),
    returns=tuple[int, int, int, int],
)

VALID_BITS = Check(
    FaultKind.FIELD_RANGE,
    "valid_bit is {a}, and the chip takes 3, 7 and 15",
    "put the lists in use first, and copy a single list with data_copy",
)
TOO_LONG = Check(
    FaultKind.FIELD_RANGE,
    f"element_lengths[{{a}}] is {{b}}, and a list holds up to {LONGEST_LIST} records",
    "merge it in parts, with if_exhausted_suspension",
)
UNLIKE_DST = Check(FaultKind.NOT_ON_CHIP, "src{a} must lie in UB and hold {b:dtype}, as dst does")
NO_REPEATS = Check(
    FaultKind.FIELD_RANGE,
    "repeat_times is {a}, but the merge runs once: only four adjacent lists of one length repeat, "
    "and only without if_exhausted_suspension",
    "make one call for each merge",
    severity=Severity.WARNING,
)
NO_MERGE = Check(FaultKind.UNSET_REGISTER, "no merge has left its counts", "call mrg_sort first")
NO_SCORES = Check(
    FaultKind.DATA_NEEDED,
    "the counts of a merge depend on its scores, which a dry run does not have",
    "run with data",
)
