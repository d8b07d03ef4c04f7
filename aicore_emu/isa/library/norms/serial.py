"""A private step for the reductions that the vector instructions cannot make in the scratch given.

Those are of integers, of rows that are not padded, and of products along a row.
"""

import operator

from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import iterate_count
from aicore_emu.isa.library.formulas import Op
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import REPEAT, Count, Operand, Template
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats
from aicore_emu.tiling.arithmetic import align_up

_COMBINE = {
    Op.ADD: operator.add,
    Op.MUL: operator.mul,
    Op.MAX: formats.maximum,
    Op.MIN: formats.minimum,
}
_GROUP = 64
"""So many elements are combined before they join the total, which keeps rounding errors small."""


@form_class
class Serially:
    op: Template[Op]
    dst: Operand
    src: Operand
    rows: Count
    columns: Count
    pitch: Count
    along_rows: Template[bool]

    def plan(self, core: Core) -> None:
        size = self.src.dtype.sizeof()
        iterate_count(core, self.rows * align_up(self.columns, REPEAT // size), self.src.dtype)
        if self.along_rows:
            core.touch(self.dst, True, size, size).in_rows(self.rows, size)
        else:
            core.touch(self.dst, True, self.columns * size, size)
        core.touch(self.src, False, self.columns * size, size).in_rows(self.rows, self.pitch * size)


def _decode(call: Call) -> Variant:
    dtype, along_rows = rules.common_dtype(call), call.op.along_rows
    size, saturate, compute = dtype.sizeof(), rules.saturates(call, dtype), _COMBINE[call.op.op]

    @traced
    def load(address: Lanes) -> Lanes:
        return formats.load_raw(address, dtype, 1)

    @traced
    def store(address: Lanes, raw: Lanes) -> None:
        formats.store_raw(address, raw, dtype)

    @traced
    def combine(first: Lanes, second: Lanes) -> Lanes:
        wide = compute(formats.widen(first, dtype), formats.widen(second, dtype))
        return formats.narrow(wide, dtype, saturate=saturate)

    def group(address: int, count: int, stride: int) -> Lanes:
        total = load(address)
        for index in range(1, min(count, _GROUP)):
            total = combine(total, load(address + index * stride))
        return total

    def loop(core: Core) -> None:
        dst, src = core.accesses[0], core.accesses[1]
        rows, columns = (src.rows, src.row_stride), (src.length // size, size)
        (results, apart), (count, stride) = (rows, columns) if along_rows else (columns, rows)
        for result in range(results):
            first = src.host + result * apart
            total = group(first, count, stride)
            for done in range(_GROUP, count, _GROUP):
                total = combine(total, group(first + done * stride, count - done, stride))
            store(dst.host + result * size, total)

    return Variant(
        loop=loop,
        cost=Cost.WHOLE_REDUCE if along_rows else Cost.BINARY,
        propagation=Propagation.ROWS if along_rows else Propagation.COLUMNS,
        overlap=Overlap.IN_PLAN,  # the calls have checked it
    )


reduce_serially = rules.vector_instruction(
    "reduce_serially", "", "Reduce each row or each column", Serially, decode=_decode
)
