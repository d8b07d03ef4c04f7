"""The math calls."""

from aicore_emu.isa.library.math.hyperbolic import tanh
