"""DynamicQuant's tiling structs, under the vendor's names."""

from aicore_emu.tiling import TilingData, float32, int64, uint32


class DynamicQuantTilingData(TilingData):
    """For the 910B and the 310P. A template leaves the fields that it does not use at 0."""

    coreNum: uint32
    rowLen: uint32
    headCoreNum: uint32  # the first cores, which take the larger share
    rowPerHeadCore: uint32
    rowPerTailCore: uint32
    multiRowNumHeadCore: uint32  # rows in one load
    multiRowNumTailCore: uint32
    innerLoopEle: uint32  # the chunk of a row that does not fit UB
    innerLoopTimes: uint32  # whole chunks in a row
    innerLoopTail: uint32
    groupNum: uint32
    alignGroupNum: uint32
    hasSmooth: uint32
    unused: uint32
    ubSize: uint32

    # The 310P deals out patches of numCopyRow rows.
    sizeH: uint32
    sizeX: uint32
    sizeZOut: uint32
    sizeCopyRow: uint32
    numCopyRow: uint32
    numHeadCore: uint32
    numTailCore: uint32  # despite its name, numCopyRow - numHeadCore; no kernel uses it
    numHeadTimes: uint32  # patches on a head core
    numTailTimes: uint32
    numLastTailRow: uint32  # rows after the last whole patch
    alignType: uint32

    # Per-channel sees x as [batch, M, N] and deals out blocks of it.
    totalBatchLen: int64
    mLen: int64
    mBlockSize: int64
    mTailBlockSize: int64
    mBlockNum: int64
    nLen: int64
    nBlockSize: int64
    nTailBlockSize: int64
    nBlockNum: int64
    nBaseSize: int64
    nBaseLoopNum: int64
    blockPerHead: int64
    blockPerTail: int64
    totalBlockNum: int64
    batchBlockSize: int64
    batchTailBlockSize: int64
    batchBlockNum: int64


class DynamicQuantTilingDataArch35(DynamicQuantTilingData):
    """For the 950."""

    dstTypeMax: float32


class DynamicQuantEmptyTilingData(TilingData):
    """For an empty tensor on the 950, which gets no bytes at all."""
