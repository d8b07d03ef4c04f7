"""The kernel of the strategy `vendor`: one core copies all in, and calls the library routine."""

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import new_buffer
from aicore_kernels.common.ordering import hand_over
from aicore_kernels.layernorm_grad_beta.routine import layernorm_grad_beta
from aicore_tilings.layernorm_grad_beta import LayerNormGradBetaTiling


@asc.kernel(auto_sync=False)
def in_ub(
    dy: asc.GlobalTensor,
    res_for_gamma: asc.GlobalTensor,
    d_gamma: asc.GlobalTensor,
    d_beta: asc.GlobalTensor,
    tiling: LayerNormGradBetaTiling,
    reuse_source: bool,
) -> None:
    dtype, size = dy.dtype, dy.dtype.sizeof()
    count, length = tiling.bshLength, tiling.hLength
    pipe = asc.TPipe()
    gradients = new_buffer(pipe, "dy", count * size).get(dtype)
    normalised = new_buffer(pipe, "res_for_gamma", count * size).get(dtype)
    gamma = new_buffer(pipe, "d_gamma", length * size).get(dtype)
    beta = new_buffer(pipe, "d_beta", length * size).get(dtype)
    tmp = new_buffer(pipe, "tmp", 4 * tiling.stackBufferSize).get(asc.uint8)

    asc.data_copy(gradients, dy, count)
    asc.data_copy(normalised, res_for_gamma, count)
    hand_over(asc.HardEvent.MTE2_V)
    layernorm_grad_beta(gamma, beta, normalised, gradients, tmp, tiling, reuse_source)
    hand_over(asc.HardEvent.V_MTE3)
    asc.data_copy(d_gamma, gamma, length)
    asc.data_copy(d_beta, beta, length)
