// Mmad and its settings.
#pragma once

#include "aicore/fields.h"
#include "aicore/refusals.h"
#include "ascendc/tensors.h"

namespace AscendC {

struct MmadParams : aicore::isa::MmadParams {
    using Bound = aicore::isa::MmadParams;

    constexpr MmadParams() = default;
    constexpr MmadParams(int64_t m, int64_t n, int64_t k, int64_t unitFlag, bool cmatrixSource,
                         bool cmatrixInitVal)
        : Bound(m, n, k, unitFlag, cmatrixSource, cmatrixInitVal)
    {
    }
    constexpr MmadParams(int64_t m, int64_t n, int64_t k, bool isBias, int32_t fmOffset,
                         bool sparse, bool winogradA, bool winogradB)
        : Bound(m, n, k, 0, false, true, isBias),
          fmOffset(fmOffset),
          enSsparse(sparse),
          enWinogradA(winogradA),
          enWinogradB(winogradB)
    {
    }

    AICORE_BOUND_FIELD(uint16_t, m);
    AICORE_BOUND_FIELD(uint16_t, n);
    AICORE_BOUND_FIELD(uint16_t, k);
    AICORE_BOUND_FIELD(uint8_t, unitFlag);

    // Reserved.
    int32_t fmOffset = 0;
    bool enSsparse = false;
    bool enWinogradA = false;
    bool enWinogradB = false;
};

}  // namespace AscendC

namespace aicore {

inline const isa::MmadParams& WithoutReserved(const AscendC::MmadParams& params)
{
    if (params.fmOffset != 0 || params.enSsparse || params.enWinogradA || params.enWinogradB) {
        NotEmulated("Mmad with fmOffset, enSsparse or enWinograd");
    }
    return params;
}

}  // namespace aicore

namespace AscendC {

template <typename T, typename U, typename S>
inline void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
                 const MmadParams& params)
{
    aicore::isa::mmad(dst, fm, filter, aicore::WithoutReserved(params));
}

template <typename T, typename U, typename S, typename V>
inline void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
                 const LocalTensor<V>& bias, const MmadParams& params)
{
    aicore::isa::mmad(dst, fm, filter, bias, aicore::WithoutReserved(params));
}

enum class HF32Mode : uint8_t { ENABLE, DISABLE };
enum class HF32TransMode : uint8_t { NEAREST_ZERO, NEAREST_EVEN };

inline void SetHF32Mode(bool enable) { aicore::isa::set_hf32_mode(enable); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool tiesAway) { aicore::isa::set_hf32_trans_mode(tiesAway); }
inline void SetHF32TransMode(HF32TransMode mode)
{
    SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO);
}

inline void SetMMLayoutTransform(bool rowMajor) { aicore::isa::set_mm_layout_transform(rowMajor); }
inline void SetMMRowMajor() { SetMMLayoutTransform(true); }
inline void SetMMColumnMajor() { SetMMLayoutTransform(false); }

}  // namespace AscendC
