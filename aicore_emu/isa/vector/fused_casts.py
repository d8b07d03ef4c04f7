"""AddReluCast, SubReluCast and MulCast: arithmetic whose result takes a narrower dtype."""

import operator
from collections.abc import Callable, Mapping

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.vector.arithmetic import rectified
from aicore_emu.isa.vector.cast import convert
from aicore_emu.isa.vector.lanewise import BINARY, lanewise_loop
from aicore_emu.jit.lanes import Lanes
from aicore_emu.machine.forms import Call, Cost, Variant, not_emulated
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.numerics import formats
from aicore_emu.numerics.formats import RoundMode

_RECTIFIED = {
    DType.float16: (DType.int8,),
    DType.int16: (DType.int8,),
    DType.float32: (DType.float16,),
}
_PRODUCTS = {DType.float16: (DType.int8, DType.uint8)}


def _fused(
    name: str,
    summary: str,
    targets: Mapping[DType, tuple[DType, ...]],
    operation: Callable[[Lanes, Lanes], Lanes],
) -> Instruction[None]:
    dtypes = rules.everywhere(tuple(targets))

    def decode(call: Call) -> Variant:
        if call.family == Family.A950 and call.op.src0.dtype == DType.int64:
            raise not_emulated(f"{name} on int64", "cast in a call of its own")
        source = rules.shared_dtype(call, dtypes, "src0", "src1")
        rules.require_operand(call, "dst", *targets[source])
        target, saturate = call.op.dst.dtype, call.saturate

        def compute(first: Lanes, second: Lanes) -> Lanes:
            if not source.is_float:
                exact = operation(first.astype(np.int32), second.astype(np.int32))
                return formats.saturate_integer(exact, target)
            wide = operation(formats.widen(first, source), formats.widen(second, source))
            return convert(
                formats.narrow(wide, source), source, target, RoundMode.CAST_RINT, saturate
            )

        return Variant(
            loop=lanewise_loop(compute, target, [source] * 2),
            cost=Cost.BINARY,
            propagation=Propagation.LANES,
            overlap=Overlap.IN_PLACE,
        )

    ascend_c = name.title().replace("_", "")
    summary += ", cast to the dtype of dst"
    return rules.vector_instruction(name, ascend_c, summary, *BINARY, decode=decode, dtypes=dtypes)


add_relu_cast = _fused(
    "add_relu_cast", "`max(src0 + src1, 0)`", _RECTIFIED, lambda a, b: rectified(a + b)
)
sub_relu_cast = _fused(
    "sub_relu_cast", "`max(src0 - src1, 0)`", _RECTIFIED, lambda a, b: rectified(a - b)
)
mul_cast = _fused("mul_cast", "`src0 * src1`", _PRODUCTS, operator.mul)
