"""The activation functions, and the gated linear units that are made of them."""

import math

from aicore_emu.chips import Family
from aicore_emu.isa.common import rules
from aicore_emu.isa.library.elementwise import elementwise
from aicore_emu.isa.library.formulas import Vector, exp, maximum, minimum, times_sign
from aicore_emu.library import activations as scratch

_WITH_BFLOAT = dict.fromkeys(Family, (*rules.FLOATS, *rules.BFLOAT)) | {Family.P310: rules.FLOATS}
_CUBIC = 0.044715
_TWICE_ROOT = 2 * math.sqrt(2 / math.pi)


def _gelu(x: Vector) -> Vector:
    """0.5 (1 + tanh u) is the sigmoid of 2u. In this order, dst is the only temporary."""
    return x / (1 + exp((x * x * (-_TWICE_ROOT * _CUBIC) - _TWICE_ROOT) * x))


def _swish(x: Vector, beta: Vector) -> Vector:
    return x / (1 + exp(-(x * beta)))


@elementwise("Sigmoid", scratch.sigmoid)
def sigmoid(src: Vector) -> Vector:
    """1 / (1 + exp(-x))"""
    return 1 / (1 + exp(-src))


@elementwise("Silu", scratch.silu, widens=False)
def silu(src: Vector) -> Vector:
    """x / (1 + exp(-x))"""
    return src / (1 + exp(-src))


@elementwise("Swish", scratch.swish, widens=False, scalars=["beta"])
def swish(src: Vector, beta: Vector) -> Vector:
    """x / (1 + exp(-beta x))"""
    return _swish(src, beta)


@elementwise("Gelu", scratch.gelu)
def gelu(src: Vector) -> Vector:
    """GELU, in its approximation by tanh"""
    return _gelu(src)


@elementwise("FasterGelu", scratch.gelu)
def faster_gelu(src: Vector) -> Vector:
    """x / (1 + exp(-1.702 x))"""
    return src / (1 + exp(src * -1.702))


@elementwise("FasterGeluV2", scratch.gelu)
def faster_gelu_v2(src: Vector) -> Vector:
    """GELU, with a clipped parabola for erf"""
    distance = minimum(abs(src * 0.7071), 1.769) - 1.769
    return src * (times_sign(distance * distance * -0.1444 + 0.5, src) + 0.5)


@elementwise("SwiGLU", scratch.swiglu, scalars=["beta"])
def swiglu(src0: Vector, src1: Vector, beta: Vector) -> Vector:
    """src0 times the swish of src1"""
    return _swish(src1, beta) * src0


@elementwise("GeGLU", scratch.geglu)
def geglu(src0: Vector, src1: Vector) -> Vector:
    """src0 times the GELU of src1"""
    return _gelu(src1) * src0


@elementwise("ReGlu", scratch.reglu, _WITH_BFLOAT)
def reglu(src0: Vector, src1: Vector) -> Vector:
    """src0 times the ReLU of src1"""
    return maximum(src1, 0) * src0
