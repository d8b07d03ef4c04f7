// From C++ values and pointers to the operands of the machine.
#pragma once

#include "aicore/qualifiers.h"
#include "aicore_bindings.h"

namespace aicore {

using isa::DType;
using isa::Memory;
using isa::Operand;

// A GM pointer is no host address. Tensor i of the launch starts in the middle of a window of its
// own, so any pointer names its tensor however far it has strayed, and a dry run needs no memory.
constexpr uint64_t FIRST_WINDOW = uint64_t{1} << 62;
constexpr int WINDOW_BITS = 48;
constexpr int64_t HALF_WINDOW = int64_t{1} << (WINDOW_BITS - 1);
constexpr int64_t NO_END = int64_t{1} << 62;

inline uint64_t GmAddress(const Operand& tensor)
{
    if (tensor.buffer < 0 || tensor.generation == isa::ABSENT) {
        return 0;
    }
    return FIRST_WINDOW + (uint64_t(tensor.buffer) << WINDOW_BITS) + HALF_WINDOW +
           (tensor.start >> 3);
}

// A __gm__ global of the kernel's lies at a host address, by which the machine finds its tensor.
__attribute__((noinline)) inline Operand GlobalAt(uint64_t address, DType dtype)
{
    return isa::global_at(int64_t(address), dtype);
}

inline Operand GmOperand(uint64_t address, DType dtype)
{
    const uint64_t window = (address - FIRST_WINDOW) >> WINDOW_BITS;
    const int64_t byte = int64_t(address % (uint64_t{1} << WINDOW_BITS)) - HALF_WINDOW;
    if (address != 0 && address < FIRST_WINDOW) {
        return GlobalAt(address, dtype);
    }
    const int64_t buffer = window < isa::MAX_TENSORS ? int64_t(window) : isa::NOWHERE;
    return {buffer, 0, 8 * byte, NO_END, dtype, Memory::GM};
}

// A local pointer is the address within its memory, as on a chip.
inline Operand OperandAt(Memory memory, uint64_t address, DType dtype)
{
    return memory == Memory::GM ? GmOperand(address, dtype)
                                : isa::tensor_at(memory, int64_t(address), dtype);
}

inline Operand ElementAt(int64_t addressSpace, uint64_t address, int64_t size)
{
    const DType dtype = size == 8   ? DType::uint64
                        : size == 4 ? DType::uint32
                        : size == 2 ? DType::uint16
                                    : DType::uint8;
    return OperandAt(static_cast<Memory>(addressSpace - 1), address, dtype);
}

}  // namespace aicore
