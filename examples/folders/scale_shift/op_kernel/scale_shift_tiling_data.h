// A plain struct, which the host and the kernel both include.
#pragma once

#include <cstdint>

struct ScaleShiftTiling {
    uint64_t rows;
    uint64_t columns;
    uint64_t coreRows;     // the last core takes what is left
    uint32_t tileColumns;  // whole blocks of 32 bytes
    float scale;
};
