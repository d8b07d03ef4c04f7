// The hooks that cpp/instrument.py puts on a core's loops, and on its raw loads and stores.
#pragma once

#include "aicore/call_hooks.h"
#include "aicore/operands.h"
#include "aicore/pointer_hooks.h"

namespace aicore {

constexpr uint64_t ITERATIONS_AT_ONCE = 4096;

// The widest piece that the scalar unit moves of so many bytes.
inline int64_t PieceOf(int64_t size) { return size >= 8 ? 8 : size >= 4 ? 4 : size >= 2 ? 2 : 1; }

inline void LoadBytes(void* target, int64_t space, uint64_t address, int64_t size, bool isFloat)
{
    for (int64_t done = 0, piece = 0; done < size; done += piece) {
        piece = PieceOf(size - done);
        const int64_t bits = isa::load_bits(ElementAt(space, address + done, piece), 0, isFloat);
        __builtin_memcpy(static_cast<char*>(target) + done, &bits, piece);
    }
}

inline void StoreBytes(int64_t space, uint64_t address, const void* source, int64_t size)
{
    for (int64_t done = 0, piece = 0; done < size; done += piece) {
        piece = PieceOf(size - done);
        int64_t bits = 0;
        __builtin_memcpy(&bits, static_cast<const char*>(source) + done, piece);
        isa::store_bits(ElementAt(space, address + done, piece), 0, bits);
    }
}

}  // namespace aicore

AICORE_HOOK void aicore_count_iteration()
{
    if (++aicore_task->iterations % aicore::ITERATIONS_AT_ONCE == 0) {
        aicore::isa::a_loop(aicore::ITERATIONS_AT_ONCE);
    }
}

AICORE_HOOK void* aicore_stored_value(int64_t size)
{
    constexpr int64_t ROOM = sizeof(aicore_task->storedValue);
    if (size > ROOM) {
        aicore_fail("a value of %ld B is moved at once, and more than %ld B is not emulated", size,
                    ROOM);
    }
    return aicore_task->storedValue;
}

AICORE_HOOK void aicore_step(int64_t space, int64_t address, int64_t base)
{
    aicore::isa::a_pointer(static_cast<aicore::Memory>(space - 1), base, address);
}

AICORE_HOOK void* aicore_load(int64_t space, uint64_t address, int64_t size, int64_t isFloat)
{
    aicore::LoadBytes(aicore_stored_value(size), space, address, size, isFloat != 0);
    return aicore_stored_value(size);
}

AICORE_HOOK void aicore_store(int64_t space, uint64_t address, int64_t size)
{
    aicore::StoreBytes(space, address, aicore_stored_value(size), size);
}

AICORE_HOOK void aicore_copy(int64_t targetSpace, uint64_t target, int64_t sourceSpace,
                             uint64_t source, int64_t size)
{
    for (int64_t done = 0, piece = 0; done < size; done += piece) {
        piece = aicore::PieceOf(size - done);
        uint64_t bits = 0;
        if (sourceSpace == 0) {
            __builtin_memcpy(&bits, reinterpret_cast<const void*>(source + done), piece);
        } else {
            aicore::LoadBytes(&bits, sourceSpace, source + done, piece, false);
        }
        if (targetSpace == 0) {
            __builtin_memcpy(reinterpret_cast<void*>(target + done), &bits, piece);
        } else {
            aicore::StoreBytes(targetSpace, target + done, &bits, piece);
        }
    }
}

AICORE_HOOK void aicore_fill(int64_t space, uint64_t target, uint8_t byte, int64_t size)
{
    const uint64_t bits = byte * 0x0101010101010101U;
    for (int64_t done = 0; done < size; done += 8) {
        aicore::StoreBytes(space, target + done, &bits, size - done < 8 ? size - done : 8);
    }
}
