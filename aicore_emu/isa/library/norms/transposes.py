"""The library's Transpose, which also splits and merges attention heads, and TransData."""

from typing import Any

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import LibraryForm
from aicore_emu.isa.library.norms import rows
from aicore_emu.isa.library.norms.definitions import defines
from aicore_emu.isa.library.norms.padding import WORDS
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.library.strided import copy_rows, transpose_rows
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.jit.words import value_class
from aicore_emu.library import layouts
from aicore_emu.library.layouts import SIDE, TransposeType, VolumeFormat
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.hardware import Count, PipeID, Template
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import align_up, ceil_div


@value_class
class TransposeShape:
    """What Transpose reads of its tiling; see `layouts.transpose_tiling`."""

    param0: Count
    param1: Count
    param2: Count
    param3: Count
    param4: Count
    param6: Count
    param7: Count

    @staticmethod
    def from_ConfusionTransposeTiling(t: Any) -> "TransposeShape":
        return TransposeShape(t.param0, t.param1, t.param2, t.param3, t.param4, t.param6, t.param7)


@form_class
class Transposition(LibraryForm):
    dst: Tensor
    src: Tensor
    transpose_type: Template[TransposeType]
    tiling: TransposeShape
    shared_tmp_buffer: Tensor = SPARE_UB


@value_class
class _Heads:
    """One batch. Each method gives where a column of a head starts, and the pitch of its rows."""

    count: int
    rows: int
    width: int

    @property
    def padded(self) -> int:
        return align_up(self.width, SIDE)

    @property
    def merged(self) -> int:
        return align_up(self.count * self.width, SIDE)

    def in_fractals(self, column: int) -> tuple[int, int]:
        return column // SIDE * SIDE * self.rows + column % SIDE, SIDE

    def source(self, kind: TransposeType, head: int, column: int) -> tuple[int, int]:
        return self.in_fractals(head * (self.width if _splits(kind) else self.padded) + column)

    def target(self, kind: TransposeType, head: int, column: int) -> tuple[int, int]:
        if kind == TransposeType.TRANSPOSE_NZ2ND_0213:
            return head * self.padded + column, self.count * self.padded
        if kind == TransposeType.TRANSPOSE_NZ2NZ_0213:
            fractal = column // SIDE * self.count + head
            return fractal * SIDE + column % SIDE, self.count * self.padded
        if kind == TransposeType.TRANSPOSE_NZ2NZ_012_WITH_N:
            return self.in_fractals(head * self.padded + column)
        if kind == TransposeType.TRANSPOSE_NZ2ND_012_WITH_N:
            return head * self.rows * self.padded + column, self.padded
        if kind == TransposeType.TRANSPOSE_NZ2ND_012_WITHOUT_N:
            return head * self.width + column, self.merged
        return self.in_fractals(head * self.width + column)


def _splits(kind: TransposeType) -> bool:
    """Whether src has its heads side by side, with no padding between them."""
    first, last = TransposeType.TRANSPOSE_NZ2NZ_012_WITH_N, TransposeType.TRANSPOSE_NZ2ND_012_WITH_N
    return first <= kind <= last


@routine
def _move_heads(core: Core, op: Transposition) -> None:
    kind, tiling = op.transpose_type, op.tiling
    fractals = tiling.param7 if kind == TransposeType.TRANSPOSE_NZ2NZ_012_WITH_N else tiling.param6
    height = tiling.param4 if kind <= TransposeType.TRANSPOSE_NZ2NZ_0213 else fractals * SIDE
    heads = _Heads(tiling.param2, height, tiling.param3)
    rows.check_rows(core, heads.width, heads.padded, op.src.dtype)
    apart, merged = height * heads.count * heads.padded, height * heads.merged
    src_size = merged if _splits(kind) else apart
    dst_size = merged if kind >= TransposeType.TRANSPOSE_NZ2ND_012_WITHOUT_N else apart
    if dst_size > height * heads.count * heads.width:
        rows.fill(op.dst, 0.0, tiling.param1 * dst_size)
    for batch in range(tiling.param1):
        dst, src = op.dst[batch * dst_size :], op.src[batch * src_size :]
        for head in range(heads.count):
            column = 0
            while column < heads.width:  # in runs that leave no fractal on either side
                source, src_pitch = heads.source(kind, head, column)
                target, dst_pitch = heads.target(kind, head, column)
                run = min(SIDE - max(source % SIDE, target % SIDE), heads.width - column)
                copy_rows(dst[target:], src[source:], height, run, dst_pitch, src_pitch)
                column += run


@routine
def _swap_axes(op: Transposition) -> None:
    kind, dst, src = op.transpose_type, op.dst, op.src
    a, b, c = op.tiling.param0, op.tiling.param1, op.tiling.param2
    if kind == TransposeType.TRANSPOSE_ND2ND_102:
        for index in range(b):
            copy_rows(dst[index * a * c :], src[index * c :], a, c, c, b * c)
    elif kind == TransposeType.TRANSPOSE_ND2ND_210:
        for index in range(b):
            transpose_rows(dst[index * a :], src[index * c :], c, a, b * a, b * c)
    else:
        for index in range(a if kind == TransposeType.TRANSPOSE_ND2ND_021 else 1):
            transpose_rows(dst[index * b * c :], src[index * b * c :], c, b, b, c)


def _check_kind(call: Call) -> None:
    kind = call.op.transpose_type
    if kind <= TransposeType.TRANSPOSE_ND2ND_ONLY:
        rules.require_dtype(call, call.op.src.dtype, WORDS)
    elif call.family != Family.A950:
        raise not_on_chip(call, f"run transpose as {kind.name}")


@defines(
    "Transpose",
    Transposition,
    ("dst", "src"),
    rules.everywhere(WORDS[Family.A2], (*rules.BYTES, *rules.BFLOAT)),
    check=_check_kind,
)
def transpose(core: Core, op: Transposition) -> None:
    """Swap two axes, or split or merge the heads of an NZ tensor"""
    size = layouts.transpose_bytes(op.transpose_type, op.src.dtype.sizeof())
    space = scratch.take(core, op.shared_tmp_buffer, size, size)
    if op.transpose_type < TransposeType.TRANSPOSE_ND2ND_ONLY:
        _move_heads(core, op)
    else:
        _swap_axes(op)
    pipe_barrier(PipeID.PIPE_V)
    scratch.give_up(space)


@value_class
class VolumeShape:
    """The sizes of the NCDHW side, or a tuple of them."""

    n: Count
    c: Count
    d: Count
    h: Count
    w: Count

    @staticmethod
    def from_tuple(sizes: tuple[int, int, int, int, int]) -> "VolumeShape":
        n, c, d, h, w = sizes
        return VolumeShape(n, c, d, h, w)


@form_class
class Reformatting(LibraryForm):
    dst: Tensor
    src: Tensor
    shape: VolumeShape
    src_format: Template[VolumeFormat]
    dst_format: Template[VolumeFormat]
    shared_tmp_buffer: Tensor = SPARE_UB


def _check_formats(call: Call) -> None:
    src, dst = call.op.src_format, call.op.dst_format
    if (src == VolumeFormat.NCDHW) == (dst == VolumeFormat.NCDHW):
        raise not_on_chip(call, f"run trans_data from {src.name} to {dst.name}")


_HALVES = (DType.int16, DType.uint16, DType.float16, DType.bfloat16)


@defines(
    "TransData",
    Reformatting,
    ("dst", "src"),
    dict.fromkeys((Family.A2, Family.A950), _HALVES),
    check=_check_formats,
)
def trans_data(core: Core, op: Reformatting) -> None:
    """Between NCDHW, with each H x W padded to whole blocks, and NDC1HWC0 or FRACTAL_Z_3D"""
    n, c, d, area = op.shape.n, op.shape.c, op.shape.d, op.shape.h * op.shape.w
    size = layouts.trans_data_bytes(op.src_format, op.dst_format, n, c, d, area)
    space = scratch.take(core, op.shared_tmp_buffer, size, size)
    packs = op.src_format == VolumeFormat.NCDHW
    is_fractal = (op.dst_format if packs else op.src_format) == VolumeFormat.FRACTAL_Z_3D
    slices, all_n = ceil_div(c, SIDE), align_up(n, SIDE) if is_fractal else n
    plane, pitch = align_up(area, SIDE), SIDE * all_n if is_fractal else SIDE
    if packs and all_n * slices * SIDE > n * c:
        rows.fill(op.dst, 0.0, all_n * d * slices * area * SIDE)
    for sample in range(n):
        for depth in range(d):
            for c1 in range(slices):
                plain = ((sample * c + c1 * SIDE) * d + depth) * plane
                packed = (depth * slices + c1) * area * pitch
                packed += sample * SIDE * (1 if is_fractal else d * slices * area)
                channels = min(SIDE, c - c1 * SIDE)
                if packs:
                    transpose_rows(
                        op.dst[packed:], op.src[plain:], area, channels, pitch, d * plane
                    )
                else:
                    transpose_rows(
                        op.dst[plain:], op.src[packed:], channels, area, d * plane, pitch
                    )
    pipe_barrier(PipeID.PIPE_V)
    scratch.give_up(space)
