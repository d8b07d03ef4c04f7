// How a C++ tiling's own tests record it:  c++ print_tilings.cpp && ./a.out > recorded.jsonl
#include <algorithm>
#include <cstdint>
#include <cstdio>

struct DynamicQuantTilingData {
    uint32_t coreNum, rowLen, headCoreNum, rowPerHeadCore, rowPerTailCore;
    uint32_t multiRowNumHeadCore, multiRowNumTailCore;
    uint32_t unusedHere[19];
    int64_t perChannel[17];
};

// Key 3 is the double-buffered template for float16.
static DynamicQuantTilingData Tile(uint32_t rows, uint32_t length)
{
    const uint32_t cores = std::min(48u, rows), fit = (196352 - 1024) / (13 * length);
    const uint32_t head = (rows + cores - 1) / cores, tail = rows / cores;
    return {cores, length, rows % cores, head, tail, std::min(fit, head), std::min(fit, tail),
            {},    {}};
}

int main()
{
    const uint32_t shapes[][2] = {{7, 1024}, {100, 4096}, {1000, 4112}};
    for (const auto& shape : shapes) {
        const DynamicQuantTilingData data = Tile(shape[0], shape[1]);
        std::printf(R"({"soc": "Ascend910B1", "params": {"shape": [%u, %u]}, )", shape[0],
                    shape[1]);
        std::printf(R"("tiling_key": 3, "block_dim": %u, "hex": ")", data.coreNum);
        for (size_t at = 0; at < sizeof data; ++at) {
            std::printf("%02x", reinterpret_cast<const uint8_t*>(&data)[at]);
        }
        std::puts("\"}");
    }
}
