"""LayerNormGradBeta's tiling structs."""

from aicore_emu.tiling import TilingData, int64, uint32


class LayerNormGradBetaTiling(TilingData):
    """The vendor's. Sizes and positions count elements: float32 ones in the temporary buffer."""

    stackBufferSize: uint32
    bLength: uint32
    sLength: uint32
    hLength: uint32
    originalHLength: uint32
    bshLength: uint32
    bsLength: uint32
    oneCalSize: uint32
    numberOfTmpBuf: uint32
    loopRound: uint32  # full chunks only
    inputTailSize: uint32
    inputTailPos: uint32
    bsTailSize: uint32
    bshCurLength: uint32
    bsCurLength: uint32  # rows in a chunk
    gammaTempTensorPos: uint32
    betaTempTensorPos: uint32
    inputDyTmpTensorPos: uint32
    resForGammaTmpTensorPos: uint32
    reserved: uint32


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
