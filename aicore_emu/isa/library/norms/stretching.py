"""The 950's Broadcast, along any of up to nine axes."""

from typing import Annotated

from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import operands
from aicore_emu.isa.library.broadcast import DTYPES
from aicore_emu.isa.library.calls import LibraryForm
from aicore_emu.isa.library.norms.definitions import defines
from aicore_emu.isa.library.strided import copy_rows, spread_column
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.hardware import Count, PipeID, Range
from aicore_emu.machine.state import Core

_MOST_AXES = 9


@value_class
class Extents:
    """A tuple of one to nine sizes."""

    rank: Annotated[int, Range(1, _MOST_AXES)]
    sizes: tuple[Count, Count, Count, Count, Count, Count, Count, Count, Count]

    @staticmethod
    def from_tuple(sizes: tuple[int, ...]) -> "Extents":
        s = sizes + (1, 1, 1, 1, 1, 1, 1, 1)  # noqa: RUF005 (compiled code cannot unpack)
        return Extents(len(sizes), (s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8]))

    def before(self, axis: int) -> int:
        """The product of the sizes before an axis."""
        product = 1
        for index in range(axis):
            product *= self.sizes[index]
        return product


@form_class
class Stretching(LibraryForm):
    dst: Tensor
    src: Tensor
    dst_shape: Extents
    src_shape: Extents


def _source_matrix(op: Stretching, matrix: int) -> int:
    """Which matrix of src, over the last two axes, becomes this one of dst."""
    found, stride = 0, 1
    for axis in range(op.dst_shape.rank - 3, -1, -1):
        size, stretched = op.src_shape.sizes[axis], op.dst_shape.sizes[axis]
        found += matrix % stretched % size * stride
        matrix, stride = matrix // stretched, stride * size
    return found


@defines("Broadcast", Stretching, ("dst", "src"), rules.only_950(DTYPES))
def broadcast_to(core: Core, op: Stretching) -> None:
    """Stretch src to `dst_shape`, along each axis on which its size is 1"""
    dst, src, rank = op.dst_shape, op.src_shape, op.dst_shape.rank
    for axis in range(max(rank, src.rank)):
        if src.rank != rank or (src.sizes[axis] != 1 and src.sizes[axis] != dst.sizes[axis]):
            core.fail(DOES_NOT_STRETCH, axis)
    if dst.before(rank) == 0:
        return
    operands.require_apart(core, op.dst[: dst.before(rank)], op.src[: src.before(rank)])
    count, src_rows = (dst.sizes[rank - 2], src.sizes[rank - 2]) if rank > 1 else (1, 1)
    columns, src_columns = dst.sizes[rank - 1], src.sizes[rank - 1]
    pitch = src_columns if src_rows > 1 else 0
    for matrix in range(dst.before(rank - 2)):
        target = op.dst[matrix * count * columns :]
        source = op.src[_source_matrix(op, matrix) * src_rows * src_columns :]
        if src_columns == columns:
            copy_rows(target, source, count, columns, columns, pitch)
        else:
            spread_column(target, source, count, columns, columns, pitch)
    pipe_barrier(PipeID.PIPE_V)


DOES_NOT_STRETCH = Check(
    FaultKind.FIELD_RANGE,
    "src_shape does not stretch to dst_shape along axis {a}",
    "give both as many sizes, and src_shape either 1 or dst_shape's size on each axis",
)
