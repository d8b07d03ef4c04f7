"""LayerNormGrad."""

from aicore_emu.dtypes import DType
from aicore_emu.isa.library import operands, scratch
from aicore_emu.isa.library.calls import LibraryForm, on_950
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.norms import planes, rows
from aicore_emu.isa.library.norms.definitions import defines
from aicore_emu.isa.library.norms.planes import NormShape
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.library import norms
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.state import Core


@form_class
class Gradient(LibraryForm):
    dx: Tensor
    res_for_gamma: Tensor
    dy: Tensor
    src: Tensor
    variance: Tensor
    mean: Tensor
    gamma: Tensor
    epsilon: float
    tiling: NormShape
    shared_tmp_buffer: Tensor = SPARE_UB
    is_reuse_source: bool = False


@defines(
    "LayerNormGrad", Gradient, ("dx", "res_for_gamma", "dy", "src", "variance", "mean", "gamma")
)
def layernorm_grad(core: Core, op: Gradient) -> None:
    """The gradient of `layernorm` by src; `res_for_gamma` gets src standardised"""
    whole, size, reuse = op.tiling, op.src.dtype.sizeof(), op.is_reuse_source
    rows.check_rows(core, whole.length, whole.pitch, op.src.dtype)
    if whole.rows == 0:
        return
    fewest, per_row = min(whole.rows, whole.pitch), 3 * whole.pitch + 2
    least = norms.layernorm_grad_bytes(fewest, whole.pitch, size, reuse, on_950(core))
    space = scratch.take_floats(core, op.shared_tmp_buffer, least, per_row, whole.rows * per_row)
    scratch.require_both_outside(core, space, op.dx, op.src, whole.size)
    scratch.require_both_outside(core, space, op.res_for_gamma, op.dy, whole.size)
    step = space.get_size() // per_row
    for row in range(0, whole.rows, step):
        shape, at = whole.part(row, step), row * whole.pitch
        count, variances = shape.size, op.variance[row:]
        g, x, spare = space, space[count:], space[2 * count :]
        slopes, means = space[3 * count :], space[3 * count + shape.rows :]
        rows.convert(g, op.dy[at:], count)
        planes.by_row(Op.MUL, g, op.gamma, spare, shape)
        source = rows.widened(x, op.src[at:], count)
        planes.by_column(Op.SUB, x, source, op.mean[row:], spare, shape)
        planes.divide_by_deviation(x, x, variances, op.epsilon, spare, shape)
        rows.convert(op.res_for_gamma[at:], x, count)
        # dx = (g - mean(g) - mean(g * x) * (x - mean(x))) / deviation
        planes.average_product(slopes, g, x, spare, shape)
        for plane in (g, x):
            planes.average(means, plane, spare, shape)
            planes.by_column(Op.SUB, plane, plane, means, spare, shape)
        planes.by_column(Op.MUL, x, x, slopes, spare, shape)
        rows.apply(Op.SUB, g, g, x, count)
        planes.divide_by_deviation(g, g, variances, op.epsilon, spare, shape)
        rows.convert(op.dx[at:], g, count)
    scratch.give_up(space)
    src = op.src[: whole.size]
    holds_a_result = operands.overlap(src, op.res_for_gamma[: whole.size])
    if reuse and src.dtype == DType.float32 and not holds_a_result:
        scratch.give_up_source(src, op.dx[: whole.size])
