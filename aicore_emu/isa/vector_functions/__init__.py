"""The 950's vector functions: fused loops over tiles in UB, each one job on the vector pipe."""

from aicore_emu.isa.vector_functions.function import vector_map, vector_reduce
from aicore_emu.isa.vector_functions.tiles import NO_TENSOR, Per, Tile

__all__ = ["NO_TENSOR", "Per", "Tile", "vector_map", "vector_reduce"]
