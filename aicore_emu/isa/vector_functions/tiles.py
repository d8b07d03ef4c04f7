"""The operands of a vector function, and the plan that declares their bytes."""

from typing import Annotated

from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import FaultKind
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit import words
from aicore_emu.jit.structs import address_of
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK, Memory, Range
from aicore_emu.machine.state import ABSENT, Access, Core

Extent = Annotated[int, Range(0, 2**24)]
"""Far more than any UB holds, and small enough that no product wraps."""

NO_TENSOR = Tensor(0, ABSENT, 0, 0, DType.uint8, Memory.GM)
"""Stands for an optional tensor that is left out. It is false."""


class Per(Named):
    """What an operand has one value for."""

    ELEMENT = 0
    ROW = 1
    COLUMN = 2
    TILE = 3


@value_class
class Tile:
    """How a tensor lies over the rows and columns of a vector function.

    `pitch` is the elements from one row to the next. With 0, rows fill whole 32-byte blocks, as
    `data_copy_pad` leaves them, and values per row are adjacent.
    """

    tensor: Tensor
    per: Per = Per.ELEMENT
    pitch: int = 0


class Given(Named):
    NOTHING = 0
    NUMBER = 1
    TENSOR = 2


@value_class
class Argument:
    """Whatever was passed for an operand. Its enums choose the variant."""

    number: float
    given: Given
    tensor: Tensor
    per: Per
    pitch: Extent

    @staticmethod
    def from_Tile(tile: Tile) -> "Argument":
        given = Given.TENSOR if tile.tensor else Given.NOTHING
        return Argument(0.0, given, tile.tensor, tile.per, tile.pitch)

    @staticmethod
    def from_Tensor(tensor: Tensor) -> "Argument":
        return Argument.from_Tile(Tile(tensor))

    @staticmethod
    def from_float(number: float) -> "Argument":
        return Argument(float(number), Given.NUMBER, NO_TENSOR, Per.TILE, 0)

    @staticmethod
    def from_NoneType(_: None) -> "Argument":
        return Argument.from_Tensor(NO_TENSOR)

    from_int = from_float


ARGUMENT_BYTES = words.packing(Argument).size


def touch_tiles(core: Core, results: int, count: int, rows: int, columns: int, merge: bool) -> None:
    """Declare the record's `count` arguments, of which the first `results` are written."""
    written = 0
    for index in range(count + (results if merge else 0)):
        place = index if index < count else index - count
        argument = words.read(Argument, address_of(core.operands) + place * ARGUMENT_BYTES)
        if argument.given != Given.TENSOR:
            continue
        access = _touch(core, argument, index < results, rows, columns)
        if index < count:
            for earlier in range(written):
                if _clash(core.accesses[earlier], access):
                    core.fail(OVERLAP, buffer=access.buffer)
        written += index < results


def _touch(core: Core, argument: Argument, write: bool, rows: int, columns: int) -> Access:
    per, bits = argument.per, argument.tensor.dtype.bits
    width = columns if per == Per.ELEMENT or per == Per.COLUMN else 1
    if (width | argument.pitch) * bits & 7:
        core.fail(ODD_INT4)
    length, stride = width * bits >> 3, argument.pitch * bits >> 3
    # The chip has unaligned loads and stores, so any element will do for a start.
    access = core.touch(argument.tensor, write, length, bits + 7 >> 3)
    if rows > 1 and (per == Per.ELEMENT or per == Per.ROW):
        if stride == 0:
            stride = length + BLOCK - 1 & -BLOCK if per == Per.ELEMENT else length
        if write and stride < length:
            core.fail(SHORT_PITCH, argument.pitch, columns)
        access.in_rows(rows, stride)
    return access


def _clash(result: Access, other: Access) -> bool:
    """Whether they share bytes other than by working in place."""
    apart, stride = other.address - result.address, result.row_stride
    if apart >= result.extent or -apart >= other.extent:
        return False
    if _overruns(result) or _overruns(other):  # the better report, which `issue` will make
        return False
    if stride != other.row_stride:
        return True
    if apart == 0:
        return other.write or result.length != other.length
    # Rows of one pitch may lie side by side.
    return stride == 0 or not result.length <= apart % stride <= stride - other.length


def _overruns(access: Access) -> bool:
    return access.address + access.extent > access.stop >> 3


ODD_INT4 = Check(FaultKind.FIELD_RANGE, "a tile of int4 needs even columns and an even pitch")
SHORT_PITCH = Check(
    FaultKind.OPERAND_OVERLAP, "a result's rows overlap: its pitch is {a}, for {b} columns"
)
OVERLAP = Check(
    FaultKind.OPERAND_OVERLAP,
    "a result overlaps another operand in {buffer}",
    "keep them apart, or give a source exactly the bytes of the result",
)
