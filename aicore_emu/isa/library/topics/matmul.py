"""Matmul."""

from aicore_emu.isa.library.matmul.calls import Matmul, register_matmul
from aicore_emu.isa.library.matmul.calls import connect as _connect
from aicore_emu.isa.library.matmul.calls import disconnect as _disconnect
from aicore_emu.isa.library.matmul.calls import give_copiers as _give_copiers
from aicore_emu.isa.library.matmul.calls import take_tiling as _take_tiling
from aicore_emu.isa.library.matmul.params import (
    CubeFormat,
    LayoutMode,
    MatmulConfig,
    MatmulType,
    Triangle,
)
