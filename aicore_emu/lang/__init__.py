"""The kernel language: Ascend C's vocabulary, under pyasc's names.

import aicore_emu.lang as asc
"""

import typing as _typing

from aicore_emu.dtypes import DType
from aicore_emu.isa.basic_api import *
from aicore_emu.isa.vector_functions import NO_TENSOR, Tile, vector_map, vector_reduce
from aicore_emu.jit.lanes import Lanes, where
from aicore_emu.lang.kernels import Kernel, kernel
from aicore_emu.lang.missing import refuse_missing as _refuse_missing
from aicore_emu.machine.instruction import routine
from aicore_emu.numerics.formats import maximum, minimum
from aicore_emu.tiling.arithmetic import align_down, align_up, ceil_div

if _typing.TYPE_CHECKING:  # `__getattr__` loads them on first use
    from aicore_emu.lang import adv, reg

ceil_division = ceil_div  # as pyasc calls it

int4, int8, int16, int32, int64 = DType.int4, DType.int8, DType.int16, DType.int32, DType.int64
uint8, uint16, uint32, uint64 = DType.uint8, DType.uint16, DType.uint32, DType.uint64
half = float16 = DType.float16
bfloat16, float32 = DType.bfloat16, DType.float32
float8_e4m3fn, float8_e5m2, hifloat8 = DType.float8_e4m3fn, DType.float8_e5m2, DType.hifloat8

# Out of a type checker's sight, so that it still catches a misspelt name.
globals()["__getattr__"] = _refuse_missing(globals())
