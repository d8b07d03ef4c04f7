"""LayerNormGradBeta's tiling structs."""

from aicore_emu.tiling import TilingData, int64, uint32
from aicore_emu.tiling.library import LayerNormGradBetaTiling

__all__ = ["LayerNormGradBetaTiling", "SplitHTilingData"]


class SplitHTilingData(TilingData):
    """Cores take consecutive columns, head cores first, and the last share stops at `hLength`.

    A core works through its share in strips of `colsPerLoad` columns, and streams all rows of a
    strip, in order, in loads of `rowsPerLoad`.
    """

    bsLength: int64
    hLength: uint32
    coreNum: uint32
    headCoreNum: uint32
    colsPerHeadCore: uint32
    colsPerTailCore: uint32
    colsPerLoad: uint32
    rowsPerLoad: uint32
