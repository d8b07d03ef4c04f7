"""The 950's calls that give or take truth values. A tensor of bools is one of uint8."""

from aicore_emu.dtypes import DType
from aicore_emu.isa.common.rules import BFLOAT, BYTES, FLOATS, LONGS, WORDS, everywhere, only_950
from aicore_emu.isa.library.elementwise import elementwise
from aicore_emu.isa.library.formulas import Vector, constant, minimum
from aicore_emu.library import math as scratch
from aicore_emu.machine.forms import Call, not_on_chip

_ANY = only_950(everywhere((*WORDS, *BYTES, *LONGS)))
_BOOL = DType.uint8
_INFINITY = 0x7F800000


def _require_bool(call: Call, name: str, *others: DType) -> None:
    dtype = getattr(call.op, name).tensor.dtype
    if dtype not in (_BOOL, *others):
        raise not_on_chip(call, f"run {call.name} with {name} as {dtype}", "use bools, as uint8")


def _magnitude(x: Vector) -> Vector:
    return abs(x).view(DType.int32)


def is_infinite(x: Vector) -> Vector:
    return abs(_magnitude(x) - _INFINITY) < 1


def _answer(mask: Vector, call: Call) -> Vector:
    """1 or 0, as a bool or in the source's dtype."""
    _require_bool(call, "dst", call.op.src.tensor.dtype)
    return (-mask).to(DType.float32 if call.op.dst.tensor.dtype.is_float else _BOOL)


def _test(ascend_c: str, *dtypes: DType) -> elementwise:
    on_950 = only_950(everywhere(dtypes))
    return elementwise(ascend_c, scratch.in_registers, on_950, any_dtype=("dst",))


@_test("IsFinite", *FLOATS, *BFLOAT)
def is_finite(src: Vector, *, call: Call) -> Vector:
    """1 unless src is infinite or NaN, else 0. dst has bools, or the dtype of src"""
    return _answer(_magnitude(src) < _INFINITY, call)


@_test("IsInf", *FLOATS)
def is_inf(src: Vector, *, call: Call) -> Vector:
    """As `is_finite`, with 1 for an infinity"""
    return _answer(is_infinite(src), call)


@_test("IsNan", *FLOATS)
def is_nan(src: Vector, *, call: Call) -> Vector:
    """As `is_finite`, with 1 for NaN"""
    return _answer(_magnitude(src) > _INFINITY, call)


def _unsigned(dtype: DType) -> DType:
    return DType[f"uint{dtype.bits}"]


def _truth(x: Vector, call: Call) -> Vector:
    _require_bool(call, "dst")
    bits = (abs(x) if x.dtype.is_float else x).view(_unsigned(x.dtype))
    return minimum(bits, 1).to(_BOOL)


def _logical(ascend_c: str, *scalars: str) -> elementwise:
    return elementwise(ascend_c, scratch.in_registers, _ANY, scalars=scalars, any_dtype=("dst",))


@_logical("LogicalAnd", "src0", "src1")
def logical_and(src0: Vector, src1: Vector, *, call: Call) -> Vector:
    """Whether neither is zero, as bools. One may be a number"""
    return _truth(src0, call) & _truth(src1, call)


@_logical("LogicalOr", "src0", "src1")
def logical_or(src0: Vector, src1: Vector, *, call: Call) -> Vector:
    """Whether not both are zero, as bools. One may be a number"""
    return _truth(src0, call) | _truth(src1, call)


@_logical("LogicalXor")
def logical_xor(src0: Vector, src1: Vector, *, call: Call) -> Vector:
    """Whether just one is zero, as bools"""
    return (_truth(src0, call) + _truth(src1, call)) & 1


@_logical("LogicalNot")
def logical_not(src: Vector, *, call: Call) -> Vector:
    """Whether src is zero, as bools"""
    return ~_truth(src, call) & 1


@elementwise(
    "Where",
    scratch.in_registers,
    _ANY,
    widens=False,
    scalars=("src0", "src1"),
    any_dtype=("condition",),
)
def where(src0: Vector, src1: Vector, condition: Vector, *, call: Call) -> Vector:
    """src0 where the bool `condition` holds, else src1. Either may be a number"""
    _require_bool(call, "condition")
    holds, dtype = minimum(condition, 1), _unsigned(src0.dtype)
    mask = constant(0, dtype) - holds.to(dtype)
    return ((src0.view(dtype) & mask) | (src1.view(dtype) & ~mask)).view(src0.dtype)
