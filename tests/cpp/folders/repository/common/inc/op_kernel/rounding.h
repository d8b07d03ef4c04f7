#pragma once

constexpr uint32_t WholeBlocks(uint32_t bytes) { return (bytes + 31) / 32 * 32; }
