"""The kernel of the strategy `split_h`: each core streams all rows of its own columns."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import BLOCK, new_buffer, new_queue, pitch_of
from aicore_kernels.common.ordering import barrier
from aicore_kernels.common.spans import Share, Span, core_span
from aicore_tilings.layernorm_grad_beta import SplitHTilingData
from aicore_tilings.layernorm_grad_beta.strategies import LANES

_LONGEST_BLOCK_GAP = 65535 * BLOCK


@dataclass(frozen=True)
class _Strip:
    """Some columns of a tensor whose rows have `row_length` elements."""

    columns: Span
    row_length: int
    whole_blocks: bool
    """The chip has no data_copy_pad."""

    def fetch(self, queue: asc.TQue, source: asc.GlobalTensor, rows: Span) -> None:
        local, size = queue.alloc_tensor(source.dtype), source.dtype.sizeof()
        source = source[rows.start * self.row_length + self.columns.start :]
        width = self.columns.count
        burst, gap = width * size, (self.row_length - width) * size
        if not self.whole_blocks:
            asc.data_copy_pad(local, source, asc.DataCopyExtParams(rows.count, burst, gap))
        elif gap <= _LONGEST_BLOCK_GAP:
            blocks = asc.DataCopyParams(rows.count, burst // BLOCK, gap // BLOCK)
            asc.data_copy(local, source, blocks)
        else:
            for row in range(rows.count):
                asc.data_copy(local[row * width :], source[row * self.row_length :], width)
        queue.enque(local)

    def send(self, target: asc.GlobalTensor, queue: asc.TQue, total: asc.LocalTensor) -> None:
        local, width = queue.alloc_tensor(target.dtype), self.columns.count
        if target.dtype == asc.half:
            asc.cast(local, total, asc.RoundMode.CAST_NONE, width)
        else:
            asc.adds(local, total, 0.0, width)
        queue.enque(local)
        local, target = queue.deque(target.dtype), target[self.columns.start :]
        if self.whole_blocks:
            asc.data_copy(target, local, width)
        else:
            asc.data_copy_pad(target, local, asc.DataCopyExtParams(1, width * local.dtype.sizeof()))
        queue.free_tensor(local)


@asc.kernel(auto_sync=False)
def split_h(
    dy: asc.GlobalTensor,
    res_for_gamma: asc.GlobalTensor,
    d_gamma: asc.GlobalTensor,
    d_beta: asc.GlobalTensor,
    tiling: SplitHTilingData,
    whole_blocks: bool,
) -> None:
    strips = _own_columns(tiling, asc.get_block_idx())
    if not strips.loads:
        return
    rows = Share(0, tiling.bsLength, tiling.rowsPerLoad)
    dtype, size, half = dy.dtype, dy.dtype.sizeof(), dy.dtype == asc.half
    per_load = rows.per_load * strips.per_load

    pipe = asc.TPipe()
    dy_in = new_queue(pipe, asc.TPosition.VECIN, "dy", per_load * size, 2)
    res_in = new_queue(pipe, asc.TPosition.VECIN, "res_for_gamma", per_load * size, 2)
    products = new_buffer(pipe, "products", 4 * per_load).get(asc.float32)
    wide_dy = new_buffer(pipe, "float32 dy", 4 * per_load).get(asc.float32) if half else products
    gamma = new_buffer(pipe, "gamma sums", 4 * strips.per_load).get(asc.float32)
    beta = new_buffer(pipe, "beta sums", 4 * strips.per_load).get(asc.float32)
    gamma_out = new_queue(pipe, asc.TPosition.VECOUT, "d_gamma", strips.per_load * size)
    beta_out = new_queue(pipe, asc.TPosition.VECOUT, "d_beta", strips.per_load * size)

    for index in range(strips.loads):
        strip = _Strip(strips.load(index), tiling.hLength, whole_blocks)
        width, pitch = strip.columns.count, pitch_of(strip.columns.count, dtype)
        asc.duplicate(gamma, 0.0, width)
        asc.duplicate(beta, 0.0, width)
        barrier()
        for step in range(rows.loads + 1):  # each load is fetched a step before it is summed
            if step < rows.loads:
                strip.fetch(dy_in, dy, rows.load(step))
                strip.fetch(res_in, res_for_gamma, rows.load(step))
            if step == 0:
                continue
            count = rows.load(step - 1).count
            dy_rows, res_rows = dy_in.deque(dtype), res_in.deque(dtype)
            gradients, normalised = (wide_dy, products) if half else (dy_rows, res_rows)
            if half:
                asc.cast(gradients, dy_rows, asc.RoundMode.CAST_NONE, count * pitch)
                asc.cast(normalised, res_rows, asc.RoundMode.CAST_NONE, count * pitch)
                barrier()
            asc.mul(products, gradients, normalised, count * pitch)
            barrier()
            _add_rows(gamma, products, count, width, pitch)
            _add_rows(beta, gradients, count, width, pitch)
            barrier()
            dy_in.free_tensor(dy_rows)
            res_in.free_tensor(res_rows)
        strip.send(d_gamma, gamma_out, gamma)
        strip.send(d_beta, beta_out, beta)
        barrier()


def _own_columns(tiling: SplitHTilingData, core: int) -> Share:
    own = core_span(core, tiling.headCoreNum, tiling.colsPerHeadCore, tiling.colsPerTailCore)
    count = min(own.stop, tiling.hLength) - own.start if core < tiling.coreNum else 0
    return Share(own.start, count, tiling.colsPerLoad)


def _add_rows(
    total: asc.LocalTensor, values: asc.LocalTensor, rows: int, width: int, pitch: int
) -> None:
    """A repeat adds one row, so the repeats of an instruction go down the rows in order."""
    strides = asc.BinaryRepeatParams(1, 1, 1, 0, 4 * pitch // BLOCK, 0)
    for at in range(0, width, LANES):
        asc.add(total[at:], values[at:], total[at:], min(LANES, width - at), rows, strides)
