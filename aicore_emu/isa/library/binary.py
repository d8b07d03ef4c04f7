"""The instruction on two tensors that an `Op` stands for, where the `Op` is a run-time value."""

from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.vector import arithmetic
from aicore_emu.machine.instruction import routine


@routine
def issue_binary(op: Op, dst: Tensor, a: Tensor, b: Tensor, count: int) -> None:
    """`op` is one of ADD to OR."""
    if op == Op.ADD:
        arithmetic.add(dst, a, b, count)
    elif op == Op.SUB:
        arithmetic.sub(dst, a, b, count)
    elif op == Op.MUL:
        arithmetic.mul(dst, a, b, count)
    elif op == Op.DIV:
        arithmetic.div(dst, a, b, count)
    elif op == Op.MAX:
        arithmetic.max_(dst, a, b, count)
    elif op == Op.MIN:
        arithmetic.min_(dst, a, b, count)
    elif op == Op.AND:
        arithmetic.bitwise_and(dst, a, b, count)
    else:
        arithmetic.bitwise_or(dst, a, b, count)
