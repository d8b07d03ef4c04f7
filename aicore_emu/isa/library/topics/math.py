"""The math calls."""

from aicore_emu.isa.library.math.hyperbolic import acosh, asinh, atanh, cosh, sinh, tanh
from aicore_emu.isa.library.math.logical import (
    is_finite,
    is_inf,
    is_nan,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    where,
)
from aicore_emu.isa.library.math.pairs import sin_cos
from aicore_emu.isa.library.math.powers import exp, log, log2, log10, power
from aicore_emu.isa.library.math.rounding import ceil, floor, fmod, frac, rint, trunc
from aicore_emu.isa.library.math.rounding import round_ as round
from aicore_emu.isa.library.math.simple import (
    axpy,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_xor,
    clamp,
    clamp_max,
    clamp_min,
    fma,
    hypot,
    sign,
    xor,
)
from aicore_emu.isa.library.math.special import digamma, erf, erfc, lgamma
from aicore_emu.isa.library.math.trigonometric import acos, asin, atan, cos, sin, tan
