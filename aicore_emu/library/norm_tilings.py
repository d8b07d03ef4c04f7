"""The tilings of the normalisations: a shape, and how a scratch of `stack_bytes` splits it.

Where the vendor's function answers `false`, the struct is all zeros, and the call refuses it.
"""

from collections.abc import Sequence
from struct import pack, unpack
from typing import Any

from aicore_emu.chips import Chip, Family
from aicore_emu.errors import EmulatorError
from aicore_emu.library import norms
from aicore_emu.library.norms import FLOATS_IN_REPEAT, padded
from aicore_emu.library.reductions import BLOCK, dimensions, power_below
from aicore_emu.tiling.arithmetic import align_down, align_up
from aicore_emu.tiling.library import LayerNormGradBetaTiling
from aicore_emu.tiling.norm_structs import (
    BatchNormTiling,
    DeepNormTiling,
    GroupNormTiling,
    LayerNormGradTiling,
    LayerNormSeparateTiling,
    LayerNormTiling,
    RmsNormTiling,
)

_MOST_REPEATS = 255
_MOST_DEEPNORM_LENGTH = 2040


def _rows_at_a_time(rows: int, row_floats: int, floats: int) -> int:
    if rows * row_floats == 0:
        raise EmulatorError("the shape is empty")
    if floats < row_floats:
        raise EmulatorError("the stack buffer cannot hold one row; ask for its least size")
    return min(rows, floats // row_floats)


def _shape_fields(b: int, s: int, h: int, origin_h: int) -> dict[str, Any]:
    return {"bLength": b, "sLength": s, "hLength": h, "originalHLength": origin_h}


def _pass_fields(rows: int, length: int, step: int, first: int) -> dict[str, Any]:
    """For passes of `step` rows, through planes that start at `first`."""
    passes, tail = divmod(rows, step)
    return {
        "inputXSize": rows * length,
        "meanVarSize": rows,
        "varianceTmpTensorSize": padded(rows, 4),
        "oneTmpSize": step * length,
        "firstTmpStartPos": first,
        "secondTmpStartPos": first + step * length,
        "loopRound": passes,
        "inputRoundSize": step * length,
        "inputTailSize": tail * length,
        "inputTailPos": (rows - tail) * length,
        "meanVarRoundSize": step,
        "meanVarTailSize": tail,
        "meanVarTailPos": rows - tail,
    }


def _moment_fields(
    rows: int, length: int, stack_bytes: int, type_size: int, reuse: bool, multiple: int = 1
) -> dict[str, Any]:
    """float16 keeps its means and variances ahead of the planes."""
    planes, moments = norms.plane_count(type_size, reuse), padded(rows, 4)
    first = 2 * moments if type_size == 2 else 0
    step = _rows_at_a_time(rows, planes * length, stack_bytes // 4 - first)
    step = align_down(step, multiple) or step
    return _pass_fields(rows, length, step, first) | {
        "numberOfTmpBuf": planes,
        "meanTmpTensorSize": moments,
        "varianceTmpTensorPos": moments,
        "tmpBufSize": stack_bytes // 4,
        "thirdTmpStartPos": first + 2 * step * length,
        "bshCurLength": step * length,
        "bsCurLength": step,
    }


def _is_padding_of(shape: Sequence[int], origin_shape: Sequence[int], type_size: int) -> bool:
    if len(shape) != 3 or len(origin_shape) != 3 or tuple(shape[:2]) != tuple(origin_shape[:2]):
        return False
    return 0 < origin_shape[2] <= shape[2] and shape[2] * type_size % BLOCK == 0


def rmsnorm(
    shape: Sequence[int],
    origin_shape: Sequence[int],
    stack_bytes: int,
    type_size: int,
    is_basic_block: bool = False,
) -> RmsNormTiling:
    if not _is_padding_of(shape, origin_shape, type_size):
        return RmsNormTiling()
    if not 0 < norms.rmsnorm_sizes(shape, type_size, is_basic_block).min_value <= stack_bytes:
        return RmsNormTiling()
    b, s, h = shape
    step = _rows_at_a_time(b * s, 4 // type_size * h + 1, stack_bytes // 4)
    while norms.rmsnorm_bytes(step, h, type_size) > stack_bytes:
        step -= 1
    step = (align_down(step, 8) or step) if is_basic_block else min(step, _MOST_REPEATS)
    passes, tail = divmod(b * s, step)
    return RmsNormTiling(
        **_shape_fields(b, s, h, origin_shape[2]),
        reciprocalOfHLength=1 / origin_shape[2],
        mainBshLength=step * h,
        mainBsLength=step,
        mainBsLengthAlign=padded(step, 4),
        loopRound=passes,
        inputTailPos=passes * step * h,
        tailBshLength=tail * h,
        tailBsLength=tail,
    )


def layernorm(
    shape: Sequence[int], stack_bytes: int, type_size: int, is_reuse_source: bool = False
) -> LayerNormTiling:
    """The shape is B, S, H, and H before padding."""
    b, s, h, origin_h = dimensions(shape, 4)
    return LayerNormTiling(
        **_shape_fields(b, s, h, origin_h),
        **_moment_fields(b * s, h, stack_bytes, type_size, is_reuse_source),
        lastDimValueBack=1 / origin_h,
    )


def deepnorm(
    shape: Sequence[int],
    origin_shape: Sequence[int],
    stack_bytes: int,
    type_size: int,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
) -> DeepNormTiling:
    if not _is_padding_of(shape, origin_shape, type_size):
        return DeepNormTiling()
    (b, s, h), origin_h = shape, origin_shape[2]
    least = norms.deepnorm_sizes(shape, type_size, is_reuse_source, is_basic_block).min_value
    if h > _MOST_DEEPNORM_LENGTH or (is_basic_block and origin_h < h):
        return DeepNormTiling()
    if not 0 < least <= stack_bytes:
        return DeepNormTiling()
    multiple = 8 if is_basic_block else 1
    return DeepNormTiling(
        **_shape_fields(b, s, h, origin_h),
        **_moment_fields(b * s, h, stack_bytes, type_size, is_reuse_source, multiple),
        lastDimValueBack=1 / origin_h,
    )


def groupnorm(
    shape: Sequence[int], stack_bytes: int, type_size: int, is_reuse_source: bool, groups: int
) -> GroupNormTiling:
    n, c, h, w = dimensions(shape, 4)
    if groups <= 0 or c % groups:
        raise EmulatorError(f"{c} channels do not make {groups} equal groups")
    channels, pitch = c // groups, padded(h * w, type_size)
    return GroupNormTiling(
        n=n,
        c=c,
        hw=h * w,
        g=groups,
        d=channels,
        hwAlignSize=pitch,
        dhwAlignSize=channels * pitch,
        **_moment_fields(n * groups, channels * pitch, stack_bytes, type_size, is_reuse_source),
        factor=1 / (channels * h * w),
    )


def batchnorm(
    shape: Sequence[int],
    origin_shape: Sequence[int],
    stack_bytes: int,
    type_size: int,
    is_basic_block: bool = False,
) -> BatchNormTiling:
    """The passes take strips of columns."""
    if len(shape) != 3 or len(origin_shape) != 3 or shape[1] * shape[2] * type_size % BLOCK:
        return BatchNormTiling()
    least = norms.batchnorm_sizes(shape, origin_shape, type_size, is_basic_block).min_value
    if not 0 < least <= stack_bytes:
        return BatchNormTiling()
    batch, columns = origin_shape[0], shape[1] * shape[2]
    multiple = FLOATS_IN_REPEAT if is_basic_block else BLOCK // type_size
    fields = _moment_fields(columns, batch, stack_bytes, type_size, False, multiple)
    fields["inputTailPos"] = fields["meanVarTailPos"]
    known = {field.name for field in BatchNormTiling.layout.fields}
    return BatchNormTiling(
        **{name: value for name, value in fields.items() if name in known},
        originalBLength=batch,
        shCurLength=fields["bsCurLength"],
        firstDimValueBack=1 / batch,
        castHalfRepStride=4,
        shCurLengthBlockNum=fields["bsCurLength"] // 8,
        castHalfOutRepStride=columns // 16,
    )


def layernorm_rstd(
    soc: Chip, shape: Sequence[int], stack_bytes: int, type_size: int
) -> LayerNormSeparateTiling:
    rows, length = dimensions(shape, 2)
    if soc.family is Family.A950:  # which sums a row by halves, in registers
        head = max(FLOATS_IN_REPEAT, power_below(length + 1))
        whole = head if head >= length else 2 * head
        return LayerNormSeparateTiling(
            rLength=length,
            rHeadLength=head,
            oneTmpSize=head.bit_length() - 1,
            k2Rec=1 / whole,
            k2RRec=whole / length,
        )
    pitch, first = padded(length, type_size), padded(rows, 4)
    step = _rows_at_a_time(rows, 2 * pitch, stack_bytes // 4 - first)
    return LayerNormSeparateTiling(
        aLength=rows,
        rLength=length,
        numberOfTmpBuf=2,
        tmpBufSize=stack_bytes // 4,
        **_pass_fields(rows, pitch, step, first),
        arCurLength=step * pitch,
        aCurLength=step,
        rValueBack=1 / length,
    )


def layernorm_grad(
    shape: Sequence[int], stack_bytes: int, type_size: int, is_reuse_source: bool = False
) -> LayerNormGradTiling:
    """The positions of the planes stay 0, as the call lays out its own."""
    b, s, h, origin_h = dimensions(shape, 4)
    row = 4 * h * norms.grad_plane_count(type_size, is_reuse_source)
    step = align_up(max(1, stack_bytes // row), BLOCK // type_size)
    passes, tail = divmod(b * s, step)
    once, twice = unpack("2I", pack("2f", 1 / origin_h, 2 / origin_h))
    return LayerNormGradTiling(
        stackBufferSize=stack_bytes,
        **_shape_fields(b, s, h, origin_h),
        oneCalSize=step * h,
        nohCalSize=step,
        loopNum=passes,
        tailSize=tail * h,
        nohTailSize=tail,
        lastDimValueBack=once,
        lastDimValueBackMulTwo=twice,
    )


def layernorm_grad_beta(
    shape: Sequence[int], stack_bytes: int, type_size: int
) -> LayerNormGradBetaTiling:
    b, s, length, origin_h = dimensions(shape, 4)
    rows, half, floats = b * s, type_size == 2, stack_bytes // 4
    # float16 keeps two float32 sums, and widens a chunk of both inputs.
    step = _rows_at_a_time(rows, length, (floats - 2 * length) // 2 if half else floats)
    chunks, tail_rows = divmod(rows, step)
    return LayerNormGradBetaTiling(
        stackBufferSize=floats,
        **_shape_fields(b, s, length, origin_h),
        bshLength=rows * length,
        bsLength=rows,
        oneCalSize=step * length,
        numberOfTmpBuf=2 if half else 1,
        loopRound=chunks,
        inputTailSize=tail_rows * length,
        inputTailPos=(rows - tail_rows) * length,
        bsTailSize=tail_rows,
        bshCurLength=step * length,
        bsCurLength=step,
        betaTempTensorPos=length if half else 0,
        inputDyTmpTensorPos=2 * length if half else 0,
        resForGammaTmpTensorPos=(2 + step) * length if half else 0,
    )
