// Names for axes and layouts, which kernels and hosts both use.
#pragma once

#include <stdint.h>

namespace AscendC {

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };

struct TransDataConfig {
    DataFormat srcFormat;
    DataFormat dstFormat;
};

// Along each axis, A keeps the elements and R reduces them.
// clang-format off
enum class ReducePattern : uint32_t {
    AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA, RAR, RARA, RARAR, RARARA,
    RARARAR, RARARARA
};
// clang-format on

}  // namespace AscendC
