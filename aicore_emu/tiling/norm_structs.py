"""The library's structs for normalisations and changes of layout."""

from aicore_emu.tiling.scalars import float32, uint32
from aicore_emu.tiling.structs import TilingData


class RmsNormTiling(TilingData):
    bLength: uint32
    sLength: uint32
    hLength: uint32
    originalHLength: uint32
    reciprocalOfHLength: float32
    mainBshLength: uint32
    mainBsLength: uint32
    mainBsLengthAlign: uint32
    loopRound: uint32
    inputTailPos: uint32
    tailBshLength: uint32
    tailBsLength: uint32


class LayerNormTiling(TilingData):
    bLength: uint32
    sLength: uint32
    hLength: uint32
    originalHLength: uint32
    inputXSize: uint32
    meanVarSize: uint32
    numberOfTmpBuf: uint32
    meanTmpTensorPos: uint32
    meanTmpTensorSize: uint32
    varianceTmpTensorPos: uint32
    varianceTmpTensorSize: uint32
    tmpBufSize: uint32
    oneTmpSize: uint32
    firstTmpStartPos: uint32
    secondTmpStartPos: uint32
    thirdTmpStartPos: uint32
    loopRound: uint32
    inputRoundSize: uint32
    inputTailSize: uint32
    inputTailPos: uint32
    meanVarRoundSize: uint32
    meanVarTailSize: uint32
    meanVarTailPos: uint32
    bshCurLength: uint32
    bsCurLength: uint32
    lastDimValueBack: float32


class DeepNormTiling(LayerNormTiling):
    """The same fields."""


class LayerNormSeparateTiling(TilingData):
    aLength: uint32
    rLength: uint32
    halfAddRepeatTimes: uint32
    rHeadLength: uint32
    k2Rec: float32
    k2RRec: float32
    inputXSize: uint32
    meanVarSize: uint32
    numberOfTmpBuf: uint32
    varianceTmpTensorPos: uint32
    varianceTmpTensorSize: uint32
    tmpBufSize: uint32
    oneTmpSize: uint32
    firstTmpStartPos: uint32
    secondTmpStartPos: uint32
    thirdTmpStartPos: uint32
    loopRound: uint32
    inputRoundSize: uint32
    inputTailSize: uint32
    inputTailPos: uint32
    meanVarRoundSize: uint32
    meanVarTailSize: uint32
    meanVarTailPos: uint32
    arCurLength: uint32
    aCurLength: uint32
    rValueBack: float32


class LayerNormGradTiling(TilingData):
    """The last two fields hold the bits of floats."""

    stackBufferSize: uint32
    bLength: uint32
    sLength: uint32
    hLength: uint32
    originalHLength: uint32
    oneCalSize: uint32
    nohCalSize: uint32
    loopNum: uint32
    tailSize: uint32
    nohTailSize: uint32
    tmpTensorBSHPos: uint32
    tmpTensorBSHSize: uint32
    pdVarTensorPos: uint32
    pdVarTensorSize: uint32
    pdMeanTensorPos: uint32
    pdMeanTensorSize: uint32
    x1TensorPos: uint32
    x1TensorSize: uint32
    x2TensorPos: uint32
    x2TensorSize: uint32
    x3TensorPos: uint32
    x3TensorSize: uint32
    tmpTensorPos: uint32
    tmpTensorSize: uint32
    tmpTensor1Pos: uint32
    tmpTensor1Size: uint32
    tmpTensor2Pos: uint32
    tmpTensor2Size: uint32
    lastDimValueBack: uint32
    lastDimValueBackMulTwo: uint32


class GroupNormTiling(TilingData):
    n: uint32
    c: uint32
    hw: uint32
    g: uint32
    d: uint32
    hwAlignSize: uint32
    dhwAlignSize: uint32
    inputXSize: uint32
    meanVarSize: uint32
    numberOfTmpBuf: uint32
    meanTmpTensorPos: uint32
    meanTmpTensorSize: uint32
    varianceTmpTensorPos: uint32
    varianceTmpTensorSize: uint32
    tmpBufSize: uint32
    oneTmpSize: uint32
    firstTmpStartPos: uint32
    secondTmpStartPos: uint32
    thirdTmpStartPos: uint32
    loopRound: uint32
    inputRoundSize: uint32
    inputTailSize: uint32
    inputTailPos: uint32
    meanVarRoundSize: uint32
    meanVarTailSize: uint32
    meanVarTailPos: uint32
    bshCurLength: uint32
    bsCurLength: uint32
    factor: float32
    smallShape: bool


class BatchNormTiling(TilingData):
    originalBLength: uint32
    meanVarSize: uint32
    meanTmpTensorPos: uint32
    varianceTmpTensorPos: uint32
    tmpBufSize: uint32
    oneTmpSize: uint32
    firstTmpStartPos: uint32
    secondTmpStartPos: uint32
    thirdTmpStartPos: uint32
    loopRound: uint32
    inputTailSize: uint32
    inputTailPos: uint32
    meanVarTailSize: uint32
    meanVarTailPos: uint32
    bshCurLength: uint32
    shCurLength: uint32
    firstDimValueBack: float32
    castHalfRepStride: uint32
    shCurLengthBlockNum: uint32
    castHalfOutRepStride: uint32


class PadTiling(TilingData):
    srcHeight: uint32
    srcWidth: uint32
    srcOriWidth: uint32
    widthWithoutLastBlock: uint32
    blocksPerRow: uint32
    heightTiling: uint32
    heightFractal: uint32
    heightFractalTail: uint32
    mainLoopOffset: uint32
    tailBlockOffset: uint32
    tmpBuffer1BlockNum: uint32
    tmpBuffer1RowNum: uint32
    tmpBuffer2Offset: uint32
    widthTiling: uint32
    widthFractal: uint32
    widthFractalTail: uint32
    widthFractalTailAlingned: uint32
    brcbTiling: uint32
    brcbFractal: uint32
    brcbFractalTail: uint32
    maxRepeatTimes: uint32
    brcbTilingRepeatTimes: uint32
    brcbTilingRepeatTimesTail: uint32
    brcbFractalTailRepeatTimes: uint32
    brcbFractalTailRepeatTimesTail: uint32
    reserved: uint32


class UnPadTiling(TilingData):
    srcHeight: uint32
    srcWidth: uint32
    tmpBuffer1BlockNum: uint32
    tmpBuffer1RowNum: uint32
    tmpBuffer2Offset: uint32
    widthTiling: uint32
    widthFractal: uint32
    widthFractalTail: uint32


class ConfusionTransposeTiling(TilingData):
    """What the fields mean depends on the kind of transpose."""

    param0: uint32
    param1: uint32
    param2: uint32
    param3: uint32
    param4: uint32
    param5: uint32
    param6: uint32
    param7: uint32
    param8: uint32
    param9: uint32
    param10: uint32
    param11: uint32
    param12: uint32
    param13: uint32
    param14: uint32
    param15: uint32
    param16: uint32
    param17: uint32


NORM_STRUCTS = (
    RmsNormTiling,
    LayerNormTiling,
    DeepNormTiling,
    LayerNormSeparateTiling,
    LayerNormGradTiling,
    GroupNormTiling,
    BatchNormTiling,
    PadTiling,
    UnPadTiling,
    ConfusionTransposeTiling,
)
