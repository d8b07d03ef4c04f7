// The 950's choice of algorithm for Div, Exp and their like. All are emulated as correctly rounded,
// so they differ only in whether they keep subnormal numbers.
#pragma once

#include <stdint.h>

namespace AscendC {

enum class DivAlgo : uint8_t {
    INTRINSIC,
    DIFF_COMPENSATION,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
struct DivConfig {
    DivAlgo algo = DivAlgo::INTRINSIC;
};
inline constexpr DivConfig DEFAULT_DIV_CONFIG;

enum class ExpAlgo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
struct ExpConfig {
    ExpAlgo algo = ExpAlgo::INTRINSIC;
};
inline constexpr ExpConfig DEFAULT_EXP_CONFIG;

enum class LnAlgo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
struct LnConfig {
    LnAlgo algo = LnAlgo::INTRINSIC;
};
inline constexpr LnConfig DEFAULT_LN_CONFIG;

enum class ReciprocalAlgo : uint8_t {
    INTRINSIC,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_1ULP_FTZ_FALSE
};
struct ReciprocalConfig {
    ReciprocalAlgo algo = ReciprocalAlgo::INTRINSIC;
};
inline constexpr ReciprocalConfig DEFAULT_RECIPROCAL_CONFIG;

enum class SqrtAlgo : uint8_t {
    INTRINSIC,
    FAST_INVERSE,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
struct SqrtConfig {
    SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};
inline constexpr SqrtConfig DEFAULT_SQRT_CONFIG;

enum class RsqrtAlgo : uint8_t {
    INTRINSIC,
    FAST_INVERSE,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
struct RsqrtConfig {
    RsqrtAlgo algo = RsqrtAlgo::INTRINSIC;
};
inline constexpr RsqrtConfig DEFAULT_RSQRT_CONFIG;

}  // namespace AscendC

namespace aicore {

struct PlainInstruction {};
inline constexpr PlainInstruction PLAIN_INSTRUCTION;

constexpr bool IsPlainInstruction(PlainInstruction /*config*/) { return true; }

constexpr bool IsPlainInstruction(const AscendC::DivConfig& config)
{
    return config.algo != AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE &&
           config.algo != AscendC::DivAlgo::PRECISION_1ULP_FTZ_FALSE;
}

template <typename Config>
constexpr bool IsPlainInstruction(const Config& config)
{
    using Algo = decltype(config.algo);
    return config.algo == Algo::INTRINSIC || config.algo == Algo::PRECISION_1ULP_FTZ_TRUE;
}

}  // namespace aicore
