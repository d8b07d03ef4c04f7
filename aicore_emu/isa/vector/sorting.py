"""Sorting in groups: Sort32, and the 310P's RpSort16. Both give records, by falling score."""

from collections.abc import Callable

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import iterate_unmasked
from aicore_emu.isa.common.rules import FLOATS
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import move_bytes, peek, poke
from aicore_emu.jit.words import value_class
from aicore_emu.library.sort_records import PAIR_BYTES, PROPOSAL_FIELDS
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import U8, Operand
from aicore_emu.machine.propagation import copies, depends
from aicore_emu.machine.state import Core

PAIR_DTYPES: rules.DTypes = {Family.A2: FLOATS, Family.A950: FLOATS}
PROPOSAL_DTYPES: rules.DTypes = {Family.P310: FLOATS}
PAIR_GROUP, PROPOSAL_GROUP = 32, 16
"""The records that one repeat sorts."""
SCORE_FIELD = 4
"""Of a region proposal, after its four coordinates."""
INDEX_BYTES = 4


@value_class
class Records:
    """The layout of what is sorted: a score and an index, or on the 310P a region proposal."""

    dtype: DType
    are_proposals: bool

    @property
    def size(self) -> int:
        return PROPOSAL_FIELDS * self.dtype.sizeof() if self.are_proposals else PAIR_BYTES

    @property
    def score_at(self) -> int:
        return SCORE_FIELD * self.dtype.sizeof() if self.are_proposals else 0


def load_keys(address: Lanes, dtype: DType, count: int = 0) -> Lanes:
    """Scores as integers of the same order. The two zeros tie, and so do NaNs, which are first."""
    bits = lanes.load(address, f"i{dtype.sizeof()}", count).astype(np.int32)
    infinity = int(np.array(np.inf, dtype.storage).view(f"i{dtype.sizeof()}"))
    magnitude = bits & (1 << dtype.bits - 1) - 1
    signed = lanes.where(bits < 0, -magnitude, magnitude)
    return lanes.where(magnitude > infinity, infinity + 1, signed)


def _ranker(dtype: DType, group: int, step: int, first: int) -> lanes.Traced:
    """Each score lies `first` elements into an item of `step` elements."""

    @traced
    def rank(items: Lanes, item: Lanes) -> Lanes:
        """The number of the group's items that come before this one."""
        keys = load_keys(items, dtype, group * step)[first::step]
        own = load_keys(items + (item * step + first) * dtype.sizeof(), dtype)
        earlier = lanes.constant(range(group), np.int32) < item.astype(np.int32)
        before = ((keys > own) | (keys == own) & earlier).astype(np.int32)
        return lanes.call(f"llvm.vector.reduce.add.v{group}i32", np.int32, 0, before).astype(
            np.int64
        )

    return rank


@form_class
class SortPairs:
    dst: Operand
    src0: Operand
    src1: Operand
    repeat_times: U8

    def plan(self, core: Core) -> None:
        if iterate_unmasked(core, self.repeat_times, DType.float32):
            count = self.repeat_times * PAIR_GROUP
            core.touch(self.dst, True, count * PAIR_BYTES)
            core.touch(self.src0, False, count * self.src0.dtype.sizeof())
            core.touch(self.src1, False, count * INDEX_BYTES)


def _pair_visitor(dtype: DType, action: Callable[[Core, int, int], None]) -> Callable[[Core], None]:
    """`action` gets the number of a score, and that of the record which it goes to."""
    rank, size = _ranker(dtype, PAIR_GROUP, 1, 0), dtype.sizeof()

    def visit(core: Core) -> None:
        for first in range(0, core.iteration.repeats * PAIR_GROUP, PAIR_GROUP):
            for item in range(PAIR_GROUP):
                action(core, first + item, first + rank(core.accesses[1].host + first * size, item))

    return visit


def _pair_propagation(core: Core, source: int, target: int) -> None:
    """An undefined score could have taken any place in its group."""
    dst, scores = core.accesses[0], core.accesses[1]
    index_at = target * PAIR_BYTES + PAIR_BYTES - INDEX_BYTES
    copies(core, dst, index_at, core.accesses[2], source * INDEX_BYTES, INDEX_BYTES)
    size, group = scores.element_size, (target & -PAIR_GROUP) * PAIR_BYTES
    depends(core, dst, group, PAIR_GROUP * PAIR_BYTES, scores, source * size, size)


def _decode_pairs(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, PAIR_DTYPES, "dst", "src0")
    rules.require_operand(call, "src1", DType.uint32)
    size, bits = dtype.sizeof(), np.dtype(f"u{dtype.sizeof()}").type

    def move(core: Core, source: int, target: int) -> None:
        score = peek(core.accesses[1].host + source * size, bits)
        index = peek(core.accesses[2].host + source * INDEX_BYTES, np.uint32)
        poke(core.accesses[0].host + target * PAIR_BYTES, np.int64, index << 32 | score)

    return Variant(
        loop=_pair_visitor(dtype, move),
        cost=Cost.GATHER,
        propagation=_pair_visitor(dtype, _pair_propagation),
    )


sort32 = rules.vector_instruction(
    "sort32",
    "Sort32",
    "Sort each 32 scores of src0, with their indices in src1, into records of 8 bytes",
    SortPairs,
    decode=_decode_pairs,
    dtypes=PAIR_DTYPES,
)


@form_class
class SortProposals:
    dst: Operand
    src: Operand
    repeat_times: U8

    def plan(self, core: Core) -> None:
        if iterate_unmasked(core, self.repeat_times, DType.float32):
            fields = self.repeat_times * PROPOSAL_GROUP * PROPOSAL_FIELDS
            core.touch(self.dst, True, fields * self.dst.dtype.sizeof())
            core.touch(self.src, False, fields * self.src.dtype.sizeof())


def _decode_proposals(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, PROPOSAL_DTYPES)
    rank, records = (
        _ranker(dtype, PROPOSAL_GROUP, PROPOSAL_FIELDS, SCORE_FIELD),
        Records(dtype, True),
    )
    size, score_at, group = records.size, records.score_at, records.size * PROPOSAL_GROUP

    def loop(core: Core) -> None:
        dst, src = core.accesses[0].host, core.accesses[1].host
        for start in range(0, core.iteration.repeats * group, group):
            for item in range(PROPOSAL_GROUP):
                target = start + rank(src + start, item) * size
                move_bytes(dst + target, src + start + item * size, size)

    def propagation(core: Core) -> None:
        dst, src = core.accesses[0], core.accesses[1]
        for start in range(0, core.iteration.repeats * group, group):
            for item in range(PROPOSAL_GROUP):
                source = start + item * size
                copies(core, dst, start + rank(src.host + start, item) * size, src, source, size)
                depends(core, dst, start, group, src, source + score_at, src.element_size)

    return Variant(loop=loop, cost=Cost.GATHER, propagation=propagation)


rp_sort16 = rules.vector_instruction(
    "rp_sort16",
    "RpSort16",
    "Sort each 16 region proposals",
    SortProposals,
    decode=_decode_proposals,
    dtypes=PROPOSAL_DTYPES,
)
