"""The library routine, which a kernel calls on tensors that are already in UB."""

import aicore_emu.lang as asc
from aicore_kernels.common.ordering import barrier
from aicore_tilings.layernorm_grad_beta import LayerNormGradBetaTiling


@asc.routine
def layernorm_grad_beta(
    d_gamma: asc.LocalTensor,
    d_beta: asc.LocalTensor,
    res_for_gamma: asc.LocalTensor,
    dy: asc.LocalTensor,
    tmp: asc.LocalTensor,
    tiling: LayerNormGradBetaTiling,
    reuse_source: bool = False,
) -> None:
    """Sums `dy * res_for_gamma` and `dy` over the rows, in order and in float32.

    The four tensors are all float16 or all float32. `tmp` is of any dtype, and has the bytes that
    `routine_tiling` was given. With `reuse_source`, float32 products overwrite the first chunk of
    `res_for_gamma`, and `tmp` is left alone. It starts and ends with a vector barrier.
    """
    dtype, length = dy.dtype, tiling.hLength
    if dtype != asc.half and dtype != asc.float32:
        raise ValueError("layernorm_grad_beta takes float16 or float32")
    if d_gamma.dtype != dtype or d_beta.dtype != dtype or res_for_gamma.dtype != dtype:
        raise ValueError("the four tensors of layernorm_grad_beta must have one dtype")
    if tiling.originalHLength != length:
        raise ValueError(
            "originalHLength differs from hLength, for which the vendor's routine gives wrong sums"
        )
    if tiling.oneCalSize == 0:
        raise ValueError("oneCalSize is 0, as in a tiling that the host function failed to fill")

    half, floats = dtype == asc.half, tmp.reinterpret_cast(asc.float32)
    gamma = floats[tiling.gammaTempTensorPos :] if half else d_gamma
    beta = floats[tiling.betaTempTensorPos :] if half else d_beta
    barrier()
    for chunk in range(tiling.loopRound + (1 if tiling.inputTailSize else 0)):
        if chunk < tiling.loopRound:
            at, count, rows = chunk * tiling.oneCalSize, tiling.bshCurLength, tiling.bsCurLength
        else:
            at, count, rows = tiling.inputTailPos, tiling.inputTailSize, tiling.bsTailSize
        if half:
            gradients = floats[tiling.inputDyTmpTensorPos :]
            normalised = products = floats[tiling.resForGammaTmpTensorPos :]
            asc.cast(gradients, dy[at:], asc.RoundMode.CAST_NONE, count)
            asc.cast(normalised, res_for_gamma[at:], asc.RoundMode.CAST_NONE, count)
            barrier()
        else:
            gradients, normalised = dy[at:], res_for_gamma[at:]
            products = res_for_gamma if reuse_source else floats
        asc.mul(products, gradients, normalised, count)
        barrier()
        _add_rows(gamma, products, rows, length, chunk == 0)
        _add_rows(beta, gradients, rows, length, chunk == 0)
        if half:  # only the last narrowing counts, but the vendor's routine makes them all
            asc.cast(d_gamma, gamma, asc.RoundMode.CAST_NONE, length)
            asc.cast(d_beta, beta, asc.RoundMode.CAST_NONE, length)
            barrier()


@asc.routine
def _add_rows(
    total: asc.LocalTensor, values: asc.LocalTensor, rows: int, length: int, fresh: bool
) -> None:
    for row in range(rows):
        if fresh and row == 0:
            asc.adds(total, values, 0.0, length)
        else:
            asc.add(total, total, values[row * length :], length)
        barrier()
