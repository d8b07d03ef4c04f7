"""The structs of the vendor's kernel library, which headers nest without defining them."""

from collections.abc import Collection
from struct import pack
from typing import Any

from aicore_emu.tiling.layout import STORED_AS_WORDS
from aicore_emu.tiling.norm_structs import NORM_STRUCTS
from aicore_emu.tiling.scalars import int32, uint16, uint32
from aicore_emu.tiling.structs import TilingData


class TCubeTiling(TilingData):
    usedCoreNum: int32
    M: int32
    N: int32
    Ka: int32
    Kb: int32
    singleCoreM: int32
    singleCoreN: int32
    singleCoreK: int32
    baseM: int32
    baseN: int32
    baseK: int32
    depthA1: int32
    depthB1: int32
    stepM: int32
    stepN: int32
    isBias: int32
    transLength: int32
    iterateOrder: int32
    shareMode: int32
    shareL1Size: int32
    shareL0CSize: int32
    shareUbSize: int32
    batchM: int32
    batchN: int32
    singleBatchM: int32
    singleBatchN: int32
    stepKa: int32
    stepKb: int32
    depthAL1CacheUB: int32
    depthBL1CacheUB: int32
    dbL0A: int32
    dbL0B: int32
    dbL0C: int32
    ALayoutInfoB: int32
    ALayoutInfoS: int32
    ALayoutInfoN: int32
    ALayoutInfoG: int32
    ALayoutInfoD: int32
    BLayoutInfoB: int32
    BLayoutInfoS: int32
    BLayoutInfoN: int32
    BLayoutInfoG: int32
    BLayoutInfoD: int32
    CLayoutInfoB: int32
    CLayoutInfoS1: int32
    CLayoutInfoN: int32
    CLayoutInfoG: int32
    CLayoutInfoS2: int32
    BatchNum: int32
    mxTypePara: int32  # `reserved` in CANN 8.1


class SoftMaxTiling(TilingData):
    srcM: uint32
    srcK: uint32
    srcSize: uint32
    outMaxM: uint32
    outMaxK: uint32
    outMaxSize: uint32
    splitM: uint32
    splitK: uint32
    splitSize: uint32
    reduceM: uint32
    reduceK: uint32
    reduceSize: uint32
    rangeM: uint32
    tailM: uint32
    tailSplitSize: uint32
    tailReduceSize: uint32


class TopkTiling(TilingData):
    tmpLocalSize: int32
    allDataSize: int32
    innerDataSize: int32
    sortRepeat: uint32
    mrgSortRepeat: int32
    kAlignFourBytes: int32
    kAlignTwoBytes: int32
    maskOffset: int32
    maskVreducev2FourBytes: int32
    maskVreducev2TwoBytes: int32
    mrgSortSrc1offset: int32
    mrgSortSrc2offset: int32
    mrgSortSrc3offset: int32
    mrgSortTwoQueueSrc1Offset: int32
    mrgFourQueueTailPara1: int32
    mrgFourQueueTailPara2: int32
    srcIndexOffset: int32
    copyUbToUbBlockCount: uint32
    topkMrgSrc1MaskSizeOffset: int32
    topkNSmallSrcIndexOffset: int32
    vreduceValMask0: uint32
    vreduceValMask1: uint32
    vreduceIdxMask0: uint32
    vreduceIdxMask1: uint32
    vreducehalfValMask0: uint16
    vreducehalfValMask1: uint16
    vreducehalfValMask2: uint16
    vreducehalfValMask3: uint16
    vreducehalfValMask4: uint16
    vreducehalfValMask5: uint16
    vreducehalfValMask6: uint16
    vreducehalfValMask7: uint16


class LogSoftMaxTiling(SoftMaxTiling):
    pass


class LayerNormGradBetaTiling(TilingData):
    """Sizes and positions count elements: float32 ones in the temporary buffer."""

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


LIBRARY = {
    struct.layout.name: struct.layout
    for struct in (
        TCubeTiling,
        TopkTiling,
        SoftMaxTiling,
        LogSoftMaxTiling,
        LayerNormGradBetaTiling,
        *NORM_STRUCTS,
    )
}


def with_words_named(stored: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Stored fields, where each struct of `STORED_AS_WORDS` has its own fields instead of `words`.

    What is stored does not name the struct, so its size and the `names` that are set now tell.
    """
    fields = dict(stored)
    for path, words in stored.items():
        if path.endswith(".words") and path not in names:
            prefix, data = path.removesuffix("words"), pack(f"<{len(words)}I", *words)
            wanted = {name.removeprefix(prefix) for name in names if name.startswith(prefix)}
            for layout in map(LIBRARY.__getitem__, sorted(STORED_AS_WORDS)):
                if layout.size == len(data) and wanted <= layout.read(data).keys():
                    del fields[path]
                    fields |= {prefix + name: one for name, one in layout.read(data).items() if one}
                    break
    return fields
