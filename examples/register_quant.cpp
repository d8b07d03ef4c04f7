// Per-token int8 quantisation in the 950's registers. It is the twin of register_quant.py.
// lint: -U__NPU_ARCH__ -D__NPU_ARCH__=3510
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t LANES = 64;    // of float, in one register
constexpr uint32_t TILE = 16384;  // elements, and so the longest row

constexpr Reg::CastTrait WIDEN = {Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                  Reg::MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
constexpr Reg::CastTrait ROUND = {Reg::RegLayout::ZERO, Reg::SatMode::SAT,
                                  Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
constexpr Reg::CastTrait SAME_WIDTH = {Reg::RegLayout::UNKNOWN, Reg::SatMode::UNKNOWN,
                                       Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
constexpr Reg::CastTrait TRUNCATE = {Reg::RegLayout::ZERO, Reg::SatMode::SAT,
                                     Reg::MaskMergeMode::ZEROING, RoundMode::CAST_TRUNC};

// Each half lands in the low part of a lane of 32 bits.
__simd_callee__ inline void LoadAsFloat(Reg::RegTensor<float>& values, Reg::RegTensor<half>& halves,
                                        __ubuf__ half* x, Reg::MaskReg& mask)
{
    Reg::LoadAlign<half, Reg::LoadDist::DIST_UNPACK_B16>(halves, x);
    Reg::Cast<float, half, WIDEN>(values, halves, mask);
}

__simd_vf__ inline void Quantise(__ubuf__ int8_t* y, __ubuf__ float* scale, __ubuf__ half* x,
                                 uint16_t rows, uint32_t columns, uint32_t xPitch, uint32_t yPitch)
{
    Reg::RegTensor<float> values, peak, factor, top;
    Reg::RegTensor<half> halves;
    Reg::RegTensor<int16_t> shorts;
    Reg::RegTensor<int8_t> result;
    Reg::MaskReg everything = Reg::CreateMask<float>();
    const uint16_t steps = (columns + LANES - 1) / LANES;
    Reg::Duplicate(top, 127);
    for (uint16_t row = 0; row < rows; ++row, x += xPitch, y += yPitch) {
        Reg::Duplicate(peak, 0);
        uint32_t left = columns;
        for (uint16_t step = 0; step < steps; ++step) {
            Reg::MaskReg mask = Reg::UpdateMask<float>(left);
            LoadAsFloat(values, halves, x + step * LANES, mask);
            Reg::Abs(values, values, mask);
            Reg::Max(peak, peak, values, everything);
        }
        Reg::Reduce<Reg::ReduceType::MAX>(peak, peak, everything);
        Reg::Duplicate(peak, peak, everything);
        Reg::Div(factor, top, peak, everything);
        Reg::Div(peak, peak, top, everything);
        Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(scale + row, peak,
                                                                       everything);

        left = columns;
        for (uint16_t step = 0; step < steps; ++step) {
            Reg::MaskReg mask = Reg::UpdateMask<float>(left);
            LoadAsFloat(values, halves, x + step * LANES, mask);
            Reg::Mul(values, values, factor, mask);
            // No one cast leads from float to int8.
            Reg::Cast<int16_t, float, ROUND>(shorts, values, mask);
            Reg::Cast<half, int16_t, SAME_WIDTH>(halves, shorts, mask);
            Reg::Cast<int8_t, half, TRUNCATE>(result, halves, mask);
            Reg::StoreAlign<int8_t, Reg::StoreDist::DIST_PACK4_B32>(y + step * LANES, result, mask);
        }
    }
}

extern "C" __global__ __aicore__ void register_quant(GM_ADDR x, GM_ADDR y, GM_ADDR scale,
                                                     uint32_t rows, uint32_t columns)
{
    const uint32_t xPitch = AlignUp(columns, 16), yPitch = AlignUp(columns, 32);
    const uint32_t share = CeilDivision(rows, GetBlockNum()), tileRows = TILE / yPitch;
    const uint32_t first = GetBlockIdx() * share;
    const uint32_t stop = first + share < rows ? first + share : rows;
    GlobalTensor<half> xGm;
    GlobalTensor<int8_t> yGm;
    GlobalTensor<float> scaleGm;
    xGm.SetGlobalBuffer((__gm__ half*)x);
    yGm.SetGlobalBuffer((__gm__ int8_t*)y);
    scaleGm.SetGlobalBuffer((__gm__ float*)scale);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> xQueue;
    TQue<TPosition::VECOUT, 2> yQueue, scaleQueue;
    pipe.InitBuffer(xQueue, 2, 2 * TILE);
    pipe.InitBuffer(yQueue, 2, TILE);
    pipe.InitBuffer(scaleQueue, 2, 4 * tileRows);

    for (uint64_t row = first; row < stop; row += tileRows) {
        const uint16_t count = stop - row < tileRows ? stop - row : tileRows;
        LocalTensor<half> xTile = xQueue.AllocTensor<half>();
        DataCopyPad(xTile, xGm[row * columns], DataCopyExtParams{count, 2 * columns, 0, 0, 0},
                    DataCopyPadExtParams<half>{false, 0, 0, 0});
        xQueue.EnQue(xTile);

        xTile = xQueue.DeQue<half>();
        LocalTensor<int8_t> yTile = yQueue.AllocTensor<int8_t>();
        LocalTensor<float> scaleTile = scaleQueue.AllocTensor<float>();
        asc_vf_call<Quantise>((__ubuf__ int8_t*)yTile.GetPhyAddr(),
                              (__ubuf__ float*)scaleTile.GetPhyAddr(),
                              (__ubuf__ half*)xTile.GetPhyAddr(), count, columns, xPitch, yPitch);
        xQueue.FreeTensor(xTile);
        yQueue.EnQue(yTile);
        scaleQueue.EnQue(scaleTile);

        yTile = yQueue.DeQue<int8_t>();
        scaleTile = scaleQueue.DeQue<float>();
        DataCopyPad(yGm[row * columns], yTile, DataCopyExtParams{count, columns, 0, 0, 0});
        DataCopyPad(scaleGm[row], scaleTile, DataCopyExtParams{1, 4U * count, 0, 0, 0});
        yQueue.FreeTensor(yTile);
        scaleQueue.FreeTensor(scaleTile);
    }
}
