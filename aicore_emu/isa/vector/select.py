"""Select: a bit for each lane picks one of two sources."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.isa.common import rules, ub_scratch
from aicore_emu.isa.common.addressing import (
    BinaryRepeatParams,
    Mask,
    Number,
    UnaryRepeatParams,
    bit_at,
    is_on,
    lane_offset,
    touch_bits,
)
from aicore_emu.isa.common.rules import BFLOAT, BYTES, FLOATS, LONGS, SIGNED, UNSIGNED, everywhere
from aicore_emu.isa.vector import lanewise
from aicore_emu.isa.vector.compare_mask import require_compare_mask
from aicore_emu.isa.vector.lanewise import (
    BINARY_STRIDES,
    lanewise_loop,
    plan_unary_repeats,
    scalar_of,
)
from aicore_emu.jit.lanes import Lanes, where
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import (
    U8,
    Count,
    Operand,
    Template,
)
from aicore_emu.machine.propagation import Overlap, copies, depends, takes_compare_mask
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import FAMILIES, constant
from aicore_emu.numerics import formats

_DTYPES = everywhere(FLOATS, (*BFLOAT, *SIGNED, *UNSIGNED, *BYTES, *LONGS))
_REGISTER_DTYPES = everywhere(FLOATS, (*BFLOAT, *SIGNED, *UNSIGNED))
_NO_MASK = Mask(0, 0, 0)
_BORROWS_UB = 0
"""Which constant says so. The 950's scratch lies past what a kernel can allocate."""
_A2 = FAMILIES.index(Family.A2)
_A2_SCRATCH = 128
"""The bytes that it writes there: the scalar or the address of the bits, 32 times over."""


class SelMode(Named):
    VSEL_CMPMASK_SPR = 0
    """Every repeat uses the bits of the first."""
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


def _plan_bits(core: Core, bits: Operand, mode: SelMode) -> None:
    """Follows the accesses to dst and the sources."""
    if not core.access_count:
        return
    if mode == SelMode.VSEL_CMPMASK_SPR:
        lanes = core.iteration.active if core.iteration.repeats > 1 else core.iteration.last_active
        core.touch(bits, False, lanes + 7 >> 3)
        return
    touch_bits(core, bits, False, core.iteration.last_active)
    if constant(core, _BORROWS_UB):
        ub_scratch.borrow(core, _A2_SCRATCH if core.family == _A2 else ub_scratch.SIZE)


def _without_src1(given: BinaryRepeatParams) -> UnaryRepeatParams:
    return UnaryRepeatParams(
        given.dst_blk_stride, given.src0_blk_stride, given.dst_rep_stride, given.src0_rep_stride
    )


@form_class
class SelectCount:
    dst: Operand
    sel_mask: Operand
    src0: Operand
    src1: Operand
    sel_mode: SelMode
    count: Count

    def plan(self, core: Core) -> None:
        lanewise.BinaryCount(self.dst, self.src0, self.src1, self.count).plan(core)
        _plan_bits(core, self.sel_mask, self.sel_mode)


@form_class
class SelectRepeats:
    dst: Operand
    sel_mask: Operand
    src0: Operand
    src1: Operand
    sel_mode: SelMode
    mask: Mask
    repeat_times: U8
    repeat_params: BinaryRepeatParams = BINARY_STRIDES
    is_set_mask: Template[bool] = True
    """Has no effect: the mask is always set."""

    def plan(self, core: Core) -> None:
        dst, times, strides = self.dst, self.repeat_times, self.repeat_params
        lanewise.BinaryRepeats(dst, self.src0, self.src1, self.mask, times, strides, True).plan(
            core
        )
        _plan_bits(core, self.sel_mask, self.sel_mode)


@form_class
class SelectScalarCount:
    dst: Operand
    sel_mask: Operand
    src0: Operand
    src1: Number
    sel_mode: SelMode
    count: Count

    def plan(self, core: Core) -> None:
        lanewise.ScalarCount(self.dst, self.src0, self.src1, self.count).plan(core)
        _plan_bits(core, self.sel_mask, self.sel_mode)


@form_class
class SelectScalarRepeats:
    dst: Operand
    sel_mask: Operand
    src0: Operand
    src1: Number
    sel_mode: SelMode
    mask: Mask
    repeat_times: U8
    repeat_params: BinaryRepeatParams = BINARY_STRIDES
    is_set_mask: Template[bool] = True
    """Has no effect: the mask is always set."""

    def plan(self, core: Core) -> None:
        dst, times, strides = self.dst, self.repeat_times, _without_src1(self.repeat_params)
        lanewise.ScalarRepeats(dst, self.src0, self.src1, self.mask, times, strides, True).plan(
            core
        )
        _plan_bits(core, self.sel_mask, self.sel_mode)


@form_class
class SelectByCompareMask:
    """The bits are in the compare mask, and the lanes are those of `set_vector_mask`."""

    dst: Operand
    src0: Operand
    src1: Operand
    repeat_times: U8
    repeat_params: BinaryRepeatParams
    sel_mode: Template[SelMode]

    def plan(self, core: Core) -> None:
        require_compare_mask(core)
        dst, times, strides = self.dst, self.repeat_times, self.repeat_params
        lanewise.BinaryRepeats(dst, self.src0, self.src1, _NO_MASK, times, strides, False).plan(
            core
        )


@form_class
class SelectScalarFromCompareMask:
    """The scalar is in the compare mask, and the lanes are those of `set_vector_mask`."""

    dst: Operand
    sel_mask: Operand
    src0: Operand
    repeat_times: U8
    repeat_params: BinaryRepeatParams

    def plan(self, core: Core) -> None:
        require_compare_mask(core)
        strides = _without_src1(self.repeat_params)
        plan_unary_repeats(core, self.dst, self.src0, _NO_MASK, self.repeat_times, strides, False)
        _plan_bits(core, self.sel_mask, SelMode.VSEL_TENSOR_SCALAR_MODE)


@form_class
class SelectByAddress:
    """The lanes are those of `set_vector_mask`. The kernel has put the address of the bits in the
    compare mask itself, so no UB is borrowed for that."""

    dst: Operand
    sel_mask: Operand
    src0: Operand
    src1: Operand
    repeat_times: U8
    repeat_params: BinaryRepeatParams

    def plan(self, core: Core) -> None:
        dst, times, strides = self.dst, self.repeat_times, self.repeat_params
        lanewise.BinaryRepeats(dst, self.src0, self.src1, _NO_MASK, times, strides, False).plan(
            core
        )
        _plan_bits(core, self.sel_mask, SelMode.VSEL_TENSOR_TENSOR_MODE)


def _propagation(core: Core) -> None:
    """A lane depends on its bit and on the source that the bit picks, not on the other."""
    dst, bits = core.accesses[0], core.accesses[core.access_count - 1]
    size = dst.element_size
    for repeat in range(core.iteration.repeats):
        for lane in range(core.iteration.active):
            if is_on(core.iteration, repeat, lane):
                target, row = lane_offset(dst, repeat, lane), repeat * bits.row_stride
                byte = row + (lane >> 3)
                depends(core, dst, target, size, bits, byte, 1, source_bits=1 << (lane & 7))
                picked = 2 - bit_at(bits.host + row, lane)
                if picked < core.access_count - 1:
                    source = core.accesses[picked]
                    copies(core, dst, target, source, lane_offset(source, repeat, lane), size)


def _propagation_by_compare_mask(core: Core) -> None:
    dst = core.accesses[0]
    size = dst.element_size
    for repeat in range(core.iteration.repeats):
        for lane in range(core.iteration.active):
            if is_on(core.iteration, repeat, lane):
                target = lane_offset(dst, repeat, lane)
                takes_compare_mask(core, dst, target, size, lane, 1)
                source = core.accesses[2 - bit_at(address_of(core.compare_mask), lane)]
                copies(core, dst, target, source, lane_offset(source, repeat, lane), size)


def _propagation_of_scalar(core: Core) -> None:
    _propagation(core)
    dst, bits = core.accesses[0], core.accesses[2]
    size = dst.element_size
    for repeat in range(core.iteration.repeats):
        row = bits.host + repeat * bits.row_stride
        for lane in range(core.iteration.active):
            if is_on(core.iteration, repeat, lane) and not bit_at(row, lane):
                takes_compare_mask(core, dst, lane_offset(dst, repeat, lane), size, 0, 8 * size)


def _pick(first: Lanes, second: Lanes, bits: Lanes) -> Lanes:
    return where(bits, first, second)


def _decode_by_compare_mask(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _REGISTER_DTYPES)
    if call.op.sel_mode != SelMode.VSEL_CMPMASK_SPR:
        what = f"select by {call.op.sel_mode} with no sel_mask"
        if call.op.sel_mode == SelMode.VSEL_TENSOR_SCALAR_MODE:
            raise not_on_chip(call, what, "give sel_mask in place of src1")
        raise not_emulated(what, "give sel_mask and a mask")
    pick = lanewise_loop(_pick, dtype, [dtype] * 2, takes_bits=True)

    def loop(core: Core) -> None:
        bits = core.accesses[core.access_count]  # where `pick` looks for them
        bits.host, bits.row_stride = address_of(core.compare_mask), 0
        pick(core)

    return Variant(
        loop=loop,
        cost=Cost.BINARY,
        propagation=_propagation_by_compare_mask,
        overlap=Overlap.IN_PLACE,
    )


def _decode_scalar_from_compare_mask(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _REGISTER_DTYPES, "dst", "src0")

    def scalar(_: Lanes, word: Lanes) -> Lanes:
        return word.astype(f"u{dtype.sizeof()}").view(formats.raw_type(dtype))

    pick = lanewise_loop(_pick, dtype, [dtype], scalar, takes_bits=True)

    def loop(core: Core) -> None:
        core.scalar_int = core.compare_mask[0]
        pick(core)

    return Variant(
        loop=loop,
        cost=Cost.BINARY,
        constants=(call.family != Family.A950,),
        propagation=_propagation_of_scalar,
        overlap=Overlap.IN_PLACE,
    )


def _decode(call: Call) -> Variant:
    if isinstance(call.op, SelectByCompareMask):
        return _decode_by_compare_mask(call)
    rules.require_operand(call, "sel_mask", DType.uint8, *UNSIGNED, DType.uint64)
    if isinstance(call.op, SelectScalarFromCompareMask):
        return _decode_scalar_from_compare_mask(call)
    dtype = rules.shared_dtype(call, _DTYPES, "dst", "src0", "src1")
    with_scalar, mode = isinstance(call.op.src1, Number), call.op.sel_mode
    if with_scalar != (mode == SelMode.VSEL_TENSOR_SCALAR_MODE):
        what = f"select by {mode} with a {'scalar' if with_scalar else 'tensor'} as src1"
        raise not_on_chip(
            call, what, "a scalar goes with VSEL_TENSOR_SCALAR_MODE, and only with it"
        )
    loop = lanewise_loop(
        _pick,
        dtype,
        [dtype] * (2 - with_scalar),
        scalar_of(dtype) if with_scalar else None,
        takes_bits=True,
    )
    return Variant(
        loop=loop,
        cost=Cost.BINARY,
        constants=(call.family != Family.A950,),
        propagation=_propagation,
        overlap=Overlap.IN_PLACE,
    )


def _decode_by_address(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _REGISTER_DTYPES, "dst", "src0", "src1")
    return Variant(
        loop=lanewise_loop(_pick, dtype, [dtype] * 2, takes_bits=True),
        cost=Cost.BINARY,
        constants=(False,),
        propagation=_propagation,
        overlap=Overlap.IN_PLACE,
    )


select_by_address = rules.vector_instruction(
    "select_by_address",
    "Select",
    "`select`, for C++ that has followed the address in the compare mask",
    SelectByAddress,
    decode=_decode_by_address,
)
select = rules.vector_instruction(
    "select",
    "Select",
    "src0 where the lane's bit of `sel_mask` is 1, else src1, a tensor or a scalar. "
    "With no count and no mask, the compare mask holds the bits or the scalar",
    SelectCount,
    SelectRepeats,
    SelectScalarCount,
    SelectScalarRepeats,
    SelectByCompareMask,
    SelectScalarFromCompareMask,
    decode=_decode,
    dtypes=_DTYPES,
)
