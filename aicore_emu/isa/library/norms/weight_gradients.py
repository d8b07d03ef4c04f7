"""LayerNormGradBeta, which follows its tiling chunk by chunk and gives the vendor's bits."""

from typing import Any

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import LibraryForm
from aicore_emu.isa.library.norms.definitions import defines
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector.arithmetic import add, adds, mul
from aicore_emu.isa.vector.cast import cast
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.hardware import Count, PipeID
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode


@value_class
class GradBetaChunks:
    """What LayerNormGradBeta reads of its tiling, which a kernel passes in its place."""

    length: Count
    original_length: Count
    chunks: Count
    chunk_pitch: Count
    chunk_size: Count
    chunk_rows: Count
    tail_at: Count
    tail_size: Count
    tail_rows: Count
    gamma_at: Count
    beta_at: Count
    dy_at: Count
    res_at: Count

    @staticmethod
    def from_LayerNormGradBetaTiling(tiling: Any) -> "GradBetaChunks":
        return GradBetaChunks(
            tiling.hLength,
            tiling.originalHLength,
            tiling.loopRound,
            tiling.oneCalSize,
            tiling.bshCurLength,
            tiling.bsCurLength,
            tiling.inputTailPos,
            tiling.inputTailSize,
            tiling.bsTailSize,
            tiling.gammaTempTensorPos,
            tiling.betaTempTensorPos,
            tiling.inputDyTmpTensorPos,
            tiling.resForGammaTmpTensorPos,
        )


@form_class
class WeightGradients(LibraryForm):
    d_gamma: Tensor
    d_beta: Tensor
    res_for_gamma: Tensor
    dy: Tensor
    tmp: Tensor
    tiling: GradBetaChunks
    reuse_source: bool = False


@routine
def _add_rows(total: Tensor, values: Tensor, rows: int, length: int, fresh: bool) -> None:
    for row in range(rows):
        if fresh and row == 0:
            adds(total, values, 0.0, length)
        else:
            add(total, total, values[row * length :], length)
        pipe_barrier(PipeID.PIPE_V)


@defines("LayerNormGradBeta", WeightGradients, ("d_gamma", "d_beta", "res_for_gamma", "dy"))
def layernorm_grad_beta(core: Core, op: WeightGradients) -> None:
    """The sums of `dy * res_for_gamma` and of `dy` over the rows, in order and in float32"""
    tiling, length, half = op.tiling, op.tiling.length, op.dy.dtype == DType.float16
    if tiling.original_length != length:
        core.fail(PADDED_ROWS)
    if tiling.chunk_pitch == 0:
        core.fail(NOT_FILLED)
    floats = scratch.given_or_spare(op.tmp).reinterpret_cast(DType.float32)
    used = (
        tiling.res_at + tiling.chunk_size if half else 0 if op.reuse_source else tiling.chunk_size
    )
    scratch.require(core, floats, 4 * used)
    gamma = floats[tiling.gamma_at :] if half else op.d_gamma
    beta = floats[tiling.beta_at :] if half else op.d_beta
    pipe_barrier(PipeID.PIPE_V)
    for chunk in range(tiling.chunks + (1 if tiling.tail_size else 0)):
        if chunk < tiling.chunks:
            at, count, rows = chunk * tiling.chunk_pitch, tiling.chunk_size, tiling.chunk_rows
        else:
            at, count, rows = tiling.tail_at, tiling.tail_size, tiling.tail_rows
        if half:
            gradients = floats[tiling.dy_at :]
            normalised = products = floats[tiling.res_at :]
            cast(gradients, op.dy[at:], RoundMode.CAST_NONE, count)
            cast(normalised, op.res_for_gamma[at:], RoundMode.CAST_NONE, count)
            pipe_barrier(PipeID.PIPE_V)
        else:
            gradients, normalised = op.dy[at:], op.res_for_gamma[at:]
            products = op.res_for_gamma if op.reuse_source else floats
        mul(products, gradients, normalised, count)
        pipe_barrier(PipeID.PIPE_V)
        _add_rows(gamma, products, rows, length, chunk == 0)
        _add_rows(beta, gradients, rows, length, chunk == 0)
        if half:  # only the last narrowing counts, but the vendor's routine makes them all
            cast(op.d_gamma, gamma, RoundMode.CAST_NONE, length)
            cast(op.d_beta, beta, RoundMode.CAST_NONE, length)
            pipe_barrier(PipeID.PIPE_V)
    if used:
        scratch.discard(floats, 4 * used)


PADDED_ROWS = Check(
    FaultKind.KERNEL_ERROR,
    "originalHLength differs from hLength, for which the vendor's routine gives wrong sums",
    "give the padded length as both",
)
NOT_FILLED = Check(
    FaultKind.KERNEL_ERROR, "oneCalSize is 0, as in a tiling that the host function failed to fill"
)
