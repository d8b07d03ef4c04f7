"""Arange's tiling structs, with the vendor's field names."""

from aicore_emu.tiling import TilingData, float32, int64, uint32


class ArangeTilingData(TilingData, style="plain"):
    dtypeSize: uint32
    totalNum: uint32
    unitNum: uint32  # elements in a tile
    unitLoops: uint32  # tiles, the partial one included
    tailNum: uint32  # elements in the last tile; 0 if it is full


class ArangeFormerTailTilingData(TilingData, style="plain"):
    """The lengths are whole blocks, so the last core trims its share to `totalNum`."""

    dtypeSize: uint32
    totalNum: int64
    unitNum: uint32
    coreNum: uint32
    formerNum: uint32  # the first cores, which take one block more
    formerLength: int64
    tailLength: int64
    formerUnitLoops: uint32
    formerTailNum: uint32
    tailUnitLoops: uint32
    tailTailNum: uint32


class RangeTilingDataInt(TilingData):
    """`...OfTailCore` describes the last core, and `...OfPerCore` all the others."""

    usedCoreNum: int64
    totalCoreNum: int64
    hardwareUbSize: int64
    totalElementNum: int64
    numOfPerCore: int64
    numOfTailCore: int64
    ubOneLoopNum: int64
    loopOfPerCore: int64  # tiles, the last one included
    perOfPerCore: int64  # elements in a tile
    tailOfPerCore: int64  # elements in the last tile, even when it is full
    loopOfTailCore: int64
    perOfTailCore: int64
    tailOfTailCore: int64
    tilingKey: int64  # left 0
    workspaceSize: int64
    start: int64
    delta: int64


class RangeTilingDataFloat(TilingData):
    """The fields of `RangeTilingDataInt`, in another order."""

    loopOfTailCore: int64
    totalCoreNum: int64
    workspaceSize: int64
    hardwareUbSize: int64
    tilingKey: int64
    numOfPerCore: int64
    numOfTailCore: int64
    tailOfTailCore: int64
    ubOneLoopNum: int64
    perOfTailCore: int64
    tailOfPerCore: int64
    loopOfPerCore: int64
    totalElementNum: int64
    usedCoreNum: int64
    perOfPerCore: int64
    start: float32
    delta: float32
