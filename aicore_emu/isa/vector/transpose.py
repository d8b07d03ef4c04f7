"""Transposes of sixteen blocks: adjacent ones, or ones that are each given an address."""

from collections.abc import Callable, Sequence

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import advance, iterate_unmasked
from aicore_emu.isa.common.rules import BFLOAT, BYTES, FLOATS, SIGNED, UNSIGNED, everywhere
from aicore_emu.isa.vector import repeats
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import address_of
from aicore_emu.jit.words import value_class
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_on_chip
from aicore_emu.machine.hardware import BLOCK, U8, U16, Memory, Operand
from aicore_emu.machine.propagation import Overlap, copies
from aicore_emu.machine.state import Core

_SIDE = 16
_MATRICES = everywhere((DType.float16, DType.int16, DType.uint16))
_LISTS = everywhere((*BYTES, *FLOATS, *SIGNED, *UNSIGNED), BFLOAT)


def _origin(size: int, block: int, element: int) -> tuple[int, int]:
    """The block and the element of the source that an element of a block of dst comes from."""
    if size == 4:
        return 8 * (block & 1) + element, block >> 1
    return element, block


def _transpose(targets: Sequence[Lanes], sources: Sequence[Lanes], size: int) -> None:
    """All is read before anything is written, so it works in place."""
    width = min(BLOCK // size, _SIDE)
    matrix = lanes.concatenate(
        [lanes.load(source, np.dtype(f"u{size}"), width) for source in sources]
    )
    for block, target in enumerate(targets):
        origins = (_origin(size, block, element) for element in range(width))
        lanes.store(target, matrix[[row * width + column for row, column in origins]])


@form_class
class Transpose:
    dst: Operand
    src: Operand

    def plan(self, core: Core) -> None:
        iterate_unmasked(core, 2, self.dst.dtype)
        core.touch(self.dst, True, _SIDE * BLOCK)
        core.touch(self.src, False, _SIDE * BLOCK)


@traced
def _transpose_matrix(dst: Lanes, src: Lanes) -> None:
    rows = range(0, _SIDE * BLOCK, BLOCK)
    _transpose([dst + row for row in rows], [src + row for row in rows], 2)


def _matrix_loop(core: Core) -> None:
    _transpose_matrix(core.accesses[0].host, core.accesses[1].host)


def _matrix_propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for row in range(_SIDE):
        for column in range(_SIDE):
            copies(core, dst, row * BLOCK + 2 * column, src, column * BLOCK + 2 * row, 2)


def _decode_transpose(call: Call) -> Variant:
    rules.shared_dtype(call, _MATRICES)
    return Variant(
        loop=_matrix_loop,
        cost=Cost.UNARY,
        propagation=_matrix_propagation,
        overlap=Overlap.IN_PLACE,
    )


transpose = rules.vector_instruction(
    "transpose",
    "Transpose",
    "Transpose one 16 x 16 matrix",
    Transpose,
    decode=_decode_transpose,
    dtypes=_MATRICES,
)

Place = tuple[int, int, int]
"""A tensor's buffer, generation and start."""
Places = tuple[Place, Place, Place, Place]


def _place(tensors: Sequence[Operand], index: int) -> Place:
    tensor = tensors[index % len(tensors)]
    return tensor.buffer, tensor.generation, tensor.start


def _places(tensors: Sequence[Operand], at: int) -> Places:
    return (
        _place(tensors, at),
        _place(tensors, at + 1),
        _place(tensors, at + 2),
        _place(tensors, at + 3),
    )


@value_class
class BlockList:
    """Sixteen tensors. Two whole lists would not fit in a record, so only the shortest view keeps
    its end. All are used to the same length, so it is the first to overrun."""

    places: tuple[Places, Places, Places, Places]
    dtype: DType
    is_valid: bool
    shortest_start: int
    shortest_stop: int

    @staticmethod
    def from_tuple(tensors: Sequence[Operand]) -> "BlockList":
        dtype, is_valid = tensors[0].dtype, len(tensors) == _SIDE
        start, stop = tensors[0].start, tensors[0].stop
        for tensor in tensors:
            if tensor.stop - tensor.start < stop - start:
                start, stop = tensor.start, tensor.stop
            is_valid &= tensor.dtype == dtype and tensor.memory == Memory.UB
        places = _places(tensors, 0), _places(tensors, 4), _places(tensors, 8), _places(tensors, 12)
        return BlockList(places, dtype, is_valid, start, stop)

    def touch(self, core: Core, write: bool, high_half: bool, times: int, stride: int) -> None:
        length = min(BLOCK, _SIDE * self.dtype.sizeof())
        skipped = BLOCK - length if high_half else 0
        # The chip applies the stride once to a single repeat.
        skipped += stride * BLOCK if times == 1 else 0
        for group in self.places:
            for buffer, generation, start in group:
                stop = self.shortest_stop if start == self.shortest_start else 2**62
                tensor = Operand(buffer, generation, start, stop, self.dtype, Memory.UB)
                advance(core.touch(tensor, write, length).in_rows(times, stride * BLOCK), skipped)


@value_class
class TransDataTo5HDParams:
    """The halves choose 16 bytes of each block, for 8-bit types. The strides are blocks."""

    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: U8 = 1
    dst_rep_stride: U16 = 0
    src_rep_stride: U16 = 0


@form_class
class TransposeLists:
    dst_list: BlockList
    src_list: BlockList
    params: TransDataTo5HDParams

    def plan(self, core: Core) -> None:
        params, times = self.params, self.params.repeat_times
        if iterate_unmasked(core, 2 * times, self.dst_list.dtype):
            self.dst_list.touch(core, True, params.dst_high_half, times, params.dst_rep_stride)
            self.src_list.touch(core, False, params.src_high_half, times, params.src_rep_stride)


def _lists_loop(size: int) -> Callable[[Core], None]:
    @traced
    def step(accesses: Lanes, repeat: Lanes) -> None:
        blocks = [
            host + repeat * stride for host, stride, _ in repeats.cursors(accesses, 2 * _SIDE)
        ]
        _transpose(blocks[:_SIDE], blocks[_SIDE:], size)

    def loop(core: Core) -> None:
        for repeat in range(core.accesses[0].rows):
            step(address_of(core.accesses), repeat)

    return loop


def _lists_propagation(core: Core) -> None:
    for block in range(_SIDE):
        dst = core.accesses[block]
        size = dst.element_size
        for element in range(dst.length // size):
            row, column = _origin(size, block, element)
            src = core.accesses[_SIDE + row]
            for repeat in range(dst.rows):
                target = repeat * dst.row_stride + element * size
                copies(core, dst, target, src, repeat * src.row_stride + column * size, size)


def _decode_lists(call: Call) -> Variant:
    dst, src = call.op.dst_list, call.op.src_list
    if not (dst.is_valid and src.is_valid and dst.dtype == src.dtype):
        raise not_on_chip(
            call, f"run {call.name} on these lists; each is 16 UB tensors, all of one dtype"
        )
    size = rules.require_dtype(call, dst.dtype, _LISTS).sizeof()
    return Variant(
        loop=_lists_loop(size),
        cost=Cost.UNARY,
        propagation=_lists_propagation,
        overlap=Overlap.LISTS,
    )


trans_data_to_5hd = rules.vector_instruction(
    "trans_data_to_5hd",
    "TransDataTo5HD",
    "Transpose 16 blocks, each given by a tensor of a tuple",
    TransposeLists,
    decode=_decode_lists,
    dtypes=_LISTS,
)
